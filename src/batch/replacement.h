/* Replaces a file in one step: the new content is written beside it, then renamed over it. A
 * symbolic link is followed, and an existing file keeps its permissions. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

struct replacement {
    int fd;           /* write the new content here */
    const char *name; /* as given, for messages */
    char *path;
    char *temporary;
};

/* Whether `path` is a terminal, a pipe or the like, which is written to and never replaced. */
bool replacement_is_stream(const char *path);

/* Whether the path could be written now. Leaves nothing behind. */
bool replacement_probe(const char *path, struct error *err);

bool replacement_begin(struct replacement *replacement, const char *path, struct error *err);

/* One of these two ends it. After a commit that succeeds, the caller closes the descriptor; a
 * commit that fails abandons. */
bool replacement_commit(struct replacement *replacement, struct error *err);
void replacement_abandon(struct replacement *replacement);

/* The file that a path names, or would name once created. Free it. */
char *replacement_resolve(const char *path);
