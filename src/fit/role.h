/* A *role* is a group of files that a program uses in one way, such as its log or its data. Its
 * counts are exact. Its offsets and its concurrency come from the sample. */
#pragma once
#include "fit/family.h"

enum { HOT_SLICES = 4 };

/* So many percent of the random I/O fall on so many percent of the bytes. */
struct hot_slice {
    unsigned io_percent, size_percent;
};

struct role {
    struct family counts;
    struct behaviour behaviour;
    char word[24];       /* of our own, and different for each role */
    const char *example; /* a path from its busiest family: the user's text */

    double sampled[FIT_OP_COUNT];
    double sequential_share[FIT_WRITE + 1];
    uint64_t align_bytes; /* of the random offsets; 0 if there are none */
    struct hot_slice hot[HOT_SLICES];
    size_t hot_count;
    uint32_t threads; /* that work on it side by side */
    uint32_t depth;   /* of all of them together; 0 if the trace does not tell */
};
