/* Which I/O comes next: its operation, size and offset. No system call and no clock. A pattern is
 * shared by a target's threads, and each of them draws from it with a generator of its own. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/operation.h"
#include "base/rng.h"
#include "workload/skew.h"

enum size_use { SIZE_FOR_ALL, SIZE_FOR_READS, SIZE_FOR_WRITES };

struct weighted_size {
    uint64_t bytes;
    uint32_t weight;
    enum size_use use;
    uint64_t align_bytes; /* of its random offsets; 0: the pattern's */
};

/* Consecutive from position 0. An io_percent of 0 is a hole. */
struct stated_range {
    uint32_t io_percent;
    uint64_t extent; /* percent of the target, or bytes (0: to the end) */
};

struct effective_range {
    uint32_t share;
    uint64_t start;
    uint64_t length;
};

/* To shuffle a mix of sizes, the range is cut into pieces whose sizes repeat with this period. What
 * is left at the end is cut into pieces of the smallest size. */
enum { TILING_PERIOD = 2048 };

struct tiling {
    uint64_t starts[TILING_PERIOD + 1];
    uint64_t pieces; /* before what is left, */
    uint64_t bytes;  /* and their length */
};

/* The one thing that a target's threads change. All start at 0. */
struct pattern_progress {
    _Atomic uint64_t cursor; /* of interlocked I/O, of sequential passes, or of the shuffle */
    _Atomic uint64_t bytes, requests; /* counted only against a limit */
};

struct pattern {
    uint64_t base_offset;
    uint64_t length_bytes; /* at least one block */
    uint64_t block_bytes;  /* the largest of a mix */
    uint64_t align_bytes;
    const struct weighted_size *sizes;
    size_t size_count;

    uint32_t random_percent;
    bool interlocked;
    bool parallel;
    uint64_t thread_stride_bytes;
    const struct effective_range *ranges;
    size_t range_count;
    double zipf_exponent; /* 0: none */
    uint64_t shuffle_key; /* places the hot blocks, and orders the shuffle */
    uint64_t seed;        /* mixed into each generator's, unless 0 */

    /* Without either, only passes over blocks of one size are shuffled. */
    bool shuffled, independent;
    const struct tiling *tiling; /* when a mix of sizes is shuffled */

    /* Each operation has a cursor, and reads and writes each have a share of jumps. */
    bool separate_cursors;
    uint32_t read_random_percent, write_random_percent;
    bool whole_blocks;

    uint32_t passes; /* the first of these three that is reached is the end; 0: no limit */
    uint64_t total_bytes;
    uint64_t total_requests;

    uint32_t write_percent;
    uint32_t trim_percent;

    struct pattern_progress *shared;
};

struct access {
    enum operation op;
    uint32_t bytes;
    uint64_t offset;
    /* Offsets that are drawn independently have no passes, and neither of these. */
    bool wraps;     /* it is the first of a pass, other than the first pass */
    bool ends_pass; /* it is the last of one */
};

struct generator {
    const struct pattern *pattern;
    struct rng rng;
    bool uniform; /* one size, at positions of equal probability */
    uint64_t positions;
    uint64_t cursor;
    uint64_t restart;                 /* where the cursor goes when it wraps */
    enum operation run_op;            /* of the present run, when random and sequential are mixed */
    uint64_t cursors[BLOCK_OP_COUNT]; /* in place of `cursor`, when they are separate */
    bool shuffles;
    uint64_t pieces;      /* in a pass of the shuffle */
    uint64_t limit_bytes; /* 0: none, or the shared cursor tells the end */
    bool sizes_by_op;
    uint64_t weight_sums[BLOCK_OP_COUNT]; /* of the sizes that each operation may have */
    uint64_t least_bytes[BLOCK_OP_COUNT];
    uint64_t share_sum;
    struct zipf zipf;

    /* The caller may set these between requests, to rule out one side of a mix of reads and
     * writes. */
    bool only_reads, only_writes;
};

static inline uint64_t pattern_end_offset(const struct pattern *pattern)
{
    return pattern->base_offset + pattern->length_bytes;
}

static inline bool pattern_is_finite(const struct pattern *pattern)
{
    return pattern->passes > 0 || pattern->total_bytes > 0 || pattern->total_requests > 0;
}

static inline bool size_serves(const struct weighted_size *size, enum operation op)
{
    return size->use == SIZE_FOR_ALL || op == (size->use == SIZE_FOR_READS ? OP_READ : OP_WRITE);
}

/* How many aligned positions hold a whole block. */
uint64_t pattern_positions(const struct pattern *pattern);

/* Whether each pass touches every byte exactly once, rather than only moving as many bytes. */
bool pattern_passes_cover(const struct pattern *pattern);

/* The I/Os that the threads have yet to take, going by the mean size. 0 only after the last. */
uint64_t pattern_passes_left(const struct pattern *pattern);

/* The same as a share of the whole amount, 0 to 1. */
double pattern_passes_left_share(const struct pattern *pattern);

double pattern_mean_bytes(const struct pattern *pattern);

/* For a mix of sizes that serve every operation. */
void pattern_tile(const struct pattern *pattern, struct tiling *tiling);

/* `thread` is the number among the target's threads. Afterwards its cursor is the value that
 * each slot's cursor starts with. */
void generator_init(struct generator *generator, const struct pattern *pattern, uint32_t thread,
                    uint64_t seed);

bool generator_next_general(struct generator *generator, uint64_t *slot_cursor,
                            struct access *access);

static inline enum operation generator_draw_op(struct generator *generator)
{
    const struct pattern *pattern = generator->pattern;

    if (pattern->trim_percent > 0 && rng_below(&generator->rng, 100) < pattern->trim_percent)
        return OP_TRIM;
    if (pattern->write_percent == 0)
        return OP_READ;
    if (generator->only_reads || generator->only_writes)
        return generator->only_writes ? OP_WRITE : OP_READ;
    return rng_below(&generator->rng, 100) < pattern->write_percent ? OP_WRITE : OP_READ;
}

/* False once the amount is used up. `slot_cursor` serves parallel I/O. */
static inline bool generator_next(struct generator *generator, uint64_t *slot_cursor,
                                  struct access *access)
{
    const struct pattern *pattern = generator->pattern;

    access->wraps = access->ends_pass = false;
    if (!generator->uniform)
        return generator_next_general(generator, slot_cursor, access);
    access->op = generator_draw_op(generator);
    access->bytes = (uint32_t)pattern->block_bytes;
    access->offset = pattern->base_offset +
                     rng_below(&generator->rng, generator->positions) * pattern->align_bytes;
    return true;
}

/* These turn the stated shares of a target into the ranges that random I/O is drawn from. Both
 * write at most `count` ranges, leave out the holes and return how many there are; 0 means that
 * nothing can be drawn. */

/* `span_bytes` is the number of positions times the alignment. */
size_t distribution_percent(const struct stated_range *stated, size_t count, uint64_t span_bytes,
                            uint64_t align_bytes, struct effective_range *out);

size_t distribution_absolute(const struct stated_range *stated, size_t count, uint64_t length_bytes,
                             uint64_t block_bytes, struct effective_range *out);
