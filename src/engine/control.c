#include "engine/control.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/arith.h"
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

static void lower(_Atomic uint64_t *time_ns, uint64_t to_ns)
{
    uint64_t seen = atomic_load(time_ns);

    while (to_ns < seen && !atomic_compare_exchange_weak(time_ns, &seen, to_ns))
        continue;
}

void control_shorten(struct control *control, uint64_t end_ns, uint64_t stop_ns)
{
    lower(&control->end_ns, end_ns);
    lower(&control->stop_ns, stop_ns);
    wakeup_all(&control->main_wakeup);
    wakeup_all(&control->workers_wakeup);
}

void control_fail(struct control *control, const struct error *error, bool backend_refused,
                  uint64_t now_ns)
{
    if (atomic_exchange(&control->failure_claimed, true))
        return;
    control->error = *error;
    control->backend_refused = backend_refused;
    atomic_store(&control->failed, true);
    atomic_store(&control->abandon, true);
    /* What was collected together with the failure still counts. The stop is 0, so that a worker
     * whose last look at the clock was earlier issues nothing more either. */
    control_shorten(control, add_capped(now_ns, 1), 0);
}

void control_arrive(struct control *control, _Atomic size_t *workers)
{
    if (atomic_fetch_add(workers, 1) + 1 == control->worker_count)
        wakeup_all(&control->main_wakeup);
}
