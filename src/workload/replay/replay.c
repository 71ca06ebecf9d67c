#include "workload/replay/replay.h"

#include <stdlib.h>

#include "base/memory.h"
#include "workload/block/block.h"

#define UNFED_POLL_NS (200 * NS_PER_US)

struct replay_lane {
    struct replay_workload *replay;
    const char *path;
    char *fixed_data;
    struct payload payload;
    uint32_t changes_out;        /* writes and trims in flight */
    uint64_t last_change_offset; /* for the message of a flush that fails */
    uint64_t skipped;            /* after the run: the requests passed over, beyond those taken */
};

static void *open_lane(const struct workload *workload, const struct lane_setup *setup)
{
    struct replay_lane *lane = memory_zeroed(1, sizeof *lane);

    lane->replay = (struct replay_workload *)workload;
    lane->path = setup->path;
    lane->fixed_data = setup->fixed_data;
    payload_init(&lane->payload, &workload->content, setup->data_seed, rng_fresh_seed());
    return lane;
}

static uint64_t requests_left(const struct workload *workload)
{
    const struct replay_workload *replay = (const struct replay_workload *)workload;

    return atomic_load(&replay->is_broken) ? 0 : replay->total - atomic_load(&replay->taken);
}

static double share_left(const struct workload *workload)
{
    const struct replay_workload *replay = (const struct replay_workload *)workload;

    return (double)(replay->total - atomic_load(&replay->taken)) / (double)replay->total;
}

/* NULL if the ring does not hold it yet. */
static const struct replay_request *request_at(const struct replay_workload *replay,
                                               uint64_t number)
{
    return number < atomic_load_explicit(&replay->put, memory_order_acquire)
               ? &replay->ring[number % REPLAY_RING_REQUESTS]
               : NULL;
}

/* An empty ring does no harm until the request that it lacks falls due. One that has still not come
 * may have been due all along. */
static uint64_t wait_for(const struct replay_workload *replay, const struct replay_request *next,
                         uint64_t until_ns)
{
    return counter_change(max_u64(replay->empty_since_ns, next ? next->due_ns : 0), until_ns);
}

uint64_t replay_unfed_ns(const struct replay_workload *replay)
{
    return replay->unfed_ns +
           wait_for(replay, request_at(replay, replay->taken), replay->empty_until_ns);
}

static bool changes_data(enum operation op)
{
    return op == OP_WRITE || op == OP_TRIM;
}

static void fill_work(struct replay_lane *lane, struct work *work,
                      const struct replay_request *next)
{
    struct io_request *request = &work->request;

    work->op = request->op = next->op;
    work->is_unpaced = next->op == OP_FLUSH;
    request->bytes = next->bytes;
    request->offset = next->op == OP_FLUSH ? lane->last_change_offset : next->offset;
    request->is_durable = next->is_durable;
    request->buffer = next->op == OP_WRITE
                          ? payload_for_write(&lane->payload, lane->fixed_data, work->buffer,
                                              work->noise, next->bytes, next->offset)
                          : work->buffer;
    if (changes_data(next->op)) {
        lane->changes_out++;
        lane->last_change_offset = next->offset;
    }
}

static enum next next_request(void *opened, struct work *work, uint64_t *when_ns)
{
    struct replay_lane *lane = opened;
    struct replay_workload *replay = lane->replay;
    uint64_t taken = atomic_load_explicit(&replay->taken, memory_order_relaxed);
    const struct replay_request *next = request_at(replay, taken);

    if (requests_left(&replay->base) == 0)
        return NEXT_END;
    if (!next) {
        replay->empty_since_ns = min_u64(replay->empty_since_ns, work->elapsed_ns);
        replay->empty_until_ns = work->elapsed_ns;
        *when_ns = work->elapsed_ns + UNFED_POLL_NS;
        return NEXT_LATER;
    }
    if (replay->empty_since_ns != TIME_NEVER) {
        replay->unfed_ns += wait_for(replay, next, work->elapsed_ns);
        replay->empty_since_ns = TIME_NEVER;
    }
    *when_ns = next->due_ns;
    if (next->due_ns > work->elapsed_ns)
        return NEXT_LATER;
    /* A flush covers only the writes that have completed. One that overtook them would find less to
     * do on slow storage than it did in the trace. */
    if (next->op == OP_FLUSH && lane->changes_out > 0) {
        *when_ns = TIME_NEVER;
        return NEXT_LATER;
    }
    fill_work(lane, work, next);
    atomic_store_explicit(&replay->taken, taken + 1, memory_order_release);
    return NEXT_READY;
}

static enum step request_done(void *opened, struct work *work, struct completion *completion)
{
    struct replay_lane *lane = opened;

    lane->changes_out -= changes_data(work->request.op);
    return block_check(lane->path, NULL, false, &work->request, 0, completion);
}

/* What stands for the requests that were never read. */
static uint32_t first_primary_op(const struct replay_workload *replay)
{
    uint32_t op = 0;

    while (!(replay->ops[op].desc.traits & OPS_PRIMARY))
        op++;
    return op;
}

static void skip_requests(void *opened, uint64_t count, uint64_t *by_op)
{
    struct replay_lane *lane = opened;
    uint64_t taken = atomic_load(&lane->replay->taken);

    for (const struct replay_request *next;
         count > 0 && (next = request_at(lane->replay, taken + lane->skipped)); lane->skipped++) {
        by_op[next->op] += next->op != OP_FLUSH;
        count -= next->op != OP_FLUSH;
    }
    by_op[first_primary_op(lane->replay)] += count;
}

static uint64_t skip_due(void *opened, uint64_t before_ns, uint32_t *op, uint64_t *due_ns)
{
    struct replay_lane *lane = opened;
    const struct replay_workload *replay = lane->replay;
    uint64_t number = atomic_load(&replay->taken) + lane->skipped;
    const struct replay_request *next = request_at(replay, number);

    if (number >= replay->total || (next && next->due_ns >= before_ns))
        return 0;
    if (next) {
        lane->skipped++;
        *op = next->op;
        *due_ns = next->due_ns;
        return 1;
    }
    if (lane->skipped == 0)
        return 0;

    /* The storage is a whole ring behind. The rest are taken to be evenly spread. */
    uint64_t last_ns = request_at(replay, number - 1)->due_ns, rest = replay->total - number;

    lane->skipped += rest;
    *op = first_primary_op(replay);
    *due_ns = min_u64(before_ns - 1, replay->length_ns);
    if (before_ns > replay->length_ns)
        return rest;
    return multiply_divide(rest, before_ns - last_ns, replay->length_ns - last_ns);
}

static const struct workload_kind replay_kind = {
    .open = open_lane,
    .close = free,
    .next = next_request,
    .done = request_done,
    .left = requests_left,
    .share_left = share_left,
    .skip = skip_requests,
    .skip_due = skip_due,
};

void replay_init(struct replay_workload *replay, const uint64_t counts[BLOCK_OP_COUNT],
                 uint64_t length_ns, bool writes_through)
{
    for (uint32_t op = 0; op < BLOCK_OP_COUNT; op++) {
        replay->total += counts[op];
        if (counts[op] > 0)
            replay->ops[op].desc = operations[op];
    }
    if (counts[OP_WRITE] > 0 && writes_through)
        replay->ops[OP_COMMIT] = (struct workload_op){ operations[OP_COMMIT], true, OP_WRITE };
    replay->length_ns = length_ns;
    replay->empty_since_ns = TIME_NEVER;
    replay->ring =
        memory_zeroed(min_u64(replay->total, REPLAY_RING_REQUESTS), sizeof *replay->ring);
    replay->base.kind = &replay_kind;
    replay->base.ops = replay->ops;
    replay->base.op_count = BLOCK_OP_COUNT;
    replay->base.finite = replay->base.keeps_time = true;
}

void replay_free(struct replay_workload *replay)
{
    free(replay->ring);
}

void replay_put(struct replay_workload *replay, const struct replay_request *request)
{
    uint64_t put = atomic_load_explicit(&replay->put, memory_order_relaxed);

    replay->ring[put % REPLAY_RING_REQUESTS] = *request;
    atomic_store_explicit(&replay->put, put + 1, memory_order_release);
}
