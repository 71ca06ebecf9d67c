/* Block devices and small file systems over files in the scratch folder. Each skips the test
 * without root or without the kernel's support, and is released when the test ends. */
#pragma once
#include <stdint.h>

/* Attaches the file, first created sparse at size_bytes unless that is 0, and gives "/dev/loopN".
 * The kernel scans it for partitions. A sector_bytes of 0 means 512. */
const char *loop_device(const char *image, uint64_t size_bytes, unsigned sector_bytes);

/* The device of a partition (from 1), once a table has been written to the loop device. */
const char *loop_partition(const char *device, unsigned number);

/* The kernel's counts for a loop device, which run on from its earlier users. */
enum device_counter { DEVICE_READ = 3, DEVICE_WRITTEN = 7, DEVICE_DISCARDED = 14 };
double device_bytes(const char *device, enum device_counter counter);

/* Formats the device as "ext4", "xfs" and so on, and mounts it on a new folder. */
void mount_device(const char *device, const char *type, const char *folder);

/* The same on a loop device of its own, which it returns; "tmpfs" needs none and gives NULL. */
const char *mount_small(const char *type, uint64_t size_bytes, const char *folder);
