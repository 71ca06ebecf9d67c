/* What each system call that strace prints does to files, as an event. */
#pragma once
#include "trace/in_flight.h"
#include "trace/strace_syntax.h"
#include "trace/tasks.h"

enum { CALLS_RULE_SLOTS = 512, CALLS_KNOWN_FILES = 1 << 16, CALLS_MAPPINGS = 256 };

/* What the trace has last shown of a path. */
struct known_file {
    uint64_t key;
    uint64_t bytes; /* or TRACE_UNKNOWN */
    bool exists;
    bool is_directory;
};

/* A shared mapping of a file, which msync names only by its address. */
struct mapping {
    uint64_t space, lineage; /* as in a task */
    uint64_t address, bytes;
    char *path;
};

/* Starts as zeroes. */
struct calls {
    struct tasks tasks;
    struct in_flight aio;
    struct trace_facts *facts;
    bool has_seen_path;
    bool has_seen_child;
    uint64_t renamings;
    const struct call_rule *rules[CALLS_RULE_SLOTS]; /* by the hash of the name */
    struct known_file files[CALLS_KNOWN_FILES];      /* by key; a newer one takes the place */
    struct mapping mappings[CALLS_MAPPINGS];         /* the oldest first */
    size_t mapping_count;
    char paths[2][TRACE_PATH_BYTES]; /* of the last event */
};

void calls_open(struct calls *calls, struct trace_facts *facts);
void calls_close(struct calls *calls);

/* NULL for a call that has nothing to do with files. */
const struct call_rule *calls_find_rule(const struct calls *calls, struct strace_span name);

bool calls_is_clone(const struct call_rule *rule);

/* `text` is the clone's arguments, as far as they have been printed. */
struct task *calls_add_child(struct calls *calls, const struct task *parent, uint32_t pid,
                             struct strace_span text, uint64_t line);

struct finished_call {
    const struct call_rule *rule;
    struct task *task;
    struct strace_span text; /* all after the "(" */
    uint64_t time_ns;
    uint64_t first_line, last_line;
};

/* Gives what is wrong with the call, or NULL. The event stays blank if the call makes none, and
 * libaio's are held in `aio`. The task may be gone afterwards. */
const char *calls_apply(struct calls *calls, const struct finished_call *call,
                        struct trace_event *event);
