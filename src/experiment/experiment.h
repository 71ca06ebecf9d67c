/* One time span as an experiment: its points, and what has been measured of them. A time span
 * without an Experiment is one point with one run. Pure. It borrows from the profile, which must
 * outlive it. schedule.h decides the runs; verdict.h, answer.h and table.h read the result. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/operation.h"
#include "experiment/knee.h"
#include "experiment/samples.h"
#include "experiment/search.h"
#include "metric/metric.h"
#include "profile/profile.h"

enum experiment_kind { KIND_REPEAT, KIND_SWEEP, KIND_COMPARISON, KIND_SEARCH };

/* Every experiment keeps these and a few more, then the required metrics, and then the rate and
 * latency of each operation that IOPS leave out, and of each scenario. */
enum { COLUMN_OPS, COLUMN_IOPS, COLUMN_MIBPS, COLUMN_MEAN, COLUMN_P50, COLUMN_P99 };

struct point {
    size_t curve;
    double x;        /* its place along the curve */
    uint64_t value;  /* in a search */
    bool confirming; /* in a search: these runs test an answer */
    struct samples samples;
    struct samples baseline; /* the stored runs with the same settings */
};

/* One run of a search. */
struct probe {
    size_t point;
    uint32_t round;
    bool passed;
};

struct difference {
    bool in_machine; /* else in the profile */
    char *name;
    char *baseline;
    char *current;
};

/* Of the targets that have a scenario of one name, the first. */
struct known_scenario {
    const struct target_spec *target;
    const struct scenario_spec *spec;
};

struct baseline {
    char *path; /* NULL: there is no baseline */
    /* Runs that stand for any point: those of a plain time span, or the answer of a search. */
    struct samples general;
    struct samples last_point; /* of a stored search, until that is known to be its answer */
    uint32_t general_point;
    char *storage;          /* of its first point, or NULL */
    uint32_t power_sources; /* of its first run with a figure for power */
    struct names unlike;    /* the targets and groups here that its only target cannot stand for */
    bool other_scenarios;   /* its scenarios or file sets are not those of this time span */
    struct difference *differences;
    size_t difference_count;
};

struct experiment {
    uint32_t span; /* from 1 */
    const char *name;
    char *stem; /* "disk" if its targets are disk1, disk2 and so on; else NULL */
    bool asked; /* the time span has an Experiment */
    struct experiment_spec spec;
    const struct span_spec *first_point;
    struct known_scenario *scenarios; /* whose figures are kept: the first LIMIT_SCENARIOS names */
    size_t scenario_count;
    bool only_scenarios; /* no target is one of block I/O */
    enum experiment_kind kind;
    size_t along; /* the Vary that curves run along */
    struct columns columns;

    struct point *points; /* a point's Id is its index plus 1 */
    size_t point_count;
    size_t *order; /* the points' indexes, curve by curve and by x */
    size_t curve_count;

    char *storage;          /* of the first point, or NULL */
    uint32_t power_sources; /* of the first run with a figure for power */
    bool mixes_power;       /* a later run had others */
    size_t runs;
    double seconds;            /* measured in those */
    size_t runs_left_out;      /* cut short, so they count for nothing */
    size_t runs_failed;        /* of those, the ones that failed or hung */
    size_t runs_retried;       /* of those, the ones that a resumed batch made again */
    bool has_unlimited_errors; /* see verdict_leaves_errors */
    struct baseline baseline;

    uint32_t seed;
    uint32_t round; /* the one under way, and the order in which it visits the points */
    size_t *visits;
    size_t visited;
    bool is_live;               /* its runs are being made, and not read back */
    enum rounds_end rounds_end; /* with a Precision: what the last run led to */

    struct search search;
    struct search if_passed; /* where the search would stand had its last step not failed */
    size_t steering_count;   /* the requirements that the search ran under; later ones only judge */
    struct probe *probes;
    size_t probe_count;
};

void experiment_init(struct experiment *experiment, const struct span_spec *span, uint32_t number);
void experiment_release(struct experiment *experiment);

/* Whether the result gets an Experiment element for it. */
bool experiment_is_reported(const struct experiment *experiment);

/* Whether it has no run left to make. */
bool experiment_is_over(const struct experiment *experiment);

/* Whether its curves run along a Load that is a share of the most. The rate then follows the load
 * by design and ends at the top, so there is no knee to find. */
bool experiment_sweeps_shares(const struct experiment *experiment);

/* NULL if none of that name is kept. */
const struct known_scenario *experiment_scenario(const struct experiment *experiment,
                                                 const char *name);

/* As metric_name_parse, for a name that has the form of one. The time span decides whether a lone
 * word is a target, or else a scenario or one of its operations. */
struct metric_name experiment_name(const struct experiment *experiment, const char *metric);

/* What follows the target: "read.p99" of "guest*.read.p99". */
const char *experiment_without_target(const struct experiment *experiment, const char *metric);

/* Whether what the metric is about falls due, so that its response time includes a wait. */
bool experiment_name_queues(const struct experiment *experiment, const struct metric_name *name);

/* The name of the service time that goes with a response time; else NULL. Free it. */
char *experiment_service_name(const char *metric);

/* The column of a metric, or of an operation's or scenario's; the number of columns if it is not
 * kept. */
size_t experiment_column(const struct experiment *experiment, const char *metric);
size_t experiment_column_of(const struct experiment *experiment, const char *word,
                            const char *metric);
size_t experiment_op_column(const struct experiment *experiment, enum operation op,
                            const char *metric);

/* The first column that holds, for a single target, the same as this one: p99 for data.p99. */
size_t experiment_target_column(const struct experiment *experiment, size_t column);

/* Whether any point has been measured with more than one. */
bool experiment_has_several_targets(const struct experiment *experiment);

/* Whether a higher figure is nearer to breaking the limit. */
static inline bool requirement_is_ceiling(const struct require_spec *requirement)
{
    return requirement->kind == REQUIRE_WORSE_BY ? !requirement->higher_is_better
                                                 : requirement->kind == REQUIRE_MAX;
}

/* Whether every run of the point has the metric of that column, which need not be one that is kept.
 */
bool experiment_point_has(const struct experiment *experiment, const struct point *point,
                          size_t column);

/* Whether any point does. */
bool experiment_has(const struct experiment *experiment, size_t column);

/* For a search, which makes its points as it goes. */
void experiment_add_point(struct experiment *experiment, uint64_t value, bool confirming);

/* The value that one key of one Vary has at a point. Free it. */
char *experiment_value(const struct experiment *experiment, const struct point *point, size_t vary,
                       size_t key);

static inline size_t experiment_curve_length(const struct experiment *experiment)
{
    return experiment->point_count / experiment->curve_count;
}

static inline const struct point *experiment_point_at(const struct experiment *experiment,
                                                      size_t curve, size_t place)
{
    return &experiment
                ->points[experiment->order[curve * experiment_curve_length(experiment) + place]];
}

static inline size_t experiment_point_id(const struct experiment *experiment,
                                         const struct point *point)
{
    return (size_t)(point - experiment->points) + 1;
}

/* The places in it are those of experiment_point_at. False unless this is a sweep, every point of
 * the curve has been measured, and two of them are valid and did I/O. Only those are considered. */
bool experiment_knee(const struct experiment *experiment, size_t curve, struct knee *knee);

/* The point on which a search ended, whether or not it passed. NULL while it goes on. */
const struct point *experiment_search_end(const struct experiment *experiment);

/* Whether a point bears on the verdict and the trust. A search's probes do not. */
bool experiment_point_counts(const struct experiment *experiment, const struct point *point);
