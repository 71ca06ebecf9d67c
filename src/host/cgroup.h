/* Finds the control groups that enclose this process, in version 1 or 2. Any thread may call. */
#pragma once

/* The folders of the process's group for a controller ("cpu", "memory") and of its ancestors,
 * innermost first, ending with NULL. Release with kernel_list_free. `root` is the folder that holds
 * proc/ and sys/: "" for this machine. */
char **cgroup_folders(const char *root, const char *controller);
