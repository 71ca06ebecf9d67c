/* --only and --skip: leaves time spans and targets out of a document. Those that remain keep their
 * names. Keeps no state. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* A name is that of a time span, a target or a group, or is timespan.target, and may hold the
 * wildcards of a shell. In `only`, time spans and targets narrow each other: "peak" with "data"
 * keeps the target data of the time span peak. */
void selection_apply(struct document *document, const struct names *only, const struct names *skip,
                     struct diagnostics *list);
