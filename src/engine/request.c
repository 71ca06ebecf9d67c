#include "engine/request.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool issued_all(const struct lane *lane)
{
    return lane->target->read_back ? lane->exhausted
                                   : workload_passes_left(&lane->target->workload) == 0;
}

/* A target that ends by itself has finished when nothing is left to issue and nothing is open. The
 * last such target closes the window. */
static void close_request(struct worker *worker, struct lane *lane)
{
    struct control *control = worker->control;

    if (!lane->progress || atomic_fetch_sub(&lane->progress->open_requests, 1) > 1)
        return;
    /* Another thread opens its request before it takes from the passes, so look again after. */
    if (!issued_all(lane) || atomic_load(&lane->progress->open_requests) > 0)
        return;
    if (atomic_exchange(&lane->progress->finished, true))
        return;
    atomic_store(&lane->progress->finished_ns, worker_now_ns(worker) + 1);
    if (atomic_fetch_sub(&control->unfinished_targets, 1) > 1)
        return;

    /* Not the time of this completion: if the thread was held up since, others have counted later
     * ones, and the window must hold them all. */
    uint64_t now_ns = worker_now_ns(worker);
    control_shorten(control, now_ns + 1, add_capped(now_ns, atomic_load(&control->cooldown_ns)));
}

static bool next_read_back(struct worker *worker, struct lane *lane, struct access *access)
{
    size_t bytes = ledger_next_written(lane->target->ledger, &lane->read_back_offset,
                                       lane->target->workload.block_bytes);

    *access = (struct access){ OP_READ, (uint32_t)bytes, lane->read_back_offset };
    lane->read_back_offset += bytes;
    atomic_store(&worker->read_back_bytes,
                 lane->read_back_offset - lane->target->ledger->start_offset);
    return bytes > 0;
}

static void take_turn(const struct control *control, struct lane *lane, struct slot *slot,
                      uint64_t now_ns)
{
    uint64_t end_ns = atomic_load_explicit(&control->end_ns, memory_order_relaxed);

    slot->due_ns = lane->pacer.due_ns;
    pacer_take(&lane->pacer, now_ns, slot->request.bytes);
    if (lane->meter.open_loop && moment_at(control, slot->due_ns).counted) {
        lane->meter.due++;
        lane->meter.issued_late += now_ns >= end_ns;
    }
}

bool request_prepare_special(struct worker *worker, struct lane *lane, struct slot *slot,
                             uint64_t now_ns)
{
    const struct target_plan *target = lane->target;
    struct access access;

    if (lane->progress)
        atomic_fetch_add(&lane->progress->open_requests, 1);
    if (target->read_back ? !next_read_back(worker, lane, &access)
                          : !stream_next(&lane->stream, &slot->cursor, &access)) {
        lane->exhausted = true;
        close_request(worker, lane);
        return false;
    }
    request_describe(lane, slot, &access);
    if (target->ledger && access.op == OP_WRITE)
        ledger_begin_write(target->ledger, slot->buffer, access.offset, access.bytes);
    else if (target->ledger)
        slot->read_token = ledger_begin_read(target->ledger, access.offset, access.bytes);
    if (target->pace.kind != PACE_NONE)
        take_turn(worker->control, lane, slot, now_ns);
    return true;
}

uint64_t request_checkpoint_ns(const struct control *control, const struct lane *lane)
{
    const struct pace *pace = &lane->pacer.pace;
    uint64_t start_ns = atomic_load_explicit(&control->start_ns, memory_order_relaxed);
    uint64_t end_ns = atomic_load_explicit(&control->end_ns, memory_order_relaxed);
    uint64_t stretch_ns = outcome_last_stretch_ns(
        end_ns - min_u64(start_ns, end_ns), pace->kind == PACE_PERIODIC ? pace->period_ns : 0);

    return end_ns - min_u64(stretch_ns, end_ns);
}

static void count_late(struct meter *meter, enum operation op, uint64_t submitted_ns,
                       uint64_t due_ns, uint64_t end_ns, uint64_t now_ns)
{
    if (submitted_ns < end_ns)
        latencies_add(&meter->late_service[op], now_ns - submitted_ns, 1);
    if (meter->open_loop && due_ns < end_ns)
        latencies_add(&meter->late_response[op], now_ns - due_ns, 1);
}

void request_count_outside(const struct worker *worker, const struct slot *slot,
                           uint64_t submitted_ns, uint64_t now_ns)
{
    struct meter *meter = &slot->lane->meter;
    uint64_t start_ns = atomic_load_explicit(&worker->control->start_ns, memory_order_relaxed);
    uint64_t end_ns = atomic_load_explicit(&worker->control->end_ns, memory_order_relaxed);

    meter->uncounted_ns += (double)within_window_ns(worker->control, submitted_ns, now_ns);
    if (now_ns < end_ns || end_ns <= start_ns)
        return;
    count_late(meter, slot->request.op, submitted_ns, slot->due_ns, end_ns, now_ns);
    if (slot->request.op == OP_FLUSH)
        count_late(meter, OP_COMMIT, slot->commit.submitted_ns, slot->commit.due_ns, end_ns,
                   now_ns);
    if (submitted_ns < end_ns && meter->first_late_ns == 0)
        meter->first_late_ns = max_u64(now_ns - end_ns, 1);
}

static const char *remedy(const struct io_request *request, int32_t result)
{
    if (result == 0 && request->op == OP_READ)
        return " (the target is now shorter than at the start)";
    if (result == -EOPNOTSUPP && request->op == OP_TRIM)
        return " (the target cannot trim)";
    if (result == -EIO && request->file->mapping)
        return " (SIGBUS: the file shrank, the disk is full, or the storage failed)";
    if (result == -EINVAL && request->op <= OP_WRITE)
        return " (direct I/O needs sizes and offsets that are multiples of the sector size)";
    return "";
}

static void fail_request(struct worker *worker, const struct slot *slot, int32_t result)
{
    const struct io_request *request = &slot->request;
    const char *path = slot->lane->target->path;
    char buffer[128];
    const char *cause =
        result < 0 ? strerror_r(-result, buffer, sizeof buffer) : "0 bytes were transferred";
    struct error err;

    slot->lane->meter.errors[request->op]++;
    if (request->op == OP_FLUSH)
        error_note(&err, STATUS_FAILED,
                   "%s: flush after the write at offset %" PRIu64 " failed: %s", path,
                   request->offset, cause);
    else
        error_note(&err, STATUS_FAILED,
                   "%s: %s of %" PRIu32 " bytes at offset %" PRIu64 " failed: %s%s", path,
                   operations[request->op].name, request->bytes, request->offset, cause,
                   remedy(request, result));
    control_fail(worker->control, &err, false, worker_now_ns(worker));
}

static void fail_verification(struct worker *worker, struct lane *lane,
                              const struct verify_result *found)
{
    struct error err;

    if (found->kind == MISMATCH_MISPLACED)
        error_note(&err, STATUS_FAILED, "misplaced block (it was written for offset %" PRIu64 ")",
                   found->stamped_offset);
    else if (found->kind == MISMATCH_STALE)
        error_note(&err, STATUS_FAILED, "stale block (it holds older data: a write was lost)");
    else
        error_note(&err, STATUS_FAILED, "corrupt block (its checksum is wrong)");
    error_note(&err, STATUS_FAILED, "%s: verification failed at offset %" PRIu64 ": %s",
               lane->target->path, found->offset, err.text);
    lane->meter.errors[OP_READ]++;
    control_fail(worker->control, &err, false, worker_now_ns(worker));
}

/* False on a mismatch. */
static bool verify(struct worker *worker, const struct slot *slot, int32_t result)
{
    const struct io_request *request = &slot->request;
    const struct ledger *ledger = slot->lane->target->ledger;
    bool whole = result == (int64_t)request->bytes;

    if (request->op == OP_WRITE)
        ledger_end_write(ledger, request->buffer, request->offset, request->bytes, whole);
    if (request->op != OP_READ || !whole)
        return true;

    struct verify_result found =
        ledger_end_read(ledger, request->buffer, request->offset, request->bytes, slot->read_token);
    slot->lane->meter.verified_bytes += found.verified_bytes;
    if (found.kind != MISMATCH_NONE)
        fail_verification(worker, slot->lane, &found);
    return found.kind == MISMATCH_NONE;
}

/* False if the request is not to be counted. */
static bool succeeded(struct worker *worker, const struct slot *slot, int32_t result)
{
    struct lane *lane = slot->lane;
    bool moves_data = slot->request.op <= OP_WRITE;
    bool cut_short = moves_data && result > 0 && result < (int64_t)slot->request.bytes;
    struct error err;

    if (lane->target->ledger && !verify(worker, slot, result))
        return false;
    if ((result == -ECANCELED || result == -EINTR) && atomic_load(&worker->control->abandon))
        return false;
    if (result < 0 || (result == 0 && moves_data)) {
        fail_request(worker, slot, result);
        return false;
    }
    if (cut_short && lane->target->read_back) {
        error_note(&err, STATUS_FAILED,
                   "%s: verification failed at offset %" PRIu64
                   ": what was written there cannot be read back",
                   lane->target->path, slot->request.offset + (uint64_t)result);
        control_fail(worker->control, &err, false, worker_now_ns(worker));
    }
    lane->meter.short_transfers += cut_short;
    return true;
}

static void count_commit(struct meter *meter, const struct slot *slot, uint64_t now_ns)
{
    gauge_add(&meter->service[OP_COMMIT], now_ns - slot->commit.submitted_ns, slot->commit.bytes);
    if (meter->open_loop)
        gauge_add(&meter->response[OP_COMMIT], now_ns - slot->commit.due_ns, slot->commit.bytes);
}

/* Puts a flush in the slot of the write that has completed, if one is owed. The write's user, and
 * its place in the passes, stay taken until the flush is done. */
static bool follow_with_flush(struct lane *lane, struct slot *slot, uint64_t submitted_ns,
                              uint64_t bytes, uint64_t now_ns)
{
    if (!lane->target->flush_every)
        return false;
    lane->unflushed_bytes += bytes;
    lane->slowest_service_ns = max_u64(lane->slowest_service_ns, now_ns - submitted_ns);
    if (lane->meter.open_loop)
        lane->slowest_response_ns = max_u64(lane->slowest_response_ns, now_ns - slot->due_ns);
    if (++lane->unflushed_writes < lane->target->flush_every)
        return false;
    slot->commit.submitted_ns = now_ns - lane->slowest_service_ns;
    slot->commit.due_ns = now_ns - lane->slowest_response_ns;
    slot->commit.bytes = lane->unflushed_bytes;
    lane->unflushed_writes = 0;
    lane->unflushed_bytes = lane->slowest_service_ns = lane->slowest_response_ns = 0;
    slot->request.op = OP_FLUSH;
    slot->request.bytes = 0;
    slot->due_ns = now_ns;
    return true;
}

bool request_complete_special(struct worker *worker, struct slot *slot, uint64_t submitted_ns,
                              int32_t result, const struct moment *moment)
{
    struct lane *lane = slot->lane;
    enum operation op = slot->request.op;

    if (!succeeded(worker, slot, result)) {
        request_count_outside(worker, slot, submitted_ns, moment->now_ns);
        return false;
    }

    uint64_t bytes = op == OP_TRIM ? slot->request.bytes : (uint64_t)result;
    request_count(worker, slot, submitted_ns, bytes, moment);
    if (lane->meter.open_loop && moment->counted)
        gauge_add(&lane->meter.response[op], moment->now_ns - slot->due_ns, bytes);
    if (lane->meter.open_loop && op != OP_FLUSH) {
        uint64_t checkpoint_ns = request_checkpoint_ns(worker->control, lane);

        lane->meter.queued_earlier +=
            slot->due_ns < checkpoint_ns && moment->now_ns >= checkpoint_ns;
    }

    if (op == OP_FLUSH && moment->counted)
        count_commit(&lane->meter, slot, moment->now_ns);
    if (op == OP_WRITE && follow_with_flush(lane, slot, submitted_ns, bytes, moment->now_ns))
        return true;
    if (lane->pacer.pace.kind == PACE_USERS)
        pacer_user_done(&lane->pacer, moment->now_ns);
    close_request(worker, lane);
    return false;
}
