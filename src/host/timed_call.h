/* Questions to a file system that may never answer, such as a stalled NFS or FUSE mount. Each is
 * asked by a thread of its own, so that the caller stays free to serve signals and the watchdog.
 * Any thread may call. Unlike target/watchdog.h, which ends the batch, this only goes without the
 * answer. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Runs `ask` on a copy of the data, and copies that back if it returns within a second. Otherwise
 * gives false and leaves the thread behind, so `ask` may use no other memory of the caller's. Once
 * a few threads are stuck, it gives false at once. */
bool timed_call(void (*ask)(void *data), void *data, size_t bytes);

/* Whether a path exists. One whose file system does not answer is taken to. */
PRINTF_LIKE(1) bool timed_exists(const char *format, ...);
