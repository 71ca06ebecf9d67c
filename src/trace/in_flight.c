#include "trace/in_flight.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"

void in_flight_free(struct in_flight *held)
{
    for (size_t i = 0; i < held->capacity; i++)
        free(held->ring[i].path);
    free(held->ring);
}

struct held_request *in_flight_at(const struct in_flight *held, size_t index)
{
    return &held->ring[(held->first + index) & (held->capacity - 1)];
}

static void grow(struct in_flight *held)
{
    size_t capacity = max_u64(64, 2 * held->capacity);
    struct held_request *ring = memory_zeroed(capacity, sizeof *ring);

    for (size_t i = 0; i < held->count; i++)
        ring[i] = *in_flight_at(held, i);
    free(held->ring);
    *held = (struct in_flight){ ring, capacity, 0, held->count };
}

struct held_request *in_flight_add(struct in_flight *held, const struct trace_event *event,
                                   uint64_t line)
{
    if (held->count == held->capacity)
        grow(held);

    struct held_request *request = in_flight_at(held, held->count++);
    char *path = request->path;

    if (!path || request->event.file.key != event->file.key) {
        free(path);
        path = text_copy(event->file.path);
    }
    *request = (struct held_request){ .event = *event, .line = line, .path = path };
    request->event.file.path = path;
    return request;
}

void in_flight_end(struct held_request *request, uint64_t now_ns)
{
    request->has_ended = true;
    request->event.duration_ns = counter_change(request->event.time_ns, now_ns);
}

bool in_flight_take(struct in_flight *held, bool trace_has_ended, struct trace_event *event,
                    uint64_t *line)
{
    if (held->count == 0)
        return false;

    const struct held_request *oldest = in_flight_at(held, 0);

    if (!oldest->has_ended && !trace_has_ended && held->count < IN_FLIGHT_MOST)
        return false;
    *event = oldest->event;
    *line = oldest->line;
    held->first++;
    held->count--;
    return true;
}
