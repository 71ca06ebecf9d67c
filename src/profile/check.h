/* --check: reads profiles and each of their variants, as a linter would, and touches no target.
 * Main thread only. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

/* The request's targets are the files. Prints "file:line: message" for each finding, and returns
 * the exit status. Warnings are marked so, and fail nothing. */
int check_files(const struct profile_request *request, FILE *out);
