/* Which run of an experiment comes next. It depends only on the profile and on the runs added
 * so far, so adding the runs of a stored result puts a batch back where it stopped. Pure. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/summary.h"
#include "experiment/experiment.h"

struct scheduled_run {
    struct run_label label;
    uint64_t value;    /* in a search, the one to try */
    uint32_t sequence; /* from 1; no two runs of an experiment get the same random offsets */

    /* The batch adds one of these where the Load is a share of the most: see batch/maxima.h. */
    bool measures_most;
    const double *most_per_second; /* for each target */
};

/* False when the experiment is over. Asking again before it is added gives the same run. */
bool schedule_next(struct experiment *experiment, struct scheduled_run *run);

/* Takes a run's figures; one that was cut short is only counted as left out. False, with nothing
 * changed, if the experiment cannot have made this run now. With a Precision, the experiment's
 * `rounds_end` must then be stored with a fresh run. */
bool schedule_add_run(struct experiment *experiment, const struct run_summary *summary);

/* After the last run of a stored result that will not be resumed: a search that release 1.0 ended
 * is over, even if this release would have gone on. */
void schedule_end_stored(struct experiment *experiment);

/* The most and the least, which differ only with a Precision. In a search both are estimates. 0
 * only when the experiment is over. */
size_t schedule_runs_left(const struct experiment *experiment);
size_t schedule_least_runs_left(const struct experiment *experiment);
