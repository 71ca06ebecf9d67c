/* Puts a batch back where a stored result of it ends. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "batch/batch.h"

/* Records the file's finished runs, and gives the length of the part of it that holds them: 0 if
 * there are none, or no file. Fails with status 3 if the file comes from another profile. */
bool resume_batch(struct batch *batch, const char *path, uint64_t *kept_bytes, struct error *err);
