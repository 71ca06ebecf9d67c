#include "target/fill.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/noise.h"
#include "base/region.h"
#include "base/rng.h"
#include "base/thread.h"
#include "base/units.h"
#include "target/direct.h"
#include "target/watchdog.h"

#define PIECE_BYTES (4 * MIB)
#define HUGE_PAGE_BYTES (2 * MIB)
#define REPORT_EVERY_NS (100 * NS_PER_MS)
#define STOP_GRACE_NS (2 * NS_PER_S)
#define STACK_BYTES (256 * KIB)
enum { MOST_WRITERS = 4 };

/* Shared by the writers and the watcher, who frees it unless it has been abandoned. */
struct job {
    int fd;        /* through the cache, for ragged edges */
    int direct_fd; /* or -1 */
    struct fill_order order;
    size_t unit_bytes;
    size_t buffer_bytes;
    struct byte_range *ranges;
    size_t range_count;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t turn;
    pthread_cond_t finished;
    size_t next_range;
    uint64_t pieces_taken, pieces_done, done_bytes;
    unsigned writing; /* writers that may yet write */
    unsigned running; /* writers that have not returned */
    bool stop;
    bool abandoned; /* a writer was stuck, and the last to return frees the job */
    int errnum;     /* of the first failure */
    const char *failed_action;
    uint64_t failed_offset;
};

struct piece {
    uint64_t number;
    uint64_t start, end;
};

static void job_free(struct job *job)
{
    if (job->direct_fd >= 0)
        close(job->direct_fd);
    if (job->fd >= 0)
        close(job->fd);
    pthread_cond_destroy(&job->finished);
    pthread_cond_destroy(&job->turn);
    pthread_mutex_destroy(&job->lock);
    free(job->ranges);
    free(job);
}

static void fail(struct job *job, int errnum, const char *action, uint64_t offset)
{
    pthread_mutex_lock(&job->lock);
    if (job->errnum == 0) {
        job->errnum = errnum;
        job->failed_action = action;
        job->failed_offset = offset;
    }
    job->stop = true;
    pthread_cond_broadcast(&job->turn);
    pthread_mutex_unlock(&job->lock);
}

static bool take_piece(struct job *job, struct piece *piece)
{
    pthread_mutex_lock(&job->lock);
    bool taken = !job->stop && job->next_range < job->range_count;

    if (taken) {
        struct byte_range *range = &job->ranges[job->next_range];
        uint64_t end = round_down(range->start, PIECE_BYTES) + PIECE_BYTES;

        /* A short rest joins this piece: alone, its noise would be too little to recognise
         * later. */
        if (end + job->unit_bytes > range->end) {
            end = range->end;
            job->next_range++;
        }
        *piece = (struct piece){ job->pieces_taken++, range->start, end };
        range->start = end;
    }
    pthread_mutex_unlock(&job->lock);
    return taken;
}

static bool await_turn(struct job *job, const struct piece *piece)
{
    pthread_mutex_lock(&job->lock);
    while (job->order.in_sequence && !job->stop && job->pieces_done != piece->number)
        pthread_cond_wait(&job->turn, &job->lock);

    bool go = !job->stop;
    pthread_mutex_unlock(&job->lock);
    return go;
}

static void count_piece(struct job *job, const struct piece *piece)
{
    pthread_mutex_lock(&job->lock);
    job->pieces_done++;
    job->done_bytes += piece->end - piece->start;
    pthread_cond_broadcast(&job->turn);
    pthread_mutex_unlock(&job->lock);
}

/* A `ragged` part is not aligned for direct I/O. */
static bool write_part(struct job *job, const char *data, uint64_t start, uint64_t end, bool ragged)
{
    bool cached = ragged || job->direct_fd < 0;

    for (uint64_t at = start; at < end;) {
        ssize_t written =
            pwrite(cached ? job->fd : job->direct_fd, data + (at - start), end - at, (off_t)at);

        if (written <= 0) {
            fail(job, written == 0 ? EIO : errno, "write", at);
            return false;
        }
        at += (uint64_t)written;
    }
    /* Left to the final flush, a cache full of data would take long enough to look like a stall. */
    if (cached && !ragged && start < end &&
        sync_file_range(job->fd, (off_t)start, (off_t)(end - start),
                        SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) != 0 &&
        errno != ENOSYS) {
        fail(job, errno, "write", start);
        return false;
    }
    return true;
}

static bool write_piece(struct job *job, const char *data, const struct piece *piece)
{
    uint64_t body_start = min_u64(round_up(piece->start, job->unit_bytes), piece->end);
    uint64_t body_end = max_u64(round_down(piece->end, job->unit_bytes), body_start);

    return write_part(job, data, piece->start, body_start, true) &&
           write_part(job, data + (body_start - piece->start), body_start, body_end, false) &&
           write_part(job, data + (body_end - piece->start), body_end, piece->end, true);
}

static void write_pieces(struct job *job, char *buffer)
{
    struct noise noise;
    struct piece piece;

    noise_seed(&noise, rng_fresh_seed());
    while (take_piece(job, &piece)) {
        /* Placed so that what is aligned in the file is aligned in memory. */
        char *data = buffer + piece.start % job->unit_bytes;

        if (!job->order.zeros)
            noise_fill(&noise, data, piece.end - piece.start);
        if (!await_turn(job, &piece) || !write_piece(job, data, &piece))
            return;
        count_piece(job, &piece);
    }
}

/* The last writer to leave flushes, so that a run neither competes with the fill's writes nor
 * finds its data in the cache. */
static void leave(struct job *job)
{
    pthread_mutex_lock(&job->lock);
    bool flushes = --job->writing == 0 && !job->stop;
    pthread_mutex_unlock(&job->lock);

    if (flushes) {
        if (fdatasync(job->fd) != 0 && errno != EINVAL && errno != ENOSYS)
            fail(job, errno, "flush", 0);
        (void)posix_fadvise(job->fd, 0, 0, POSIX_FADV_DONTNEED);
    }
    pthread_mutex_lock(&job->lock);
    bool frees = --job->running == 0 && job->abandoned;
    pthread_cond_signal(&job->finished);
    pthread_mutex_unlock(&job->lock);
    if (frees)
        job_free(job);
}

static void *run_writer(void *context)
{
    struct job *job = context;
    /* In huge pages a piece is a few segments for the device, not a thousand. */
    bool huge = job->buffer_bytes > HUGE_PAGE_BYTES;
    size_t align_bytes = huge ? HUGE_PAGE_BYTES : job->unit_bytes;
    struct region memory;

    if (!region_map(&memory, job->buffer_bytes + align_bytes, 0)) {
        fail(job, errno, "allocation", 0);
    } else {
        uintptr_t address = (uintptr_t)memory.start;

        if (huge)
            (void)madvise(memory.start, memory.bytes, MADV_HUGEPAGE);
        write_pieces(job, memory.start + (round_up(address, align_bytes) - address));
        region_unmap(&memory);
    }
    leave(job);
    return NULL;
}

/* Call with the lock held. */
static int start_writers(struct job *job, pthread_t *threads, unsigned wanted)
{
    int errnum = 0;

    while (job->running < wanted &&
           (errnum = thread_start(&threads[job->running], run_writer, job, STACK_BYTES, NULL)) == 0)
        job->writing = ++job->running;
    return errnum;
}

bool fill_report(const struct fill_watch *watch, const char *path, uint64_t done_bytes,
                 uint64_t total_bytes, struct error *err)
{
    if (!watch->report || watch->report(watch->context, path, done_bytes, total_bytes))
        return true;
    error_note(err, STATUS_SIGNAL, "interrupted while preparing %s", path);
    return false;
}

/* Call with the lock held. True once every writer has returned. */
static bool await_writers(struct job *job, uint64_t wait_ns)
{
    struct timespec until = clock_timespec(clock_now_ns() + wait_ns);

    while (job->running > 0)
        if (pthread_cond_clockwait(&job->finished, &job->lock, CLOCK_MONOTONIC, &until) != 0)
            break;
    return job->running == 0;
}

/* Call with the lock held. False if the fill is to be given up. Idle time is counted in waits, so
 * that time spent suspended is not held against the disk. */
static bool watch_writers(struct job *job, const char *path, uint64_t total_bytes,
                          const struct fill_watch *watch, struct error *err)
{
    uint64_t done_bytes = 0, idle_ns = 0;

    while (!await_writers(job, REPORT_EVERY_NS) && job->errnum == 0) {
        idle_ns = job->done_bytes > done_bytes ? 0 : idle_ns + REPORT_EVERY_NS;
        done_bytes = job->done_bytes;
        if (watch->timeout_ns > 0 && idle_ns >= watch->timeout_ns)
            return error_set(err, "cannot fill %s: no write has finished for %s (IoTimeout)", path,
                             units_time((double)idle_ns).text);
        pthread_mutex_unlock(&job->lock);
        bool goes_on = fill_report(watch, path, done_bytes, total_bytes, err);
        pthread_mutex_lock(&job->lock);
        if (!goes_on)
            return false;
    }
    if (job->errnum != 0)
        return error_system(err, job->errnum, "cannot fill %s: %s at offset %" PRIu64 " failed",
                            path, job->failed_action, job->failed_offset);
    return true;
}

static struct job *job_new(int fd, const struct gaps *gaps, struct fill_order order)
{
    struct job *job = memory_zeroed(1, sizeof *job);

    /* Its own descriptor: a stuck writer must never find the number given to another file. */
    job->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    job->order = order;
    job->direct_fd = direct_reopen(fd, O_WRONLY | O_DIRECT);
    job->unit_bytes = direct_safe_unit(fd);
    job->buffer_bytes = min_u64(gaps->bytes, PIECE_BYTES) + 2 * job->unit_bytes;
    job->ranges = memory_copy(gaps->ranges, gaps->count, sizeof *gaps->ranges);
    job->range_count = gaps->count;
    pthread_mutex_init(&job->lock, NULL);
    pthread_cond_init(&job->turn, NULL);
    pthread_cond_init(&job->finished, NULL);
    return job;
}

enum fill_end fill_gaps(int fd, const char *path, const struct gaps *gaps, struct fill_order order,
                        const struct fill_watch *watch, struct error *err)
{
    if (gaps->count == 0)
        return FILL_DONE;
    if (!fill_report(watch, path, 0, gaps->bytes, err))
        return FILL_FAILED;

    struct job *job = job_new(fd, gaps, order);
    uint64_t pieces = max_u64(gaps->count, divide_up(gaps->bytes, PIECE_BYTES));
    pthread_t threads[MOST_WRITERS] = { 0 };

    pthread_mutex_lock(&job->lock);
    int errnum =
        job->fd < 0 ? EMFILE : start_writers(job, threads, (unsigned)min_u64(pieces, MOST_WRITERS));
    unsigned started = job->running;
    bool ok = started > 0 ? watch_writers(job, path, gaps->bytes, watch, err)
                          : error_system(err, errnum, "cannot start to fill %s", path);

    job->stop = true;
    pthread_cond_broadcast(&job->turn);

    bool returned = false;
    for (uint64_t waited_ns = 0; !returned && waited_ns < STOP_GRACE_NS;
         waited_ns += REPORT_EVERY_NS) {
        returned = await_writers(job, REPORT_EVERY_NS);
        watchdog_beat();
    }
    job->abandoned = !returned;
    pthread_mutex_unlock(&job->lock);

    for (unsigned i = 0; i < started; i++) {
        if (returned)
            pthread_join(threads[i], NULL);
        else
            pthread_detach(threads[i]);
    }
    if (!returned)
        return FILL_STUCK;
    job_free(job);
    return ok ? FILL_DONE : FILL_FAILED;
}
