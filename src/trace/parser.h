/* What the reader of one format gives to trace/reader.c. */
#pragma once
#include <stddef.h>

#include "trace/event.h"
#include "trace/input.h"

/* What a parser works on. */
struct trace_source {
    struct trace_input input;
    struct trace_facts facts;
    uint64_t event_line; /* set by a parser whose event is not from the last line that it took */
};

struct trace_parser {
    enum trace_format format;
    size_t state_bytes; /* `state` starts as that many zeroes */

    /* `head` is the start of the trace, with a NUL after it. */
    bool (*recognises)(const char *head);

    /* Sets the facts that are known at the start. */
    bool (*open)(void *state, struct trace_source *source, const char *head, struct error *err);

    /* The event comes blank, with TRACE_OP_COUNT as its `op`, and stays so at the trace's end. The
     * times of a text format may count from any moment. */
    bool (*next)(void *state, struct trace_source *source, struct trace_event *event,
                 struct error *err);

    /* Also after `open` has failed. May be NULL. */
    void (*close)(void *state);
};

static inline bool trace_range_is_valid(uint64_t offset, uint64_t length)
{
    return offset <= INT64_MAX && length <= INT64_MAX - offset;
}
