/* Turns a name that a program gave into the path that the kernel gives for the same file when it
 * is open. That takes following symbolic links, which are looked at a moment after the program
 * used them, and remembered for a second. One thread at a time. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "trace/event.h"

struct paths_view {
    uint64_t root;   /* 0 if the program has the recorder's root; else a number for its own */
    uint32_t thread; /* through which that root is reached */
};

/* `path` holds the directory that the name starts from, which for an absolute name is the program's
 * root. It gets the result. False if that is too long. */
bool paths_resolve(char path[TRACE_PATH_BYTES], const char *name, bool follows_last,
                   struct paths_view view);

/* To be told of every event, since some change where a name leads. */
void paths_note(const struct trace_event *event);
