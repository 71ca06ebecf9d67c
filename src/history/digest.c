#include "history/digest.h"

#include <stdlib.h>
#include <time.h>
#include <xxhash.h>

#include "base/list.h"
#include "base/memory.h"

/* Of more targets than this, only the sum is followed. */
enum { MOST_TARGETS = 16, MOST_FACT_BYTES = 1000 };

const char *result_state_name(enum result_state state)
{
    static const char *const names[] = { "complete", "invalid", "unfinished", "interrupted",
                                         "failed" };

    return names[state];
}

void digest_note_state(struct digest *digest, enum result_state state, const char *why)
{
    if (state <= digest->state)
        return;
    digest->state = state;
    free(digest->problem);
    digest->problem = why ? text_copy(why) : NULL;
}

static struct fact *find_fact(const struct digest *digest, const char *name)
{
    for (size_t i = 0; i < digest->fact_count; i++)
        if (strcmp(digest->facts[i].name, name) == 0)
            return &digest->facts[i];
    return NULL;
}

void digest_add_fact(struct digest *digest, const char *name, bool of_storage, const char *value)
{
    if (!value || !*value)
        return;

    struct fact *fact = find_fact(digest, name);

    if (!fact) {
        *ARRAY_APPEND(digest->facts, digest->fact_count) =
            (struct fact){ name, of_storage, text_copy(value) };
        return;
    }

    char *all = text_format(" and %s and ", fact->value), *one = text_format(" and %s and ", value);

    if (!strstr(all, one) && strlen(fact->value) < MOST_FACT_BYTES)
        text_append(&fact->value, " and %s", value);
    free(one);
    free(all);
}

const char *digest_fact(const struct digest *digest, const char *name)
{
    const struct fact *fact = find_fact(digest, name);

    return fact ? fact->value : NULL;
}

static struct measurement *find_measurement(const struct digest *digest, uint32_t span,
                                            const char *point, const char *metric, size_t likely)
{
    for (size_t i = 0; i < digest->measurement_count; i++) {
        struct measurement *measurement =
            &digest->measurements[(likely + i) % digest->measurement_count];

        if (measurement->span == span && strcmp(measurement->metric, metric) == 0 &&
            strcmp(measurement->point, point) == 0)
            return measurement;
    }
    return NULL;
}

const struct measurement *digest_measurement(const struct digest *digest,
                                             const struct measurement *like, size_t likely)
{
    return find_measurement(digest, like->span, like->point, like->metric, likely);
}

void digest_add_value(struct digest *digest, uint32_t span, const char *point, const char *metric,
                      double value)
{
    struct measurement *measurement = find_measurement(digest, span, point, metric, 0);

    /* A stored result may hold any number. */
    if (!(value >= 0 && value < 1e17))
        return;
    if (!measurement && digest->measurement_count == DIGEST_MOST_MEASUREMENTS) {
        digest->has_more_measurements = true;
        return;
    }
    if (!measurement) {
        measurement = ARRAY_APPEND(digest->measurements, digest->measurement_count);
        *measurement = (struct measurement){ span, text_copy(point), text_copy(metric), NULL, 0 };
    }
    *ARRAY_APPEND(measurement->rounds, measurement->round_count) = value;
}

static bool is_target(const struct run_summary *summary, const char *word)
{
    for (size_t i = 0; i < summary->target_count; i++)
        if (strcmp(summary->targets[i].name, word) == 0)
            return true;
    return false;
}

static bool is_of_whole_run(const char *name)
{
    return !strchr(name, '.') || strcmp(name, "p99.9") == 0;
}

/* Whether a metric says something that the others do not. Counts, extremes and far percentiles are
 * left out, as is the one target or operation that is the whole run. */
static bool is_followed(const struct run_summary *summary, const char *name)
{
    const struct metrics *metrics = &summary->metrics;
    const char *dot = strchr(name, '.');
    bool is_whole = is_of_whole_run(name);
    const char *measure = is_whole ? name : dot + 1;

    if (!list_has(is_whole ? "iops ops mibps mean p50 p99 p99.9 seconds outage"
                           : "iops ops mean p99",
                  ' ', measure))
        return false;

    double ios = metrics_sibling(metrics, name, "ios"),
           count = metrics_sibling(metrics, name, "count");

    if (strcmp(measure, "ops") == 0 ? count == ios
                                    : strcmp(measure, "iops") == 0 && ios == 0 && count > 0)
        return false;
    if (is_whole)
        return true;

    char *word = text_format("%.*s", (int)(dot - name), name);
    bool followed = strcmp(word, "service") != 0;

    if (is_target(summary, word))
        followed = summary->target_count > 1 && summary->target_count <= MOST_TARGETS;
    else if (list_has("read write", ' ', word))
        followed = strcmp(measure, "iops") != 0 && ios > 0 && ios < metrics_value(metrics, "ios");
    free(word);
    return followed;
}

static const char *first_invalid(const struct checks *checks)
{
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i].status == CHECK_INVALID)
            return checks->items[i].text;
    return NULL;
}

void digest_add_run(struct digest *digest, const struct run_summary *summary, const char *point)
{
    const struct metrics *metrics = &summary->metrics;
    enum check_status trust = checks_trust(&summary->checks);

    for (size_t i = 0; i < metrics->count; i++)
        digest->fingerprint =
            XXH3_64bits_withSeed(&metrics->items[i].value, sizeof(double), digest->fingerprint);
    if (summary->end != END_COMPLETE) {
        digest_note_state(digest,
                          summary->end == END_INTERRUPTED ? RESULT_INTERRUPTED : RESULT_FAILED,
                          summary->failure);
        return;
    }
    if (!point)
        return;
    /* What such a run measured is how long the storage was away, and not how fast it is. */
    if (metrics_value(metrics, "errors") > 0) {
        digest->errors += metrics_value(metrics, "errors");
        digest_add_value(digest, summary->label.span, point, "outage",
                         metrics_value(metrics, "outage"));
        return;
    }
    digest->trust = trust > digest->trust ? trust : digest->trust;
    if (trust == CHECK_INVALID) {
        digest_note_state(digest, RESULT_INVALID, first_invalid(&summary->checks));
        return;
    }
    /* Those of the whole run lead, though a Windows result has them last. */
    for (int whole = 1; whole >= 0; whole--)
        for (const struct metric *metric = metrics->items;
             metric && metric < metrics->items + metrics->count; metric++)
            if (is_of_whole_run(metric->name) == whole && is_followed(summary, metric->name))
                digest_add_value(digest, summary->label.span, point, metric->name, metric->value);
}

bool digest_parse_date(const char *text, int64_t *seconds)
{
    static const char *const forms[] = { " %Y/%m/%d %T", " %Y-%m-%dT%T", " %Y-%m-%d %T" };
    const char *rest = NULL;
    struct tm time = { 0 };

    for (size_t i = 0; text && !rest && i < COUNT_OF(forms); i++)
        rest = strptime(text, forms[i], &time);
    /* The day and the month of 01/02/25 could be either way round. */
    if (!rest || time.tm_year < 70)
        return false;
    rest += *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
    rest += strspn(rest, " ");
    rest += text_starts_with(rest, "UTC") || text_starts_with(rest, "GMT") ? 3 : 0;
    if (rest[strspn(rest, " \t\r\n")])
        rest = strptime(rest, " %z", &time);
    if (!rest || rest[strspn(rest, " \t\r\n")])
        return false;

    long offset = time.tm_gmtoff;

    *seconds = timegm(&time) - offset;
    return true;
}

void digest_free(struct digest *digest)
{
    char *texts[] = { digest->name,         digest->label,       digest->host,   digest->paths,
                      digest->profile_hash, digest->profile_xml, digest->problem };

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    for (size_t i = 0; i < digest->limit_count; i++) {
        free(digest->limits[i].text);
        free(digest->limits[i].why);
    }
    for (size_t i = 0; i < digest->fact_count; i++)
        free(digest->facts[i].value);
    for (size_t i = 0; i < digest->measurement_count; i++) {
        free(digest->measurements[i].point);
        free(digest->measurements[i].metric);
        free(digest->measurements[i].rounds);
    }
    free(digest->limits);
    free(digest->facts);
    free(digest->measurements);
    *digest = (struct digest){ 0 };
}
