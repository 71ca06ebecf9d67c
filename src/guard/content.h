/* Reads a target to see whose bytes it holds: its signatures, and a sample of its data.
 *
 * A read from a hung disk cannot be taken back, and a process with a thread in one does not end,
 * whatever signal it is sent. So each call reads in a child process, and tells the watchdog of its
 * progress. Keeps no state in the caller, and any thread may call. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "target/identity.h"

/* A file that written data is cut from (-Z), and the size of the buffer that is filled from it. */
struct write_source {
    char *path; /* absolute, or as SOURCE_HEX_PREFIX says */
    uint64_t bytes;
};

struct content_query {
    const char *path; /* for messages */
    const struct identity *identity;
    /* diskspd is known to have written to it. Only then do the sources, and the one that its mark
     * names, account for its data: any other copy of a source file is the user's. */
    bool written;
    const struct write_source *sources;
    size_t source_count;
};

/* Looks for signatures on a device. Then reads all the data if there is a GiB at most, and else
 * both ends and blocks spread between, past the cache where it can. If something is not diskspd's,
 * sets *finding, which the caller frees, to what follows "it" in a sentence: "holds a file system
 * (ext4)". Fails if the target cannot be read, or once a stop was asked for. */
bool content_examine(int fd, const struct content_query *query, char **finding, struct error *err);

/* Whether a file holds a file system, a partition table or the like, or the reading came to no
 * end. */
bool content_may_be_image(const char *path);

struct uuid {
    bool unknown;   /* the reading came to no end */
    char text[128]; /* empty if there is none */
};

/* The UUID of the file system, volume or partition table that begins at the offset. */
struct uuid content_uuid(const char *path, uint64_t offset);
