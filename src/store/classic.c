#include "store/classic.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "store/evidence.h"
#include "xml/node.h"

const struct op_desc classic_classes[CLASS_COUNT] = {
    { "total", OPS_TRANSFER },
    { "read", OPS_READING },
    { "write", OPS_WRITING },
};

/* DiskSpd's names for a class of I/O, which follow no one pattern. By direction, and last both
 * together. */
static const struct {
    unsigned traits;
    const char *bins, *mean, *deviation, *percentile, *row_mean, *rate, *rate_deviation;
} classes[CLASS_COUNT] = {
    { OPS_READING, "ReadHistoBuckets", "AverageReadMilliseconds", "ReadLatencyStdev",
      "ReadMilliseconds", "AverageReadLatencyMilliseconds", "Read", "ReadIopsStdDev" },
    { OPS_WRITING, "WriteHistoBuckets", "AverageWriteMilliseconds", "WriteLatencyStdev",
      "WriteMilliseconds", "AverageWriteLatencyMilliseconds", "Write", "WriteIopsStdDev" },
    { OPS_TRANSFER, "TotalHistoBuckets", "AverageTotalMilliseconds", "LatencyStdev",
      "TotalMilliseconds", "AverageLatencyMilliseconds", "Total", "IopsStdDev" },
};

static const struct direction_names {
    enum operation op;
    const char *bytes, *count;                /* in a thread's Target */
    const char *min, *max, *mean, *deviation; /* in a Bucket of Iops */
} directions[DIRECTION_COUNT] = {
    { OP_READ, "ReadBytes", "ReadCount", "ReadMinLatencyMilliseconds", "ReadMaxLatencyMilliseconds",
      "ReadAvgLatencyMilliseconds", "ReadLatencyStdDev" },
    { OP_WRITE, "WriteBytes", "WriteCount", "WriteMinLatencyMilliseconds",
      "WriteMaxLatencyMilliseconds", "WriteAvgLatencyMilliseconds", "WriteLatencyStdDev" },
};

/* Writing */

static void write_count(struct xml_writer *writer, const char *name, uint64_t count)
{
    xml_element(writer, name, "%" PRIu64, count);
}

static void write_time(struct xml_writer *writer, const char *name, double ns)
{
    xml_element(writer, name, "%.3f", ns / (double)NS_PER_MS);
}

static void write_moments(struct xml_writer *writer, const char *mean, const char *deviation,
                          const struct tally *tally)
{
    if (tally->count == 0)
        return;
    write_time(writer, mean, tally_mean_ns(tally));
    write_time(writer, deviation, tally_deviation_ns(tally));
}

static void write_percentile(struct xml_writer *writer, const struct latencies *by_class,
                             uint64_t parts)
{
    xml_open(writer, "Bucket");
    xml_element(writer, "Percentile", "%.9g", (double)parts * 100 / (double)PERCENTILE_WHOLE);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        if (by_class[i].tally.count > 0)
            write_time(writer, classes[i].percentile,
                       (double)latencies_percentile_ns(&by_class[i], parts));
    xml_close(writer);
}

static void write_latency(struct xml_writer *writer, const struct outcome *outcome)
{
    struct latencies by_class[CLASS_COUNT] = { 0 };

    xml_open(writer, "Latency");
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        struct op_stats sum =
            outcome_sum(outcome->targets, outcome->target_count, OPS_WITH(classes[i].traits));

        latencies_merge(&by_class[i], &sum.by[TIMING_SERVICE]);
        op_stats_free(&sum);
        xml_attribute(writer, classes[i].bins, "%zu",
                      by_class[i].histogram ? histogram_bins_used(by_class[i].histogram) : 0);
    }
    for (size_t i = 0; i < CLASS_COUNT; i++)
        write_moments(writer, classes[i].mean, classes[i].deviation, &by_class[i].tally);
    for (uint64_t percent = 0; percent < 100; percent++)
        write_percentile(writer, by_class, percent * (PERCENTILE_WHOLE / 100));
    for (uint64_t above = PERCENTILE_WHOLE / 1000; above > 0; above /= 10)
        write_percentile(writer, by_class, PERCENTILE_WHOLE - above);
    write_percentile(writer, by_class, PERCENTILE_WHOLE);
    xml_close(writer);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        free(by_class[i].histogram);
}

static void write_bucket_latency(struct xml_writer *writer, const struct direction_names *names,
                                 const struct series *series, size_t bucket)
{
    const double ms = (double)NS_PER_MS;
    struct tally tally = bucket < series->length ? series->buckets[bucket] : (struct tally){ 0 };

    xml_attribute(writer, names->min, "%.3f", (double)tally.min_ns / ms);
    xml_attribute(writer, names->max, "%.3f", (double)tally.max_ns / ms);
    xml_attribute(writer, names->mean, "%.3f", tally_mean_ns(&tally) / ms);
    xml_attribute(writer, names->deviation, "%.3f", tally_deviation_ns(&tally) / ms);
}

/* Free it. */
static struct series sum_series(const struct io_stats *stats, unsigned traits)
{
    struct series sum = { 0 };

    for (size_t i = 0; i < stats->count; i++)
        if (stats->ops[i].traits & traits)
            series_merge(&sum, &stats->ops[i].series);
    return sum;
}

static void write_iops(struct xml_writer *writer, const struct io_stats *stats)
{
    struct series series[CLASS_COUNT] = { 0 };
    const struct series *total = &series[CLASS_COUNT - 1];

    for (size_t i = 0; i < CLASS_COUNT; i++)
        series[i] = sum_series(stats, classes[i].traits);
    xml_open(writer, "Iops");
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        series_widen(&series[i], total->width_ns);
        if (series[i].length > 0)
            xml_element(writer, classes[i].rate_deviation, "%.3f",
                        series_rate_deviation(&series[i]));
    }
    for (size_t bucket = 0; bucket < total->length; bucket++) {
        xml_open(writer, "Bucket");
        xml_attribute(writer, "SampleMillisecond", "%" PRIu64,
                      (bucket + 1) * total->width_ns / NS_PER_MS);
        for (size_t i = 0; i < CLASS_COUNT; i++)
            xml_attribute(writer, classes[i].rate, "%.0f", series_rate(&series[i], bucket));
        for (size_t i = 0; i < DIRECTION_COUNT; i++)
            write_bucket_latency(writer, &directions[i], &series[i], bucket);
        xml_close(writer);
    }
    xml_close(writer);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        series_free(&series[i]);
}

double classic_iops_deviation(const struct io_stats *stats, unsigned traits)
{
    struct series sum = sum_series(stats, traits);
    double deviation = series_rate_deviation(&sum);

    series_free(&sum);
    return deviation;
}

struct io_stats classic_sum_rows(const struct outcome *outcome)
{
    struct io_stats sum = { 0 };

    for (size_t i = 0; i < outcome->thread_count; i++) {
        const struct outcome_thread *thread = &outcome->threads[i];

        for (const struct outcome_row *row = thread->rows; row < thread->rows + thread->row_count;
             row++) {
            struct io_stats own = { 0 };

            io_stats_merge(&own, &row->stats);
            for (size_t op = 0; op < own.count; op++)
                series_delay(&own.ops[op].series, outcome->targets[row->target].opens_ns);
            io_stats_merge(&sum, &own);
            io_stats_free(&own);
        }
    }
    return sum;
}

static void write_range(struct xml_writer *writer, uint32_t share, uint64_t bytes)
{
    xml_open(writer, "Range");
    xml_attribute(writer, "IO", "%" PRIu32, share);
    xml_text(writer, "%" PRIu64, bytes);
    xml_close(writer);
}

static void write_distribution(struct xml_writer *writer, const struct outcome_target *target)
{
    uint64_t reached = 0;

    if (target->range_count == 0)
        return;
    xml_open(writer, "Distribution");
    xml_open(writer, "Absolute");
    for (size_t i = 0; i < target->range_count; i++) {
        const struct effective_range *range = &target->ranges[i];

        if (range->start > reached)
            write_range(writer, 0, range->start - reached);
        write_range(writer, range->share, range->length);
        reached = range->start + range->length;
    }
    xml_close(writer);
    xml_close(writer);
}

static void write_row(struct xml_writer *writer, const struct span_spec *span,
                      const struct outcome_target *target, const struct outcome_row *row)
{
    struct tally total = io_stats_tally(&row->stats, OPS_TRANSFER, TIMING_SERVICE);

    xml_open(writer, "Target");
    xml_element(writer, "Path", "%s", row->path ? row->path : target->path);
    write_count(writer, "BytesCount", total.bytes);
    write_count(writer, "FileSize", row->path ? row->size_bytes : target->size_bytes);
    write_count(writer, "IOCount", total.count);
    for (size_t i = 0; i < DIRECTION_COUNT; i++) {
        struct tally tally = io_stats_tally(&row->stats, classes[i].traits, TIMING_SERVICE);

        write_count(writer, directions[i].bytes, tally.bytes);
        write_count(writer, directions[i].count, tally.count);
    }
    write_distribution(writer, target);
    for (size_t i = 0; span->measure_latency && i < CLASS_COUNT; i++) {
        struct tally tally = io_stats_tally(&row->stats, classes[i].traits, TIMING_SERVICE);

        write_moments(writer, classes[i].row_mean, classes[i].deviation, &tally);
    }
    if (span->measure_series)
        write_iops(writer, &row->stats);
    xml_close(writer);
}

static void write_waits(struct xml_writer *writer, const struct outcome_waits *waits)
{
    xml_open(writer, "WaitStatistics");
    write_count(writer, "CompletionWait", waits->completion_waits);
    write_count(writer, "ThrottleWait", waits->throttle_waits);
    write_count(writer, "ThrottleSleep", waits->throttle_sleeps);
    write_count(writer, "Lookaside", waits->lookasides);
    xml_open(writer, "LookasideCompletion");
    for (size_t i = 0; i < LOOKASIDE_CLASSES; i++)
        xml_text(writer, "%s%" PRIu64, i > 0 ? " " : "", waits->lookaside_completions[i]);
    xml_close(writer);
    xml_close(writer);
}

static void write_thread(struct xml_writer *writer, const struct profile *profile,
                         const struct span_spec *span, const struct outcome *outcome, size_t id)
{
    const struct outcome_thread *thread = &outcome->threads[id];

    xml_open(writer, "Thread");
    write_count(writer, "Id", id);
    for (size_t i = 0; i < thread->row_count; i++)
        write_row(writer, span, &outcome->targets[thread->rows[i].target], &thread->rows[i]);
    if (profile->verbose_stats)
        write_waits(writer, &thread->waits);
    xml_close(writer);
}

void classic_write(struct xml_writer *writer, const struct profile *profile,
                   const struct span_spec *span, const struct outcome *outcome)
{
    uint64_t threads = outcome->thread_count;

    if (outcome->window_ns == 0) {
        xml_element(writer, "Error", "The test was interrupted before measuring began.");
        return;
    }
    for (size_t i = 0; i < outcome->thread_count; i++)
        threads += outcome->threads[i].folded;
    xml_element(writer, "TestTimeSeconds", "%.2f", (double)outcome->window_ns / (double)NS_PER_S);
    write_count(writer, "ThreadCount", threads);
    write_count(writer, "RequestCount", span->request_count);
    write_count(writer, "ProcCount", outcome->evidence ? outcome->evidence->cpu_count : 0);
    evidence_write_cpu(writer, outcome->evidence);
    if (span->measure_latency)
        write_latency(writer, outcome);
    if (span->measure_series) {
        struct io_stats sum = classic_sum_rows(outcome);

        write_iops(writer, &sum);
        io_stats_free(&sum);
    }
    evidence_write_etw(writer, outcome->evidence);
    for (size_t id = 0; id < outcome->thread_count; id++)
        write_thread(writer, profile, span, outcome, id);
}

/* Reading. The figures are as exact as the elements: the time has two decimals, latencies three,
 * and percentiles exist only for the run as a whole. */

uint64_t classic_seconds_to_ns(double seconds)
{
    return seconds > 0 ? (uint64_t)llround(fmin(seconds * (double)NS_PER_S, 0x1p62)) : 0;
}

static void add_target(struct outcome *outcome, const char *path)
{
    struct outcome_target *target = ARRAY_APPEND(outcome->targets, outcome->target_count);

    target->name = text_format("target%zu", outcome->target_count);
    target->path = text_copy(path);
    target->unwritten_share = -1;
}

size_t classic_find_path(const struct outcome *outcome, const char *path)
{
    size_t index = 0;

    while (index < outcome->target_count && strcmp(outcome->targets[index].path, path) != 0)
        index++;
    return index;
}

/* A path that the profile does not name becomes a target. Those past the limit share one. */
static size_t target_of_row(struct outcome *outcome, const char *path)
{
    size_t index = min_u64(classic_find_path(outcome, path), LIMIT_TARGETS);

    if (index == outcome->target_count)
        add_target(outcome, path);
    return index;
}

static bool read_count(const xmlNode *row, const char *name, uint64_t *count, struct error *err)
{
    double value = 0;

    if (!node_child_number(row, name, &value) || value >= 0x1p63)
        return error_input(err, "a thread's <Target> has no valid <%s>", name);
    *count = (uint64_t)value;
    return true;
}

static bool read_row(const xmlNode *element, struct outcome_target *target, struct outcome_row *row,
                     struct error *err)
{
    const char *path = node_text(node_child(element, "Path"));
    uint64_t *size_bytes = &target->size_bytes;
    double size = 0;

    if (!row->path && strcmp(path, target->path) != 0) {
        row->path = text_copy(path);
        size_bytes = &row->size_bytes;
    }
    if (*size_bytes == 0 && node_child_number(element, "FileSize", &size) && size < 0x1p63)
        *size_bytes = (uint64_t)size;
    for (size_t i = 0; i < DIRECTION_COUNT; i++) {
        struct op_stats *op = io_stats_op(&row->stats, &operations[directions[i].op]);
        struct tally *tally = &op->by[TIMING_SERVICE].tally;
        double mean_ms = 0;

        if (!read_count(element, directions[i].count, &tally->count, err) ||
            !read_count(element, directions[i].bytes, &tally->bytes, err))
            return false;
        /* A sum of 0 is kept for a row that does not say how long its I/O took. */
        if (node_child_number(element, classes[i].row_mean, &mean_ms) && tally->count > 0)
            tally->sum_ns = fmax(mean_ms * (double)NS_PER_MS * (double)tally->count, DBL_MIN);
    }
    return true;
}

bool classic_read_threads(const xmlNode *run, struct outcome *outcome, struct error *err)
{
    size_t id = 0;

    FOR_EACH_CHILD (element, run, "Thread") {
        if (id == outcome->thread_count)
            ARRAY_APPEND(outcome->threads, outcome->thread_count)->cpu = -1;

        struct outcome_thread *thread = &outcome->threads[id++];
        size_t index = 0;

        FOR_EACH_CHILD (child, element, "Target") {
            if (index == thread->row_count)
                ARRAY_APPEND(thread->rows, thread->row_count)->target =
                    target_of_row(outcome, node_text(node_child(child, "Path")));

            struct outcome_row *row = &thread->rows[index++];

            if (!read_row(child, &outcome->targets[row->target], row, err))
                return false;
        }
    }
    return true;
}

void classic_add_rows_to_targets(struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->thread_count; i++) {
        for (size_t k = 0; k < outcome->threads[i].row_count; k++) {
            const struct outcome_row *row = &outcome->threads[i].rows[k];

            io_stats_merge(&outcome->targets[row->target].stats, &row->stats);
        }
    }
}

static void add_percentile(struct metrics *metrics, const char *prefix, const char *percentile,
                           uint64_t samples, double ms)
{
    char *name = text_format("p%s", percentile);
    struct latencies counted = { .tally.count = samples };
    struct metric_name parsed;
    double percent = 0;

    if (strcmp(percentile, "0") == 0)
        metrics_add_under(metrics, prefix, "min", ms);
    else if (strcmp(percentile, "100") == 0)
        metrics_add_under(metrics, prefix, "max", ms);
    else if (node_parse_number(percentile, &percent) && metric_name_parse(name, &parsed) &&
             latencies_have_percentile(&counted,
                                       (uint64_t)llround(percent / 100 * PERCENTILE_WHOLE)))
        metrics_add_under(metrics, prefix, name, ms);
    free(name);
}

/* The whole run, or one target. */
struct scope {
    const char *name; /* NULL for the run */
    const struct io_stats *stats;
    const xmlNode *latency; /* NULL where the run's Latency element covers more than this */
    unsigned untimed;       /* the traits of I/O for which some row gives no mean */
    bool ambiguous; /* another target has the same path, so their rows cannot be told apart */
};

static void add_scope(struct metrics *metrics, const struct scope *scope, double seconds)
{
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        struct tally tally = io_stats_tally(scope->stats, classes[i].traits, TIMING_SERVICE);
        char *prefix = metrics_prefix(
            scope->name, i < DIRECTION_COUNT ? operations[directions[i].op].name : NULL);

        metrics_add_amounts(metrics, prefix, &tally, seconds);
        if (tally.count > 0) {
            double ms = tally_mean_ns(&tally) / (double)NS_PER_MS;

            if (node_child_number(scope->latency, classes[i].mean, &ms) ||
                !(scope->untimed & classes[i].traits))
                metrics_add_under(metrics, prefix, "mean", ms);
            FOR_EACH_CHILD (bucket, scope->latency, "Bucket")
                if (node_child_number(bucket, classes[i].percentile, &ms))
                    add_percentile(metrics, prefix, node_text(node_child(bucket, "Percentile")),
                                   tally.count, ms);
        }
        free(prefix);
    }
}

static unsigned untimed_traits(const struct io_stats *stats)
{
    unsigned traits = 0;

    for (size_t i = 0; i < stats->count; i++) {
        const struct tally *tally = &stats->ops[i].by[TIMING_SERVICE].tally;

        traits |= tally->count > 0 && tally->sum_ns == 0 ? stats->ops[i].traits : 0;
    }
    return traits;
}

/* Only the first `listed` targets, those of the profile, get metrics of their own. */
static void add_metrics(struct run_summary *summary, const xmlNode *run,
                        const struct outcome *outcome, size_t listed)
{
    struct io_stats rows = classic_sum_rows(outcome);
    struct scope all = { .stats = &rows, .latency = node_child(run, "Latency") };
    struct scope *scopes = memory_zeroed(outcome->target_count + 1, sizeof *scopes);
    double usage = 0;

    for (size_t i = 0; i < listed; i++) {
        const struct outcome_target *target = &outcome->targets[i];
        size_t first = classic_find_path(outcome, target->path);

        scopes[i] = (struct scope){ .name = target->name,
                                    .stats = &target->stats,
                                    .latency = listed == 1 ? all.latency : NULL };
        scopes[first].ambiguous = scopes[i].ambiguous = first != i;
    }
    for (size_t i = 0; i < outcome->thread_count; i++) {
        for (size_t k = 0; k < outcome->threads[i].row_count; k++) {
            const struct outcome_row *row = &outcome->threads[i].rows[k];

            scopes[row->target].untimed |= untimed_traits(&row->stats);
            all.untimed |= scopes[row->target].untimed;
        }
    }
    add_scope(&summary->metrics, &all, summary->seconds);
    if (node_child_number(node_child(node_child(run, "CpuUtilization"), "Average"), "UsagePercent",
                          &usage))
        metrics_add(&summary->metrics, "cpu", usage);
    for (size_t i = 0; i < listed; i++)
        if (!scopes[i].ambiguous)
            add_scope(&summary->metrics, &scopes[i], summary->seconds);
    free(scopes);
    io_stats_free(&rows);
}

bool classic_read(const xmlNode *run, const xmlNode *asked, struct run_summary *summary,
                  struct outcome *outcome, struct error *err)
{
    summary->end = outcome->end = node_child(run, "Error") ? END_INTERRUPTED : END_COMPLETE;
    if (summary->end != END_COMPLETE)
        return true;
    if (!node_child_number(run, "TestTimeSeconds", &summary->seconds))
        return error_input(err, "<TimeSpan> has no valid <TestTimeSeconds>");
    outcome->window_ns = classic_seconds_to_ns(summary->seconds);
    FOR_EACH_CHILD (target, node_child(asked, "Targets"), "Target")
        if (outcome->target_count < LIMIT_TARGETS)
            add_target(outcome, node_text(node_child(target, "Path")));

    size_t listed = outcome->target_count;

    if (!classic_read_threads(run, outcome, err))
        return false;
    classic_add_rows_to_targets(outcome);
    if (summary->seconds > 0)
        add_metrics(summary, run, outcome, listed);
    return true;
}
