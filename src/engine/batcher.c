#include "engine/batcher.h"

#include "base/arith.h"
#include "stats/histogram.h"

enum { MOST_ADDED_PERCENT = 5 };

/* The number of a histogram's bin is a logarithm that costs a few instructions. */
static void typical_add(struct typical_time *typical, uint64_t ns)
{
    typical->count++;
    typical->log_sum += histogram_bin(max_u64(ns, 1));
}

static uint64_t typical_end_period(struct typical_time *typical)
{
    if (typical->count > 0)
        *typical =
            (struct typical_time){ histogram_bin_ns(typical->log_sum / typical->count), 0, 0 };
    return typical->ns;
}

/* It goes by the fastest operation, so that slow writes do not excuse a batch that distorts the
 * reads. The size grows by one at a time, and shrinks at once. */
static void decide(struct batcher *batcher)
{
    uint64_t cost_ns = typical_end_period(&batcher->cost), latency_ns = 0;

    for (unsigned op = 0; op < BLOCK_OP_COUNT; op++)
        latency_ns = least_above_zero(latency_ns, typical_end_period(&batcher->latencies[op]));
    batcher->completed = 0;
    if (cost_ns == 0)
        return;

    uint64_t others = min_u64(latency_ns * MOST_ADDED_PERCENT / 100 / cost_ns, batcher->size);

    batcher->size = (uint32_t)min_u64(1 + others, batcher->most);
    batcher->largest = (uint32_t)max_u64(batcher->largest, batcher->size);
}

void batcher_note_turn(struct batcher *batcher, uint32_t requests, uint64_t took_ns)
{
    typical_add(&batcher->cost, took_ns / requests);
}

void batcher_note_completion(struct batcher *batcher, enum operation op, uint64_t latency_ns)
{
    typical_add(&batcher->latencies[op], latency_ns);
    if (++batcher->completed == BATCHER_PERIOD)
        decide(batcher);
}
