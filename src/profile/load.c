#include "profile/load.h"

#include <math.h>

#include "base/clock.h"
#include "profile/fields.h"
#include "profile/times.h"

/* Long enough for a whole count in it to be exact to a part in a million, at one I/O a second. */
#define MEASURED_PERIOD_S 1000000

/* Exactly, as a fraction. Bursts keep their size and come sooner, as in a trace that is sped up. */
static void scale_rate(struct pace_spec *pace, uint64_t percent)
{
    uint64_t common = common_divisor(percent, 100);

    if (pace->arrival == ARRIVAL_BURST || pace->rate_period_ns > TIME_NEVER / 100) {
        pace->rate_period_ns = max_u64(multiply_divide(pace->rate_period_ns, 100, percent), 1);
        return;
    }
    pace->rate_count *= percent / common;
    pace->rate_period_ns *= 100 / common;
}

static bool can_take_rate(const struct span_spec *span, const struct target_spec *target)
{
    const struct pace_spec *pace = &target->pace;

    return !pace->users && !pace->throughput && !pace->burst_size &&
           !throttle_is_set(&pace->throttle) && !target_shares_queue(target) &&
           !(span->thread_count && span->request_count);
}

static void make_idle(struct span_spec *span)
{
    if (times_of_run(span, 0).duration_ns == TIME_NEVER)
        span->duration_ns = fields[F_DURATION].fallback;
    span->steady_round_ns = 0;
    for (size_t i = 0; i < span->target_count; i++)
        span->targets[i].block.flush_at_end = false;
}

bool load_is_share(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (target_has_schedule(&span->targets[i]) && !span->targets[i].pace.follows_most)
            return false;
    return true;
}

void load_apply(struct span_spec *span)
{
    bool is_share = load_is_share(span);

    if (span_is_idle(span))
        make_idle(span);
    if (span_is_idle(span) || span->load_percent == 100 || span->prepare_only)
        return;
    for (struct target_spec *target = span->targets; target < span->targets + span->target_count;
         target++) {
        if (target->pace.rate_count > 0)
            scale_rate(&target->pace, span->load_percent);
        target->replay.length_ns =
            multiply_divide(target->replay.length_ns, 100, span->load_percent);
        target->pace.follows_most = is_share && can_take_rate(span, target);
    }
}

bool load_needs_most(const struct span_spec *span)
{
    for (size_t i = 0; i < span->target_count; i++)
        if (span->targets[i].pace.follows_most)
            return true;
    return false;
}

void load_lift(struct span_spec *span)
{
    span->load_percent = 100;
    for (size_t i = 0; i < span->target_count; i++)
        span->targets[i].pace.follows_most = false;
}

void load_take_most(struct span_spec *span, const double *most_per_second)
{
    for (size_t i = 0; i < span->target_count; i++) {
        struct pace_spec *pace = &span->targets[i].pace;
        double count = most_per_second[i] * span->load_percent / 100 * MEASURED_PERIOD_S;

        if (!pace->follows_most)
            continue;
        pace->most_per_second = most_per_second[i];
        pace->rate_count = (uint64_t)llround(fmin(fmax(count, 1), 0x1p60));
        pace->rate_period_ns = MEASURED_PERIOD_S * NS_PER_S;
    }
}
