/* -Rpxml --brief: a profile as a person would write it, with units and without what goes without
 * saying. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "profile/profile.h"

/* Reads the text back first, and prints it only if it has the profile's hash. */
bool brief_print(const struct profile *profile, FILE *out, struct error *err);
