/* The I/O loop: which slot goes next, when to submit, and how to wait. It neither allocates, locks
 * nor prints. On the worker's own thread. */
#pragma once
#include "engine/worker.h"

/* Issues I/O from the origin until the stop, then collects what is in flight. */
void worker_run(struct worker *worker, uint64_t origin_ns);
