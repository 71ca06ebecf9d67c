#include "analysis/shortfall.h"

#include <math.h>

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

uint64_t shortfall_of(const struct outcome *outcome, const struct outcome_target *target)
{
    double undone =
        (double)target->due - (double)outcome_requests(target) - (double)target->starved;
    /* The window may close just as a burst falls due. */
    double burst = target->iops_asked * (double)target->burst_period_ns / 1e9;
    uint64_t own_window_ns =
        target->passes_ns > 0 ? outcome->window_ns : outcome_window_ns(outcome, target);
    double growth = fmin(undone, late_growth(target, own_window_ns));

    return (uint64_t)llround(fmax(0, fmax(growth, (double)target->backlog - burst)));
}
