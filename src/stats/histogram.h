/* Latencies in fixed memory: 128 bins for each power of two, from 1 ns to 39 hours. A bin's middle
 * is within 0.39% of every sample in it. All zeros is the empty histogram. The exact count and
 * extremes are in the tally that is kept beside it. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "stats/tally.h"

enum {
    HISTOGRAM_SUB_BITS = 7,
    HISTOGRAM_TOP_BITS = 47,
    HISTOGRAM_BINS = (HISTOGRAM_TOP_BITS - HISTOGRAM_SUB_BITS + 1) << HISTOGRAM_SUB_BITS,
};

/* Percentiles are given in parts of this, so that nine nines and their ranks are exact. */
#define PERCENTILE_WHOLE UINT64_C(1000000000)

struct histogram {
    uint64_t counts[HISTOGRAM_BINS];
};

static inline size_t histogram_bin(uint64_t latency_ns)
{
    /* The same as 63 less the zeros, in the form that compilers know for one instruction. */
    unsigned shift = 63U ^ (unsigned)__builtin_clzll(latency_ns >> HISTOGRAM_SUB_BITS | 1);

    if (shift >= HISTOGRAM_TOP_BITS - HISTOGRAM_SUB_BITS)
        return HISTOGRAM_BINS - 1;
    return (size_t)(shift << HISTOGRAM_SUB_BITS) + (size_t)(latency_ns >> shift);
}

/* The latency that stands for a bin: its middle. */
uint64_t histogram_bin_ns(size_t bin);

/* The longest latency that falls into it. */
uint64_t histogram_bin_top_ns(size_t bin);

/* After the tally: whoever reads the bin on another thread then finds the samples there too. */
static inline void histogram_add_many(struct histogram *histogram, uint64_t latency_ns,
                                      uint64_t count)
{
    uint64_t *bin = &histogram->counts[histogram_bin(latency_ns)];

    __atomic_store_n(bin, *bin + count, __ATOMIC_RELEASE);
}

static inline void histogram_add(struct histogram *histogram, uint64_t latency_ns)
{
    histogram_add_many(histogram, latency_ns, 1);
}

/* `extent` is the tally of `from`; only the bins between its extremes are read. */
void histogram_merge(struct histogram *into, const struct histogram *from,
                     const struct tally *extent);

/* The nearest-rank percentile, clamped to the extremes of the samples' tally. 0 gives the minimum,
 * PERCENTILE_WHOLE the maximum, and no samples give 0. */
uint64_t histogram_percentile_ns(const struct histogram *histogram, const struct tally *tally,
                                 uint64_t parts);

size_t histogram_bins_used(const struct histogram *histogram);
