/* Checks on the storage behind a target: what it was given, how its devices are set up, and who
 * else was using it. Pure. */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

struct finding check_unwritten(const struct checked_target *target);
struct finding check_host_cache(const struct checked_target *target);
struct finding check_neighbour(const struct checked_target *target);
struct finding check_compressible(const struct checked_target *target);
struct finding check_durability(const struct checked_target *target);
struct finding check_priority(const struct checked_target *target);
struct finding check_array(const struct checked_target *target);
