/* For the suites of diskspd-record. Their programs work in the folder `w`, and the trace is `t`. */
#pragma once
#include "support/shell.h"
#include "trace/event.h"

#define SUBJECT "\"$BUILD_ROOT/tests/record/record-subject\""

enum { EBPF, STRACE, METHODS };

/* The start of a command line that records into `t` with that method. Makes `w`, and skips the test
 * if the method cannot be used here. */
const char *recorder(int method);

struct recording {
    struct trace_event *events;
    size_t count;
    struct trace_facts facts;
};

struct recording recording_read(const char *path);

/* Those that succeeded. */
size_t recording_count(struct recording recording, enum trace_op op);

/* The events of `t` as lines, with paths relative to `w`. */
const char *recording_listed(void);
