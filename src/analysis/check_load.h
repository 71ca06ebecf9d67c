/* Checks that the load was the one that the profile describes: all of it, all through the window
 * and without a break. Pure. */
#pragma once
#include "analysis/checked_run.h"
#include "analysis/finding.h"

struct finding check_depth(const struct checked_target *target);
struct finding check_rate(const struct checked_target *target);
struct finding check_overlap(const struct checked_target *target);
struct finding check_drift(const struct checked_target *target);
struct finding check_idle(const struct checked_target *target);
struct finding check_passes(const struct checked_target *target);
struct finding check_replay(const struct checked_target *target);
struct finding check_verify(const struct checked_target *target);
struct finding check_paused(const struct checked_run *run);
