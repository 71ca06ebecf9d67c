/* Repeatable random numbers, not for secrets. A generator belongs to one thread. */
#pragma once
#include <stdint.h>

#include "base/arith.h"

/* A counter under a strong mix. Generators differ in their step as well as their start, so the
 * numbers of one are never a shifted copy of another's. */
struct rng {
    uint64_t counter;
    uint64_t step; /* odd */
};

/* A bijection in which every input bit reaches every output bit (the SplitMix64 constants). */
static inline uint64_t rng_mix(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Folds one more value into a seed. The order of the values matters. */
static inline uint64_t rng_derive(uint64_t seed, uint64_t value)
{
    return rng_mix(rng_mix(seed + UINT64_C(0x9e3779b97f4a7c15)) + value);
}

static inline uint64_t rng_next(struct rng *rng)
{
    return rng_mix(rng->counter += rng->step);
}

/* Uniform in 0 .. bound - 1. */
static inline uint64_t rng_below(struct rng *rng, uint64_t bound)
{
    return (uint64_t)((wide_t)rng_next(rng) * bound >> 64);
}

/* Uniform in (0, 1]. */
static inline double rng_unit(struct rng *rng)
{
    return (double)((rng_next(rng) >> 11) + 1) * 0x1p-53;
}

struct rng rng_seeded(uint64_t seed);
double rng_exponential(struct rng *rng, double mean);

/* A seed that no other call, process or host gets. */
uint64_t rng_fresh_seed(void);
