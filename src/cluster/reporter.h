/* A follower's snapshots on their way to the leader: each interval if there is live output, and
 * otherwise only when asked. Main thread only. */
#pragma once
#include "batch/executor.h"

/* All zeros before the first run. */
struct reporter {
    uint64_t every_ns; /* of the live output, or 0 */
    uint64_t run;      /* counts the leader's calls to run */
    uint64_t answered; /* of link_times_asked */
};

/* Fills in the observers of the follower's request. */
void reporter_observe(struct reporter *reporter, struct observer observers[MOST_OBSERVERS]);

/* Between runs: answers a question, if there is one, with the outcome of the last run. */
void reporter_answer_with(struct reporter *reporter, const struct outcome *outcome);
