/* Requests to stop the batch: signals, the stop event, another host. One state for the process. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

/* Catches SIGINT, SIGTERM and SIGHUP, of which a second exits at once, and watches the named event
 * (-yp; may be NULL). Ignores SIGPIPE and SIGXFSZ, so that they become errors of the write. */
bool stop_watch(const char *event_name, struct error *err);

/* Asks for a stop from inside the program. */
void stop_request(void);

/* Whether a stop was asked for in any way. Prints the notice the first time that it is true. */
bool stop_requested(void);

/* The signal that asked for it, or 0. */
int stop_signal(void);

/* Between these two the main thread saves files, on a file system that may hang. If it stands still
 * for ten seconds after a signal or a hung run, the process ends. */
void stop_guard_begin(void);
void stop_guard_end(void);

/* What the guard calls, on its own thread, before it ends the process; or NULL. */
void stop_guard_rescue_with(void (*rescue)(void *context), void *context);
