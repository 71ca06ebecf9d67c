/* What an experiment found, for a person, and the remarks that qualify it: trust, caveats, and the
 * reason for each judgement. Pure. Free what is returned. */
#pragma once
#include <stddef.h>

#include "experiment/experiment.h"
#include "experiment/verdict.h"

/* The finding with its interval, then the verdict if anything was required, and the worst of
 * several targets. */
char *answer_sentence(const struct experiment *experiment);

/* The same without what headline.h says. It may be empty. */
char *answer_detail(const struct experiment *experiment);

/* Parts of the answer that the headline shares */

/* A headline that says "Passed" names up to so many limits. */
enum { ANSWER_LIMITS_IN_HEADLINE = 2 };

/* "p99 at most 2 ms, IOPS at least 500". There must be a limit. */
char *answer_limits(const struct experiment *experiment);

/* The figures of an experiment in which nothing varies, as a sentence. */
char *answer_of_repeats(const struct experiment *experiment);

/* The valid point that differs most from a valid reference, or NULL if none can be compared. */
const struct point *answer_most_changed(const struct experiment *experiment);

struct culprit {
    const struct point *point; /* NULL: there is none */
    const struct require_spec *requirement;
    struct judgement judgement;
};

/* The first requirement that has this verdict at a point that counts. */
struct culprit answer_culprit(const struct experiment *experiment, enum verdict verdict);

/* "3.1 ms in the worst run"; for a WorseBy that failed, "12% worse". */
char *answer_judged_figure(const struct experiment *experiment,
                           const struct require_spec *requirement,
                           const struct judgement *judgement);

/* Why a judgement is inconclusive, as a clause. */
char *answer_doubt(const struct experiment *experiment, const struct judgement *judgement);

/* Remarks */

/* "Trust: suspect (core-bound in 3 of 30 runs)." */
char *remark_on_trust(const struct experiment *experiment);

/* The figure, its interval and the limit. `whose` names the target that has the figure, or is NULL.
 */
char *remark_on_judgement(const struct experiment *experiment,
                          const struct require_spec *requirement, const struct judgement *judgement,
                          const char *whose);

enum { REMARK_CAVEAT_KINDS = 7 };

/* Fills in the caveats that apply and returns their number. */
size_t remark_caveats(const struct experiment *experiment, char *caveats[REMARK_CAVEAT_KINDS]);
