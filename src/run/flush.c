#include "run/flush.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/units.h"
#include "engine/wakeup.h"
#include "run/log.h"
#include "run/stop.h"

#define PIECE_BYTES (16 * MIB)
#define TICK_NS (100 * NS_PER_MS)

enum { MOST_PIECES = 1 << 18, GRACE_TICKS = 20, STACK_BYTES = 256 * 1024 };

/* On the heap, because a thread that is stuck in the kernel goes on pointing to it. */
struct flush {
    int fd;
    uint64_t size_bytes;
    bool uncache;
    _Atomic uint64_t done_bytes;
    _Atomic bool abandon;
    _Atomic bool ended;
    int failure; /* an errno, once it has ended */
    struct wakeup wakeup;
};

/* In pieces, so that a large cache can be told from a hung disk. Returns 0 or an errno. */
static int flush_pieces(struct flush *flush)
{
    const unsigned fully =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    uint64_t piece_bytes = round_up(divide_up(flush->size_bytes, MOST_PIECES), PIECE_BYTES);

    while (flush->done_bytes < flush->size_bytes && !flush->abandon) {
        uint64_t bytes = min_u64(piece_bytes, flush->size_bytes - flush->done_bytes);

        /* The kernel tells of a failed write only once, so it cannot be left to the fdatasync. */
        if (sync_file_range(flush->fd, (off_t)flush->done_bytes, (off_t)bytes, fully) != 0 &&
            errno != ENOSYS)
            return errno;
        flush->done_bytes += bytes;
    }
    /* EINVAL: the file system has no such thing as a flush. */
    return flush->abandon || fdatasync(flush->fd) == 0 || errno == EINVAL ? 0 : errno;
}

static void *flush_main(void *argument)
{
    struct flush *flush = argument;

    flush->failure = flush_pieces(flush);
    /* All of it: the kernel keeps a page, or a run of them, that is only partly in a range. */
    if (flush->uncache && flush->failure == 0)
        posix_fadvise(flush->fd, 0, 0, POSIX_FADV_DONTNEED);
    flush->ended = true;
    wakeup_all(&flush->wakeup);
    return NULL;
}

/* False if it hangs. Time is counted in ticks, so that being stopped (Ctrl+Z) does not count. */
static bool await_flush(struct flush *flush, const struct run_hooks *hooks, uint64_t timeout_ns,
                        const char *path, struct error *err)
{
    struct run_progress progress = {
        .phase = PHASE_FLUSH, .left_ns = TIME_NEVER, .path = path, .total_bytes = flush->size_bytes
    };
    const char *problem = flush->uncache ? "it cannot be flushed before verifying"
                                         : "its cached writes cannot be flushed";
    uint64_t idle_ticks = 0, abandoned_ticks = 0;

    for (;;) {
        uint32_t seen = wakeup_read(&flush->wakeup);

        if (flush->ended)
            return true;
        if (timeout_ns > 0 && idle_ticks * TICK_NS > timeout_ns)
            return error_set(err, "%s: hung: %s (IoTimeout is %g s)", path, problem,
                             (double)timeout_ns / 1e9);
        if (abandoned_ticks > GRACE_TICKS)
            return error_set(err, "%s: hung: %s (2 s after the run was stopped)", path, problem);
        wakeup_sleep_until(&flush->wakeup, seen, clock_now_ns() + TICK_NS);

        uint64_t done_bytes = flush->done_bytes;

        idle_ticks = done_bytes == progress.done_bytes ? idle_ticks + 1 : 0;
        progress.done_bytes = done_bytes;
        flush->abandon = stop_requested() && stop_signal();
        abandoned_ticks += flush->abandon;
        if (hooks->progress && !flush->ended)
            hooks->progress(hooks->context, &progress);
    }
}

static enum run_end flush_target(const struct run_setting *setting, uint64_t timeout_ns,
                                 const struct target_file *file, bool uncache, struct error *err)
{
    struct flush *flush = memory_zeroed(1, sizeof *flush);
    enum run_end end = END_FAILED;
    pthread_t thread;

    flush->fd = file->fd;
    flush->uncache = uncache;
    flush->size_bytes = file->size_bytes;

    int failure = thread_start(&thread, flush_main, flush, STACK_BYTES, NULL);

    if (failure != 0) {
        error_note_system(err, failure, "cannot start a thread to flush %s", file->path);
        free(flush);
        return END_FAILED;
    }
    if (!await_flush(flush, &setting->hooks, timeout_ns, file->path, err)) {
        flush->abandon = true;
        pthread_detach(thread);
        return END_HUNG;
    }
    pthread_join(thread, NULL);
    if (flush->failure != 0)
        error_note_system(err, flush->failure, "%s: %s", file->path,
                          uncache ? "flush before verifying failed"
                                  : "flush after the run failed, so cached writes were lost");
    else
        end = flush->abandon ? END_INTERRUPTED : END_COMPLETE;
    free(flush);
    return end;
}

enum run_end flush_targets(const struct run_setting *setting, const struct span_spec *span,
                           const struct target_file *files, struct error *err)
{
    enum run_end end = END_COMPLETE;

    for (size_t i = 0; i < span->target_count && end == END_COMPLETE; i++) {
        /* Direct and written-through requests have told of their own errors. */
        if (span->targets[i].block.write_percent == 0 ||
            fcntl(files[i].fd, F_GETFL) & (O_DIRECT | O_DSYNC))
            continue;
        if (stop_signal())
            return END_INTERRUPTED;
        log_line(setting, "flushing %s", files[i].path);
        end = flush_target(setting, span->io_timeout_ns, &files[i], false, err);
    }
    return end;
}

enum run_end flush_and_uncache(const struct run_setting *setting, uint64_t timeout_ns,
                               const struct target_file *file, struct error *err)
{
    return flush_target(setting, timeout_ns, file, true, err);
}
