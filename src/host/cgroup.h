/* Finds the control groups that enclose this process, in version 1 or 2. */
#pragma once
#include <stddef.h>

#include "host/mounts.h"

/* The folders of the process's group for a controller ("cpu", "memory") and of its ancestors,
 * innermost first, ending with NULL. Release with kernel_list_free. */
char **cgroup_folders(const struct mounts *mounts, const char *controller);
