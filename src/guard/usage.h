/* Who else depends on a device or a file: mounts, swap, stacked devices, exclusive holders and
 * locks. Changes nothing. A struct usage owns its tables, and belongs to one thread at a time. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "host/mounts.h"
#include "target/identity.h"

struct loop_device;

/* The machine's tables, each read when first needed. Start with all zeros, and keep it only for one
 * round of questions. */
struct usage {
    struct mounts mounts, swaps;
    struct loop_device *loops;
    size_t loop_count;
    bool loops_read;
};

/* Refuses, naming the user, if the tables show one for any of the target's bytes: in the target
 * itself, in what is built on it, or in what it is built on. */
bool usage_check(struct usage *usage, const char *path, const struct identity *target,
                 struct error *err);

/* Whether a process holds a lease. Ask before opening the file, which would break the lease.
 * `table` is the text of /proc/locks, or NULL. */
bool usage_leased(const char *table, const struct identity *file);

/* Whether another open file holds a flock, POSIX or OFD lock, other than the preparation lock. */
bool usage_locked(int fd, const struct identity *target);

/* For a regular file that is about to be replaced: why it must not be, as what follows its name in
 * a sentence ("is active swap space"), or NULL. The caller frees it. Any lock counts that was taken
 * through another descriptor, so ask before locking the file yourself. */
char *usage_of_file(const char *path);

/* Opens a device with O_EXCL, which the kernel denies for any use, even one in another mount
 * namespace. Gives -1 with errno set, to EBUSY if it is held. */
int usage_claim(const char *path, int flags);

/* The refusal for EBUSY from usage_claim. Names a process that has the device open, if it can. */
bool usage_refuse_held(const char *path, const struct identity *device, struct error *err);

void usage_free(struct usage *usage);
