/* A lane's service times so far, which the main thread can read at any time, also while the worker
 * hangs. They are kept beside the meter and only on request, so that the meter needs no atomics.
 * One worker writes, and never waits for a reader. */
#pragma once
#include <stdint.h>

#include "engine/meter.h"

struct live_meter;

/* NULL, with errno set, if the memory cannot be mapped. */
struct live_meter *live_new(const struct meter_plan *plan, const struct workload *workload);
void live_free(struct live_meter *live);

/* On the worker, for what ended `elapsed_ns` into the window. */
void live_add(struct live_meter *live, uint32_t op, uint64_t service_ns, uint64_t bytes,
              uint64_t elapsed_ns);

/* From another thread: adds the figures to those of the lane's target and row. */
void live_read(const struct live_meter *live, struct io_stats *target, struct io_stats *row);
