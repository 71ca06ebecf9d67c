/* The system-wide event counts of -e, which DiskSpd takes from Event Tracing for Windows, from
 * /proc. Keeps no state; etw_warn is for the main thread. `classes` is a set of enum etw_class. */
#pragma once
#include <stdint.h>

#include "host/evidence.h"

enum { ETW_COUNTERS = 13 };

/* NOT_COUNTED for what was not asked for or could not be read. */
struct etw_reading {
    uint64_t values[ETW_COUNTERS];
};

/* Warns of each count that was asked for and will be left out. */
void etw_warn(const char *root, unsigned classes);

void etw_read(const char *root, unsigned classes, struct etw_reading *reading);

/* Appends the changes to evidence.etw. */
void etw_store(const struct etw_reading *before, const struct etw_reading *after,
               struct evidence *evidence);
