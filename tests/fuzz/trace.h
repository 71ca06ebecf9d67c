/* What the fuzz targets of the trace readers share. */
#pragma once
#include <stddef.h>

/* Reads `start` and the data as one trace, where `start` makes it one of a certain format. Also
 * fits it. Aborts if an event breaks a promise of trace/event.h, or does not survive our own
 * format. */
void fuzz_trace(const char *start, const void *data, size_t size);
