/* Named latches shared by one user's processes (-y). An event starts unset, stays set once set,
 * and ceases to exist when the last process that holds it ends, however that happens. A struct
 * event is its opener's, and any thread may set or read it. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

struct event;

/* Opens the event, creating it if no process holds it. NULL on failure. */
struct event *event_create(const char *name, struct error *err);

/* As event_create, but fails if no process holds it. */
struct event *event_open(const char *name, struct error *err);

/* Both are async-signal-safe and make no system call. A NULL event is never set. */
void event_set(struct event *event);
bool event_is_set(const struct event *event);

/* Accepts NULL. */
void event_close(struct event *event);
