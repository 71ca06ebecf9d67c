/* From a Target element and its open file to a target plan. Private to plan/. */
#pragma once
#include "base/region.h"
#include "plan/plan.h"

/* What a target plan points to. */
struct target_resources {
    _Atomic uint64_t shared_cursor;
    struct weighted_size *sizes;
    struct effective_range *ranges;
    struct region source;
    struct region file;
};

enum content_kind targets_content_kind(const struct span_spec *span,
                                       const struct target_spec *target);

/* The largest size that every I/O of the target starts and ends on. */
uint64_t targets_verify_unit(const struct target_spec *target);

/* What can be refused before the target is open. */
bool targets_check(const struct target_spec *target, uint32_t rank_count, struct error *err);

bool targets_resolve(struct target_plan *plan, struct target_resources *resources,
                     const struct plan_request *request, size_t index, struct error *err);

/* After all are resolved: refuses a writer without Verify on a range that is verified. */
bool targets_check_writers(struct plan *plan, const struct plan_request *request,
                           struct error *err);

void targets_release(struct target_resources *resources);
