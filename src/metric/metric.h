/* What each metric is and how it is computed, in one table, and the names that Require, XML, CSV
 * and JSON share: [target.][operation.|scenario.][service.]metric. Pure, and owns no memory. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/operation.h"
#include "stats/io_stats.h"

enum quantity {
    QUANTITY_COUNT,
    QUANTITY_BYTES,
    QUANTITY_IOPS,
    QUANTITY_MIBPS,
    QUANTITY_MILLISECONDS,
    QUANTITY_DEPTH,
    QUANTITY_PERCENT,
    QUANTITY_MICROSECONDS,
    QUANTITY_SECONDS,
    QUANTITY_WATTS,
    QUANTITY_JOULES,
    QUANTITY_PER_JOULE,
};

struct quantity_def {
    int decimals;         /* in a result */
    int digits;           /* a small value gets more decimals until it has these; or 0 */
    const char *examples; /* of limits, for messages */
};

extern const struct quantity_def quantities[];

/* What metrics are computed from: the sums of the whole run or of one target. */
struct metric_sums {
    double seconds;

    /* Of the operations that the metric covers. */
    struct tally completed;
    double end_rate; /* how many completed in a second, at the end of the window */
    double errors;
    const struct latencies *in_window;    /* of those that completed there */
    const struct latencies *with_cut_off; /* and of those that the window's end cut off, too */

    /* Of all operations. */
    double depth, backlog, shortfall, outstanding;
    double most_per_second;
    double passes_ns; /* NAN unless there are Passes, and all were finished */
    double outage_ns; /* the longest; NAN if they were not timed */

    /* Of the machine; NAN if not known. */
    double cpu_percent;
    double process_cpu_ns; /* in the window */
    double watts;
    bool shares_watts; /* with other ranks' work */
};

/* The least that a metric can be taken over. It exists for each larger scope too. */
enum metric_scope { SCOPE_OPERATION, SCOPE_TARGET, SCOPE_RUN };

/* A metric exists only where some target has this. */
enum metric_need {
    NEEDS_NOTHING,
    NEEDS_OPEN_LOOP,
    NEEDS_RATE,
    NEEDS_PASSES,
    NEEDS_MOST,
    NEED_COUNT
};

/* How a run on many hosts comes by it. */
enum metric_merge {
    MERGE_OUTCOMES, /* it is computed from the merged outcome */
    MERGE_MEAN,     /* the mean of the ranks' values, weighted by `basis` if there is one */
    MERGE_LOSSES,   /* as the first, but as far below `basis` as the ranks' values are in all */
};

enum metric_trait {
    METRIC_HIGHER_IS_BETTER = 1 << 0,
    METRIC_LATENCY = 1 << 1,   /* a response time, and after "service." a service time */
    METRIC_EVERY_RUN = 1 << 2, /* a Max forbids an event, which a mean over runs would dilute */
    METRIC_BEST_CASE = 1 << 3, /* requests that are left waiting cannot make it worse */
    METRIC_OF_IOS = 1 << 4, /* it counts I/Os, which scenarios and their own operations are not */
    METRIC_OF_BYTES = 1 << 5,
    METRIC_OF_POWER = 1 << 6, /* figures from different sources cannot be compared */
};

struct metric_def {
    const char *name;
    enum quantity quantity;
    enum metric_scope scope;
    /* What it covers unless its name picks an operation: OPS_TRANSFER, OPS_PRIMARY or 0 for all.
     * On a target with scenarios, a latency covers those instead. */
    unsigned covers;
    double (*compute)(const struct metric_sums *sums, const struct metric_def *def); /* or NAN */
    unsigned traits;
    enum metric_need need;
    enum metric_merge merge;
    const char *basis;    /* the metric that `merge` refers to */
    const char *at_end;   /* of a rate: the metric whose share of its basis lasted to the end */
    const char *formerly; /* in a result without it: this metric, plus the same of the trims */
    const char *noun;     /* in sentences, if not its name */
    uint64_t percentile;  /* in parts of PERCENTILE_WHOLE */
};

/* In the order of a result. A row without a name ends them. */
extern const struct metric_def metric_defs[];

/* Whether an operation with these traits is work that `ops` counts and `iops` leaves out. */
static inline bool op_is_other_work(unsigned traits)
{
    return traits & OPS_PRIMARY && !(traits & OPS_TRANSFER);
}

/* Whether the metric can follow the name of an operation, or scenario, with these traits. */
static inline bool metric_suits(const struct metric_def *def, unsigned traits)
{
    if (def->traits & METRIC_OF_IOS)
        return !(traits & (OPS_SCENARIO | OPS_METADATA | OPS_COPYING));
    if (def->traits & METRIC_OF_BYTES)
        return !(traits & OPS_METADATA);
    return def->scope == SCOPE_OPERATION;
}

enum { METRIC_PART_BYTES = 65 };

struct metric_name {
    char target[METRIC_PART_BYTES];    /* empty: the whole run */
    char operation[METRIC_PART_BYTES]; /* empty: those that the metric covers */
    unsigned op_traits;                /* of that operation, if this product names it */
    bool service;
    const struct metric_def *def;
};

/* False if the text does not have the form of a metric's name. Its target and operation need not
 * exist. A single word before the metric is a target, unless it is one of `operations`. */
bool metric_name_parse(const char *text, struct metric_name *name);

/* Whether a limit on each of several targets reaches this one. The pattern is what stands for the
 * target in the metric's name: the start of names and a *, or the stem of numbered names. */
bool metric_pattern_matches(const char *pattern, const char *target);

/* The row for a whole name, or NULL. */
const struct metric_def *metric_def_of(const char *text);

static inline bool metric_is_of_power(const char *name)
{
    const struct metric_def *def = metric_def_of(name);

    return def && def->traits & METRIC_OF_POWER;
}

/* The decimals that a metric is printed with; 6 for an unknown name. A slow rate gets more. */
int metric_decimals(const char *name, double value);
