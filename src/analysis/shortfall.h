/* How far the storage fell behind a target's Rate. Pure. The check `rate` and the metric
 * `shortfall` both come from here. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "outcome/outcome.h"

/* Users cannot get ahead of the storage, since each waits for its own request. */
static inline bool shortfall_applies(const struct outcome_target *target)
{
    return target->open_loop && target->iops_asked > 0;
}

/* The I/Os that piled up during the window, whether they waited for a slot or at the storage. */
uint64_t shortfall_of(const struct outcome *outcome, const struct outcome_target *target);
