/* Gives an experiment its baseline: the stored runs, and what differs from then. Pure. */
#pragma once
#include <stddef.h>

#include "experiment/experiment.h"

/* Adds a stored run of this time span to the points that have its settings. */
void comparison_add_baseline_run(struct experiment *experiment, const struct run_summary *summary);

/* Once a baseline is loaded. `stored` is its time span, rebuilt from its runs: if that was a
 * search which found a capacity, the runs that confirmed it become what this search is compared
 * with. If a Precision chose the number of its rounds, the comparisons allow for that too. */
void comparison_take_answer(struct experiment *experiment, const struct experiment *stored);

/* Storage is known only from runs, which may come before the baseline or after it. Give each of
 * the experiment's runs to the first, and call the second once the baseline is loaded: whichever
 * comes last adds the difference. */
void comparison_add_own_run(struct experiment *experiment, const struct run_summary *summary);
void comparison_note_storage(struct experiment *experiment);

/* The same for the source of the figures for power. */
void comparison_note_power(struct experiment *experiment);

/* Copies the texts. */
void comparison_add_difference(struct experiment *experiment, bool in_machine, const char *name,
                               const char *baseline, const char *current);

/* The stored runs that some point is compared with. */
size_t comparison_baseline_runs(const struct experiment *experiment);
