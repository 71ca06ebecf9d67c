#include "engine/collect.h"

#include <sched.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/request.h"
#include "engine/shared_pacer.h"
#include "outcome/merge.h"

/* The work of one lane that was due and never issued. */
struct unissued {
    struct lane *lane;
    uint64_t earliest_ns; /* at which any of it could have started */
    uint64_t *by_op;
};

static void count_unissued(void *context, uint64_t due_ns, uint64_t count)
{
    struct unissued *unissued = context;
    struct lane *lane = unissued->lane;
    const struct workload *workload = lane->target->workload;

    workload->kind->skip(lane->own, count, unissued->by_op);
    for (uint32_t op = 0; op < workload->op_count; op++) {
        latencies_add(&lane->meter.gauges[op].stats.by[TIMING_LATE_RESPONSE],
                      unissued->earliest_ns - due_ns, unissued->by_op[op]);
        unissued->by_op[op] = 0;
    }
}

/* What the pacer still holds could not have started before `unblocked_ns`. */
static void collect_pending(struct lane *lane, const struct pacer *pacer, uint64_t unblocked_ns,
                            struct window window, struct outcome_target *target)
{
    const struct workload *workload = lane->target->workload;

    /* A schedule has no end, but a workload may. The target's earlier lanes have had their part. */
    uint64_t left = workload->finite ? workload->kind->left(workload) : UINT64_MAX;
    uint64_t pending =
        min_u64(pacer_pending_before(pacer, window.end_ns), left - min_u64(target->backlog, left));
    uint64_t from_warmup = min_u64(pacer_pending_before(pacer, window.start_ns), pending);
    struct unissued unissued = { lane, max_u64(unblocked_ns, window.end_ns),
                                 memory_zeroed(workload->op_count, sizeof(uint64_t)) };

    pacer_visit_pending(pacer, window.end_ns, pending, count_unissued, &unissued);
    free(unissued.by_op);
    target->backlog += pending - from_warmup;
    target->due += pending - from_warmup;
    target->queued_earlier += min_u64(
        pacer_pending_before(pacer, window_checkpoint_ns(window, &lane->target->pace)), pending);
}

/* The same for a workload that sets its own pace. */
static void collect_own_pending(struct lane *lane, struct window window,
                                struct outcome_target *target)
{
    const struct workload *workload = lane->target->workload;
    uint64_t origin_ns = lane->pacer.origin_ns, due_ns;
    uint64_t before_ns = counter_change(origin_ns, window.end_ns);
    uint32_t op;

    for (uint64_t count; (count = workload->kind->skip_due(lane->own, before_ns, &op, &due_ns));) {
        due_ns += origin_ns;
        latencies_add(&lane->meter.gauges[op].stats.by[TIMING_LATE_RESPONSE],
                      max_u64(lane->unblocked_ns, window.end_ns) - due_ns, count);
        if (!(workload->ops[op].desc.traits & OPS_PRIMARY))
            continue;
        if (due_ns >= window.start_ns) {
            target->backlog += count;
            target->due += count;
        }
        if (due_ns < window_checkpoint_ns(window, &lane->target->pace))
            target->queued_earlier += count;
    }
}

/* Work that failed, and was not tried again before the stop. */
static void collect_owed(struct lane *lane, struct window window, struct outcome_target *target)
{
    struct unissued unissued = { lane, max_u64(lane->unblocked_ns, window.end_ns),
                                 memory_zeroed(lane->target->workload->op_count,
                                               sizeof(uint64_t)) };

    for (const uint64_t *due_ns = lane->owed_ns; due_ns < lane->owed_ns + lane->owed_count;
         due_ns++) {
        if (*due_ns < window.end_ns)
            count_unissued(&unissued, *due_ns, 1);
        target->backlog += window_holds(window, *due_ns);
    }
    free(unissued.by_op);
}

/* A shared schedule is collected with the target's first thread. */
static void collect_backlog(struct lane *lane, bool is_first, struct window window,
                            struct outcome_target *target)
{
    struct shared_pacer *shared = lane->shared_pacer;

    if (!lane->meter.open_loop || window.end_ns <= window.start_ns)
        return;
    if (lane->target->pace.kind == PACE_OWN)
        collect_own_pending(lane, window, target);
    else
        collect_pending(lane, &lane->pacer, lane->unblocked_ns, window, target);
    if (lane->owed_count > 0)
        collect_owed(lane, window, target);
    if (shared && is_first) {
        pthread_mutex_lock(&shared->lock);
        collect_pending(lane, &shared->pacer, 0, window, target);
        pthread_mutex_unlock(&shared->lock);
    }
    target->backlog += lane->meter.issued_late;
    target->due += lane->meter.due;
    target->queued_earlier += lane->meter.queued_earlier;
}

static void collect_meter(struct lane *lane, uint64_t run_ns, struct outcome_target *target,
                          struct outcome_row *row)
{
    struct meter *meter = &lane->meter;
    double at_storage_ns = meter_collect(meter, &target->stats, &row->stats);

    if (run_ns > 0)
        target->depth += at_storage_ns / (double)run_ns;
    target->first_late_ns = least_above_zero(target->first_late_ns, meter->first_late_ns);
    target->last_late_ns = max_u64(target->last_late_ns, meter->last_late_ns);
    target->open_loop = meter->open_loop;
    target->one_at_a_time |= lane->serial_ops != 0;
    target->starved += meter->starved;
    target->short_transfers += meter->short_transfers;
    target->verified_bytes += meter->verified_bytes;
}

/* After the meter, whose last tallies belong in it. */
static void collect_log(struct io_log *log, struct outcome_target *target)
{
    if (!log->rows)
        return;
    *ARRAY_APPEND(target->logs, target->log_count) = *log;
    *log = (struct io_log){ 0 };
}

static void collect_active_time(const struct lane *lane, struct window window, uint64_t origin_ns,
                                struct outcome_target *target)
{
    const struct workload *workload = lane->target->workload;

    target->opens_ns = lane->target->opens_ns;
    target->active_ns = window_overlap_ns(window, 0, TIME_NEVER);
    if (!workload->finite)
        return;

    uint64_t finished_ns = atomic_load(&lane->progress->finished_ns);
    uint64_t active_ns = window_overlap_ns(window, 0, finished_ns);

    target->passes_ns = finished_ns - min_u64(origin_ns, finished_ns);
    target->passes_left = workload->kind->share_left(workload);
    if (lane->target->times_schedule && lane->meter.open_loop && finished_ns > 0)
        target->schedule_ns =
            max_u64(target->schedule_ns, counter_change(origin_ns, lane->meter.last_due_ns));
    /* With a single such target the run's window closes a moment after its own. */
    if (active_ns > 0 && active_ns < target->active_ns - target->active_ns / 1000)
        target->active_ns = active_ns;
}

void worker_collect_flushes(const struct worker *worker, struct outcome *outcome)
{
    uint64_t run_start_ns = run_window(worker->control).start_ns;

    for (uint32_t i = 0; atomic_load(&worker->set_up) && i < worker->plan->lane_count; i++) {
        struct outcome_target *target = &outcome->targets[worker->plan->lanes[i].target];
        const struct lane *lane = &worker->lanes[i];
        uint64_t start_ns = target_window(worker->control, lane->target).start_ns;

        target->slowest_end_flush_ns =
            max_u64(target->slowest_end_flush_ns, lane->slowest_end_flush_ns);
        if (lane->flushed_ns <= start_ns || target->active_ns == 0)
            continue;
        /* No depth is asked for during the flush, so after a long one the mean proves nothing. */
        if (lane->end_flush_ns > target->active_ns / 20)
            target->depth_asked = 0;
        target->end_flush_ns = max_u64(target->end_flush_ns, lane->end_flush_ns);
        target->active_ns = max_u64(target->active_ns, lane->flushed_ns - start_ns);
        outcome_stretch_window(outcome,
                               max_u64(outcome->window_ns, lane->flushed_ns - run_start_ns));
    }
}

/* A worker has its meters only between two calls into the kernel, so the wait is short. */
static void take_meters(struct worker *worker)
{
    for (enum meter_access seen = METERS_FREE;
         !atomic_compare_exchange_strong(&worker->access, &seen, METERS_COLLECTED);
         seen = METERS_FREE)
        sched_yield();
    (void)atomic_load(&worker->completed);
}

static struct outcome_waits reported_waits(const struct worker *worker)
{
    struct outcome_waits waits = { .submissions = worker->waits.submissions };

    if (!worker->engine_plan->count_waits && worker->backend && worker->backend->stage)
        return waits;
    waits.completion_waits = worker->waits.completion_waits;
    waits.throttle_waits = worker->waits.throttle_waits;
    waits.throttle_sleeps = worker->waits.throttle_sleeps;
    for (int i = 0; i < LOOKASIDE_CLASSES && worker->engine_plan->count_lookasides; i++) {
        waits.lookaside_completions[i] = worker->waits.lookaside_completions[i];
        waits.lookasides += waits.lookaside_completions[i];
    }
    return waits;
}

void worker_collect(struct worker *worker, struct outcome *outcome, struct outcome_thread *thread)
{
    const struct worker_plan *plan = worker->plan;

    if (!atomic_load(&worker->set_up))
        return;
    take_meters(worker);
    for (uint32_t i = 0; i < worker->slot_count; i++) {
        struct slot *slot = &worker->slots[i];
        uint64_t submitted_ns = atomic_load(&slot->submitted_ns);

        if (submitted_ns != 0)
            request_count_outside(worker, slot, submitted_ns, clock_now_ns());
    }
    for (uint32_t i = 0; i < plan->lane_count; i++) {
        struct outcome_target *target = &outcome->targets[plan->lanes[i].target];
        struct lane *lane = &worker->lanes[i];
        struct window window = target_window(worker->control, lane->target);

        collect_backlog(lane, plan->lanes[i].thread == 0, window, target);
        collect_meter(lane, outcome->window_ns, target, &thread->rows[i]);
        collect_log(&lane->meter.log, target);
        collect_active_time(lane, window, atomic_load(&worker->control->origin_ns), target);
    }
    thread->waits = reported_waits(worker);
    thread->queue = worker->queue_use;
    outcome->submit_batch = (uint32_t)max_u64(outcome->submit_batch, worker->batcher.largest);
    outcome->unqueued_reads |= worker->unqueued_reads;
}
