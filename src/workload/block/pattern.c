#include "workload/block/pattern.h"

#include "base/arith.h"

static uint64_t positions_within(uint64_t length_bytes, uint64_t block_bytes, uint64_t align_bytes)
{
    return (length_bytes - block_bytes) / align_bytes + 1;
}

uint64_t pattern_positions(const struct pattern *pattern)
{
    return positions_within(pattern->length_bytes, pattern->block_bytes, pattern->align_bytes);
}

static bool is_uniform(const struct pattern *pattern)
{
    return pattern->random_percent == 100 && pattern->size_count == 0 &&
           pattern->range_count == 0 && pattern->zipf_exponent == 0;
}

bool pattern_passes_cover(const struct pattern *pattern)
{
    return pattern->random_percent == 0 ||
           (is_uniform(pattern) && pattern->align_bytes == pattern->block_bytes);
}

double pattern_mean_bytes(const struct pattern *pattern)
{
    double bytes = 0;
    double weight = 0;

    for (size_t i = 0; i < pattern->size_count; i++) {
        bytes += (double)pattern->sizes[i].bytes * pattern->sizes[i].weight;
        weight += pattern->sizes[i].weight;
    }
    return weight > 0 ? bytes / weight : (double)pattern->block_bytes;
}

static uint64_t draw_size(struct generator *generator)
{
    if (generator->size_weight_sum == 0)
        return generator->pattern->block_bytes;

    const struct weighted_size *size = generator->pattern->sizes;
    for (uint64_t ticket = rng_below(&generator->rng, generator->size_weight_sum);
         ticket >= size->weight;)
        ticket -= size++->weight;
    return size->bytes;
}

static uint64_t draw_from_ranges(struct generator *generator, uint64_t bytes)
{
    const struct pattern *pattern = generator->pattern;
    const struct effective_range *range = pattern->ranges;

    for (uint64_t ticket = rng_below(&generator->rng, generator->share_sum);
         ticket >= range->share;)
        ticket -= range++->share;

    uint64_t fitting =
        positions_within(pattern->length_bytes - range->start, bytes, pattern->align_bytes);
    uint64_t count = min_u64(divide_up(range->length, pattern->align_bytes), fitting);
    return range->start + rng_below(&generator->rng, count) * pattern->align_bytes;
}

static uint64_t draw_position(struct generator *generator, uint64_t bytes)
{
    const struct pattern *pattern = generator->pattern;
    uint64_t index;

    if (pattern->range_count > 0)
        return draw_from_ranges(generator, bytes);
    if (pattern->zipf_exponent > 0)
        index = shuffle_index(zipf_draw(&generator->zipf, &generator->rng), generator->positions,
                              pattern->shuffle_key);
    else
        index = rng_below(&generator->rng,
                          positions_within(pattern->length_bytes, bytes, pattern->align_bytes));
    return index * pattern->align_bytes;
}

void generator_init(struct generator *generator, const struct pattern *pattern, uint32_t thread,
                    uint64_t seed)
{
    *generator = (struct generator){
        .pattern = pattern,
        .rng = rng_seeded(seed),
        .uniform = is_uniform(pattern) && pattern->passes == 0,
        .positions = pattern_positions(pattern),
        .cursor = thread * pattern->thread_stride_bytes,
    };
    generator->restart = generator->cursor % pattern->align_bytes;
    for (size_t i = 0; i < pattern->size_count; i++)
        generator->size_weight_sum += pattern->sizes[i].weight;
    for (size_t i = 0; i < pattern->range_count; i++)
        generator->share_sum += pattern->ranges[i].share;
    if (pattern->zipf_exponent > 0)
        generator->zipf = zipf_over(generator->positions, pattern->zipf_exponent);
    if (pattern->random_percent > 0 && pattern->random_percent < 100) {
        generator->cursor = draw_position(generator, pattern->block_bytes);
        generator->run_op = generator_draw_op(generator);
    }
}

/* Returns the position for this I/O and leaves the cursor at the next one. */
static uint64_t advance(const struct generator *generator, uint64_t *cursor, uint64_t bytes)
{
    const struct pattern *pattern = generator->pattern;
    uint64_t position = *cursor > pattern->length_bytes - bytes ? generator->restart : *cursor;

    *cursor = add_capped(position, pattern->size_count ? bytes : pattern->align_bytes);
    return position;
}

static uint64_t advance_shared(const struct generator *generator, uint64_t bytes)
{
    _Atomic uint64_t *shared = generator->pattern->shared_cursor;
    uint64_t seen = atomic_load(shared);
    uint64_t next, position;

    do {
        next = seen;
        position = advance(generator, &next, bytes);
    } while (!atomic_compare_exchange_weak(shared, &seen, next));
    return position;
}

static uint64_t next_position(struct generator *generator, uint64_t *slot_cursor, uint64_t bytes,
                              enum operation *op)
{
    const struct pattern *pattern = generator->pattern;

    if (pattern->random_percent == 100)
        return draw_position(generator, bytes);
    if (pattern->random_percent > 0) {
        if (rng_below(&generator->rng, 100) < pattern->random_percent) {
            generator->cursor = draw_position(generator, bytes);
            generator->run_op = *op;
        }
        *op = generator->run_op;
    } else if (pattern->interlocked) {
        return advance_shared(generator, bytes);
    }
    return advance(generator, pattern->parallel ? slot_cursor : &generator->cursor, bytes);
}

/* The shared cursor counts the bytes handed out. An I/O is cut short at the end of a pass, so that
 * a range that is no multiple of the block is still covered. */
static bool claim_from_passes(const struct pattern *pattern, uint64_t *bytes, uint64_t *moved)
{
    uint64_t total = multiply_capped(pattern->length_bytes, pattern->passes);
    uint64_t claimed;

    *moved = atomic_load(pattern->shared_cursor);
    do {
        if (*moved >= total)
            return false;
        claimed = *bytes;
        if (pattern->random_percent == 0)
            claimed = min_u64(claimed, pattern->length_bytes - *moved % pattern->length_bytes);
    } while (!atomic_compare_exchange_weak(pattern->shared_cursor, moved, *moved + claimed));
    *bytes = claimed;
    return true;
}

/* The shared cursor counts blocks; each pass takes them all, in an order of its own. */
static bool claim_shuffled(const struct pattern *pattern, uint64_t *bytes, uint64_t *position)
{
    uint64_t blocks = divide_up(pattern->length_bytes, pattern->block_bytes);
    uint64_t taken = atomic_fetch_add(pattern->shared_cursor, 1);
    uint64_t pass = taken / blocks;

    *position = shuffle_index(taken % blocks, blocks, rng_derive(pattern->shuffle_key, pass)) *
                pattern->block_bytes;
    *bytes = min_u64(*bytes, pattern->length_bytes - *position);
    return pass < pattern->passes;
}

bool generator_next_general(struct generator *generator, uint64_t *slot_cursor,
                            struct access *access)
{
    const struct pattern *pattern = generator->pattern;
    uint64_t bytes = draw_size(generator);
    uint64_t position = 0;

    access->op = generator_draw_op(generator);
    if (pattern->passes == 0) {
        position = next_position(generator, slot_cursor, bytes, &access->op);
    } else if (pattern->random_percent > 0 && pattern_passes_cover(pattern)) {
        if (!claim_shuffled(pattern, &bytes, &position))
            return false;
    } else {
        if (!claim_from_passes(pattern, &bytes, &position))
            return false;
        position = pattern->random_percent == 0
                       ? position % pattern->length_bytes
                       : next_position(generator, slot_cursor, bytes, &access->op);
    }
    access->bytes = (uint32_t)bytes;
    access->offset = pattern->base_offset + position;
    return true;
}

static bool cursor_counts_blocks(const struct pattern *pattern)
{
    return pattern->random_percent > 0 && pattern_passes_cover(pattern);
}

/* Where the shared cursor stands when the passes are used up. */
static uint64_t cursor_end(const struct pattern *pattern)
{
    uint64_t unit = cursor_counts_blocks(pattern) ? pattern->block_bytes : 1;

    return multiply_capped(divide_up(pattern->length_bytes, unit), pattern->passes);
}

static uint64_t cursor_left(const struct pattern *pattern)
{
    uint64_t end = cursor_end(pattern);

    return end - min_u64(atomic_load(pattern->shared_cursor), end);
}

uint64_t pattern_passes_left(const struct pattern *pattern)
{
    return divide_up(cursor_left(pattern),
                     cursor_counts_blocks(pattern) ? 1 : (uint64_t)pattern_mean_bytes(pattern));
}

double pattern_passes_left_share(const struct pattern *pattern)
{
    return (double)cursor_left(pattern) / (double)cursor_end(pattern);
}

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
