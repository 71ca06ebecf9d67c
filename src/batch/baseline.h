/* Gives a batch a stored result to compare with: the baseline's runs, point by point, and what
 * differs in profile, machine and storage. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "batch/batch.h"

/* Time spans are matched by name, else by position. `ran` is the batch's profile without any
 * limits that were added after it ran. `head` is its own result, or at least its System and
 * Profile. Fails with status 3 if the baseline holds no finished run. */
bool baseline_load(struct batch *batch, const char *path, const struct profile *ran,
                   const char *head, size_t head_bytes, struct error *err);
