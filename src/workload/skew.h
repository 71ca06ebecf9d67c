/* Skewed and shuffled choices among very many blocks, in constant memory. */
#pragma once
#include <stdint.h>

#include "base/rng.h"

struct zipf {
    double exponent;
    uint64_t count;
    double area_low, area_high;
};

struct zipf zipf_over(uint64_t count, double exponent);

/* A rank from 0; rank r comes with a probability proportional to 1 / (r + 1)^exponent. */
uint64_t zipf_draw(const struct zipf *zipf, struct rng *rng);

/* For each key, a permutation of 0 .. count - 1. */
uint64_t shuffle_index(uint64_t index, uint64_t count, uint64_t key);
