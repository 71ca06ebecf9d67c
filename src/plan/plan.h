/* What was asked for, resolved against the machine and the open targets: the workers' plans, and
 * the memory that they point to. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "engine/worker_plan.h"
#include "host/topology.h"
#include "outcome/outcome.h"
#include "plan/target_set.h"
#include "profile/profile.h"

struct plan_needs {
    uint64_t memory_bytes;
    uint64_t threads;
    uint64_t descriptors;
};

/* Refuses, without touching a file, a span that this machine cannot run: its CPUs, back end,
 * memory, descriptors, AIO slots and the source files of -Z. `needs` is filled either way. May
 * raise the soft limit on descriptors. */
bool plan_check(const struct span_spec *span, const struct topology *topology, uint32_t rank_count,
                struct plan_needs *needs, struct error *err);

/* Refuses more memory than the process can have. */
bool plan_check_memory(uint64_t bytes, const char *for_what, struct error *err);

/* For outputs, libraries and the counters' files. */
enum { SPARE_DESCRIPTORS = 32 };

/* Raises the soft limit on descriptors towards `wanted`, and returns the limit. */
uint64_t plan_allow_descriptors(uint64_t wanted);

struct plan_request {
    const struct span_spec *span;
    const struct topology *topology;
    const struct target_file *files; /* one for each target; they must outlast the plan */
    uint32_t round;
    uint32_t rank;
    uint32_t rank_count;
    uint32_t host_rank;
};

struct target_resources;

struct plan {
    struct engine_plan engine;
    struct lane_plan *lanes;
    size_t lane_count;
    struct target_resources *resources; /* one for each target; NULL in a read-back */
    char *fallback;                     /* or NULL */
};

/* Free the plan even if this fails. */
bool plan_build(struct plan *plan, const struct plan_request *request, struct error *err);

/* After the kernel refused a worker's back end for this reason: steps down to unregistered buffers,
 * then to libaio. False if there is no further step. */
bool plan_fall_back(struct plan *plan, const struct span_spec *span, const char *reason);

/* Gives the outcome its targets and back end. */
void plan_describe(const struct plan *plan, const struct plan_request *request,
                   struct outcome *outcome);

/* Unmaps the targets of `run`, whose engine must be gone, and plans to read what it wrote with
 * Verify. The new plan has the same targets in the same order, and `run` must outlast it. False if
 * there is nothing to read. */
bool plan_read_back(struct plan *plan, struct plan *run);

void plan_free(struct plan *plan);
