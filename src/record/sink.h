/* Where the events of either method go: it keeps those that are wanted, and writes the trace. */
#pragma once
#include <stddef.h>

#include "record/output.h"
#include "trace/writer.h"

struct sink {
    const struct output *output;
    char **under; /* absolute paths; with none, everything on storage is kept */
    size_t under_count;

    /* The method keeps these up to date. */
    uint64_t began_ns, lost_events;
    uint32_t caveats;

    struct trace_writer *writer;
    uint64_t saved_ns;
};

bool sink_open(struct sink *sink, struct error *err);
bool sink_put(struct sink *sink, struct trace_event *event, struct error *err);

/* Ten times a second, makes what has been put so far outlast the recorder. Call it often. */
bool sink_save(struct sink *sink, struct error *err);

/* Ends the trace, which is marked as whole only if all went well so far. Gives `ok`, or false. */
bool sink_close(struct sink *sink, bool ok, struct error *err);
