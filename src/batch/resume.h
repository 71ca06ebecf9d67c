/* Puts a batch back where a stored result of it ends, if the runs to come belong with those.
 * Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "batch/batch.h"
#include "batch/executor.h"
#include "store/result_file.h"

/* Adds the file's finished runs to the batch, and gives the part of it that holds them: no bytes
 * if there are none, or no file. What is to follow them, before the next run, goes to
 * `sequel`. Call it once the executor has admitted the batch. Fails with status 3 if the file comes
 * from another profile or other targets, and with status 1 if a run lost data. */
bool resume_batch_at(struct batch *batch, const struct executor *executor, const char *path,
                     const char *label, struct resumed_part *part, FILE *sequel, struct error *err);
