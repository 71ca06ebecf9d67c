#include "store/tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/metrics.h"
#include "analysis/scenarios.h"
#include "analysis/summary.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "plan/shape.h"
#include "store/classic.h"

enum { MOST_INTERVALS = 100 };

/* Before a scenario's name in the Op of a Series or Curve, since the name may be "total". */
#define SCENARIO_PREFIX "scenario:"

/* Numbers are packed into one attribute, which costs a stylesheet far less memory than an element
 * each. A list is a string that starts as NULL, and holds a few hundred numbers at most. */
static void list_add(char **list, int decimals, double value)
{
    text_append(list, "%s%.*f", *list ? " " : "", decimals, value);
}

/* Writes the attribute unless the list is empty, and empties the list. */
static void list_write(struct xml_writer *writer, const char *name, char **list)
{
    xml_attribute_if(writer, name, *list);
    free(*list);
    *list = NULL;
}

/* Evenly spread on a logarithmic axis, with more detail in the body. */
static const uint64_t curve_parts[] = {
    0,         10000000,  100000000, 250000000, 500000000, 650000000, 750000000,
    850000000, 900000000, 950000000, 980000000, 990000000, 995000000, 998000000,
    999000000, 999500000, 999800000, 999900000, 999970000, 999990000, 999997000,
    999999000, 999999900, 999999990, 999999999,
};

/* Four significant digits are more than a chart can show. */
static void add_point(char **list, double value)
{
    list_add(list, units_decimals(value, 4, 0), value);
}

/* A last interval that is mostly past the window would be a noisy point, so it joins the one
 * before.
 */
static size_t interval_count(uint64_t window_ns, uint64_t width_ns)
{
    return (size_t)max_u64((window_ns + width_ns / 2) / width_ns, 1);
}

static void write_series(struct xml_writer *writer, const struct series *series, const char *op,
                         uint64_t window_ns)
{
    char *iops = NULL;
    char *mibps = NULL;
    char *mean = NULL;
    char *max = NULL;
    bool timed = false;

    for (size_t i = 0, count = interval_count(window_ns, series->width_ns); i < count; i++) {
        bool is_last = i + 1 == count;
        uint64_t covered_ns = is_last ? window_ns - i * series->width_ns : series->width_ns;
        double seconds = (double)covered_ns / (double)NS_PER_S;
        struct tally tally = { 0 };

        for (size_t bucket = i; bucket < series->length && (bucket == i || is_last); bucket++)
            tally_merge(&tally, &series->buckets[bucket]);
        add_point(&iops, (double)tally.count / seconds);
        add_point(&mibps, (double)tally.bytes / (double)MIB / seconds);
        add_point(&mean, tally_mean_ns(&tally) / (double)NS_PER_MS);
        add_point(&max, (double)tally.max_ns / (double)NS_PER_MS);
        timed |= tally.max_ns > 0;
    }
    xml_open(writer, "Series");
    xml_attribute(writer, "Op", "%s", op);
    xml_attribute(writer, "IntervalMilliseconds", "%.3f",
                  (double)series->width_ns / (double)NS_PER_MS);
    list_write(writer, "Iops", &iops);
    list_write(writer, "MiBps", &mibps);
    if (timed) {
        list_write(writer, "Mean", &mean);
        list_write(writer, "Max", &max);
    }
    xml_close(writer);
    free(mean);
    free(max);
}

/* With one direction only, the total says it all, unless it is one of many operations. */
static bool is_shown(const struct outcome_target *target, unsigned traits)
{
    if (!(traits & OPS_TRANSFER) || traits == OPS_TRANSFER)
        return true;
    if (outcome_has_scenarios(target))
        return outcome_completed(target, traits & OPS_TRANSFER).count > 0;
    return outcome_completed(target, OPS_READING).count > 0 &&
           outcome_completed(target, OPS_WRITING).count > 0;
}

/* Free it. */
static char *op_label(const struct op_stats *op)
{
    return text_format("%s%s", op->traits & OPS_SCENARIO ? SCENARIO_PREFIX : "", op->name);
}

static void write_series_of(struct xml_writer *writer, const struct outcome_target *target,
                            struct op_filter filter, const char *name, uint64_t width_ns,
                            uint64_t window_ns)
{
    struct op_stats sum = io_stats_sum(&target->stats, filter);

    if (sum.series.width_ns == 0)
        sum.series.width_ns = width_ns;
    series_widen(&sum.series, width_ns);
    series_delay(&sum.series, min_u64(target->opens_ns, window_ns));
    write_series(writer, &sum.series, name, window_ns);
    op_stats_free(&sum);
}

static bool is_classic(const struct op_stats *op)
{
    for (size_t i = 0; i < CLASS_COUNT && !(op->traits & OPS_SCENARIO); i++)
        if (strcmp(op->name, classic_classes[i].name) == 0)
            return true;
    return false;
}

/* DiskSpd's classes of I/O come first, then every other operation of which any completed, and last
 * all scenarios together. */
static void write_all_series(struct xml_writer *writer, const struct outcome_target *target,
                             uint64_t window_ns)
{
    const struct io_stats *stats = &target->stats;
    uint64_t width_ns = 0;

    /* Reads and writes share a width. Any other operation keeps its own if that is greater. */
    for (size_t i = 0; i < stats->count; i++)
        if (stats->ops[i].traits & OPS_TRANSFER || width_ns == 0)
            width_ns = max_u64(width_ns, stats->ops[i].series.width_ns);
    if (width_ns == 0)
        return;
    while (interval_count(window_ns, width_ns) > MOST_INTERVALS)
        width_ns *= 2;
    for (const struct op_desc *op = classic_classes; op < classic_classes + CLASS_COUNT; op++)
        if (is_shown(target, op->traits))
            write_series_of(writer, target, OPS_WITH(op->traits), op->name, width_ns, window_ns);
    for (const struct op_stats *op = stats->ops; op < stats->ops + stats->count; op++) {
        char *label = op_label(op);

        if (op->series.length > 0 && !is_classic(op))
            write_series_of(writer, target, OP_NAMED(op->name), label, width_ns, window_ns);
        free(label);
    }
    if (outcome_has_scenarios(target))
        write_series_of(writer, target, OPS_WITH(OPS_SCENARIO), SCENARIO_PREFIX "*", width_ns,
                        window_ns);
}

static void write_curve(struct xml_writer *writer, const struct latencies *latencies,
                        const char *op)
{
    char *percent = NULL;
    char *nines = NULL;
    char *ms = NULL;

    for (size_t i = 0;
         i < COUNT_OF(curve_parts) && latencies_have_percentile(latencies, curve_parts[i]); i++) {
        double whole = (double)PERCENTILE_WHOLE;

        text_append(&percent, "%s%.9g", i > 0 ? " " : "", (double)curve_parts[i] * 100 / whole);
        list_add(&nines, 3, log10(whole / (double)(PERCENTILE_WHOLE - curve_parts[i])));
        list_add(&ms, 6,
                 (double)latencies_percentile_ns(latencies, curve_parts[i]) / (double)NS_PER_MS);
    }
    xml_open(writer, "Curve");
    xml_attribute(writer, "Op", "%s", op);
    list_write(writer, "Percent", &percent);
    list_write(writer, "Nines", &nines);
    list_write(writer, "Milliseconds", &ms);
    xml_close(writer);
}

static void write_curve_of(struct xml_writer *writer, const struct outcome_target *target,
                           struct op_filter filter, const char *label)
{
    struct op_stats sum = outcome_sum(target, 1, filter);
    struct latencies *seen = &sum.by[TIMING_RESPONSE];

    latencies_merge(seen, &sum.by[TIMING_LATE_RESPONSE]);
    if (seen->histogram)
        write_curve(writer, seen, label);
    op_stats_free(&sum);
}

static void write_curves(struct xml_writer *writer, const struct outcome_target *target)
{
    const struct io_stats *stats = &target->stats;

    write_curve_of(writer, target, OPS_WITH(OPS_TRANSFER), "total");
    for (const struct op_stats *op = stats->ops; op < stats->ops + stats->count; op++) {
        char *label = op_label(op);

        if (!is_classic(op) || is_shown(target, op->traits))
            write_curve_of(writer, target, OP_NAMED(op->name), label);
        free(label);
    }
    write_curve_of(writer, target, OPS_WITH(OPS_SCENARIO), SCENARIO_PREFIX "*");
}

/* The names of metrics do not tell a scenario from an operation, so the scenarios are listed. */
static void write_scenarios(struct xml_writer *writer, const struct outcome_target *target)
{
    const struct io_stats *stats = &target->stats;
    char *names = NULL;

    for (const struct op_stats *op = stats->ops; op < stats->ops + stats->count; op++)
        if (op->traits & OPS_SCENARIO)
            text_append(&names, "%s%s", names ? " " : "", op->name);
    list_write(writer, "Scenarios", &names);
    xml_attribute(writer, "Files", "%" PRIu64, target->file_count);
    xml_attribute(writer, "Starved", "%" PRIu64, target->starved);
    xml_attribute_if(writer, "StarvedSet", target->starved_set);
}

/* The result's Profile cannot tell these: a point may change any of them, and the targets too. */
static void write_settings(struct xml_writer *writer, const struct span_spec *span,
                           const struct target_spec *spec)
{
    if (spec->block.size_count == 0 && !target_replays(spec))
        xml_attribute(writer, "BlockBytes", "%" PRIu64, spec->block.block_bytes);
    if (target_has_scenarios(spec)) {
        xml_attribute(writer, "Threads", "%" PRIu32, shape_target_threads(span, spec));
        if (scenarios_only_copy(&spec->files))
            xml_attribute(writer, "Copies", "true");
        if (scenarios_run_once(spec, shape_target_threads(span, spec)))
            xml_attribute(writer, "Once", "true");
        return;
    }
    xml_attribute_if(writer, "Replays", target_replays(spec) ? "true" : NULL);
    xml_attribute(writer, "WritePercent", "%" PRIu32, spec->block.write_percent);
    if (!target_replays(spec))
        xml_attribute(writer, "RandomPercent", "%" PRIu32, spec->block.random_percent);
    xml_attribute(writer, "Threads", "%" PRIu32, shape_target_threads(span, spec));
    xml_attribute(writer, "RequestCount", "%" PRIu32,
                  shape_is_pooled(span) ? span->request_count : spec->threads.request_count);
}

/* `spec` is NULL if the time span does not describe the target. */
static void write_load(struct xml_writer *writer, const struct span_spec *span,
                       const struct target_spec *spec, const struct outcome_target *target,
                       const struct outcome *outcome)
{
    uint64_t window_ns = outcome->window_ns;

    xml_open(writer, "Load");
    xml_attribute(writer, "Name", "%s", target->name);
    xml_attribute(writer, "Path", "%s", target->path);
    /* Ranks divide a tree, and only their ranges are added up. */
    xml_attribute(writer, "Bytes", "%" PRIu64,
                  outcome_has_scenarios(target) ? target->range_bytes : target->size_bytes);
    xml_attribute(writer, "RangeBytes", "%" PRIu64, target->range_bytes);
    if (target->active_ns > 0 && target->active_ns < window_ns)
        xml_attribute(writer, "Seconds", "%.6f", summary_seconds(target->active_ns));
    if (target->opens_ns > 0)
        xml_attribute(writer, "StartSeconds", "%.6f", summary_seconds(target->opens_ns));
    if (target->open_loop) {
        xml_attribute(writer, "OpenLoop", "true");
        if (!outcome->provisional)
            xml_attribute(writer, "Due", "%" PRIu64, target->due);
    }
    if (target->iops_asked > 0)
        xml_attribute(writer, "AskedIops", "%.*f", metric_decimals("iops", target->iops_asked),
                      target->iops_asked);
    if (target->most_per_second > 0)
        xml_attribute(writer, "MostOps", "%.*f", metric_decimals("ops", target->most_per_second),
                      target->most_per_second);
    if (target->short_transfers > 0)
        xml_attribute(writer, "ShortTransfers", "%" PRIu64, target->short_transfers);
    if (target->verified_bytes > 0)
        xml_attribute(writer, "VerifiedBytes", "%" PRIu64, target->verified_bytes);
    if (target->caches_dropped)
        xml_attribute(writer, "CachesDropped", "true");
    if (outcome_has_scenarios(target))
        write_scenarios(writer, target);
    if (spec)
        write_settings(writer, span, spec);
    write_all_series(writer, target, window_ns);
    write_curves(writer, target);
    xml_close(writer);
}

/* The rows of the text report's latency chart. */
static const uint64_t chart_parts[] = {
    0,         250000000, 500000000, 750000000, 900000000, 950000000, 990000000,        999000000,
    999900000, 999990000, 999999000, 999999900, 999999990, 999999999, PERCENTILE_WHOLE,
};

struct units_text tables_size(uint64_t bytes)
{
    static const char *const names[] = { "", "KiB", "MiB", "GiB", "TiB" };
    struct units_text size;
    uint64_t unit = 1;
    size_t power = 0;

    for (; power + 1 < COUNT_OF(names) && bytes / KIB >= unit; power++)
        unit *= KIB;
    snprintf(size.text, sizeof size.text, "%.*f%s", bytes % unit ? 2 : 0,
             (double)bytes / (double)unit, names[power]);
    return size;
}

static double per_second(double amount, double seconds)
{
    return seconds > 0 ? amount / seconds : 0;
}

static double mibps(const struct tally *tally, double seconds)
{
    return per_second((double)tally->bytes / (double)MIB, seconds);
}

void tables_open_sum(struct xml_writer *writer, const char *op, const struct tally *tally,
                     double seconds)
{
    xml_open(writer, "Sum");
    xml_attribute(writer, "Op", "%s", op);
    xml_attribute(writer, "Bytes", "%" PRIu64, tally->bytes);
    xml_attribute(writer, "Ios", "%" PRIu64, tally->count);
    xml_attribute(writer, "MiBps", "%.2f", mibps(tally, seconds));
    xml_attribute(writer, "Iops", "%.2f", per_second((double)tally->count, seconds));
}

static void write_sums(struct xml_writer *writer, const struct span_spec *span,
                       const struct outcome *outcome, double seconds)
{
    struct io_stats rows = classic_sum_rows(outcome);

    for (size_t i = 0; i < CLASS_COUNT; i++) {
        const struct op_desc *class = &classic_classes[i];
        struct tally tally = io_stats_tally(&rows, class->traits, TIMING_SERVICE);

        tables_open_sum(writer, class->name, &tally, seconds);
        if (span->measure_series)
            xml_attribute(writer, "IopsStdDev", "%.2f",
                          classic_iops_deviation(&rows, class->traits));
        xml_close(writer);
    }
    io_stats_free(&rows);
}

static void write_row(struct xml_writer *writer, const struct span_spec *span,
                      const struct outcome_target *target, const struct outcome_row *row,
                      double seconds)
{
    char *throughputs = NULL;
    char *rates = NULL;
    char *deviations = NULL;

    for (size_t i = 0; i < CLASS_COUNT; i++) {
        struct tally tally = io_stats_tally(&row->stats, classic_classes[i].traits, TIMING_SERVICE);

        list_add(&throughputs, 2, mibps(&tally, seconds));
        list_add(&rates, 2, per_second((double)tally.count, seconds));
        if (span->measure_series)
            list_add(&deviations, 2,
                     classic_iops_deviation(&row->stats, classic_classes[i].traits));
    }
    xml_open(writer, "Row");
    xml_attribute(writer, "For", "%s", target->name);
    xml_attribute(writer, "Size", "%s",
                  tables_size(row->path ? row->size_bytes : target->size_bytes).text);
    list_write(writer, "MiBps", &throughputs);
    list_write(writer, "Iops", &rates);
    list_write(writer, "IopsStdDev", &deviations);
    if (outcome_has_scenarios(target))
        xml_attribute(writer, "Operations", "%" PRIu64,
                      io_stats_tally(&row->stats, OPS_REQUEST, TIMING_SERVICE).count);
    xml_close(writer);
}

static void open_worker(struct xml_writer *writer, const struct outcome_thread *thread, size_t id,
                        bool by_rank)
{
    xml_open(writer, "Worker");
    xml_attribute(writer, "Id", "%zu", id);
    if (by_rank)
        xml_attribute(writer, "Rank", "%" PRIu32, thread->rank);
    if (thread->folded > 0)
        xml_attribute(writer, "Threads", "%" PRIu32, thread->folded + 1);
    if (thread->cpu >= 0)
        xml_attribute(writer, "Cpu", "%d", thread->cpu);
    xml_attribute(writer, "BusyPercent", "%.1f", thread->busy_share * 100);
    xml_attribute(writer, "Submissions", "%" PRIu64, thread->waits.submissions);
}

static bool has_several_paths(const struct outcome *outcome)
{
    for (size_t i = 1; i < outcome->target_count; i++)
        if (strcmp(outcome->targets[i].path, outcome->targets[0].path) != 0)
            return true;
    return false;
}

static void write_chart_column(struct xml_writer *writer, const struct io_stats *stats,
                               unsigned traits, const char *name)
{
    struct op_stats sum = io_stats_sum(stats, OPS_WITH(traits));
    const struct latencies *service = &sum.by[TIMING_SERVICE];
    char *column = NULL;

    for (size_t i = 0;
         (service->tally.count > 0 || traits == OPS_TRANSFER) && i < COUNT_OF(chart_parts); i++)
        list_add(&column, 3,
                 (double)latencies_percentile_ns(service, chart_parts[i]) / (double)NS_PER_MS);
    list_write(writer, name, &column);
    op_stats_free(&sum);
}

static void write_charts(struct xml_writer *writer, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++) {
        const char *path = outcome->targets[i].path;
        struct io_stats stats = { 0 };

        if (classic_find_path(outcome, path) != i)
            continue;
        for (size_t k = i; k < outcome->target_count; k++)
            if (strcmp(outcome->targets[k].path, path) == 0)
                io_stats_merge(&stats, &outcome->targets[k].stats);
        xml_open(writer, "Chart");
        xml_attribute(writer, "Path", "%s", path);
        write_chart_column(writer, &stats, OPS_READING, "Read");
        write_chart_column(writer, &stats, OPS_WRITING, "Write");
        write_chart_column(writer, &stats, OPS_TRANSFER, "Total");
        io_stats_free(&stats);
        xml_close(writer);
    }
}

/* DiskSpd's rows add up to the total, so only a target with times of its own departs from that. */
static uint64_t row_window_ns(const struct span_spec *span, const struct outcome *outcome,
                              size_t target)
{
    return target < span->target_count && target_has_own_times(&span->targets[target])
               ? outcome_window_ns(outcome, &outcome->targets[target])
               : outcome->window_ns;
}

void tables_write(struct xml_writer *writer, const struct span_spec *span,
                  const struct outcome *outcome, bool by_rank)
{
    double seconds = (double)outcome->window_ns / (double)NS_PER_S;

    for (size_t i = 0; i < outcome->target_count; i++)
        write_load(writer, span, i < span->target_count ? &span->targets[i] : NULL,
                   &outcome->targets[i], outcome);
    write_sums(writer, span, outcome, seconds);
    /* What a worker has used is read only at a run's end. */
    for (size_t id = 0; id < outcome->thread_count && !outcome->provisional; id++) {
        const struct outcome_thread *thread = &outcome->threads[id];

        open_worker(writer, thread, id, by_rank);
        for (const struct outcome_row *row = thread->rows; row < thread->rows + thread->row_count;
             row++)
            write_row(writer, span, &outcome->targets[row->target], row,
                      (double)row_window_ns(span, outcome, row->target) / (double)NS_PER_S);
        xml_close(writer);
    }
    if (span->measure_latency && has_several_paths(outcome))
        write_charts(writer, outcome);
}
