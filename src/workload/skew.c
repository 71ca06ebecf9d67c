#include "workload/skew.h"

#include <math.h>

/* Zipf ranks come by rejection-inversion (Hörmann and Derflinger, 1996): invert the area under
 * x^-exponent, and accept a rank if the draw fell in a strip as large as that rank's weight. */

static double area_to(double x, double exponent)
{
    double power = 1 - exponent;

    return power == 0 ? log(x) : expm1(power * log(x)) / power;
}

static double point_of(double area, double exponent)
{
    double power = 1 - exponent;

    return power == 0 ? exp(area) : exp(log1p(fmax(power * area, -1)) / power);
}

struct zipf zipf_over(uint64_t count, double exponent)
{
    return (struct zipf){
        .exponent = exponent,
        .count = count,
        .area_low = area_to(1.5, exponent) - 1,
        .area_high = area_to((double)count + 0.5, exponent),
    };
}

uint64_t zipf_draw(const struct zipf *zipf, struct rng *rng)
{
    for (;;) {
        double area = zipf->area_high - rng_unit(rng) * (zipf->area_high - zipf->area_low);
        double rank = fmin(fmax(round(point_of(area, zipf->exponent)), 1), (double)zipf->count);

        if (rank == 1 || area >= area_to(rank + 0.5, zipf->exponent) - pow(rank, -zipf->exponent))
            return min_u64((uint64_t)rank, zipf->count) - 1;
    }
}

uint64_t shuffle_index(uint64_t index, uint64_t count, uint64_t key)
{
    if (count < 2)
        return 0;

    int bits = 64 - __builtin_clzll(count - 1);
    uint64_t mask = UINT64_MAX >> (64 - bits);

    /* Every step permutes the next power of two; repeating until the result is in range narrows
     * that to a permutation of the range. */
    do {
        for (uint64_t step = 0; step < 3; step++) {
            index = (index + rng_mix(key + step)) * UINT64_C(0x9e3779b97f4a7c15) & mask;
            index ^= index >> (bits + 1) / 2;
        }
    } while (index >= count);
    return index;
}
