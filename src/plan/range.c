#include "plan/range.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/units.h"
#include "workload/block/distribution.h"

static bool check_first_block(const struct span_spec *span, const struct target_spec *target,
                              uint64_t length_bytes, struct error *err)
{
    uint64_t last_thread = (span->thread_count ? span->thread_count : target->threads.count) - 1;

    if (target->threads.chosen_count > 0)
        last_thread = 0;
    for (size_t i = 0; i < target->threads.chosen_count; i++)
        last_thread = max_u64(last_thread, target->threads.chosen[i].thread);
    if (target->block.block_bytes > length_bytes)
        return error_set(err, "%s: a block of %s does not fit in the %s that can be used",
                         target->place.path, units_size(target->block.block_bytes).text,
                         units_size(length_bytes).text);
    if (multiply_capped(last_thread, target->block.thread_stride_bytes) >
        length_bytes - target->block.block_bytes)
        return error_set(err,
                         "%s: with a thread stride (-T) of %s, the first block of thread %" PRIu64
                         " does not fit in the %s that can be used",
                         target->place.path, units_size(target->block.thread_stride_bytes).text,
                         last_thread, units_size(length_bytes).text);
    return true;
}

/* Each rank's part of a shared file starts on a multiple of the alignment, at least a whole
 * block after the one before. */
static void take_slice(struct pattern *pattern, const struct target_file *file)
{
    uint64_t unit = round_up(pattern->block_bytes, pattern->align_bytes);
    uint64_t slice_bytes = round_down(pattern->length_bytes / file->sharers, unit);

    pattern->base_offset += file->sharer * slice_bytes;
    if (file->sharer + 1 < file->sharers || slice_bytes == 0)
        pattern->length_bytes = slice_bytes;
    else
        pattern->length_bytes -= file->sharer * slice_bytes;
}

static bool resolve_bounds(struct pattern *pattern, const struct span_spec *span,
                           const struct target_spec *target, const struct target_file *file,
                           struct error *err)
{
    uint64_t end = target->block.max_offset ? min_u64(target->block.max_offset, file->usable_bytes)
                                            : file->usable_bytes;

    if (target->block.base_offset >= end)
        return error_set(err, "%s: the base offset (-B) of %s is not below the target's size, %s",
                         file->path, units_size(target->block.base_offset).text,
                         units_size(end).text);
    pattern->base_offset = target->block.base_offset;
    pattern->length_bytes = end - target->block.base_offset;
    if (file->sharers > 1 && !target->block.shared_range) {
        take_slice(pattern, file);
        if (pattern->length_bytes == 0)
            return error_set(err,
                             "%s is too small to be divided among %" PRIu32
                             " ranks; enlarge it, or set SharedRange",
                             file->path, file->sharers);
    }
    /* The last I/O of a pass is cut to the range, and must still be whole sectors. */
    if (target->block.passes > 0 && (target_is_direct(target) || target->data.verify) &&
        target->block.block_bytes % SECTOR_BYTES == 0)
        pattern->length_bytes =
            round_down(pattern->length_bytes, max_u64(file->direct_align_bytes, SECTOR_BYTES));
    return check_first_block(span, target, pattern->length_bytes, err);
}

static bool resolve_distribution(struct pattern *pattern, struct effective_range **ranges,
                                 const struct target_spec *target, struct error *err)
{
    if (target->block.distribution != DISTRIBUTION_PERCENT &&
        target->block.distribution != DISTRIBUTION_ABSOLUTE)
        return true;

    size_t count = target->block.range_count;
    struct stated_range *stated = memory_zeroed(count, sizeof *stated);
    for (size_t i = 0; i < count; i++)
        stated[i] = (struct stated_range){ target->block.ranges[i].io_percent,
                                           target->block.ranges[i].extent };

    pattern->ranges = *ranges = memory_zeroed(count, sizeof **ranges);
    if (target->block.distribution == DISTRIBUTION_PERCENT)
        pattern->range_count =
            distribution_percent(stated, count, pattern_positions(pattern) * pattern->align_bytes,
                                 pattern->align_bytes, *ranges);
    else
        pattern->range_count = distribution_absolute(stated, count, pattern->length_bytes,
                                                     pattern->block_bytes, *ranges);
    free(stated);
    return pattern->range_count > 0 ||
           error_set(
               err, "%s: no range of the distribution holds a block within the %s that can be used",
               target->place.path, units_size(pattern->length_bytes).text);
}

bool range_resolve(struct pattern *pattern, struct effective_range **ranges,
                   const struct span_spec *span, const struct target_spec *target,
                   const struct target_file *file, struct error *err)
{
    pattern->block_bytes = target->block.block_bytes;
    pattern->align_bytes = target->block.align_bytes;
    return resolve_bounds(pattern, span, target, file, err) &&
           resolve_distribution(pattern, ranges, target, err);
}

bool range_check(const struct span_spec *span, const struct target_spec *target,
                 const struct target_file *file, struct error *err)
{
    struct pattern pattern = { 0 };
    struct effective_range *ranges = NULL;
    bool has_room = range_resolve(&pattern, &ranges, span, target, file, err);

    free(ranges);
    return has_room;
}
