/* Tallies over time, in buckets of equal width from the start of measuring. All zeros is the empty
 * series. A series owns its buckets. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "stats/tally.h"

struct series {
    uint64_t width_ns;
    size_t length; /* up to and including the last bucket that is not empty */
    size_t capacity;
    struct tally *buckets;
};

void series_init(struct series *series, uint64_t width_ns, size_t capacity);
void series_free(struct series *series);

/* Adds requests that all completed in the bucket of `elapsed_ns`. Allocates nothing: past the
 * capacity, neighbouring buckets are joined and the width doubles. */
void series_add(struct series *series, uint64_t elapsed_ns, const struct tally *tally);

/* A copy, which may be taken while another thread uses series_add. Free it. */
struct series series_read(const struct series *series);

/* Doubles the width until it is at least `width_ns`. */
void series_widen(struct series *series, uint64_t width_ns);

/* Moves the buckets later, by the nearest whole number of them. */
void series_delay(struct series *series, uint64_t delay_ns);

/* Bucket by bucket; `into` grows as needed. The widths may differ by a power of two. */
void series_merge(struct series *into, const struct series *from);

/* Requests per second in a bucket, 0 past the end. A partial last bucket is not scaled up. */
double series_rate(const struct series *series, size_t bucket);

/* The population deviation of the buckets' rates; 0 for an empty series. */
double series_rate_deviation(const struct series *series);
