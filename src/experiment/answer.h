/* What an experiment found, for a person, and the remarks that qualify it: trust, caveats, and the
 * reason for each judgement. Pure. Free what is returned. */
#pragma once
#include <stddef.h>

#include "experiment/experiment.h"
#include "experiment/verdict.h"

/* The finding with its interval, then the verdict if anything was required, and the worst of
 * several targets. */
char *answer_sentence(const struct experiment *experiment);

/* "Trust: suspect (core-bound in 3 of 30 runs)." */
char *remark_on_trust(const struct experiment *experiment);

/* The figure, its interval and the limit. `whose` names the target that has the figure, or is NULL.
 */
char *remark_on_judgement(const struct experiment *experiment,
                          const struct require_spec *requirement, const struct judgement *judgement,
                          const char *whose);

enum { REMARK_CAVEAT_KINDS = 6 };

/* Fills in the caveats that apply and returns their number. */
size_t remark_caveats(const struct experiment *experiment, char *caveats[REMARK_CAVEAT_KINDS]);
