#include "plan/shape.h"

#include "base/arith.h"
#include "base/clock.h"
#include "engine/meter.h"
#include "profile/times.h"

/* A run of unknown length keeps this many buckets, and widens them when it needs more. */
enum { OPEN_ENDED_BUCKETS = 4096 };

bool shape_is_pooled(const struct span_spec *span)
{
    return span->thread_count > 0 && span->request_count > 0;
}

uint64_t shape_threads(const struct span_spec *span)
{
    uint64_t threads = span->thread_count;

    for (size_t i = 0; i < span->target_count && span->thread_count == 0; i++)
        threads += target_own_threads(&span->targets[i]);
    return threads;
}

uint32_t shape_target_threads(const struct span_spec *span, const struct target_spec *target)
{
    if (span->thread_count == 0)
        return target->threads.count;
    if (target->threads.chosen_count > 0)
        return (uint32_t)min_u64(target->threads.chosen_count, span->thread_count);
    return span->thread_count;
}

uint32_t shape_sharers(const struct span_spec *span, const struct target_spec *target)
{
    const struct target_spec *first =
        target->threads.is_guest ? &span->targets[target->threads.first_sharer] : target;
    uint32_t count = 1;

    for (uint32_t i = first->threads.next_sharer; i; i = span->targets[i].threads.next_sharer)
        count++;
    return count;
}

uint64_t shape_thread_slots(const struct span_spec *span, const struct target_spec *target)
{
    uint64_t slots = 0;

    if (span->thread_count == 0)
        return target->threads.request_count;
    if (shape_is_pooled(span))
        return span->request_count;
    for (size_t i = 0; i < span->target_count; i++)
        slots += span->targets[i].threads.request_count;
    return slots;
}

bool shape_queues(const struct span_spec *span, const struct target_spec *target,
                  uint64_t thread_slots)
{
    enum backend_choice choice = target_backend(span, target);

    return choice == BACKEND_AUTO ? thread_slots > 1 : choice != BACKEND_SYNC;
}

size_t shape_series_buckets(const struct span_spec *span)
{
    uint64_t duration_ns = times_of_run(span, 0).duration_ns;

    if (!span->measure_series)
        return 0;
    if (duration_ns == TIME_NEVER)
        return OPEN_ENDED_BUCKETS;
    return max_u64(divide_up(duration_ns, span->bucket_ms * NS_PER_MS), 1);
}

/* The smallest of 10, 20, 50, 100... ms that fits the window into the coarse series. */
uint64_t shape_coarse_width_ns(const struct span_spec *span)
{
    uint64_t least_ns =
        span_has_passes(span) ? 0 : divide_up(times_of_run(span, 0).duration_ns, COARSE_BUCKETS);
    uint64_t decade_ns = 10 * NS_PER_MS;

    while (decade_ns * 5 < least_ns)
        decade_ns *= 10;
    if (decade_ns >= least_ns)
        return decade_ns;
    return decade_ns * (decade_ns * 2 >= least_ns ? 2 : 5);
}
