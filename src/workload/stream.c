#include "workload/stream.h"

static uint64_t positions_within(uint64_t length_bytes, uint64_t block_bytes, uint64_t align_bytes)
{
    return (length_bytes - block_bytes) / align_bytes + 1;
}

uint64_t workload_positions(const struct workload *workload)
{
    return positions_within(workload->length_bytes, workload->block_bytes, workload->align_bytes);
}

static bool is_uniform(const struct workload *workload)
{
    return workload->random_percent == 100 && workload->size_count == 0 &&
           workload->range_count == 0 && workload->zipf_exponent == 0;
}

bool workload_passes_cover(const struct workload *workload)
{
    return workload->random_percent == 0 ||
           (is_uniform(workload) && workload->align_bytes == workload->block_bytes);
}

double workload_mean_bytes(const struct workload *workload)
{
    double bytes = 0;
    double weight = 0;

    for (size_t i = 0; i < workload->size_count; i++) {
        bytes += (double)workload->sizes[i].bytes * workload->sizes[i].weight;
        weight += workload->sizes[i].weight;
    }
    return weight > 0 ? bytes / weight : (double)workload->block_bytes;
}

static uint64_t draw_size(struct stream *stream)
{
    if (stream->size_weight_sum == 0)
        return stream->workload->block_bytes;

    const struct weighted_size *size = stream->workload->sizes;
    for (uint64_t ticket = rng_below(&stream->rng, stream->size_weight_sum);
         ticket >= size->weight;)
        ticket -= size++->weight;
    return size->bytes;
}

static uint64_t draw_from_ranges(struct stream *stream, uint64_t bytes)
{
    const struct workload *workload = stream->workload;
    const struct effective_range *range = workload->ranges;

    for (uint64_t ticket = rng_below(&stream->rng, stream->share_sum); ticket >= range->share;)
        ticket -= range++->share;

    uint64_t fitting =
        positions_within(workload->length_bytes - range->start, bytes, workload->align_bytes);
    uint64_t count = min_u64(divide_up(range->length, workload->align_bytes), fitting);
    return range->start + rng_below(&stream->rng, count) * workload->align_bytes;
}

static uint64_t draw_position(struct stream *stream, uint64_t bytes)
{
    const struct workload *workload = stream->workload;
    uint64_t index;

    if (workload->range_count > 0)
        return draw_from_ranges(stream, bytes);
    if (workload->zipf_exponent > 0)
        index = shuffle_index(zipf_draw(&stream->zipf, &stream->rng), stream->positions,
                              workload->shuffle_key);
    else
        index = rng_below(&stream->rng,
                          positions_within(workload->length_bytes, bytes, workload->align_bytes));
    return index * workload->align_bytes;
}

void stream_init(struct stream *stream, const struct workload *workload, uint32_t thread,
                 uint64_t seed)
{
    *stream = (struct stream){
        .workload = workload,
        .rng = rng_seeded(seed),
        .uniform = is_uniform(workload) && workload->passes == 0,
        .positions = workload_positions(workload),
        .cursor = thread * workload->thread_stride_bytes,
    };
    stream->restart = stream->cursor % workload->align_bytes;
    for (size_t i = 0; i < workload->size_count; i++)
        stream->size_weight_sum += workload->sizes[i].weight;
    for (size_t i = 0; i < workload->range_count; i++)
        stream->share_sum += workload->ranges[i].share;
    if (workload->zipf_exponent > 0)
        stream->zipf = zipf_over(stream->positions, workload->zipf_exponent);
    if (workload->random_percent > 0 && workload->random_percent < 100) {
        stream->cursor = draw_position(stream, workload->block_bytes);
        stream->run_op = stream_draw_op(stream);
    }
}

/* Returns the position for this I/O and leaves the cursor at the next one. */
static uint64_t advance(const struct stream *stream, uint64_t *cursor, uint64_t bytes)
{
    const struct workload *workload = stream->workload;
    uint64_t position = *cursor > workload->length_bytes - bytes ? stream->restart : *cursor;

    *cursor = add_capped(position, workload->size_count ? bytes : workload->align_bytes);
    return position;
}

static uint64_t advance_shared(const struct stream *stream, uint64_t bytes)
{
    _Atomic uint64_t *shared = stream->workload->shared_cursor;
    uint64_t seen = atomic_load(shared);
    uint64_t next, position;

    do {
        next = seen;
        position = advance(stream, &next, bytes);
    } while (!atomic_compare_exchange_weak(shared, &seen, next));
    return position;
}

static uint64_t next_position(struct stream *stream, uint64_t *slot_cursor, uint64_t bytes,
                              enum operation *op)
{
    const struct workload *workload = stream->workload;

    if (workload->random_percent == 100)
        return draw_position(stream, bytes);
    if (workload->random_percent > 0) {
        if (rng_below(&stream->rng, 100) < workload->random_percent) {
            stream->cursor = draw_position(stream, bytes);
            stream->run_op = *op;
        }
        *op = stream->run_op;
    } else if (workload->interlocked) {
        return advance_shared(stream, bytes);
    }
    return advance(stream, workload->parallel ? slot_cursor : &stream->cursor, bytes);
}

/* The shared cursor counts the bytes handed out. An I/O is cut short at the end of a pass, so that
 * a range that is no multiple of the block is still covered. */
static bool claim_from_passes(const struct workload *workload, uint64_t *bytes, uint64_t *moved)
{
    uint64_t total = multiply_capped(workload->length_bytes, workload->passes);
    uint64_t claimed;

    *moved = atomic_load(workload->shared_cursor);
    do {
        if (*moved >= total)
            return false;
        claimed = *bytes;
        if (workload->random_percent == 0)
            claimed = min_u64(claimed, workload->length_bytes - *moved % workload->length_bytes);
    } while (!atomic_compare_exchange_weak(workload->shared_cursor, moved, *moved + claimed));
    *bytes = claimed;
    return true;
}

/* The shared cursor counts blocks; each pass takes them all, in an order of its own. */
static bool claim_shuffled(const struct workload *workload, uint64_t *bytes, uint64_t *position)
{
    uint64_t blocks = divide_up(workload->length_bytes, workload->block_bytes);
    uint64_t taken = atomic_fetch_add(workload->shared_cursor, 1);
    uint64_t pass = taken / blocks;

    *position = shuffle_index(taken % blocks, blocks, rng_derive(workload->shuffle_key, pass)) *
                workload->block_bytes;
    *bytes = min_u64(*bytes, workload->length_bytes - *position);
    return pass < workload->passes;
}

bool stream_next_general(struct stream *stream, uint64_t *slot_cursor, struct access *access)
{
    const struct workload *workload = stream->workload;
    uint64_t bytes = draw_size(stream);
    uint64_t position = 0;

    access->op = stream_draw_op(stream);
    if (workload->passes == 0) {
        position = next_position(stream, slot_cursor, bytes, &access->op);
    } else if (workload->random_percent > 0 && workload_passes_cover(workload)) {
        if (!claim_shuffled(workload, &bytes, &position))
            return false;
    } else {
        if (!claim_from_passes(workload, &bytes, &position))
            return false;
        position = workload->random_percent == 0
                       ? position % workload->length_bytes
                       : next_position(stream, slot_cursor, bytes, &access->op);
    }
    access->bytes = (uint32_t)bytes;
    access->offset = workload->base_offset + position;
    return true;
}

static bool cursor_counts_blocks(const struct workload *workload)
{
    return workload->random_percent > 0 && workload_passes_cover(workload);
}

/* Where the shared cursor stands when the passes are used up. */
static uint64_t cursor_end(const struct workload *workload)
{
    uint64_t unit = cursor_counts_blocks(workload) ? workload->block_bytes : 1;

    return multiply_capped(divide_up(workload->length_bytes, unit), workload->passes);
}

static uint64_t cursor_left(const struct workload *workload)
{
    uint64_t end = cursor_end(workload);

    return end - min_u64(atomic_load(workload->shared_cursor), end);
}

uint64_t workload_passes_left(const struct workload *workload)
{
    return divide_up(cursor_left(workload),
                     cursor_counts_blocks(workload) ? 1 : (uint64_t)workload_mean_bytes(workload));
}

double workload_passes_left_share(const struct workload *workload)
{
    return (double)cursor_left(workload) / (double)cursor_end(workload);
}
