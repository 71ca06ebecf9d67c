#include "engine/meter.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"

static bool is_timed(const struct workload_op *op)
{
    return op->desc.name && !op->is_alias;
}

static bool has_histogram(const struct meter_plan *plan, enum stage stage, enum timing timing,
                          bool open_loop)
{
    if (stage == STAGE_MEASURE ? !plan->histograms && !plan->all_stages
                               : !plan->all_stages || timing >= TIMING_LATE_SERVICE)
        return false;
    return open_loop || timing == TIMING_SERVICE || timing == TIMING_LATE_SERVICE;
}

size_t meter_histograms(const struct meter_plan *plan, const struct workload *workload,
                        bool open_loop)
{
    size_t ops = 0, each = 0;

    for (uint32_t i = 0; i < workload->op_count; i++)
        ops += is_timed(&workload->ops[i]);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
            each += has_histogram(plan, stage, timing, open_loop);
    return ops * each;
}

void meter_init(struct meter *meter, const struct meter_plan *plan, const struct workload *workload,
                bool open_loop, struct histogram *histograms)
{
    *meter = (struct meter){ .gauges = memory_zeroed(workload->op_count, sizeof *meter->gauges),
                             .workload = workload,
                             .open_loop = open_loop };
    if (plan->all_stages)
        meter->unmeasured = memory_zeroed(workload->op_count, 2 * sizeof *meter->unmeasured);
    for (uint32_t i = 0; i < workload->op_count; i++) {
        struct gauge *gauge = &meter->gauges[i];

        if (!is_timed(&workload->ops[i]))
            continue;
        gauge->stats.traits = workload->ops[i].desc.traits;
        series_init(&gauge->stats.series, plan->coarse_width_ns, COARSE_BUCKETS);
        if (plan->fine_width_ns > 0 && gauge->stats.traits & OPS_TRANSFER)
            series_init(&gauge->fine_series, plan->fine_width_ns, plan->fine_buckets);
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
            for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
                if (has_histogram(plan, stage, timing, open_loop))
                    meter_gauges(meter, stage)[i].stats.by[timing].histogram = histograms++;
    }
}

static void roll_at_end_of(struct meter *meter, uint64_t width_ns, uint64_t elapsed_ns)
{
    meter->recent_until_ns =
        min_u64(meter->recent_until_ns, round_down(elapsed_ns, width_ns) + width_ns);
}

static void feed(struct meter *meter, struct series *series, const struct tally *recent,
                 uint64_t elapsed_ns)
{
    if (series->width_ns == 0)
        return;
    series_add(series, meter->recent_since_ns, recent);
    roll_at_end_of(meter, series->width_ns, elapsed_ns);
}

void meter_roll(struct meter *meter, uint64_t elapsed_ns)
{
    enum timing seen = meter->open_loop ? TIMING_RESPONSE : TIMING_SERVICE;

    /* A reader must not have to wait for the end of this, since the thread may lose its CPU. */
    for (struct gauge *gauge = meter->gauges; gauge < meter->gauges + meter->workload->op_count;
         gauge++) {
        for (size_t timing = 0; timing < COUNT_OF(gauge->recent); timing++) {
            tally_write(&gauge->rolled[timing], gauge->stats.by[timing].tally);
            tally_merge(&gauge->rolled[timing], &gauge->recent[timing]);
        }
    }
    atomic_fetch_add(&meter->rolls, 1);
    meter->recent_until_ns = UINT64_MAX;
    for (uint32_t i = 0; i < meter->workload->op_count; i++) {
        struct gauge *gauge = &meter->gauges[i];

        feed(meter, &gauge->fine_series, &gauge->recent[TIMING_SERVICE], elapsed_ns);
        feed(meter, &gauge->stats.series, &gauge->recent[seen], elapsed_ns);
        if (meter->log.plan.interval_ns > 0) {
            io_log_add_tally(&meter->log, meter->recent_since_ns,
                             log_direction_of(gauge->stats.traits), &gauge->recent[TIMING_SERVICE],
                             &gauge->recent[seen]);
            roll_at_end_of(meter, meter->log.plan.interval_ns, elapsed_ns);
        }
        for (size_t timing = 0; timing < COUNT_OF(gauge->recent); timing++) {
            tally_write(&gauge->stats.by[timing].tally, gauge->rolled[timing]);
            tally_write(&gauge->recent[timing], (struct tally){ 0 });
        }
    }
    WRITE_ONCE(meter->recent_since_ns, elapsed_ns);
    atomic_fetch_add(&meter->rolls, 1);
}

double meter_collect(struct meter *meter, struct io_stats *target, struct io_stats *row)
{
    double at_storage_ns = meter->uncounted_ns - meter->before_window_ns - meter->queued_ns;

    meter_roll(meter, 0);
    for (uint32_t i = 0; i < meter->workload->op_count; i++) {
        const struct workload_op *op = &meter->workload->ops[i];
        const struct gauge *gauge = &meter->gauges[op->is_alias ? op->alias_of : i];
        struct op_stats stats = gauge->stats;

        if (!op->desc.name)
            continue;
        /* An error counts once, for the request that met it. */
        stats.errors = op->is_alias ? 0 : stats.errors;
        op_stats_merge(io_stats_op(target, &op->desc), &stats);
        if (!(op->desc.traits & OPS_REQUEST))
            continue;
        at_storage_ns += stats.by[TIMING_SERVICE].tally.sum_ns;
        op_stats_merge(
            io_stats_op(row, &op->desc),
            &(struct op_stats){ .by[TIMING_SERVICE].tally = stats.by[TIMING_SERVICE].tally,
                                .series = gauge->fine_series });
    }
    return at_storage_ns;
}

void meter_free(struct meter *meter)
{
    for (uint32_t i = 0; meter->gauges && i < meter->workload->op_count; i++) {
        series_free(&meter->gauges[i].stats.series);
        series_free(&meter->gauges[i].fine_series);
    }
    free(meter->gauges);
    free(meter->unmeasured);
    io_log_free(&meter->log);
}
