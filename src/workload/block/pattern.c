#include "workload/block/pattern.h"

#include <math.h>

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

static bool is_shuffled(const struct pattern *pattern)
{
    return pattern->shuffled ||
           (pattern->passes > 0 && !pattern->independent && is_uniform(pattern) &&
            pattern->align_bytes == pattern->block_bytes);
}

bool pattern_passes_cover(const struct pattern *pattern)
{
    return pattern->random_percent == 0 ? !pattern->separate_cursors
                                        : pattern->random_percent == 100 && is_shuffled(pattern);
}

static double mean_bytes_of(const struct pattern *pattern, enum operation op)
{
    double bytes = 0;
    double weight = 0;

    for (size_t i = 0; i < pattern->size_count; i++) {
        if (size_serves(&pattern->sizes[i], op)) {
            bytes += (double)pattern->sizes[i].bytes * pattern->sizes[i].weight;
            weight += pattern->sizes[i].weight;
        }
    }
    return weight > 0 ? bytes / weight : (double)pattern->block_bytes;
}

double pattern_mean_bytes(const struct pattern *pattern)
{
    double read = mean_bytes_of(pattern, OP_READ);
    double moved = read + (mean_bytes_of(pattern, OP_WRITE) - read) * pattern->write_percent / 100;

    return moved + (mean_bytes_of(pattern, OP_TRIM) - moved) * pattern->trim_percent / 100;
}

static uint64_t weight_sum(const struct pattern *pattern, enum operation op)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < pattern->size_count; i++)
        sum += size_serves(&pattern->sizes[i], op) ? pattern->sizes[i].weight : 0;
    return sum;
}

static uint64_t least_bytes(const struct pattern *pattern, enum operation op)
{
    uint64_t least = pattern->block_bytes;

    for (size_t i = 0; i < pattern->size_count; i++)
        if (size_serves(&pattern->sizes[i], op))
            least = min_u64(least, pattern->sizes[i].bytes);
    return least;
}

/* `ticket` is below the operation's sum of weights. */
static const struct weighted_size *size_at(const struct pattern *pattern, enum operation op,
                                           uint64_t ticket)
{
    for (const struct weighted_size *size = pattern->sizes;; size++) {
        if (!size_serves(size, op))
            continue;
        if (ticket < size->weight)
            return size;
        ticket -= size->weight;
    }
}

/* Steps of the golden ratio spread the tickets so evenly that even a few pieces have the mix. */
void pattern_tile(const struct pattern *pattern, struct tiling *tiling)
{
    uint64_t sum = weight_sum(pattern, OP_READ), turn = pattern->shuffle_key;
    uint64_t *starts = tiling->starts;
    size_t fitting = 0;

    starts[0] = 0;
    for (size_t i = 0; i < TILING_PERIOD; i++, turn += UINT64_C(0x9e3779b97f4a7c15))
        starts[i + 1] =
            starts[i] + size_at(pattern, OP_READ, (uint64_t)((wide_t)turn * sum >> 64))->bytes;

    uint64_t periods = pattern->length_bytes / starts[TILING_PERIOD];
    while (starts[fitting + 1] <= pattern->length_bytes % starts[TILING_PERIOD])
        fitting++;
    tiling->pieces = periods * TILING_PERIOD + fitting;
    tiling->bytes = periods * starts[TILING_PERIOD] + starts[fitting];
}

static uint64_t count_pieces(const struct pattern *pattern)
{
    const struct tiling *tiling = pattern->tiling;
    uint64_t rest = pattern->length_bytes - (tiling ? tiling->bytes : 0);
    uint64_t least = least_bytes(pattern, OP_READ);
    bool short_one = pattern->passes > 0 && !pattern->whole_blocks;

    return (tiling ? tiling->pieces : 0) + (short_one ? divide_up(rest, least) : rest / least);
}

/* Chooses the operation and the size, and returns the alignment. */
static uint64_t draw_request(struct generator *generator, struct access *access)
{
    const struct pattern *pattern = generator->pattern;
    enum operation op = generator->sizes_by_op ? generator_draw_op(generator) : OP_READ;
    uint64_t sum = generator->weight_sums[op];
    uint64_t align_bytes = pattern->align_bytes;

    access->bytes = (uint32_t)pattern->block_bytes;
    if (sum > 0) {
        uint64_t ticket = rng_below(&generator->rng, sum);
        /* A run of multiples is long, but its weights are all 1. */
        const struct weighted_size *size = sum == pattern->size_count && !generator->sizes_by_op
                                               ? &pattern->sizes[ticket]
                                               : size_at(pattern, op, ticket);

        access->bytes = (uint32_t)size->bytes;
        align_bytes = max_u64(align_bytes, size->align_bytes);
    }
    access->op = generator->sizes_by_op ? op : generator_draw_op(generator);
    return align_bytes;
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

static uint64_t draw_position(struct generator *generator, uint64_t bytes, uint64_t align_bytes)
{
    const struct pattern *pattern = generator->pattern;
    uint64_t position;

    if (pattern->range_count > 0)
        position = draw_from_ranges(generator, bytes);
    else if (pattern->zipf_exponent > 0)
        position = shuffle_index(zipf_draw(&generator->zipf, &generator->rng), generator->positions,
                                 pattern->shuffle_key) *
                   pattern->align_bytes;
    else
        return align_bytes * rng_below(&generator->rng,
                                       positions_within(pattern->length_bytes, bytes, align_bytes));
    return align_bytes == pattern->align_bytes ? position : round_down(position, align_bytes);
}

/* Passes that do not cover the range are only an amount. */
static uint64_t limit_bytes(const struct pattern *pattern)
{
    uint64_t passes = pattern_passes_cover(pattern) ? 0 : pattern->passes;

    return least_above_zero(pattern->total_bytes, multiply_capped(pattern->length_bytes, passes));
}

void generator_init(struct generator *generator, const struct pattern *pattern, uint32_t thread,
                    uint64_t seed)
{
    *generator = (struct generator){
        .pattern = pattern,
        .rng = rng_seeded(pattern->seed ? rng_derive(seed, pattern->seed) : seed),
        .uniform = is_uniform(pattern) && !pattern_is_finite(pattern) && !pattern->shuffled,
        .positions = pattern_positions(pattern),
        .cursor = thread * pattern->thread_stride_bytes,
        .shuffles = is_shuffled(pattern),
        .pieces = count_pieces(pattern),
        .limit_bytes = limit_bytes(pattern),
    };
    generator->restart = generator->cursor % pattern->align_bytes;
    for (enum operation op = 0; op < (enum operation)BLOCK_OP_COUNT; op++) {
        generator->cursors[op] = generator->cursor;
        generator->weight_sums[op] = weight_sum(pattern, op);
        generator->least_bytes[op] = least_bytes(pattern, op);
    }
    for (size_t i = 0; i < pattern->size_count; i++)
        generator->sizes_by_op |= pattern->sizes[i].use != SIZE_FOR_ALL;
    for (size_t i = 0; i < pattern->range_count; i++)
        generator->share_sum += pattern->ranges[i].share;
    if (pattern->zipf_exponent > 0)
        generator->zipf = zipf_over(generator->positions, pattern->zipf_exponent);
    if (pattern->random_percent > 0 && pattern->random_percent < 100) {
        generator->cursor = draw_position(generator, pattern->block_bytes, pattern->align_bytes);
        generator->run_op = generator_draw_op(generator);
    }
}

/* From here on, an access's offset counts from the base offset until it is handed out. */

static uint64_t step_bytes(const struct pattern *pattern, const struct access *access)
{
    return pattern->size_count || (pattern->separate_cursors && pattern->random_percent > 0)
               ? access->bytes
               : pattern->align_bytes;
}

/* Puts the access at the cursor, and leaves that at the next one. */
static void advance(const struct generator *generator, uint64_t *cursor, struct access *access)
{
    const struct pattern *pattern = generator->pattern;
    uint64_t least = generator->least_bytes[access->op];
    uint64_t last = pattern->length_bytes - least;

    access->wraps = *cursor > pattern->length_bytes - access->bytes;
    if (access->wraps && pattern->whole_blocks && *cursor <= last) {
        access->wraps = false;
        access->bytes = (uint32_t)least;
    }
    access->offset = access->wraps ? generator->restart : *cursor;
    *cursor = add_capped(access->offset, step_bytes(pattern, access));
    access->ends_pass = *cursor > last;
}

static void advance_shared(const struct generator *generator, struct access *access)
{
    _Atomic uint64_t *shared = &generator->pattern->shared->cursor;
    uint64_t seen = atomic_load(shared), next;
    uint32_t bytes = access->bytes;

    do {
        next = seen;
        access->bytes = bytes;
        advance(generator, &next, access);
    } while (!atomic_compare_exchange_weak(shared, &seen, next));
}

/* The shared cursor counts the bytes handed out. The last I/O of a pass is cut short, so that a
 * range that is no multiple of the block is still covered, unless blocks must be whole. */
static bool claim_from_passes(const struct generator *generator, struct access *access)
{
    const struct pattern *pattern = generator->pattern;
    uint64_t total = multiply_capped(pattern->length_bytes, pattern->passes);
    uint64_t least = pattern->whole_blocks ? generator->least_bytes[access->op] : 1;
    uint64_t moved = atomic_load(&pattern->shared->cursor), bytes, room;

    do {
        if (moved >= total)
            return false;
        room = pattern->length_bytes - moved % pattern->length_bytes;
        bytes =
            min_u64(access->bytes <= room || !pattern->whole_blocks ? access->bytes : least, room);
        access->ends_pass = room - bytes < least;
    } while (!atomic_compare_exchange_weak(&pattern->shared->cursor, &moved,
                                           moved + (access->ends_pass ? room : bytes)));
    access->bytes = (uint32_t)bytes;
    access->offset = pattern->length_bytes - room;
    access->wraps = moved > 0 && access->offset == 0;
    return true;
}

/* The shared cursor counts pieces; each pass takes them all, in an order of its own. Returns the
 * number of the pass, from 0. */
static uint64_t claim_shuffled(const struct generator *generator, struct access *access)
{
    const struct pattern *pattern = generator->pattern;
    const struct tiling *tiling = pattern->tiling;
    uint64_t taken = atomic_fetch_add(&pattern->shared->cursor, 1);
    uint64_t pass = taken / generator->pieces, turn = taken % generator->pieces;
    uint64_t piece = shuffle_index(turn, generator->pieces, rng_derive(pattern->shuffle_key, pass));
    uint64_t least = generator->least_bytes[OP_READ];

    if (tiling && piece < tiling->pieces) {
        const uint64_t *start = &tiling->starts[piece % TILING_PERIOD];

        access->offset = piece / TILING_PERIOD * tiling->starts[TILING_PERIOD] + start[0];
        access->bytes = (uint32_t)(start[1] - start[0]);
    } else {
        access->offset = tiling ? tiling->bytes + (piece - tiling->pieces) * least : piece * least;
        access->bytes = (uint32_t)min_u64(least, pattern->length_bytes - access->offset);
    }
    access->wraps = pass > 0 && turn == 0;
    access->ends_pass = turn + 1 == generator->pieces;
    return pass;
}

static void jump(struct generator *generator, uint64_t align_bytes, struct access *access)
{
    if (generator->shuffles)
        claim_shuffled(generator, access);
    else
        access->offset = draw_position(generator, access->bytes, align_bytes);
}

static void jump_or_advance(struct generator *generator, uint64_t align_bytes,
                            struct access *access)
{
    const struct pattern *pattern = generator->pattern;
    bool separate = pattern->separate_cursors;
    uint64_t *cursor = separate ? &generator->cursors[access->op] : &generator->cursor;
    uint32_t percent = !separate                ? pattern->random_percent
                       : access->op == OP_READ  ? pattern->read_random_percent
                       : access->op == OP_WRITE ? pattern->write_random_percent
                                                : pattern->random_percent;

    if (percent > 0 && rng_below(&generator->rng, 100) < percent) {
        jump(generator, align_bytes, access);
        *cursor = add_capped(access->offset, step_bytes(pattern, access));
        generator->run_op = access->op;
        return;
    }
    /* With one cursor, a sequential run keeps the operation that it began with. */
    if (!separate && !generator->only_reads && !generator->only_writes)
        access->op = generator->run_op;
    advance(generator, cursor, access);
}

static bool claim_amount(const struct generator *generator, struct access *access)
{
    const struct pattern *pattern = generator->pattern;
    uint64_t moved =
        generator->limit_bytes ? atomic_fetch_add(&pattern->shared->bytes, access->bytes) : 0;

    /* Independent draws have no cursor to wrap, so their next pass begins by the amount. */
    if (pattern->passes > 1 && pattern->random_percent == 100 && !generator->shuffles &&
        moved > 0) {
        uint64_t pass = (moved + access->bytes - 1) / pattern->length_bytes;

        access->wraps = pass > (moved - 1) / pattern->length_bytes && pass < pattern->passes;
    }
    return (!generator->limit_bytes || moved < generator->limit_bytes) &&
           (!pattern->total_requests ||
            atomic_fetch_add(&pattern->shared->requests, 1) < pattern->total_requests);
}

bool generator_next_general(struct generator *generator, uint64_t *slot_cursor,
                            struct access *access)
{
    const struct pattern *pattern = generator->pattern;
    uint64_t align_bytes = draw_request(generator, access);

    if (pattern->random_percent == 100 && generator->shuffles) {
        if (claim_shuffled(generator, access) >= pattern->passes && pattern->passes > 0)
            return false;
    } else if (pattern->random_percent == 100) {
        jump(generator, align_bytes, access);
    } else if (pattern->random_percent > 0 || pattern->separate_cursors) {
        jump_or_advance(generator, align_bytes, access);
    } else if (pattern->passes > 0) {
        if (!claim_from_passes(generator, access))
            return false;
    } else if (pattern->interlocked) {
        advance_shared(generator, access);
    } else {
        advance(generator, pattern->parallel ? slot_cursor : &generator->cursor, access);
    }
    access->offset += pattern->base_offset;
    return claim_amount(generator, access);
}

struct remainder {
    uint64_t requests;
    double share;
};

/* Lowers the remainder to what one limit leaves. An `end` of 0 is no limit. */
static void heed_limit(struct remainder *remainder, _Atomic uint64_t *counter, uint64_t end,
                       uint64_t per_request)
{
    if (end == 0)
        return;

    uint64_t left = end - min_u64(atomic_load(counter), end);
    remainder->requests = min_u64(remainder->requests, divide_up(left, per_request));
    remainder->share = fmin(remainder->share, (double)left / (double)end);
}

static struct remainder remainder_of(const struct pattern *pattern)
{
    struct pattern_progress *shared = pattern->shared;
    struct remainder remainder = { UINT64_MAX, 1 };
    uint64_t mean_bytes = (uint64_t)pattern_mean_bytes(pattern);
    uint64_t passes = pattern_passes_cover(pattern) ? pattern->passes : 0;

    if (pattern->random_percent > 0)
        heed_limit(&remainder, &shared->cursor, multiply_capped(count_pieces(pattern), passes), 1);
    else
        heed_limit(&remainder, &shared->cursor, multiply_capped(pattern->length_bytes, passes),
                   mean_bytes);
    heed_limit(&remainder, &shared->bytes, limit_bytes(pattern), mean_bytes);
    heed_limit(&remainder, &shared->requests, pattern->total_requests, 1);
    return remainder;
}

uint64_t pattern_passes_left(const struct pattern *pattern)
{
    return remainder_of(pattern).requests;
}

double pattern_passes_left_share(const struct pattern *pattern)
{
    return remainder_of(pattern).share;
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
