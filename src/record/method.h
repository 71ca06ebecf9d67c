/* A way to watch processes. There is one recording in a process, so a method keeps its own state.
 */
#pragma once
#include <sys/types.h>

#include "record/sink.h"

struct watch {
    const pid_t *pids;
    size_t pid_count;
    bool has_descendants; /* they may have some already */
    uint64_t buffer_bytes;
    struct sink *sink; /* not yet open */
};

struct method {
    /* Whether it can be used here, and if not, why. */
    bool (*prepare)(const struct watch *watch, struct error *err);

    /* When this has succeeded, every call that the processes begin is recorded. */
    bool (*start)(const struct watch *watch, struct error *err);

    /* To be called every few milliseconds. */
    bool (*keep_up)(struct error *err);

    /* Follows `start` whatever has happened, and leaves the processes running. `ok` tells whether
     * all went well so far, and `have_ended` whether they have. Gives `ok`, or false. */
    bool (*stop)(bool ok, bool have_ended, struct error *err);
};
