/* What was measured of each operation. The same type holds a thread's figures, a target's, a run's
 * and those of many hosts, and it names its own operations. Sums add up the samples and never
 * average averages. Everything here owns its memory, and all zeros is empty. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/operation.h"
#include "stats/histogram.h"
#include "stats/series.h"
#include "stats/tally.h"

struct latencies {
    struct tally tally;
    struct histogram *histogram; /* NULL without samples, or when latency was not measured */
};

/* `into` gets a histogram once one is added to it. */
void latencies_merge(struct latencies *into, const struct latencies *from);

/* Adds `count` equal latencies. Allocates nothing: without a histogram only the tally changes. */
void latencies_add(struct latencies *into, uint64_t latency_ns, uint64_t count);

/* 0 without a histogram. `parts` are of PERCENTILE_WHOLE. */
uint64_t latencies_percentile_ns(const struct latencies *latencies, uint64_t parts);

/* Whether there are the 1 / (1 - q) samples that set a percentile apart from the maximum. */
bool latencies_have_percentile(const struct latencies *latencies, uint64_t parts);

enum timing {
    TIMING_SERVICE,  /* from submission, of what completed in the window */
    TIMING_RESPONSE, /* the same from the due time; only with Rate or Users */
    /* What the window's end cut off: requests that were out, or due, when it closed. One that never
     * came back, or was never issued, has the least latency that it can have had. */
    TIMING_LATE_SERVICE,
    TIMING_LATE_RESPONSE,
    TIMING_COUNT
};

struct op_stats {
    char *name;
    unsigned traits;
    uint64_t errors;
    struct latencies by[TIMING_COUNT];
    struct series series;
};

/* Leaves the name and traits of `into` as they are. */
void op_stats_merge(struct op_stats *into, const struct op_stats *from);
void op_stats_free(struct op_stats *op);

/* This product's operations come first, in the order of `operations`, and others as they came. */
struct io_stats {
    struct op_stats *ops;
    size_t count;
};

/* Adds the operation if it is not listed yet, which moves the others. */
struct op_stats *io_stats_op(struct io_stats *stats, const struct op_desc *op);

void io_stats_merge(struct io_stats *into, const struct io_stats *from);

/* The chosen operations as one, without a name. Free it. */
struct op_stats io_stats_sum(const struct io_stats *stats, struct op_filter filter);

/* One tally of that sum, for the operations with any of these traits. Allocates nothing. */
struct tally io_stats_tally(const struct io_stats *stats, unsigned traits, enum timing timing);

/* A scenario fails with one of its operations, which is not counted twice. */
uint64_t io_stats_errors(const struct io_stats *stats);
void io_stats_free(struct io_stats *stats);
