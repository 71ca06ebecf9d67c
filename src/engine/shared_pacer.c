#include "engine/shared_pacer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

struct shared_pacer *shared_pacer_new(const struct target_plan *target)
{
    if (!target->shares_pace)
        return NULL;

    struct shared_pacer *shared = memory_zeroed(1, sizeof *shared);
    struct pace pace = target->pace;

    pace.sharers = target->turn_step; /* the ranks */
    pthread_mutex_init(&shared->lock, NULL);
    pacer_init(&shared->pacer, &pace, target->pace_seed);
    return shared;
}

void shared_pacer_free(struct shared_pacer *shared)
{
    if (!shared)
        return;
    pthread_mutex_destroy(&shared->lock);
    pacer_free(&shared->pacer);
    free(shared);
}

static void take_and_unlock(struct shared_pacer *shared, struct pacer *own)
{
    uint64_t due_ns = shared->pacer.due_ns;

    if (due_ns != TIME_NEVER) {
        pacer_take(&shared->pacer, due_ns, 0);
        pacer_put(own, due_ns);
    }
    pthread_mutex_unlock(&shared->lock);
}

void shared_pacer_join(struct shared_pacer *shared, struct pacer *own, uint64_t origin_ns)
{
    pthread_mutex_lock(&shared->lock);
    if (!shared->started)
        pacer_start(&shared->pacer, origin_ns);
    shared->started = true;
    take_and_unlock(shared, own);
}

void shared_pacer_next(struct shared_pacer *shared, struct pacer *own, uint64_t now_ns)
{
    pthread_mutex_lock(&shared->lock);
    if (shared->pacer.pace.kind == PACE_USERS)
        pacer_user_done(&shared->pacer, now_ns);
    take_and_unlock(shared, own);
}
