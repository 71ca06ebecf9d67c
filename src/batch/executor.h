/* Where a batch's runs take place. Everything that touches targets or the machine goes through this
 * table, so that a batch on many hosts differs only in the table: there, rank 0 sends each call to
 * the others, and every rank passes it to its local executor. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "analysis/summary.h"
#include "base/error.h"
#include "experiment/schedule.h"
#include "outcome/snapshot.h"
#include "plan/target_set.h"
#include "profile/points.h"
#include "run/run.h"

struct resumed; /* batch/resume_targets.h */

struct protected_path {
    const char *path;
    enum file_role role;
};

/* What it points to stays valid through the last run. */
struct executor_request {
    const struct profile *profile;
    const char *const *overwrite;
    size_t overwrite_count;
    const char *overwrite_variable;
    const struct protected_path *protected_paths;
    size_t protected_count;
    struct run_events events;
    const char *stop_event;
    const char *power_meter; /* the command, or NULL */
    bool drop_caches, resumes, quiet;

    /* These may be NULL. */
    struct journal *const *journal; /* where it will be by the first run; only on a single host */
    FILE *log;         /* takes the dots of -P and the lines of -v, instead of standard error */
    FILE *description; /* takes a line on each target: what would be created or changed */
    void (*progress)(void *context, const struct run_progress *progress);
    void *progress_context;
    struct observer observers[MOST_OBSERVERS];
    void (*last_progress)(const struct run_progress *progress); /* while trees are removed */
};

struct executor {
    void *context;
    /* Applies the limits and guards to every time span and point, and changes nothing. Gives the
     * most memory that one run needs on a host. */
    bool (*admit)(void *context, const struct executor_request *request, uint64_t *memory_bytes,
                  struct error *err);
    /* Starts to watch for a stop, and precreates files. Not called in a dry run. */
    bool (*begin)(void *context, struct error *err);
    /* Fills the outcome, and the summary but for its label and settings. Both start as zeros. */
    void (*run)(void *context, const struct scheduled_run *run, struct outcome *outcome,
                struct run_summary *summary);
    /* Applies RemoveAfter and frees the executor. Called once, last, whatever was called before. */
    void (*finish)(void *context);
    /* After admit, if the batch is resumed: refuses targets that are not those of the finished
     * runs, and takes over what those stamped. Changes nothing. */
    bool (*resume)(void *context, const struct resumed *resumed, struct error *err);
};

/* This process's part in a batch on many hosts. */
struct executor_place {
    uint32_t rank;
    uint32_t rank_count;
    uint32_t host_rank; /* among the ranks on this machine */
    uint32_t host_rank_count;
    const uint32_t *served; /* as in struct target_set_policy; it must last until admit */
    size_t served_count;
    struct run_hooks hooks; /* the barrier; progress comes from the request */
};

/* Whether a run may have left threads in the kernel, so that the process must end with _exit. */
static inline bool executor_may_be_stuck(const struct outcome *outcome)
{
    return outcome_has_error(outcome);
}

/* This machine. `place` is NULL on a single host. */
struct executor executor_local(const struct executor_place *place);

/* The time span that a scheduled run stands for. Release it with span_point_free. */
bool executor_point(const struct profile *profile, const struct scheduled_run *run,
                    struct span_point *point, struct error *err);
