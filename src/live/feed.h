/* Carries live output to its file or reader. A process of its own does the writing: a thread that a
 * hung file system holds would keep this one from ending, and could not tell of its death. Nothing
 * here waits for that process, but feed_finish for a moment. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "store/replacement.h"

struct feed_plan {
    const char *name;
    int fd;             /* stays the caller's; -1 for a FIFO that has no reader yet, or pages */
    bool is_own_file;   /* a regular file that nothing else writes to */
    const char *header; /* goes before the first line */
    /* If not NULL, the feed carries pages, each of which replaces this file. A page is two texts
     * that end with NUL: the file, and what it is to hold if no other page follows. */
    const struct destination *pages;
};

struct feed;

/* The name is borrowed. NULL on failure. */
struct feed *feed_start(const struct feed_plan *plan, struct error *err);

/* Queues whole lines or a page, or drops them if the reader is far behind. */
void feed_put(struct feed *feed, const char *bytes, size_t count);

/* Passes on what is queued, and says once if anything has been lost. Call it often. */
void feed_tend(struct feed *feed);

/* Gives the writers a last moment, says what was lost, and frees the feeds. */
void feed_finish(struct feed **feeds, size_t count);
