#include "analysis/shortfall.h"

#include <math.h>

#include "base/arith.h"
#include "base/memory.h"

#define EARLY_SHARE 0.1

static const enum operation paced[] = { OP_READ, OP_WRITE, OP_TRIM };

/* The mean response time of the window's first completions. */
static double early_latency_ns(const struct outcome_target *target)
{
    double enough = EARLY_SHARE * (double)outcome_requests(target);
    struct series series = { 0 };
    struct tally early = { 0 };

    for (size_t i = 0; i < COUNT_OF(paced); i++)
        series_merge(&series, &target->coarse[paced[i]]);
    for (size_t i = 0; i < series.length && (double)early.count < enough; i++)
        tally_merge(&early, &series.buckets[i]);
    series_free(&series);
    return tally_mean_ns(&early);
}

/* Storage that keeps up still holds its rate times its latency (Little's law), give or take chance,
 * and a burst may just have fallen due. */
static double ordinary_queue(const struct outcome_target *target)
{
    double mean = target->iops_asked * early_latency_ns(target) / 1e9;

    return mean + 3 * sqrt(mean) + target->iops_asked * (double)target->burst_period_ns / 1e9;
}

uint64_t shortfall_of(const struct outcome_target *target)
{
    double growth = (double)target->due - (double)outcome_requests(target);
    double queue = 0;

    for (size_t i = 0; i < COUNT_OF(paced); i++)
        queue += (double)target->late_response[paced[i]].tally.count;
    /* Without a warm-up the queue starts empty, and filling it is no falling behind. */
    growth = fmin(growth, queue - ceil(ordinary_queue(target)));
    return max_u64(target->backlog, (uint64_t)fmax(growth, 0));
}
