#include "stats/tally.h"

#include <math.h>

#include "base/arith.h"

void tally_write(struct tally *tally, struct tally value)
{
    WRITE_ONCE(tally->min_ns, value.min_ns);
    WRITE_ONCE(tally->max_ns, value.max_ns);
    WRITE_ONCE(tally->sum_ns, value.sum_ns);
    WRITE_ONCE(tally->sum_squares, value.sum_squares);
    WRITE_ONCE(tally->bytes, value.bytes);
    WRITE_ONCE(tally->count, value.count);
}

struct tally tally_read(const struct tally *tally)
{
    struct tally copy;

    READ_ONCE(tally->count, copy.count);
    READ_ONCE(tally->bytes, copy.bytes);
    READ_ONCE(tally->sum_squares, copy.sum_squares);
    READ_ONCE(tally->sum_ns, copy.sum_ns);
    READ_ONCE(tally->min_ns, copy.min_ns);
    READ_ONCE(tally->max_ns, copy.max_ns);
    copy.max_ns = max_u64(copy.max_ns, copy.min_ns);
    return copy.count ? copy : (struct tally){ 0 };
}

struct tally tally_since(const struct tally *later, const struct tally *earlier)
{
    return (struct tally){ counter_change(earlier->count, later->count),
                           counter_change(earlier->bytes, later->bytes),
                           later->min_ns,
                           later->max_ns,
                           fmax(0, later->sum_ns - earlier->sum_ns),
                           fmax(0, later->sum_squares - earlier->sum_squares) };
}

void tally_merge(struct tally *into, const struct tally *from)
{
    if (from->count == 0)
        return;
    tally_write(into,
                (struct tally){ into->count + from->count, into->bytes + from->bytes,
                                into->count ? min_u64(into->min_ns, from->min_ns) : from->min_ns,
                                max_u64(into->max_ns, from->max_ns), into->sum_ns + from->sum_ns,
                                into->sum_squares + from->sum_squares });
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
