/* The calls that are recorded: for each, what the probe is to look at, and how what it saw becomes
 * an event. The numbers and flags are those of the processor that this is compiled for. */
#pragma once
#include <stdbool.h>

#include "record/probe.h"
#include "trace/event.h"

/* Without `sees_uring`, any use of io_uring is noted as unseen. */
void calls_fill_rules(struct probe_rule rules[PROBE_CALLS], bool sees_uring);

/* The system calls' names with commas between, as strace takes them. Free it. */
char *calls_names(void);

struct decoded {
    struct trace_event event; /* its time is still that of the kernel's clock */
    char paths[2][TRACE_PATH_BYTES];
};

enum decoding { DECODED, DECODED_NOTHING, DECODED_TOO_LONG };

/* The record is whole, and its text follows it. */
enum decoding calls_decode(const struct probe_record *record, struct decoded *decoded);
