/* Follows block devices down through sysfs, adding each to storage.devices once. Both functions
 * append the uppermost devices to `top`, and nothing where sysfs does not show them. */
#pragma once
#include <sys/types.h>

#include "host/mounts.h"
#include "host/storage.h"

void devices_add_number(struct storage *storage, const struct mounts *mounts, dev_t number,
                        struct index_list *top);
void devices_add_mount(struct storage *storage, const struct mounts *mounts,
                       const struct mount *mount, struct index_list *top);

/* The folder of a btrfs mount in /sys/fs/btrfs, to be freed; NULL if it cannot be found. */
char *devices_btrfs_id(const char *root, const struct mount *mount);

void device_free(struct device *device);

/* Appends `index` unless it is there. Returns whether it was new. */
bool index_list_add(struct index_list *list, size_t index);
