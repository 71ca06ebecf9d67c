/* What was asked for, resolved against the machine and the open targets: the workers' plans, and
 * the memory that they point to. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "engine/worker_plan.h"
#include "outcome/outcome.h"
#include "plan/needs.h"
#include "plan/targets.h"
#include "workload/block/read_back.h"
#include "workload/files/read_back.h"

struct plan {
    struct engine_plan engine;
    struct lane_plan *lanes;
    size_t lane_count;
    struct target_resources *resources;      /* one for each target; NULL in a read-back */
    struct read_back *read_backs;            /* the same, only in a read-back */
    struct files_read_back *file_read_backs; /* likewise */
    char *fallback;                          /* or NULL */
};

/* Free the plan even if this fails. */
bool plan_build(struct plan *plan, const struct plan_request *request, struct error *err);

/* Once the workers have ended: a target's `left_modify_ns`. */
uint64_t plan_left_modify_ns(const struct plan *plan, size_t index);

/* Gives the outcome its targets and back end. */
void plan_describe(const struct plan *plan, const struct plan_request *request,
                   struct outcome *outcome);

/* After the run. */
void plan_name_starved_sets(const struct plan *plan, struct outcome *outcome);

/* After the run: fails it if a trace has changed, or could not be read. False if a reader hangs, so
 * that the plan must stay for good. */
bool plan_finish_replays(const struct plan *plan, struct outcome *outcome);

void plan_free(struct plan *plan);
