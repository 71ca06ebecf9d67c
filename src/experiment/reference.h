/* What a point is compared with, and how much it differs: from the baseline if there is one, else
 * from another point of the same experiment. Pure. */
#pragma once
#include <stddef.h>

#include "experiment/experiment.h"

/* Without a baseline: the first point, or in a sweep of several curves the first curve at the same
 * load. It may be `point` itself. NULL with a baseline, or where points are not compared. */
const struct point *reference_point(const struct experiment *experiment, const struct point *point);

/* The runs that a point is compared with, or NULL. */
const struct samples *reference_samples(const struct experiment *experiment,
                                        const struct point *point);

/* The point's metric over the reference's. None in the column of a limit on each target, where the
 * two may be of different targets. */
struct estimate reference_ratio(const struct experiment *experiment, const struct point *point,
                                size_t column);

/* The runs that one target of a point is compared with: those of the reference's only target, or
 * of the baseline's on the same path, or else of its namesake. NULL if there are none. */
const struct samples *reference_of_target(const struct experiment *experiment,
                                          const struct point *point,
                                          const struct target_samples *target);
struct estimate reference_target_ratio(const struct experiment *experiment,
                                       const struct point *point,
                                       const struct target_samples *target, size_t column);

/* The first of the baseline's targets that matches the pattern, and that no target of the point is
 * compared with; or NULL. */
const struct target_samples *reference_missing_target(const struct experiment *experiment,
                                                      const struct point *point,
                                                      const char *pattern);
