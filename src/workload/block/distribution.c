#include "workload/block/distribution.h"

#include "base/arith.h"

/* A slice narrower than the alignment has no position of its own. Its share goes to a neighbour,
 * by DiskSpd's rules, so that both tools aim at the same blocks. */
struct placement {
    struct effective_range *ranges;
    size_t count;
    uint32_t deferred_share;
    uint64_t span_bytes;
    uint64_t align_bytes;
};

static struct effective_range *last_placed(const struct placement *placement)
{
    return placement->count ? &placement->ranges[placement->count - 1] : NULL;
}

static void place(struct placement *placement, uint32_t share, uint64_t low, uint64_t high)
{
    struct effective_range *previous = last_placed(placement);

    if (previous && previous->share < share)
        previous->share += placement->deferred_share;
    else
        share += placement->deferred_share;
    placement->deferred_share = 0;
    placement->ranges[placement->count++] = (struct effective_range){ share, low, high - low };
}

static void place_slice(struct placement *placement, uint32_t share, uint64_t from_percent,
                        uint64_t width_percent)
{
    struct effective_range *previous = last_placed(placement);
    uint64_t span = placement->span_bytes;
    uint64_t exact = multiply_divide(from_percent, span, 100);
    uint64_t low = round_down(exact, placement->align_bytes);
    uint64_t high = span;

    if (from_percent + width_percent < 100)
        high =
            round_down(exact + multiply_divide(width_percent, span, 100), placement->align_bytes);

    if (high < exact) {
        if (previous && previous->start == high)
            previous->share += share;
        else
            placement->deferred_share += share;
    } else if (low < high && previous && previous->start == low) {
        previous->length += placement->align_bytes;
        low += placement->align_bytes;
        if (low == span)
            placement->deferred_share += share;
        else if (low == high)
            previous->share += share;
        else
            place(placement, share, low, high);
    } else {
        place(placement, share, low, high);
    }
}

size_t distribution_percent(const struct stated_range *stated, size_t count, uint64_t span_bytes,
                            uint64_t align_bytes, struct effective_range *out)
{
    struct placement placement = { .ranges = out,
                                   .span_bytes = span_bytes,
                                   .align_bytes = align_bytes };
    uint64_t from_percent = 0;

    for (size_t i = 0; i < count; from_percent += stated[i++].extent)
        if (stated[i].io_percent > 0)
            place_slice(&placement, stated[i].io_percent, from_percent, stated[i].extent);

    struct effective_range *last = last_placed(&placement);
    if (last && placement.deferred_share > 0) {
        last->share += placement.deferred_share;
        last->length = span_bytes - last->start;
    }
    for (size_t i = 0; i < placement.count; i++)
        if (out[i].length == 0)
            out[i].length = align_bytes;
    return placement.count;
}

size_t distribution_absolute(const struct stated_range *stated, size_t count, uint64_t length_bytes,
                             uint64_t block_bytes, struct effective_range *out)
{
    size_t placed = 0;
    uint64_t start = 0;

    for (size_t i = 0; i < count && start < length_bytes; i++) {
        uint64_t room = length_bytes - start;
        uint64_t length = stated[i].extent ? min_u64(stated[i].extent, room) : room;

        if (stated[i].io_percent > 0 && room >= block_bytes)
            out[placed++] = (struct effective_range){ stated[i].io_percent, start, length };
        start += length;
    }
    return placed;
}
