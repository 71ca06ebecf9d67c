/* What a worker does to a target's file before its first request, between its passes, and after its
 * last. These calls take the target's time, but are not counted as requests. On the worker's
 * thread. The slot has no request out, and shows the wait to the watchdog. */
#pragma once
#include "engine/worker.h"

/* Before the slot's request, which is the first of another pass. False if the run has failed. */
bool upkeep_between_passes(struct worker *worker, struct slot *slot);

/* For a workload that flushes at its end, once the lane has nothing in flight. */
void upkeep_flush_at_end(struct worker *worker, struct lane *lane, struct slot *slot);

/* Before the first request of a target that joins its file's writers. Fails the run, and returns
 * false, if something else has changed the file while none of them was at work. */
bool upkeep_join_writers(struct worker *worker, struct slot *slot);

/* When a target has finished. */
void upkeep_leave_writers(struct worker *worker, const struct lane *lane, struct slot *slot);
