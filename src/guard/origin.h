/* Tells the bytes that diskspd wrote from anyone else's, wherever its writes began and ended.
 * Touches no file. A struct origin owns its sources, and belongs to one thread. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* How far on either side of a byte the evidence for it can lie. */
enum { ORIGIN_CONTEXT_BYTES = 8192 };

struct source_index;

/* All zeros asks for proof of every byte. */
struct origin {
    /* For a file that diskspd is known to have written. Writes that overlap leave scraps too short
     * to prove anything; those pass if they lie near proven data and do not look like text. */
    bool accepts_scraps;

    struct source_index *sources;
    size_t source_count;
};

/* Also accepts what was cut from this buffer, as -Z does. Takes over the buffer. */
void origin_add_source(struct origin *origin, char *buffer, size_t bytes);

/* The place of the first foreign byte in data[from .. to - 1], or `to`. The rest of the data is
 * context. Both the data and `from` must start on a sector boundary. */
size_t origin_find_foreign(const struct origin *origin, const char *data, size_t bytes, size_t from,
                           size_t to);

void origin_free(struct origin *origin);
