/* What matters here about the file system under a file or directory. Plain values; any thread may
 * call. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/vfs.h>

#include "base/error.h"

struct filesystem {
    bool remote;           /* a network or FUSE mount; its inode numbers may not last */
    bool nfs, smb;         /* two of those, through the kernel's own clients */
    bool kernel_interface; /* /proc, /sys and the like, where a write is a command */
    bool copies_up;        /* overlayfs: a file is copied when first opened for writing */
    bool copy_on_write;    /* btrfs: reserving space changes how later data is stored */
    bool in_memory;        /* tmpfs */
    uint32_t block_bytes;
    uint64_t free_bytes;  /* for ordinary users; UINT64_MAX if it does not say */
    uint64_t free_inodes; /* the same */
};

/* The descriptor may be an O_PATH one. */
struct filesystem filesystem_of(int fd);
struct filesystem filesystem_from(const struct statfs *facts);

/* Refuses, naming the path and both sizes, unless this much space is free. */
bool filesystem_has_room(const struct filesystem *filesystem, const char *path,
                         uint64_t needed_bytes, struct error *err);
