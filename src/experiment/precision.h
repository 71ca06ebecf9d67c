/* When an experiment with a Precision has had rounds enough, and how wide its intervals must be so
 * that stopping then does not spoil them. Pure. */
#pragma once
#include <stddef.h>

#include "analysis/summary.h"
#include "experiment/experiment.h"

/* The level at which each of the experiment's intervals is worked out, so that the one on which it
 * stops covers the truth 95% of the time. Without a Precision, that is 95% itself. */
double precision_confidence(const struct experiment *experiment);

/* The rounds that every point has had; in a search, the runs that test the latest answer. */
size_t precision_rounds(const struct experiment *experiment);

/* To be asked when a whole round is done, from the third on. */
enum rounds_end precision_decide(const struct experiment *experiment);

/* Why the rounds ended, and by how much any precision was missed, in sentences; or NULL. Free it.
 */
char *precision_remark(const struct experiment *experiment);
