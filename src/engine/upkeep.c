#include "engine/upkeep.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/units.h"
#include "engine/outage.h"
#include "target/identity.h"
#include "workload/journal_feed.h"

#define LARGEST_FOLIO_BYTES (2 * MIB)
enum { MOST_PIECES = 1024 };

static void begin_wait(struct worker *worker, const struct lane *lane, struct slot *slot)
{
    atomic_store(&slot->lane_number, lane->number);
    slot_show_op(slot, UNTIMED);
    worker_publish(worker);
    atomic_store(&slot->submitted_ns, worker_now_ns(worker));
}

static bool end_wait(struct worker *worker, const struct lane *lane, struct slot *slot, int errnum,
                     const char *action)
{
    worker_take_meters(worker);
    atomic_store(&slot->submitted_ns, 0);
    if (errnum == 0)
        return true;
    error_note_system(&worker->error, errnum, "%s: %s failed", lane->target->path, action);
    control_fail(worker->control, &worker->error, false, worker_now_ns(worker));
    return false;
}

/* A large cache is written in pieces, so that IoTimeout can tell it from a hung disk. The kernel
 * tells of a failed write only once, so no result may be ignored. */
static bool flush(struct worker *worker, struct lane *lane, struct slot *slot, bool load_goes_on)
{
    const unsigned fully =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    struct byte_range range = lane->target->workload->upkeep.range;
    uint64_t piece_bytes = max_u64((range.end - range.start) / MOST_PIECES, GIB);
    const struct journal_tap *journal = lane->target->workload->journal;
    uint64_t began_ns = worker_now_ns(worker),
             journaled = journal ? journal_feed_count(journal) : 0;
    int errnum = 0;

    begin_wait(worker, lane, slot);
    for (uint64_t at = range.start;
         lane->target->cached && errnum == 0 && range.end - at > piece_bytes; at += piece_bytes) {
        if (sync_file_range(lane->file.fd, (off_t)at, (off_t)piece_bytes, fully) != 0 &&
            errno != ENOSYS)
            errnum = errno;
        atomic_store(&slot->submitted_ns, worker_now_ns(worker));
    }
    if (errnum == 0 && TEMP_FAILURE_RETRY(fsync(lane->file.fd)) != 0)
        errnum = errno;
    worker_take_meters(worker);
    if (errnum == 0 && load_goes_on)
        outage_note_answer(lane, worker_now_ns(worker));

    bool flushed = end_wait(worker, lane, slot, errnum, "the flush of FlushAtEnd");
    uint64_t now_ns = worker_now_ns(worker);

    if (journal)
        journal_feed_add(journal,
                         (struct journal_record){ .kind = flushed ? RECORD_FLUSH : RECORD_FAILURE,
                                                  .after = journaled,
                                                  .at_ns = now_ns });
    if (now_ns > atomic_load(&worker->control->start_ns))
        lane->slowest_end_flush_ns = max_u64(lane->slowest_end_flush_ns, now_ns - began_ns);
    return flushed;
}

bool upkeep_between_passes(struct worker *worker, struct slot *slot)
{
    struct lane *lane = slot->lane;
    const struct upkeep *upkeep = &lane->target->workload->upkeep;

    if (upkeep->flushes_each_pass && !flush(worker, lane, slot, true))
        return false;
    if (!upkeep->evicts_each_pass)
        return true;
    begin_wait(worker, lane, slot);

    /* The kernel keeps a run of pages that is only partly in the range, so that is widened. */
    uint64_t start = round_down(upkeep->range.start, LARGEST_FOLIO_BYTES);
    uint64_t end = round_up(upkeep->range.end, LARGEST_FOLIO_BYTES);
    int errnum =
        posix_fadvise(lane->file.fd, (off_t)start, (off_t)(end - start), POSIX_FADV_DONTNEED);
    return end_wait(worker, lane, slot, errnum, "DropCache");
}

void upkeep_flush_at_end(struct worker *worker, struct lane *lane, struct slot *slot)
{
    uint64_t began_ns = worker_now_ns(worker);

    if (!lane->target->workload->upkeep.flushes_at_end || atomic_load(&worker->control->abandon))
        return;
    slot->lane = lane;
    slot->work.op = UNTIMED;
    if (!flush(worker, lane, slot, false))
        return;
    lane->flushed_ns = worker_now_ns(worker);
    lane->end_flush_ns = lane->flushed_ns - began_ns;
}

/* A file that cannot be examined gives a time that none has. */
static uint64_t modify_ns_of(const struct lane *lane)
{
    struct identity now;
    struct error ignored;

    return identity_of_fd(lane->file.fd, lane->target->path, &now, &ignored) ? now.modify_ns
                                                                             : TIME_NEVER;
}

static bool *joined_flag(const struct worker *worker, const struct lane *lane)
{
    return &worker->control->targets[worker->plan->lanes[lane->number].target].has_joined;
}

bool upkeep_join_writers(struct worker *worker, struct slot *slot)
{
    struct lane *lane = slot->lane;
    struct file_writers *writers = lane->target->writers;
    bool *joined = joined_flag(worker, lane);

    begin_wait(worker, lane, slot);
    pthread_mutex_lock(&writers->lock);
    lane->has_joined =
        writers->at_work > 0 || writers->has_consent || modify_ns_of(lane) == writers->modify_ns;
    writers->at_work += lane->has_joined && !*joined;
    *joined = lane->has_joined;
    pthread_mutex_unlock(&writers->lock);
    end_wait(worker, lane, slot, 0, NULL);
    if (lane->has_joined)
        return true;
    error_note(&worker->error, STATUS_FAILED,
               "%s was changed by something else while its target waited to start, so it is left "
               "as it is. To write it all the same, pass --overwrite %s",
               lane->target->path, lane->target->path);
    control_fail(worker->control, &worker->error, false, worker_now_ns(worker));
    return false;
}

void upkeep_leave_writers(struct worker *worker, const struct lane *lane, struct slot *slot)
{
    struct file_writers *writers = lane->target->writers;

    if (!writers)
        return;
    begin_wait(worker, lane, slot);
    pthread_mutex_lock(&writers->lock);
    if ((!lane->target->joins_writers || *joined_flag(worker, lane)) && --writers->at_work == 0)
        writers->modify_ns = modify_ns_of(lane);
    pthread_mutex_unlock(&writers->lock);
    end_wait(worker, lane, slot, 0, NULL);
}
