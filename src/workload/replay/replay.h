/* The kind of workload that issues the requests of a trace, in their order and at their times. They
 * reach it through a ring, which one other thread fills. It is for a single lane, and its
 * operations are numbered as in enum operation. */
#pragma once
#include <stdatomic.h>

#include "workload/kind.h"

struct replay_request {
    uint64_t due_ns; /* from the first request's; it never goes back */
    uint64_t offset;
    uint32_t bytes;
    uint8_t op;      /* a read, write, flush or trim */
    bool is_durable; /* as in struct io_request */
};

enum { REPLAY_RING_REQUESTS = 1 << 16 };

/* Must not move once it is initialised. */
struct replay_workload {
    struct workload base;
    struct workload_op ops[BLOCK_OP_COUNT];
    uint64_t total;     /* of its requests */
    uint64_t length_ns; /* when the last falls due */
    struct replay_request *ring;

    _Atomic uint64_t put;
    _Atomic bool is_broken; /* the rest will never come */
    char keep_apart[64];    /* what the two threads write */
    _Atomic uint64_t taken;
    _Atomic uint64_t unfed_ns;       /* see replay_unfed_ns; without the present wait */
    _Atomic uint64_t empty_since_ns; /* TIME_NEVER unless the ring was last found empty */
    _Atomic uint64_t empty_until_ns;
};

/* `counts` has the requests of each operation. The base's sizes, content and upkeep are the
 * caller's to fill. */
void replay_init(struct replay_workload *replay, const uint64_t counts[BLOCK_OP_COUNT],
                 uint64_t length_ns, bool writes_through);
void replay_free(struct replay_workload *replay);

/* After the run: for how long a request could have gone out, but was not in the ring. */
uint64_t replay_unfed_ns(const struct replay_workload *replay);

/* For the thread that fills the ring. */
static inline uint64_t replay_room(const struct replay_workload *replay)
{
    return REPLAY_RING_REQUESTS - (atomic_load(&replay->put) - atomic_load(&replay->taken));
}

void replay_put(struct replay_workload *replay, const struct replay_request *request);
