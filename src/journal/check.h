/* --check-journal: holds targets to a journal after a power cut, and only reads. Main thread only.
 */
#pragma once
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"

/* `journal` is open for reading, and `name` is for messages. Prints the findings to `out`, or an
 * error to standard error, and gives the exit status. */
enum exit_status journal_check(FILE *journal, const char *name, char *const *paths,
                               size_t path_count, FILE *out);

/* The same for the journal at this path. */
enum exit_status journal_check_file(const char *name, char *const *paths, size_t path_count,
                                    FILE *out);
