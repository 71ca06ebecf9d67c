/* What --journal refuses before anything is written: work that a journal could not vouch for, and
 * a place that the cut would take with it. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "profile/profile.h"

/* Every time span and point of the profile, with the journal at this path. Changes nothing. */
bool journal_admit(const struct profile *profile, const char *path, struct error *err);
