/* Which back end each worker uses, and what to do when the kernel denies it.
 * `fallback` gathers sentences on what could not be had, and starts as NULL. Main thread only. */
#pragma once
#include "engine/worker_plan.h"
#include "outcome/outcome.h"
#include "profile/profile.h"

/* The back end for a target's threads that queue, if this machine offers one that they can use.
 * When that is libaio for want of io_uring, *denied is set to the errno of the refusal. */
const struct backend_ops *backends_for_queues(const struct span_spec *span,
                                              const struct target_spec *target, int *denied,
                                              struct error *err);

/* Fills in the workers' back ends and batches, once their lanes are known. */
bool backends_assign(struct engine_plan *engine, char **fallback, const struct span_spec *span,
                     struct error *err);

/* After the kernel refused a worker's back end for this reason: steps down to unregistered buffers,
 * then to another back end. False if there is no further step. */
bool backends_fall_back(struct engine_plan *engine, char **fallback, const struct span_spec *span,
                        const char *reason);

void backends_describe(const struct engine_plan *engine, struct outcome *outcome);
