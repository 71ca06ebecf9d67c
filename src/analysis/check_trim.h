/* Checks whether trims freed anything. One that covers no whole block, or that meets a hole,
 * succeeds at once and at no cost, and so flatters the storage. Pure. */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

struct finding check_trim(const struct checked_target *target);
