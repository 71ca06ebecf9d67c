/* Checks whether the bytes that were counted reached storage. Pure. Every counter used here is an
 * upper bound on what a target moved, so other programs' I/O can hide a fault but never raise one.
 */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

struct finding check_cache(const struct checked_target *target);

/* Whether most of the target's reads are known to have reached its storage. */
bool reads_reached_storage(const struct checked_target *target);

/* Whether the counters show that the target's writes reached its storage at their full size. */
bool writes_reached_storage(const struct checked_target *target);
