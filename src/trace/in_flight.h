/* Requests that are held back until the trace shows their ends, and so their durations. They leave
 * in the order in which they came. When too many wait, the oldest leaves without its duration. */
#pragma once
#include <stddef.h>

#include "trace/event.h"

enum { IN_FLIGHT_MOST = 1 << 13 };

struct held_request {
    struct trace_event event;
    uint64_t line;
    uint64_t queue, tag; /* by which its end is matched to it */
    bool has_ended;
    char *path; /* the holder's copy */
};

/* Starts as zeroes. */
struct in_flight {
    struct held_request *ring;
    size_t capacity, first, count;
};

void in_flight_free(struct in_flight *held);

/* The pointers that these give are valid until the next is added. */
struct held_request *in_flight_add(struct in_flight *held, const struct trace_event *event,
                                   uint64_t line);
/* From the oldest, which is 0. */
struct held_request *in_flight_at(const struct in_flight *held, size_t index);

void in_flight_end(struct held_request *request, uint64_t now_ns);

/* Gives the oldest if it need not wait any longer. Its path is valid until the next is added. */
bool in_flight_take(struct in_flight *held, bool trace_has_ended, struct trace_event *event,
                    uint64_t *line);
