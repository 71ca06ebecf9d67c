/* Checks each target against the others that have the same settings. Pure. */
#pragma once
#include <stdbool.h>

#include "analysis/checked_run.h"
#include "analysis/finding.h"

/* One finding for each target, in profile order; free the array and the texts. Only those apply
 * that have two or more like them. `core_bound`: the CPUs may have set the pace. */
struct finding *check_stragglers_among_targets(const struct checked_run *run, bool core_bound);
