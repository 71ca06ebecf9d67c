/* A nameless file that holds the result document as it grows, so that memory need not. It moves
 * into memory if the temporary folder is missing or fills up, as a benchmark may well make it.
 * A spool owns its descriptor, and is used by one thread at a time. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct spool {
    int fd;
    bool in_memory;
    uint64_t bytes;
};

bool spool_open(struct spool *spool, struct error *err);
void spool_close(struct spool *spool);

bool spool_append(struct spool *spool, const void *text, size_t bytes, struct error *err);

/* A stream that appends, for text too large to build in memory. Closing it tells whether all that
 * was written is in the spool. */
FILE *spool_stream(struct spool *spool);
bool spool_close_stream(FILE *stream, struct error *err);

/* Moves into memory, if that frees room on the file system of `fd`. Returns whether it did. */
bool spool_make_room(struct spool *spool, int fd);

/* Appends the first `bytes` of another file. */
bool spool_append_file(struct spool *spool, const char *path, uint64_t bytes, struct error *err);

/* Writes a stretch of it to a stream, and flushes. Returns false with errno set. */
bool spool_print(const struct spool *spool, uint64_t from, uint64_t to, FILE *out);

/* Makes `fd`, which holds the first `from` bytes already, a copy of the spool followed by `tail`.
 * At any moment it holds a prefix of that, and its offset ends up at the end. Returns false with
 * errno set. */
bool spool_mirror(const struct spool *spool, int fd, uint64_t from, const char *tail);
