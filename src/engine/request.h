/* The life of one request: what it will be, and what its completion means. The common path is
 * inline, for the worker's loop; the rest is in request.c. Private to engine/. */
#pragma once
#include "engine/worker.h"

/* The control's window, read once for completions that were collected together. */
struct moment {
    uint64_t now_ns;
    uint64_t start_ns;
    bool counted;
};

HOT struct moment moment_at(const struct control *control, uint64_t now_ns)
{
    uint64_t start_ns = atomic_load_explicit(&control->start_ns, memory_order_relaxed);
    uint64_t end_ns = atomic_load_explicit(&control->end_ns, memory_order_relaxed);

    return (struct moment){ now_ns, start_ns, now_ns >= start_ns && now_ns < end_ns };
}

/* Returns false if that took no time to speak of. */
HOT bool request_describe(struct lane *lane, struct slot *slot, const struct access *access)
{
    struct io_request *request = &slot->request;

    slot->lane = lane;
    atomic_store_explicit(&slot->lane_number, lane->number, memory_order_relaxed);
    request->file = &lane->file;
    request->file_number = lane->number;
    request->op = access->op;
    request->bytes = access->bytes;
    request->offset = access->offset;
    request->buffer = slot->buffer;
    if (access->op != OP_WRITE)
        return false;
    if (lane->fixed_data) {
        request->buffer = lane->fixed_data;
        return false;
    }
    if (lane->target->content.kind == CONTENT_SOURCE) {
        request->buffer = payload_cut(&lane->payload, access->bytes);
        return false;
    }
    payload_fill(&lane->payload, slot->buffer, access->bytes, access->offset);
    return true;
}

bool request_prepare_special(struct worker *worker, struct lane *lane, struct slot *slot,
                             uint64_t now_ns);

/* Puts the lane's next request in the slot. False if the lane has none left. */
HOT bool request_prepare(struct worker *worker, struct lane *lane, struct slot *slot,
                         uint64_t now_ns)
{
    struct access access;

    if (!lane->plain)
        return request_prepare_special(worker, lane, slot, now_ns);
    stream_next(&lane->stream, NULL, &access);
    request_describe(lane, slot, &access);
    return true;
}

/* When the last stretch of the window begins, for a lane with a Rate. */
uint64_t request_checkpoint_ns(const struct control *control, const struct lane *lane);

/* For a request that the window's counts leave out: notes what part of it lay in the window, and
 * its latency if the window's end cut it off. `now_ns` is when it ended, or was last seen out. */
void request_count_outside(const struct worker *worker, const struct slot *slot,
                           uint64_t submitted_ns, uint64_t now_ns);

/* How much of a stretch of time lies in the window. */
HOT uint64_t within_window_ns(const struct control *control, uint64_t from_ns, uint64_t to_ns)
{
    from_ns = max_u64(from_ns, atomic_load_explicit(&control->start_ns, memory_order_relaxed));
    to_ns = min_u64(to_ns, atomic_load_explicit(&control->end_ns, memory_order_relaxed));
    return to_ns - min_u64(from_ns, to_ns);
}

HOT void request_count(struct worker *worker, struct slot *slot, uint64_t submitted_ns,
                       uint64_t bytes, const struct moment *moment)
{
    struct meter *meter = &slot->lane->meter;
    uint64_t service_ns = moment->now_ns - submitted_ns;
    uint64_t elapsed_ns = moment->now_ns - moment->start_ns;

    if (slot->request.op != OP_FLUSH) {
        worker->own_completed++;
        worker->own_latency_ns += service_ns;
    }
    if (RARELY(!moment->counted)) {
        request_count_outside(worker, slot, submitted_ns, moment->now_ns);
        return;
    }
    if (RARELY(elapsed_ns >= meter->recent_until_ns))
        meter_roll(meter, elapsed_ns);
    if (RARELY(service_ns > elapsed_ns))
        meter->before_window_ns += (double)(service_ns - elapsed_ns);
    gauge_add(&meter->service[slot->request.op], service_ns, bytes);
}

/* For lanes that are not plain. True if the slot now holds a flush, which is to be issued next. */
bool request_complete_special(struct worker *worker, struct slot *slot, uint64_t submitted_ns,
                              int32_t result, const struct moment *moment);

/* Records the completion. True if the slot now holds a flush. */
HOT bool request_complete(struct worker *worker, struct slot *slot, int32_t result,
                          const struct moment *moment)
{
    uint64_t submitted_ns = atomic_load_explicit(&slot->submitted_ns, memory_order_relaxed);

    atomic_store_explicit(&slot->submitted_ns, 0, memory_order_relaxed);
    if (RARELY(!slot->lane->plain || result != (int64_t)slot->request.bytes))
        return request_complete_special(worker, slot, submitted_ns, result, moment);
    request_count(worker, slot, submitted_ns, slot->request.bytes, moment);
    return false;
}
