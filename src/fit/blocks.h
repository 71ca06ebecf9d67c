/* Block targets, for the files that stay open and whose I/O depends on nothing else. */
#pragma once
#include "fit/model.h"

/* Marks each role whose reads, writes, trims and flushes are thereby dealt with. */
void blocks_fit(struct model *model, bool is_block[MOST_ROLES]);
