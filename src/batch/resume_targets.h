/* Whether the files and volumes of a resumed batch are still those that its finished runs used.
 * Main thread only. */
#pragma once
#include <stdbool.h>
#include <time.h>

#include "base/error.h"
#include "batch/batch.h"
#include "plan/ledgers.h"
#include "plan/target_set.h"

/* What the finished runs did to each path. It borrows the result's path, for messages. */
struct resumed *resumed_new(const char *path, time_t saved_at);
void resumed_free(struct resumed *resumed);

/* For each finished run in turn. The run must be one that the profile leads to. */
void resumed_add_run(struct resumed *resumed, const struct profile *profile,
                     const struct run_summary *summary);

/* After the last of them: notes which paths the batch's remaining runs use. */
void resumed_note_needs(const struct resumed *resumed, const struct batch *batch);

/* The work of an executor's `resume`, for the first rank. */
bool resumed_check_targets(const struct resumed *resumed, struct target_set *target_set,
                           struct ledgers *ledgers, struct error *err);
