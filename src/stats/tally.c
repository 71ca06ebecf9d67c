#include "stats/tally.h"

#include <math.h>

#include "base/arith.h"

void tally_merge(struct tally *into, const struct tally *from)
{
    if (from->count == 0)
        return;
    into->min_ns = into->count ? min_u64(into->min_ns, from->min_ns) : from->min_ns;
    into->max_ns = max_u64(into->max_ns, from->max_ns);
    into->count += from->count;
    into->bytes += from->bytes;
    into->sum_ns += from->sum_ns;
    into->sum_squares += from->sum_squares;
}

double tally_mean_ns(const struct tally *tally)
{
    return tally->count ? tally->sum_ns / (double)tally->count : 0;
}

double tally_deviation_ns(const struct tally *tally)
{
    if (tally->min_ns == tally->max_ns)
        return 0;

    double mean = tally_mean_ns(tally);
    return sqrt(fmax(0, tally->sum_squares / (double)tally->count - mean * mean));
}
