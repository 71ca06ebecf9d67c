/* The part of a batch's own result that the summary reads, so that summing up a long batch takes
 * little memory: all but the complete, single-host runs that an Experiment stands for. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "batch/batch.h"
#include "batch/spool.h"

/* Gives a closed piece, whose text is to be freed whether or not this succeeds. */
bool digest_make(const struct batch *batch, const struct spool *spool, struct piece *digest,
                 struct error *err);
