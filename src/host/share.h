/* NFS and SMB mounts: what they are, and what their clients count. */
#pragma once
#include "host/evidence.h"
#include "host/mounts.h"
#include "host/storage.h"

/* If the mount is a share, sets the volume's kind, server, share, version and cache options. */
void share_describe(const struct mount *mount, const char *path, struct volume *volume);

/* A FUSE client may show many shares under one mount. This is the length of the part of `path`
 * that says which; 0 for any other mount. */
size_t share_prefix_length(const struct mount *mount, const char *path);

/* For each volume, the bytes exchanged with its server so far, or NOT_COUNTED. Asks no server. */
void share_read_traffic(const char *root, const struct storage *storage, struct traffic *traffic);
