/* The settings that exclude or need each other, the limits, and the settings that do nothing. What
 * needs the machine or the target is the plan's to check. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* One for each load. Start it as { .list = list, .to_be_run = ... }. */
struct judge {
    struct diagnostics *list;
    bool to_be_run;
    const char *point;       /* the settings of the point being judged, for messages; or NULL */
    bool noted[FIELD_COUNT]; /* what has been said to have no effect */
};

void rules_check_profile(struct judge *judge, const struct node *root);
bool rules_check_span(struct judge *judge, const struct span_spec *span, const struct node *node);
