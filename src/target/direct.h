/* Direct I/O on a file or device. O_DIRECT is only ever given to open(): the kernel's SMB client
 * accepts it from fcntl() too, but then fails the I/O or caches it. Keeps no state, so any thread
 * may call. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Opens the very file of a descriptor again, with these flags. Gives -1 with errno set. */
int direct_reopen(int fd, int flags);

/* What offsets and lengths must be multiples of; 0 if nothing is known. */
struct direct_alignment {
    uint32_t read_bytes, write_bytes;
};

/* Refuses where the kernel would accept O_DIRECT and then use the cache. */
bool direct_require(int fd, const char *path, struct direct_alignment *out, struct error *err);

/* The refusal for a target without direct I/O, which open() reports as EINVAL. */
bool direct_refuse(const char *path, struct error *err);

/* A unit, of at least a page, in which direct I/O on this descriptor is always aligned. */
size_t direct_safe_unit(int fd);
