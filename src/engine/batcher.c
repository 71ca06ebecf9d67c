#include "engine/batcher.h"

#include <math.h>

#include "base/arith.h"

#define MOST_ADDED_SHARE 0.05

/* Of the fastest operation, so that slow writes do not excuse a batch that distorts the reads. It
 * is the harmonic mean, which the fast requests decide and a stall does not raise. */
static double least_latency_ns(struct batcher *batcher)
{
    double least_ns = INFINITY;

    for (unsigned op = 0; op < BLOCK_OP_COUNT; op++) {
        if (batcher->completed_by_op[op] > 0)
            batcher->latency_ns[op] = batcher->completed_by_op[op] / batcher->inverse_sums[op];
        if (batcher->latency_ns[op] > 0)
            least_ns = fmin(least_ns, batcher->latency_ns[op]);
        batcher->completed_by_op[op] = 0;
        batcher->inverse_sums[op] = 0;
    }
    return least_ns;
}

/* It grows by one at a time and shrinks at once. */
static void decide(struct batcher *batcher)
{
    double allowed_ns = MOST_ADDED_SHARE * least_latency_ns(batcher);

    if (batcher->submitted > 0)
        batcher->cost_ns = (double)batcher->took_ns / (double)batcher->submitted;
    batcher->took_ns = batcher->submitted = batcher->completed = 0;
    if (batcher->cost_ns == 0)
        return;

    double others = fmin(allowed_ns / batcher->cost_ns, batcher->size);

    batcher->size = (uint32_t)min_u64(1 + (uint32_t)others, batcher->most);
    batcher->largest = (uint32_t)max_u64(batcher->largest, batcher->size);
}

void batcher_note_completion(struct batcher *batcher, enum operation op, uint64_t latency_ns)
{
    batcher->completed_by_op[op]++;
    batcher->inverse_sums[op] += 1 / (double)(int64_t)max_u64(latency_ns, 1);
    if (++batcher->completed == BATCHER_PERIOD)
        decide(batcher);
}
