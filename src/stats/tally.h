/* The count, bytes and latency moments of a set of requests. All zeros is the empty tally. */
#pragma once
#include <stdint.h>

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
        tally->min_ns = latency_ns;
    if (latency_ns > tally->max_ns)
        tally->max_ns = latency_ns;
    tally->count++;
    tally->bytes += bytes;
    tally->sum_ns += latency;
    tally->sum_squares += latency * latency;
}

void tally_merge(struct tally *into, const struct tally *from);

/* Both are 0 for an empty tally. The deviation is the population's: it divides by the count. */
double tally_mean_ns(const struct tally *tally);
double tally_deviation_ns(const struct tally *tally);
