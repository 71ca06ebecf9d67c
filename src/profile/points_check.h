/* For the loader: makes and judges every point of a time span. points.h is the public side. */
#pragma once
#include "profile/profile.h"
#include "profile/rules.h"

/* Stops at the first point that fails. Without a judge, only the shape of each point is checked. */
bool points_check(const struct profile *profile, size_t span, struct judge *judge,
                  struct diagnostics *list);
