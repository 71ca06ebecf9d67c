/* From a worker's meters to the outcome. Runs on the main thread after the window has closed, and
 * needs no help from the worker, which may be stuck in the kernel. */
#include "base/memory.h"
#include "engine/request.h"
#include "outcome/pool.h"

static void pool_gauge(struct latencies *into, const struct gauge *gauge)
{
    pool_add(into, &(struct latencies){ gauge->total, gauge->histogram });
}

static void collect_backlog(const struct lane *lane, const struct control *control,
                            struct outcome_target *target)
{
    uint64_t start_ns = atomic_load(&control->start_ns);
    uint64_t end_ns = atomic_load(&control->end_ns);

    if (!lane->meter.open_loop || end_ns <= start_ns)
        return;

    /* A schedule has no end, but passes do. The target's earlier lanes have claimed their part. */
    uint64_t left = lane->progress ? workload_passes_left(&lane->target->workload) : UINT64_MAX;
    uint64_t pending =
        min_u64(pacer_pending_before(&lane->pacer, end_ns), left - min_u64(target->backlog, left));
    uint64_t pending_from_warmup = min_u64(pacer_pending_before(&lane->pacer, start_ns), pending);
    target->backlog += lane->meter.issued_late + pending;
    target->due += lane->meter.due + pending - pending_from_warmup;
}

static void collect_lane(struct lane *lane, uint64_t window_ns, struct outcome_target *target,
                         struct outcome_row *row)
{
    struct meter *meter = &lane->meter;
    double in_flight_ns = meter->uncounted_ns - meter->before_window_ns;

    meter_roll(meter, 0);
    for (int op = 0; op < OP_COUNT; op++) {
        row->service[op] = meter->service[op].total;
        in_flight_ns += meter->service[op].total.sum_ns;
        pool_gauge(&target->service[op], &meter->service[op]);
        pool_gauge(&target->response[op], &meter->response[op]);
    }
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        series_merge(&row->series[direction], &meter->series[direction]);
        series_merge(&target->coarse[direction], &meter->coarse[direction]);
    }
    if (window_ns > 0)
        target->depth += in_flight_ns / (double)window_ns;
    target->open_loop = meter->open_loop;
    target->errors += meter->errors;
    target->short_transfers += meter->short_transfers;
    target->verified_bytes += meter->verified_bytes;
}

static struct outcome_waits reported_waits(const struct worker *worker)
{
    struct outcome_waits waits = { .submissions = worker->waits.submissions };

    if (!worker->engine_plan->count_waits && worker->queue)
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

    thread->cpu = plan->cpu;
    thread->row_count = plan->lane_count;
    thread->rows = memory_zeroed(plan->lane_count, sizeof *thread->rows);
    for (uint32_t i = 0; i < plan->lane_count; i++)
        thread->rows[i].target = plan->lanes[i].target;
    if (!atomic_load(&worker->set_up))
        return;

    (void)atomic_load(&worker->completed);
    for (uint32_t i = 0; i < worker->slot_count; i++) {
        struct slot *slot = &worker->slots[i];
        uint64_t submitted_ns = atomic_load(&slot->submitted_ns);

        if (submitted_ns != 0)
            request_count_outside(worker, &slot->lane->meter, submitted_ns, TIME_NEVER);
    }
    for (uint32_t i = 0; i < plan->lane_count; i++) {
        struct outcome_target *target = &outcome->targets[plan->lanes[i].target];

        collect_lane(&worker->lanes[i], outcome->window_ns, target, &thread->rows[i]);
        collect_backlog(&worker->lanes[i], worker->control, target);
    }
    thread->waits = reported_waits(worker);
}
