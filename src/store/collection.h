/* The document of many results. Its root holds what was worked out from them, and then the results
 * as they were stored. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "history/collection.h"
#include "store/spool.h"

/* The digests' offsets are in `texts`. False, with errno set, if that cannot be read back. */
bool collection_write(FILE *out, const struct collection *collection, const struct spool *texts);
