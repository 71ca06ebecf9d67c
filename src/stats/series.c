#include "stats/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void series_init(struct series *series, uint64_t width_ns, size_t capacity)
{
    *series = (struct series){
        .width_ns = width_ns,
        .capacity = capacity ? capacity : 1,
        .buckets = memory_zeroed(capacity, sizeof(struct tally)),
    };
}

void series_free(struct series *series)
{
    free(series->buckets);
    *series = (struct series){ 0 };
}

struct series series_read(const struct series *series)
{
    struct series copy = { 0 };
    uint64_t width_ns;

    READ_ONCE(series->width_ns, width_ns);
    if (width_ns == 0)
        return copy;
    series_init(&copy, width_ns, series->capacity);
    READ_ONCE(series->length, copy.length);
    for (size_t i = 0; i < copy.length; i++)
        copy.buckets[i] = tally_read(&series->buckets[i]);
    return copy;
}

static void double_width(struct series *series)
{
    for (size_t i = 1; i < series->length; i++) {
        tally_merge(&series->buckets[i / 2], &series->buckets[i]);
        tally_write(&series->buckets[i], (struct tally){ 0 });
    }
    WRITE_ONCE(series->length, (series->length + 1) / 2);
    WRITE_ONCE(series->width_ns, series->width_ns * 2);
}

void series_widen(struct series *series, uint64_t width_ns)
{
    while (series->width_ns > 0 && series->width_ns < width_ns)
        double_width(series);
}

void series_add(struct series *series, uint64_t elapsed_ns, const struct tally *tally)
{
    if (tally->count == 0)
        return;
    while (elapsed_ns / series->width_ns >= series->capacity)
        double_width(series);

    size_t bucket = (size_t)(elapsed_ns / series->width_ns);
    tally_merge(&series->buckets[bucket], tally);
    if (bucket >= series->length)
        WRITE_ONCE(series->length, bucket + 1);
}

void series_delay(struct series *series, uint64_t delay_ns)
{
    size_t empty = series->length ? (delay_ns + series->width_ns / 2) / series->width_ns : 0;

    if (empty == 0)
        return;
    series->capacity = series->length + empty;
    series->buckets = memory_resize(series->buckets, series->capacity, sizeof *series->buckets);
    memmove(series->buckets + empty, series->buckets, series->length * sizeof *series->buckets);
    memset(series->buckets, 0, empty * sizeof *series->buckets);
    series->length += empty;
}

void series_merge(struct series *into, const struct series *from)
{
    if (into->width_ns == 0)
        into->width_ns = from->width_ns;
    series_widen(into, from->width_ns);
    if (from->length > into->capacity) {
        into->buckets = memory_resize(into->buckets, from->length, sizeof *into->buckets);
        memset(into->buckets + into->capacity, 0,
               (from->length - into->capacity) * sizeof *into->buckets);
        into->capacity = from->length;
    }
    for (size_t i = 0; i < from->length; i++)
        series_add(into, i * from->width_ns, &from->buckets[i]);
}

double series_rate(const struct series *series, size_t bucket)
{
    if (bucket >= series->length)
        return 0;
    return (double)series->buckets[bucket].count * 1e9 / (double)series->width_ns;
}

double series_rate_deviation(const struct series *series)
{
    double mean = 0;
    double variance = 0;

    for (size_t i = 0; i < series->length; i++)
        mean += series_rate(series, i) / (double)series->length;
    for (size_t i = 0; i < series->length; i++)
        variance += pow(series_rate(series, i) - mean, 2) / (double)series->length;
    return sqrt(variance);
}
