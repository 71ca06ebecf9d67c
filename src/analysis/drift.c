#include "analysis/drift.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"

/* A change counts if it exceeds this share of the mean rate, and this many standard errors. Those
 * are many, and more for several steps, because the best of many fits is taken. */
#define CHANGE_SHARE 0.2
#define SIGNIFICANCE 4.5
#define SIGNIFICANCE_OF_SEVERAL 6.0
#define LATE_FALL_SHARE 0.6
#define FLUSH_CYCLE_SHARE 0.1 /* of the time, from which on flushes make a load uneven */

/* Anything shorter is a hiccup that any machine has. */
#define LEAST_LEVEL_NS (150 * NS_PER_MS)
#define LEAST_FREEZE_NS (250 * NS_PER_MS)
#define LEAST_FREEZE_SHARE 0.1 /* of the window, unless it lasts the next */
#define LONG_FREEZE_NS NS_PER_S
#define LAST_MOMENT_NS NS_PER_S

/* In a shorter window, or with fewer I/Os, finding no change is no sign that there is none. */
#define TELLING_WINDOW_NS (900 * NS_PER_MS)
enum { TELLING_IOS_PER_SLICE = 10 };

enum { FEWEST_LATE_BUCKETS = 3 };
enum { FEW_REQUESTS = 10, FEWEST_SLICES = 8, MOST_SLICES = 20, MOST_LEVELS = 4 };

/* The requests that are looked at. */
struct history {
    const struct outcome_target *target;
    struct series series;
    uint64_t window_ns;
    double requests; /* that completed in the window */
    double mean_rate;
    double depth;
    uint64_t slowest_ns; /* of those */
    uint64_t slowest_outstanding_ns;
    uint64_t period_ns; /* of a load that comes in bursts or stops to flush; else 0 */
    bool by_chance;     /* the count in a slice scatters like that of random arrivals */
    uint64_t flush_ns;  /* how long it usually stops to flush, or 0 */
};

/* The rate in equal slices, of which the last ends with the window. */
struct slices {
    double rates[MOST_SLICES];
    size_t count;
    uint64_t first_ns; /* where the first begins */
    uint64_t width_ns;
    double mean;
    double depth;
    double least_variance; /* of a rate: what random arrivals give by themselves */
};

/* The rate as a few constant levels. */
struct levels {
    size_t count;
    size_t starts[MOST_LEVELS + 1]; /* the first slice of each, and then the number of slices */
    double residual;                /* the squared error that they leave unexplained */
};

static struct slices slice_window(const struct history *history)
{
    const struct series *series = &history->series;
    size_t buckets = history->window_ns / series->width_ns;
    /* Two periods of a load that comes in bursts are enough to even them out. */
    size_t per_slice = max_u64(max_u64(divide_up(buckets, MOST_SLICES), 1),
                               divide_up(multiply_capped(history->period_ns, 2), series->width_ns));
    struct slices slices = { .depth = history->depth };

    if (buckets / per_slice < FEWEST_SLICES)
        return slices;
    while (history->requests * (double)per_slice < TELLING_IOS_PER_SLICE * (double)buckets &&
           buckets / (per_slice + 1) >= FEWEST_SLICES)
        per_slice++;
    slices.count = buckets / per_slice;
    slices.width_ns = per_slice * series->width_ns;
    slices.first_ns = buckets % per_slice * series->width_ns;
    for (size_t i = 0; i < slices.count * per_slice; i++) {
        double rate = series_rate(series, buckets % per_slice + i) / (double)per_slice;

        slices.rates[i / per_slice] += rate;
        slices.mean += rate / (double)slices.count;
    }
    /* So few slices often scatter less than that by chance, and among hundreds of targets some
     * would always seem to drift. */
    if (history->by_chance)
        slices.least_variance = slices.mean * 1e9 / (double)slices.width_ns;
    return slices;
}

static double mean_between(const struct slices *slices, size_t from, size_t to)
{
    double sum = 0;

    for (size_t i = from; i < to; i++)
        sum += slices->rates[i];
    return sum / (double)(to - from);
}

static double residual_between(const struct slices *slices, size_t from, size_t to)
{
    double mean = mean_between(slices, from, to);
    double squares = 0;

    for (size_t i = from; i < to; i++)
        squares += (slices->rates[i] - mean) * (slices->rates[i] - mean);
    return squares;
}

/* best[n][end] becomes the least-squares fit of n + 1 levels to the first `end` slices. */
static void fit_levels(const struct slices *slices,
                       struct levels best[MOST_LEVELS][MOST_SLICES + 1])
{
    size_t shortest = max_u64(divide_up(LEAST_LEVEL_NS, slices->width_ns), 2);

    for (size_t n = 0; n < MOST_LEVELS; n++) {
        for (size_t end = 0; end <= slices->count; end++) {
            best[n][end] = (struct levels){ .residual = INFINITY };
            for (size_t start = 0; start + shortest <= end && (n > 0 || start == 0); start++) {
                struct levels fit = n > 0 ? best[n - 1][start] : (struct levels){ 0 };

                fit.residual += residual_between(slices, start, end);
                fit.starts[++fit.count] = end;
                if (fit.residual < best[n][end].residual)
                    best[n][end] = fit;
            }
        }
    }
}

static double level_of(const struct slices *slices, const struct levels *levels, size_t level)
{
    return mean_between(slices, levels->starts[level], levels->starts[level + 1]);
}

static bool every_step_counts(const struct slices *slices, const struct levels *levels)
{
    double variance =
        fmax(levels->residual / (double)(slices->count - levels->count), slices->least_variance);
    double significance = levels->count > 2 ? SIGNIFICANCE_OF_SEVERAL : SIGNIFICANCE;

    for (size_t i = 1; i < levels->count; i++) {
        double before = (double)(levels->starts[i] - levels->starts[i - 1]);
        double after = (double)(levels->starts[i + 1] - levels->starts[i]);
        double step = fabs(level_of(slices, levels, i) - level_of(slices, levels, i - 1));
        double requests = step * fmin(before, after) * (double)slices->width_ns / 1e9;

        /* A whole queue, and by chance a few more, can complete on either side of an edge. */
        if (step <= CHANGE_SHARE * slices->mean || requests <= slices->depth + FEW_REQUESTS ||
            step < significance * sqrt(variance * (1 / before + 1 / after)))
            return false;
    }
    return levels->count > 1;
}

/* The most levels between which every step counts. Gives INFINITY as the residual without any. */
static struct drift find_steps(const struct slices *slices, double *residual)
{
    struct levels best[MOST_LEVELS][MOST_SLICES + 1];

    fit_levels(slices, best);
    for (size_t n = MOST_LEVELS - 1; n > 0; n--) {
        const struct levels *levels = &best[n][slices->count];

        if (!every_step_counts(slices, levels))
            continue;
        *residual = levels->residual;
        return (struct drift){ .kind = DRIFT_STEP,
                               .from = level_of(slices, levels, n - 1),
                               .to = level_of(slices, levels, n),
                               .at_ns = slices->first_ns + levels->starts[n] * slices->width_ns };
    }
    *residual = INFINITY;
    return (struct drift){ .kind = DRIFT_NONE };
}

/* A straight line if it counts and fits better than steps do; else the steps, if any. */
static struct drift find_change(const struct slices *slices)
{
    double n = (double)slices->count;
    double xx = 0, xy = 0, step_residual;
    struct drift steps = find_steps(slices, &step_residual);

    for (size_t i = 0; i < slices->count; i++) {
        double x = (double)i / (n - 1) - 0.5;

        xx += x * x;
        xy += x * (slices->rates[i] - slices->mean);
    }

    double slope = xy / xx;
    double residual = fmax(residual_between(slices, 0, slices->count) - slope * xy, 0);

    if (residual > step_residual || fabs(slope) <= CHANGE_SHARE * slices->mean ||
        fabs(slope) < SIGNIFICANCE * sqrt(fmax(residual / (n - 2), slices->least_variance) / xx))
        return steps;
    return (struct drift){ .kind = DRIFT_TREND,
                           .from = fmax(0, slices->mean - slope / 2),
                           .to = fmax(0, slices->mean + slope / 2) };
}

static bool is_large_part(const struct history *history, uint64_t length_ns)
{
    return (double)length_ns >= LEAST_FREEZE_SHARE * (double)history->window_ns;
}

/* Whether so long a silence is out of the ordinary: at the mean rate, the queue would have turned
 * over more than twice in it, and an ordinary flush does not explain it. */
static bool is_freeze(const struct history *history, uint64_t silence_ns)
{
    return silence_ns >= (is_large_part(history, silence_ns) ? LEAST_FREEZE_NS : LONG_FREEZE_NS) &&
           silence_ns > 2 * history->flush_ns &&
           history->mean_rate * (double)silence_ns / 1e9 > 2 * history->depth + FEW_REQUESTS;
}

/* The longest run of empty buckets that a completion follows. It is none if no request took long
 * enough to explain it, or if the load pauses for so long by itself. */
static struct drift longest_gap(const struct history *history)
{
    const struct series *series = &history->series;
    struct drift gap = { .kind = DRIFT_FREEZE };

    for (size_t i = 0, since = 0; i < series->length; i++) {
        if (series->buckets[i].count == 0)
            continue;
        if ((i - since) * series->width_ns > gap.length_ns) {
            gap.at_ns = since * series->width_ns;
            gap.length_ns = (i - since) * series->width_ns;
        }
        since = i + 1;
    }
    if (history->slowest_ns < gap.length_ns / 2 ||
        history->target->burst_period_ns >= gap.length_ns)
        gap.length_ns = 0;
    return gap;
}

/* The silence from the last completion in the window to the first after it. A pause of the load's
 * own is no freeze, so it counts only for as long as a request was out. */
static struct drift final_gap(const struct history *history)
{
    uint64_t silent_from_ns =
        min_u64(history->series.length * history->series.width_ns, history->window_ns);
    uint64_t resumed_ns = history->window_ns + history->target->first_late_ns;
    uint64_t length_ns = min_u64(resumed_ns - silent_from_ns, history->slowest_outstanding_ns);

    return (struct drift){ .kind = DRIFT_FREEZE,
                           .at_ns = resumed_ns - length_ns,
                           .length_ns = length_ns };
}

/* A fall that is plain from the count in the last quarter of the window, though the slices scatter
 * too much, or are too few, for any fit. A load in bursts needs a stretch of whole periods, or of
 * several where it is the pause that is fixed. */
static struct drift find_late_fall(const struct history *history)
{
    const struct series *series = &history->series;
    uint64_t period_ns = max_u64(history->period_ns, 1);
    bool is_pause = !history->target->open_loop && history->flush_ns == 0;
    size_t buckets = history->window_ns / series->width_ns;
    uint64_t stretch_ns =
        min_u64(round_up(max_u64(history->window_ns / 4, LEAST_FREEZE_NS), period_ns),
                round_down(buckets / 2 * series->width_ns, period_ns));
    size_t last = divide_up(max_u64(stretch_ns, is_pause ? multiply_capped(period_ns, 3) : 0),
                            series->width_ns);
    struct drift step = { .kind = DRIFT_STEP, .from = history->mean_rate };

    if (stretch_ns < LEAST_LEVEL_NS || last > buckets / 2)
        return (struct drift){ .kind = DRIFT_UNKNOWN };
    for (size_t i = buckets - last; i < buckets; i++)
        step.to += series_rate(series, i) / (double)last;
    step.at_ns = (buckets - last) * series->width_ns;

    double seconds = (double)(last * series->width_ns) / 1e9;
    double missing = (step.from - step.to) * seconds;

    if (step.to > LATE_FALL_SHARE * step.from ||
        missing < SIGNIFICANCE * sqrt(step.from * seconds) || missing <= history->depth)
        return (struct drift){ .kind = DRIFT_UNKNOWN };
    return step;
}

/* A burst that runs out in the last moments of a long window leaves too few slices for a level. It
 * counts if no earlier stretch of that length came near it. */
static struct drift find_last_moment_fall(const struct history *history)
{
    const struct series *series = &history->series;
    size_t buckets = history->window_ns / series->width_ns;
    size_t length = divide_up(LAST_MOMENT_NS, series->width_ns);
    struct drift step = { .kind = DRIFT_STEP, .from = history->mean_rate };
    double slowest = INFINITY;

    if (history->period_ns || buckets < FEWEST_SLICES * length)
        return (struct drift){ .kind = DRIFT_UNKNOWN };
    for (size_t from = buckets % length; from < buckets; from += length) {
        if (from >= length)
            slowest = fmin(slowest, step.to);
        step.to = 0;
        for (size_t i = from; i < from + length; i++)
            step.to += series_rate(series, i) / (double)length;
    }
    step.at_ns = (buckets - length) * series->width_ns;

    double seconds = (double)(length * series->width_ns) / 1e9;
    double missing = (slowest - step.to) * seconds;

    if (step.to == 0 || step.to > LATE_FALL_SHARE * slowest ||
        missing < SIGNIFICANCE * sqrt(slowest * seconds) || missing <= history->depth)
        return (struct drift){ .kind = DRIFT_UNKNOWN };
    return step;
}

/* With too few flush cycles to compare, the writes' own latency shows what a cycle takes by the
 * end. The median leaves out the few that waited behind a flush. */
static struct drift find_slower_writes(const struct history *history)
{
    struct op_stats sum = io_stats_sum(&history->target->stats, OPS_WITH(OPS_WRITING));
    const struct series *writes = &sum.series;
    size_t first = history->window_ns / writes->width_ns * 3 / 4, count = 0;
    double *latencies_ns = memory_zeroed(writes->length + 1, sizeof *latencies_ns);

    for (size_t i = first; i < writes->length; i++)
        if (writes->buckets[i].count > 0)
            latencies_ns[count++] = tally_mean_ns(&writes->buckets[i]);
    qsort(latencies_ns, count, sizeof *latencies_ns, compare_doubles);

    double slowdown = latencies_ns[count / 2] / tally_mean_ns(&sum.by[TIMING_SERVICE].tally);
    double flushing = fmin(1, (double)history->flush_ns / (double)history->period_ns);
    double share = 1 / (flushing + (1 - flushing) * slowdown);

    free(latencies_ns);
    op_stats_free(&sum);
    if (count < FEWEST_LATE_BUCKETS || share > LATE_FALL_SHARE)
        return (struct drift){ .kind = DRIFT_UNKNOWN };
    return (struct drift){ .kind = DRIFT_STEP,
                           .from = history->mean_rate,
                           .to = share * history->mean_rate,
                           .at_ns = first * writes->width_ns };
}

/* Requests that come back short do less of the work that was asked for, however many there are. */
static double late_size_share(const struct history *history)
{
    const struct series *series = &history->series;
    struct tally all = { 0 }, late = { 0 };

    for (size_t i = 0; history->target->short_transfers > 0 && i < series->length; i++) {
        tally_merge(&all, &series->buckets[i]);
        if (i >= history->window_ns / series->width_ns * 3 / 4)
            tally_merge(&late, &series->buckets[i]);
    }
    if (late.bytes == 0)
        return 1;
    return (double)late.bytes * (double)all.count / ((double)late.count * (double)all.bytes);
}

static struct drift find_in_history(const struct history *history)
{
    struct drift end = final_gap(history);
    struct drift gap = longest_gap(history);
    struct slices slices = slice_window(history);

    if (is_freeze(history, end.length_ns) && is_large_part(history, end.length_ns))
        return end;

    struct drift change = slices.count > 0 ? find_change(&slices) : (struct drift){ 0 };
    struct drift fall = find_late_fall(history);

    if (fall.kind != DRIFT_STEP && history->flush_ns > 0 && !history->target->open_loop)
        fall = find_slower_writes(history);
    if (fall.kind == DRIFT_STEP && change.kind <= DRIFT_NONE)
        change = fall;
    fall = find_last_moment_fall(history);
    if (fall.kind == DRIFT_STEP && (change.kind <= DRIFT_NONE || fall.to < change.to))
        change = fall;
    change.end_share = change.kind > DRIFT_NONE ? change.to / history->mean_rate : 1;
    if (late_size_share(history) < 1 - CHANGE_SHARE / 2)
        change.end_share *= late_size_share(history);
    if (end.length_ns > gap.length_ns)
        gap = end;
    gap.end_share = change.end_share;
    if (is_freeze(history, gap.length_ns))
        return gap;
    if (change.kind == DRIFT_NONE &&
        (history->window_ns < TELLING_WINDOW_NS ||
         history->requests < TELLING_IOS_PER_SLICE * (double)slices.count))
        change.kind = DRIFT_UNKNOWN;
    return change;
}

static double threads_on(const struct outcome *outcome, const struct outcome_target *target)
{
    double threads = 0;

    for (size_t i = 0; i < outcome->thread_count; i++)
        for (size_t j = 0; j < outcome->threads[i].row_count; j++)
            if (&outcome->targets[outcome->threads[i].rows[j].target] == target)
                threads += 1 + outcome->threads[i].folded;
    return fmax(threads, 1);
}

/* Writes that stop now and then for a long flush come in bursts, of a period that the run shows. */
static void note_flush_cycle(struct history *history, const struct outcome *outcome)
{
    const struct outcome_target *target = history->target;
    struct tally writes = outcome_completed(target, OPS_WRITING);
    struct tally flushes = outcome_completed(target, OPS_FLUSHING);
    /* Only a commit has bytes: those that were written since the flush before. */
    uint64_t flushed_bytes = outcome_completed(target, OPS_DURABLE).bytes;

    if (flushes.count == 0 || writes.count < 2 * flushes.count || flushed_bytes == 0)
        return;

    double cycles = (double)writes.bytes * (double)flushes.count / (double)flushed_bytes;
    double period_ns = (double)history->window_ns * threads_on(outcome, target) / cycles;
    struct op_stats sum = io_stats_sum(&target->stats, OPS_WITH(OPS_FLUSHING));
    const struct latencies *timed = &sum.by[TIMING_SERVICE];
    uint64_t flush_ns =
        timed->histogram ? latencies_percentile_ns(timed, PERCENTILE_WHOLE / 2) : flushes.min_ns;

    op_stats_free(&sum);
    if ((double)flush_ns < FLUSH_CYCLE_SHARE * period_ns)
        return;
    history->flush_ns = flush_ns;
    history->period_ns = max_u64(history->period_ns, (uint64_t)period_ns);
}

struct drift drift_find(const struct outcome *outcome, const struct outcome_target *target,
                        struct op_filter filter)
{
    struct drift drift = { .kind = DRIFT_UNKNOWN, .end_share = 1 };
    struct history history = { .target = target,
                               .window_ns = outcome_load_ns(outcome, target),
                               .depth = outcome_depth(outcome, target),
                               .period_ns = target->burst_period_ns };

    bool has_scenarios = outcome_has_scenarios(target);

    /* Scenarios are drawn by weight, so each one comes at random even under an even load. */
    history.by_chance = target->random_arrivals || (has_scenarios && filter.name);
    note_flush_cycle(&history, outcome);
    for (size_t i = 0; i < target->stats.count; i++) {
        const struct op_stats *op = &target->stats.ops[i];

        bool picked = op_matches(filter, op->name, op->traits);

        if (picked)
            series_merge(&history.series, &op->series);
        /* A flush holds up any request. A long scenario is no stall while its steps go on. */
        if (has_scenarios ? !(op->traits & OPS_REQUEST) : !picked && !(op->traits & OPS_FLUSHING))
            continue;
        history.slowest_ns = max_u64(history.slowest_ns, op->by[TIMING_SERVICE].tally.max_ns);
        history.slowest_outstanding_ns =
            max_u64(history.slowest_outstanding_ns, op->by[TIMING_LATE_SERVICE].tally.max_ns);
    }
    for (size_t i = 0; i < history.series.length; i++)
        history.requests += (double)history.series.buckets[i].count;
    history.mean_rate = history.requests * 1e9 / (double)history.window_ns;
    if (history.requests > 0 && history.series.width_ns > 0)
        drift = find_in_history(&history);
    series_free(&history.series);
    return drift;
}
