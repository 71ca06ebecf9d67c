#include "store/loads.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/metrics.h"
#include "analysis/summary.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "store/classic.h"
#include "store/list.h"

enum { MOST_INTERVALS = 100 };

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

/* A last interval that is mostly past the window would be a noisy point, so it is left out. */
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

    for (size_t i = 0; i < interval_count(window_ns, series->width_ns); i++) {
        struct tally tally = i < series->length ? series->buckets[i] : (struct tally){ 0 };
        uint64_t covered_ns = min_u64(series->width_ns, window_ns - i * series->width_ns);
        double seconds = (double)covered_ns / (double)NS_PER_S;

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

/* With one direction only, the total says it all. */
static bool is_shown(const struct outcome_target *target, unsigned traits)
{
    if (traits & OPS_TRANSFER && traits != OPS_TRANSFER)
        return outcome_completed(target, OPS_READING).count > 0 &&
               outcome_completed(target, OPS_WRITING).count > 0;
    return true;
}

static void write_all_series(struct xml_writer *writer, const struct outcome_target *target,
                             uint64_t window_ns)
{
    uint64_t width_ns = 0;

    for (size_t i = 0; i < target->stats.count; i++)
        if (target->stats.ops[i].traits & OPS_TRANSFER)
            width_ns = max_u64(width_ns, target->stats.ops[i].series.width_ns);
    if (width_ns == 0)
        return;
    while (interval_count(window_ns, width_ns) > MOST_INTERVALS)
        width_ns *= 2;
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        if (!is_shown(target, classic_classes[i].traits))
            continue;

        struct op_stats sum = io_stats_sum(&target->stats, OPS_WITH(classic_classes[i].traits));

        series_widen(&sum.series, width_ns);
        write_series(writer, &sum.series, classic_classes[i].name, window_ns);
        op_stats_free(&sum);
    }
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
                           struct op_filter filter)
{
    struct op_stats sum = outcome_sum(target, 1, filter);
    struct latencies *seen = &sum.by[TIMING_RESPONSE];

    latencies_merge(seen, &sum.by[TIMING_LATE_RESPONSE]);
    if (seen->histogram)
        write_curve(writer, seen, filter.name ? filter.name : "total");
    op_stats_free(&sum);
}

static void write_curves(struct xml_writer *writer, const struct outcome_target *target)
{
    write_curve_of(writer, target, OPS_WITH(OPS_TRANSFER));
    for (size_t i = 0; i < target->stats.count; i++)
        if (is_shown(target, target->stats.ops[i].traits))
            write_curve_of(writer, target, OP_NAMED(target->stats.ops[i].name));
}

static void write_load(struct xml_writer *writer, const struct outcome_target *target,
                       uint64_t window_ns)
{
    xml_open(writer, "Load");
    xml_attribute(writer, "Name", "%s", target->name);
    xml_attribute(writer, "Path", "%s", target->path);
    xml_attribute(writer, "Bytes", "%" PRIu64, target->size_bytes);
    xml_attribute(writer, "RangeBytes", "%" PRIu64, target->range_bytes);
    if (target->active_ns > 0 && target->active_ns < window_ns)
        xml_attribute(writer, "Seconds", "%.6f", summary_seconds(target->active_ns));
    if (target->open_loop) {
        xml_attribute(writer, "OpenLoop", "true");
        xml_attribute(writer, "Due", "%" PRIu64, target->due);
    }
    if (target->iops_asked > 0)
        xml_attribute(writer, "AskedIops", "%.*f", metric_decimals("iops", target->iops_asked),
                      target->iops_asked);
    if (target->short_transfers > 0)
        xml_attribute(writer, "ShortTransfers", "%" PRIu64, target->short_transfers);
    if (target->verified_bytes > 0)
        xml_attribute(writer, "VerifiedBytes", "%" PRIu64, target->verified_bytes);
    write_all_series(writer, target, window_ns);
    write_curves(writer, target);
    xml_close(writer);
}

void loads_write(struct xml_writer *writer, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++)
        write_load(writer, &outcome->targets[i], outcome->window_ns);
}
