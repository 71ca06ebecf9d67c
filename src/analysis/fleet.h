/* The summary of a run on many hosts, from the merged outcome and each rank's own figures. Pure. */
#pragma once
#include "analysis/summary.h"
#include "outcome/outcome.h"

/* `summary` has its ranks, with their start_ms from any common origin, and no metrics or checks
 * yet. It gets the fleet's metrics, the worst that any rank had of each check, the check
 * `straggler`, and the start skew. */
void fleet_conclude(struct run_summary *summary, const struct outcome *merged);
