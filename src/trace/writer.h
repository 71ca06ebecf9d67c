/* Writes our own trace format, which docs/traces.md describes. What has been flushed can be read
 * even if the writer is killed. A writer belongs to one thread. */
#pragma once
#include "base/error.h"
#include "trace/event.h"

struct trace_writer;

/* Writes the header. The descriptor stays the caller's; `name` is for messages. NULL on failure. */
struct trace_writer *trace_writer_open(int fd, const char *name, struct error *err);

/* The keys of the event's files must be set. */
bool trace_write(struct trace_writer *writer, const struct trace_event *event, struct error *err);

/* Records the totals so far, so that a trace that is cut has them too. */
bool trace_write_state(struct trace_writer *writer, uint64_t span_ns, uint64_t lost_events,
                       uint32_t caveats, struct error *err);

bool trace_writer_flush(struct trace_writer *writer, struct error *err);

/* Marks the trace as whole, and flushes it. */
bool trace_writer_finish(struct trace_writer *writer, struct error *err);
void trace_writer_free(struct trace_writer *writer);
