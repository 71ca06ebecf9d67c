/* The targets of a point, from the worst to the best. Pure. A ranking borrows from the experiment.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "experiment/experiment.h"
#include "experiment/verdict.h"

struct standing {
    const struct target_samples *target;
    /* Its worst judgement, and the limit that this is of. Without a limit on the target they are
     * none and NULL. */
    struct judgement judgement;
    const struct require_spec *requirement;
    bool straggler;
    double slowness_ms; /* its mean latency; infinite if it has none */
};

struct ranking {
    struct standing *standings;
    size_t count;
    size_t judged; /* those under some limit */
    size_t passed;
};

struct ranking ranking_make(const struct experiment *experiment, const struct point *point);
void ranking_free(struct ranking *ranking);

/* The worst if limits are left aside. The ranking must not be empty. */
const struct standing *ranking_slowest(const struct ranking *ranking);

/* Below 0 if the first is worse: by verdict, then by how near it comes to its limit, then if it is
 * a straggler, and last by latency and rate. */
int standing_compare(const struct standing *a, const struct standing *b);
