/* What one lane measures. A completion touches one tally and one histogram bin; the tally moves
 * into the totals and the series only when a bucket of either series ends. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/operation.h"
#include "outcome/outcome.h"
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
    struct series coarse[OP_COUNT];

    /* As in struct outcome_target. The histograms are not the meter's memory. */
    struct latencies late_service[OP_COUNT];
    struct latencies late_response[OP_COUNT];
    uint64_t first_late_ns;

    /* The counted service times, less the first two and plus the third, are the time that requests
     * spent at the storage within the window. */
    double before_window_ns;
    double queued_ns; /* in the kernel, behind a request that it carries out first */
    double uncounted_ns;

    uint64_t due;            /* issued, and due within the window */
    uint64_t issued_late;    /* of those, the ones issued after it closed */
    uint64_t queued_earlier; /* issued, and counting for outcome_target's member of this name */
    uint64_t errors[OP_COUNT];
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
