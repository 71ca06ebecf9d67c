/* The points of an experiment, each made on demand as a time span of its own, which the caller
 * frees before the profile. Making one only reads the profile. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "profile/fields.h"
#include "profile/profile.h"

struct point_setting {
    const char *key; /* one key, as written; it belongs to the profile */
    char *value;     /* as the printed profile spells it */
};

struct span_point {
    struct span_spec span;          /* its `experiment` belongs to the profile */
    struct point_setting *settings; /* one for each key of each Vary, in order */
    size_t setting_count;
};

/* At least 1. A search counts as 2, its From and its To, so that a walk over all points (as the
 * guards make) meets both extremes. */
size_t span_point_count(const struct span_spec *span);

/* Which entry of varies[vary] a point takes. The last Vary moves fastest. */
size_t experiment_entry_of(const struct experiment_spec *experiment, size_t point, size_t vary);

/* Whether any key names this field, or a varied variant sets it. The experiment may be NULL. */
bool experiment_varies(const struct experiment_spec *experiment, enum field_id id);

/* Indexes count from 0. profile_read has checked every point, so this cannot fail. */
void profile_point(const struct profile *profile, size_t span, size_t index,
                   struct span_point *point);

/* The point of a search at this value, which may break a rule that the two ends do not. */
bool profile_probe(const struct profile *profile, size_t span, uint64_t value,
                   struct span_point *point, struct error *err);

void span_point_free(struct span_point *point);

struct diagnostics;
struct rule_checker;

/* For profile_read: normalises a time span, then makes and checks its points until one fails.
 * Without a checker, only the shape of each is checked. */
bool points_prepare(const struct profile *profile, size_t span, struct rule_checker *checker,
                    struct diagnostics *list);
