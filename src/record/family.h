/* Running processes and their descendants, as /proc tells of them. */
#pragma once
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

/* Whether /proc numbers processes as this one does, which the rest relies on. */
bool family_is_visible(struct error *err);

/* The number after `key` in the process's status, as in "PPid:"; -1 if it has ended. */
int family_status(pid_t pid, const char *key);

/* Adds the children of the listed processes that are not yet listed, and tells whether there were
 * any. This process is never added. The array is one of ARRAY_APPEND. */
bool family_add_children(pid_t **pids, size_t *count);

/* A descriptor that stands for the process, and is readable once it has ended; or -1 and errno. */
int family_open(pid_t pid);
