/* Sizes a worker's submissions while latency is measured. All requests of a batch are timed from
 * the start of the call, and nothing is collected while a batch forms. So a request is charged with
 * the time that the others take, and the batcher allows as many as keep that within 5% of the
 * latency. It reads no clock, belongs to one worker and owns no memory. */
#pragma once
#include <stdint.h>

#include "base/operation.h"

enum { BATCHER_PERIOD = 256 }; /* the completions between two decisions */

struct batcher {
    uint32_t size; /* the most requests in a submission, for now */
    uint32_t most; /* that it may grow to */
    uint32_t largest;

    /* What was last measured; 0 until then. */
    double cost_ns; /* of preparing and submitting one request */
    double latency_ns[BLOCK_OP_COUNT];

    /* Since the last decision. */
    uint64_t took_ns, submitted;
    uint32_t completed, completed_by_op[BLOCK_OP_COUNT];
    double inverse_sums[BLOCK_OP_COUNT]; /* of the latencies */
};

/* The worker has prepared and submitted this many requests, without waiting for any. */
static inline void batcher_note_turn(struct batcher *batcher, uint32_t requests, uint64_t took_ns)
{
    batcher->submitted += requests;
    batcher->took_ns += took_ns;
}

/* May change the size. */
void batcher_note_completion(struct batcher *batcher, enum operation op, uint64_t latency_ns);
