#include "workload/pacer.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

/* How many of the numbers below `count` are this thread's turn. */
static uint64_t own_share(const struct pace *pace, uint64_t count)
{
    return count / pace->sharers + (pace->turn < count % pace->sharers);
}

void pacer_put(struct pacer *pacer, uint64_t due_ns)
{
    uint64_t *heap = pacer->ready_ns;
    uint32_t at = pacer->ready_count++;

    for (; at > 0 && heap[(at - 1) / 2] > due_ns; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = due_ns;
    pacer->due_ns = heap[0];
}

static void users_pop(struct pacer *pacer)
{
    uint64_t *heap = pacer->ready_ns;
    uint32_t count = --pacer->ready_count;
    uint64_t moved = heap[count];
    uint32_t at = 0;

    for (uint32_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && heap[child + 1] < heap[child])
            child++;
        if (heap[child] >= moved)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    pacer->due_ns = count ? heap[0] : TIME_NEVER;
}

static uint64_t later_by(uint64_t time_ns, double gap_ns)
{
    return gap_ns < 0x1p63 ? add_capped(time_ns, (uint64_t)gap_ns) : TIME_NEVER;
}

void pacer_user_done(struct pacer *pacer, uint64_t now_ns)
{
    pacer_put(pacer, later_by(now_ns, rng_exponential(&pacer->rng, (double)pacer->pace.period_ns)));
}

static double mean_gap_ns(const struct pace *pace)
{
    return (double)pace->period_ns * pace->sharers / (double)pace->count;
}

static void schedule_poisson(struct pacer *pacer)
{
    double gap_ns = pacer->fraction_ns + rng_exponential(&pacer->rng, mean_gap_ns(&pacer->pace));

    pacer->fraction_ns = gap_ns - floor(gap_ns);
    pacer->due_ns = later_by(pacer->due_ns, gap_ns);
}

/* For the kinds whose due time follows from what has been taken. */
static uint64_t fixed_delay_ns(const struct pace *pace, uint64_t taken)
{
    uint64_t number = taken * pace->sharers + pace->turn;

    switch (pace->kind) {
    case PACE_LIMIT_IOS:
        return multiply_divide(taken + 1, pace->period_ns, pace->count);
    case PACE_LIMIT_BYTES:
        return multiply_divide(taken + pace->block_bytes, pace->period_ns, pace->count);
    case PACE_EVEN:
        return multiply_divide(number, pace->period_ns, pace->count);
    case PACE_PERIODIC:
        return multiply_capped(number / pace->count, pace->period_ns);
    default:
        return 0;
    }
}

void pacer_init(struct pacer *pacer, const struct pace *pace, uint64_t seed)
{
    *pacer = (struct pacer){ .pace = *pace, .rng = rng_seeded(seed), .due_ns = TIME_NEVER };
    if (pace->kind == PACE_USERS)
        pacer->ready_ns = memory_zeroed(own_share(pace, pace->count), sizeof *pacer->ready_ns);
}

void pacer_init_single(struct pacer *pacer)
{
    pacer_init(pacer, &(struct pace){ .kind = PACE_USERS, .count = 1, .sharers = 1 }, 0);
}

void pacer_start(struct pacer *pacer, uint64_t origin_ns)
{
    const struct pace *pace = &pacer->pace;

    pacer->origin_ns = origin_ns;
    if (pace->kind == PACE_USERS) {
        for (uint64_t users = own_share(pace, pace->count); users > 0; users--)
            pacer_user_done(pacer, origin_ns);
        return;
    }
    pacer->due_ns = add_capped(origin_ns, fixed_delay_ns(pace, 0));
    if (pace->kind == PACE_POISSON)
        schedule_poisson(pacer);
}

void pacer_free(struct pacer *pacer)
{
    free(pacer->ready_ns);
}

void pacer_take(struct pacer *pacer, uint64_t now_ns, uint64_t bytes)
{
    const struct pace *pace = &pacer->pace;

    pacer->taken += pace->kind == PACE_LIMIT_BYTES ? bytes : 1;
    switch (pace->kind) {
    case PACE_BURSTS:
        if (pacer->taken % pace->count == 0)
            pacer->due_ns = add_capped(now_ns, pace->period_ns);
        break;
    case PACE_POISSON:
        schedule_poisson(pacer);
        break;
    case PACE_USERS:
        users_pop(pacer);
        break;
    default:
        pacer->due_ns = add_capped(pacer->origin_ns, fixed_delay_ns(pace, pacer->taken));
    }
}

static uint64_t poisson_pending_before(struct pacer pacer, uint64_t end_ns)
{
    uint64_t pending = 0;

    for (; pacer.due_ns < end_ns && pending <= 1000000 / pacer.pace.sharers; pending++)
        schedule_poisson(&pacer);
    /* Past a million over all sharers, the expected number is within 0.1% and costs no time. */
    if (pacer.due_ns < end_ns)
        pending += (uint64_t)((double)(end_ns - pacer.due_ns) / mean_gap_ns(&pacer.pace));
    return pending;
}

uint64_t pacer_pending_before(const struct pacer *pacer, uint64_t end_ns)
{
    const struct pace *pace = &pacer->pace;
    uint64_t elapsed_ns = end_ns - pacer->origin_ns;
    uint64_t count = 0;

    if (pacer->due_ns >= end_ns)
        return 0;
    switch (pace->kind) {
    case PACE_EVEN:
        count =
            (uint64_t)(((wide_t)elapsed_ns * pace->count + pace->period_ns - 1) / pace->period_ns);
        return own_share(pace, count) - pacer->taken;
    case PACE_PERIODIC:
        count = multiply_capped(divide_up(elapsed_ns, pace->period_ns), pace->count);
        return own_share(pace, count) - pacer->taken;
    case PACE_POISSON:
        return poisson_pending_before(*pacer, end_ns);
    case PACE_USERS:
        for (uint32_t i = 0; i < pacer->ready_count; i++)
            count += pacer->ready_ns[i] < end_ns;
        return count;
    default:
        return 0;
    }
}

void pacer_visit_pending(const struct pacer *pacer, uint64_t end_ns, uint64_t count,
                         void (*visit)(void *context, uint64_t due_ns, uint64_t count),
                         void *context)
{
    enum { MOST_SINGLY = 4096, GROUPS = 1024 };
    struct pacer ahead = *pacer;

    if (pacer->pace.kind == PACE_USERS) {
        for (uint32_t i = 0; i < pacer->ready_count && count > 0; i++) {
            if (pacer->ready_ns[i] < end_ns) {
                visit(context, pacer->ready_ns[i], 1);
                count--;
            }
        }
        return;
    }
    for (int i = 0; i < MOST_SINGLY && count > 0; i++, count--) {
        visit(context, ahead.due_ns, 1);
        pacer_take(&ahead, 0, 0);
    }
    for (uint64_t group = 1, told = 0; told < count; group++) {
        uint64_t through = multiply_divide(count, group, GROUPS);
        uint64_t due_ns = ahead.pace.kind == PACE_POISSON
                              ? later_by(ahead.due_ns, (double)through * mean_gap_ns(&ahead.pace))
                              : add_capped(ahead.origin_ns,
                                           fixed_delay_ns(&ahead.pace, ahead.taken + through - 1));

        if (through > told)
            visit(context, min_u64(due_ns, end_ns), through - told);
        told = through;
    }
}
