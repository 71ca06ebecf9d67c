/* Means and ratios over runs, with their 95% Student intervals. Pure functions. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct estimate {
    size_t count; /* of the samples behind it; 0: there is no estimate, 1: no interval */
    double value;
    double low; /* without an interval, both bounds equal the value */
    double high;
};

static inline bool estimate_has_interval(const struct estimate *estimate)
{
    return estimate->count > 1;
}

/* The t that leaves 2.5% in each tail. `freedom` is at least 1. */
double interval_student(size_t freedom);

struct estimate interval_of_mean(const double *samples, size_t count);

/* The mean of `samples` over the mean of `reference`. Neither may be negative. There is no estimate
 * if only the reference is zero; zero over zero is 1. */

/* Sample i and reference i share their noise, as runs of one round do. */
struct estimate interval_of_paired_ratio(const double *samples, const double *reference,
                                         size_t count);
/* Unrelated samples, with Welch's degrees of freedom. A single reference is taken as exact. */
struct estimate interval_of_ratio(const double *samples, size_t count, const double *reference,
                                  size_t reference_count);

enum { INTERVAL_MOST_SAMPLES = 1000 };

/* How many samples like those behind `estimate` would move its interval off `limit`, or 0 if more
 * than INTERVAL_MOST_SAMPLES. The estimate must have an interval. */
size_t interval_samples_to_exclude(const struct estimate *estimate, double limit);
