#include "journal/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/region.h"
#include "base/thread.h"
#include "base/units.h"
#include "target/path.h"
#include "target/watchdog.h"

#define PAUSE_NS (10 * NS_PER_MS)
#define STALL_NS (5 * NS_PER_S)

enum { SLOT_COUNT = 1 << 19, MOST_LATE_IN_A_ROW = 10 };

struct known_target {
    uint64_t dev, ino;
    struct journal_tap tap;
    struct journal_target facts;
};

struct journal {
    char *name;
    uint64_t origin_ns;
    struct journal_feed feed;
    struct region slots;
    struct known_target *targets[JOURNAL_MOST_TARGETS]; /* each is set before its record is added */
    uint16_t target_count;
    bool has_warned;

    pthread_t thread;
    _Atomic bool dismissed;
    _Atomic uint64_t synced; /* records */
    _Atomic uint64_t rounds; /* a sign of life */
    _Atomic uint64_t worst_lag_ms;
    _Atomic bool is_too_slow;
    _Atomic int errnum;

    /* For how long the main thread has watched the same round. */
    uint64_t seen_rounds, looked_ns, stalled_ns;

    /* The thread's own. */
    int fd;
    unsigned late_in_a_row;
    struct journal_encoder encoder;
};

/* ---- The journal's thread ---- */

static bool write_frame(struct journal *journal)
{
    struct journal_encoder *encoder = &journal->encoder;
    const char *data = (const char *)encoder + offsetof(struct journal_encoder, frame);

    for (size_t bytes = journal_frame_close(encoder), done = 0; done < bytes;) {
        ssize_t put =
            pwrite(journal->fd, data + done, bytes - done, (off_t)(encoder->frame.position + done));

        if (put <= 0) {
            errno = put < 0 ? errno : ENOSPC;
            return false;
        }
        done += (size_t)put;
    }
    journal_frame_begin_next(encoder);
    return true;
}

static void note_lag(struct journal *journal, uint64_t lag_ms)
{
    struct journal_frame *frame = &journal->encoder.frame;

    frame->worst_lag_ms = max_u64(frame->worst_lag_ms, lag_ms);
    atomic_store(&journal->worst_lag_ms, frame->worst_lag_ms);
    journal->late_in_a_row = lag_ms > JOURNAL_PROMISE_MS ? journal->late_in_a_row + 1 : 0;
    if (journal->late_in_a_row >= MOST_LATE_IN_A_ROW)
        atomic_store(&journal->is_too_slow, true);
}

/* Saves the records that there are now. Sets errno on failure. */
static bool save_records(struct journal *journal)
{
    struct journal_encoder *encoder = &journal->encoder;
    uint64_t count = atomic_load(&journal->feed.added), oldest_ns = TIME_NEVER;
    struct journal_record record;

    encoder->frame.synced_bytes = encoder->frame.position;
    while (encoder->cursor.number < count && journal_feed_take(&journal->feed, &record)) {
        if (!journal_frame_has_room(encoder) && !write_frame(journal))
            return false;
        oldest_ns = min_u64(oldest_ns, record.at_ns);
        record.at_ns -= journal->origin_ns;
        journal_encode(encoder, &record,
                       record.kind == RECORD_TARGET ? &journal->targets[record.target]->facts
                                                    : NULL);
    }
    if (oldest_ns == TIME_NEVER)
        return true;
    if (!write_frame(journal) || fdatasync(journal->fd) != 0)
        return false;
    note_lag(journal, (clock_now_ns() - oldest_ns) / NS_PER_MS);
    atomic_store(&journal->synced, encoder->cursor.number);
    return true;
}

static void *keep_journal(void *context)
{
    struct journal *journal = context;

    pthread_setname_np(pthread_self(), "diskspd-journal");
    while (!atomic_load(&journal->dismissed)) {
        uint64_t began_ns = clock_now_ns();

        if (!save_records(journal)) {
            atomic_store(&journal->errnum, errno);
            break;
        }
        atomic_fetch_add(&journal->rounds, 1);
        clock_sleep_until(began_ns + PAUSE_NS);
    }
    return NULL;
}

/* ---- The main thread ---- */

static void free_journal(struct journal *journal)
{
    for (size_t i = 0; i < journal->target_count; i++)
        free(journal->targets[i]);
    close(journal->fd);
    region_unmap(&journal->slots);
    free(journal->name);
    free(journal);
}

struct journal *journal_start(int fd, const char *name, const struct journal_head *head,
                              struct error *err)
{
    struct journal *journal = memory_zeroed(1, sizeof *journal);
    int errnum =
        region_map(&journal->slots, SLOT_COUNT * sizeof *journal->feed.slots, 0) ? 0 : errno;

    journal->name = text_copy(name);
    journal->fd = fd;
    journal->origin_ns = clock_now_ns();
    journal->feed.slots = (void *)journal->slots.start;
    journal->feed.slot_count = SLOT_COUNT;
    journal->encoder.id = head->id;
    journal->encoder.frame.position = sizeof *head;
    if (errnum == 0)
        errnum = thread_start(&journal->thread, keep_journal, journal, 0, NULL);
    if (errnum == 0)
        return journal;
    error_note_system(err, errnum, "cannot start the journal %s", name);
    free_journal(journal);
    return NULL;
}

static void add_own_record(const struct journal_tap *tap, enum record_kind kind)
{
    journal_feed_add(tap, (struct journal_record){ .kind = (uint8_t)kind,
                                                   .after = journal_feed_count(tap),
                                                   .at_ns = clock_now_ns() });
}

static struct known_target *find_target(const struct journal *journal,
                                        const struct target_file *file)
{
    for (size_t i = 0; journal && i < journal->target_count; i++)
        if (journal->targets[i]->dev == file->dev && journal->targets[i]->ino == file->ino)
            return journal->targets[i];
    return NULL;
}

struct securing {
    const struct target_file *file;
    uint64_t timeout_ns;
    struct journal_target *facts; /* to be filled in, if the file is new to the journal */
};

/* A new file, and the folders that were made for it, could vanish in a cut through no fault of the
 * storage. */
static bool secure_file(void *context, struct error *err)
{
    const struct securing *securing = context;
    const struct target_file *file = securing->file;

    watchdog_attend(file->path, securing->timeout_ns);
    if (fsync(file->fd) != 0)
        return error_system(err, errno, "%s cannot be flushed, so no write to it would be durable",
                            file->path);
    if (!securing->facts)
        return true;

    char *path = path_canonical(file->path);

    *securing->facts =
        (struct journal_target){ rng_fresh_seed(), file->size_bytes, .is_device = file->is_device };
    snprintf(securing->facts->identity.text, sizeof securing->facts->identity.text, "%s",
             file->identity);
    snprintf(securing->facts->path, sizeof securing->facts->path, "%s", path);
    free(path);
    return file->is_device || path_sync_folders(securing->facts->path, file->fd, err);
}

static struct known_target *take_target(struct journal *journal, const struct target_file *file,
                                        uint64_t timeout_ns, bool (*stop_requested)(void),
                                        struct error *err)
{
    struct known_target *known = find_target(journal, file);
    struct journal_target facts;

    if (!known && journal->target_count == JOURNAL_MOST_TARGETS) {
        error_note(err, STATUS_BAD_INPUT, "a journal takes at most %d files and devices",
                   JOURNAL_MOST_TARGETS);
        return NULL;
    }
    if (!watchdog_run(secure_file, &(struct securing){ file, timeout_ns, known ? NULL : &facts },
                      &(struct watchdog_hooks){ .stop_requested = stop_requested }, err))
        return NULL;
    if (known)
        return known;
    known = journal->targets[journal->target_count] = memory_zeroed(1, sizeof *known);
    *known = (struct known_target){
        file->dev, file->ino, { &journal->feed, facts.key, journal->target_count++ }, facts
    };
    add_own_record(&known->tap, RECORD_TARGET);
    return known;
}

bool journal_attach(struct journal *journal, struct plan *plan, const struct plan_request *request,
                    bool (*stop_requested)(void), struct error *err)
{
    const struct span_spec *span = request->span;

    for (size_t i = 0; journal && i < span->target_count; i++) {
        const struct target_spec *target = &span->targets[i];
        struct block_workload *block = &plan->resources[i].block;

        if (!target_writes(target))
            continue;

        const struct known_target *known =
            take_target(journal, &request->files[i], span->io_timeout_ns, stop_requested, err);

        if (!known)
            return false;
        block->base.journal = &known->tap;
        block->write_flags = (uint8_t)((target_writes_through(target) ? WRITE_THROUGH : 0) |
                                       (target_is_direct(target) ? 0 : WRITE_CACHED) |
                                       (target->access.mapped ? WRITE_MAPPED : 0));
    }
    return journal_settle(journal, err);
}

void journal_note_flush(struct journal *journal, const struct target_file *file)
{
    const struct known_target *known = find_target(journal, file);

    if (known)
        add_own_record(&known->tap, RECORD_FLUSH);
}

/* A long gap between two looks counts for little: the whole process may have been stopped. */
static bool has_stalled(struct journal *journal)
{
    uint64_t now_ns = clock_now_ns(), rounds = atomic_load(&journal->rounds);

    journal->stalled_ns =
        rounds != journal->seen_rounds
            ? 0
            : journal->stalled_ns + min_u64(now_ns - journal->looked_ns, NS_PER_S);
    journal->seen_rounds = rounds;
    journal->looked_ns = now_ns;
    return journal->stalled_ns >= STALL_NS;
}

bool journal_keeps_up(struct journal *journal, struct error *err)
{
    if (!journal)
        return true;

    int errnum = atomic_load(&journal->errnum);
    uint64_t lag_ms = atomic_load(&journal->worst_lag_ms);
    const char *symptom = atomic_load(&journal->feed.overflowed) ? "its queue has overflowed"
                          : has_stalled(journal)                 ? "its storage does not answer"
                          : atomic_load(&journal->is_too_slow)   ? "it is late time after time"
                                                                 : NULL;

    if (errnum)
        return error_system(err, errnum,
                            "the latest writes are not covered: cannot write the journal %s",
                            journal->name);
    if (symptom)
        return error_set(err,
                         "the latest writes are not covered: the journal %s cannot record them "
                         "within %d ms (%s). Put it on faster storage, or lower the load",
                         journal->name, JOURNAL_PROMISE_MS, symptom);
    if (lag_ms > JOURNAL_PROMISE_MS && !journal->has_warned)
        notice_warning("the journal %s took %s to record a write, which is more than %d ms. A cut "
                       "at such a moment leaves the writes of that long unchecked",
                       journal->name, units_time((double)(lag_ms * NS_PER_MS)).text,
                       JOURNAL_PROMISE_MS);
    journal->has_warned = lag_ms > JOURNAL_PROMISE_MS;
    return true;
}

bool journal_settle(struct journal *journal, struct error *err)
{
    uint64_t count = journal ? atomic_load(&journal->feed.added) : 0;

    while (journal && atomic_load(&journal->synced) < count && journal_keeps_up(journal, err))
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    return journal_keeps_up(journal, err);
}

bool journal_finish(struct journal *journal, bool is_whole, struct error *err)
{
    if (!journal)
        return true;
    if (is_whole)
        add_own_record(&(struct journal_tap){ .feed = &journal->feed }, RECORD_END);

    bool settled = journal_settle(journal, err);

    atomic_store(&journal->dismissed, true);
    if (!settled || !is_whole) {
        pthread_detach(journal->thread);
        return settled;
    }
    pthread_join(journal->thread, NULL);
    free_journal(journal);
    return true;
}
