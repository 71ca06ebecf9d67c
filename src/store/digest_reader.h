/* Reads stored results into digests, in one pass. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "history/digest.h"
#include "xml/source.h"

/* Gives `take` the digest of each whole result in turn, to keep. It has no name yet. A fault ends
 * the reading, with status 3. */
bool digests_read(struct xml_source *source, void (*take)(void *context, struct digest *digest),
                  void *context, struct error *err);
