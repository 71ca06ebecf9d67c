/* What differs between two profiles. Time spans and targets are matched by position. How a run is
 * presented (format, progress, verbosity, description) or what is required of it does not count.
 * The differences are the caller's, and point into neither profile. */
#pragma once
#include <stddef.h>

#include "profile/profile.h"

struct profile_difference {
    size_t span;  /* from 1; 0 for the profile as a whole */
    char *key;    /* as --set takes it: "Duration", "data.BlockSize" */
    char *before; /* "none" for what is absent and has no default */
    char *after;
};

struct profile_differences {
    struct profile_difference *items;
    size_t count;
};

struct profile_differences profile_compare(const struct profile *before,
                                           const struct profile *after);
void profile_differences_free(struct profile_differences *differences);
