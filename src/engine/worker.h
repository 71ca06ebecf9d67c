/* One worker thread's state. Private to engine/. The worker sets it up and alone changes it; the
 * main thread reads the atomics at any time, and the rest once the window has closed. */
#pragma once
#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/region.h"
#include "engine/control.h"
#include "engine/meter.h"
#include "engine/worker_plan.h"
#include "outcome/outcome.h"

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define HOT static inline __attribute__((always_inline))

/* Carries one request at a time. */
struct slot {
    struct io_request request;
    struct lane *lane;
    struct slot *next;             /* in whichever list holds it */
    _Atomic uint64_t submitted_ns; /* 0 unless in flight */
    _Atomic uint32_t lane_number;  /* for the watchdog */
    uint64_t due_ns;
    /* While it holds a flush: the commit that this ends. */
    struct {
        uint64_t submitted_ns, due_ns; /* of its slowest write, had that been the last */
        uint64_t bytes;                /* written since the flush before */
    } commit;
    char *buffer;
    struct group *group;
    uint64_t cursor;     /* of parallel I/O */
    uint64_t read_token; /* from the ledger */
};

/* Slots that are interchangeable: one lane's, or the pool. */
struct group {
    struct slot *idle;
    struct slot *last_idle;
    struct lane *lane;  /* NULL for the pool */
    struct group *next; /* among those that have an idle slot */
};

struct lane {
    const struct target_plan *target;
    const struct backend_ops *backend;
    struct io_file file;
    uint32_t number; /* in the worker */
    bool plain;      /* without pacing, flushes, passes, slot cursors or verification */
    bool exhausted;
    char *fixed_data; /* what every write carries, if that never changes */
    struct stream stream;
    struct meter meter;
    struct pacer pacer;
    struct payload payload;
    struct target_progress *progress; /* NULL unless the target ends by itself */
    uint64_t weight_end;              /* the sum of the weights up to and including its own */
    uint32_t unflushed_writes;
    uint64_t unflushed_bytes;
    uint64_t slowest_service_ns, slowest_response_ns; /* among those writes */
    uint64_t unblocked_ns; /* when, from the stop on, it first had a free slot; 0 until then */

    /* Operations that the kernel would run one after another, as bits. Where the wait there would
     * pass for the storage's latency, the lane holds them back until their turn. */
    unsigned serial_ops;
    bool holds_back;
    struct slot *turn; /* the one of them that is under way */
    struct slot *first_held, *last_held;
    uint64_t serial_until_ns; /* when the last request that had to take turns was collected */
    uint64_t read_back_offset;
};

/* Once a run is abandoned, the main thread may collect while a worker still waits for requests. The
 * two then take the worker's meters in turn, and the main thread keeps them. */
enum meter_access { METERS_FREE, METERS_WITH_WORKER, METERS_COLLECTED };

struct worker {
    _Alignas(128) const struct engine_plan *engine_plan;
    const struct worker_plan *plan;
    struct control *control;
    const struct backend_ops *backend;
    void *queue; /* the open back end, or NULL */
    uint64_t (*simulated_now_ns)(void *queue);

    struct lane *lanes;
    struct group *groups;
    struct slot *slots;
    uint32_t slot_count;
    struct io_completion *completions;
    uint32_t completion_limit;
    struct region buffers;
    struct region histograms;
    bool large_pages_missed;

    struct group *first_ready, *last_ready;
    uint32_t ready_count;
    struct slot *follow_ups; /* ready to go: flushes, and held requests whose turn has come */
    struct slot *staged;
    uint32_t in_flight;  /* staged or submitted */
    bool batches_cached; /* a submission may hold several requests that it carries out itself */
    bool may_queue;      /* that, or some lane lets the kernel queue its serial operations */
    struct rng pool_rng;
    uint64_t wake_early_ns;
    struct outcome_waits waits;

    /* Over all phases. `completed` is stored last before every call that may hang, so that whoever
     * loads it sees all that the worker has recorded. */
    uint64_t own_completed, own_latency_ns;
    _Atomic uint64_t completed;
    _Atomic uint64_t latency_ns;
    _Atomic uint64_t spun_ns;
    _Atomic uint64_t read_back_bytes;
    _Atomic uint64_t flushing_since_ns; /* before a read-back; otherwise 0 */
    _Atomic bool set_up;
    _Atomic enum meter_access access;

    pthread_t thread;
};

HOT uint64_t worker_now_ns(struct worker *worker)
{
    return RARELY(worker->simulated_now_ns) ? worker->simulated_now_ns(worker->queue)
                                            : clock_now_ns();
}

/* On the worker's own thread, so that its memory and its ring are local. A failure goes to the
 * control. Tear down even then. */
bool worker_set_up(struct worker *worker);
void worker_tear_down(struct worker *worker);

/* Issues I/O from the origin until the stop, then collects what is in flight. */
void worker_run(struct worker *worker, uint64_t origin_ns);

/* Adds the worker's measurements to the outcome's targets, and fills its thread. */
void worker_collect(struct worker *worker, struct outcome *outcome, struct outcome_thread *thread);
