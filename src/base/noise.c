#include "base/noise.h"

#include <string.h>

#include "base/rng.h"

enum { ROW_BYTES = NOISE_LANES * 8, PIECE_BYTES = 2 * ROW_BYTES };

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

static uint64_t word_at(const unsigned char *data)
{
    uint64_t word;

    memcpy(&word, data, sizeof word);
    return word;
}

/* Whether each byte exceeds the one before by `step`: 0 for a constant, 1 for counting. */
static bool rises_by(const unsigned char *data, size_t bytes, unsigned step)
{
    for (size_t i = 1; i < bytes; i++)
        if (data[i] != (unsigned char)(data[i - 1] + step))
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

static bool piece_recognised(const unsigned char *data, size_t bytes)
{
    if (data[0] == 0 && rises_by(data, bytes, 0))
        return true;
    if (bytes < PIECE_BYTES)
        return false; /* too short to prove anything */
    if (rises_by(data, bytes, 1))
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
        /* A short remainder is judged together with the piece before it. */
        size_t piece = left < (size_t)2 * PIECE_BYTES ? left : PIECE_BYTES;
        if (!piece_recognised(start + at, piece))
            return false;
        at += piece;
    }
    return true;
}
