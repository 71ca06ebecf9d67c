/* Something for threads to sleep on: a futex. Read it, look at whatever it announces, then sleep
 * with what was read, so that a wake-up in between is not lost. All zeros is ready for use. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

struct wakeup {
    _Atomic uint32_t count;
};

static inline uint32_t wakeup_read(struct wakeup *wakeup)
{
    return atomic_load(&wakeup->count);
}

void wakeup_all(struct wakeup *wakeup);

/* Also returns when a signal handler has run. */
void wakeup_sleep_until(struct wakeup *wakeup, uint32_t seen, uint64_t when_ns);
