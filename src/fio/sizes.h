/* The sizes of a job's requests, from bs, bsrange, bssplit and blockalign. */
#pragma once
#include "fio/translation.h"

enum { MOST_SPLIT_SIZES = 64 };

/* Of one direction: a list of sizes, or every multiple of the least up to the most. */
struct job_sizes {
    enum job_option cause;
    uint64_t least_bytes, most_bytes;
    uint64_t align_bytes; /* of random offsets */
    size_t count;         /* 0: there is no list */
    struct split_size {
        uint64_t bytes, percent;
    } split[MOST_SPLIT_SIZES];
};

/* A direction's part of a value such as "4k-8k,16k-32k", to be freed. The last part also serves
 * the directions after it. */
char *fio_direction_text(const char *text, enum job_direction direction);

bool fio_read_sizes(const struct job_target *target, enum job_direction direction,
                    struct job_sizes *sizes);

bool fio_sizes_differ(const struct job_sizes *a, const struct job_sizes *b);

/* Adds them to the target's BlockSizes. `align_bytes` is the target's own alignment, or 0 if its
 * I/O is sequential. */
void fio_put_sizes(const struct job_target *target, const struct job_sizes *sizes,
                   enum size_use use, uint64_t align_bytes);
