/* The few figures that an experiment keeps of each run of one point, in the order of the rounds.
 * Owns its memory; all zeros is empty. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "analysis/checks.h"
#include "analysis/record.h"
#include "stats/interval.h"

/* The metrics that are kept. The names are borrowed. */
struct columns {
    const char **names;
    size_t count;
};

/* A check that was suspect or invalid. */
struct raised_check {
    char *id;
    enum check_status status; /* the worst seen */
    char *text;               /* from the first run with that status */
    size_t runs;
};

struct findings {
    struct raised_check *items;
    size_t count;
};

struct samples {
    size_t runs;
    double *values; /* [run * columns + column]; NAN where the run lacks the metric */
    size_t columns;
    double backlog_shares; /* summed over the runs: the worst target's backlog over its I/Os due */
    enum check_status trust;
    struct findings findings;
};

void samples_add(struct samples *samples, const struct columns *columns,
                 const struct run_record *record);
void samples_free(struct samples *samples);

double samples_value(const struct samples *samples, size_t run, size_t column);

/* A metric exists only if every run has it: a mean of the runs that happen to would be biased. */
struct estimate samples_mean(const struct samples *samples, size_t column);

/* `paired` matches the runs by round, and leaves out a round that only one side has finished. */
struct estimate samples_ratio(const struct samples *samples, const struct samples *reference,
                              size_t column, bool paired);

void findings_merge(struct findings *into, const struct findings *from);
void findings_free(struct findings *findings);
