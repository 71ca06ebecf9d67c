/* A block device's entries under /sys/dev/block. Returned strings are the caller's. */
#pragma once
#include <glob.h>
#include <stdint.h>
#include <sys/types.h>

/* One of the device's attributes, or NULL. Only its last line end is dropped, since a file's name
 * may hold more of them, or end in a blank. */
char *sysfs_read(dev_t device, const char *attribute);

/* -1 if the device has no such attribute. */
int64_t sysfs_number(dev_t device, const char *attribute);

/* The paths below the device that match a shell pattern. Release with globfree. */
glob_t sysfs_match(dev_t device, const char *pattern);

/* The number of the device whose attribute `path` is, or 0. */
dev_t sysfs_owner(const char *path);

/* The device's usual node, such as "/dev/sdb1". */
char *sysfs_node(dev_t device);

/* The disk that a partition is on; 0 for any other device. */
dev_t sysfs_disk_of(dev_t device);
