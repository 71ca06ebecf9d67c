/* Turns stated shares of a target into the byte ranges that random I/O is drawn from. */
#pragma once
#include <stddef.h>
#include <stdint.h>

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

/* Both write at most `count` ranges, leave out the holes and return how many there are; 0 means
 * that nothing can be drawn. */

/* `span_bytes` is the number of positions times the alignment. */
size_t distribution_percent(const struct stated_range *stated, size_t count, uint64_t span_bytes,
                            uint64_t align_bytes, struct effective_range *out);

size_t distribution_absolute(const struct stated_range *stated, size_t count, uint64_t length_bytes,
                             uint64_t block_bytes, struct effective_range *out);
