/* Work for the energy spent, over a sweep of Load that goes down to idle. Pure. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "experiment/experiment.h"

/* Whether the point is the one at Load 0 of a sweep of Load. */
bool efficiency_is_idle(const struct experiment *experiment, const struct point *point);

/* The sum of a curve's rates over the sum of its watts, in operations per joule. NAN unless the
 * sweep is over and has an idle point, and every point is valid and has watts from one source. */
double efficiency_score(const struct experiment *experiment, size_t curve);

/* The same for the baseline's runs with those settings; also NAN if its source is another. */
double efficiency_baseline_score(const struct experiment *experiment, size_t curve);

/* The source of the figures for power and what it leaves out, or why there is no score. NULL if
 * power is of no concern. Free it. */
char *efficiency_remark(const struct experiment *experiment);
