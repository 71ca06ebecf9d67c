/* The one way to write a file that the user has named, other than a target. It decides whether what
 * is there may go:
 *
 *   in use, or another batch's output   refused
 *   empty, or a report of this product  replaced
 *   anything else                       moved aside first, with a warning
 *
 * The new content is written beside the file, then renamed over it. A symbolic link is followed,
 * and the permissions are kept. A file that cannot be renamed is written in place.
 * Main thread only. */
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"

/* Whether `path` is a terminal, a pipe or the like, which is written to and never replaced. */
bool replacement_is_stream(const char *path);

/* STDOUT_FILENO or STDERR_FILENO if the path names what that has open; else -1. */
int replacement_standard_fd(const char *path);

/* The file that a path names, or would name once created. Free it. */
char *replacement_resolve(const char *path);

/* Where an unfinished result at `path` is set aside. Free it. */
char *replacement_unfinished_path(const char *path);

/* Where a finished result at `path` waits until its successor has a run. Free it. */
char *replacement_previous_path(const char *path);

/* A name that this process alone may write until it is released. */
struct destination {
    const char *name; /* as given, for messages; borrowed */
    char *path;
    int folder_fd;   /* holds the lock on the name; -1 if the folder cannot be read */
    int in_place_fd; /* the file, if it cannot be renamed; else -1 */
    bool continued;  /* an unfinished result there is this batch's own */
};

/* Refuses whatever is bound to fail later, and leaves nothing behind. Release it either way. */
bool destination_claim(struct destination *destination, const char *name, bool continued,
                       struct error *err);
void destination_release(struct destination *destination);

/* For when it is settled that the file will be written: removes the temporary files that killed
 * batches left in its folder, and warns if the user's file is going to be moved. */
void destination_prepare(const struct destination *destination);

struct replacement {
    int fd; /* write the new content here, and leave the offset at its end */
    const struct destination *destination;
    char *temporary; /* NULL in place */
};

bool replacement_begin(struct replacement *replacement, const struct destination *destination,
                       struct error *err);

/* One of these two ends it. After a commit that succeeds, the caller closes the descriptor, and
 * until then the file counts as in use; a commit that fails abandons. A report that is replaced
 * gets the name `keep_as`, unless that is NULL. With that, an unfinished result is set aside even
 * if it is the batch's own. */
bool replacement_commit(struct replacement *replacement, const char *keep_as, struct error *err);
void replacement_abandon(struct replacement *replacement);

/* Replaces a file that is rewritten every moment, and so need not be durable. `placed` starts as
 * zeros, and tells the next call whether the file is still the one that this call left. */
bool destination_refresh(const struct destination *destination, const char *text,
                         struct stat *placed, struct error *err);

/* For a file that is this process's own, or missing (then *named_fd is -1), and not in place: gives
 * its name durably to the replacement, which the caller has synced. The two then change places, so
 * the old file can be the next replacement; if it cannot be kept, the replacement's descriptor is
 * -1. A failure leaves both as they were. Any thread may call this, replacement_begin and
 * replacement_abandon. */
bool replacement_exchange(struct replacement *replacement, int *named_fd, struct error *err);
