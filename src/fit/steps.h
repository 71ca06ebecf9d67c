/* Turns a sequence into whole steps. A program's episodes vary, and a scenario cannot: 4.2 writes
 * are 4 in most episodes and 5 or 6 in some. So a sequence becomes one scenario, or two. */
#pragma once
#include "fit/model.h"
#include "fit/sequences.h"

/* Of the whole trace. */
double steps_count_episodes(const struct study *study, const struct sequence *sequence);

/* The largest share that the sequence has in any operation that the profile needs. */
double steps_importance(const struct model *model, const struct sequence *sequence);

/* Adds the scenarios, without names, and the sets that they need. */
void steps_add_sequence(const struct model *model, struct model_files *files,
                        const struct sequence *sequence);

/* Adds a scenario for so many of a role's operations that belong to no sequence. */
void steps_add_single(const struct model *model, struct model_files *files, size_t role,
                      enum fit_op op, double count, uint64_t bytes, enum step_place place);
