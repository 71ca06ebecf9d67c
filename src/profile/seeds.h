/* As in DiskSpd, a time span without an Experiment draws its random offsets from RandSeed and the
 * numbers of the thread and the target alone. A later one can so retrace an earlier one's steps. */
#pragma once
#include "profile/diagnostics.h"
#include "profile/profile.h"

/* Warns, once, if any time span does. For a profile whose time spans are filled in. */
void seeds_check(const struct profile *profile, struct diagnostics *list);
