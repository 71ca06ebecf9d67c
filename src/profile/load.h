/* What the Load of a time span does to its targets. Pure.
 *
 * Where any target has a schedule, the Load scales those. Otherwise the time span is first run as
 * it stands, and each target then gets a Rate that is a share of what it did. Load 100 needs no
 * such run: it is the time span as it stands. */
#pragma once
#include "profile/profile.h"

/* For a time span that has just been read. */
void load_apply(struct span_spec *span);

/* Whether its Load is a share of the most, since no target has a schedule of its own. */
bool load_is_share(const struct span_spec *span);

/* Whether a Load other than 0 and 100 changes the target. After load_apply. */
static inline bool load_reaches(const struct target_spec *target)
{
    return target_has_schedule(target);
}

/* Whether the most that the time span can do must be known before it runs. */
bool load_needs_most(const struct span_spec *span);

/* Makes such a time span the one that measures it. */
void load_lift(struct span_spec *span);

/* Gives it its rates, from the primary work that each target did in a second of that run. */
void load_take_most(struct span_spec *span, const double *most_per_second);
