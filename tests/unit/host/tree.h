/* Builds the /proc and /sys of another machine, in the kernel's formats, in the scratch folder. */
#pragma once
#include <stdint.h>

#include "host/evidence.h"
#include "host/storage.h"
#include "host/topology.h"
#include "support/test.h"

const char *tree_root(void);

/* Paths are relative to the root. Missing folders are made. */
PRINTF_LIKE(2) void tree_put(const char *path, const char *format, ...);

/* A block device in /sys/devices/`parent`, with statistics on. `number` is as in "8:0". */
void tree_device(const char *parent, const char *name, const char *number);
void tree_partition(const char *disk, const char *name, const char *number);
void tree_attribute(const char *device, const char *attribute, const char *value);
void tree_device_counts(const char *device, struct device_counts counts);

/* Adds a line to the mount table, and gives the mount's id. */
int tree_mount(const char *number, const char *point, const char *type, const char *source,
               const char *options);

/* A file that the process holds open on that mount. */
struct storage_query tree_open_file(int mount_id, const char *path);

/* The topology that an hwloc description gives: "pack:2 core:4 pu:2". */
const struct topology *synthetic_topology(const char *description);
