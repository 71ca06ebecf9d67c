/* From a worker's meters to the outcome. Runs on the main thread after the window has closed, and
 * needs no help from the worker, which may be stuck in the kernel. */
#pragma once
#include "engine/worker.h"

/* Adds the worker's measurements to the outcome's targets, and fills its thread, whose rows are
 * listed. */
void worker_collect(struct worker *worker, struct outcome *outcome, struct outcome_thread *thread);

/* After all workers were collected: lengthens the windows up to this one's flushes at the end. */
void worker_collect_flushes(const struct worker *worker, struct outcome *outcome);
