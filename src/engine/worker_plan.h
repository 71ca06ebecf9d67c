/* Everything that the workers are to do, resolved against the machine. Filled by plan/, and not
 * changed while an engine uses it. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backend/backend.h"
#include "engine/meter.h"
#include "engine/turns.h"
#include "workload/kind.h"
#include "workload/pacer.h"
#include "workload/throttle.h"

struct topology;

enum { BUFFER_ALIGN_BYTES = 4096 };

/* What a request that the storage fails does to the run. It counts as an error either way. */
enum error_policy {
    ON_ERROR_STOP,
    ON_ERROR_CONTINUE, /* its piece of work ends there, and the lane goes on after a pause */
};

/* The targets that change one file. While none is at work, because they start late or have ended
 * early, the user may put data there that is not the run's to change. */
struct file_writers {
    pthread_mutex_t lock;
    uint32_t at_work;
    uint64_t modify_ns; /* the file's time when the last one left it */
    bool has_consent;
};

struct target_plan {
    const char *path; /* for messages */
    struct io_file file;
    const struct workload *workload;   /* NULL only if no lane uses the target */
    const struct backend_ops *backend; /* one that performs its requests; NULL: the worker's */
    struct pace pace;                  /* with the turn of the target's first thread */
    uint32_t turn_step;  /* to its next thread's: the turns between are other ranks' */
    bool shares_pace;    /* an open loop with one slot in each thread: see engine/shared_pacer.h */
    uint64_t pace_seed;  /* for that */
    bool times_schedule; /* if it ends by itself, the outcome tells when its last work fell due */
    uint32_t slots;      /* in each of its threads, unless they pool theirs */
    bool cached;         /* its requests go through the page cache */
    bool large_pages;
    enum error_policy on_error;
    uint64_t patience_ns; /* a run without a set end outlasts errors for this long; 0: for ever */
    _Atomic int *last_errno;      /* takes that of each error that the load outlasts; or NULL */
    struct file_writers *writers; /* NULL unless its file may be left alone during the run */
    bool joins_writers;           /* it is not among those at work until its first request */
    struct io_log_plan log;       /* of each of its lanes */

    /* Targets that share slots agree in these. With the times at 0 it shares the run's window. */
    struct throttle_spec throttle;
    unsigned mixed_ops;   /* those that it chooses among, as bits */
    uint64_t delay_ns;    /* its load begins this long after the run's */
    uint64_t opens_ns;    /* its window opens this long after the run's */
    uint64_t duration_ns; /* above 0: its load and window end after this, if the run lasts longer */
};

/* Whether the engine has nothing to do for a request but to time it. */
static inline bool target_plan_runs_freely(const struct target_plan *target)
{
    return target->pace.kind == PACE_NONE && !throttle_is_set(&target->throttle) &&
           target->on_error == ON_ERROR_STOP && target->delay_ns == 0 && target->opens_ns == 0 &&
           target->duration_ns == 0 && !target->joins_writers;
}

/* A lane is one thread's work on one target. */
struct lane_plan {
    uint32_t target; /* index into engine_plan.targets */
    uint32_t thread; /* the number among that target's threads */
    uint32_t weight;
    bool has_own_fd; /* else it uses the target's */
    int own_fd;
};

struct worker_plan {
    int cpu; /* -1: not pinned */
    uint64_t seed;
    const struct lane_plan *lanes;
    uint32_t lane_count;
    uint32_t pooled_slots;             /* above 0: the lanes share these slots, by weight */
    struct turn_order turns;           /* or in this order */
    const struct backend_ops *backend; /* NULL if all its targets have their own */
    uint32_t batch;                    /* the most requests in one submission; at least 1 */
    uint32_t most_batch;       /* above `batch`: it may grow to this; see engine/batcher.h */
    bool asks_cache;           /* reads may bypass the queue while the page cache has them */
    uint32_t completion_depth; /* 0: the engine's */
    uint32_t refill_at;        /* above 0: a full queue drains to this many requests */
    bool blocking;             /* it performs flushes and trims itself, beside its queue */
    struct queue_options options;
    const char *cpus; /* where it is not pinned: the list of CPUs that it keeps to, or NULL */
};

/* Stands in for the machine's clock, so that tests of one worker are exact. Time passes only when
 * the worker sleeps or its back end lets it. */
struct simulated_clock {
    uint64_t (*now_ns)(void);
    void (*sleep_until)(uint64_t when_ns);
};

struct engine_plan {
    const struct topology *topology;
    struct target_plan *targets;
    size_t target_count;
    struct worker_plan *workers;
    size_t worker_count;

    /* The last finite target to finish closes the window, or else the first. */
    bool ends_with_first;
    uint64_t least_window_ns; /* but not before this */

    bool register_buffers;
    uint32_t completion_depth;           /* 0: no limit */
    bool may_spin;                       /* every worker has a CPU to itself */
    bool may_count;                      /* see engine/stopwatch.h */
    const struct simulated_clock *clock; /* or NULL */
    size_t large_page_bytes; /* of the reserved huge pages; 0 if the workers may not take any */
    size_t transparent_page_bytes; /* of those that they ask for otherwise; 0 if there are none */

    struct meter_plan meters;
    bool count_waits;
    bool count_lookasides;
};

/* The operations, as bits, that this back end carries out on the target one after another, however
 * many a thread submits. */
unsigned target_plan_serial_ops(const struct target_plan *target,
                                const struct backend_ops *backend);

/* The slots that a worker has in all. */
uint32_t worker_plan_slots(const struct engine_plan *plan, const struct worker_plan *worker);

/* A worker's buffers are those of its slots, which take reads and fresh data, followed by one block
 * of each fixed content, which all writes of that content share. These give the size of a slot's
 * buffer on a lane, which in a pool is the same for all; that of such a block; and that of all. */
size_t worker_plan_slot_bytes(const struct engine_plan *plan, const struct worker_plan *worker,
                              uint32_t lane);

/* The part of those, at their end, that holds the noise of scrambled writes. */
size_t worker_plan_noise_bytes(const struct engine_plan *plan, const struct worker_plan *worker,
                               uint32_t lane);
size_t worker_plan_content_bytes(const struct engine_plan *plan, const struct worker_plan *worker,
                                 enum content_kind kind);
size_t worker_plan_buffer_bytes(const struct engine_plan *plan, const struct worker_plan *worker);
