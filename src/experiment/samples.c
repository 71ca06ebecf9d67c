#include "experiment/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "profile/metric_name.h"

#define MANY_UNISSUED_SHARE 0.01

static struct raised_check *note_finding(struct findings *findings, const char *id,
                                         enum check_status status, const char *text)
{
    struct raised_check *finding = NULL;

    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].id, id) == 0)
            finding = &findings->items[i];
    if (!finding) {
        finding = ARRAY_APPEND(findings->items, findings->count);
        finding->id = text_copy(id);
    }
    if (status > finding->status) {
        free(finding->text);
        finding->text = text_copy(text ? text : "");
        finding->status = status;
    }
    return finding;
}

void findings_merge(struct findings *into, const struct findings *from)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct raised_check *finding = &from->items[i];

        note_finding(into, finding->id, finding->status, finding->text)->runs += finding->runs;
    }
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].id);
        free(findings->items[i].text);
    }
    free(findings->items);
    *findings = (struct findings){ 0 };
}

/* A check that is raised for several targets still counts as one run. */
static void add_findings(struct findings *findings, const struct checks *checks)
{
    struct findings of_run = { 0 };

    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];

        if (check->status >= CHECK_SUSPECT)
            note_finding(&of_run, check->id, check->status, check->text)->runs = 1;
    }
    findings_merge(findings, &of_run);
    findings_free(&of_run);
}

/* The metric with the same prefix as `name` and another last part; NAN if the run lacks it. */
static double sibling(const struct run_summary *summary, const char *name, const char *base,
                      const char *other)
{
    char *full = text_format("%.*s%s", (int)(base - name), name, other);
    double value = NAN;

    metrics_find(&summary->metrics, full, &value);
    free(full);
    return value;
}

static double completed_beside(const struct run_summary *summary, const char *name,
                               const char *base)
{
    return fmax(0, sibling(summary, name, base, "ios")) +
           fmax(0, sibling(summary, name, base, "trim.ios"));
}

/* Release 1.0 stored neither `outstanding` nor `shortfall`, and Windows DiskSpd has no Summary. */
static bool counts_outstanding(const struct run_summary *summary)
{
    double unused;

    return metrics_find(&summary->metrics, "outstanding", &unused);
}

static void note_backlogs(struct samples *samples, const struct run_summary *summary)
{
    double backlog_share = 0;
    double shortfall_share = 0;

    for (size_t i = 0; i < summary->metrics.count; i++) {
        const struct metric *metric = &summary->metrics.items[i];
        const char *dot = strrchr(metric->name, '.');
        const char *base = dot ? dot + 1 : metric->name;

        if (strcmp(base, "backlog") != 0)
            continue;
        samples->open_loop = true;

        double done = completed_beside(summary, metric->name, base);
        double behind = counts_outstanding(summary)
                            ? sibling(summary, metric->name, base, "shortfall")
                            : metric->value;

        if (metric->value > 0)
            backlog_share = fmax(backlog_share, metric->value / (metric->value + done));
        if (!(behind > 0))
            continue;
        shortfall_share = fmax(shortfall_share, behind / (behind + done));
        /* Random arrivals leave a queue of up to about this length even where the storage keeps up.
         */
        samples->overloaded |=
            behind > sqrt(behind + done) && checks_raised(&summary->checks, "rate");
    }
    samples->backlog_shares += backlog_share;
    samples->shortfall_shares += shortfall_share;
}

/* Release 1.0 counted the requests that the window cut off in `depth` alone. They show there if
 * they spent longer at the storage than a full queue of the slowest counted request would, or than
 * a fifth of all the counted ones did. */
static bool hides_slow_requests(const struct run_summary *summary)
{
    static const char *const prefixes[] = { "", "flush.", "trim." };
    double depth = 0, counted_ms = 0, slowest_ms = 0, requests = 0;

    if (counts_outstanding(summary) || !metrics_find(&summary->metrics, "depth", &depth))
        return false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *base = prefixes[i] + strlen(prefixes[i]);
        double ios = fmax(0, sibling(summary, prefixes[i], base, "ios"));

        requests += ios;
        counted_ms += ios > 0 ? ios * sibling(summary, prefixes[i], base, "service.mean") : 0;
        slowest_ms = fmax(slowest_ms, sibling(summary, prefixes[i], base, "service.max"));
    }

    double window_ms = summary->seconds * 1000;
    double rounding_ms = 0.001 * window_ms + 1e-6 * requests;
    double uncounted_ms = depth * window_ms - counted_ms - rounding_ms;

    return uncounted_ms > (depth + 3 * sqrt(depth) + 3) * slowest_ms ||
           uncounted_ms > fmax(counted_ms / 5, 3 * slowest_ms);
}

static bool has_idle_target(const struct run_summary *summary)
{
    double ios = 1, trims = 0;

    /* A result of Windows DiskSpd or of release 1.0 lacks the check. */
    metrics_find(&summary->metrics, "ios", &ios);
    metrics_find(&summary->metrics, "trim.ios", &trims);
    return ios + trims == 0 || checks_raised(&summary->checks, "idle");
}

static bool is_not_durable(const struct run_summary *summary)
{
    /* Release 1.0 lacks the check, but names the file system. */
    return checks_raised(&summary->checks, "durability") ||
           (summary->file_count == 0 && summary->storage &&
            strncmp(summary->storage, "tmpfs", strlen("tmpfs")) == 0);
}

/* What is left of a rate at the end of the window, as a share of at most 1; NAN if unknown. */
static double lasting_share(const struct run_summary *summary, const char *name, const char *base)
{
    double sustained = sibling(summary, name, base, "sustained");
    double iops = sibling(summary, name, base, "iops");
    const struct check *drift = checks_raised(&summary->checks, "drift");

    /* Release 1.0 stored no such metric, and said only in words that a rate fell. */
    if (isnan(sustained))
        return drift && strstr(drift->text, " fell ") ? NAN : 1;
    return sustained < iops ? sustained / iops : 1;
}

/* An I/O that was never issued has only a least latency, which the length of the run bounds. Where
 * there are many, the last of them would wait this long at the rate that was measured. */
static double drain_ms(const struct run_summary *summary, const char *name, size_t target_length)
{
    double longest_ms = 0;

    for (size_t i = 0; i < summary->metrics.count; i++) {
        const struct metric *metric = &summary->metrics.items[i];
        const char *dot = strrchr(metric->name, '.');

        if (!dot || strcmp(dot + 1, "backlog") != 0 ||
            (target_length && strncmp(metric->name, name, target_length + 1) != 0))
            continue;

        double done = completed_beside(summary, metric->name, dot + 1);
        double queue =
            metric->value + fmax(0, sibling(summary, metric->name, dot + 1, "outstanding"));

        if (done > 0 && metric->value > MANY_UNISSUED_SHARE * (metric->value + done))
            longest_ms = fmax(longest_ms, queue / done * summary->seconds * 1000);
    }
    return longest_ms;
}

static double cautious_value(const struct run_summary *summary, const char *name, double value)
{
    struct metric_name parsed;

    if (!metric_name_parse(name, &parsed))
        return value;
    if (strcmp(parsed.base, "iops") == 0 || strcmp(parsed.base, "mibps") == 0)
        return value * lasting_share(summary, name, parsed.base);
    if (parsed.quantity != QUANTITY_MILLISECONDS)
        return value;
    if (isnan(value))
        value = sibling(summary, name, parsed.base, "max");
    if (isnan(value) || parsed.service || strcmp(parsed.base, "min") == 0 ||
        parsed.operation == OP_FLUSH || !counts_outstanding(summary))
        return value;
    return fmax(value, drain_ms(summary, name, parsed.target_length));
}

void samples_add(struct samples *samples, const struct columns *columns,
                 const struct run_summary *summary)
{
    /* A result of Windows DiskSpd has no checks. */
    enum check_status trust =
        summary->checks.count ? checks_trust(&summary->checks) : CHECK_NOT_CHECKED;
    size_t row_bytes = columns->count * sizeof(double);
    size_t first = samples->runs * columns->count;

    samples->columns = columns->count;
    samples->values = memory_grow(samples->values, samples->runs, row_bytes);
    samples->cautious = memory_grow(samples->cautious, samples->runs++, row_bytes);
    for (size_t i = 0; i < columns->count; i++) {
        double *value = &samples->values[first + i];

        if (!metrics_find(&summary->metrics, columns->names[i], value) || *value < 0)
            *value = NAN;
        samples->cautious[first + i] = cautious_value(summary, columns->names[i], *value);
    }
    note_backlogs(samples, summary);
    samples->predates_outstanding |= !counts_outstanding(summary);
    samples->cut_off |= hides_slow_requests(summary);
    samples->idle |= has_idle_target(summary);
    samples->not_durable |= is_not_durable(summary);
    if (trust > samples->trust)
        samples->trust = trust;
    add_findings(&samples->findings, &summary->checks);
}

void samples_free(struct samples *samples)
{
    free(samples->values);
    free(samples->cautious);
    findings_free(&samples->findings);
    *samples = (struct samples){ 0 };
}

double samples_value(const struct samples *samples, size_t run, size_t column)
{
    return samples->values[run * samples->columns + column];
}

/* NULL unless there are runs and all of them have the metric. */
static double *copy_column(const struct samples *samples, size_t column)
{
    if (samples->runs == 0)
        return NULL;

    double *values = memory_zeroed(samples->runs, sizeof *values);

    for (size_t run = 0; run < samples->runs; run++) {
        values[run] = samples_value(samples, run, column);
        if (isnan(values[run])) {
            free(values);
            return NULL;
        }
    }
    return values;
}

struct estimate samples_mean(const struct samples *samples, size_t column)
{
    double *values = copy_column(samples, column);
    struct estimate mean = interval_of_mean(values, values ? samples->runs : 0);

    free(values);
    return mean;
}

double samples_extreme(const struct samples *samples, size_t column, bool highest)
{
    double extreme = NAN;

    for (size_t run = 0; run < samples->runs; run++)
        extreme = (highest ? fmax : fmin)(extreme, samples_value(samples, run, column));
    return extreme;
}

struct samples samples_cautious(const struct samples *samples)
{
    struct samples view = *samples;

    view.values = samples->cautious;
    return view;
}

struct estimate samples_ratio(const struct samples *samples, const struct samples *reference,
                              size_t column, bool paired)
{
    double *ours = copy_column(samples, column);
    double *theirs = copy_column(reference, column);
    struct estimate ratio = { 0 };

    if (ours && theirs && paired)
        ratio = interval_of_paired_ratio(ours, theirs, min_u64(samples->runs, reference->runs));
    else if (ours && theirs)
        ratio = interval_of_ratio(ours, samples->runs, theirs, reference->runs);
    free(ours);
    free(theirs);
    return ratio;
}
