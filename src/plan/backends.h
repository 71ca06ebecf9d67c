/* Which back end each worker uses, and what to do when the kernel denies it. Private to plan/. */
#pragma once
#include "plan/plan.h"

/* The back end for the threads that queue, if this machine offers one that the span can use. When
 * that is libaio for want of io_uring, *denied is the errno of the refusal. */
const struct backend_ops *backends_for_queues(const struct span_spec *span, int *denied,
                                              struct error *err);

/* Fills in the workers' back ends and batches, once their lanes are known. */
bool backends_assign(struct plan *plan, const struct span_spec *span, struct error *err);

void backends_describe(const struct plan *plan, struct outcome *outcome);
