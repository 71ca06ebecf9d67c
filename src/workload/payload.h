/* The bytes that writes carry. A payload belongs to one worker and owns no memory. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/noise.h"
#include "base/rng.h"

enum content_kind {
    CONTENT_COUNTING, /* 0 to 255, repeated */
    CONTENT_ZERO,
    CONTENT_SOURCE,    /* cut from a shared buffer */
    CONTENT_FRESH,     /* made anew for each write */
    CONTENT_SCRAMBLED, /* each slot's own noise, with a little of every sector made anew */
};

struct content {
    enum content_kind kind;
    char *source; /* with fresh data, NULL or a chunk that takes the place of its zeros */
    uint64_t source_bytes;
    uint64_t source_align_bytes;   /* at least 1 */
    uint32_t compress_percent;     /* of fresh data */
    uint64_t compress_chunk_bytes; /* over 4 KiB only without duplicates; less is 4 KiB */
    uint32_t dedupe_percent;
    uint64_t duplicate_seed; /* the same for all threads, so that they repeat the same data */
};

struct payload {
    struct content content;
    struct rng rng;
    struct noise noise;
    int64_t duplicate_credit; /* bytes times percent that are owed to each kind of redundancy */
    int64_t noise_credit;
};

/* `seed` chooses the cuts from the source. `unique_seed` must differ for every payload ever. */
void payload_init(struct payload *payload, const struct content *content, uint64_t seed,
                  uint64_t unique_seed);

void payload_fill_counting(char *buffer, size_t bytes);

/* For CONTENT_SOURCE. */
char *payload_cut(struct payload *payload, size_t bytes);

/* For CONTENT_FRESH. `offset` is the write's place in the target. */
void payload_fill(struct payload *payload, char *buffer, size_t bytes, uint64_t offset);

/* For CONTENT_SCRAMBLED. `noise` holds noise, in whole sectors, and is returned. */
char *payload_scramble(struct payload *payload, char *noise, size_t bytes, uint64_t offset);

/* The data of one write: `fixed_data` unless that is NULL, a cut, or `buffer` freshly filled. */
static inline __attribute__((always_inline)) char *
payload_next(struct payload *payload, char *fixed_data, char *buffer, size_t bytes, uint64_t offset)
{
    if (fixed_data)
        return fixed_data;
    if (payload->content.kind == CONTENT_SOURCE)
        return payload_cut(payload, bytes);
    payload_fill(payload, buffer, bytes, offset);
    return buffer;
}

/* The same for any content, with the slot's `noise` for scrambled data. */
static inline __attribute__((always_inline)) char *payload_for_write(struct payload *payload,
                                                                     char *fixed_data, char *buffer,
                                                                     char *noise, size_t bytes,
                                                                     uint64_t offset)
{
    if (!fixed_data && payload->content.kind == CONTENT_SCRAMBLED)
        return payload_scramble(payload, noise, bytes, offset);
    return payload_next(payload, fixed_data, buffer, bytes, offset);
}
