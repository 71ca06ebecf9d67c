/* Reads a trace to its end, and lists its events as text that a test can compare. */
#pragma once
#include "base/error.h"
#include "support/test.h"
#include "trace/event.h"

struct listing {
    /* A line for each event, like "write /a @4096 512 size=4608 sync". What is 0 or not known is
     * left out. */
    const char *events;
    const char *times; /* "start+duration " for each, in microseconds */
    const char *threads;
    const char *lines;
    struct trace_facts facts;
    const char *error; /* "" if there was none; any must have status 3 */
};

struct listing listing_of_file(const char *path);

/* These write the scratch file "t" first. */
struct listing listing_of_text(const char *text);
struct listing listing_of_bytes(const void *bytes, size_t count);

/* Cuts the trace after each of its bytes from `first`. What is left must give a start of the whole
 * trace's events, and no error. Gives how many of the cuts were not reported as such. */
size_t listing_check_cuts(const char *bytes, size_t first, size_t count);
