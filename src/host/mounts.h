/* The process's mount table, and the swap table, as plain data: a copy that owns its memory, for
 * any one thread. Paths are compared as text, so no look-up but mounts_layer touches a file
 * system. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct mount {
    int id;
    dev_t device;
    const char *type;
    const char *source;
    const char *subtree; /* the folder of the file system that is mounted */
    const char *point;
    const char *options;
};

struct mounts {
    const char *root;           /* NULL until the table is read */
    struct libmnt_table *table; /* owns the strings */
    struct mount *items;
    size_t count;
};

/* `root` is the folder that holds proc/: "" for this machine. It is kept, not copied. An unreadable
 * table is an empty one. */
void mounts_read(const char *root, struct mounts *mounts);

/* The active swap areas of this machine, each with its file or device as the source. */
void mounts_read_swaps(struct mounts *swaps);

void mounts_free(struct mounts *mounts);

/* These return NULL if there is no such mount, and the latest if there are several. `path` is
 * absolute and has no links. */
const struct mount *mounts_by_id(const struct mounts *mounts, int id);
const struct mount *mounts_by_device(const struct mounts *mounts, dev_t device);
const struct mount *mounts_by_path(const struct mounts *mounts, const char *path);

/* The mount that really holds `path`: for an overlay, that of the layer with the file, if the
 * layer can be seen from here. Otherwise `mount` itself. */
const struct mount *mounts_layer(const struct mounts *mounts, const struct mount *mount,
                                 const char *path);

/* What `path` adds to `folder` ("" or "/..."); NULL if it is not inside. */
const char *path_below(const char *folder, const char *path);

bool mount_is(const struct mount *mount, const char *type);
bool mount_is_memory(const struct mount *mount);
bool mount_has_option(const struct mount *mount, const char *name);

/* The option's value, to be freed; NULL if it is absent or has none. */
char *mount_option(const struct mount *mount, const char *name);
