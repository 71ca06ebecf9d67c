/* Sizes a worker's submissions while latency is measured. All requests of a batch are timed from
 * the start of the call, and nothing is collected while a batch forms. So a request is charged with
 * what a batch takes more than a lone request, and the batcher keeps that within 5% of the
 * latency. It reads no clock, belongs to one worker and owns no memory. */
#pragma once
#include <stdint.h>

#include "base/operation.h"

enum { BATCHER_PERIOD = 256 }; /* the completions between two decisions */

/* The geometric mean of some times. It lies near their median, and a stall hardly raises it. */
struct typical_time {
    uint64_t ns; /* of the last period that had any; 0 until then */
    uint64_t count, log_sum;
};

/* Starts with its size and `most` set, and the rest 0. */
struct batcher {
    uint32_t size;             /* the most requests in the next submission */
    uint32_t most;             /* that it may grow to */
    uint32_t allowed, largest; /* by the last decision, and by any */
    uint32_t completed;        /* since the last decision */
    uint64_t single_ns;        /* what a lone request takes to prepare and submit */
    struct typical_time extra; /* what each further request of a batch adds to that */
    struct typical_time latencies[BLOCK_OP_COUNT];
};

/* The worker has prepared and submitted this many requests, without waiting for any. */
void batcher_note_turn(struct batcher *batcher, uint32_t requests, uint64_t took_ns);

void batcher_note_completion(struct batcher *batcher, enum operation op, uint64_t latency_ns);
