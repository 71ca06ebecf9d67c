/* What a report on an experiment leads with: its verdict in one sentence, and the one thing to do
 * next. Pure. */
#pragma once

#include "experiment/experiment.h"

struct headline {
    char *sentence;
    char *advice;
    /* The point that a comparison advises to pick, because it is ahead beyond doubt; or NULL. */
    const struct point *pick;
};

struct headline headline_make(const struct experiment *experiment);
void headline_free(struct headline *headline);
