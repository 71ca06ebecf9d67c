/* The few figures that an experiment keeps of each run of one point, in the order of the rounds.
 * Owns its memory; all zeros is empty. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "analysis/checks.h"
#include "analysis/summary.h"
#include "stats/interval.h"

/* What a column holds for the single targets. */
struct target_column {
    const char *name; /* the column's, without any target */
    /* Of a limit on each of several targets; else NULL. For the run as a whole, such a column holds
     * the figures of the worst of them. */
    char *pattern;
    bool highest_is_worst;
    char *target; /* that the column's name begins with, or empty */
    bool queues;  /* what it is about falls due, and so can be left in a backlog */
};

/* The metrics that are kept. */
struct columns {
    char **names;
    struct target_column *of_targets;
    size_t count;
};

/* A check that was suspect or invalid. */
struct raised_check {
    char *id;
    enum check_status status; /* the worst seen */
    char *text;               /* from the first run with that status */
    size_t runs;
};

struct raised_checks {
    struct raised_check *items;
    size_t count;
};

struct samples {
    size_t runs;
    double *values;   /* [run * columns + column]; NAN where the run lacks the metric */
    double *cautious; /* the same, as samples_cautious describes them */
    size_t columns;
    double confidence;   /* of their intervals, if samples_widen has raised it */
    bool open_loop;      /* its latencies count from the due time */
    bool idle;           /* in some run, a target completed nothing */
    bool incomplete_mix; /* in some run, a scenario or one of its operations never completed */
    bool overloaded;     /* in some run, more was left waiting than chance explains */
    bool not_durable;    /* some run flushed where nothing is durable */
    bool lost_requests;  /* in some run, requests failed that no latency accounts for */
    bool predates_outstanding; /* some run was stored by release 1.0, or by Windows DiskSpd */
    bool cut_off;              /* such a run's latencies leave out slow requests */
    /* Summed over the runs: the worst target's metric of that name, over its I/Os due. */
    double backlog_shares;
    double shortfall_shares;
    uint32_t power_sources; /* of the first run with any. A run with others lacks those metrics */
    enum check_status trust;
    struct raised_checks raised;
    struct target_samples *targets; /* in profile order */
    size_t target_count;
};

/* The same runs and columns as one target saw them. Its `raised` are only its own checks, without
 * their texts, and it has no `targets`. */
struct target_samples {
    char *name;
    char *path;
    uint64_t path_hash; /* makes looking through a thousand of them quick */
    bool borrows;       /* it is the only target, and its rows are those of the whole */
    struct samples samples;
};

void samples_add(struct samples *samples, const struct columns *columns,
                 const struct run_summary *summary);
/* For runs whose number depended on what they showed: raises the level of their intervals, and of
 * those of their targets so far. */
void samples_widen(struct samples *samples, double confidence);
void samples_free(struct samples *samples);

/* The target of that name, looked for first at `likely`; or NULL. */
struct target_samples *samples_target(const struct samples *samples, const char *name,
                                      size_t likely);

/* Whether the check was suspect or invalid in some run. */
bool samples_raised(const struct samples *samples, const char *id);

double samples_value(const struct samples *samples, size_t run, size_t column);

/* A metric exists only if every run has it: a mean of the runs that happen to would be biased. */
struct estimate samples_mean(const struct samples *samples, size_t column);

/* The highest or lowest value of a metric that every run has. */
double samples_extreme(const struct samples *samples, size_t column, bool highest);

/* A view of the same runs, not to be freed, in which a rate is no higher than it was at the end of
 * its window, the maximum stands in for a percentile that has too few samples, and a response time
 * is no less than a large backlog would take to drain. A request that failed counts as endless. */
struct samples samples_cautious(const struct samples *samples);

/* `paired` matches the runs by round, and leaves out a round that only one side has finished. */
struct estimate samples_ratio(const struct samples *samples, const struct samples *reference,
                              size_t column, bool paired);

void raised_checks_merge(struct raised_checks *into, const struct raised_checks *from);
void raised_checks_free(struct raised_checks *raised);
