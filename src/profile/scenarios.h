/* Whether the FileSets and Scenarios of a target can work at all. A fault is reported at its line.
 * What they cannot be combined with is in rules.h. Keeps no state. */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* For a normalised target that has either: the limits, the names, and the attributes of each set.
 */
bool scenarios_check_shape(const struct node *target, struct diagnostics *list);

/* NO_SET if the target has no set of that name, which may be NULL. */
uint32_t scenarios_set_index(const struct node *target, const char *name);

enum step_kind scenarios_step_kind(const struct node *step);

/* Calls scenarios_resolve for what has been read from the target. */
bool scenarios_follow(const struct node *target, struct files_spec *files,
                      struct diagnostics *list);

/* Whether an attribute or element of a FileSet says how its files are generated, which From
 * excludes. */
bool scenarios_shapes_files(enum field_id id);
