/* --check: reads profiles and each of their variants, as a linter would, and touches no target.
 * Main thread only. */
#pragma once
#include <stddef.h>
#include <stdio.h>

/* Prints "file:line: message" for each finding, and returns the exit status. Warnings are marked
 * so, and fail nothing. */
int check_files(char *const *names, size_t count, FILE *out);
