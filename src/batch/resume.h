/* Puts a batch back where a stored result of it ends, if the runs to come belong with those. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "batch/executor.h"

struct batch; /* batch/batch.h */

/* Records the file's finished runs, and gives the length of the part of it that holds them: 0 if
 * there are none, or no file. What is to follow them, before the next run, goes to `sequel`. Call
 * it once the executor has admitted the batch. Fails with status 3 if the file comes from another
 * profile or other targets, and with status 1 if a run lost data. */
bool resume_batch_at(struct batch *batch, const struct executor *executor, const char *path,
                     uint64_t *kept_bytes, FILE *sequel, struct error *err);

/* The work of an executor's `resume`, for the first rank. */
bool resume_targets(const struct resumed *resumed, const struct target_set *target_set,
                    struct ledgers *ledgers, struct error *err);
