/* Holds a queue's requests back: a cap on the rate of each operation, and a pause after every so
 * many requests. Nothing falls due by it, so lateness is no part of any latency. Reads no clock. A
 * throttle belongs to one worker and owns no memory; all zeros holds nothing back. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/operation.h"
#include "base/rng.h"

/* For each second. At most one is above 0. */
struct rate_cap {
    uint64_t ios, bytes;
};

struct throttle_spec {
    struct rate_cap caps[BLOCK_OP_COUNT];
    bool poisson;
    uint64_t pause_ns; /* 0: none */
    uint32_t pause_every;
    uint64_t spin_ns; /* the first part of a pause, in which the thread keeps its CPU busy */
};

struct throttle {
    const struct throttle_spec *spec; /* or NULL */
    unsigned ops;                     /* that the queue issues, as bits */
    uint64_t due_ns; /* of the next request; TIME_NEVER until the pause can begin */

    uint64_t op_due_ns[BLOCK_OP_COUNT];
    double fraction_ns[BLOCK_OP_COUNT]; /* what rounding the gaps left over */
    struct rng rng;
    uint32_t issued, unfinished; /* since the last pause */
};

static inline bool rate_cap_is_set(struct rate_cap cap)
{
    return cap.ios > 0 || cap.bytes > 0;
}

static inline bool throttle_has_caps(const struct throttle_spec *spec)
{
    for (unsigned op = 0; op < BLOCK_OP_COUNT; op++)
        if (rate_cap_is_set(spec->caps[op]))
            return true;
    return false;
}

static inline bool throttle_is_set(const struct throttle_spec *spec)
{
    return spec->pause_ns > 0 || throttle_has_caps(spec);
}

/* Borrows the spec. The first request of each operation may go at the origin. */
void throttle_start(struct throttle *throttle, const struct throttle_spec *spec, unsigned ops,
                    uint64_t seed, uint64_t origin_ns);

/* Those of its operations that their caps let go now, as bits. */
unsigned throttle_due_ops(const struct throttle *throttle, uint64_t now_ns);

/* A request was issued. What was missed before `fresh_ns` is not caught up on. */
void throttle_take(struct throttle *throttle, enum operation op, uint64_t bytes, uint64_t fresh_ns);

/* A request has ended. True if a pause begins with that. */
bool throttle_done(struct throttle *throttle, uint64_t now_ns);
