/* The leader's merging of all ranks' snapshots for the batch's observers. During a run it never
 * waits: a rank that is late stands with its last figures, and is counted as silent. Main thread
 * only. */
#pragma once
#include "batch/executor.h"

struct collector;

/* Takes over the observers, and leaves in their place those that rank 0's own runs need. The names
 * of the hosts are borrowed. */
struct collector *collector_new(struct observer observers[MOST_OBSERVERS],
                                const char *const *hosts);
void collector_free(struct collector *collector);

/* The time span is borrowed until the run's end. */
void collector_begin_run(struct collector *collector, const struct span_spec *span);

/* While rank 0 waits for the others. `own` is its outcome, or NULL if its run has not ended. */
void collector_attend(struct collector *collector, const struct outcome *own);

/* Once every rank has ended the run or is lost: hands on the last intervals. */
void collector_end_run(struct collector *collector);
