/* How the rate of a full load went over time: where it began, and where it settled. Pure. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "stats/series.h"

/* Rates are in requests a second. */
struct course {
    double level;        /* the mean of what it settled at */
    double usual;        /* the median of that, which a hiccup leaves as it is */
    double flat_seconds; /* for how long, if it kept closely to it; else 0 */
    double first;        /* before it fell; else the same as `level` */
    double fall_seconds; /* when it last fell, or 0 */
};

struct course course_find(const struct series *series, uint64_t window_ns);
