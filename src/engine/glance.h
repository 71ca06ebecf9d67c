/* From the meters of a running worker to an outcome. Runs on the main thread, changes nothing of
 * the worker and never waits for it: it may be stuck in the kernel, or kept from its CPU. */
#pragma once
#include "engine/worker.h"
#include "outcome/snapshot.h"

/* Adds the worker's figures of one stage to the outcome's targets. With `thread`, whose rows are
 * listed, it also fills those, and reads the series. */
void worker_glance(const struct worker *worker, enum stage stage, struct outcome *outcome,
                   struct outcome_thread *thread);
