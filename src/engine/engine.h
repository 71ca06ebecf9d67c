/* The worker threads of one run. The engine is passive: its caller, on one thread, starts it, sets
 * the window, looks, and stops it. No call waits for a worker that may be stuck in the kernel. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "engine/worker_plan.h"
#include "outcome/snapshot.h"

struct engine;

struct engine_state {
    bool ready;                  /* every worker has been through its set-up */
    bool drained;                /* every worker has stopped, with nothing in flight */
    bool finished;               /* the targets that end by themselves have */
    const struct error *failure; /* or NULL */
    bool backend_refused;        /* the failure was in opening the back end, so another may do */
    uint64_t start_ns, end_ns, stop_ns; /* TIME_NEVER until they are known */
};

/* Primary operations since the origin. The sums wrap; take differences. */
struct engine_counts {
    uint64_t completed;
    uint64_t latency_ns;
};

struct engine_outstanding {
    size_t count;
    uint64_t oldest_ns; /* when it was submitted; TIME_NEVER if there is none */
    size_t oldest_target;
};

/* The workers set themselves up and wait. The plan must outlast the engine. */
struct engine *engine_start(const struct engine_plan *plan);

/* Load begins at the origin. To count from the first I/O, set the window first. */
void engine_release(struct engine *engine, uint64_t origin_ns);

/* Once, with a start that is still to come. Load stops after the cool-down. */
void engine_set_window(struct engine *engine, uint64_t start_ns, uint64_t duration_ns,
                       uint64_t cooldown_ns);

/* Closes the window and stops the load now, and asks for requests in flight to be cancelled. */
void engine_stop(struct engine *engine);

/* Ends the run with this failure, unless it has one. */
void engine_fail(struct engine *engine, const struct error *error);

/* After the stop: a worker that waits for a completion learns of the stop only through this. It may
 * just miss the call, so repeat it. */
void engine_wake_to_cancel(struct engine *engine);

/* Returns at `until_ns`, or sooner if the state has changed or a signal has come. */
struct engine_state engine_wait(struct engine *engine, uint64_t until_ns);

struct engine_counts engine_counts(const struct engine *engine, size_t worker);
struct engine_outstanding engine_outstanding(const struct engine *engine);

/* The CPU time that a worker has used, less what it spun to be punctual. */
uint64_t engine_busy_ns(const struct engine *engine, size_t worker);

/* What the kernel has charged a worker with so far. This reads /proc, and so is slower. */
struct thread_usage engine_usage(const struct engine *engine, size_t worker);

/* Once ready: whether a worker asked for large pages and none were reserved. */
bool engine_missed_large_pages(const struct engine *engine);

/* Once, after the stop: sets the window and the threads, and adds to outcome->targets, which must
 * match the plan's. */
void engine_collect(struct engine *engine, struct outcome *outcome);

/* At any time: the same for one stage as it stands, as in struct snapshot. Only the window is
 * metered unless the plan has `all_stages`. The threads and the series are left out unless
 * `in_detail`. The time that it gives a target as measured is never taken back. */
void engine_glance(struct engine *engine, enum stage stage, bool in_detail,
                   struct outcome *outcome);

/* Only once drained; otherwise the engine and its plan must stay as they are for good. */
void engine_free(struct engine *engine);
