/* Extends: lays a profile over its base. Time spans, targets and variants of the same name are
 * merged, and the others appended. Any other element replaces the base's, whole. Keeps no state. */
#pragma once
#include "profile/document.h"

/* Leaves the whole in `document`, and nothing of use in `base`. */
void merge_into_base(struct document *document, struct document *base, struct diagnostics *list);

/* For any element that takes the place of another, which may be NULL. */
void merge_warn_of_lost_limit(const struct node *replaced, const struct node *node,
                              struct diagnostics *list);
