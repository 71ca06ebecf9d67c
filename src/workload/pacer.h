/* When a thread's next I/O on a target is due. Reads no clock, so tests supply the time. Schedules
 * are computed from the origin: they cannot drift, and a stall never moves them. A pacer belongs
 * to one worker. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/rng.h"

enum pace_kind {
    PACE_NONE,
    PACE_LIMIT_IOS,   /* at most `count` I/Os in a period */
    PACE_LIMIT_BYTES, /* at most `count` bytes in a period */
    PACE_BURSTS,      /* `count` I/Os, then a pause of one period */
    /* In the rest, latency counts from the due time. */
    PACE_EVEN, /* `count` I/Os in a period, over all sharers */
    PACE_POISSON,
    PACE_PERIODIC, /* the same, all due when the period starts */
    PACE_USERS,    /* `count` users over all sharers, who think for one period on average */
    PACE_OWN,      /* the workload keeps time; `count` in a period is only its mean */
};

struct pace {
    enum pace_kind kind;
    uint64_t count;
    uint64_t period_ns;
    uint64_t block_bytes; /* PACE_LIMIT_BYTES: what the budget must hold before an I/O */
    uint32_t sharers;     /* threads that take turns on one schedule; at least 1 */
    uint32_t turn;        /* this thread's place among them */
};

struct pacer {
    struct pace pace;
    uint64_t due_ns; /* of the next I/O; TIME_NEVER while no user is thinking */
    uint64_t origin_ns;
    uint64_t taken; /* I/Os, or bytes */
    struct rng rng;
    double fraction_ns; /* what rounding the Poisson gaps left over */
    uint64_t *ready_ns; /* a min-heap of the users that have no I/O in flight */
    uint32_t ready_count;
};

static inline bool pace_is_open_loop(enum pace_kind kind)
{
    return kind >= PACE_EVEN;
}

/* Only these two allocate. */
void pacer_init(struct pacer *pacer, const struct pace *pace, uint64_t seed);

/* A pacer that has no schedule and holds one due time at most, from pacer_put. */
void pacer_init_single(struct pacer *pacer);
void pacer_put(struct pacer *pacer, uint64_t due_ns);

void pacer_start(struct pacer *pacer, uint64_t origin_ns);
void pacer_free(struct pacer *pacer);

/* The due I/O was issued. */
void pacer_take(struct pacer *pacer, uint64_t now_ns, uint64_t bytes);

/* An I/O completed, so its user starts to think. Only for PACE_USERS. */
void pacer_user_done(struct pacer *pacer, uint64_t now_ns);

/* Tells `visit` when the first `count` of an open loop's pending I/Os fell due, all before
 * `end_ns`. Very many are told in groups, each with the time of its last. */
void pacer_visit_pending(const struct pacer *pacer, uint64_t end_ns, uint64_t count,
                         void (*visit)(void *context, uint64_t due_ns, uint64_t count),
                         void *context);

/* How many I/Os of an open loop fall due before `end_ns` and have not been taken. */
uint64_t pacer_pending_before(const struct pacer *pacer, uint64_t end_ns);
