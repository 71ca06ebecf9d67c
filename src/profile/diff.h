/* --diff: what differs in effect between two profiles, or the profiles of two results, as lines for
 * a person. Unlike compare.h it counts limits, and what the variants would do. Main thread only. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

/* The request's two targets are the files, and the rest of it applies to both. Prints any errors,
 * and returns the exit status. */
int diff_files(const struct profile_request *request, FILE *out);
