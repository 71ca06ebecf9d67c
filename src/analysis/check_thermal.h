/* Whether a target's drives throttled, or reached their warning temperatures. Pure. */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

/* It does not apply where no drive gave a temperature or a warning. */
struct finding check_thermal(const struct checked_target *target);
