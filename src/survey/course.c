#include "survey/course.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"

/* Throttles hand out their quota in portions, up to 100 ms apart. So flatness shows only over
 * stretches of several whole portions, and less than two are no higher level. Some stretches may be
 * off, since the measuring machine has hiccups too. */
#define PORTIONS_SECONDS 0.2
#define LONGEST_STRETCH_SECONDS 1.0
#define STRETCH_SHARE 0.41 /* of the time looked at: two fifths, and a little against rounding */
#define FLAT_TOLERANCE 0.015
#define FLAT_SHARE 0.6

/* The rate before a fall over the rate after it. A flat level stands out after a smaller one. */
#define LEAST_FALL 1.25
#define LEAST_FALL_TO_FLAT 1.1

/* sums[i] is the number of requests in the buckets before i. */
struct history {
    double *sums;
    size_t count;
    double width_s;
};

/* In buckets: for looking at a time of so many buckets. */
static size_t stretch_for(const struct history *history, size_t buckets)
{
    double portions = floor(STRETCH_SHARE * (double)buckets * history->width_s / PORTIONS_SECONDS);
    double seconds = fmin(fmax(portions, 1) * PORTIONS_SECONDS, LONGEST_STRETCH_SECONDS);

    return min_u64(max_u64((size_t)lround(seconds / history->width_s), 1), buckets);
}

static double requests_in(const struct history *history, size_t from, size_t to)
{
    return history->sums[to] - history->sums[from];
}

static double rate_in(const struct history *history, size_t from, size_t to)
{
    return requests_in(history, from, to) / ((double)(to - from) * history->width_s);
}

/* The requests in every stretch of `length` buckets between the two, in rising order. Free it. */
static double *sorted_stretches(const struct history *history, size_t from, size_t to,
                                size_t length)
{
    size_t count = to - from - length + 1;
    double *requests = memory_zeroed(count, sizeof *requests);

    for (size_t i = 0; i < count; i++)
        requests[i] = requests_in(history, from + i, from + i + length);
    qsort(requests, count, sizeof *requests, compare_doubles);
    return requests;
}

struct flatness {
    bool flat;
    double usual_rate;
};

static struct flatness flatness_from(const struct history *history, size_t from)
{
    size_t buckets = history->count - from;
    size_t length = stretch_for(history, buckets);
    size_t count = buckets - length + 1, close = 0;
    double *requests = sorted_stretches(history, from, history->count, length);
    double median = requests[count / 2];

    for (size_t i = 0; i < count; i++)
        close += fabs(requests[i] - median) <= fmax(FLAT_TOLERANCE * median, 1);
    free(requests);
    /* With few requests, one more or less would excuse anything. */
    return (struct flatness){ median >= 10 && (double)close >= FLAT_SHARE * (double)count,
                              median / ((double)length * history->width_s) };
}

static double median_bucket(const struct history *history, size_t from, size_t to)
{
    double *requests = sorted_stretches(history, from, to, 1);
    double median = requests[(to - from) / 2];

    free(requests);
    return median;
}

/* Where a higher and then a lower level fit best, by least squares; 0 if nowhere. */
static size_t best_split(const struct history *history, size_t from)
{
    size_t end = history->count, best = 0;
    size_t shortest = max_u64(stretch_for(history, end), 2);
    double most = 0;

    for (size_t at = from + 1; at + shortest <= end; at++) {
        double drop = rate_in(history, from, at) - rate_in(history, at, end);
        double explained = drop * drop * (double)(at - from) * (double)(end - at);

        if (drop > 0 && explained > most) {
            most = explained;
            best = at;
        }
    }
    return best;
}

/* A stall also lowers the mean, but it leaves the other buckets as they were. */
static bool falls_at(const struct history *history, size_t from, size_t at)
{
    double before = rate_in(history, from, at), after = rate_in(history, at + 1, history->count);
    struct flatness then = flatness_from(history, at + 1);

    if ((before - after) * (double)(at - from) * history->width_s < PORTIONS_SECONDS * after)
        return false;
    if (then.flat)
        return before >= LEAST_FALL_TO_FLAT * fmax(after, then.usual_rate);

    double usual = median_bucket(history, at + 1, history->count);

    return before >= LEAST_FALL * after && usual > 0 &&
           median_bucket(history, from, at) >= LEAST_FALL * usual;
}

struct course course_find(const struct series *series, uint64_t window_ns)
{
    if (series->width_ns == 0 || window_ns < series->width_ns)
        return (struct course){ 0 };

    /* A stored result may claim any window, but a series ends with its last request. */
    struct history history = {
        .count = min_u64(window_ns / series->width_ns, series->length + 1000),
        .width_s = (double)series->width_ns / 1e9,
    };
    struct course course = { 0 };
    size_t from = 0, end = history.count;

    history.sums = memory_zeroed(end + 1, sizeof *history.sums);
    for (size_t i = 0; i < end; i++)
        history.sums[i + 1] =
            history.sums[i] + (i < series->length ? (double)series->buckets[i].count : 0);

    /* The bucket in which the rate fell belongs to neither level. */
    for (size_t at; (at = best_split(&history, from)) && falls_at(&history, from, at);
         from = at + 1) {
        course.first = rate_in(&history, 0, at);
        course.fall_seconds = (double)at * history.width_s;
    }

    struct flatness flatness = flatness_from(&history, from);

    course.flat_seconds = flatness.flat ? (double)(end - from) * history.width_s : 0;
    course.usual = flatness.usual_rate;
    course.level = rate_in(&history, from, end);
    /* What a throttle saved up is too little to be a step, and a rate that sinks slowly has none.
     */
    course.level =
        fmin(course.level, flatness.flat ? course.usual : rate_in(&history, (from + end) / 2, end));
    course.first = fmax(course.first, course.level);
    free(history.sums);
    return course;
}
