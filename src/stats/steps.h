/* Finds where a series of measurements, such as one for each night, moved from one level to
 * another. docs/history.md gives the method and its measured rates. Pure. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "stats/interval.h"

/* Fewer values say too little about their own noise. */
enum { STEPS_LEAST_VALUES = 6 };

/* For all the series that are searched together: the chance of an accusation if all are flat. */
#define STEPS_RISK 0.02

struct step {
    size_t at;     /* the index of the first value after it; of a drift, of its first value */
    size_t last;   /* of a drift: the index of its last value */
    bool is_drift; /* a straight line fits as well as steps do */
    double before, after;  /* the levels, or the ends of the line */
    struct estimate ratio; /* of a step; its count is 0 if the level before it is zero */
};

struct steps {
    struct step *items; /* in order */
    size_t count;
    bool searched; /* there were values enough */
    bool *unusual; /* for each value: it is far off its level, but too briefly to be one */
};

/* The values are not negative, and NAN is a gap. `risk` is this series' share of STEPS_RISK. */
struct steps steps_find(const double *values, size_t count, double risk);
void steps_free(struct steps *steps);
