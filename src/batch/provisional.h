/* The run that is under way, as a crash would leave it in the result. Main thread only. */
#pragma once
#include "batch/batch.h"
#include "outcome/snapshot.h"

/* The rest of the batch's document after its finished runs: the next one as far as the snapshot has
 * it, marked as cut short, and then the end. Free the text. */
char *provisional_tail(struct batch *batch, const struct snapshot *snapshot);
