#include "engine/setup.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/memory.h"
#include "base/thread.h"
#include "base/units.h"
#include "engine/outage.h"
#include "host/topology.h"

static char *map_large_buffers(struct worker *worker, size_t bytes)
{
    size_t page_bytes = worker->engine_plan->large_page_bytes;

    if (page_bytes > 0 && region_map(&worker->buffers, round_up(bytes, page_bytes), MAP_HUGETLB))
        return worker->buffers.start;
    worker->large_pages_missed = true;
    page_bytes = max_u64(worker->engine_plan->transparent_page_bytes, BUFFER_ALIGN_BYTES);
    bytes = round_up(bytes, page_bytes);
    if (!region_map(&worker->buffers, bytes + page_bytes, 0))
        return NULL;

    char *aligned = worker->buffers.start + -(uintptr_t)worker->buffers.start % page_bytes;

    madvise(aligned, bytes, MADV_HUGEPAGE);
    return aligned;
}

static char *map_buffers(struct worker *worker, size_t bytes)
{
    bool large = false;

    for (uint32_t i = 0; i < worker->plan->lane_count; i++)
        large |= worker->lanes[i].target->large_pages;

    char *start = NULL;
    if (large)
        start = map_large_buffers(worker, bytes);
    else if (region_map(&worker->buffers, bytes, 0))
        start = worker->buffers.start;
    /* A first touch later would be timed as I/O, and untouched zeros are all the same page. */
    for (size_t at = 0; start && at < bytes; at += BUFFER_ALIGN_BYTES)
        start[at] = 0;
    return start;
}

static void set_up_lane(struct worker *worker, uint32_t number)
{
    const struct lane_plan *plan = &worker->plan->lanes[number];
    const struct target_plan *target = &worker->engine_plan->targets[plan->target];
    struct lane *lane = &worker->lanes[number];

    lane->target = target;
    lane->number = number;
    lane->file = target->file;
    if (plan->has_own_fd)
        lane->file.fd = plan->own_fd;
    lane->backend = target->backend ? target->backend : worker->backend;
    lane->weight_end = (number ? lane[-1].weight_end : 0) + plan->weight;
    if (target->workload->finite ||
        ((target->workload->upkeep.flushes_at_end || target->writers) && target->duration_ns > 0))
        lane->progress = &worker->control->targets[plan->target];
    lane->stays_open = lane->progress && worker->plan->lane_count == 1 && !target->backend &&
                       target->pace.kind == PACE_NONE && !throttle_is_set(&target->throttle) &&
                       target->on_error == ON_ERROR_STOP;
    if (target->on_error == ON_ERROR_CONTINUE && pace_is_open_loop(target->pace.kind) &&
        target->pace.kind != PACE_OWN)
        lane->owed_ns = memory_zeroed(target->slots, sizeof *lane->owed_ns);
    lane->blocking_ops = worker->plan->blocking ? ~(1U << OP_READ | 1U << OP_WRITE) : 0;
    lane->serial_ops = target_plan_serial_ops(target, lane->backend);
    /* Only by looking at once can it be told which cached requests waited for others. */
    if (target->cached)
        worker->lookaside_limit = worker->completion_limit;
    lane->holds_back = lane->serial_ops && worker->engine_plan->meters.histograms;
    worker->batches_cached |= target->cached && worker->plan->batch > 1;
    worker->may_queue |= worker->batches_cached || (lane->serial_ops && !lane->holds_back);
}

static size_t histograms_of(const struct worker *worker, const struct lane *lane)
{
    return meter_histograms(&worker->engine_plan->meters, lane->target->workload,
                            pace_is_open_loop(lane->target->pace.kind));
}

/* Histograms are mapped, not allocated: only the few pages that latencies fall on take memory. */
static bool set_up_meters(struct worker *worker, struct error *err)
{
    const struct lane *end = worker->lanes + worker->plan->lane_count;
    size_t count = 0;

    for (const struct lane *lane = worker->lanes; lane < end; lane++)
        count += histograms_of(worker, lane);
    if (count > 0) {
        if (!region_map(&worker->histograms, count * sizeof(struct histogram), 0))
            return error_system(err, errno, "cannot allocate latency histograms");
        madvise(worker->histograms.start, worker->histograms.bytes, MADV_NOHUGEPAGE);
    }

    struct histogram *next = (struct histogram *)(void *)worker->histograms.start;

    for (struct lane *lane = worker->lanes; lane < end; lane++) {
        meter_init(&lane->meter, &worker->engine_plan->meters, lane->target->workload,
                   pace_is_open_loop(lane->target->pace.kind), next);
        if (next)
            next += histograms_of(worker, lane);
        if (!io_log_open(&lane->meter.log, &lane->target->log))
            return error_system(err, errno, "cannot allocate the log of %s; lower its MostRows",
                                lane->target->path);
        lane->logs_each = io_log_takes_each(&lane->target->log);
    }
    return true;
}

/* Returns the first buffer byte that the slots do not use. */
static char *set_up_slots(struct worker *worker, char *buffer)
{
    const struct worker_plan *plan = worker->plan;
    uint32_t group_count = plan->pooled_slots ? 1 : plan->lane_count;
    struct slot *slot = worker->slots;
    struct noise noise;

    noise_seed(&noise, rng_fresh_seed());
    worker->groups = memory_zeroed(group_count, sizeof *worker->groups);
    for (uint32_t i = 0; i < group_count; i++) {
        struct group *group = &worker->groups[i];
        struct lane *lane = plan->pooled_slots ? NULL : &worker->lanes[i];
        uint32_t count = lane ? lane->target->slots : plan->pooled_slots;
        size_t bytes = worker_plan_slot_bytes(worker->engine_plan, plan, i);
        size_t noise_bytes = worker_plan_noise_bytes(worker->engine_plan, plan, i);

        if (lane)
            lane->first_slot = slot;
        *group = (struct group){ .idle = slot,
                                 .last_idle = slot + count - 1,
                                 .lane = lane,
                                 .next = i + 1 < group_count ? group + 1 : NULL };
        for (; count > 0; count--, slot++, buffer += bytes) {
            slot->work.request.slot = (uint32_t)(slot - worker->slots);
            slot->next = count > 1 ? slot + 1 : NULL;
            slot->work.buffer = buffer;
            slot->work.noise = buffer + bytes - noise_bytes;
            noise_fill(&noise, slot->work.noise, noise_bytes);
            slot->work.chain_op = NO_CHAIN;
            slot->group = group;
        }
    }
    worker->first_ready = worker->groups;
    worker->last_ready = &worker->groups[group_count - 1];
    worker->ready_count = group_count;
    return buffer;
}

/* `contents` is the room for the fixed contents, and holds zeros. */
static void open_lanes(struct worker *worker, char *contents)
{
    size_t counting_bytes =
        worker_plan_content_bytes(worker->engine_plan, worker->plan, CONTENT_COUNTING);

    payload_fill_counting(contents, counting_bytes);
    for (uint32_t i = 0; i < worker->plan->lane_count; i++) {
        const struct lane_plan *plan = &worker->plan->lanes[i];
        struct lane *lane = &worker->lanes[i];
        const struct workload *workload = lane->target->workload;
        uint64_t seed = rng_derive(worker->plan->seed, plan->target);
        struct lane_setup setup = { .path = lane->target->path,
                                    .thread = plan->thread,
                                    .seed = rng_derive(seed, 0),
                                    .data_seed = rng_derive(seed, 2) };
        struct pace pace = lane->target->pace;

        if (workload->content.kind == CONTENT_COUNTING)
            setup.fixed_data = contents;
        else if (workload->content.kind == CONTENT_ZERO)
            setup.fixed_data = contents + counting_bytes;
        if (i > 0 && worker->plan->turns.length > 0)
            setup.previous = lane[-1].own;
        lane->own = workload->kind->open(workload, &setup);
        lane->inlined = workload->kind->plain ? workload->kind->plain(lane->own) : NULL;
        lane->plain = lane->inlined && target_plan_runs_freely(lane->target) && !lane->logs_each;
        pace.turn += plan->thread * lane->target->turn_step;
        lane->shared_pacer = worker->control->targets[plan->target].pacer;
        if (lane->shared_pacer)
            pacer_init_single(&lane->pacer);
        else
            pacer_init(&lane->pacer, &pace, rng_derive(seed, 1));
    }
}

static bool open_backend(struct worker *worker, char *buffers, size_t buffer_bytes,
                         struct error *err)
{
    if (!worker->backend || !worker->backend->open)
        return true;

    int *fds = memory_zeroed(worker->plan->lane_count, sizeof *fds);
    for (uint32_t i = 0; i < worker->plan->lane_count; i++)
        fds[i] = worker->lanes[i].file.fd;

    struct backend_setup setup = {
        .slots = worker->slot_count,
        .fds = fds,
        .fd_count = worker->plan->lane_count,
        .fds_may_change = worker->lanes->target->on_error == ON_ERROR_CONTINUE,
        .buffers = worker->engine_plan->register_buffers ? buffers : NULL,
        .buffer_bytes = buffer_bytes,
        .options = worker->plan->options,
    };
    worker->queue = worker->backend->open(&setup, err);
    free(fds);
    return worker->queue != NULL;
}

/* Queued requests carry their own priority. If the lanes agree the thread takes it too, for what
 * the kernel does on its behalf. */
static bool set_up_priority(const struct worker *worker, struct error *err)
{
    uint16_t priority = worker->lanes[0].target->file.priority;

    for (uint32_t i = 1; i < worker->plan->lane_count; i++)
        if (worker->lanes[i].target->file.priority != priority)
            return true;

    int result = backend_use_priority(priority);
    return result == 0 || error_system(err, -result, "cannot set the I/O priority");
}

static bool set_up(struct worker *worker, bool *backend_refused, struct error *err)
{
    const struct engine_plan *engine_plan = worker->engine_plan;
    const struct worker_plan *plan = worker->plan;
    size_t buffer_bytes = max_u64(worker_plan_buffer_bytes(engine_plan, plan), BUFFER_ALIGN_BYTES);

    if (plan->cpu >= 0 && !topology_bind(engine_plan->topology, (uint32_t)plan->cpu, err))
        return false;
    if (plan->cpu < 0 && plan->cpus && !topology_bind_list(engine_plan->topology, plan->cpus, err))
        return false;
    prctl(PR_SET_TIMERSLACK, 1); /* by default a timer may fire 50 µs late */
    prctl(PR_SET_NAME, WORKER_THREAD_NAME);

    worker->backend = plan->backend;
    worker->clock = engine_plan->clock;
    worker->stopwatch.may_count = engine_plan->may_count;
    worker->batcher = (struct batcher){ .size = plan->batch, .most = plan->most_batch };
    worker->pool_rng = rng_seeded(rng_derive(plan->seed, UINT64_MAX));
    worker->slot_count = worker_plan_slots(engine_plan, plan);
    worker->completion_limit = (uint32_t)least_above_zero(
        plan->completion_depth ? plan->completion_depth : engine_plan->completion_depth,
        worker->slot_count);
    worker->lookaside_limit =
        plan->refill_at > 0 || plan->options.wait_for > 1 ? 0 : worker->completion_limit;
    if (plan->turns.length > 0)
        turns_init(&worker->turns, plan->turns, plan->lane_count,
                   rng_derive(plan->seed, UINT64_MAX));
    worker->completions = memory_zeroed(worker->completion_limit, sizeof *worker->completions);
    worker->slots = memory_zeroed(worker->slot_count, sizeof *worker->slots);
    worker->lanes = memory_zeroed(plan->lane_count, sizeof *worker->lanes);
    for (uint32_t i = 0; i < plan->lane_count; i++)
        set_up_lane(worker, i);
    if (!set_up_priority(worker, err) || !set_up_meters(worker, err))
        return false;

    char *buffers = map_buffers(worker, buffer_bytes);
    if (!buffers)
        return error_system(err, errno, "cannot allocate %s of I/O buffers",
                            units_size(buffer_bytes).text);
    open_lanes(worker, set_up_slots(worker, buffers));
    *backend_refused = !open_backend(worker, buffers, buffer_bytes, err);
    return !*backend_refused;
}

bool worker_set_up(struct worker *worker)
{
    bool backend_refused = false;
    struct error err;

    if (set_up(worker, &backend_refused, &err)) {
        outage_join(worker);
        return true;
    }
    control_fail(worker->control, &err, backend_refused, clock_now_ns());
    return false;
}

void worker_tear_down(struct worker *worker)
{
    if (worker->queue)
        worker->backend->close(worker->queue);
    /* The kernel may still write to the buffers of requests that never came back. */
    if (worker->in_flight == 0)
        region_unmap(&worker->buffers);
    region_unmap(&worker->histograms);
    for (uint32_t i = 0; worker->lanes && i < worker->plan->lane_count; i++) {
        struct lane *lane = &worker->lanes[i];

        if (lane->own)
            lane->target->workload->kind->close(lane->own);
        pacer_free(&lane->pacer);
        free(lane->owed_ns);
        meter_free(&lane->meter);
    }
    turns_free(&worker->turns);
    free(worker->lanes);
    free(worker->groups);
    free(worker->slots);
    free(worker->completions);
}
