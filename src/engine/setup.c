/* Gives a worker all that it will need, so that its loop allocates nothing. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "engine/worker.h"
#include "host/topology.h"

#define FLUSH_PIECE_BYTES (64 * MIB)

static const struct target_plan *target_of(const struct engine_plan *plan,
                                           const struct worker_plan *worker, uint32_t lane)
{
    return &plan->targets[worker->lanes[lane].target];
}

static bool issues(const struct target_plan *target, enum operation op)
{
    const struct workload *workload = &target->workload;

    switch (op) {
    case OP_READ:
        return workload->write_percent < 100;
    case OP_WRITE:
        return workload->write_percent > 0;
    case OP_FLUSH:
    case OP_COMMIT:
        return target->flush_every > 0;
    default:
        return workload->trim_percent > 0;
    }
}

unsigned target_plan_serial_ops(const struct target_plan *target, const struct backend_ops *backend)
{
    if (!backend || !backend->serial_file_changes || target->file.is_device || target->file.mapping)
        return 0;
    return (target->cached && issues(target, OP_WRITE) ? 1U << OP_WRITE : 0) |
           (issues(target, OP_TRIM) ? 1U << OP_TRIM : 0);
}

static size_t padded_block_bytes(const struct target_plan *target)
{
    return round_up(target->workload.block_bytes, BUFFER_ALIGN_BYTES);
}

/* A worker's buffers are those of its slots, which take reads and fresh data, followed by one
 * block of each fixed pattern, which all writes of that pattern share. */
static size_t slot_bytes(const struct target_plan *target)
{
    return issues(target, OP_READ) || target->content.kind == CONTENT_FRESH
               ? padded_block_bytes(target)
               : 0;
}

static size_t pooled_slot_bytes(const struct engine_plan *plan, const struct worker_plan *worker)
{
    size_t bytes = 0;

    for (uint32_t i = 0; i < worker->lane_count; i++)
        bytes = max_u64(bytes, slot_bytes(target_of(plan, worker, i)));
    return bytes;
}

static size_t pattern_bytes(const struct engine_plan *plan, const struct worker_plan *worker,
                            enum content_kind kind)
{
    size_t bytes = 0;

    for (uint32_t i = 0; i < worker->lane_count; i++) {
        const struct target_plan *target = target_of(plan, worker, i);

        if (issues(target, OP_WRITE) && target->content.kind == kind)
            bytes = max_u64(bytes, padded_block_bytes(target));
    }
    return bytes;
}

uint32_t worker_plan_slots(const struct engine_plan *plan, const struct worker_plan *worker)
{
    uint32_t slots = worker->pooled_slots;

    for (uint32_t i = 0; i < worker->lane_count && !worker->pooled_slots; i++)
        slots += target_of(plan, worker, i)->slots;
    return slots;
}

size_t worker_plan_buffer_bytes(const struct engine_plan *plan, const struct worker_plan *worker)
{
    size_t bytes = worker->pooled_slots * pooled_slot_bytes(plan, worker);

    for (uint32_t i = 0; i < worker->lane_count && !worker->pooled_slots; i++)
        bytes += target_of(plan, worker, i)->slots * slot_bytes(target_of(plan, worker, i));
    return bytes + pattern_bytes(plan, worker, CONTENT_COUNTING) +
           pattern_bytes(plan, worker, CONTENT_ZERO);
}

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

static void set_up_meter(struct meter *meter, const struct engine_plan *plan,
                         const struct target_plan *target)
{
    meter->open_loop = pace_is_open_loop(target->pace.kind);
    for (enum operation op = OP_READ; op <= OP_WRITE; op++) {
        if (!issues(target, op))
            continue;
        series_init(&meter->coarse[op], plan->coarse_width_ns, COARSE_BUCKETS);
        if (plan->series_width_ns > 0)
            series_init(&meter->series[op], plan->series_width_ns, plan->series_buckets);
    }
    if (issues(target, OP_TRIM))
        series_init(&meter->coarse[OP_TRIM], plan->coarse_width_ns, COARSE_BUCKETS);
}

static void set_up_lane(struct worker *worker, uint32_t number)
{
    const struct lane_plan *plan = &worker->plan->lanes[number];
    const struct target_plan *target = &worker->engine_plan->targets[plan->target];
    struct lane *lane = &worker->lanes[number];
    uint64_t seed = rng_derive(worker->plan->seed, plan->target);
    struct pace pace = target->pace;

    lane->target = target;
    lane->number = number;
    lane->file = target->file;
    if (plan->has_own_fd)
        lane->file.fd = plan->own_fd;
    lane->backend = target->file.mapping ? &backend_mapped : worker->backend;
    lane->weight_end = (number ? lane[-1].weight_end : 0) + plan->weight;
    if (target->workload.passes > 0 || target->read_back)
        lane->progress = &worker->control->targets[plan->target];
    if (target->read_back)
        lane->read_back_offset = target->ledger->start_offset;
    lane->plain = pace.kind == PACE_NONE && !target->flush_every && !lane->progress &&
                  !target->ledger && !target->workload.parallel;

    lane->serial_ops = target_plan_serial_ops(target, lane->backend);
    lane->holds_back = lane->serial_ops && worker->engine_plan->histograms;
    worker->batches_cached |= target->cached && worker->plan->batch > 1;
    worker->may_queue |= worker->batches_cached || (lane->serial_ops && !lane->holds_back);
    pace.turn += plan->thread * target->turn_step;
    stream_init(&lane->stream, &target->workload, plan->thread, rng_derive(seed, 0));
    pacer_init(&lane->pacer, &pace, rng_derive(seed, 1));
    payload_init(&lane->payload, &target->content, rng_derive(seed, 2), rng_fresh_seed());
    set_up_meter(&lane->meter, worker->engine_plan, target);
}

/* Hands out histograms from `pool`, or only counts them if it is NULL. */
static size_t deal_histograms(struct worker *worker, struct histogram *pool)
{
    size_t count = 0;

    for (uint32_t i = 0; i < worker->plan->lane_count; i++) {
        struct meter *meter = &worker->lanes[i].meter;

        for (enum operation op = OP_READ; op < OP_COUNT; op++) {
            if (!issues(worker->lanes[i].target, op))
                continue;
            if (pool) {
                meter->service[op].histogram = &pool[count];
                meter->late_service[op].histogram = &pool[count + 1];
            }
            if (pool && meter->open_loop) {
                meter->response[op].histogram = &pool[count + 2];
                meter->late_response[op].histogram = &pool[count + 3];
            }
            count += meter->open_loop ? 4 : 2;
        }
    }
    return count;
}

/* Mapped rather than allocated: only the few pages that latencies fall on ever take memory. */
static bool set_up_histograms(struct worker *worker, struct error *err)
{
    if (!worker->engine_plan->histograms)
        return true;
    if (!region_map(&worker->histograms, deal_histograms(worker, NULL) * sizeof(struct histogram),
                    0))
        return error_system(err, errno, "cannot allocate latency histograms");
    madvise(worker->histograms.start, worker->histograms.bytes, MADV_NOHUGEPAGE);
    deal_histograms(worker, (struct histogram *)(void *)worker->histograms.start);
    return true;
}

/* Returns the first buffer byte that the slots do not use. */
static char *set_up_slots(struct worker *worker, char *buffer)
{
    const struct worker_plan *plan = worker->plan;
    uint32_t group_count = plan->pooled_slots ? 1 : plan->lane_count;
    struct slot *slot = worker->slots;

    worker->groups = memory_zeroed(group_count, sizeof *worker->groups);
    for (uint32_t i = 0; i < group_count; i++) {
        struct group *group = &worker->groups[i];
        struct lane *lane = plan->pooled_slots ? NULL : &worker->lanes[i];
        uint32_t count = lane ? lane->target->slots : plan->pooled_slots;
        size_t bytes =
            lane ? slot_bytes(lane->target) : pooled_slot_bytes(worker->engine_plan, plan);

        *group =
            (struct group){ slot, slot + count - 1, lane, i + 1 < group_count ? group + 1 : NULL };
        for (; count > 0; count--, slot++, buffer += bytes) {
            slot->request.slot = (uint32_t)(slot - worker->slots);
            slot->next = count > 1 ? slot + 1 : NULL;
            slot->buffer = buffer;
            slot->group = group;
            slot->cursor = lane ? lane->stream.cursor : 0;
        }
    }
    worker->first_ready = worker->groups;
    worker->last_ready = &worker->groups[group_count - 1];
    worker->ready_count = group_count;
    return buffer;
}

static void set_up_patterns(struct worker *worker, char *counting)
{
    size_t counting_bytes = pattern_bytes(worker->engine_plan, worker->plan, CONTENT_COUNTING);

    payload_fill_counting(counting, counting_bytes);
    for (uint32_t i = 0; i < worker->plan->lane_count; i++) {
        struct lane *lane = &worker->lanes[i];

        if (lane->target->content.kind == CONTENT_COUNTING)
            lane->fixed_data = counting;
        else if (lane->target->content.kind == CONTENT_ZERO)
            lane->fixed_data = counting + counting_bytes;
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
        .buffers = worker->engine_plan->register_buffers ? buffers : NULL,
        .buffer_bytes = buffer_bytes,
        .context = worker->engine_plan->backend_context,
    };
    worker->queue = worker->backend->open(&setup, err);
    free(fds);
    if (worker->queue)
        worker->simulated_now_ns = worker->backend->now_ns;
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

/* In pieces, so that the watchdog can tell a large cache from a hung disk. Returns 0 or an errno.
 */
static int flush_watched(struct worker *worker, const struct target_plan *target)
{
    const unsigned fully =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    const struct ledger *ledger = target->ledger;

    for (uint64_t done = 0; done < ledger->length_bytes; done += FLUSH_PIECE_BYTES) {
        if (atomic_load(&worker->control->abandon))
            return 0;
        atomic_store(&worker->flushing_since_ns, clock_now_ns());
        /* The kernel tells of a failed write only once, so it cannot be left to the fdatasync. */
        if (sync_file_range(target->file.fd, (off_t)(ledger->start_offset + done),
                            (off_t)FLUSH_PIECE_BYTES, fully) != 0 &&
            errno != ENOSYS)
            return errno;
    }
    atomic_store(&worker->flushing_since_ns, clock_now_ns());
    return fdatasync(target->file.fd) == 0 ? 0 : errno;
}

/* A read-back is to see what the storage holds, not the page cache. */
static bool leave_cache(struct worker *worker, const struct target_plan *target, struct error *err)
{
    int failure = flush_watched(worker, target);

    atomic_store(&worker->flushing_since_ns, 0);
    if (failure != 0)
        return error_system(err, failure, "%s: flush before verifying failed", target->path);
    /* All of it: the kernel keeps a page, or a run of them, that is only partly in a range. */
    posix_fadvise(target->file.fd, 0, 0, POSIX_FADV_DONTNEED);
    return true;
}

static bool set_up(struct worker *worker, bool *backend_refused, struct error *err)
{
    const struct engine_plan *engine_plan = worker->engine_plan;
    const struct worker_plan *plan = worker->plan;
    size_t buffer_bytes = max_u64(worker_plan_buffer_bytes(engine_plan, plan), BUFFER_ALIGN_BYTES);

    if (plan->cpu >= 0 && !topology_bind(engine_plan->topology, (uint32_t)plan->cpu, err))
        return false;
    prctl(PR_SET_TIMERSLACK, 1); /* by default a timer may fire 50 µs late */

    worker->backend = plan->backend;
    worker->pool_rng = rng_seeded(rng_derive(plan->seed, UINT64_MAX));
    worker->slot_count = worker_plan_slots(engine_plan, plan);
    worker->completion_limit =
        engine_plan->completion_depth
            ? (uint32_t)min_u64(engine_plan->completion_depth, worker->slot_count)
            : worker->slot_count;
    worker->completions = memory_zeroed(worker->completion_limit, sizeof *worker->completions);
    worker->slots = memory_zeroed(worker->slot_count, sizeof *worker->slots);
    worker->lanes = memory_zeroed(plan->lane_count, sizeof *worker->lanes);
    for (uint32_t i = 0; i < plan->lane_count; i++) {
        set_up_lane(worker, i);
        if (worker->lanes[i].target->read_back &&
            !leave_cache(worker, worker->lanes[i].target, err))
            return false;
    }
    if (!set_up_priority(worker, err) || !set_up_histograms(worker, err))
        return false;

    char *buffers = map_buffers(worker, buffer_bytes);
    if (!buffers)
        return error_system(err, errno, "cannot allocate %s of I/O buffers",
                            units_size(buffer_bytes).text);
    set_up_patterns(worker, set_up_slots(worker, buffers));
    *backend_refused = !open_backend(worker, buffers, buffer_bytes, err);
    return !*backend_refused;
}

bool worker_set_up(struct worker *worker)
{
    bool backend_refused = false;
    struct error err;

    if (set_up(worker, &backend_refused, &err))
        return true;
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
        pacer_free(&worker->lanes[i].pacer);
        meter_free(&worker->lanes[i].meter);
    }
    free(worker->lanes);
    free(worker->groups);
    free(worker->slots);
    free(worker->completions);
}
