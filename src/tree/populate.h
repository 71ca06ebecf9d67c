/* Brings some of a set's files to the state in which a run starts. Its directories must exist. Call
 * it under the watchdog.
 *
 * A file is never rewritten in place: it is removed and made anew, so no other link to it can be
 * harmed. Once whole it is sealed, by giving it a certain time of modification. Any write or
 * truncation breaks the seal, so a later batch knows which files it can use as they are. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"
#include "tree/layout.h"

/* Which of the files that have the right size are kept. An empty one always is. With REUSE_NONE
 * the new ones are not sealed either. */
enum reuse { REUSE_NONE, REUSE_SEALED, REUSE_ANY };

struct portion {
    const struct placed_set *placed;
    struct index_range range;
    bool zeros;   /* instead of noise */
    bool stamped; /* for Verify */
    enum reuse reuse;
    time_t born_s;  /* of the tree, by its file system's clock */
    bool is_new;    /* the set's directory has just been made, so nothing need be looked for */
    bool is_shared; /* other hosts change these files */

    /* Zeros at first. */
    _Atomic uint64_t *to_make; /* a bit for each index of the range */
    _Atomic uint64_t made_files, made_bytes, removed_files;
    uint32_t *foreign; /* ascending */
    size_t foreign_count;
};

/* First removes what is wrong, and notes what is to be made, so that space is freed before any is
 * taken. A name that holds a stranger's entry goes into `foreign`; if the set is shared it is
 * refused.
 */
bool populate_clear(struct portion *portion, struct error *err);

bool populate_make(struct portion *portion, struct error *err);

/* After the file system has been flushed: drops what was made from the page cache. */
bool populate_evict(const struct portion *portion, struct error *err);

void populate_free(struct portion *portion);

/* Drops the clean pages of these files, of any set, from the cache. */
bool populate_evict_range(const struct placed_set *placed, struct index_range range,
                          struct error *err);
