/* Plans the read-back that follows a run with Verify: one worker for each file that was written.
 * Main thread only. */
#pragma once
#include "plan/plan.h"

/* Unmaps the targets of `run`, whose engine must be gone. The new plan has the same targets in the
 * same order, with a workload for those that are read, and `run` must outlast it. False if there is
 * nothing to read; free the plan either way. */
bool plan_read_back(struct plan *plan, struct plan *run);
