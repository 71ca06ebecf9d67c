#include "profile/facts.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/noise.h"
#include "profile/paths.h"
#include "profile/points.h"
#include "profile/value.h"

static bool leaves_thread_idle(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (span->targets[i].threads.chosen_count == 0)
            return false;

    bool *busy = memory_zeroed(span->thread_count, sizeof *busy);
    uint32_t busy_count = 0;
    for (size_t i = 0; i < span->target_count; i++) {
        for (size_t j = 0; j < span->targets[i].threads.chosen_count; j++) {
            uint32_t thread = span->targets[i].threads.chosen[j].thread;

            if (thread < span->thread_count && !busy[thread]) {
                busy[thread] = true;
                busy_count++;
            }
        }
    }
    free(busy);
    return busy_count < span->thread_count;
}

static void add_up_targets(bool is[FACT_COUNT], const struct span_spec *span)
{
    uint64_t threads = 0;
    uint64_t slots = 0;

    is[ALL_MAPPED] = true;
    for (size_t i = 0; i < span->target_count; i++) {
        threads += span->targets[i].threads.count;
        slots += span->targets[i].threads.request_count;
        is[ALL_MAPPED] = is[ALL_MAPPED] && span->targets[i].access.mapped;
    }
    is[TOO_MANY_THREADS] = (is[POOL] ? span->thread_count : threads) > LIMIT_THREADS;
    is[TOO_MANY_POOL_SLOTS] =
        span->request_count > LIMIT_SLOTS || (is[POOL] && !is[POOLED_QUEUE] && slots > LIMIT_SLOTS);
    is[SEVERAL_SLOTS] = (is[POOLED_QUEUE] ? span->request_count : slots) > 1;
}

void facts_of_span(bool is[FACT_COUNT], const struct span_spec *span, const struct node *node)
{
    uint64_t backend = node_number(node, F_BACKEND);

    is[HAS_CPU_LIST] = span->affinity_count > 0;
    is[HAS_CPU_POLICY] = node_find(node, F_TRAVERSAL) != NULL;
    is[UNPINNED] = span->disable_affinity;
    is[POOL] = span->thread_count > 0;
    is[POOL_REQUESTS] = span->request_count > 0;
    is[POOLED_QUEUE] = is[POOL] && is[POOL_REQUESTS];
    is[ROUTINES] = span->completion_routines;
    is[RING] = span->io_ring;
    is[RING_OVER_100_PERCENT] = span->batch_percent > 100;
    is[OTHER_BACKEND] = backend == BACKEND_LIBAIO || backend == BACKEND_SYNC;
    is[SYNC_BACKEND] = span->backend == BACKEND_SYNC;
    is[BATCH_STATED] = node_number(node, F_SUBMIT_BATCH) > 0;
    is[BATCH_ABOVE_1] = node_number(node, F_SUBMIT_BATCH) > 1;
    is[COMPLETION_DEPTH] = span->completion_depth > 0;
    is[SEPARATION_STATED] = node_find(node, F_SEPARATION) != NULL;
    is[SEPARATED] = is[SEPARATION_STATED] && node_number(node, F_SEPARATION);
    is[SERIES_WITHOUT_INTERVAL] = span->measure_series && span->bucket_ms == 0;
    is[STEADY_STATE] = span->steady_round_ns > 0;
    is[REQUESTS_VARIED] = experiment_varies(span->experiment, F_REQUESTS);
    add_up_targets(is, span);
    is[POOL_THREAD_IDLE] = is[POOLED_QUEUE] && !is[TOO_MANY_THREADS] && leaves_thread_idle(span);
}

static void facts_of_access(bool is[FACT_COUNT], const struct target_spec *target,
                            const struct node *node)
{
    const struct node *alignment =
        node_find(node, target->block.random_percent ? F_RANDOM : F_STRIDE);
    uint64_t bits = target->block.block_bytes | target->block.align_bytes |
                    target->block.thread_stride_bytes | target->block.base_offset;

    for (size_t i = 0; i < target->block.size_count; i++)
        bits |= target->block.sizes[i].bytes;
    is[OFF_SECTOR] = bits % NOISE_SECTOR_BYTES != 0;
    is[RANDOM] = target->block.random_percent > 0;
    is[STRIDE_STATED] = node_find(node, F_STRIDE) != NULL;
    is[STRIDE_NOT_BLOCK] =
        is[STRIDE_STATED] && target->block.align_bytes != target->block.block_bytes;
    is[ALIGNMENT_LEFT_BEHIND] = alignment && alignment->left_behind &&
                                target->block.align_bytes != target->block.block_bytes;
    is[INTERLOCKED] = target->block.interlocked;
    is[PARALLEL] = target->block.parallel;
    is[THREAD_STRIDE] = target->block.thread_stride_bytes > 0;
    is[EMPTY_RANGE] =
        target->block.max_offset > 0 && target->block.max_offset <= target->block.base_offset;
    is[SIZE_MIX] = target->block.size_count > 0;
}

static void facts_of_ranges(bool is[FACT_COUNT], const struct target_spec *target)
{
    bool in_percent = target->block.distribution == DISTRIBUTION_PERCENT;
    uint64_t io_percent = 0;
    uint64_t slices = 0;

    is[DISTRIBUTION] = target->block.distribution != DISTRIBUTION_NONE;
    is[RANGE_BELOW_BLOCK] = is[SLICES_END_EARLY] = false;
    for (size_t i = 0; i < target->block.range_count; i++) {
        const struct range_spec *range = &target->block.ranges[i];
        bool to_the_end = range->extent == 0 && i + 1 == target->block.range_count;

        io_percent += range->io_percent;
        slices += in_percent ? range->extent : 0;
        is[SLICES_END_EARLY] |= slices == 100 && io_percent < 100;
        is[RANGE_BELOW_BLOCK] |=
            !in_percent && range->extent < target->block.block_bytes && !to_the_end;
    }
    is[IO_OVER_100] = io_percent > 100;
    is[SLICES_OVER_100] = slices > 100;
    is[SLICES_UNDER_100] = in_percent && slices < 100;
}

static void facts_of_threads(bool is[FACT_COUNT], const struct span_spec *span,
                             const struct target_spec *target)
{
    is[SEVERAL_THREADS] = target->threads.count > 1;
    is[MULTI_THREADED] = span->thread_count > 1 || target->threads.count > 1;
    is[NO_THREADS] = target->threads.count == 0;
    is[ONE_REQUEST] = target->threads.request_count == 1;
    is[NO_REQUESTS] = target->threads.request_count == 0;
    is[TOO_MANY_SLOTS] = target->threads.request_count > LIMIT_SLOTS;
    if (!is[POOL])
        is[SEVERAL_SLOTS] = target->threads.request_count > 1;
    is[NO_WEIGHT] = target->threads.weight == 0;
    is[WEIGHTED] = target->threads.weight > 1;
    is[THREAD_LIST] = target->threads.chosen_count > 0;
    is[THREAD_NOT_IN_POOL] = false;
    for (size_t i = 0; i < target->threads.chosen_count; i++)
        is[THREAD_NOT_IN_POOL] |= target->threads.chosen[i].thread >= span->thread_count;
}

void facts_of_target(bool is[FACT_COUNT], const struct span_spec *span,
                     const struct target_spec *target, const struct node *node)
{
    facts_of_access(is, target, node);
    facts_of_ranges(is, target);
    facts_of_threads(is, span, target);
    is[TEMPLATE] = target->place.path[0] == '*';
    is[PADDED_PATH] =
        value_is_padded(target->place.path) || value_is_padded(target->data.source_path);
    is[UNWRITABLE_PATH] =
        !paths_fit_xml(target->place.path) || !paths_fit_xml(target->data.source_path);

    is[THROTTLE] = target->pace.throughput > 0;
    is[BURST] = target->pace.burst_size > 0;
    is[THINK] = target->pace.think_ns > 0;
    is[RATE] = target->pace.rate_count > 0;
    is[USERS] = target->pace.users > 0;
    is[TOO_MANY_USERS] = target->pace.users > LIMIT_USERS;
    is[PASSES] = target->block.passes > 0;

    is[WRITES] = target->block.write_percent > 0 && target->block.trim_percent < 100;
    is[TRIMS] = target->block.trim_percent > 0;
    is[FLUSH_EVERY] = target->block.flush_every > 0;
    is[VERIFY] = target->data.verify;
    is[SOURCE_BELOW_BLOCK] =
        target->data.source_bytes > 0 && target->data.source_bytes < target->block.block_bytes;
    is[FIXED_DATA] = target->data.pattern == PATTERN_ZERO || target->data.pattern == PATTERN_RANDOM;
    is[FRESH_DATA_ASKED] = span->random_write_data;
    is[UNIQUE_DATA] = target->data.pattern == PATTERN_UNIQUE;
    is[COMPRESS] = target->data.compress_percent > 0;
    is[DEDUPE] = target->data.dedupe_percent > 0;

    is[MAPPED] = target->access.mapped;
    is[MAPPED_FLUSH] = target->access.flush_type != FLUSH_NONE;
    is[UNCACHED] = target->access.disable_os_cache;
    is[BYPASS] = node_find(node, F_BYPASS) != NULL;
    is[LARGE_PAGES] = target->access.large_pages;
    is[HINT_RANDOM] = target->access.hint_random;
    is[HINT_TEMPORARY] = target->access.hint_temporary;
}
