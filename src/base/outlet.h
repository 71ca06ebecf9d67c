/* Writes to a descriptor whose reader may stall: a pipe, a terminal, a log on the disk under test.
 * The bytes are queued and a thread of the outlet writes them, so the main thread stays free to
 * stop the load and to watch for a hang. Main thread only, but for outlet_hurry. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The error of an outlet that was given up, after outlet_hurry. */
#define OUTLET_STALLED (-1)

struct outlet;

/* The one outlet of a descriptor, which must stay open until outlet_drain has succeeded. */
struct outlet *outlet_of(int fd);

/* Queues the bytes, and waits only a moment for them to be written. */
void outlet_put(struct outlet *outlet, const char *bytes, size_t count);

/* The bytes that are queued. */
size_t outlet_backlog(struct outlet *outlet);

/* A stream for output of any size, whose writes wait for the reader. Closing it drains the outlet.
 * A failure sets errno to what outlet_drain gives. */
FILE *outlet_stream(struct outlet *outlet);

/* Waits until all is written. Gives 0, the errno of the first write that failed, or OUTLET_STALLED.
 * An outlet that has failed drops whatever it is given. */
int outlet_drain(struct outlet *outlet);

/* From now on, this outlet is given up as after outlet_hurry. */
void outlet_lose_patience(struct outlet *outlet);

/* The process is to end: from now on nothing waits for a reader that has stalled. A signal handler
 * may call it. */
void outlet_hurry(void);

/* Whether to give up on something that has not moved since `moved_ns`: true once `patience_ns` have
 * passed since then, and since outlet_hurry. Any thread may ask. */
bool outlet_is_overdue(uint64_t moved_ns, uint64_t patience_ns);

/* How long a reader may stall after outlet_hurry. */
#define OUTLET_PATIENCE_NS UINT64_C(1500000000)
