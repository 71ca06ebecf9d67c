/* A block device's entries under /sys/dev/block. Returned strings are the caller's. */
#pragma once
#include <glob.h>
#include <stdbool.h>
#include <sys/types.h>

/* The first line of a file, or NULL. */
char *sysfs_line(const char *path);

/* The same for one of the device's attributes. */
char *sysfs_read(dev_t device, const char *attribute);

/* The paths below the device that match a shell pattern. Release with globfree. */
glob_t sysfs_match(dev_t device, const char *pattern);

/* The number of the device whose attribute `path` is, or 0. */
dev_t sysfs_owner(const char *path);

/* The device's usual node, such as "/dev/sdb1". */
char *sysfs_node(dev_t device);
