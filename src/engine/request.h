/* The life of a piece of work: asking the lane's kind for it, timing it against the target's
 * window, and acting on how it ended. The plain path is inline, for the worker's loop. On the
 * worker's thread, unless stated. */
#pragma once
#include "engine/outage.h"
#include "engine/window.h"
#include "workload/block/block.h"

/* When the last stretch of the window begins, for a target with a Rate. */
uint64_t window_checkpoint_ns(struct window window, const struct pace *pace);

/* A time in the run's window, which is read once for completions that were collected together. */
struct moment {
    uint64_t now_ns;
    uint64_t start_ns;
    bool counted;
};

HOT struct moment moment_at(const struct control *control, uint64_t now_ns)
{
    struct window window = run_window(control);

    return (struct moment){ now_ns, window.start_ns, window_holds(window, now_ns) };
}

/* Before the load begins: gives each group of slots the times and the throttle of its targets. */
void request_schedule_groups(struct worker *worker, uint64_t origin_ns);

enum next request_prepare_by_kind(struct worker *worker, struct slot *slot, uint64_t now_ns);

HOT void slot_enter_lane(struct slot *slot, struct lane *lane)
{
    slot->lane = lane;
    atomic_store_explicit(&slot->lane_number, lane->number, memory_order_relaxed);
    slot->work.request.file = &lane->file;
    slot->work.request.file_number = lane->number;
}

/* Puts the lane's next request in the slot. After NEXT_LATER the slot's group knows when. */
HOT enum next request_prepare(struct worker *worker, struct lane *lane, struct slot *slot,
                              uint64_t now_ns)
{
    slot_enter_lane(slot, lane);
    if (!lane->plain)
        return request_prepare_by_kind(worker, slot, now_ns);
    block_next_plain(lane->inlined, &slot->work);
    return NEXT_READY;
}

/* The same for a slot that serves only this lane, and so knows it after its first request. */
HOT enum next request_prepare_own(struct worker *worker, struct lane *lane, struct slot *slot,
                                  uint64_t now_ns)
{
    if (RARELY(!lane->plain || !slot->lane))
        return request_prepare(worker, lane, slot, now_ns);
    block_next_plain(lane->inlined, &slot->work);
    return NEXT_READY;
}

/* For a request that has failed, never came back, or ended outside the window: notes what part of
 * it lay in the window, and its latency and its chain's if the window's end cut it off. `now_ns` is
 * when it ended, or was last seen out. From the thread that has the meters. */
void request_count_outside(const struct worker *worker, const struct slot *slot,
                           uint64_t submitted_ns, uint64_t now_ns);

/* The same for a plain lane's request that has succeeded outside the window. */
void request_count_unmeasured(const struct worker *worker, const struct slot *slot,
                              uint64_t submitted_ns, uint64_t now_ns);

HOT void meter_keep_up(struct meter *meter, uint64_t elapsed_ns)
{
    if (RARELY(elapsed_ns >= meter->recent_until_ns))
        meter_roll(meter, elapsed_ns);
}

/* For a request that ended `elapsed_ns` into its window. */
HOT void request_count(struct meter *meter, uint32_t op, uint64_t service_ns, uint64_t bytes,
                       uint64_t elapsed_ns)
{
    meter_keep_up(meter, elapsed_ns);
    if (RARELY(service_ns > elapsed_ns))
        meter->before_window_ns += (double)(service_ns - elapsed_ns);
    gauge_add(&meter->gauges[op], TIMING_SERVICE, service_ns, bytes);
}

/* Lets go of what the slot's work holds, after a failure or the stop has cut that short. */
void request_tidy(struct worker *worker, struct slot *slot);

bool request_complete_by_kind(struct worker *worker, struct slot *slot, uint64_t submitted_ns,
                              int32_t result, const struct moment *moment);

/* The same, but quicker, for a timed call of a scenario that has ended within the window, on a
 * target that has no pace, window or policy on errors of its own. */
void request_complete_call(struct worker *worker, struct slot *slot, uint64_t submitted_ns,
                           int32_t result, const struct moment *moment);

/* Counts the completion. True if the slot now holds a follow-up, which is to be issued next. */
HOT bool request_complete(struct worker *worker, struct slot *slot, int32_t result,
                          const struct moment *moment)
{
    uint64_t submitted_ns = atomic_load_explicit(&slot->submitted_ns, memory_order_relaxed);
    uint64_t service_ns = moment->now_ns - submitted_ns;
    const struct work *work = &slot->work;

    if (RARELY(!slot->lane->plain || result != (int64_t)work->request.bytes))
        return request_complete_by_kind(worker, slot, submitted_ns, result, moment);
    outage_note_answer(slot->lane, moment->now_ns);
    atomic_store_explicit(&slot->submitted_ns, 0, memory_order_release);
    worker->own_completed++;
    worker->own_latency_ns += service_ns;
    if (RARELY(!moment->counted))
        request_count_unmeasured(worker, slot, submitted_ns, moment->now_ns);
    else
        request_count(&slot->lane->meter, work->op, service_ns, work->request.bytes,
                      moment->now_ns - moment->start_ns);
    return false;
}
