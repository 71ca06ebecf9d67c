/* Where the From of a file set leads. A profile may come from anyone, so it can only name what lies
 * below a directory that the user chose. Keeps no state.
 *
 * In a finished document a From has one of three forms:
 *     train            below the target's Path
 *     /data            the user's own words, from --set
 *     /mnt/./train     below a directory that the user named, as *1/train becomes */
#pragma once
#include "profile/document.h"
#include "profile/profile.h"

/* Fills in the set's three paths. */
void own_files_locate(const char *from, const char *target_path, struct set_spec *set);

/* A path of the command line in the second form, to be freed. */
char *own_files_root(const char *path);

/* A value of the command line as the document takes it, to be freed. Only a From changes. */
char *own_files_as_typed(enum field_id id, const char *value);

/* The third form, to be freed. `rest` is empty or starts with a slash. */
char *own_files_below(const char *argument, const char *rest);

/* Whether a located set lies in its target, or in one of the directories that the command line
 * names, which are in the second form. */
bool own_files_are_allowed(const struct set_spec *set, const char *target_path,
                           const struct names *given);
