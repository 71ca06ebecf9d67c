/* The part of a target that a workload uses, given the target's size. Touches no file and keeps no
 * state, so any thread may call. */
#pragma once
#include "base/error.h"
#include "plan/target_file.h"
#include "profile/profile.h"
#include "workload/block/pattern.h"

enum { SECTOR_BYTES = 512 };

/* Sets the workload's block, alignment, bounds and distribution, or says why a block has no room.
 * The caller frees `ranges` either way. */
bool range_resolve(struct pattern *pattern, struct effective_range **ranges,
                   const struct span_spec *span, const struct target_spec *target,
                   const struct target_file *file, struct error *err);

/* The same refusals, for a file that need not exist yet. */
bool range_check(const struct span_spec *span, const struct target_spec *target,
                 const struct target_file *file, struct error *err);
