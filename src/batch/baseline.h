/* Gives a batch a stored result to compare with: the baseline's runs, point by point, and what
 * differs in profile, machine and storage. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "batch/batch.h"
#include "store/archive.h"
#include "store/stored.h"

struct baseline_user {
    struct batch *batch;
    const struct profile *ran;       /* its profile without any limits added after it ran */
    const struct stored_result *own; /* its result, or at least the System */
};

/* Of several results in the file, a batch gets the one whose profile is nearest its own, and any
 * repeats of that one; a warning names those that no batch gets. Time spans are matched by name,
 * else by position unless they are evidently different ones. Fails with status 3 if the baseline
 * holds no finished run. */
bool baseline_share(const struct baseline_user *users, size_t count, const struct archive *archive,
                    const char *path, struct error *err);

/* The same for one batch, of whose result `head` holds at least the System. */
bool baseline_read(struct batch *batch, const char *path, const struct profile *ran,
                   const char *head, size_t head_bytes, struct error *err);
