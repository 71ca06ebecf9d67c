/* A block device's entries under /sys/dev/block, found by its number. Keeps no state, so any thread
 * may call. Returned strings are the caller's. */
#pragma once
#include <glob.h>
#include <stdint.h>
#include <sys/types.h>

/* The unit of the kernel's sizes and counts of sectors, whatever the device's own. */
enum { SYSFS_SECTOR_BYTES = 512 };

/* One of the device's attributes, or NULL. Only its last line end is dropped, since a file's name
 * may hold more of them, or end in a blank. */
char *sysfs_read(dev_t device, const char *attribute);

/* -1 if the device has no such attribute. */
int64_t sysfs_number(dev_t device, const char *attribute);

/* The paths below the device that match a shell pattern. Release with globfree. */
glob_t sysfs_match(dev_t device, const char *pattern);

/* The number of the device in whose folder the absolute `path` lies, or 0. */
dev_t sysfs_owner(const char *path);

/* The kernel's name, such as "sdb1", or NULL. `root` holds sys/: "" for this machine. */
char *sysfs_name(const char *root, dev_t device);

/* The device's usual node, such as "/dev/sdb1". */
char *sysfs_node(dev_t device);

/* The disk that a partition is on; 0 for any other device. */
dev_t sysfs_disk_of(dev_t device);
