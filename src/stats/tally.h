/* The count, bytes and latency moments of a set of requests. All zeros is the empty tally. While
 * one thread adds to a tally, another may use tally_read. */
#pragma once
#include <stdint.h>

#include "base/once.h"

struct tally {
    uint64_t count;
    uint64_t bytes;
    uint64_t min_ns; /* 0 while empty */
    uint64_t max_ns;
    double sum_ns; /* a deep queue for days would overflow 64 bits */
    double sum_squares;
};

static inline void tally_add(struct tally *tally, uint64_t latency_ns, uint64_t bytes)
{
    double latency = (double)(int64_t)latency_ns;

    if (latency_ns < tally->min_ns || tally->count == 0)
        WRITE_ONCE(tally->min_ns, latency_ns);
    if (latency_ns > tally->max_ns)
        WRITE_ONCE(tally->max_ns, latency_ns);

    uint64_t count = tally->count + 1, all_bytes = tally->bytes + bytes;

    WRITE_ONCE(tally->sum_ns, tally->sum_ns + latency);
    WRITE_ONCE(tally->sum_squares, tally->sum_squares + latency * latency);
    WRITE_ONCE(tally->bytes, all_bytes);
    WRITE_ONCE(tally->count, count);
}

void tally_write(struct tally *tally, struct tally value);
struct tally tally_read(const struct tally *tally);

/* What was added to `earlier` to make `later`. The extremes are those of `later`. */
struct tally tally_since(const struct tally *later, const struct tally *earlier);

void tally_merge(struct tally *into, const struct tally *from);

/* Both are 0 for an empty tally. The deviation is the population's: it divides by the count. */
double tally_mean_ns(const struct tally *tally);
double tally_deviation_ns(const struct tally *tally);
