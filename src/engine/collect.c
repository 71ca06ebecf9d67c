/* From a worker's meters to the outcome. Runs on the main thread after the window has closed, and
 * needs no help from the worker, which may be stuck in the kernel. */
#include "base/memory.h"
#include "engine/request.h"

#include <sched.h>

/* The requests of one lane that were due and never issued. */
struct unissued {
    struct meter *meter;
    struct stream stream; /* a copy, to draw their operations from */
    uint64_t unblocked_ns;
    uint32_t flush_every;
    uint64_t unflushed_writes;
};

static void count_unissued(void *context, uint64_t due_ns, uint64_t count)
{
    struct unissued *unissued = context;
    struct latencies *late = unissued->meter->late_response;
    enum operation op = stream_draw_op(&unissued->stream);

    latencies_add(&late[op], unissued->unblocked_ns - due_ns, count);
    if (op == OP_WRITE && unissued->flush_every) {
        unissued->unflushed_writes += count;
        latencies_add(&late[OP_COMMIT], unissued->unblocked_ns - due_ns,
                      unissued->unflushed_writes / unissued->flush_every);
        unissued->unflushed_writes %= unissued->flush_every;
    }
}

static void collect_backlog(struct lane *lane, const struct control *control,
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
    uint64_t from_warmup = min_u64(pacer_pending_before(&lane->pacer, start_ns), pending);
    struct unissued unissued = { &lane->meter, lane->stream, max_u64(lane->unblocked_ns, end_ns),
                                 lane->target->flush_every, lane->unflushed_writes };

    pacer_visit_pending(&lane->pacer, end_ns, pending, count_unissued, &unissued);
    target->backlog += lane->meter.issued_late + pending - from_warmup;
    target->due += lane->meter.due + pending - from_warmup;
    target->queued_earlier +=
        lane->meter.queued_earlier +
        min_u64(pacer_pending_before(&lane->pacer, request_checkpoint_ns(control, lane)), pending);
}

static void add_operation(struct io_stats *stats, enum operation op, const struct meter *meter,
                          enum operation measured)
{
    const struct gauge *service = &meter->service[measured], *response = &meter->response[measured];

    op_stats_merge(io_stats_op(stats, &operations[op]),
                   &(struct op_stats){ .errors = meter->errors[op],
                                       .by = { { service->total, service->histogram },
                                               { response->total, response->histogram },
                                               meter->late_service[measured],
                                               meter->late_response[measured] },
                                       .series = meter->coarse[op] });
}

static void collect_lane(struct lane *lane, uint64_t window_ns, struct outcome_target *target,
                         struct outcome_row *row)
{
    struct meter *meter = &lane->meter;
    double at_storage_ns = meter->uncounted_ns - meter->before_window_ns - meter->queued_ns;

    meter_roll(meter, 0);
    for (enum operation op = OP_READ; op < OP_COMMIT; op++) {
        struct op_stats *own = io_stats_op(&row->stats, &operations[op]);

        own->by[TIMING_SERVICE].tally = meter->service[op].total;
        if (op <= OP_WRITE)
            series_merge(&own->series, &meter->series[op]);
        at_storage_ns += meter->service[op].total.sum_ns;
        add_operation(&target->stats, op, meter, op);
    }
    /* A write that needs no flush is its own commit. */
    add_operation(&target->stats, OP_COMMIT, meter,
                  lane->target->writes_through && !lane->target->flush_every ? OP_WRITE
                                                                             : OP_COMMIT);
    if (window_ns > 0)
        target->depth += at_storage_ns / (double)window_ns;
    target->first_late_ns = least_above_zero(target->first_late_ns, meter->first_late_ns);
    target->open_loop = meter->open_loop;
    target->one_at_a_time |= lane->serial_ops != 0;
    target->short_transfers += meter->short_transfers;
    target->verified_bytes += meter->verified_bytes;
}

static void collect_passes(const struct lane *lane, const struct control *control,
                           uint64_t window_ns, struct outcome_target *target)
{
    target->active_ns = window_ns;
    if (lane->target->workload.passes == 0)
        return;

    uint64_t active_ns = within_window_ns(control, 0, atomic_load(&lane->progress->finished_ns));

    target->passes_left = workload_passes_left_share(&lane->target->workload);
    /* With a single such target the run's window closes a moment after its own. */
    if (active_ns > 0 && active_ns < window_ns - window_ns / 1000)
        target->active_ns = active_ns;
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
    take_meters(worker);
    for (uint32_t i = 0; i < worker->slot_count; i++) {
        struct slot *slot = &worker->slots[i];
        uint64_t submitted_ns = atomic_load(&slot->submitted_ns);

        if (submitted_ns != 0)
            request_count_outside(worker, slot, submitted_ns, clock_now_ns());
    }
    for (uint32_t i = 0; i < plan->lane_count; i++) {
        struct outcome_target *target = &outcome->targets[plan->lanes[i].target];

        collect_backlog(&worker->lanes[i], worker->control, target);
        collect_lane(&worker->lanes[i], outcome->window_ns, target, &thread->rows[i]);
        collect_passes(&worker->lanes[i], worker->control, outcome->window_ns, target);
    }
    thread->waits = reported_waits(worker);
}
