#include "engine/glance.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/request.h"

/* Readings that the worker has disturbed are repeated this often, and then taken as they are. */
enum { TRIES = 4 };

static uint64_t rolls_of(const struct meter *meter)
{
    return atomic_load_explicit(&meter->rolls, memory_order_acquire);
}

/* Equal readings in a row were not taken in the middle of an addition, unless the worker has lost
 * its CPU just there. The count and the sums then differ by that one request. */
static struct tally read_steadily(const struct tally *tally)
{
    struct tally copy = tally_read(tally);

    for (int i = 0; i < TRIES; i++) {
        struct tally before = copy;

        copy = tally_read(tally);
        if (copy.count == before.count && copy.bytes == before.bytes)
            break;
    }
    return copy;
}

static struct tally read_total(const struct meter *meter, enum stage stage,
                               const struct gauge *gauge, enum timing timing)
{
    if (timing >= COUNT_OF(gauge->recent))
        return read_steadily(&gauge->stats.by[timing].tally);
    /* Only the window's gauges are rolled. */
    if (stage != STAGE_MEASURE)
        return read_steadily(&gauge->recent[timing]);
    for (;;) {
        uint64_t rolls = rolls_of(meter);
        bool is_rolling = rolls % 2;
        struct tally total =
            tally_read(is_rolling ? &gauge->rolled[timing] : &gauge->stats.by[timing].tally);
        struct tally recent =
            is_rolling ? (struct tally){ 0 } : read_steadily(&gauge->recent[timing]);

        tally_merge(&total, &recent);
        if (rolls_of(meter) == rolls)
            return total;
    }
}

/* Takes `count` requests off the tally, as if each were the mean of `like`. */
static void take_off(struct tally *tally, uint64_t count, struct tally like)
{
    double share = (double)count / (double)like.count;

    tally->count -= count;
    tally->bytes -= min_u64(multiply_divide(like.bytes, count, like.count), tally->bytes);
    tally->sum_ns -= like.sum_ns * share;
    tally->sum_squares -= like.sum_squares * share;
}

/* Requests complete while the bins are read. Those that the bins have missed are left out of the
 * tally too, and so belong to the next reading. Free the histogram. */
static struct latencies read_latencies(const struct meter *meter, enum stage stage,
                                       const struct gauge *gauge, enum timing timing)
{
    const struct histogram *bins = gauge->stats.by[timing].histogram;
    struct tally before = read_total(meter, stage, gauge, timing), meanwhile;

    if (!bins || before.count == 0)
        return (struct latencies){ before, NULL };

    struct latencies copy = { .histogram = memory_zeroed(1, sizeof *bins) };
    uint64_t binned = 0;

    for (size_t i = histogram_bin(before.min_ns); i <= histogram_bin(before.max_ns); i++) {
        READ_ONCE(bins->counts[i], copy.histogram->counts[i]);
        binned += copy.histogram->counts[i];
    }
    copy.tally = read_total(meter, stage, gauge, timing);
    meanwhile = tally_since(&copy.tally, &before);
    if (binned < copy.tally.count)
        take_off(&copy.tally, copy.tally.count - binned, meanwhile.count ? meanwhile : copy.tally);
    return copy;
}

/* Only a roll changes a series. One that merely adds to it leaves the copy a little behind. */
static struct series read_series(const struct meter *meter, const struct series *series,
                                 const struct tally *recent)
{
    for (int i = 0; i < TRIES; i++) {
        uint64_t rolls = rolls_of(meter), since_ns, width_ns;
        struct series copy = series_read(series);
        struct tally latest = read_steadily(recent);

        READ_ONCE(meter->recent_since_ns, since_ns);

        uint64_t rolls_after = rolls_of(meter);

        READ_ONCE(series->width_ns, width_ns);
        if (rolls_after % 2 == 0 && width_ns == copy.width_ns) {
            if (rolls_after == rolls && width_ns > 0)
                series_add(&copy, since_ns, &latest);
            return copy;
        }
        series_free(&copy);
    }
    return (struct series){ 0 };
}

/* What is in flight has at least its age as its latency. */
static void add_in_flight(const struct worker *worker, const struct lane *lane, uint32_t op,
                          struct window window, struct op_stats *stats)
{
    bool is_pooled = worker->plan->pooled_slots > 0;
    const struct slot *first = is_pooled ? worker->slots : lane->first_slot;
    bool has_bins = lane->meter.gauges[op].stats.by[TIMING_LATE_SERVICE].histogram;

    for (uint32_t i = 0; i < (is_pooled ? worker->slot_count : lane->target->slots); i++) {
        const struct slot *slot = first + i;
        uint64_t submitted_ns = atomic_load(&slot->submitted_ns);

        if (submitted_ns == 0 || submitted_ns >= window.end_ns ||
            atomic_load(&slot->lane_number) != lane->number || atomic_load(&slot->op_out) != op)
            continue;

        uint64_t now_ns = clock_now_ns();

        /* This thread may have been held up since it looked. */
        if (now_ns < window.start_ns || atomic_load(&slot->submitted_ns) != submitted_ns)
            continue;
        for (enum timing late = TIMING_LATE_SERVICE;
             late <= (lane->meter.open_loop ? TIMING_LATE_RESPONSE : TIMING_LATE_SERVICE); late++) {
            if (has_bins && !stats->by[late].histogram)
                stats->by[late].histogram = memory_zeroed(1, sizeof(struct histogram));
            latencies_add(&stats->by[late], now_ns - min_u64(submitted_ns, now_ns), 1);
        }
    }
}

static struct window window_of(const struct worker *worker, const struct lane *lane,
                               enum stage stage)
{
    struct window own = target_window(worker->control, lane->target);
    uint64_t origin_ns = atomic_load(&worker->control->origin_ns);
    uint64_t finished_ns = lane->progress ? atomic_load(&lane->progress->finished_ns) : 0;

    if (stage == STAGE_WARMUP)
        own = (struct window){ add_capped(origin_ns, lane->target->delay_ns),
                               min_u64(own.start_ns, own.end_ns) };
    if (stage == STAGE_COOLDOWN)
        return (struct window){ own.end_ns, TIME_NEVER };
    own.end_ns = least_above_zero(own.end_ns, finished_ns);
    return own;
}

static void glance_at_lane(const struct worker *worker, const struct lane *lane, enum stage stage,
                           struct outcome_target *target, struct io_stats *row)
{
    const struct meter *meter = &lane->meter;
    struct window window = window_of(worker, lane, stage);
    enum timing seen = meter->open_loop ? TIMING_RESPONSE : TIMING_SERVICE;
    uint64_t began_ns = clock_now_ns();

    for (uint32_t i = 0; i < meter->workload->op_count; i++) {
        const struct workload_op *op = &meter->workload->ops[i];
        uint32_t timed = op->is_alias ? op->alias_of : i;
        const struct gauge *gauge = &meter_gauges(meter, stage)[timed];
        struct op_stats stats = { 0 };

        if (!op->desc.name)
            continue;
        if (!op->is_alias)
            READ_ONCE(gauge->stats.errors, stats.errors);
        for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
            stats.by[timing] = read_latencies(meter, stage, gauge, timing);
        if (stage == STAGE_MEASURE || clock_now_ns() < window.end_ns)
            add_in_flight(worker, lane, timed, window, &stats);
        if (row)
            stats.series = read_series(meter, &gauge->stats.series, &gauge->recent[seen]);
        op_stats_merge(io_stats_op(&target->stats, &op->desc), &stats);
        if (row && op->desc.traits & OPS_REQUEST) {
            struct op_stats own = {
                .by[TIMING_SERVICE].tally = stats.by[TIMING_SERVICE].tally,
                .series = read_series(meter, &gauge->fine_series, &gauge->recent[TIMING_SERVICE]),
            };

            op_stats_merge(io_stats_op(row, &op->desc), &own);
            op_stats_free(&own);
        }
        op_stats_free(&stats);
    }
    target->open_loop = meter->open_loop;

    /* After the figures, so that the time holds all of them; the window may have closed since. A
     * warm-up has no row once its time is full, so there the figures must hold all of the time. */
    uint64_t now_ns = stage == STAGE_WARMUP ? began_ns : clock_now_ns();

    target->active_ns = window_overlap_ns(window_of(worker, lane, stage), 0, now_ns);
    if (stage != STAGE_MEASURE)
        return;
    target->opens_ns = lane->target->opens_ns;
    if (!meter->workload->finite)
        return;
    target->passes_left = meter->workload->kind->share_left(meter->workload);
    target->passes_ns = counter_change(atomic_load(&worker->control->origin_ns),
                                       atomic_load(&lane->progress->finished_ns));
}

void worker_glance(const struct worker *worker, enum stage stage, struct outcome *outcome,
                   struct outcome_thread *thread)
{
    const struct worker_plan *plan = worker->plan;

    if (!atomic_load(&worker->set_up))
        return;
    /* How the queue is used is the worker's alone until the end, but not that there is one. */
    if (thread)
        thread->waits.submissions = worker->queue != NULL;
    for (uint32_t i = 0; i < plan->lane_count; i++)
        glance_at_lane(worker, &worker->lanes[i], stage, &outcome->targets[plan->lanes[i].target],
                       thread ? &thread->rows[i].stats : NULL);
}
