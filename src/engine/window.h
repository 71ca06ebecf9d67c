/* The time that is measured: the run's, and within it each target's own. From any thread. */
#pragma once
#include "engine/worker.h"

/* Work counts if it is collected in [start, end). */
struct window {
    uint64_t start_ns, end_ns;
};

HOT struct window run_window(const struct control *control)
{
    return (struct window){ atomic_load_explicit(&control->start_ns, memory_order_relaxed),
                            atomic_load_explicit(&control->end_ns, memory_order_relaxed) };
}

/* A target's own window lies within the run's. */
HOT struct window target_window(const struct control *control, const struct target_plan *target)
{
    struct window window = run_window(control);

    window.start_ns = add_capped(window.start_ns, target->opens_ns);
    if (target->duration_ns > 0)
        window.end_ns = min_u64(window.end_ns, add_capped(window.start_ns, target->duration_ns));
    return window;
}

HOT bool window_holds(struct window window, uint64_t time_ns)
{
    return time_ns >= window.start_ns && time_ns < window.end_ns;
}

/* How much of a stretch of time lies in the window. */
HOT uint64_t window_overlap_ns(struct window window, uint64_t from_ns, uint64_t to_ns)
{
    from_ns = max_u64(from_ns, window.start_ns);
    to_ns = min_u64(to_ns, window.end_ns);
    return to_ns - min_u64(from_ns, to_ns);
}
