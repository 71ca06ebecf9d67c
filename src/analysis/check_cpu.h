/* Checks whether the processors, and not the storage, may have set the pace. Pure. */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

struct finding check_core_bound(const struct checked_run *run);
struct finding check_steal(const struct checked_run *run);
struct finding check_cpu_scaling(const struct checked_run *run);
