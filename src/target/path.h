/* From the Path of a profile to a path on this machine. Keeps no state, so any thread may call.
 * Returned strings are the caller's. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define PATH_RANK_MARK "{rank}"
#define PATH_HOST_MARK "{host}"

bool path_is_per_rank(const char *text);

/* Fills in {rank} and {host}, and finds a share's mount. NULL for what only Windows can open. */
char *path_resolve(const char *text, uint32_t rank, const char *host, struct error *err);

/* The same for rank 0 on this machine. */
char *path_resolve_here(const char *text, struct error *err);

/* Finds \\server\share\file among the mounts of the kernel's SMB client, GVfs or smbnetfs. Gives
 * NULL, and advice on how to mount it, if there is none. `root` holds proc/: "" for this
 * machine. */
char *path_of_share(const char *unc, const char *root, struct error *err);

/* The absolute path without links or dots, whether or not it exists. */
char *path_canonical(const char *path);

/* Whether the text of a Path names a directory, for the first rank on this machine. */
bool path_names_directory(const char *text);

char *path_parent(const char *path);

/* The nearest directory above the path that exists. */
char *path_existing_parent(const char *path);

bool path_make_parents(const char *path, struct error *err);

/* Makes the name of an open file durable, and those of the folders above it on its file system.
 * The path is absolute and has no links. */
bool path_sync_folders(const char *path, int fd, struct error *err);
