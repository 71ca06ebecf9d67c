/* What differs between two profiles. Time spans and targets are matched by name, or else by
 * position. How a run is presented (format, progress, verbosity, description) or what is required
 * of it does not count. The differences are the caller's, and point into neither profile. */
#pragma once
#include <stddef.h>

#include "profile/document.h"
#include "profile/profile.h"

struct profile_difference {
    size_t span;  /* from 1; 0 for the profile as a whole */
    char *key;    /* as --set takes it: "Duration", "data.BlockSize" */
    char *before; /* "none" for what is absent and has no default */
    char *after;
};

struct profile_differences {
    struct profile_difference *items;
    size_t count;
};

struct profile_differences profile_compare(const struct profile *before,
                                           const struct profile *after);
void profile_differences_free(struct profile_differences *differences);

/* Whether two time spans, by index, are evidently different ones: they were given different names,
 * and their targets do different I/O. */
bool profile_spans_are_unrelated(const struct profile *a, size_t of_a, const struct profile *b,
                                 size_t of_b);

/* If the baseline's time span has a single target, it stands for its match in ours and for all that
 * do the same I/O as that. Gives the names of the others, to be freed. */
struct names profile_unlike_targets(const struct profile *baseline, size_t of_baseline,
                                    const struct profile *ours, size_t of_ours);

/* The parts that diff.h shares. */

/* The settings of two roots, time spans or targets, less the time spans or targets that they hold.
 * The keys have no names in front. */
struct profile_differences compare_settings(const struct node *before, const struct node *after,
                                            bool with_units);

/* For each time span or target (`id`) below `after`, by position: its match below `before`, or
 * NULL. To be freed. */
const struct node **compare_match(const struct node *before, const struct node *after,
                                  enum field_id id);

/* Whether the matches are in another order than they were. */
bool compare_is_reordered(const struct node *const *matches, size_t count);
