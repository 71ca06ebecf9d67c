/* The line that shows, on a terminal, how far a batch has come. Owns no memory. Main thread only.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "batch/batch.h"
#include "run/run.h"

/* All zeros before the first run. */
struct progress {
    size_t run; /* from 1 */
    size_t run_count;
    size_t least_run_count; /* less than run_count if a Precision may end the batch early */
    bool count_is_estimate;
    bool time_is_open;
    double later_ns; /* of the runs after this one */

    enum run_phase drawn_phase;
    uint64_t drawn_ns;
};

/* Before each run. */
void progress_announce(struct progress *progress, const struct batch *batch,
                       const struct scheduled_run *run);

/* The line's text. Free it. */
char *progress_describe(const struct progress *progress, const struct run_progress *now);

void progress_draw(struct progress *progress, const struct run_progress *now);
