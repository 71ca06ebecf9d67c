#include "store/collection.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/version.h"
#include "history/overview.h"
#include "profile/compare.h"
#include "xml/writer.h"

/* Stylesheets hold all of this as a tree, so the set-ups share a number of elements. */
enum {
    MOST_FIGURES = 12000,
    LEAST_FIGURES_EACH = 6,
    MOST_DIFFERENCES = 24,
    LEADS = 3,
    SPARK_LETTERS = 30
};

static struct units_text decimal(double value)
{
    struct units_text number;

    snprintf(number.text, sizeof number.text, "%.*f", value > 0 ? units_decimals(value, 5, 0) : 0,
             fmax(0, fmin(value, 1e17)));
    return number;
}

static void number_attribute(struct xml_writer *writer, const char *name, double value)
{
    xml_attribute_if(writer, name, decimal(value).text);
}

static void percent_attribute(struct xml_writer *writer, const char *name, double ratio)
{
    double percent = 100 * (fmin(ratio, 1e15) - 1);

    xml_attribute(writer, name, "%.2f", fabs(percent) < 0.005 ? 0 : percent);
}

static void date_attribute(struct xml_writer *writer, const char *name, const struct digest *digest)
{
    xml_attribute_if(writer, name, digest->is_dated ? overview_date(digest->seconds).text : NULL);
}

static const char *unit_of(const char *metric)
{
    const struct metric_def *def = metric_def_of(metric);

    /* The figures of a survey have names of their own. */
    if (def ? def->quantity == QUANTITY_MILLISECONDS : strstr(metric, "-latency") != NULL)
        return "ms";
    if (def ? def->quantity == QUANTITY_MIBPS : strstr(metric, "-mibps") != NULL)
        return "mibps";
    return def && def->quantity == QUANTITY_SECONDS ? "seconds" : "count";
}

/* Of what is followed, a time is better when it is less, and all else when it is more. */
static const char *effect_of(const char *metric, bool rose)
{
    bool is_time = strcmp(unit_of(metric), "ms") == 0 || strcmp(unit_of(metric), "seconds") == 0;

    return rose == is_time ? "worse" : "better";
}

static void open_metric(struct xml_writer *writer, const char *element, const struct setup *setup,
                        const struct trend *trend)
{
    char *subject = overview_subject(setup, trend->first);

    xml_open(writer, element);
    xml_attribute_if(writer, "Metric", trend->first->metric);
    if (trend->first->span)
        xml_attribute(writer, "Span", "%u", trend->first->span);
    xml_attribute_if(writer, "Of", *subject ? subject : NULL);
    xml_attribute_if(writer, "Unit", unit_of(trend->first->metric));
    free(subject);
}

static void write_difference(struct xml_writer *writer, const char *in, const char *name,
                             const char *before, const char *after)
{
    xml_open(writer, "Difference");
    xml_attribute_if(writer, "In", in);
    xml_attribute_if(writer, "Name", name);
    xml_attribute_if(writer, "Before", before);
    xml_attribute_if(writer, "After", after);
    xml_close(writer);
}

/* What only one of the two records is no difference. Returns their number; a NULL writer only
 * counts. */
static size_t write_changed_facts(struct xml_writer *writer, const struct digest *before,
                                  const struct digest *after)
{
    size_t count = 0;

    for (size_t i = 0; i < after->fact_count; i++) {
        const struct fact *fact = &after->facts[i];
        const char *was = digest_fact(before, fact->name);

        if (!was || strcmp(was, fact->value) == 0)
            continue;
        count++;
        if (writer)
            write_difference(writer, fact->of_storage ? "storage" : "machine", fact->name, was,
                             fact->value);
    }
    return count;
}

/* The list of results */

/* The trends that a table of results has room for: a rate, and latencies if there are any. */
static size_t pick_leads(const struct setup *setup, const struct trend *leads[LEADS])
{
    size_t count = 0;

    for (size_t i = 0; count < LEADS && i < setup->trend_count; i++) {
        const char *metric = setup->trends[i].first->metric;

        if (strcmp(metric, "p50") != 0 &&
            (strcmp(metric, "mibps") != 0 || setup->trend_count <= LEADS))
            leads[count++] = &setup->trends[i];
    }
    return count;
}

static void write_result(struct xml_writer *writer, const struct setup *setup, size_t id, size_t at)
{
    const struct digest *digest = &setup->results[at];
    const struct trend *leads[LEADS];
    size_t lead_count = pick_leads(setup, leads);
    char *values = NULL;

    xml_open(writer, "Result");
    xml_attribute_if(writer, "File", digest->name);
    xml_attribute(writer, "Setup", "%zu", id);
    xml_attribute(writer, "At", "%zu", at + 1);
    date_attribute(writer, "Date", digest);
    xml_attribute_if(writer, "State", result_state_name(digest->state));
    xml_attribute_if(writer, "Trust", check_status_name(digest->trust));
    xml_attribute_if(writer, "Verdict", verdict_name(digest->verdict));
    for (size_t i = 0; i < lead_count; i++)
        text_append(&values, "%s%s", i ? " " : "",
                    isnan(leads[i]->values[at]) ? "-" : decimal(leads[i]->values[at]).text);
    xml_attribute_if(writer, "Leads", values);
    free(values);
    xml_attribute_if(writer, "Problem", digest->problem);
    for (size_t i = 0; i < digest->limit_count; i++) {
        xml_open(writer, "Limit");
        xml_attribute_if(writer, "Text", digest->limits[i].text);
        xml_attribute_if(writer, "Verdict", verdict_name(digest->limits[i].verdict));
        xml_attribute_if(writer, "Why", digest->limits[i].why);
        xml_close(writer);
    }
    xml_close(writer);
}

static void write_list(struct xml_writer *writer, const struct collection *collection)
{
    char *headline = overview_headline(collection);

    const struct digest *latest = NULL;

    for (size_t k = 0; k < collection->setup_count; k++) {
        const struct setup *setup = &collection->setups[k];

        if (setup->dated > 0 &&
            (!latest || setup->results[setup->dated - 1].seconds > latest->seconds))
            latest = &setup->results[setup->dated - 1];
    }
    xml_open(writer, "Collection");
    xml_attribute_if(writer, "Version", DISKSPD_VERSION);
    if (latest)
        date_attribute(writer, "Latest", latest);
    xml_attribute_if(writer, "Verdict", verdict_name(overview_verdict(collection)));
    xml_element(writer, "Headline", "%s", headline);
    free(headline);
    for (size_t i = 0; i < collection->absentee_count; i++) {
        xml_open(writer, collection->absentees[i].is_fault ? "Unreadable" : "Skipped");
        xml_attribute_if(writer, "File", collection->absentees[i].name);
        xml_text(writer, "%s", collection->absentees[i].why);
        xml_close(writer);
    }
    for (size_t k = 0; k < collection->setup_count; k++)
        for (size_t i = 0; i < collection->setups[k].count; i++)
            write_result(writer, &collection->setups[k], k + 1, i);
    xml_close(writer);
}

/* Side by side */

/* The latest result that came as far as to measure something, and so describes its storage. */
static const struct digest *latest_of(const struct setup *setup)
{
    size_t at = setup->dated ? setup->dated - 1 : setup->count - 1;

    while (at > 0 && setup->results[at].ranks == 0)
        at--;
    return &setup->results[at];
}

static void write_differences(struct xml_writer *writer, const struct setup *reference,
                              const struct setup *setup)
{
    const struct digest *before = latest_of(reference), *after = latest_of(setup);

    if (!reference->profile || !setup->profile) {
        write_difference(writer, "profile", "profile",
                         reference->profile ? "readable" : "unreadable",
                         setup->profile ? "readable" : "unreadable");
    } else if (reference->profile != setup->profile) {
        struct profile_differences differences =
            profile_compare(reference->profile, setup->profile);

        for (size_t i = 0; i < differences.count && i < MOST_DIFFERENCES; i++) {
            const struct profile_difference *item = &differences.items[i];
            bool names_span = item->span > 0 && setup->profile->span_count > 1;
            char *name =
                text_format("%s%s%s", names_span ? setup->profile->spans[item->span - 1].name : "",
                            names_span ? "." : "", item->key);

            write_difference(writer, "profile", name, item->before, item->after);
            free(name);
        }
        if (differences.count > MOST_DIFFERENCES)
            write_difference(writer, "profile", "further settings", "some", "others");
        profile_differences_free(&differences);
    }
    if (before->ranks && after->ranks && before->ranks != after->ranks)
        write_difference(writer, "machine", "ranks", units_count(before->ranks).text,
                         units_count(after->ranks).text);
    write_changed_facts(writer, before, after);
}

static void write_ratio(struct xml_writer *writer, const char *metric, struct estimate ratio,
                        bool has_interval, bool has_unusual)
{
    if (ratio.count == 0)
        return;
    percent_attribute(writer, "Percent", ratio.value);
    if (!has_interval)
        return;
    percent_attribute(writer, "PercentLow", ratio.low);
    percent_attribute(writer, "PercentHigh", ratio.high);
    /* One bad night widens the interval so far that it can hide a plain difference. */
    xml_attribute_if(writer, "Effect",
                     ratio.low > 1 || ratio.high < 1 ? effect_of(metric, ratio.value > 1)
                     : has_unusual                   ? "blurred by an unusual result"
                                                     : "within noise");
}

static void write_figure(struct xml_writer *writer, const struct setup *setup, size_t index)
{
    const struct trend *trend = &setup->trends[index];
    const struct trend *theirs =
        setup->is_like_reference ? setup_trend(setup->reference, trend->first, index) : NULL;
    struct level level = setup_level(setup, trend);
    struct estimate mean = interval_of_mean(level.values, level.count, INTERVAL_CONFIDENCE);

    open_metric(writer, "Figure", setup, trend);
    xml_attribute(writer, "Key", "%u %s %s", trend->first->span, trend->first->metric,
                  trend->first->point);
    number_attribute(writer, "Value", mean.value);
    xml_attribute(writer, "Samples", "%zu", level.count);
    if (estimate_has_interval(&mean)) {
        number_attribute(writer, "Low", mean.low);
        number_attribute(writer, "High", mean.high);
    }
    if (theirs) {
        struct level other = setup_level(setup->reference, theirs);

        /* A single run is not exact, on either side. */
        write_ratio(writer, trend->first->metric,
                    interval_of_ratio(level.values, level.count, other.values, other.count,
                                      INTERVAL_CONFIDENCE),
                    level.count > 1 && other.count > 1, level.has_unusual || other.has_unusual);
        free(other.values);
    }
    xml_close(writer);
    free(level.values);
}

static void write_setup(struct xml_writer *writer, const struct collection *collection,
                        const struct setup *setup)
{
    const struct digest *latest = latest_of(setup);
    size_t shown = min_u64(setup->trend_count,
                           max_u64(LEAST_FIGURES_EACH, MOST_FIGURES / collection->setup_count));

    xml_open(writer, "Setup");
    xml_attribute(writer, "Id", "%td", setup - collection->setups + 1);
    xml_attribute_if(writer, "Name", setup->name);
    xml_attribute_if(writer, "Label", *latest->label ? latest->label : NULL);
    xml_attribute_if(writer, "Host", latest->host);
    xml_attribute_if(writer, "Paths", latest->paths);
    xml_attribute_if(writer, "ProfileHash", latest->profile_hash);
    xml_attribute(writer, "Results", "%zu", setup->count);
    xml_attribute_if(writer, "Partial",
                     shown < setup->trend_count || latest->has_more_measurements ? "true" : NULL);
    if (setup->reference) {
        xml_attribute(writer, "Against", "%td", setup->reference - collection->setups + 1);
        xml_attribute_if(writer, "Alike", setup->is_like_reference ? "true" : "false");
        write_differences(writer, setup->reference, setup);
    }
    for (size_t i = 0; i < shown; i++)
        write_figure(writer, setup, i);
    xml_close(writer);
}

/* Histories */

/* The series as a row of bars, each for the mean of some results. */
static void spark_attribute(struct xml_writer *writer, const double *values, size_t count)
{
    static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    size_t letters = min_u64(count, SPARK_LETTERS);
    double means[SPARK_LETTERS], least = INFINITY, most = 0;
    char *text = NULL;

    for (size_t i = 0; i < letters; i++) {
        double sum = 0, taken = 0;

        for (size_t at = i * count / letters; at < (i + 1) * count / letters; at++) {
            sum += isnan(values[at]) ? 0 : values[at];
            taken += !isnan(values[at]);
        }
        means[i] = taken > 0 ? sum / taken : NAN;
        least = fmin(least, means[i]);
        most = fmax(most, means[i]);
    }
    /* Noise must not fill the height. */
    least = fmin(least, 0.6 * most);
    for (size_t i = 0; i < letters; i++)
        text_append(&text, "%s",
                    isnan(means[i])
                        ? "·"
                        : bars[most > 0 ? lround(7 * (means[i] - least) / (most - least)) : 0]);
    xml_attribute_if(writer, "Spark", text);
    free(text);
}

static void write_trend(struct xml_writer *writer, const struct setup *setup,
                        const struct trend *trend, bool leads)
{
    struct level level = setup_level(setup, trend);
    struct strbuf values;
    char *unusual = NULL;

    open_metric(writer, "Trend", setup, trend);
    xml_attribute(writer, "Id", "%td", trend - setup->trends + 1);
    xml_attribute_if(writer, "Leads", leads ? "true" : NULL);
    number_attribute(writer, "Level",
                     interval_of_mean(level.values, level.count, INTERVAL_CONFIDENCE).value);
    free(level.values);
    strbuf_open(&values);
    for (size_t i = 0; i < setup->count; i++) {
        fprintf(values.stream, "%s%s", i ? " " : "",
                isnan(trend->values[i]) ? "-" : decimal(trend->values[i]).text);
        if (i < setup->dated && trend->steps.unusual[i])
            text_append(&unusual, "%s%zu", unusual ? " " : "", i + 1);
    }
    strbuf_close(&values);
    xml_attribute_if(writer, "Values", values.text);
    xml_attribute_if(writer, "Unusual", unusual);
    spark_attribute(writer, trend->values, setup->count);
    xml_close(writer);
    free(unusual);
    free(values.text);
}

/* The result before or after `at` that has a figure; `at` itself if none has. */
static size_t neighbour(const struct setup *setup, const struct trend *trend, size_t at, bool later)
{
    for (size_t i = later ? at + 1 : at - 1; i < setup->dated; i = later ? i + 1 : i - 1)
        if (!isnan(trend->values[i]))
            return i;
    return at;
}

/* A step is placed only to within one result, so if nothing changed right then, the results on
 * either side are looked at too. */
static void write_causes(struct xml_writer *writer, const struct setup *setup,
                         const struct trend *trend, size_t at)
{
    size_t before = neighbour(setup, trend, at, false);
    const size_t pairs[][2] = { { before, at },
                                { neighbour(setup, trend, before, false), before },
                                { at, neighbour(setup, trend, at, true) } };

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const struct digest *earlier = &setup->results[pairs[i][0]],
                            *later = &setup->results[pairs[i][1]];

        if (write_changed_facts(NULL, earlier, later) > 0) {
            xml_attribute(writer, "MachineChangedAt", "%zu", pairs[i][1] + 1);
            write_changed_facts(writer, earlier, later);
            return;
        }
    }
}

static void write_step(struct xml_writer *writer, const struct setup *setup,
                       const struct trend *trend, const struct step *step)
{
    open_metric(writer, step->is_drift ? "Drift" : "Change", setup, trend);
    xml_attribute(writer, "Trend", "%td", trend - setup->trends + 1);
    xml_attribute(writer, "At", "%zu", step->at + 1);
    if (step->is_drift)
        xml_attribute(writer, "To", "%zu", step->last + 1);
    date_attribute(writer, "Date", &setup->results[step->at]);
    xml_attribute_if(writer, "File", setup->results[step->at].name);
    number_attribute(writer, "Before", step->before);
    number_attribute(writer, "After", step->after);
    if (step->before > 0)
        percent_attribute(writer, "Percent", step->after / step->before);
    if (estimate_has_interval(&step->ratio)) {
        percent_attribute(writer, "PercentLow", step->ratio.low);
        percent_attribute(writer, "PercentHigh", step->ratio.high);
    }
    xml_attribute_if(writer, "Effect", effect_of(trend->first->metric, step->after > step->before));
    if (!step->is_drift)
        write_causes(writer, setup, trend, step->at);
    xml_close(writer);
}

static void write_steps(struct xml_writer *writer, const struct setup *setup, bool drifts)
{
    size_t *next = memory_zeroed(setup->trend_count + 1, sizeof *next);

    for (size_t at = 0; at < setup->dated; at++) {
        for (size_t k = 0; k < setup->trend_count; k++) {
            const struct steps *steps = &setup->trends[k].steps;

            for (; next[k] < steps->count && steps->items[next[k]].at <= at; next[k]++)
                if (steps->items[next[k]].is_drift == drifts)
                    write_step(writer, setup, &setup->trends[k], &steps->items[next[k]]);
        }
    }
    free(next);
}

/* Every change of the machine, whether or not a figure moved. */
static void write_events(struct xml_writer *writer, const struct setup *setup)
{
    const struct digest *before = NULL;

    for (const struct digest *digest = setup->results; digest < setup->results + setup->dated;
         digest++) {
        if (digest->ranks == 0)
            continue;
        if (before && write_changed_facts(NULL, before, digest) > 0) {
            xml_open(writer, "Event");
            xml_attribute(writer, "At", "%td", digest - setup->results + 1);
            date_attribute(writer, "Date", digest);
            write_changed_facts(writer, before, digest);
            xml_close(writer);
        }
        before = digest;
    }
}

static void write_history(struct xml_writer *writer, const struct setup *setup, size_t id)
{
    const struct trend *leads[LEADS] = { 0 };
    bool searched = false;

    pick_leads(setup, leads);
    for (size_t i = 0; i < setup->trend_count; i++)
        searched |= setup->trends[i].steps.searched;
    xml_open(writer, "History");
    xml_attribute(writer, "Setup", "%zu", id);
    xml_attribute_if(writer, "Name", setup->name);
    xml_attribute(writer, "Results", "%zu", setup->count);
    if (setup->dated > 0) {
        date_attribute(writer, "From", setup->results);
        date_attribute(writer, "To", &setup->results[setup->dated - 1]);
    }
    xml_attribute_if(writer, "Searched", searched ? "true" : "false");
    write_steps(writer, setup, false);
    write_steps(writer, setup, true);
    write_events(writer, setup);
    for (const struct trend *trend = setup->trends;
         trend && trend < setup->trends + setup->trend_count; trend++)
        write_trend(writer, setup, trend,
                    trend == leads[0] || trend == leads[1] || trend == leads[2]);
    xml_close(writer);
}

static bool copy_results(FILE *out, const struct collection *collection, const struct spool *texts)
{
    fputs("  <Stored>\n", out);
    for (size_t k = 0; k < collection->setup_count; k++) {
        for (size_t i = 0; i < collection->setups[k].count; i++) {
            const struct digest *digest = &collection->setups[k].results[i];

            if (!spool_print(texts, digest->begin, digest->end, out))
                return false;
            fputc('\n', out);
        }
    }
    fputs("  </Stored>\n", out);
    return true;
}

bool collection_write(FILE *out, const struct collection *collection, const struct spool *texts)
{
    struct xml_writer writer = { .out = out, .indent = 1 };

    /* The attribute also keeps the file from being taken for a batch's own. */
    fprintf(out, "<Results Count=\"%zu\">\n", collection->result_count);
    write_list(&writer, collection);
    for (size_t i = 0; i < collection->setup_count; i++)
        write_setup(&writer, collection, &collection->setups[i]);
    for (size_t i = 0; i < collection->setup_count; i++)
        if (collection->setups[i].count > 1)
            write_history(&writer, &collection->setups[i], i + 1);

    bool copied = copy_results(out, collection, texts);

    fputs("</Results>\n", out);
    return copied;
}
