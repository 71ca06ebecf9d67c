#include "run/flush.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "journal/writer.h"
#include "plan/targets.h"
#include "run/log.h"
#include "run/stop.h"
#include "target/watchdog.h"
#include "tree/cache.h"
#include "workload/files/set.h"

#define PIECE_BYTES (16 * MIB)

enum { MOST_PIECES = 1 << 18 };

struct flush {
    const struct target_file *file;
    size_t set_count; /* 0 for a block target */
    uint64_t timeout_ns;
    bool uncache;
    bool interrupted;
    bool is_durable;
    int failure; /* an errno */
};

/* In pieces, so that a large cache can be told from a hung disk. Returns 0 or an errno. */
static int flush_pieces(struct flush *flush)
{
    const unsigned fully =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    const struct target_file *file = flush->file;
    uint64_t piece_bytes = round_up(divide_up(file->size_bytes, MOST_PIECES), PIECE_BYTES);

    for (uint64_t done_bytes = 0;;) {
        uint64_t bytes = min_u64(piece_bytes, file->size_bytes - done_bytes);

        flush->interrupted = !watchdog_report(NULL, file->path, done_bytes, file->size_bytes);
        if (bytes == 0 || flush->interrupted)
            break;
        /* The kernel tells of a failed write only once, so it cannot be left to the fdatasync. */
        if (sync_file_range(file->fd, (off_t)done_bytes, (off_t)bytes, fully) != 0 &&
            errno != ENOSYS)
            return errno;
        done_bytes += bytes;
    }
    flush->is_durable = !flush->interrupted && fdatasync(file->fd) == 0;
    if (flush->interrupted || flush->is_durable)
        return 0;
    /* EINVAL: the file system has no such thing as a flush. Only Verify cannot do without. */
    if (errno != EINVAL || flush->uncache)
        return errno;
    watchdog_warning("%s: its file system cannot flush, so cached writes may be lost unnoticed",
                     file->path);
    return 0;
}

/* Before Linux 5.8, and on some servers, only a file's own flush tells of its failed writes. */
static int flush_kept_files(struct flush *flush, const struct file_set *set)
{
    struct index_range files = set_own_files(set);

    for (uint32_t i = 0; i < files.end - files.first && !flush->interrupted; i++) {
        if (set->kept_fds[i] >= 0 && fdatasync(set->kept_fds[i]) != 0 && errno != EINVAL)
            return errno;
        flush->interrupted = !watchdog_beat();
    }
    return 0;
}

/* The files that were written are closed or gone, so it takes their whole file systems. */
static int flush_sets(struct flush *flush)
{
    const struct target_file *file = flush->file;
    int errnum = 0;

    for (size_t i = 0; i < flush->set_count && errnum == 0 && !flush->interrupted; i++) {
        const struct file_set *set = &file->sets[i];

        flush->interrupted = !watchdog_report(NULL, file->path, 0, 0);
        if (flush->interrupted || !(set->spec->uses & SET_CHANGED))
            continue;
        errnum = cache_flush(file->set_fds[i]);
        if (errnum == 0 && set->kept_fds && set->spec->uses & SET_WRITTEN)
            errnum = flush_kept_files(flush, set);
    }
    return errnum;
}

static bool flush_watched(void *context, struct error *err)
{
    struct flush *flush = context;

    (void)err;
    watchdog_attend(flush->file->path, flush->timeout_ns);
    flush->failure = flush->set_count > 0 ? flush_sets(flush) : flush_pieces(flush);
    /* All of it: the kernel keeps a page, or a run of them, that is only partly in a range. */
    if (flush->uncache && flush->failure == 0)
        posix_fadvise(flush->file->fd, 0, 0, POSIX_FADV_DONTNEED);
    return true;
}

/* Only a signal stops a flush: any other stop ends with status 0, which vouches for the data. */
static bool show_progress(void *context, const struct work_progress *work)
{
    return run_hooks_report(context, PHASE_FLUSH, work) || !stop_signal();
}

static enum run_end flush_target(const struct run_setting *setting, struct flush flush,
                                 struct error *err)
{
    struct run_hooks hooks = setting->hooks;
    const char *path = flush.file->path;
    const char *problem = flush.uncache ? "it cannot be flushed before verifying"
                                        : "its cached writes cannot be flushed";
    /* Not on the stack: to ThreadSanitizer, what a halted thread last did races with its reuse. */
    struct flush *watched = memory_copy(&flush, 1, sizeof flush);

    if (!watchdog_run(flush_watched, watched,
                      &(struct watchdog_hooks){ NULL, show_progress, &hooks }, err)) {
        if (err->status == STATUS_SIGNAL)
            error_note(err, STATUS_FAILED, "%s: hung: %s (2 s after the run was stopped)", path,
                       problem);
        else
            error_note(err, STATUS_FAILED, "%s: hung: %s (IoTimeout is %g s)", path, problem,
                       (double)flush.timeout_ns / 1e9);
        return END_HUNG;
    }
    flush = *watched;
    free(watched);
    if (flush.is_durable)
        journal_note_flush(setting->journal, flush.file);
    if (flush.failure == 0)
        return flush.interrupted ? END_INTERRUPTED : END_COMPLETE;
    error_note_system(err, flush.failure, "%s: %s", path,
                      flush.uncache ? "flush before verifying failed"
                                    : "flush after the run failed, so cached writes were lost");
    return END_FAILED;
}

enum run_end flush_targets(const struct run_setting *setting, const struct span_spec *span,
                           const struct target_file *files, struct error *err)
{
    enum run_end end = END_COMPLETE;

    for (size_t i = 0; i < span->target_count && end == END_COMPLETE; i++) {
        const struct target_spec *target = &span->targets[i];

        /* Direct and written-through requests have told of their own errors. Changes to names
         * are cached all the same. */
        if (target_has_scenarios(target) ? !target_changes_data(target)
                                         : !targets_caches_writes(target))
            continue;
        if (stop_signal())
            return END_INTERRUPTED;
        log_line(setting, "flushing %s", files[i].path);
        end = flush_target(
            setting,
            (struct flush){ &files[i], target->files.set_count, .timeout_ns = span->io_timeout_ns },
            err);
    }
    return end;
}

enum run_end flush_and_uncache(const struct run_setting *setting, uint64_t timeout_ns,
                               const struct target_file *file, struct error *err)
{
    return flush_target(
        setting, (struct flush){ .file = file, .timeout_ns = timeout_ns, .uncache = true }, err);
}
