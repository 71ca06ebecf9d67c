#include "base/noise.h"

#include <string.h>

#include "base/rng.h"

enum { ROW_BYTES = NOISE_LANES * 8, SLICE_BYTES = 2 * ROW_BYTES };

/* Shifts of 7 and 9 give the full period of 2^64 - 1. */
#define STEP(x) ((x) ^= (x) << 7, (x) ^= (x) >> 9)

typedef uint64_t quad __attribute__((vector_size(32)));

void noise_seed(struct noise *noise, uint64_t seed)
{
    struct rng rng = rng_seeded(seed);

    for (int i = 0; i < NOISE_LANES; i++)
        noise->lanes[i] = max_u64(rng_next(&rng), 1);
}

static inline __attribute__((always_inline)) void fill_rows(struct noise *noise, char *out,
                                                            size_t rows)
{
    quad a, b, c, d;

    memcpy(&a, noise->lanes, 32);
    memcpy(&b, noise->lanes + 4, 32);
    memcpy(&c, noise->lanes + 8, 32);
    memcpy(&d, noise->lanes + 12, 32);
    for (; rows > 0; rows--, out += ROW_BYTES) {
        STEP(a), STEP(b), STEP(c), STEP(d);
        memcpy(out, &a, 32);
        memcpy(out + 32, &b, 32);
        memcpy(out + 64, &c, 32);
        memcpy(out + 96, &d, 32);
    }
    memcpy(noise->lanes, &a, 32);
    memcpy(noise->lanes + 4, &b, 32);
    memcpy(noise->lanes + 8, &c, 32);
    memcpy(noise->lanes + 12, &d, 32);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void fill_rows_avx2(struct noise *noise, char *out,
                                                           size_t rows)
{
    fill_rows(noise, out, rows);
}
#endif

static void fill_rows_best(struct noise *noise, char *out, size_t rows)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        fill_rows_avx2(noise, out, rows);
        return;
    }
#endif
    fill_rows(noise, out, rows);
}

void noise_fill(struct noise *noise, void *buffer, size_t bytes)
{
    size_t tail_bytes = bytes % ROW_BYTES;

    fill_rows_best(noise, buffer, bytes / ROW_BYTES);
    if (tail_bytes > 0) {
        char row[ROW_BYTES];

        fill_rows_best(noise, row, 1);
        memcpy((char *)buffer + bytes - tail_bytes, row, tail_bytes);
    }
}

void noise_scramble(struct noise *noise, char *sectors, size_t bytes)
{
    uint64_t counter = noise->lanes[0];

    for (char *sector = sectors; sector < sectors + bytes; sector += NOISE_SECTOR_BYTES) {
        /* A sum, so that no sector waits for the shifts of the one before. */
        uint64_t word = counter += UINT64_C(0x9e3779b97f4a7c15);

        memcpy(sector, &word, sizeof word);
        STEP(word);
        memcpy(sector + ROW_BYTES, &word, sizeof word);
    }
    noise->lanes[0] = counter;
}

static uint64_t word_at(const unsigned char *data)
{
    uint64_t word;

    memcpy(&word, data, sizeof word);
    return word;
}

static bool counts_up(const unsigned char *data, size_t bytes)
{
    for (size_t i = 1; i < bytes; i++)
        if (data[i] != (unsigned char)(data[i - 1] + 1))
            return false;
    return true;
}

static bool is_noise_from(const unsigned char *data, size_t bytes, size_t first)
{
    for (size_t at = first; at + ROW_BYTES + 8 <= bytes; at += 8) {
        uint64_t word = word_at(data + at);

        if (word == 0)
            return false;
        STEP(word);
        if (word != word_at(data + at + ROW_BYTES))
            return false;
    }
    return true;
}

static bool slice_recognised(const unsigned char *data, size_t bytes)
{
    if (data[0] == 0 && memcmp(data, data + 1, bytes - 1) == 0)
        return true;
    if (bytes < SLICE_BYTES)
        return false; /* too short to prove anything */
    if (counts_up(data, bytes))
        return true;
    /* A write cut from a source buffer may start anywhere in a word. */
    for (size_t first = 0; first < 8; first++)
        if (is_noise_from(data, bytes, first))
            return true;
    return false;
}

bool noise_recognised(const void *data, size_t bytes)
{
    const unsigned char *start = data;

    for (size_t at = 0; at < bytes;) {
        size_t left = bytes - at;

        if (at % NOISE_SECTOR_BYTES == 0 && left >= NOISE_SECTOR_BYTES &&
            word_at(start + at) == NOISE_VERIFY_MAGIC) {
            at += NOISE_SECTOR_BYTES;
            continue;
        }
        /* A short remainder is tested together with the slice before it. */
        size_t slice = left < (size_t)2 * SLICE_BYTES ? left : SLICE_BYTES;
        if (!slice_recognised(start + at, slice))
            return false;
        at += slice;
    }
    return true;
}

static uint64_t word_after(uint64_t word)
{
    STEP(word);
    return word;
}

static uint64_t word_before(uint64_t word)
{
    for (unsigned shift = 9; shift < 64; shift *= 2)
        word ^= word >> shift;
    for (unsigned shift = 7; shift < 64; shift *= 2)
        word ^= word << shift;
    return word;
}

/* Small numbers follow from each other by chance: 1 is followed by 129. */
static bool can_prove(uint64_t word)
{
    return word != 0 && __builtin_popcountll(word) >= 12;
}

static bool is_pair(const unsigned char *data, size_t at)
{
    uint64_t word = word_at(data + at);

    return word_after(word) == word_at(data + at + ROW_BYTES) && can_prove(word);
}

/* Next to a proven pair, the sequence may end or begin in the middle of a word. */
static void prove_ends(const unsigned char *data, size_t bytes, size_t pair, unsigned char *known)
{
    size_t later = pair + ROW_BYTES + 8;
    uint64_t word = word_after(word_at(data + pair + 8));
    const unsigned char *expected = (const unsigned char *)&word;

    for (size_t i = 0; i < 8 && later + i < bytes && data[later + i] == expected[i]; i++)
        known[later + i] = NOISE_PROVEN;
    if (pair < 8 || !memchr(known + pair - 8, 0, 8))
        return;
    word = word_before(word_at(data + pair + ROW_BYTES - 8));
    for (size_t i = 8; i-- > 0 && data[pair - 8 + i] == expected[i];)
        known[pair - 8 + i] = NOISE_PROVEN;
}

/* Very compressible data has a row or two of noise at the start of each 4 KiB, and the sequence
 * goes on in the next. */
static void prove_chunk_starts(const unsigned char *data, size_t bytes, unsigned char *known)
{
    enum { CHUNK_BYTES = 4096 };

    for (size_t at = 0; at + CHUNK_BYTES + 8 <= bytes; at += CHUNK_BYTES) {
        uint64_t word = word_after(word_at(data + at)), next = word_at(data + at + CHUNK_BYTES);

        if (can_prove(word) && (next == word || next == word_after(word))) {
            memset(known + at, NOISE_PROVEN, 8);
            memset(known + at + CHUNK_BYTES, NOISE_PROVEN, 8);
        }
    }
}

/* Each write starts a row of its own. So where blocks are too short to hold a pair, a word's
 * successor is in the next block. Gives up at a long stretch without one: that is foreign anyway.
 */
static void prove_short_blocks(const unsigned char *data, size_t bytes, unsigned char *known)
{
    size_t misses = 0;

    for (size_t at = 0; at + 8 <= bytes && misses < (size_t)4 * SLICE_BYTES; at++) {
        if (known[at] || !can_prove(word_at(data + at))) {
            misses = 0;
            continue;
        }

        uint64_t one_row = word_after(word_at(data + at)), two_rows = word_after(one_row);
        misses++;
        for (size_t block = 8; block < SLICE_BYTES && at + block + 8 <= bytes; block++) {
            if (word_at(data + at + block) != (block <= ROW_BYTES ? one_row : two_rows))
                continue;
            memset(known + at, NOISE_PROVEN, 8);
            memset(known + at + block, NOISE_PROVEN, 8);
            misses = 0;
            break;
        }
    }
}

void noise_prove(const void *data, size_t bytes, unsigned char *known)
{
    const unsigned char *start = data;

    for (size_t at = 0; at + ROW_BYTES + 8 <= bytes;) {
        if (!is_pair(start, at)) {
            at++;
            continue;
        }
        memset(known + at, NOISE_PROVEN, 8);
        memset(known + at + ROW_BYTES, NOISE_PROVEN, 8);
        prove_ends(start, bytes, at, known);
        at += 8;
    }
    prove_chunk_starts(start, bytes, known);
    for (size_t at = 0; at + NOISE_SECTOR_BYTES <= bytes; at += NOISE_SECTOR_BYTES)
        if (word_at(start + at) == NOISE_VERIFY_MAGIC)
            memset(known + at, NOISE_PROVEN, NOISE_SECTOR_BYTES);
    prove_short_blocks(start, bytes, known);
}
