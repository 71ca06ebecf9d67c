#include "workload/payload.h"

#include <string.h>

enum {
    CHUNK_BYTES = 4096, /* the unit in which storage compresses and deduplicates */
    /* Duplicates come from this many chunks: too far apart for a compressor's window to find, and
     * in runs, so that storage with larger units finds them too. */
    DUPLICATE_CHUNKS = 16,
    /* Noise is recognised in pieces of this size, so it ends on such a boundary where it can. */
    NOISE_STEP_BYTES = 256,
    LEAST_NOISE_BYTES = 16, /* keeps a chunk unique */
};

void payload_init(struct payload *payload, const struct content *content, uint64_t seed,
                  uint64_t unique_seed)
{
    *payload = (struct payload){ .content = *content, .rng = rng_seeded(seed) };
    noise_seed(&payload->noise, unique_seed);
}

void payload_fill_counting(char *buffer, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        buffer[i] = (char)(i & 0xff);
}

char *payload_cut(struct payload *payload, size_t bytes)
{
    const struct content *content = &payload->content;
    uint64_t start = rng_below(&payload->rng, content->source_bytes - bytes + 1);

    return content->source + round_down(start, content->source_align_bytes);
}

char *payload_scramble(struct payload *payload, char *noise, size_t bytes, uint64_t offset)
{
    /* Sectors that straddle those of the target would not be recognised there. */
    if ((bytes | offset) % NOISE_SECTOR_BYTES == 0)
        noise_scramble(&payload->noise, noise, bytes);
    else
        noise_fill(&payload->noise, noise, round_up(bytes, NOISE_SECTOR_BYTES));
    return noise;
}

/* Noise, then zeros. The credit carries each rounding into the next chunk. */
static void fill_chunk(const struct content *content, struct noise *noise, int64_t *credit,
                       char *chunk, size_t bytes)
{
    uint32_t compress_percent = content->compress_percent;
    int64_t wanted = (int64_t)(bytes * (100 - compress_percent));
    size_t step = wanted / 100 >= NOISE_STEP_BYTES ? NOISE_STEP_BYTES : LEAST_NOISE_BYTES;

    *credit += wanted;
    size_t noise_bytes = *credit > 0 ? round_down((size_t)*credit / 100 + step / 2, step) : 0;
    noise_bytes = compress_percent ? min_u64(max_u64(noise_bytes, step), bytes) : bytes;
    *credit -= (int64_t)noise_bytes * 100;
    noise_fill(noise, chunk, noise_bytes);
    if (content->source)
        memcpy(chunk + noise_bytes, content->source, bytes - noise_bytes);
    else
        memset(chunk + noise_bytes, 0, bytes - noise_bytes);
}

static void fill_duplicate(const struct content *content, char *chunk, size_t bytes,
                           uint64_t offset)
{
    uint64_t number = offset / CHUNK_BYTES % DUPLICATE_CHUNKS;
    /* Spread over a whole step, so that the roundings cancel over the pool. */
    int64_t credit =
        ((int64_t)number * 2 + 1 - DUPLICATE_CHUNKS) * NOISE_STEP_BYTES * 50 / DUPLICATE_CHUNKS;
    char whole[CHUNK_BYTES];
    struct noise noise;

    noise_seed(&noise, rng_derive(content->duplicate_seed, number));
    fill_chunk(content, &noise, &credit, whole, sizeof whole);
    memcpy(chunk, whole + offset % CHUNK_BYTES, bytes);
}

static size_t bytes_to_boundary(uint64_t offset, size_t bytes, size_t unit)
{
    return min_u64(bytes, unit - offset % unit);
}

static void fill_run(struct payload *payload, char *buffer, size_t bytes, uint64_t offset)
{
    const struct content *content = &payload->content;

    payload->duplicate_credit += (int64_t)(bytes * content->dedupe_percent);
    bool duplicate = payload->duplicate_credit > (int64_t)bytes * 50 && content->dedupe_percent > 0;
    if (duplicate)
        payload->duplicate_credit -= (int64_t)bytes * 100;

    for (size_t done = 0, part; done < bytes; done += part) {
        part = bytes_to_boundary(offset + done, bytes - done, CHUNK_BYTES);
        if (duplicate)
            fill_duplicate(content, buffer + done, part, offset + done);
        else
            fill_chunk(content, &payload->noise, &payload->noise_credit, buffer + done, part);
    }
}

void payload_fill(struct payload *payload, char *buffer, size_t bytes, uint64_t offset)
{
    if (payload->content.compress_percent == 0 && payload->content.dedupe_percent == 0) {
        noise_fill(&payload->noise, buffer, bytes);
        return;
    }
    for (size_t done = 0, part; done < bytes; done += part) {
        if (payload->content.compress_chunk_bytes > CHUNK_BYTES) {
            part = min_u64(bytes - done, payload->content.compress_chunk_bytes);
            fill_chunk(&payload->content, &payload->noise, &payload->noise_credit, buffer + done,
                       part);
            continue;
        }
        part =
            bytes_to_boundary(offset + done, bytes - done, (size_t)DUPLICATE_CHUNKS * CHUNK_BYTES);
        fill_run(payload, buffer + done, part, offset + done);
    }
}
