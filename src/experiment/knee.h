/* Where a curve of rate against load levels off. Pure. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "stats/interval.h"

/* Positions on the curve. */
struct knee {
    size_t at;       /* the lightest load within 90% of the best mean */
    size_t lightest; /* the stretch around it that the intervals cannot exclude */
    size_t heaviest;
    size_t best;
    bool rising; /* `at` is the last load, so it is no knee */
};

/* There are at least two points, and the loads rise. */
struct knee knee_find(const double *loads, const struct estimate *rates, size_t count);
