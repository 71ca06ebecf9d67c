/* Reads a trace of any format as a stream of events, in memory that does not grow with their
 * number. The format is told by the content, which may be gzipped. An error names the line, or
 * the record, and never quotes it. A reader belongs to one thread at a time.
 *
 * The events of one thread's synchronous calls come in order. Others come as they stand in the
 * trace, which is often the order of their ends, so `time_ns` may go back. */
#pragma once
#include "base/error.h"
#include "trace/event.h"

struct trace_reader;

/* Both give NULL on failure. The second takes over the descriptor, which may be a pipe. A pipe
 * is read in pieces of 64 KiB, the first while opening; signal handlers need SA_RESTART. */
struct trace_reader *trace_open(const char *path, struct error *err);
struct trace_reader *trace_open_fd(int fd, const char *name, struct error *err);

/* As trace_open_fd, for the pipe from a tracer that is running. It waits only for the first line,
 * from which it takes the facts, and gives each event once its line is whole. No gzip. */
struct trace_reader *trace_open_live(int fd, const char *name, struct error *err);

void trace_close(struct trace_reader *reader);

enum trace_next { TRACE_EVENT, TRACE_END, TRACE_ERROR };
enum trace_next trace_next(struct trace_reader *reader, struct trace_event *event,
                           struct error *err);

const struct trace_facts *trace_facts(const struct trace_reader *reader);

/* The line or record of the last event, from 1, for messages. */
uint64_t trace_line(const struct trace_reader *reader);
