/* File targets, for all that the block targets leave: first the sequences that the program repeats,
 * and then single operations for what those still lack of the trace's totals. */
#pragma once
#include "fit/model.h"

void scenarios_fit(struct model *model, const bool is_block[MOST_ROLES]);
