/* From a normalised document to the plain structs of profile.h, which get their own copies of its
 * texts. Keeps no state. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* What lies outside the time spans. */
void spec_read_profile(const struct node *root, struct profile *profile);
void spec_free_profile(struct profile *profile);

/* Neither of these touches the span's experiment. Reading fails if the scenarios of a target cannot
 * work; free the span either way. */
bool spec_read_span(const struct node *node, struct span_spec *span, struct diagnostics *list);
void spec_free_span(struct span_spec *span);
