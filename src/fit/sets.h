/* Gives each file set of a model its name, its sizes and enough files for the run. */
#pragma once
#include "fit/model.h"

/* May shorten the run, where files only grow, or are only made or removed. Also settles the block
 * size of the steps that move whole files, and what those come to. */
void sets_fit(struct model *model);
