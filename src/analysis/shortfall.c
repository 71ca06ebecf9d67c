#include "analysis/shortfall.h"

#include <math.h>

#define SCHEDULE_SLACK 0.02
#define LAST_REQUEST_SLACK 1.25

/* The queue's growth over the last stretch, scaled to the whole window. Filling an empty queue at
 * the start is left out that way, and so is what chance adds to a queue of that length. */
static double late_growth(const struct outcome_target *target, uint64_t window_ns)
{
    uint64_t stretch_ns = outcome_last_stretch_ns(window_ns, target->burst_period_ns);
    double before = (double)target->queued_earlier;
    double after = (double)io_stats_tally(&target->stats, OPS_PRIMARY, TIMING_LATE_RESPONSE).count;

    if (stretch_ns == 0 || stretch_ns > window_ns)
        return 0;
    return (after - before - 2 * sqrt(before)) * (double)window_ns / (double)stretch_ns;
}

/* What the slowest sort of request takes when it meets no queue. A mean would not do, since it
 * grows with the queue inside storage that falls behind. */
static double unqueued_ns(const struct outcome_target *target)
{
    double slowest_ns = 0;

    for (size_t i = 0; i < target->stats.count; i++)
        slowest_ns = fmax(slowest_ns, (double)target->stats.ops[i].by[TIMING_SERVICE].tally.min_ns);
    return slowest_ns;
}

/* Work that ends by itself has no queue left at its end, however late that comes. So what counts is
 * the share that was not done in its time, which includes a little for the last requests. */
static double overrun(const struct outcome_target *target)
{
    struct tally done = outcome_completed(target, OPS_PRIMARY);
    double allowed_ns = (double)target->schedule_ns * (1 + SCHEDULE_SLACK) +
                        LAST_REQUEST_SLACK * unqueued_ns(target);

    if (target->schedule_ns == 0 || (double)target->passes_ns <= allowed_ns)
        return 0;
    return (double)done.count * (1 - allowed_ns / (double)target->passes_ns);
}

uint64_t shortfall_of(const struct outcome *outcome, const struct outcome_target *target)
{
    double undone =
        (double)target->due - (double)outcome_requests(target) - (double)target->starved;
    /* The window may close just as a burst falls due. */
    double burst = target->iops_asked * (double)target->burst_period_ns / 1e9;
    uint64_t own_window_ns =
        target->passes_ns > 0 ? outcome->window_ns : outcome_window_ns(outcome, target);
    double growth = fmin(undone, late_growth(target, own_window_ns));

    return (uint64_t)llround(fmax(overrun(target), fmax(growth, (double)target->backlog - burst)));
}
