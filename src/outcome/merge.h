/* One outcome from those of several hosts that ran the same time span together. The rule for
 * each plain member is in outcome/members.c. Keeps no state. */
#pragma once
#include "outcome/outcome.h"

/* Adds `from` and frees it. Samples are added up, threads are appended, and the window is the
 * longest of any host. The worst end prevails, with the first error that caused it. The machine's
 * counters cannot be added up, so `into` keeps its own, and its fallback. */
void outcome_merge(struct outcome *into, struct outcome *from);

/* Replaces all threads by one that holds their sums, with a row for each target. */
void outcome_fold_threads(struct outcome *outcome);

/* A target and the later ones that take turns in its queue, as one. It borrows all but its `stats`,
 * which are to be freed. */
struct outcome_target outcome_join_sharers(const struct outcome *outcome, size_t first);

/* Lengthens the run's window, in which the targets did nothing more. */
void outcome_stretch_window(struct outcome *outcome, uint64_t window_ns);
