/* The part of the check `cache` that is about names and attributes. Pure. Its counters are upper
 * bounds too, so other programs can hide a fault but never raise one. */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

/* For a target with evidence. `moves_data` says that its reads and writes have been judged, so that
 * only a fault here needs to be added to that. */
struct finding check_metadata(const struct checked_target *target, bool moves_data);
