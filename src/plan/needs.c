#include "plan/needs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/units.h"
#include "host/capacity.h"
#include "plan/backends.h"
#include "plan/placement.h"
#include "plan/shape.h"
#include "plan/targets.h"

/* Generous round figures for what is not worth adding up exactly. */
#define PROGRAM_BYTES (16 * MIB)
#define THREAD_BYTES (96 * KIB)  /* the used part of its stack, and the kernel's share */
#define LANE_BYTES (16 * KIB)    /* its state, coarse series and row in the result */
#define SLOT_BYTES UINT64_C(512) /* with its entries in the ring */
#define UNUSED_STACK_BYTES (192 * KIB)
#define REPLAY_BYTES (6 * MIB) /* the ring, the window that orders requests, and the reader */

static uint64_t directions_of(const struct target_spec *target)
{
    if (target_has_scenarios(target))
        return (target->files.ops >> OP_READ & 1) + (target->files.ops >> OP_WRITE & 1);
    return (target->block.write_percent > 0 ? 1U : 0U) +
           (target->block.write_percent < 100 ? 1U : 0U);
}

static uint64_t timed_ops_of(const struct target_spec *target)
{
    if (target_has_scenarios(target))
        return (uint64_t)__builtin_popcount(target->files.ops) + target->files.scenario_count;
    /* FlushEvery brings flushes and commits. */
    return directions_of(target) + (target->block.flush_every > 0 ? 2U : target->replay.flushes) +
           (target->block.trim_percent > 0);
}

static uint64_t histogram_bytes(const struct span_spec *span, const struct target_spec *target)
{
    uint64_t count = timed_ops_of(target);

    if (target_is_open_loop(target))
        count *= 2;
    return span->measure_latency ? count * sizeof(struct histogram) : 0;
}

static uint64_t lane_bytes(const struct span_spec *span, const struct target_spec *target)
{
    /* Flushes, commits and all that scenarios do have coarse series too. */
    uint64_t more_series = target_has_scenarios(target)    ? timed_ops_of(target)
                           : target->block.flush_every > 0 ? 2
                                                           : 0;
    uint64_t coarse_bytes = sizeof(struct tally) * more_series * COARSE_BUCKETS;
    /* The series of -D is held twice while it is collected. */
    uint64_t series_bytes = multiply_capped(shape_series_buckets(span),
                                            2 * directions_of(target) * sizeof(struct tally));

    return add_capped(series_bytes, LANE_BYTES + coarse_bytes + histogram_bytes(span, target));
}

/* What is mapped and hardly touched counts only against ulimit -v: most of each stack, and the
 * second set of histograms, for requests that the end of the window cuts off. */
static uint64_t address_space_beyond_memory(const struct span_spec *span)
{
    uint64_t bytes = shape_threads(span) * UNUSED_STACK_BYTES;
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return 0;
    for (size_t i = 0; i < span->target_count; i++)
        bytes += histogram_bytes(span, &span->targets[i]) *
                 shape_target_threads(span, &span->targets[i]);
    return bytes;
}

static wide_t scenario_memory(const struct span_spec *span, const struct target_spec *target,
                              uint32_t rank_count)
{
    const struct files_spec *files = &target->files;
    uint64_t block =
        round_up(files_request_bytes(files, target->block.block_bytes), BUFFER_ALIGN_BYTES);
    wide_t bytes =
        (wide_t)(lane_bytes(span, target) + directions_of(target) * block) * target->threads.count +
        (wide_t)target->pace.users * sizeof(uint64_t) +
        (target_writes(target) ? target->data.source_bytes : 0);

    for (const struct set_spec *set = files->sets; set < files->sets + files->set_count; set++)
        bytes += population_bytes(set, divide_up(set->count, rank_count), BUFFER_ALIGN_BYTES,
                                  target->data.verify);
    return bytes;
}

static uint64_t memory_needed(const struct span_spec *span, uint32_t rank_count)
{
    wide_t bytes =
        PROGRAM_BYTES + shape_threads(span) * THREAD_BYTES + address_space_beyond_memory(span);
    uint64_t largest_block = 0;

    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];

        if (target_has_scenarios(target)) {
            bytes += scenario_memory(span, target, rank_count);
            continue;
        }

        uint64_t block = round_up(target->block.block_bytes, BUFFER_ALIGN_BYTES);
        enum content_kind content = targets_content_kind(span, target);
        unsigned slot_buffers =
            (target->block.write_percent < 100 || content == CONTENT_FRESH) +
            (target->block.write_percent > 0 && content == CONTENT_SCRAMBLED ? 1U : 0);
        wide_t per_thread = lane_bytes(span, target);

        /* The slots of a shared queue suit the largest block of its targets. */
        for (uint32_t next = target->threads.is_guest ? 0 : target->threads.next_sharer; next;
             next = span->targets[next].threads.next_sharer)
            block =
                max_u64(block, round_up(span->targets[next].block.block_bytes, BUFFER_ALIGN_BYTES));
        if (slot_buffers == 0 && target_shares_queue(target))
            slot_buffers = 1;

        if (!shape_is_pooled(span) && !target->threads.is_guest)
            per_thread +=
                (wide_t)target->threads.request_count * (SLOT_BYTES + slot_buffers * block);
        if (target->block.write_percent > 0 && content <= CONTENT_ZERO && !target->threads.is_guest)
            per_thread += block;
        per_thread += target_replays(target) ? REPLAY_BYTES : 0;
        bytes += per_thread * shape_target_threads(span, target) +
                 (wide_t)target->pace.users * sizeof(uint64_t);
        if (target->block.write_percent > 0)
            bytes += target->data.repeated_hex ? block : target->data.source_bytes;
        if (target->data.verify)
            bytes +=
                (wide_t)(target->place.file_bytes / targets_verify_unit(target)) * sizeof(uint64_t);
        largest_block = max_u64(largest_block, slot_buffers ? block : 0);
    }
    if (shape_is_pooled(span))
        bytes += (wide_t)span->thread_count * span->request_count * (SLOT_BYTES + largest_block);
    return bytes > UINT64_MAX ? UINT64_MAX : (uint64_t)bytes;
}

/* What the back ends take from the machine. */
struct queues {
    uint64_t descriptors;
    uint64_t aio_slots;
};

static bool add_up_queues(const struct span_spec *span, struct queues *queues, struct error *err)
{
    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];
        uint64_t threads = span->thread_count ? span->thread_count : target_own_threads(target);
        uint64_t slots = target->access.mapped || target_has_scenarios(target)
                             ? 0
                             : shape_thread_slots(span, target);
        int denied;

        if (slots == 0 || !shape_queues(span, target, slots))
            continue;

        const struct backend_ops *backend = backends_for_queues(span, target, &denied, err);
        if (!backend)
            return false;
        if (span->thread_count > 0)
            *queues = (struct queues){ 0 }; /* the same threads serve every target */
        queues->descriptors += backend->takes_descriptor ? threads : 0;
        queues->aio_slots += backend->takes_aio_slots ? threads * slots : 0;
    }
    return true;
}

/* Only the rows that are written take memory, so the share can be generous. */
size_t plan_log_rows(const struct span_spec *span, uint32_t rank_count)
{
    uint64_t lanes = 0;

    for (size_t i = 0; i < span->target_count; i++)
        if (target_has_log(&span->targets[i]))
            lanes += shape_target_threads(span, &span->targets[i]);
    if (lanes == 0)
        return 0;

    uint64_t free_bytes = min_u64(capacity_memory("").bytes, TIB);

    free_bytes -= min_u64(free_bytes, memory_needed(span, rank_count));
    return max_u64(free_bytes / 4 / lanes / sizeof(struct log_row), 1);
}

bool plan_check_memory(uint64_t bytes, const char *for_what, struct error *err)
{
    /* A batch checks up to 100,000 points in a row, and reading the limits takes a while. */
    static struct memory_room room;
    static uint64_t stale_ns;

    if (clock_now_ns() >= stale_ns) {
        room = capacity_memory("");
        stale_ns = clock_now_ns() + 100 * NS_PER_MS;
    }
    if (bytes <= room.bytes)
        return true;
    return error_set(err, "not enough memory: the run needs %s for %s, and %s leaves %s",
                     units_size(bytes).text, for_what, room.limit, units_size(room.bytes).text);
}

uint64_t plan_allow_descriptors(uint64_t wanted)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return wanted;

    struct rlimit raised = { min_u64(wanted, limit.rlim_max), limit.rlim_max };
    return raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0
               ? raised.rlim_cur
               : limit.rlim_cur;
}

bool plan_check(const struct span_spec *span, const struct topology *topology, uint32_t rank_count,
                struct plan_needs *needs, struct error *err)
{
    struct queues queues = { 0 };
    struct placement placement;

    *needs = (struct plan_needs){ memory_needed(span, rank_count), shape_threads(span),
                                  span->target_count + SPARE_DESCRIPTORS };

    if (rank_count > 1 && span_has_logs(span))
        return error_input(err,
                           "a Log cannot be written by several ranks; leave it out, and use -D "
                           "for the figures over time");

    bool placed = placement_choose(&placement, span, topology, err);
    free(placement.cpus);
    if (!placed)
        return false;
    for (size_t i = 0; i < span->target_count; i++)
        if (!targets_check(&span->targets[i], rank_count, err))
            return false;
    if (!add_up_queues(span, &queues, err))
        return false;
    needs->descriptors += queues.descriptors;
    if (!plan_check_memory(needs->memory_bytes,
                           span_has_scenarios(span) ? "the Count of its file sets, and its threads"
                                                    : "its threads, buffers, histograms and series",
                           err))
        return false;

    uint64_t most_descriptors = plan_allow_descriptors(needs->descriptors);
    if (needs->descriptors > most_descriptors)
        return error_set(err,
                         "not enough file descriptors: the run needs %" PRIu64
                         " (one for each target and each io_uring thread), and the limit "
                         "(ulimit -n) is %" PRIu64,
                         needs->descriptors, most_descriptors);

    uint64_t free_slots = queues.aio_slots ? capacity_aio_slots("") : UINT64_MAX;
    if (queues.aio_slots > free_slots)
        return error_set(err,
                         "not enough AIO slots: libaio needs %" PRIu64
                         " (one for each outstanding I/O), and fs.aio-max-nr leaves %" PRIu64,
                         queues.aio_slots, free_slots);
    return true;
}
