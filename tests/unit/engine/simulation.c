#include "unit/engine/simulation.h"

#include <errno.h>
#include <stdlib.h>

#include "support/test.h"

enum { MOST_SLOTS = 1024 };

struct pending {
    uint64_t done_ns;
    struct io_completion completion;
};

static struct disk {
    struct simulation *simulation;
    uint64_t now_ns, last_arrival_ns, arrivals;
    uint64_t channel_free_ns[MOST_SLOTS];
    struct pending queue[MOST_SLOTS]; /* a ring: with one service time, requests end in order */
    uint64_t head, tail;
    uint32_t staged;
} disk;

static void *disk_open(const struct backend_setup *setup, struct error *err)
{
    (void)setup;
    (void)err;
    return &disk;
}

static void disk_stage(void *queue, const struct io_request *request)
{
    struct simulation *simulation = ((struct disk *)queue)->simulation;
    uint64_t *channel =
        &disk.channel_free_ns[disk.arrivals %
                              (simulation->channels ? simulation->channels : MOST_SLOTS)];
    uint64_t done_ns = max_u64(*channel, disk.now_ns) + simulation->service_ns;
    int32_t result = request->op <= OP_WRITE ? (int32_t)request->bytes : 0;
    bool fails = simulation->failing_ops >> request->op & 1 ||
                 (simulation->fail_request > 0 &&
                  disk.arrivals + 1 - simulation->fail_request <= simulation->more_failures);

    if (done_ns >= SIMULATED_ORIGIN_NS + simulation->stall_from_ns)
        done_ns = max_u64(done_ns, SIMULATED_ORIGIN_NS + simulation->stall_until_ns);
    if (disk.arrivals++ > 0) {
        simulation->least_gap_ns =
            min_u64(simulation->least_gap_ns, disk.now_ns - disk.last_arrival_ns);
        simulation->most_gap_ns =
            max_u64(simulation->most_gap_ns, disk.now_ns - disk.last_arrival_ns);
    }
    disk.last_arrival_ns = disk.now_ns;
    *channel = done_ns;
    disk.queue[disk.tail++ % MOST_SLOTS] =
        (struct pending){ done_ns, { request->slot, fails ? -EIO : result } };
    simulation->requests[request->op]++;
    simulation->most_in_flight =
        (uint32_t)max_u64(simulation->most_in_flight, disk.tail - disk.head);
    simulation->largest_batch = (uint32_t)max_u64(simulation->largest_batch, ++disk.staged);
}

static int disk_exchange(void *queue, uint64_t wait_ns, struct io_completion *done, uint32_t most)
{
    uint64_t first_ns = disk.queue[disk.head % MOST_SLOTS].done_ns;
    uint32_t count = 0;

    (void)queue;
    disk.staged = 0;
    disk.now_ns = max_u64(disk.now_ns, min_u64(first_ns, add_capped(disk.now_ns, wait_ns)));
    while (count < most && disk.head < disk.tail &&
           disk.queue[disk.head % MOST_SLOTS].done_ns <= disk.now_ns)
        done[count++] = disk.queue[disk.head++ % MOST_SLOTS].completion;
    return (int)count;
}

static void disk_close(void *queue)
{
    (void)queue;
}

static int32_t disk_perform(const struct io_request *request)
{
    struct io_completion done = { 0 };

    disk_stage(&disk, request);
    disk_exchange(&disk, TIME_NEVER, &done, 1);
    return done.result;
}

static uint64_t disk_now_ns(void)
{
    return disk.now_ns;
}

static void disk_sleep_until(uint64_t when_ns)
{
    disk.now_ns = max_u64(disk.now_ns, when_ns);
}

static const struct simulated_clock disk_clock = { disk_now_ns, disk_sleep_until };
static const struct backend_ops performing = { .name = "simulated", .perform = disk_perform };
static const struct backend_ops queueing = {
    .name = "simulated",
    .open = disk_open,
    .stage = disk_stage,
    .exchange = disk_exchange,
    .close = disk_close,
};

void finish_engine(struct engine *engine, struct outcome *outcome)
{
    struct engine_state state;

    do
        state = engine_wait(engine, TIME_NEVER);
    while (!state.drained);
    if (state.failure)
        outcome->error = *state.failure;
    engine_collect(engine, outcome);
    engine_free(engine);
}

struct outcome simulate(struct simulation *simulation)
{
    struct pattern_progress progress = { 0 };
    struct pattern *pattern = &simulation->block.pattern;
    struct target_plan targets[] = { simulation->target, simulation->second };
    uint32_t count = simulation->second.slots > 0 ? 2 : 1;
    struct lane_plan lanes[] = { { .target = 0, .weight = 1 }, { .target = 1, .weight = 1 } };
    struct worker_plan worker = { .cpu = -1,
                                  .lanes = lanes,
                                  .lane_count = count,
                                  .backend = simulation->synchronous ? &performing : &queueing,
                                  .batch = simulation->batch ? simulation->batch : 1 };
    struct engine_plan plan = { .targets = targets,
                                .target_count = count,
                                .workers = &worker,
                                .worker_count = 1,
                                .clock = &disk_clock,
                                .meters = { .histograms = true,
                                            .coarse_width_ns = 100 * NS_PER_MS,
                                            .fine_width_ns = 750 * NS_PER_MS,
                                            .fine_buckets = 4096 },
                                .count_waits = true };
    struct outcome outcome = { .targets = memory_zeroed(count, sizeof(struct outcome_target)),
                               .target_count = count };

    disk = (struct disk){ .simulation = simulation, .now_ns = 1 };
    simulation->least_gap_ns = UINT64_MAX;
    pattern->block_bytes = pattern->align_bytes = 4096;
    pattern->length_bytes = pattern->length_bytes ? pattern->length_bytes : GIB;
    pattern->shared = &progress;
    block_workload_init(&simulation->block);
    for (uint32_t i = 0; i < count; i++) {
        targets[i].path = "disk";
        targets[i].pace.sharers = 1;
        if (!targets[i].workload)
            targets[i].workload = &simulation->block.base;
    }

    struct engine *engine = engine_start(&plan);
    engine_set_window(engine, SIMULATED_ORIGIN_NS + simulation->warmup_ns, simulation->duration_ns,
                      simulation->cooldown_ns);
    engine_release(engine, SIMULATED_ORIGIN_NS);
    finish_engine(engine, &outcome);
    pattern->shared = NULL;
    return outcome;
}
