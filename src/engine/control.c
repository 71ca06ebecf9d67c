#include "engine/control.h"

#include "base/arith.h"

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
