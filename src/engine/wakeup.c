#include "engine/wakeup.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

void wakeup_all(struct wakeup *wakeup)
{
    atomic_fetch_add(&wakeup->count, 1);
    syscall(SYS_futex, &wakeup->count, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void wakeup_sleep_until(struct wakeup *wakeup, uint32_t seen, uint64_t when_ns)
{
    struct timespec when = clock_timespec(when_ns);

    /* The bitset form takes an absolute time, so a stopped process does not oversleep. */
    syscall(SYS_futex, &wakeup->count, FUTEX_WAIT_BITSET_PRIVATE, seen,
            when_ns == TIME_NEVER ? NULL : &when, NULL, FUTEX_BITSET_MATCH_ANY);
}
