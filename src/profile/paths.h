/* The paths in a document, which are those of targets, file sets and source files, also in a Vary.
 * A path is any bytes, and XML holds only most of UTF-8. Such a path can be run, but a printed
 * profile or a result misspells it, and must never lead to another file. Keeps no state. */
#pragma once
#include "profile/document.h"

/* Refuses each path for which the printed profile would name another file. */
bool paths_can_be_printed(const struct node *root, struct diagnostics *list);

/* Refuses the paths that were misspelt when a result was written. */
void paths_check_stored(const struct node *root, struct diagnostics *list);

/* Adds the bytes that printing loses, if any, so that no batch resumes on another path. */
uint64_t paths_extend_hash(const struct node *root, uint64_t hash);
