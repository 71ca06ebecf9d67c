/* The I/O loop: which slot goes next, when to submit, and how to wait. It neither allocates, locks
 * nor prints. */
#include "backend/transfer.h"
#include "engine/request.h"

/* A sleep ends this much before a due time at most; the worker spins through the rest. */
enum { MOST_EARLY_NS = 50000, FIRST_EARLY_NS = 10000, EARLY_STEP_NS = 200 };

HOT void publish(struct worker *worker)
{
    atomic_store_explicit(&worker->latency_ns, worker->own_latency_ns, memory_order_relaxed);
    atomic_store_explicit(&worker->completed, worker->own_completed, memory_order_release);
}

HOT uint64_t stop_ns(const struct worker *worker)
{
    return atomic_load_explicit(&worker->control->stop_ns, memory_order_relaxed);
}

HOT void push_ready(struct worker *worker, struct group *group)
{
    if (worker->ready_count++ == 0)
        worker->first_ready = group;
    else
        worker->last_ready->next = group;
    worker->last_ready = group;
}

HOT struct group *pop_ready(struct worker *worker)
{
    struct group *group = worker->first_ready;

    worker->first_ready = group->next;
    worker->ready_count--;
    return group;
}

/* The slot used last goes first, while its buffer is in the processor's cache. Slots with cursors
 * of their own take turns instead. */
HOT void release_slot(struct worker *worker, struct slot *slot)
{
    struct group *group = slot->group;

    if (!group->idle) {
        slot->next = NULL;
        group->idle = group->last_idle = slot;
        push_ready(worker, group);
    } else if (RARELY(slot->lane->target->workload.parallel)) {
        slot->next = NULL;
        group->last_idle->next = slot;
        group->last_idle = slot;
    } else {
        slot->next = group->idle;
        group->idle = slot;
    }
}

HOT void complete(struct worker *worker, struct slot *slot, int32_t result,
                  const struct moment *moment)
{
    if (RARELY(request_complete(worker, slot, result, moment))) {
        slot->next = worker->flushes_owed;
        worker->flushes_owed = slot;
    } else {
        release_slot(worker, slot);
    }
}

/* By weight; NULL when every lane has finished. */
static struct lane *draw_lane(struct worker *worker)
{
    uint32_t low = 0;
    uint32_t high = worker->plan->lane_count - 1;

    if (worker->lanes[high].weight_end == 0)
        return NULL;
    for (uint64_t ticket = rng_below(&worker->pool_rng, worker->lanes[high].weight_end);
         low < high;) {
        uint32_t middle = (low + high) / 2;

        if (worker->lanes[middle].weight_end > ticket)
            high = middle;
        else
            low = middle + 1;
    }
    return &worker->lanes[low];
}

static bool prepare_pooled(struct worker *worker, struct slot *slot, uint64_t now_ns)
{
    for (struct lane *lane; (lane = draw_lane(worker));) {
        if (request_prepare(worker, lane, slot, now_ns))
            return true;
        for (uint32_t i = lane->number; i < worker->plan->lane_count; i++)
            worker->lanes[i].weight_end -= worker->plan->lanes[lane->number].weight;
    }
    return false;
}

/* Brings a group that may issue now to the front and returns 0; otherwise the earliest due time. */
HOT uint64_t find_due(struct worker *worker, uint64_t now_ns)
{
    uint64_t earliest_ns = TIME_NEVER;

    if (RARELY(worker->flushes_owed))
        return 0;
    for (uint32_t left = worker->ready_count; left > 0; left--) {
        const struct lane *lane = worker->first_ready->lane;

        if (!lane || lane->plain || lane->pacer.due_ns <= now_ns)
            return 0;
        earliest_ns = min_u64(earliest_ns, lane->pacer.due_ns);
        push_ready(worker, pop_ready(worker));
    }
    return earliest_ns;
}

/* After find_due returned 0. NULL if that group has run out of work: it is then dropped. */
HOT struct slot *take_slot(struct worker *worker, uint64_t now_ns)
{
    struct slot *slot = worker->flushes_owed;

    if (RARELY(slot)) {
        worker->flushes_owed = slot->next;
        return slot;
    }

    struct group *group = pop_ready(worker);
    slot = group->idle;
    if (group->lane ? !request_prepare(worker, group->lane, slot, now_ns)
                    : !prepare_pooled(worker, slot, now_ns))
        return NULL;
    group->idle = slot->next;
    if (group->idle)
        push_ready(worker, group);
    return slot;
}

HOT uint64_t perform(struct worker *worker, struct slot *slot)
{
    const struct lane *lane = slot->lane;
    int32_t result =
        worker->plan->lane_count > 1 ? backend_use_priority(lane->target->file.priority) : 0;

    publish(worker);
    atomic_store_explicit(&slot->submitted_ns, worker_now_ns(worker), memory_order_release);
    if (result == 0)
        result = lane->backend->perform(&slot->request);

    struct moment moment = moment_at(worker->control, worker_now_ns(worker));
    complete(worker, slot, result, &moment);
    return moment.now_ns;
}

/* Stages up to a batch, or performs one request. Returns when the next could be issued: 0 for now,
 * TIME_NEVER if only a completion can tell. */
HOT uint64_t issue(struct worker *worker, uint64_t *now_ns)
{
    for (uint32_t room = worker->plan->batch;;) {
        uint64_t due_ns = find_due(worker, *now_ns);

        if (due_ns > 0 || room == 0)
            return due_ns;

        struct slot *slot = take_slot(worker, *now_ns);
        if (RARELY(!slot))
            continue;
        if (slot->lane->backend->perform) {
            *now_ns = perform(worker, slot);
            return 0;
        }
        worker->backend->stage(worker->queue, &slot->request);
        slot->next = worker->staged;
        worker->staged = slot;
        worker->in_flight++;
        room--;
    }
}

/* Learns how late the kernel wakes this thread: the allowance settles where three wake-ups in four
 * are in time. */
static void learn_lateness(struct worker *worker, uint64_t due_ns, uint64_t woke_ns)
{
    if (!worker->engine_plan->may_spin)
        return;
    if (woke_ns > due_ns)
        worker->wake_early_ns =
            min_u64(worker->wake_early_ns + UINT64_C(3) * EARLY_STEP_NS, MOST_EARLY_NS);
    else
        worker->wake_early_ns -= min_u64(worker->wake_early_ns, EARLY_STEP_NS);
}

static void count_spin(struct worker *worker, uint64_t ns)
{
    uint64_t spun_ns = atomic_load_explicit(&worker->spun_ns, memory_order_relaxed);

    /* A longer turn means that the thread was not running. */
    atomic_store_explicit(&worker->spun_ns, spun_ns + min_u64(ns, MOST_EARLY_NS),
                          memory_order_relaxed);
}

static void sleep_until(struct worker *worker, uint64_t when_ns)
{
    struct bell *bell = &worker->control->workers_bell;
    uint32_t seen = bell_read(bell);

    when_ns = min_u64(when_ns, atomic_load(&worker->control->stop_ns));
    if (worker->simulated_now_ns)
        worker->backend->sleep_until(worker->queue, when_ns);
    else
        bell_sleep_until(bell, seen, when_ns);
}

/* With nothing in flight. Returns the time, which may still be before `due_ns`. */
static uint64_t idle_until(struct worker *worker, uint64_t due_ns)
{
    uint64_t began_ns = worker_now_ns(worker);
    uint64_t now_ns = began_ns;
    uint64_t wake_ns = due_ns == TIME_NEVER ? due_ns : due_ns - worker->wake_early_ns;

    if (now_ns < wake_ns) {
        worker->waits.throttle_sleeps += due_ns != TIME_NEVER;
        publish(worker);
        sleep_until(worker, wake_ns);
        began_ns = now_ns = worker_now_ns(worker);
        if (now_ns < wake_ns)
            return now_ns;
        learn_lateness(worker, due_ns, now_ns);
    }
    while (now_ns < due_ns)
        now_ns = worker_now_ns(worker);
    count_spin(worker, now_ns - began_ns);
    return now_ns;
}

static void fail_backend(struct worker *worker, int errnum)
{
    struct error err;

    error_record_system(&err, errnum, "%s failed", worker->backend->name);
    control_fail(worker->control, &err, false, worker_now_ns(worker));
}

/* Submits what is staged and records what is done. Returns their number, or a negated errno. */
HOT int exchange(struct worker *worker, uint64_t wait_ns, uint64_t *now_ns)
{
    if (worker->staged) {
        uint64_t submitted_ns = worker_now_ns(worker);

        for (struct slot *slot = worker->staged; slot; slot = slot->next)
            atomic_store_explicit(&slot->submitted_ns, submitted_ns, memory_order_relaxed);
        worker->staged = NULL;
        worker->waits.submissions++;
    }
    publish(worker);

    int count = worker->backend->exchange(worker->queue, wait_ns, worker->completions,
                                          worker->completion_limit);
    struct moment moment = moment_at(worker->control, worker_now_ns(worker));
    *now_ns = moment.now_ns;
    if (RARELY(count < 0)) {
        fail_backend(worker, -count);
        return count;
    }
    worker->in_flight -= (uint32_t)count;
    for (int i = 0; i < count; i++)
        complete(worker, &worker->slots[worker->completions[i].slot], worker->completions[i].result,
                 &moment);
    return count;
}

/* With requests in flight and a slot held back until `due_ns`. */
static void exchange_until(struct worker *worker, uint64_t due_ns, uint64_t *now_ns)
{
    uint64_t began_ns = worker_now_ns(worker);
    uint64_t wake_ns = due_ns - worker->wake_early_ns;
    uint64_t wait_ns = wake_ns > began_ns ? wake_ns - began_ns : 0;
    bool submits = worker->staged != NULL;

    worker->waits.throttle_waits += wait_ns > 0;
    if (exchange(worker, wait_ns, now_ns) != 0)
        return;
    if (wait_ns > 0 && *now_ns >= wake_ns)
        learn_lateness(worker, due_ns, *now_ns);
    else if (wait_ns == 0 && !submits)
        count_spin(worker, *now_ns - began_ns);
}

static void run_any(struct worker *worker, uint64_t now_ns)
{
    struct outcome_waits *waits = &worker->waits;

    while (now_ns < stop_ns(worker)) {
        uint64_t due_ns = issue(worker, &now_ns);

        if (worker->in_flight == 0) {
            if (due_ns > 0)
                now_ns = idle_until(worker, due_ns);
        } else if (due_ns == 0 || due_ns == TIME_NEVER) {
            int count = exchange(worker, due_ns, &now_ns);

            if (due_ns == TIME_NEVER)
                waits->completion_waits++;
            else
                waits->lookaside_completions[min_u64((uint64_t)count, LOOKASIDE_CLASSES - 1)]++;
        } else {
            exchange_until(worker, due_ns, &now_ns);
        }
    }
}

/* Nothing to choose and nothing to wait for: the commonest measure of latency, and the one where
 * the loop's own cost shows most. */
static bool is_alone(const struct worker *worker)
{
    const struct lane *lane = worker->lanes;

    return worker->plan->lane_count == 1 && lane->backend == &backend_sync && lane->plain &&
           lane->target->workload.trim_percent == 0;
}

static void run_alone(struct worker *worker, uint64_t now_ns)
{
    struct slot *slot = worker->slots;

    while (now_ns < stop_ns(worker)) {
        request_prepare(worker, worker->lanes, slot, now_ns);
        publish(worker);
        atomic_store_explicit(&slot->submitted_ns, clock_now_ns(), memory_order_release);

        int32_t result = transfer(&slot->request);
        struct moment moment = moment_at(worker->control, clock_now_ns());
        request_complete(worker, slot, result, &moment);
        now_ns = moment.now_ns;
    }
}

static void drain(struct worker *worker)
{
    bool cancelled = false;
    uint64_t now_ns;

    while (worker->in_flight > 0) {
        if (!cancelled && worker->backend->cancel && atomic_load(&worker->control->abandon)) {
            worker->backend->cancel(worker->queue);
            cancelled = true;
        }
        if (exchange(worker, TIME_NEVER, &now_ns) < 0)
            break;
    }
    publish(worker);
}

void worker_run(struct worker *worker, uint64_t origin_ns)
{
    uint64_t now_ns;

    worker->wake_early_ns = worker->engine_plan->may_spin ? FIRST_EARLY_NS : 0;
    for (uint32_t i = 0; i < worker->plan->lane_count; i++)
        pacer_start(&worker->lanes[i].pacer, origin_ns);
    while ((now_ns = worker_now_ns(worker)) < min_u64(origin_ns, stop_ns(worker)))
        sleep_until(worker, origin_ns);
    if (is_alone(worker))
        run_alone(worker, now_ns);
    else
        run_any(worker, now_ns);
    drain(worker);
}
