/* Finds each target's outages, over all its threads and without locks.
 *
 * A lane stores the time of every success. The success that ends a stall finds its own lane's last
 * one a second old or more, and only then looks at the target's other lanes and their requests.
 *
 * An error is held against its sort of work: the operation, or the scenario that it is a step of.
 * Only new work of that sort closes the outage, so reads that succeed cannot hide writes that fail.
 *
 * On the lane's worker, unless stated. */
#pragma once
#include "engine/worker.h"

#define STALL_NS NS_PER_S

/* On the main thread, before the workers start and after they have ended. Accepts NULL. */
struct outage_watch *outage_watch_new(const struct target_plan *target);
void outage_watch_free(struct outage_watch *watch);

/* Last in a worker's set-up. From then on, other threads look at its lanes and slots. */
void outage_join(struct worker *worker);

void outage_look_for_stall(struct lane *lane, uint64_t now_ns);

/* The storage has answered a request well. Call it while the slot still shows the request. */
HOT void outage_note_answer(struct lane *lane, uint64_t now_ns)
{
    if (RARELY(now_ns - atomic_load_explicit(&lane->answered_ns, memory_order_relaxed) >= STALL_NS))
        outage_look_for_stall(lane, now_ns);
    atomic_store_explicit(&lane->answered_ns, now_ns, memory_order_relaxed);
}

/* For a target that goes on after errors: work of this sort, begun then, has succeeded. */
void outage_note_success(struct lane *lane, uint32_t sort, uint64_t began_ns, uint64_t now_ns);

/* The worker's `error` describes the failure. Returns for how long work of this sort has been
 * failing. */
uint64_t outage_note_failure(struct lane *lane, uint32_t sort, uint64_t submitted_ns,
                             uint64_t now_ns);

/* The run was given up while this request was out. */
void outage_note_cancelled(struct lane *lane, uint64_t submitted_ns);

/* How long a lane waits after an error, and between its requests until one succeeds. */
uint64_t outage_retry_ns(const struct lane *lane);

/* On the main thread, once the window has opened: gives the target its outages so far. The second
 * is for the end, when that thread has the meters of all workers, and adds the first error. */
void outage_glance(const struct control *control, size_t target, struct outcome *outcome);
void outage_collect(const struct control *control, size_t target, struct outcome *outcome);
