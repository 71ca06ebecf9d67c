/* Means and ratios over runs, with their Student intervals. Pure functions. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* The level of an interval whose number of samples was fixed beforehand. */
#define INTERVAL_CONFIDENCE 0.95

struct estimate {
    size_t count; /* of the samples behind it; 0: there is no estimate, 1: no interval */
    double value;
    double low; /* without an interval, both bounds equal the value */
    double high;
    double confidence; /* the level at which the interval was worked out */
};

static inline bool estimate_has_interval(const struct estimate *estimate)
{
    return estimate->count > 1;
}

/* The t that has that share of the distribution between -t and t. `freedom` is at least 1. */
double interval_student(size_t freedom, double confidence);

struct estimate interval_of_mean(const double *samples, size_t count, double confidence);

/* The mean of `samples` over the mean of `reference`. Neither may be negative. There is no estimate
 * if only the reference is zero; zero over zero is 1. */

/* Sample i and reference i share their noise, as runs of one round do. */
struct estimate interval_of_paired_ratio(const double *samples, const double *reference,
                                         size_t count, double confidence);
/* Unrelated samples, with Welch's degrees of freedom. A single reference is taken as exact. */
struct estimate interval_of_ratio(const double *samples, size_t count, const double *reference,
                                  size_t reference_count, double confidence);
/* Unrelated means, whose relative margins add up. This is wider than Welch's interval, which
 * takes a reference that shows little scatter at its word, however few its samples. */
struct estimate interval_of_ratio_of_means(const struct estimate *mean,
                                           const struct estimate *reference);

/* Whether `count` samples like those behind `estimate` would move its interval off `limit`. The
 * estimate must have an interval. */
bool interval_would_exclude(const struct estimate *estimate, double limit, size_t count);

enum { INTERVAL_MOST_SAMPLES = 1000 };

/* The least such count, or 0 if it is over INTERVAL_MOST_SAMPLES. */
size_t interval_samples_to_exclude(const struct estimate *estimate, double limit);
