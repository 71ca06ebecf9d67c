/* The system-wide event counts of -e, from /proc. `classes` is a set of enum trace_class. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "host/evidence.h"

enum { TRACE_COUNTERS = 13 };

/* NOT_COUNTED for what was not asked for or could not be read. */
struct trace_reading {
    uint64_t values[TRACE_COUNTERS];
};

/* Warns of each count that was asked for and will be left out. */
void trace_warn(const char *root, unsigned classes);

void trace_read(const char *root, unsigned classes, struct trace_reading *reading);

/* Appends the changes to evidence.trace. */
void trace_record(const struct trace_reading *before, const struct trace_reading *after,
                  struct evidence *evidence);
