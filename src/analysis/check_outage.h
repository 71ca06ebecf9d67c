/* The check `outage`, and a run's outages in words. Pure. */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

/* Raised only for an outage that was not over, which then keeps any limit on `outage` from passing.
 */
struct finding check_outage(const struct checked_target *target);

/* A few sentences on the outages and errors of all targets; NULL if there were no outages. Free it.
 */
char *outages_in_words(const struct outcome *outcome, bool names_ranks);

/* From the opening of the window; below 0 in the warm-up. */
static inline double outage_start_ns(const struct outcome *outcome, const struct outage *outage)
{
    return (double)(int64_t)(outage->start_ns - outcome->start_wall_ns);
}
