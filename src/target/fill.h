/* Writes data into the gaps of a file, from a few threads of its own and past the cache. The
 * calling thread only watches, so a stalled disk cannot keep it from stopping. The descriptor and
 * the gaps stay the caller's. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "target/gaps.h"

struct fill_watch {
    /* About ten times a second; false interrupts, with the status STATUS_SIGNAL. May be NULL. */
    bool (*report)(void *context, const char *path, uint64_t done_bytes, uint64_t total_bytes);
    void *context;
    uint64_t timeout_ns; /* gives up when no write has finished for this long; 0: never */
};

struct fill_order {
    bool zeros;       /* instead of noise */
    bool in_sequence; /* one write at a time, so that the file's size shows how far it got */
};

enum fill_end {
    FILL_DONE, /* on stable storage, and not in the cache */
    FILL_FAILED,
    FILL_STUCK, /* writes are still in the kernel; touching the file may hang the caller too */
};

enum fill_end fill_gaps(int fd, const char *path, const struct gaps *gaps, struct fill_order order,
                        const struct fill_watch *watch, struct error *err);

/* Calls the watch's report. False, with the error set, if that interrupts. */
bool fill_report(const struct fill_watch *watch, const char *path, uint64_t done_bytes,
                 uint64_t total_bytes, struct error *err);
