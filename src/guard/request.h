/* What one use of a target asks of the guard. Plain values; the guard keeps no pointer to its
 * texts. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "target/demands.h"

struct guard_request {
    const char *path;
    struct demands demands;
    const char *source_path; /* the file that written data is cut from (-Z), or NULL */
    uint64_t source_bytes;
    const char *repeated_hex; /* the bytes that writes repeat, or NULL */
    uint64_t timeout_ns;      /* for the watchdog; 0: none */
    bool sized;         /* the file is given a size no later than the first run that uses it */
    bool prepared_here; /* by this rank */
    bool shared;        /* with other ranks */
    bool remove_after;
    bool remove_earlier; /* even if an earlier batch created it */
    bool stays_as_found; /* it is not to be created or extended */
    /* Else all missing directories of an absolute path are created, and none of a relative one. */
    bool limits_directories;
    uint32_t new_directories;
};
