/* Takes the lines that strace prints apart. Knows nothing of what a call does. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/event.h"

/* A part of a line; no NUL ends it. */
struct strace_span {
    const char *at, *end;
};

extern const char strace_no_text[];
#define STRACE_NOTHING ((struct strace_span){ strace_no_text, strace_no_text })

enum strace_clock { STRACE_NO_CLOCK, STRACE_SECONDS, STRACE_TIME_OF_DAY };

enum strace_kind {
    STRACE_CALL,
    STRACE_UNFINISHED,
    STRACE_RESUMED,
    STRACE_EXIT,
    STRACE_SUPERSEDED, /* another thread, `other_pid`, has called exec and takes this one's pid */
    STRACE_REMARK,     /* a signal, a change to 32 bits, or a call that strace left */
};

struct strace_line {
    enum strace_kind kind;
    uint32_t pid; /* 0 if the line has none */
    uint32_t other_pid;
    enum strace_clock clock;
    uint64_t time_ns;
    struct strace_span name;
    struct strace_span rest; /* after the name's "(" or "resumed>" */
};

/* False if it is no line of strace's. Only blanks lie between `end` and a line's end or a NUL. */
bool strace_read_line(const char *text, const char *end, struct strace_line *line);

/* Whether the rest of a finished call has a result, and -T's duration. */
bool strace_has_result(struct strace_span rest);
bool strace_read_duration(struct strace_span rest, uint64_t *duration_ns);

enum { STRACE_MAX_ARGS = 8 };

struct strace_call {
    struct strace_span args[STRACE_MAX_ARGS]; /* empty where the call has no more */
    struct strace_span result;
    bool has_returned; /* else it was interrupted, or its thread was killed */
    bool has_failed;
    uint64_t value; /* 0 if it failed */
};

/* `rest` is all after the "(", and ends at a NUL. */
bool strace_read_call(struct strace_span rest, struct strace_call *call);

/* Takes the next item off a list that has lost its opening bracket. False after the last. */
bool strace_take_item(struct strace_span *list, struct strace_span *item);

/* The value of "name=" among the members of "{...}". Empty if there is none. */
struct strace_span strace_member(struct strace_span structure, const char *name);

/* Whether a flag or constant is there as a whole word. Not for spans that can hold strings. */
bool strace_has_word(struct strace_span span, const char *word);

struct strace_descriptor {
    int number; /* negative for AT_FDCWD and what is no descriptor */
    bool has_path;
    bool is_deleted;
    bool is_block_device, is_character_device; /* only -yy tells */
};

/* As in "3</data/a>". The path is "" if -y gave none. */
bool strace_read_descriptor(struct strace_span span, struct strace_descriptor *descriptor,
                            char path[TRACE_PATH_BYTES]);

/* False if it is an address and no string, or too long for a path. */
bool strace_read_string(struct strace_span span, char text[TRACE_PATH_BYTES]);
