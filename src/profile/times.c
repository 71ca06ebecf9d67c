#include "profile/times.h"

#include "base/arith.h"
#include "base/clock.h"

uint64_t times_delay_ns(const struct target_spec *target, uint64_t batch_ns)
{
    uint64_t delay_ns = target->times.delay_ns;

    return target->times.delay_from_batch ? delay_ns - min_u64(batch_ns, delay_ns) : delay_ns;
}

struct run_times times_of_run(const struct span_spec *span, uint64_t batch_ns)
{
    uint64_t idle_ns = TIME_NEVER, opens_ns = TIME_NEVER;
    uint64_t first_end_ns = TIME_NEVER, last_end_ns = 0, last_fixed_end_ns = 0;

    if (span->target_count == 0)
        return (struct run_times){ .duration_ns = span->duration_ns };
    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];
        uint64_t delay_ns = times_delay_ns(target, batch_ns);
        uint64_t start_ns = delay_ns + target->times.ramp_ns;
        uint64_t end_ns = target->times.run_ns ? start_ns + target->times.run_ns : TIME_NEVER;

        idle_ns = min_u64(idle_ns, delay_ns);
        opens_ns = min_u64(opens_ns, start_ns);
        if (target->times.run_ns == 0 && !target_is_finite(target))
            continue;
        first_end_ns = min_u64(first_end_ns, end_ns);
        last_end_ns = max_u64(last_end_ns, end_ns);
        if (!target_is_finite(target))
            last_fixed_end_ns = max_u64(last_fixed_end_ns, end_ns);
    }

    uint64_t end_ns = span->ends_with_first || last_end_ns == 0 ? first_end_ns : last_end_ns;
    struct run_times times = { idle_ns, opens_ns - idle_ns, 0, span->duration_ns };

    if (end_ns != TIME_NEVER)
        times.duration_ns = min_u64(times.duration_ns, end_ns - opens_ns);
    if (last_fixed_end_ns > 0 && !span->ends_with_first)
        times.least_ns = min_u64(times.duration_ns, last_fixed_end_ns - opens_ns);
    return times;
}
