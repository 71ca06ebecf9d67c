/* A profile's time spans as experiments, with the summaries of their finished runs. That is all a
 * batch remembers, whether the runs are fresh or read back. It borrows the profile. Main
 * thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "batch/maxima.h"
#include "experiment/experiment.h"
#include "experiment/schedule.h"
#include "experiment/verdict.h"
#include "profile/profile.h"
#include "store/document.h"
#include "survey/survey.h"

struct batch {
    const struct profile *profile;
    struct experiment *experiments; /* one for each time span */
    double *run_ns;                 /* for each time span, how long its average run should take */
    bool time_is_open;              /* Passes or SteadyState make some run_ns a lower bound */
    size_t current;                 /* no earlier experiment has runs left */
    uint32_t last_span;             /* of the last run added, from 1 */
    struct document_totals totals;
    struct survey survey; /* if the profile is one */
    struct maxima maxima;
    size_t *maxima_needed; /* for each time span */
};

struct batch_remainder {
    size_t runs;
    double time_ns;
    size_t least_runs; /* fewer than `runs` if a Precision may end some experiment early */
    double least_time_ns;
    double next_wait_ns;     /* of those times, what the next run waits for the batch to reach */
    bool runs_are_estimated; /* by a search */
    size_t maxima;           /* the times include a run to measure each, and `runs` does not */
};

void batch_init(struct batch *batch, const struct profile *profile);
void batch_free(struct batch *batch);

/* False when every experiment is over. */
bool batch_next(struct batch *batch, struct scheduled_run *run);

/* False if the profile cannot have led to this run here. Only a complete run needs its outcome. */
bool batch_add_run(struct batch *batch, const struct run_summary *summary,
                   const struct outcome *outcome);

/* What is still to run, including the run that batch_next gives. */
struct batch_remainder batch_remainder(const struct batch *batch);

/* Whether it has an experiment or a survey to report on. */
bool batch_has_answers(const struct batch *batch);
/* The worst of its experiments. No pass while a run of any time span has failed or is missing. */
enum verdict batch_verdict(const struct batch *batch);

/* Whether some run went on after errors that no limit allows. */
bool batch_has_unlimited_errors(const struct batch *batch);

/* A placeholder for each time span that never started. */
void batch_write_skipped(struct batch *batch, FILE *out);
void batch_write_answers(const struct batch *batch, FILE *out);
