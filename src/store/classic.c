#include "store/classic.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "store/evidence.h"

const struct op_desc classic_classes[CLASS_COUNT] = {
    { "total", OPS_TRANSFER },
    { "read", OPS_READING },
    { "write", OPS_WRITING },
};

/* DiskSpd's names for a class of I/O, which follow no one pattern. */
static const struct class_names {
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

static const struct bucket_names {
    const char *min, *max, *mean, *deviation;
} bucket_names[DIRECTION_COUNT] = {
    { "ReadMinLatencyMilliseconds", "ReadMaxLatencyMilliseconds", "ReadAvgLatencyMilliseconds",
      "ReadLatencyStdDev" },
    { "WriteMinLatencyMilliseconds", "WriteMaxLatencyMilliseconds", "WriteAvgLatencyMilliseconds",
      "WriteLatencyStdDev" },
};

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

static void write_bucket_latency(struct xml_writer *writer, const struct bucket_names *names,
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
            write_bucket_latency(writer, &bucket_names[i], &series[i], bucket);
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

    for (size_t i = 0; i < outcome->thread_count; i++)
        for (size_t row = 0; row < outcome->threads[i].row_count; row++)
            io_stats_merge(&sum, &outcome->threads[i].rows[row].stats);
    return sum;
}

static void write_run_iops(struct xml_writer *writer, const struct outcome *outcome)
{
    struct io_stats sum = classic_sum_rows(outcome);

    write_iops(writer, &sum);
    io_stats_free(&sum);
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
        const struct outcome_range *range = &target->ranges[i];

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
    struct tally reads = io_stats_tally(&row->stats, OPS_READING, TIMING_SERVICE);
    struct tally writes = io_stats_tally(&row->stats, OPS_WRITING, TIMING_SERVICE);

    xml_open(writer, "Target");
    xml_element(writer, "Path", "%s", row->path ? row->path : target->path);
    write_count(writer, "BytesCount", total.bytes);
    write_count(writer, "FileSize", row->path ? row->size_bytes : target->size_bytes);
    write_count(writer, "IOCount", total.count);
    write_count(writer, "ReadBytes", reads.bytes);
    write_count(writer, "ReadCount", reads.count);
    write_count(writer, "WriteBytes", writes.bytes);
    write_count(writer, "WriteCount", writes.count);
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
    if (span->measure_series)
        write_run_iops(writer, outcome);
    evidence_write_etw(writer, outcome->evidence);
    for (size_t id = 0; id < outcome->thread_count; id++)
        write_thread(writer, profile, span, outcome, id);
}
