/* What is told and kept of a run before it ends: the answer to SIGUSR1, the refresh of the XML
 * files, and fio's --status-interval. It borrows all that it points to. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "batch/batch.h"
#include "cli/outputs.h"

struct interim {
    const struct options *options;
    struct batch *batch;
    struct outputs *outputs;
    const struct spool *spool; /* set before the first run */

    uint64_t save_due_ns;
    bool owes_figures;
    uint64_t rests_until_ns; /* after an answer, so that a storm of signals takes little CPU */
};

/* Fills in its own among a request's observers. */
void interim_observe(struct interim *interim, struct observer observers[MOST_OBSERVERS]);

void interim_begin_run(struct interim *interim);

/* With each report of progress. */
void interim_attend(struct interim *interim, const struct run_progress *now);
