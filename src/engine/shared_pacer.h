/* One schedule for all threads of a target, so that work which falls due goes to any thread that is
 * free. With a schedule each, a long scenario would hold up its own thread's users while other
 * threads were idle, and the storage would be blamed for the wait.
 *
 * A thread that is free takes the earliest due time for itself and sleeps until then. What is left
 * in the schedule is never due before what has been taken, so nobody needs waking. */
#pragma once
#include <pthread.h>

#include "engine/worker_plan.h"

struct shared_pacer {
    pthread_mutex_t lock; /* held for a few instructions, and never over a system call */
    struct pacer pacer;
    bool started;
};

/* NULL unless the target's threads share their pace. */
struct shared_pacer *shared_pacer_new(const struct target_plan *target);
void shared_pacer_free(struct shared_pacer *shared);

/* Each thread calls this in place of pacer_start, with a pacer from pacer_init_single. */
void shared_pacer_join(struct shared_pacer *shared, struct pacer *own, uint64_t origin_ns);

/* The thread has ended a piece of work, and takes the next due time. */
void shared_pacer_next(struct shared_pacer *shared, struct pacer *own, uint64_t now_ns);
