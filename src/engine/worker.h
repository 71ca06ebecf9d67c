/* One worker thread's state. Private to engine/. The worker sets it up and alone changes it; the
 * main thread reads the atomics at any time, and the rest once the window has closed. */
#pragma once
#include <unistd.h>

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/region.h"
#include "engine/batcher.h"
#include "engine/control.h"
#include "engine/meter.h"
#include "engine/stopwatch.h"
#include "engine/worker_plan.h"
#include "outcome/outcome.h"

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define HOT static inline __attribute__((always_inline))

struct lane_outages;

/* Carries one piece of work at a time, and so at most one request. */
struct slot {
    struct work work;
    struct lane *lane;
    struct group *group;
    struct slot *next;             /* in whichever list holds it */
    _Atomic uint64_t submitted_ns; /* 0 unless in flight */
    _Atomic uint32_t lane_number;  /* for the watchdog */
    _Atomic uint32_t op_out;       /* for snapshots: the `op` of the request in flight */
    bool follows_up;               /* its request is not the first of its chain */
    uint64_t due_ns;
    uint64_t chain_submitted_ns, chain_due_ns; /* what a follow-up's chain is timed from */
    uint64_t chain_paused_ns;                  /* by which both have been moved on */
};

/* Slots that are interchangeable: one lane's, or the pool. */
struct group {
    struct slot *idle;
    struct slot *last_idle;
    struct lane *lane;  /* NULL for the pool */
    struct group *next; /* among those that have an idle slot */
    uint64_t due_ns;    /* when it may next take up work; see group_update_due */
    uint64_t later_ns;  /* not before this, by the word of its kind or after an error */
    uint64_t retry_ns;  /* when the pause after its last error ends */
    uint64_t end_ns;    /* of its targets' own time, when it is due just to learn of that */
    struct throttle throttle;
};

/* One thread's work on one target. */
struct lane {
    const struct target_plan *target;
    const struct backend_ops *backend;
    struct io_file file;
    uint32_t number;            /* in the worker */
    void *own;                  /* what the kind opened */
    struct block_lane *inlined; /* the same, if it is plain block I/O; else NULL */
    bool plain;                 /* it is, and there is nothing to do for a request but to time it */
    _Atomic uint64_t answered_ns; /* when a request last succeeded; see engine/outage.h */
    struct meter meter;
    bool logs_each;
    struct slot *first_slot; /* of its own, which lie in a row; NULL in a pool */
    struct pacer pacer;
    struct shared_pacer *shared_pacer; /* or NULL; it then feeds `pacer` */
    struct target_progress *progress;  /* NULL unless the target ends by itself */
    uint32_t open_work; /* its own; the target's progress counts the lanes that have some */
    /* It asks for more as soon as a slot is free, and so learns of its end in time. Until then it
     * keeps one piece of work open, which spares its requests the shared counter. */
    bool stays_open;
    bool awaits_completion; /* its kind has no work until then */
    uint64_t weight_end;    /* the sum of the weights up to and including its own */
    uint64_t pass_bytes;    /* in a shared queue: issued since its last pass ended */
    uint64_t unblocked_ns;  /* when, after its load stopped, it first had a free slot; or 0 */

    /* Operations that the kernel would run one after another, as bits. Where the wait there would
     * pass for the storage's latency, the lane holds them back until their turn. */
    unsigned serial_ops;
    bool holds_back;
    unsigned blocking_ops; /* those that the thread performs itself, and does not queue */
    struct slot *turn;     /* the one of them that is under way */
    struct slot *first_held, *last_held;
    bool has_joined; /* its target is known to be among its file_writers */
    uint64_t slowest_end_flush_ns;
    uint64_t flushed_ns,
        end_flush_ns;         /* when its flush at the end returned, and how long it took */
    uint64_t serial_until_ns; /* when the last request that had to take turns was collected */

    struct lane_outages *outages; /* its target's outage_watch owns this */
    bool is_failing;              /* until something succeeds, it issues one request at a time */
    uint64_t *owed_ns; /* the due times of work that failed, a slot's worth at most; or NULL */
    uint32_t owed_count;
};

/* After a change to the group's later_ns or throttle, or to its lane's pacer. A pool has no pacer.
 */
static inline void group_update_due(struct group *group)
{
    uint64_t held_ns = max_u64(group->later_ns, group->throttle.due_ns);
    uint64_t paced_ns = group->lane && !group->lane->owed_count ? group->lane->pacer.due_ns : 0;

    group->due_ns = min_u64(max_u64(held_ns, paced_ns), group->end_ns);
}

/* Once a run is abandoned, the main thread may collect while a worker still waits for requests. The
 * two then take the worker's meters in turn, and the main thread keeps them. */
enum meter_access { METERS_FREE, METERS_WITH_WORKER, METERS_COLLECTED };

struct worker {
    _Alignas(128) const struct engine_plan *engine_plan;
    const struct worker_plan *plan;
    struct control *control;
    const struct backend_ops *backend;
    void *queue;                         /* the open back end, or NULL */
    const struct simulated_clock *clock; /* NULL in earnest */

    struct lane *lanes;
    struct group *groups;
    struct slot *slots;
    uint32_t slot_count;
    struct io_completion *completions;
    uint32_t completion_limit;
    uint32_t lookaside_limit; /* the same while it has more to submit; it may be 0 */
    struct region buffers;
    struct region histograms;
    bool large_pages_missed;

    struct group *first_ready, *last_ready;
    uint32_t ready_count;
    struct slot
        *follow_ups; /* ready to go: the next of a chain, and held requests whose turn has come */
    struct slot *staged;
    uint32_t in_flight;  /* staged or submitted */
    bool batches_cached; /* a submission may hold several requests that it carries out itself */
    bool may_queue;      /* that, or some lane lets the kernel queue its serial operations */
    struct batcher batcher;
    struct stopwatch stopwatch; /* for the loops that make one system call at a time */
    bool unqueued_reads;        /* the page cache has answered some without the queue */
    struct rng pool_rng;
    struct turns turns;
    struct lane *owing; /* the lane that had the last turn, if it owes a flush */
    uint64_t wake_early_ns;
    struct outcome_waits waits;
    struct outcome_queue queue_use;

    /* Over all phases. `completed` is stored last before every call that may hang, so that whoever
     * loads it sees all that the worker has recorded. */
    uint64_t own_completed, own_latency_ns;
    _Atomic uint64_t completed;
    _Atomic uint64_t latency_ns;
    _Atomic uint64_t spun_ns;
    _Atomic bool set_up;
    _Atomic enum meter_access access;

    pthread_t thread;
    pid_t thread_id;    /* once it is set up */
    struct error error; /* for a kind to describe a failure in */
};

HOT uint64_t worker_now_ns(struct worker *worker)
{
    return RARELY(worker->clock) ? worker->clock->now_ns() : clock_now_ns();
}

/* Before `submitted_ns` is set. */
HOT void slot_show_op(struct slot *slot, uint32_t op)
{
    atomic_store_explicit(&slot->op_out, op, memory_order_relaxed);
}

/* Before every call that may block: lets the main thread see, and collect, what has been recorded.
 */
HOT void worker_publish(struct worker *worker)
{
    atomic_store_explicit(&worker->latency_ns, worker->own_latency_ns, memory_order_relaxed);
    atomic_store_explicit(&worker->completed, worker->own_completed, memory_order_release);
    if (RARELY(atomic_load_explicit(&worker->access, memory_order_relaxed) == METERS_WITH_WORKER))
        atomic_store(&worker->access, METERS_FREE);
}

/* A worker that comes back from the kernel after the run was given up must not change what the main
 * thread is collecting. The process is about to end then. */
static inline void worker_take_meters(struct worker *worker)
{
    enum meter_access seen = METERS_FREE;

    if (!atomic_load(&worker->control->abandon))
        return;
    atomic_compare_exchange_strong(&worker->access, &seen, METERS_WITH_WORKER);
    while (seen == METERS_COLLECTED)
        pause();
}
