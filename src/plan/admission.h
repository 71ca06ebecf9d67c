/* Refuses, before anything is changed, file targets and trees that could not be used. Private to
 * plan/. Call it under the watchdog. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "guard/guard.h"
#include "plan/places.h"

/* For each time span or point: its directories, its descriptors, and the steps that go from one
 * volume to another. Notes the room that it needs. */
bool admission_check_span(struct places *places, const struct span_spec *span, struct error *err);

/* After all of them: whether each tree may be used. */
bool admission_check_trees(struct places *places, struct error *err);

/* Then whether there is room for all that the trees are to hold. The guard is told of the space,
 * which the files outside them cannot have too. */
bool admission_check_room(const struct places *places, struct guard *guard, struct error *err);

/* After that: a line for each tree and each set, saying what would be made. */
void admission_describe(const struct places *places, FILE *out);

/* The most that the span's file targets have open at once. */
uint64_t admission_descriptors(const struct span_spec *span, const struct located *targets);
