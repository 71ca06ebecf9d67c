/* What one lane measures. A completion touches one tally and one histogram bin; the tally moves
 * into the totals and the series only when a bucket of either series ends. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/operation.h"
#include "stats/histogram.h"
#include "stats/series.h"
#include "stats/tally.h"

struct gauge {
    struct tally recent;
    struct histogram *histogram; /* or NULL; not the gauge's memory */
    struct tally total;
};

struct meter {
    uint64_t recent_since_ns; /* from the start of the window */
    uint64_t recent_until_ns;
    struct gauge service[OP_COUNT];
    struct gauge response[OP_COUNT]; /* only in an open loop */
    bool open_loop;
    struct series series[DIRECTION_COUNT]; /* a width of 0 means not kept */
    struct series coarse[DIRECTION_COUNT];

    /* The counted service times, less the first and plus the second, are the time in flight that
     * lies within the window. */
    double before_window_ns;
    double uncounted_ns;

    uint64_t due;         /* issued, and due within the window */
    uint64_t issued_late; /* due before the window closed, issued after */
    uint64_t errors;
    uint64_t short_transfers;
    uint64_t verified_bytes;
};

static inline void gauge_add(struct gauge *gauge, uint64_t latency_ns, uint64_t bytes)
{
    tally_add(&gauge->recent, latency_ns, bytes);
    if (gauge->histogram)
        histogram_add(gauge->histogram, latency_ns);
}

/* Moves the recent tallies on, and begins the next ones at `elapsed_ns`. */
void meter_roll(struct meter *meter, uint64_t elapsed_ns);

void meter_free(struct meter *meter);
