/* The one place that decides whether the requirements hold. A limit is met only if the whole 95%
 * interval is inside it and nothing in the runs undermines that figure, and broken only if the
 * whole interval is outside. It reads nothing but what a stored result holds. Pure. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "experiment/experiment.h"

/* From best to worst. */
enum verdict { VERDICT_NONE, VERDICT_PASS, VERDICT_INCONCLUSIVE, VERDICT_FAIL };

/* Why a judgement is inconclusive. */
enum doubt {
    DOUBT_NONE,
    DOUBT_STRADDLES, /* the interval holds the limit */
    DOUBT_NOT_RUN,
    DOUBT_NO_METRIC,
    DOUBT_NO_TARGET,
    DOUBT_NO_REFERENCE,
    DOUBT_NO_NAMESAKE,
    DOUBT_TARGET_MISSING, /* the baseline has one that did not run */
    DOUBT_REFERENCE_LACKS_METRIC,
    DOUBT_REFERENCE_IS_ZERO,
    DOUBT_SINGLE_RUN,
    DOUBT_INVALID_RUN,
    DOUBT_INVALID_REFERENCE,
    DOUBT_OTHER_SCENARIOS, /* than the baseline's */
    DOUBT_NO_POWER,
    DOUBT_OTHER_POWER, /* the reference had another source */
    DOUBT_IDLE,
    DOUBT_INCOMPLETE_MIX,
    DOUBT_OVERLOADED,
    DOUBT_BACKLOG,
    DOUBT_CUT_OFF,
    DOUBT_RETRIED,
    DOUBT_NOT_DURABLE,
    DOUBT_RATE_FELL, /* and the result does not say how far */
    DOUBT_ONE_RUN_FAR_OFF,
    DOUBT_OPEN_OUTAGE,
    DOUBT_UNLIMITED_ERRORS,
    DOUBT_FAILED_REQUESTS, /* they have no latency, and are too many to leave out */
};

/* What a judgement's figure is. */
enum figure_kind { FIGURE_MEAN, FIGURE_AT_END, FIGURE_WORST_RUN };

struct judgement {
    enum verdict verdict; /* none for WorseBy at the point that the others are compared with */
    enum doubt doubt;
    struct estimate figure; /* the metric, or for WorseBy its ratio to the reference */
    enum figure_kind kind;
    double limit; /* in the unit of the figure */
    bool against_baseline;
    const struct target_samples *target;  /* of a limit on each: the one that this is about */
    const struct target_samples *missing; /* with DOUBT_TARGET_MISSING: the baseline's */
};

/* A search's probe fails if it leaves more than this share of the I/Os due undone. */
#define VERDICT_BACKLOG_SHARE 0.01

const char *verdict_name(enum verdict verdict);
enum exit_status verdict_status(enum verdict verdict);

static inline enum verdict verdict_worst(enum verdict a, enum verdict b)
{
    return a > b ? a : b;
}

/* A limit on each of several targets gets the judgement of the worst of them. */
struct judgement verdict_judge(const struct experiment *experiment, const struct point *point,
                               const struct require_spec *requirement);

/* For one target of the point. The verdict is none unless the limit names or matches it. */
struct judgement verdict_judge_target(const struct experiment *experiment,
                                      const struct point *point,
                                      const struct target_samples *target,
                                      const struct require_spec *requirement);

/* How much of its limit a figure uses up: above 1 it is beyond it. Infinite without a figure. */
double verdict_strain(const struct require_spec *requirement, const struct judgement *judgement);

/* A limit on latency that this one run breaks so clearly that no others could make up for it, or
 * NULL. */
const struct require_spec *verdict_broken_by(const struct experiment *experiment,
                                             const struct run_summary *summary);

/* About how many rounds in all would decide a judgement whose interval holds the limit; else 0. */
size_t verdict_rounds_needed(const struct judgement *judgement);

/* The share of the I/Os due that a search holds against these runs, and whether it is too high. */
double verdict_share_behind(const struct experiment *experiment, const struct samples *samples);
bool verdict_falls_behind(const struct experiment *experiment, const struct samples *samples);

/* Whether they rule their value out whatever the limits are. */
bool verdict_is_overwhelmed(const struct experiment *experiment, const struct samples *samples);

/* Whether a search may go higher after these runs. What less load could not mend, such as too few
 * IOPS, does not hold it back. A percentile that has too few samples is taken to be the maximum. */
bool verdict_load_is_borne(const struct experiment *experiment, const struct samples *samples);

/* Of the limits that keep it from doing so, the one that is missed by most; or NULL. */
const struct require_spec *verdict_limit_not_borne(const struct experiment *experiment,
                                                   const struct samples *samples);

/* Whether a search ended on a value whose valid runs show that it meets the limits searched for. */
bool verdict_has_capacity(const struct experiment *experiment);

/* Whether requests failed in a complete run, and no limit on `errors` or `outage` covers them. */
bool verdict_leaves_errors(const struct experiment *experiment, const struct run_summary *summary);

/* Whether the run had an outage that some limit is on, however long it was. */
bool verdict_hangs_on_outage(const struct experiment *experiment,
                             const struct run_summary *summary);

/* Whether every run was made, and none failed or had such errors. */
bool verdict_is_complete(const struct experiment *experiment);

/* Each is the worst of what it covers. */
enum verdict verdict_of_point(const struct experiment *experiment, const struct point *point);
enum verdict verdict_of_requirement(const struct experiment *experiment,
                                    const struct require_spec *requirement);
enum verdict verdict_of_experiment(const struct experiment *experiment);
enum check_status verdict_trust(const struct experiment *experiment);

/* The checks raised at the points that count. Free them. */
struct raised_checks verdict_raised_checks(const struct experiment *experiment);
