/* The one way in: a file, flags or both become a valid profile, which the caller owns. Main thread
 * only. */
#pragma once
#include "profile/diagnostics.h"
#include "profile/profile.h"

/* Validates every point of every experiment and touches no target. NULL means that the list has
 * errors, or with PURPOSE_CHECK that the file is only a base for others. The list may gain warnings
 * either way. The profile keeps no pointer into the request. */
struct profile *profile_read(const struct profile_request *request, struct diagnostics *list);

/* With PURPOSE_STORED, for a caller that can do without the profile: NULL comes with no reason. */
struct profile *profile_read_stored(char *path, const char *text);

/* Takes NULL too. */
void profile_free(struct profile *profile);
