/* Checks whether a file target ran the mix of scenarios that was asked for. Pure. */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

struct finding check_fileset(const struct checked_target *target);
