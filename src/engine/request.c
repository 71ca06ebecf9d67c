#include "engine/request.h"

#include <errno.h>

#include "engine/shared_pacer.h"
#include "engine/upkeep.h"

static bool own_time_is_up(const struct control *control, const struct target_plan *target,
                           uint64_t now_ns)
{
    return target->duration_ns > 0 && now_ns >= target_window(control, target).end_ns;
}

void request_schedule_groups(struct worker *worker, uint64_t origin_ns)
{
    for (uint32_t i = 0; i < worker->ready_count; i++) { /* so far, all of them */
        struct group *group = &worker->groups[i];
        const struct target_plan *target = (group->lane ? group->lane : worker->lanes)->target;
        uint64_t start_ns = target_window(worker->control, target).start_ns;

        group->later_ns = target->delay_ns ? add_capped(origin_ns, target->delay_ns) : 0;
        group->end_ns =
            target->duration_ns ? add_capped(start_ns, target->duration_ns) : TIME_NEVER;
        if (throttle_is_set(&target->throttle))
            throttle_start(&group->throttle, &target->throttle, target->mixed_ops,
                           rng_derive(worker->plan->seed, UINT64_MAX - 1 - i),
                           add_capped(origin_ns, target->delay_ns));
        group_update_due(group);
    }
}

/* The targets that take turns in a queue finish as one, with the last of them. */
static bool sharers_have_finished(const struct worker *worker)
{
    for (uint32_t i = 0; worker->plan->turns.length > 0 && i < worker->plan->lane_count; i++)
        if (worker->lanes[i].progress && !atomic_load(&worker->lanes[i].progress->finished))
            return false;
    return true;
}

static void end_finite_target(struct worker *worker, const struct lane *lane)
{
    struct control *control = worker->control;

    atomic_store(&lane->progress->finished_ns, worker_now_ns(worker) + 1);
    if (worker->engine_plan->ends_with_first && sharers_have_finished(worker))
        atomic_store(&control->unfinished_targets, 0);
    else if (atomic_fetch_sub(&control->unfinished_targets, 1) > 1)
        return;

    /* Not the time of this completion: if the thread was held up since, others have counted later
     * ones, and the window must hold them all. */
    uint64_t now_ns = worker_now_ns(worker), least_ns = worker->engine_plan->least_window_ns;
    if (least_ns > 0)
        now_ns = max_u64(now_ns, add_capped(run_window(control).start_ns, least_ns));
    control_shorten(control, now_ns + 1, add_capped(now_ns, atomic_load(&control->cooldown_ns)));
}

/* A finite target has finished when nothing is left to issue and nothing is open. The last such
 * target closes the run's window. */
static void close_work(struct worker *worker, struct slot *slot, uint64_t at_ns)
{
    struct lane *lane = slot->lane;
    const struct workload *workload = lane->target->workload;
    struct control *control = worker->control;

    if (!lane->progress || --lane->open_work > 0 ||
        atomic_fetch_sub(&lane->progress->open_work, 1) > 1)
        return;
    /* Another thread opens its work before it asks the kind for it, so look again after. */
    if (((!workload->finite || workload->kind->left(workload) > 0) &&
         !own_time_is_up(control, lane->target, at_ns)) ||
        atomic_load(&lane->progress->open_work) > 0)
        return;
    if (atomic_exchange(&lane->progress->finished, true))
        return;
    upkeep_flush_at_end(worker, lane, slot);
    if (workload->finite)
        end_finite_target(worker, lane);
    upkeep_leave_writers(worker, lane, slot);
}

static void count_due(const struct slot *slot, struct window window, uint64_t now_ns)
{
    struct meter *meter = &slot->lane->meter;

    meter->last_due_ns = slot->due_ns;
    if (meter->open_loop && !slot->work.is_unpaced && window_holds(window, slot->due_ns)) {
        meter->due++;
        meter->issued_late += now_ns >= window.end_ns;
    }
}

static void take_from_pacer(struct slot *slot, struct window window, uint64_t now_ns)
{
    struct lane *lane = slot->lane;

    if (RARELY(lane->owed_count > 0)) {
        slot->due_ns = lane->owed_ns[--lane->owed_count];
        group_update_due(slot->group);
        return;
    }
    slot->due_ns = lane->pacer.due_ns;
    pacer_take(&lane->pacer, now_ns, slot->work.request.bytes);
    group_update_due(slot->group);
    count_due(slot, window, now_ns);
}

static enum next ask_time_keeper(struct slot *slot, uint64_t now_ns)
{
    struct lane *lane = slot->lane;
    uint64_t origin_ns = lane->pacer.origin_ns, when_ns = 0;

    slot->work.elapsed_ns = counter_change(origin_ns, now_ns);

    enum next next = lane->target->workload->kind->next(lane->own, &slot->work, &when_ns);

    slot->due_ns = add_capped(origin_ns, when_ns);
    if (next == NEXT_LATER) {
        slot->group->later_ns = slot->due_ns;
        lane->awaits_completion = when_ns == TIME_NEVER;
    }
    return next;
}

/* Only block I/O has a throttle. */
static void steer_mix(const struct throttle *throttle, struct block_lane *lane, uint64_t now_ns)
{
    unsigned ops = throttle_due_ops(throttle, now_ns);

    lane->generator.only_reads = ops != throttle->ops && ops == 1U << OP_READ;
    lane->generator.only_writes = ops != throttle->ops && ops == 1U << OP_WRITE;
}

/* A load that fell behind before its window must not catch up in it, faster than its cap. */
static void take_from_throttle(struct slot *slot, struct window window, uint64_t now_ns)
{
    throttle_take(&slot->group->throttle, slot->work.request.op, slot->work.request.bytes,
                  now_ns >= window.start_ns ? window.start_ns : 0);
    group_update_due(slot->group);
}

static void end_throttled(struct worker *worker, struct throttle *throttle, uint64_t now_ns)
{
    if (!throttle_done(throttle, now_ns) || throttle->spec->spin_ns == 0)
        return;
    for (uint64_t until_ns = now_ns + throttle->spec->spin_ns;
         now_ns < min_u64(until_ns, atomic_load(&worker->control->stop_ns));)
        now_ns = worker_now_ns(worker);
}

enum next request_prepare_by_kind(struct worker *worker, struct slot *slot, uint64_t now_ns)
{
    struct lane *lane = slot->lane;
    const struct target_plan *target = lane->target;
    enum next next = NEXT_READY;

    slot->work.is_unpaced = false;
    if (lane->progress && lane->open_work++ == 0) {
        atomic_fetch_add(&lane->progress->open_work, 1);
        lane->open_work += lane->stays_open;
    }
    if (slot->group->throttle.spec)
        steer_mix(&slot->group->throttle, lane->own, now_ns);
    if (own_time_is_up(worker->control, target, now_ns)) {
        lane->unblocked_ns = least_above_zero(lane->unblocked_ns, now_ns);
        next = NEXT_END;
    } else if (RARELY(target->joins_writers && !lane->has_joined) &&
               !upkeep_join_writers(worker, slot)) {
        next = NEXT_END;
    } else if (lane->inlined) {
        block_next_plain(lane->inlined, &slot->work);
    } else if (target->workload->keeps_time) {
        next = ask_time_keeper(slot, now_ns);
    } else {
        next = target->workload->kind->next(lane->own, &slot->work, &slot->group->later_ns);
        if (next == NEXT_READY && slot->work.starts_pass && !upkeep_between_passes(worker, slot))
            next = NEXT_END;
    }
    if (RARELY(lane->is_failing) && next == NEXT_READY) {
        slot->group->later_ns = now_ns + outage_retry_ns(lane);
        group_update_due(slot->group);
    }
    if (next != NEXT_READY) {
        lane->open_work -= lane->stays_open;
        lane->stays_open = false;
        group_update_due(slot->group);
        close_work(worker, slot, now_ns);
    } else if (target->pace.kind == PACE_OWN) {
        count_due(slot, target_window(worker->control, target), now_ns);
    } else if (slot->work.is_unpaced) {
        slot->due_ns = now_ns;
    } else if (target->pace.kind != PACE_NONE) {
        take_from_pacer(slot, target_window(worker->control, target), now_ns);
    } else if (slot->group->throttle.spec) {
        take_from_throttle(slot, target_window(worker->control, target), now_ns);
    }
    return next;
}

uint64_t window_checkpoint_ns(struct window window, const struct pace *pace)
{
    uint64_t stretch_ns =
        outcome_last_stretch_ns(window_overlap_ns(window, 0, TIME_NEVER),
                                pace->kind == PACE_PERIODIC ? pace->period_ns : 0);

    return window.end_ns - min_u64(stretch_ns, window.end_ns);
}

/* A request, or a chain of them, as it is timed. */
struct timed {
    uint32_t op;
    uint64_t submitted_ns, due_ns;
    uint64_t bytes;
    uint64_t paused_ns; /* it was really due and submitted this much earlier */
    uint64_t offset;
};

HOT bool is_in_scenario(const struct slot *slot)
{
    uint32_t chain_op = slot->work.chain_op;

    return chain_op != NO_CHAIN && slot->lane->meter.gauges[chain_op].stats.traits & OPS_SCENARIO;
}

/* A scenario falls due as a whole, so its requests have no due times of their own. */
HOT struct timed request_of(const struct slot *slot, uint64_t submitted_ns, uint64_t bytes)
{
    return (struct timed){ slot->work.op,
                           submitted_ns,
                           is_in_scenario(slot) ? submitted_ns : slot->due_ns,
                           bytes,
                           0,
                           slot->work.request.offset };
}

/* The slot's piece of work, from its first request to the present one. */
static struct timed chain_of(const struct slot *slot, uint64_t submitted_ns)
{
    return (struct timed){ slot->work.chain_op,
                           slot->follows_up ? slot->chain_submitted_ns : submitted_ns,
                           slot->follows_up ? slot->chain_due_ns : slot->due_ns,
                           slot->work.chain_bytes,
                           slot->chain_paused_ns,
                           0 };
}

static void count_outside(struct meter *meter, struct window window, const struct timed *timed,
                          uint64_t now_ns)
{
    struct op_stats *stats = &meter->gauges[timed->op].stats;
    bool is_request = stats->traits & OPS_REQUEST;

    if (is_request)
        meter->uncounted_ns += (double)window_overlap_ns(window, timed->submitted_ns, now_ns);
    if (now_ns < window.end_ns || window.end_ns <= window.start_ns)
        return;
    if (meter->open_loop && timed->due_ns - timed->paused_ns < window.end_ns)
        latencies_add(&stats->by[TIMING_LATE_RESPONSE], now_ns - timed->due_ns, 1);
    if (timed->submitted_ns - timed->paused_ns >= window.end_ns)
        return;
    latencies_add(&stats->by[TIMING_LATE_SERVICE], now_ns - timed->submitted_ns, 1);
    if (!is_request)
        return;
    WRITE_ONCE(stats->by[TIMING_LATE_SERVICE].tally.bytes,
               stats->by[TIMING_LATE_SERVICE].tally.bytes + timed->bytes);
    meter->last_late_ns = max_u64(now_ns - window.end_ns, 1);
    meter->first_late_ns = least_above_zero(meter->first_late_ns, meter->last_late_ns);
}

void request_count_outside(const struct worker *worker, const struct slot *slot,
                           uint64_t submitted_ns, uint64_t now_ns)
{
    struct meter *meter = &slot->lane->meter;
    struct window window = target_window(worker->control, slot->lane->target);
    struct timed request = request_of(slot, submitted_ns, slot->work.request.bytes);
    struct timed chain = chain_of(slot, submitted_ns);

    if (request.op < UNTIMED)
        count_outside(meter, window, &request, now_ns);
    if (chain.op != NO_CHAIN)
        count_outside(meter, window, &chain, now_ns);
}

/* The operation's gauge for the warm-up or the cool-down, or NULL if those are not metered. */
static struct gauge *unmeasured_gauge(const struct meter *meter, struct window window, uint32_t op,
                                      uint64_t now_ns)
{
    if (!meter->unmeasured)
        return NULL;
    return &meter_gauges(meter, now_ns < window.start_ns ? STAGE_WARMUP : STAGE_COOLDOWN)[op];
}

static void count_unmeasured(struct meter *meter, struct window window, const struct timed *timed,
                             uint64_t now_ns)
{
    struct gauge *gauge = unmeasured_gauge(meter, window, timed->op, now_ns);

    count_outside(meter, window, timed, now_ns);
    if (gauge)
        gauge_add(gauge, TIMING_SERVICE, now_ns - timed->submitted_ns, timed->bytes);
    if (gauge && meter->open_loop)
        gauge_add(gauge, TIMING_RESPONSE, now_ns - timed->due_ns, timed->bytes);
}

void request_count_unmeasured(const struct worker *worker, const struct slot *slot,
                              uint64_t submitted_ns, uint64_t now_ns)
{
    struct timed request = request_of(slot, submitted_ns, slot->work.request.bytes);

    count_unmeasured(&slot->lane->meter, run_window(worker->control), &request, now_ns);
}

static void log_request(struct lane *lane, const struct timed *timed, uint64_t start_ns,
                        uint64_t now_ns)
{
    struct meter *meter = &lane->meter;
    struct log_row row = {
        .at_ns = now_ns - start_ns,
        .bytes = timed->bytes,
        .service_ns = now_ns - timed->submitted_ns,
        .response_ns = now_ns - (meter->open_loop ? timed->due_ns : timed->submitted_ns),
        .offset = timed->offset,
        .direction = log_direction_of(meter->gauges[timed->op].stats.traits),
    };

    if (row.direction != LOG_DIRECTIONS)
        io_log_add(&meter->log, &row);
}

HOT void count_success(struct worker *worker, struct lane *lane, const struct timed *timed,
                       const struct moment *moment, bool is_plain_call)
{
    struct meter *meter = &lane->meter;
    struct gauge *gauge = &meter->gauges[timed->op];
    struct window window = is_plain_call ? (struct window){ moment->start_ns, TIME_NEVER }
                                         : target_window(worker->control, lane->target);
    bool open_loop = !is_plain_call && meter->open_loop;
    uint64_t now_ns = moment->now_ns, service_ns = now_ns - timed->submitted_ns;

    if (gauge->stats.traits & OPS_PRIMARY) {
        worker->own_completed++;
        worker->own_latency_ns += service_ns;
    }
    if (open_loop && gauge->stats.traits & OPS_PRIMARY) {
        uint64_t checkpoint_ns = window_checkpoint_ns(window, &lane->target->pace);

        meter->queued_earlier += timed->due_ns < checkpoint_ns && now_ns >= checkpoint_ns;
    }
    if (!is_plain_call && (!moment->counted || !window_holds(window, now_ns))) {
        count_unmeasured(meter, window, timed, now_ns);
        return;
    }
    if (gauge->stats.traits & OPS_REQUEST) {
        request_count(meter, timed->op, service_ns, timed->bytes, now_ns - window.start_ns);
    } else {
        meter_keep_up(meter, now_ns - window.start_ns);
        gauge_add(gauge, TIMING_SERVICE, service_ns, timed->bytes);
    }
    if (!is_plain_call && RARELY(lane->logs_each))
        log_request(lane, timed, window.start_ns, now_ns);
    if (open_loop)
        gauge_add(gauge, TIMING_RESPONSE, now_ns - timed->due_ns, timed->bytes);
}

/* An error of any stage counts for the result. */
static void count_error(const struct worker *worker, struct lane *lane, uint32_t op,
                        uint64_t now_ns)
{
    struct window window = target_window(worker->control, lane->target);
    struct gauge *gauge = &lane->meter.gauges[op];

    WRITE_ONCE(gauge->stats.errors, gauge->stats.errors + 1);
    if (!window_holds(window, now_ns) &&
        (gauge = unmeasured_gauge(&lane->meter, window, op, now_ns)))
        WRITE_ONCE(gauge->stats.errors, gauge->stats.errors + 1);
}

/* What an outage is held against: a scenario as a whole, or else the request's operation. */
HOT uint32_t sort_of(const struct slot *slot)
{
    return is_in_scenario(slot) ? slot->work.chain_op : slot->work.op;
}

/* Applies the target's policy. Returns whether its load goes on. */
static bool survives(struct worker *worker, struct slot *slot, enum step step, int32_t result,
                     uint64_t submitted_ns, uint64_t now_ns)
{
    struct lane *lane = slot->lane;

    if ((result == -ECANCELED || result == -EINTR) && atomic_load(&worker->control->abandon)) {
        outage_note_cancelled(lane, submitted_ns);
        return false;
    }
    count_error(worker, lane, slot->work.op < UNTIMED ? slot->work.op : slot->work.chain_op,
                now_ns);

    uint64_t failing_ns = step == STEP_WRONG_DATA
                              ? 0
                              : outage_note_failure(lane, sort_of(slot), submitted_ns, now_ns);
    bool gives_up = lane->target->patience_ns > 0 && failing_ns > lane->target->patience_ns &&
                    atomic_load(&worker->control->stop_ns) == TIME_NEVER;

    if (gives_up)
        error_note(&worker->error, STATUS_FAILED,
                   "%s. The errors have lasted longer than IoTimeout, in a run without a Duration",
                   worker->error.text);
    if (step == STEP_WRONG_DATA || lane->target->on_error == ON_ERROR_STOP || gives_up) {
        control_fail(worker->control, &worker->error, false, worker_now_ns(worker));
        return false;
    }
    if (lane->target->last_errno)
        atomic_store(lane->target->last_errno, result < 0 ? -result : EIO);
    lane->is_failing = true;
    slot->group->later_ns = slot->group->retry_ns = now_ns + outage_retry_ns(lane);
    return true;
}

/* Under Rate or Users, work that failed is still due since the time it first was. Otherwise the
 * requests of an outage would drop out of the response times. */
static void owe_work(struct slot *slot, const struct timed *chain)
{
    struct lane *lane = slot->lane;

    lane->owed_ns[lane->owed_count++] = chain->due_ns - chain->paused_ns;
}

/* For a target that goes on after errors. The pause after the last one holds, since other work may
 * still be failing. */
static void note_success(struct slot *slot, uint32_t sort, uint64_t began_ns, uint64_t now_ns)
{
    if (slot->lane->is_failing)
        slot->group->later_ns = slot->group->retry_ns;
    slot->lane->is_failing = false;
    outage_note_success(slot->lane, sort, began_ns, now_ns);
}

void request_tidy(struct worker *worker, struct slot *slot)
{
    const struct lane *lane = slot->lane;
    const struct workload_kind *kind = lane ? lane->target->workload->kind : NULL;

    while (kind && kind->tidy && kind->tidy(lane->own, &slot->work)) {
        slot->work.op = UNTIMED;
        slot_show_op(slot, UNTIMED);
        worker_publish(worker);
        atomic_store(&slot->submitted_ns, worker_now_ns(worker));
        lane->backend->perform(&slot->work.request);
        worker_take_meters(worker);
        atomic_store(&slot->submitted_ns, 0);
    }
}

/* With `is_plain_call` the compiler leaves out all that request_complete_call has no need of. */
HOT bool complete(struct worker *worker, struct slot *slot, uint64_t submitted_ns, int32_t result,
                  const struct moment *moment, bool is_plain_call)
{
    struct lane *lane = slot->lane;
    struct work *work = &slot->work;
    uint64_t now_ns = moment->now_ns, asked_bytes = work->request.bytes;
    bool is_timed = is_plain_call || work->op < UNTIMED;
    bool is_pause = !is_plain_call && work->op == PAUSE;
    bool outlasts_errors = !is_plain_call && lane->target->on_error == ON_ERROR_CONTINUE;
    uint32_t sort = outlasts_errors ? sort_of(slot) : 0;
    bool moves_data =
        is_timed && lane->meter.gauges[work->op].stats.traits & (OPS_TRANSFER | OPS_COPYING);
    /* Taken first, since a follow-up replaces the request. */
    struct timed request =
        request_of(slot, submitted_ns, moves_data ? (uint64_t)result : asked_bytes);
    struct timed chain = chain_of(slot, submitted_ns);

    /* Between the calls of a scenario lies the making and checking of its data. */
    if (is_plain_call || is_in_scenario(slot)) {
        uint64_t own_ns =
            (is_timed ? submitted_ns : now_ns) - (slot->follows_up ? slot->due_ns : submitted_ns);

        chain.submitted_ns += own_ns;
        chain.due_ns += own_ns;
        chain.paused_ns = slot->chain_paused_ns += own_ns;
    }

    struct completion completion = { .result = result,
                                     .now_ns = now_ns,
                                     .service_ns = now_ns - chain.submitted_ns,
                                     .response_ns = now_ns - chain.due_ns,
                                     .error = &worker->error };
    enum step step = !is_plain_call && lane->inlined && result == (int64_t)asked_bytes
                         ? STEP_FINISHED
                         : lane->target->workload->kind->done(lane->own, work, &completion);
    bool goes_on = true, has_failed = step == STEP_FAILED || step == STEP_WRONG_DATA;

    if (!has_failed && !is_pause)
        outage_note_answer(lane, now_ns);
    atomic_store_explicit(&slot->submitted_ns, 0, memory_order_release);
    if (outlasts_errors && !has_failed && !is_in_scenario(slot))
        note_success(slot, sort, submitted_ns, now_ns);
    else if (outlasts_errors && step == STEP_FINISHED)
        note_success(slot, sort, chain.submitted_ns - chain.paused_ns, now_ns);
    lane->meter.verified_bytes += completion.verified_bytes;
    if (has_failed) {
        goes_on = survives(worker, slot, step, result, submitted_ns, now_ns);
        request_count_outside(worker, slot, submitted_ns, now_ns);
    } else if (is_timed) {
        lane->meter.short_transfers += request.bytes < asked_bytes;
        count_success(worker, lane, &request, moment, is_plain_call);
    }
    slot->follows_up = step == STEP_FOLLOW_UP;
    if (slot->follows_up) {
        slot->chain_submitted_ns = now_ns - completion.service_ns;
        slot->chain_due_ns = now_ns - completion.response_ns;
        slot->due_ns = now_ns;
        return true;
    }
    chain.bytes = work->chain_bytes;
    if (step == STEP_FINISHED && chain.op != NO_CHAIN)
        count_success(worker, lane, &chain, moment, is_plain_call);
    lane->meter.starved += step == STEP_STARVED && moment->counted;
    work->chain_op = NO_CHAIN;
    slot->chain_paused_ns = 0;
    if (!goes_on || (is_plain_call && !lane->progress))
        return false;
    if (has_failed)
        request_tidy(worker, slot);
    if (has_failed && lane->owed_ns && !work->is_unpaced)
        owe_work(slot, &chain);
    else if (lane->shared_pacer)
        shared_pacer_next(lane->shared_pacer, &lane->pacer, now_ns);
    else if (lane->pacer.pace.kind == PACE_USERS)
        pacer_user_done(&lane->pacer, now_ns);
    if (lane->awaits_completion)
        slot->group->later_ns = slot->group->retry_ns;
    lane->awaits_completion = false;
    close_work(worker, slot, now_ns);
    if (slot->group->throttle.spec && !work->is_unpaced)
        end_throttled(worker, &slot->group->throttle, now_ns);
    group_update_due(slot->group);
    return false;
}

bool request_complete_by_kind(struct worker *worker, struct slot *slot, uint64_t submitted_ns,
                              int32_t result, const struct moment *moment)
{
    return complete(worker, slot, submitted_ns, result, moment, false);
}

void request_complete_call(struct worker *worker, struct slot *slot, uint64_t submitted_ns,
                           int32_t result, const struct moment *moment)
{
    complete(worker, slot, submitted_ns, result, moment, true);
}
