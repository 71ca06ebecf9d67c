#include "stats/histogram.h"

#include "base/arith.h"

static uint64_t lowest_ns(size_t bin)
{
    size_t octave = bin >> HISTOGRAM_SUB_BITS;
    size_t shift = octave > 0 ? octave - 1 : 0;

    return (uint64_t)(bin - (shift << HISTOGRAM_SUB_BITS)) << shift;
}

uint64_t histogram_bin_ns(size_t bin)
{
    return (lowest_ns(bin) + lowest_ns(bin + 1)) / 2;
}

uint64_t histogram_bin_top_ns(size_t bin)
{
    return bin + 1 < HISTOGRAM_BINS ? lowest_ns(bin + 1) - 1 : UINT64_MAX;
}

void histogram_merge(struct histogram *into, const struct histogram *from,
                     const struct tally *extent)
{
    if (extent->count == 0)
        return;
    for (size_t bin = histogram_bin(extent->min_ns); bin <= histogram_bin(extent->max_ns); bin++)
        into->counts[bin] += from->counts[bin];
}

uint64_t histogram_percentile_ns(const struct histogram *histogram, const struct tally *tally,
                                 uint64_t parts)
{
    uint64_t rank =
        (uint64_t)(((wide_t)tally->count * parts + PERCENTILE_WHOLE - 1) / PERCENTILE_WHOLE);
    uint64_t seen = 0;

    if (rank <= 1)
        return tally->min_ns;
    if (rank >= tally->count)
        return tally->max_ns;
    for (size_t bin = histogram_bin(tally->min_ns); bin < HISTOGRAM_BINS; bin++) {
        seen += histogram->counts[bin];
        if (seen >= rank)
            return min_u64(max_u64(histogram_bin_ns(bin), tally->min_ns), tally->max_ns);
    }
    return tally->max_ns;
}

size_t histogram_bins_used(const struct histogram *histogram)
{
    size_t used = 0;

    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
        used += histogram->counts[bin] != 0;
    return used;
}
