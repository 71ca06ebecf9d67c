/* A run as it stands while it goes on. All figures are cumulative, so snapshots of several hosts
 * merge as their outcomes do, and the difference of two is an interval. */
#pragma once
#include "outcome/outcome.h"

/* The parts of a run's load, in their order. */
enum stage { STAGE_WARMUP, STAGE_MEASURE, STAGE_COOLDOWN, STAGE_COUNT };

struct snapshot {
    enum stage stage; /* that the run is in, or that has just ended */
    bool is_last;     /* the load has stopped, and the window's figures are those of the result */
    uint64_t wall_ns; /* when it was taken, since 1970 */
    uint32_t silent_ranks; /* of many, those whose figures in it are old or missing */

    /* The window so far is the outcome that the run would have if it were cut off now: requests in
     * flight count as late. Until the last snapshot it lacks the evidence and what only a worker
     * knows: waits, backlog and verified bytes. A target's `active_ns` is 0 before its part begins.
     * The other two have no threads, and no targets unless the observer follows every stage. */
    struct outcome stages[STAGE_COUNT];
};
