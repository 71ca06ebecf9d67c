/* The kernel's caches of a file, of a file system, or of the whole machine. Call these under the
 * watchdog. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

/* Writes back the file system of an ordinary descriptor. Gives 0 or an errno; since Linux 5.8 that
 * tells of any write to it which has failed since the descriptor was opened. */
int cache_flush(int fd);

/* Writes back one file or device, and drops it from the page cache. Gives 0 or an errno. */
int cache_evict(int fd);

/* Refuses unless this process may call cache_drop_all. */
bool cache_may_drop_all(struct error *err);

/* Flushes every file system, and empties the page, dentry and inode caches. */
bool cache_drop_all(struct error *err);
