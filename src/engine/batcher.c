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
    uint64_t extra_ns = typical_end_period(&batcher->extra), latency_ns = 0;

    for (unsigned op = 0; op < BLOCK_OP_COUNT; op++)
        latency_ns = least_above_zero(latency_ns, typical_end_period(&batcher->latencies[op]));
    batcher->completed = 0;
    if (batcher->single_ns == 0)
        return;

    uint64_t others =
        latency_ns * MOST_ADDED_PERCENT / 100 / (extra_ns ? extra_ns : batcher->single_ns);

    batcher->allowed =
        (uint32_t)min_u64(1 + min_u64(others, max_u64(batcher->allowed, 1)), batcher->most);
    batcher->largest = (uint32_t)max_u64(batcher->largest, batcher->allowed);
    /* Each period begins with a lone request, to keep that time current. */
    batcher->size = 1;
    /* Without batches there is no news of their cost, and an old one must not bar them for good. */
    if (batcher->allowed == 1)
        batcher->extra.ns = 0;
}

/* The time of a lone request falls at once and rises slowly, since too long a time would make
 * batches look cheap. */
void batcher_note_turn(struct batcher *batcher, uint32_t requests, uint64_t took_ns)
{
    if (requests == 1)
        batcher->single_ns =
            least_above_zero(took_ns, batcher->single_ns + batcher->single_ns / 16);
    else
        typical_add(&batcher->extra,
                    (took_ns - min_u64(batcher->single_ns, took_ns)) / (requests - 1));
    batcher->size = (uint32_t)max_u64(batcher->allowed, 1);
}

void batcher_note_completion(struct batcher *batcher, enum operation op, uint64_t latency_ns)
{
    typical_add(&batcher->latencies[op], latency_ns);
    if (++batcher->completed == BATCHER_PERIOD)
        decide(batcher);
}
