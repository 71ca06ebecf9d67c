/* Brings a file to the size and state that a run asks for. It does not ask whether it may: the
 * caller has asked guard/guard.h. Any call can hang with the disk, so make it under
 * target/watchdog.h. Descriptors stay the caller's, but for prepare_file. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "target/fill.h"
#include "target/identity.h"

enum layout { LAYOUT_WRITTEN, LAYOUT_ALLOCATED, LAYOUT_SPARSE, LAYOUT_EMPTY };

struct preparation {
    uint64_t size_bytes; /* the file grows to this, and nothing beyond it is touched */
    enum layout layout;
    bool zeros;
    /* Whether the present bytes are expendable: gaps among them are filled, or for the other
     * layouts they are discarded. Otherwise the file is only extended. */
    bool reworks;
    bool may_be_sparse; /* where the file system cannot allocate */
    bool is_new;        /* removed, not just cut back, if the work fails */
    bool renews_mark;   /* only if the file holds nothing but diskspd's data */
};

/* Creates a marked, empty file, with the parents of an absolute path. Gives -1 on failure, and
 * then errno is EEXIST if someone else was first. */
int prepare_create(const char *path, struct error *err);

/* Waits until no other diskspd is preparing the file, unless that one changes nothing for the
 * watch's time limit. The lock ends with the descriptor. */
bool prepare_lock(int fd, const char *path, const struct fill_watch *watch, struct error *err);

/* Whether the file is on btrfs, and its attribute C (no copy on write) is not as `on` says. */
bool prepare_no_cow_differs(int fd, bool on);

/* Empties the file, as btrfs demands, and then sets or clears that attribute if it can. */
bool prepare_set_no_cow(int fd, const char *path, bool on, struct error *err);

/* The space that the work would take from the file system. fd is -1 for a file yet to be made. */
uint64_t prepare_space_bytes(int fd, uint64_t present_bytes, const struct preparation *work);

/* Takes over the descriptor and closes it. A failure leaves the file at its former size. */
bool prepare_file(int fd, const char *path, const struct preparation *work,
                  const struct fill_watch *watch, struct error *err);

/* Deletes the path, unless it has come to name another file. */
bool prepare_remove(const char *path, const struct identity *file, struct error *err);
