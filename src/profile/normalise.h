/* Rewrites a document of the right shape to the form that is printed: defaults filled in, legacy
 * elements replaced, distributions completed. Settings that conflict are left for the rules. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* What lies outside the time spans. */
void normalise_profile(struct document *document, bool has_experiment);

/* The points of an experiment are made from the result, so while `is_point` is false nothing is
 * dropped that only a varied value makes idle. The experiment may be NULL. */
void normalise_span(struct node *span, const struct experiment_spec *experiment, bool is_point,
                    struct diagnostics *list);
