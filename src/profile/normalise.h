/* Rewrites a document of the right shape to the form that is printed: defaults filled in, legacy
 * elements replaced, distributions completed. Settings that conflict are left for the rules.
 * Keeps no state. */
#pragma once
#include "profile/document.h"

/* What lies outside the time spans. */
void normalise_profile(struct document *document, bool has_experiment);

/* `pending` marks the fields that the points of an experiment have yet to set. The points are made
 * from the result, so it keeps settings that have no effect now but may have with another value. */
void normalise_span(struct node *span, bool in_experiment, const bool pending[FIELD_COUNT],
                    struct diagnostics *list);
