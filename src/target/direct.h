/* Direct I/O on an open file or device. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Turns O_DIRECT on or off. False, with errno set, where there is no direct I/O. */
bool direct_switch(int fd, bool on);

/* Turns O_DIRECT on for a target, and gives the alignment of offsets and lengths, or 0 if none is
 * known. Also refuses where the kernel would accept the flag and then use the cache. */
bool direct_require(int fd, const char *path, uint32_t *align_bytes, struct error *err);

/* A unit, of at least a page, in which direct I/O on this descriptor is always aligned. */
size_t direct_safe_unit(int fd);
