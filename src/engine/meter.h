/* What one lane measures, for each operation of its workload. A completion touches one tally and
 * one histogram bin; the tally moves into the totals and the series only when a bucket of either
 * series, or an interval of the log, ends. A meter belongs to one worker, and allocates only in
 * meter_init. The main thread may read its gauges at any time (engine/glance.c). */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "outcome/snapshot.h"
#include "stats/io_log.h"
#include "stats/io_stats.h"
#include "workload/kind.h"

struct gauge {
    struct tally recent[2];    /* by TIMING_SERVICE and TIMING_RESPONSE */
    struct op_stats stats;     /* without a name; its histograms are not the gauge's memory */
    struct series fine_series; /* for -D; a width of 0 means that it is not kept */
    struct tally
        rolled[2]; /* the totals and the recent tallies together, while a roll is under way */
};

struct meter {
    uint64_t recent_since_ns; /* from the start of the window */
    uint64_t recent_until_ns;
    struct gauge *gauges; /* by the workload's numbers */
    struct gauge
        *unmeasured;        /* the same for the warm-up and then the cool-down, unrolled; or NULL */
    _Atomic uint64_t rolls; /* counts their beginnings and ends, and so is odd during one */
    const struct workload *workload;
    bool open_loop;
    uint64_t first_late_ns, last_late_ns; /* as in struct outcome_target */

    /* The counted service times, less the first two and plus the third, are the time that requests
     * spent at the storage within the window. */
    double before_window_ns;
    double queued_ns; /* in the kernel, behind a request that it carries out first */
    double uncounted_ns;

    uint64_t due;            /* issued, and due within the window */
    uint64_t issued_late;    /* of those, the ones issued after it closed */
    uint64_t queued_earlier; /* issued, and counting for outcome_target's member of this name */
    uint64_t last_due_ns;
    uint64_t starved;
    uint64_t short_transfers;
    uint64_t verified_bytes;

    struct io_log log; /* opened by the worker, and freed with the meter */
};

enum { COARSE_BUCKETS = 100 };

struct meter_plan {
    bool histograms;
    bool all_stages; /* the warm-up and the cool-down are metered too, and all with histograms */
    uint64_t coarse_width_ns;
    uint64_t fine_width_ns; /* 0: no fine series */
    size_t fine_buckets;
};

/* How many histograms a meter takes. Each is 41 KiB, so only operations that are issued get any. */
size_t meter_histograms(const struct meter_plan *plan, const struct workload *workload,
                        bool open_loop);

/* Borrows that many zeroed histograms. */
void meter_init(struct meter *meter, const struct meter_plan *plan, const struct workload *workload,
                bool open_loop, struct histogram *histograms);

/* NULL for a stage that is not metered. */
static inline struct gauge *meter_gauges(const struct meter *meter, enum stage stage)
{
    if (stage == STAGE_MEASURE)
        return meter->gauges;
    return meter->unmeasured && stage == STAGE_COOLDOWN
               ? meter->unmeasured + meter->workload->op_count
               : meter->unmeasured;
}

static inline void gauge_add(struct gauge *gauge, enum timing timing, uint64_t latency_ns,
                             uint64_t bytes)
{
    tally_add(&gauge->recent[timing], latency_ns, bytes);
    if (gauge->stats.by[timing].histogram)
        histogram_add(gauge->stats.by[timing].histogram, latency_ns);
}

/* Moves the recent tallies on, and begins the next ones at `elapsed_ns`. */
void meter_roll(struct meter *meter, uint64_t elapsed_ns);

/* After the run: adds its figures to those of the lane's target and row. Returns the time that
 * requests spent at the storage within the window. */
double meter_collect(struct meter *meter, struct io_stats *target, struct io_stats *row);

void meter_free(struct meter *meter);
