/* The sentences that qualify an experiment's answer: trust, caveats, and the reason for each
 * judgement. Pure. Free what is returned. */
#pragma once
#include <stddef.h>

#include "experiment/experiment.h"
#include "experiment/verdict.h"

/* "Trust: suspect (core-bound in 3 of 30 runs)." */
char *remark_on_trust(const struct experiment *experiment);

/* Why a judgement is inconclusive, as a clause. */
char *remark_on_doubt(const struct experiment *experiment, const struct judgement *judgement);

/* " at the end of the window" or the like, where the figure is not the mean. Not to be freed. */
const char *remark_on_figure(const struct judgement *judgement);

/* The figure, its interval and the limit. */
char *remark_on_judgement(const struct experiment *experiment,
                          const struct require_spec *requirement,
                          const struct judgement *judgement);

enum { REMARK_CAVEAT_KINDS = 6 };

/* Fills in the caveats that apply and returns their number. */
size_t remark_caveats(const struct experiment *experiment, char *caveats[REMARK_CAVEAT_KINDS]);
