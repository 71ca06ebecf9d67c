#include "engine/loop.h"

#include <errno.h>

#include "backend/files.h"
#include "backend/transfer.h"
#include "engine/request.h"
#include "engine/shared_pacer.h"
#include "engine/upkeep.h"

/* A sleep ends this much before a due time at most; the worker spins through the rest. */
enum { MOST_EARLY_NS = 50000, FIRST_EARLY_NS = 10000, EARLY_STEP_NS = 200 };

/* The page cache is asked directly once the queue has answered this many reads at once, in a row.
 * So few attempts are wasted, even on a file system that refuses them all. */
enum { CACHE_STREAK = 64 };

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

/* The slot used last goes first, while its buffer is in the processor's cache. Slots with state
 * of their own take turns instead. */
HOT void release_slot(struct worker *worker, struct slot *slot)
{
    struct group *group = slot->group;

    if (!group->idle) {
        slot->next = NULL;
        group->idle = group->last_idle = slot;
        push_ready(worker, group);
    } else if (RARELY(slot->lane->target->workload->rotates_slots)) {
        slot->next = NULL;
        group->last_idle->next = slot;
        group->last_idle = slot;
    } else {
        slot->next = group->idle;
        group->idle = slot;
    }
}

HOT void push_follow_up(struct worker *worker, struct slot *slot)
{
    slot->next = worker->follow_ups;
    worker->follow_ups = slot;
}

/* Makes a request wait here if the kernel would only queue it behind the lane's last. */
static bool hold_back(struct lane *lane, struct slot *slot)
{
    if (!(lane->serial_ops >> slot->work.request.op & 1))
        return false;
    if (!lane->turn)
        lane->turn = slot;
    if (lane->turn == slot)
        return false;
    slot->next = NULL;
    *(lane->first_held ? &lane->last_held->next : &lane->first_held) = slot;
    lane->last_held = slot;
    return true;
}

static void pass_turn(struct worker *worker, struct lane *lane)
{
    lane->turn = lane->first_held;
    if (!lane->turn)
        return;
    lane->first_held = lane->turn->next;
    push_follow_up(worker, lane->turn);
}

HOT void complete(struct worker *worker, struct slot *slot, int32_t result,
                  const struct moment *moment)
{
    if (RARELY(slot->lane->turn == slot))
        pass_turn(worker, slot->lane);
    if (RARELY(request_complete(worker, slot, result, moment)))
        push_follow_up(worker, slot);
    else
        release_slot(worker, slot);
}

/* The moment at which a call into the kernel has returned. */
HOT struct moment moment_of_return(struct worker *worker, uint64_t now_ns)
{
    struct moment moment = moment_at(worker->control, now_ns);

    if (RARELY(!moment.counted))
        worker_take_meters(worker);
    return moment;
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

/* By the amount, since offsets that are drawn independently never come to an end. */
static bool ends_pass(struct lane *lane, const struct work *work)
{
    lane->pass_bytes += work->request.bytes;
    if (lane->pass_bytes < lane->target->workload->pass_bytes)
        return false;
    lane->pass_bytes = 0;
    return true;
}

static enum next prepare_in_turn(struct worker *worker, struct slot *slot, uint64_t now_ns)
{
    struct lane *owing = worker->owing;

    worker->owing = NULL;
    if (RARELY(owing) && request_prepare(worker, owing, slot, now_ns) == NEXT_READY)
        return NEXT_READY;
    for (uint32_t number; (number = turns_lane(&worker->turns)) != NO_LANE;) {
        struct lane *lane = &worker->lanes[number];
        enum next next = request_prepare(worker, lane, slot, now_ns);

        if (next == NEXT_READY)
            turns_take(&worker->turns, ends_pass(lane, &slot->work));
        if (next == NEXT_READY && !lane->inlined && slot->work.owes_flush)
            worker->owing = lane;
        if (next != NEXT_END)
            return next;
        turns_end(&worker->turns);
    }
    return NEXT_END;
}

static enum next prepare_pooled(struct worker *worker, struct slot *slot, uint64_t now_ns)
{
    if (worker->plan->turns.length > 0)
        return prepare_in_turn(worker, slot, now_ns);
    for (struct lane *lane; (lane = draw_lane(worker));) {
        enum next next = request_prepare(worker, lane, slot, now_ns);

        if (next != NEXT_END)
            return next;
        for (uint32_t i = lane->number; i < worker->plan->lane_count; i++)
            worker->lanes[i].weight_end -= worker->plan->lanes[lane->number].weight;
    }
    return NEXT_END;
}

/* Brings a group that may issue now to the front and returns 0; otherwise the earliest due time. */
HOT uint64_t find_due(struct worker *worker, uint64_t now_ns)
{
    uint64_t earliest_ns = TIME_NEVER;

    if (RARELY(worker->follow_ups))
        return 0;
    for (uint32_t left = worker->ready_count; left > 0; left--) {
        if (worker->first_ready->due_ns <= now_ns)
            return 0;
        earliest_ns = min_u64(earliest_ns, worker->first_ready->due_ns);
        push_ready(worker, pop_ready(worker));
    }
    return earliest_ns;
}

/* After find_due returned 0. NULL if that group has no work now; it is dropped if it never will. */
HOT struct slot *take_slot(struct worker *worker, uint64_t now_ns)
{
    struct slot *slot = worker->follow_ups;

    if (RARELY(slot)) {
        worker->follow_ups = slot->next;
        return slot;
    }

    struct group *group = pop_ready(worker);
    slot = group->idle;

    enum next next = group->lane ? request_prepare_own(worker, group->lane, slot, now_ns)
                                 : prepare_pooled(worker, slot, now_ns);
    if (RARELY(next != NEXT_READY)) {
        if (next == NEXT_LATER)
            push_ready(worker, group);
        return NULL;
    }
    group->idle = slot->next;
    if (group->idle)
        push_ready(worker, group);
    return slot;
}

static uint64_t idle_until(struct worker *worker, uint64_t due_ns);

/* No request is out meanwhile, so the watchdog has nothing to see. */
static uint64_t sit_out_pause(struct worker *worker, const struct slot *slot, uint64_t now_ns)
{
    for (uint64_t until_ns = add_capped(now_ns, slot->work.pause_ns);
         now_ns < min_u64(until_ns, stop_ns(worker));)
        now_ns = idle_until(worker, until_ns);
    return now_ns;
}

static uint64_t pause_chain(struct worker *worker, struct slot *slot)
{
    uint64_t began_ns = worker_now_ns(worker), now_ns = sit_out_pause(worker, slot, began_ns);
    struct moment moment = moment_of_return(worker, now_ns);

    if (request_complete_by_kind(worker, slot, began_ns, 0, &moment))
        push_follow_up(worker, slot);
    else
        release_slot(worker, slot);
    return now_ns;
}

/* The back end that carries out the slot's request while the thread waits; NULL if it is queued. */
HOT const struct backend_ops *performer_of(const struct slot *slot)
{
    const struct lane *lane = slot->lane;

    if (lane->backend->perform)
        return lane->backend;
    return RARELY(lane->blocking_ops >> slot->work.request.op & 1) ? &backend_sync : NULL;
}

HOT uint64_t perform(struct worker *worker, struct slot *slot)
{
    if (RARELY(slot->work.op == PAUSE))
        return pause_chain(worker, slot);

    const struct lane *lane = slot->lane;
    int32_t result =
        worker->plan->lane_count > 1 ? backend_use_priority(lane->target->file.priority) : 0;

    worker_publish(worker);
    slot_show_op(slot, slot->work.op);
    atomic_store_explicit(&slot->submitted_ns, worker_now_ns(worker), memory_order_release);
    if (result == 0)
        result = lane->backend->plain_system_calls && !worker->clock &&
                         slot->work.request.op <= OP_WRITE && !slot->work.request.is_durable
                     ? transfer(&slot->work.request)
                     : performer_of(slot)->perform(&slot->work.request);

    struct moment moment = moment_of_return(worker, worker_now_ns(worker));
    complete(worker, slot, result, &moment);
    return moment.now_ns;
}

HOT void stage(struct worker *worker, struct slot *slot)
{
    worker->backend->stage(worker->queue, &slot->work.request);
    slot_show_op(slot, slot->work.op);
    slot->next = worker->staged;
    worker->staged = slot;
    worker->in_flight++;
}

/* Stages up to a batch, or performs one request. Returns when the next could be issued: 0 for now,
 * TIME_NEVER if only a completion can tell. */
HOT uint64_t issue(struct worker *worker, uint64_t *now_ns)
{
    for (uint32_t room = worker->batcher.size;;) {
        uint64_t due_ns = find_due(worker, *now_ns);

        if (due_ns > 0 || room == 0)
            return due_ns;

        struct slot *slot = take_slot(worker, *now_ns);
        if (RARELY(!slot))
            continue;
        if (performer_of(slot)) {
            /* A flush must not overtake the writes of a batch that is still forming. */
            if (RARELY(worker->staged && slot->lane->blocking_ops))
                push_follow_up(worker, slot);
            else
                *now_ns = perform(worker, slot);
            return 0;
        }
        if (RARELY(slot->lane->holds_back) && hold_back(slot->lane, slot))
            continue;
        stage(worker, slot);
        room--;
    }
}

/* A thread with one plain lane has nothing to choose, and every request is queued at once. */
static bool queues_plainly(const struct worker *worker)
{
    const struct lane *lane = worker->lanes;

    return worker->plan->lane_count == 1 && worker->groups->lane && lane->plain &&
           !lane->backend->perform && !lane->blocking_ops && !lane->holds_back;
}

/* What `issue` comes to for such a thread. */
HOT uint64_t issue_plainly(struct worker *worker)
{
    struct group *group = worker->groups;
    struct block_lane *lane = group->lane->inlined;
    struct slot *slot = group->idle;

    for (uint32_t room = worker->batcher.size; slot && room > 0; room--) {
        struct slot *next = slot->next;

        block_next_plain(lane, &slot->work);
        stage(worker, slot);
        slot = next;
    }
    group->idle = slot;
    worker->ready_count = slot != NULL;
    return slot ? 0 : TIME_NEVER;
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
    struct wakeup *wakeup = &worker->control->workers_wakeup;
    uint32_t seen = wakeup_read(wakeup);

    when_ns = min_u64(when_ns, atomic_load(&worker->control->stop_ns));
    if (worker->clock)
        worker->clock->sleep_until(when_ns);
    else
        wakeup_sleep_until(wakeup, seen, when_ns);
}

/* With nothing in flight. Returns the time, which may still be before `due_ns`. */
static uint64_t idle_until(struct worker *worker, uint64_t due_ns)
{
    uint64_t began_ns = worker_now_ns(worker);
    uint64_t now_ns = began_ns;
    uint64_t wake_ns = due_ns == TIME_NEVER ? due_ns : due_ns - worker->wake_early_ns;

    if (now_ns < wake_ns) {
        worker->waits.throttle_sleeps += due_ns != TIME_NEVER;
        worker_publish(worker);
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

    error_note_system(&err, errnum, "%s failed", worker->backend->name);
    control_fail(worker->control, &err, false, worker_now_ns(worker));
}

/* Keeps the depth to what the storage saw. Cached requests that the call at `called_ns` both took
 * and finished were carried out one after another, as a lane's serial operations always are. */
static void discount_queueing(struct worker *worker, int count, uint64_t called_ns, uint64_t now_ns)
{
    for (int i = 0; i < count; i++) {
        const struct slot *slot = &worker->slots[worker->completions[i].slot];
        struct lane *lane = slot->lane;
        uint64_t submitted_ns = atomic_load_explicit(&slot->submitted_ns, memory_order_relaxed);

        if ((submitted_ns == called_ns && lane->target->cached) ||
            (lane->serial_ops >> slot->work.request.op & 1)) {
            lane->meter.queued_ns += (double)(int64_t)window_overlap_ns(
                target_window(worker->control, lane->target), submitted_ns, lane->serial_until_ns);
            lane->serial_until_ns = now_ns;
        }
    }
}

/* The same at once, for a whole batch on the thread's only target. */
static void discount_batch(struct worker *worker, uint32_t count, uint64_t called_ns,
                           uint64_t now_ns)
{
    struct lane *lane = worker->lanes;

    lane->meter.queued_ns +=
        (count - 1) * (double)(int64_t)window_overlap_ns(
                          target_window(worker->control, lane->target), called_ns, now_ns);
    lane->serial_until_ns = now_ns;
}

static void note_latencies(struct worker *worker, int count, uint64_t now_ns)
{
    for (int i = 0; i < count; i++) {
        const struct slot *slot = &worker->slots[worker->completions[i].slot];

        batcher_note_completion(
            &worker->batcher, slot->work.request.op,
            now_ns - atomic_load_explicit(&slot->submitted_ns, memory_order_relaxed));
    }
}

/* The whole part of the logarithm of a number above 0. */
HOT unsigned queue_class(uint32_t number)
{
    return (unsigned)min_u64(31U ^ (unsigned)__builtin_clz(number), QUEUE_CLASSES - 1);
}

/* Submits what is staged and records what is done. Returns their number, or a negated errno. */
HOT int exchange(struct worker *worker, uint64_t wait_ns, uint64_t *now_ns)
{
    uint64_t began_ns = *now_ns, submitted_ns = 0;
    uint32_t staged = 0;
    uint32_t most = wait_ns > 0 ? worker->completion_limit : worker->lookaside_limit;

    if (worker->staged) {
        /* Without a wait, what comes back at once is what the call carried out itself. */
        wait_ns = worker->batches_cached && worker->staged->next ? 0 : wait_ns;
        submitted_ns = worker_now_ns(worker);
        for (struct slot *slot = worker->staged; slot; slot = slot->next, staged++)
            atomic_store_explicit(&slot->submitted_ns, submitted_ns, memory_order_relaxed);
        worker->staged = NULL;
        worker->waits.submissions++;
        worker->queue_use.depths[queue_class(worker->in_flight)] += staged;
        worker->queue_use.submitted[queue_class(2 * staged - 1)]++;
    }
    worker_publish(worker);

    int count = worker->backend->exchange(worker->queue, wait_ns, worker->completions, most);
    struct moment moment = moment_of_return(worker, worker_now_ns(worker));
    *now_ns = moment.now_ns;
    if (RARELY(count < 0)) {
        fail_backend(worker, -count);
        return count;
    }
    worker->in_flight -= (uint32_t)count;
    if (count > 0)
        worker->queue_use.collected[queue_class(2 * (uint32_t)count - 1)]++;
    if (worker->batches_cached && worker->plan->lane_count == 1 && worker->in_flight == 0 &&
        staged > 0 && staged == (uint32_t)count)
        discount_batch(worker, staged, submitted_ns, moment.now_ns);
    else if (worker->may_queue)
        discount_queueing(worker, count, submitted_ns, moment.now_ns);
    if (worker->batcher.most > 1) {
        if (staged > 0 && wait_ns == 0)
            batcher_note_turn(&worker->batcher, staged, moment.now_ns - began_ns);
        note_latencies(worker, count, moment.now_ns);
    }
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

/* Follow-ups do not wait for this, since their chains are being timed. */
static void drain_to_refill(struct worker *worker, uint64_t *now_ns)
{
    while (worker->in_flight > worker->plan->refill_at && !worker->follow_ups &&
           *now_ns < stop_ns(worker))
        exchange(worker, TIME_NEVER, now_ns);
}

/* Before a system call that the thread makes itself. `last_ns` is when the last one returned. */
HOT uint64_t begin_call(struct worker *worker, struct slot *slot, uint64_t last_ns)
{
    worker_publish(worker);
    slot_show_op(slot, slot->work.op);

    uint64_t submitted_ns = stopwatch_start(&worker->stopwatch, last_ns);
    atomic_store_explicit(&slot->submitted_ns, submitted_ns, memory_order_release);
    return submitted_ns;
}

/* The kernel answers a queued read from the page cache inside the call that submits it, so the
 * queue then adds nothing but its cost. This asks the cache directly, until a read does not get all
 * of its bytes. That one goes to the queue, and keeps its starting time, since the attempt may have
 * begun to fetch it. With nothing in flight. Returns the time. */
__attribute__((noinline)) static uint64_t read_from_cache(struct worker *worker, uint64_t now_ns)
{
    struct slot *slot = take_slot(worker, now_ns);

    for (;; block_next_plain(slot->lane->inlined, &slot->work)) {
        uint64_t submitted_ns = begin_call(worker, slot, now_ns);
        int32_t result = transfer_if_cached(&slot->work.request);

        if (RARELY(result != (int64_t)slot->work.request.bytes))
            break;
        now_ns = stopwatch_stop(&worker->stopwatch, submitted_ns);

        struct moment moment = moment_of_return(worker, now_ns);
        request_complete(worker, slot, result, &moment);
        worker->unqueued_reads = true;
        if (RARELY(now_ns >= stop_ns(worker))) {
            release_slot(worker, slot);
            return stopwatch_catch_up(now_ns);
        }
    }
    stopwatch_catch_up(atomic_load(&slot->submitted_ns));
    worker_take_meters(worker);
    worker->backend->stage(worker->queue, &slot->work.request);
    worker->in_flight++;
    exchange(worker, 0, &now_ns);
    return now_ns;
}

static void run_any(struct worker *worker, uint64_t now_ns)
{
    struct outcome_waits *waits = &worker->waits;
    bool is_plain = queues_plainly(worker), asks_cache = is_plain && worker->plan->asks_cache;
    uint32_t answered_at_once = 0;

    for (uint32_t i = 0; is_plain && i < worker->slot_count; i++)
        slot_enter_lane(&worker->slots[i], worker->lanes);
    while (now_ns < stop_ns(worker)) {
        uint64_t due_ns = is_plain ? issue_plainly(worker) : issue(worker, &now_ns);

        if (worker->in_flight == 0) {
            if (due_ns > 0)
                now_ns = idle_until(worker, due_ns);
        } else if (due_ns == 0 || due_ns == TIME_NEVER) {
            int count = exchange(worker, due_ns, &now_ns);

            if (due_ns == TIME_NEVER)
                waits->completion_waits++;
            else
                waits->lookaside_completions[min_u64((uint64_t)count, LOOKASIDE_CLASSES - 1)]++;
            if (RARELY(worker->plan->refill_at > 0) && due_ns == TIME_NEVER)
                drain_to_refill(worker, &now_ns);
            if (!asks_cache || worker->in_flight > 0)
                answered_at_once = 0;
            else if (++answered_at_once % CACHE_STREAK == 0 && now_ns < stop_ns(worker))
                now_ns = read_from_cache(worker, now_ns);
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

    return worker->plan->lane_count == 1 && lane->backend->plain_system_calls && lane->plain &&
           !workload_has(lane->target->workload, OPS_TRIMMING) && !worker->clock;
}

__attribute__((noinline)) static void run_alone(struct worker *worker, uint64_t now_ns)
{
    struct slot *slot = worker->slots;

    slot_enter_lane(slot, worker->lanes);
    while (now_ns < stop_ns(worker)) {
        block_next_plain(slot->lane->inlined, &slot->work);

        uint64_t submitted_ns = begin_call(worker, slot, now_ns);
        int32_t result = transfer(&slot->work.request);

        now_ns = stopwatch_stop(&worker->stopwatch, submitted_ns);

        struct moment moment = moment_of_return(worker, now_ns);
        request_complete(worker, slot, result, &moment);
    }
}

/* The same for scenarios that nothing holds back. */
static bool is_alone_with_files(const struct worker *worker)
{
    const struct target_plan *target = worker->lanes->target;

    return worker->plan->lane_count == 1 && worker->lanes->backend->plain_file_calls &&
           target_plan_runs_freely(target) && workload_has(target->workload, OPS_SCENARIO) &&
           !worker->clock;
}

/* A scenario that the stop finds under way is left to the drain. Not inline, so that it takes no
 * registers from the loops of block I/O. */
__attribute__((noinline)) static void run_alone_with_files(struct worker *worker, uint64_t now_ns)
{
    struct slot *slot = worker->slots;

    while (now_ns < stop_ns(worker)) {
        if (!slot->follows_up && request_prepare(worker, worker->lanes, slot, now_ns) != NEXT_READY)
            return;
        worker_publish(worker);
        slot_show_op(slot, slot->work.op);

        uint64_t submitted_ns = stopwatch_start(&worker->stopwatch, now_ns);
        int32_t result = 0;
        if (RARELY(slot->work.op == PAUSE)) {
            now_ns = sit_out_pause(worker, slot, submitted_ns);
        } else {
            atomic_store_explicit(&slot->submitted_ns, submitted_ns, memory_order_release);
            result = file_call_perform(slot->work.request.call);
            now_ns = stopwatch_stop(&worker->stopwatch, submitted_ns);
        }

        struct moment moment = moment_of_return(worker, now_ns);
        if (RARELY(!moment.counted || slot->work.op >= UNTIMED))
            request_complete_by_kind(worker, slot, submitted_ns, result, &moment);
        else
            request_complete_call(worker, slot, submitted_ns, result, &moment);
    }
    stopwatch_catch_up(now_ns);
    if (slot->follows_up)
        push_follow_up(worker, slot);
}

/* A request that was due, but not issued, could not have started before its lane had a free slot.
 */
static void note_free_slots(struct worker *worker)
{
    uint64_t now_ns = worker_now_ns(worker);
    const struct group *group = worker->first_ready;

    for (uint32_t left = worker->ready_count; left > 0; left--, group = group->next)
        if (group->lane && group->lane->unblocked_ns == 0)
            group->lane->unblocked_ns = now_ns;
}

/* What has been begun is finished, unless the run is abandoned. */
static void issue_follow_ups(struct worker *worker)
{
    while (worker->follow_ups) {
        struct slot *slot = take_slot(worker, 0);

        if (atomic_load(&worker->control->abandon)) {
            struct moment moment = moment_at(worker->control, worker_now_ns(worker));

            moment.counted = false;
            atomic_store(&slot->submitted_ns, moment.now_ns);
            complete(worker, slot, -ECANCELED, &moment);
        } else if (performer_of(slot)) {
            perform(worker, slot);
        } else {
            stage(worker, slot);
        }
    }
}

static void drain(struct worker *worker)
{
    bool cancelled = false;
    uint64_t now_ns = worker_now_ns(worker);

    worker_take_meters(worker);
    note_free_slots(worker);
    do {
        issue_follow_ups(worker);
        note_free_slots(worker);
        if (worker->in_flight == 0)
            break;
        if (!cancelled && worker->backend->cancel && atomic_load(&worker->control->abandon)) {
            worker->backend->cancel(worker->queue);
            cancelled = true;
        }
    } while (exchange(worker, TIME_NEVER, &now_ns) >= 0);
    for (struct slot *slot = worker->slots; slot < worker->slots + worker->slot_count; slot++)
        request_tidy(worker, slot);
    for (struct lane *lane = worker->lanes; lane < worker->lanes + worker->plan->lane_count; lane++)
        if (!lane->progress || !atomic_load(&lane->progress->finished))
            upkeep_flush_at_end(worker, lane, worker->slots);
    worker_publish(worker);
}

void worker_run(struct worker *worker, uint64_t origin_ns)
{
    uint64_t now_ns;

    worker->wake_early_ns = worker->engine_plan->may_spin ? FIRST_EARLY_NS : 0;
    for (struct lane *lane = worker->lanes; lane < worker->lanes + worker->plan->lane_count;
         lane++) {
        uint64_t own_origin_ns = add_capped(origin_ns, lane->target->delay_ns);

        if (lane->shared_pacer)
            shared_pacer_join(lane->shared_pacer, &lane->pacer, own_origin_ns);
        else
            pacer_start(&lane->pacer, own_origin_ns);
    }
    request_schedule_groups(worker, origin_ns);
    while ((now_ns = worker_now_ns(worker)) < min_u64(origin_ns, stop_ns(worker)))
        sleep_until(worker, origin_ns);
    if (is_alone(worker))
        run_alone(worker, now_ns);
    else if (is_alone_with_files(worker))
        run_alone_with_files(worker, now_ns);
    else
        run_any(worker, now_ns);
    drain(worker);
}
