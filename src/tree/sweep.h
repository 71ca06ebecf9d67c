/* Removes what diskspd generated in a set's directory, by whatever layout, and nothing else. Call
 * it under the watchdog. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "tree/directory.h"
#include "tree/jobs.h"
#include "workload/files/set.h"

/* What is in a tree and is not diskspd's. Start from zeros. Any thread may add to it. */
struct strangers {
    _Atomic uint64_t count;
    char *first; /* the path of one of them */
};

/* Takes over the path. */
void strangers_add(struct strangers *strangers, char *path);

/* Warns if there are any, and frees. */
void strangers_warn(struct strangers *strangers);

/* Whether what a generated name holds is diskspd's to remove: a file without another link, or an
 * empty directory. */
bool sweep_owns(const struct directory *directory, const char *name, enum entry_kind kind);

/* Removes such an entry. False with errno set. */
bool sweep_unlink(const struct directory *directory, const char *name, enum entry_kind kind);

struct sweep {
    const struct directory *top;
    const char *path;
    uint32_t token;
    const struct file_set *kept; /* the names of this layout are left alone; NULL: none are */
    bool only_counts;            /* nothing is removed */
    struct jobs *jobs;
    struct strangers *strangers;

    _Atomic uint64_t inodes, bytes; /* added to: what was removed, or would be */
};

bool sweep_run(struct sweep *sweep, struct error *err);
