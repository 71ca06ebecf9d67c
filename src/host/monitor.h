/* Reads the machine's counters around one measuring window, from one thread that is not a worker.
 * No call waits long for a target that hangs. Nothing here fails: what cannot be read is marked as
 * not counted. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "host/evidence.h"
#include "host/storage.h"
#include "host/topology.h"

struct monitor_request {
    const char *root; /* holds proc/ and sys/; NULL for this machine. Kept, not copied. */
    const struct topology *topology;
    /* In profile order. The descriptors stay the caller's, and open until monitor_end. Dirty pages
     * are counted for those that are open for writing. */
    const struct storage_query *targets;
    size_t target_count;
    const struct file_range *ranges; /* the part of each that the run uses; NULL for all of it */
    bool etw;                        /* -e in any form */
    unsigned etw_classes;            /* of enum etw_class */
    uint64_t (*now_ns)(void);        /* NULL for the monotonic clock */
};

struct monitor;

/* Warns of the -e counts that Linux does not keep. */
struct monitor *monitor_open(const struct monitor_request *request);

/* Call just before the window opens. */
void monitor_begin(struct monitor *monitor);

/* Call about ten times a second. Most calls of a long run only read the clock. */
void monitor_tick(struct monitor *monitor);

/* Call once, just after the window closes. The caller owns the result; NULL if never begun. */
struct evidence *monitor_end(struct monitor *monitor);

/* Adds the health of the drives to what monitor_end gave, which may be NULL. Call it once the load
 * has stopped. `root` is "" for this machine. */
void monitor_read_health(const char *root, struct evidence *evidence);

/* With or without monitor_end. Accepts NULL. */
void monitor_close(struct monitor *monitor);
