/* Whether a document has the shape of a profile: the elements that it needs, with values that they
 * allow. What passes may still combine settings that exclude each other; see rules.h.
 * Keeps no state. */
#pragma once
#include "profile/document.h"

/* Removes the optional elements that are empty, and checks the rest against the field table. */
bool shape_check(struct node *node, struct diagnostics *list);

/* Only the values that a part of a profile states, such as a default that nothing inherits. */
void shape_check_values(const struct node *node, struct diagnostics *list);

/* Refuses a value in bytes per second for a target whose Throughput counts I/Os. */
bool shape_check_throughput(const struct node *target, const char *value, struct origin origin,
                            struct diagnostics *list);

/* For a whole profile that has passed: the number of targets, and that names are unique. */
bool shape_check_members(const struct node *root, struct diagnostics *list);
