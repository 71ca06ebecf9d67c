#include "tree/populate.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/noise.h"
#include "base/rng.h"
#include "base/units.h"
#include "target/filesystem.h"
#include "tree/jobs.h"
#include "tree/sweep.h"
#include "workload/files/stamps.h"

#define PIECE_BYTES MIB
#define MOST_DIRTY_BYTES (16 * MIB) /* of one large file */

enum { MOST_FILES_PER_JOB = 1000, JOBS_PER_THREAD = 4, SECONDS_PER_DAY = 24 * 60 * 60 };

/* One pass over a range of files, cut into jobs of neighbours. */
struct pass {
    const struct placed_set *placed;
    struct index_range range;
    const _Atomic uint64_t *chosen; /* a bit for each index of the range; NULL: all */
    struct portion *portion;
    bool (*visit)(struct pass *pass, const struct cursor *cursor, uint32_t index,
                  struct error *err);
    struct jobs jobs;
    bool remote;
    uint64_t seed;

    uint32_t files_per_job;
    pthread_mutex_t lock; /* for the portion's `foreign` */
    struct strangers strangers;
};

static bool do_job(void *context, uint64_t number, struct error *err)
{
    struct pass *pass = context;
    struct cursor cursor = cursor_start(pass->placed);
    uint64_t first = number * pass->files_per_job;
    uint64_t end = min_u64(first + pass->files_per_job, pass->range.end - pass->range.first);
    bool ok = true;

    for (uint64_t place = first; ok && place < end; place++) {
        uint32_t index = pass->range.first + (uint32_t)place;

        if (!pass->chosen || pass->chosen[place / 64] >> place % 64 & 1)
            ok = cursor_move(&cursor, index, err) && pass->visit(pass, &cursor, index, err) &&
                 jobs_advance(&pass->jobs, 1, 0, err);
    }
    directory_close(&cursor.leaf);
    return ok;
}

static bool run_pass(struct pass *pass, struct error *err)
{
    uint32_t count = pass->range.end - pass->range.first;

    pass->jobs.path = pass->placed->set->path;
    pass->files_per_job =
        (uint32_t)min_u64(count / (JOB_THREADS * JOBS_PER_THREAD) + 1, MOST_FILES_PER_JOB);
    return jobs_run(&pass->jobs, divide_up(count, pass->files_per_job), do_job, pass, err);
}

/* A time that no write can give a file, since it is before the tree was made. It is recent, so that
 * no storage takes the file for a cold one, and in even seconds, which FAT can hold. */
static struct timespec seal_of(const struct portion *portion)
{
    time_t content = (portion->stamped ? 2 : 0) + (portion->zeros ? 1 : 0);

    return (struct timespec){ .tv_sec = (portion->born_s / 2 - content) * 2 - SECONDS_PER_DAY };
}

static uint64_t bytes_of(const struct file_set *set, uint32_t index)
{
    return set->spec->holds_directories ? 0 : set_size_of(set, index);
}

/* ---- Removing what is wrong ---- */

static bool is_right(const struct portion *portion, uint32_t index, const struct entry_facts *entry)
{
    const struct file_set *set = portion->placed->set;
    bool sealed = entry->modified.tv_sec == seal_of(portion).tv_sec && entry->modified.tv_nsec == 0;

    if (set->spec->holds_directories || entry->kind == ENTRY_DIRECTORY)
        return set->spec->holds_directories && entry->kind == ENTRY_DIRECTORY;
    return entry->size_bytes == set_size_of(set, index) &&
           (entry->size_bytes == 0 || portion->reuse == REUSE_ANY ||
            (portion->reuse == REUSE_SEALED && sealed));
}

static bool note_foreign(struct pass *pass, const struct cursor *cursor, uint32_t index,
                         enum entry_kind kind, struct error *err)
{
    struct portion *portion = pass->portion;
    char *path = cursor_path(cursor);

    /* The rank that runs on this file would not know to keep off it. */
    if (portion->is_shared) {
        error_note(err, STATUS_FAILED,
                   "refusing to use %s on several ranks: it is %s, which diskspd did not make. "
                   "Move it away",
                   path, kind == ENTRY_DIRECTORY ? "a directory with entries" : entry_noun(kind));
        free(path);
        return false;
    }
    strangers_add(&pass->strangers, path);
    pthread_mutex_lock(&pass->lock);
    *ARRAY_APPEND(portion->foreign, portion->foreign_count) = index;
    pthread_mutex_unlock(&pass->lock);
    return true;
}

static bool clear_one(struct pass *pass, const struct cursor *cursor, uint32_t index,
                      struct error *err)
{
    struct portion *portion = pass->portion;
    const struct file_set *set = pass->placed->set;
    bool wanted = set_starts_with(set, index);
    uint32_t place = index - pass->range.first;
    struct entry_facts entry = { .kind = ENTRY_MISSING };

    if (!portion->is_new)
        entry = directory_examine(&cursor->leaf, cursor->name, portion->is_shared);
    if (entry.kind == ENTRY_UNKNOWN)
        return cursor_fail(cursor, "examine", errno, err);
    if (entry.kind != ENTRY_MISSING) {
        if (!sweep_owns(&cursor->leaf, cursor->name, entry.kind))
            return note_foreign(pass, cursor, index, entry.kind, err);
        if (wanted && is_right(portion, index, &entry))
            return true;
        if (!sweep_unlink(&cursor->leaf, cursor->name, entry.kind))
            return cursor_fail(cursor, "remove", errno, err);
        portion->removed_files++;
    }
    if (wanted) {
        portion->to_make[place / 64] |= UINT64_C(1) << place % 64;
        portion->made_files++;
        portion->made_bytes += bytes_of(set, index);
    }
    return true;
}

bool populate_clear(struct portion *portion, struct error *err)
{
    uint32_t count = portion->range.end - portion->range.first;
    struct pass pass = { portion->placed,           portion->range,
                         .portion = portion,        .visit = clear_one,
                         .jobs.total_files = count, .lock = PTHREAD_MUTEX_INITIALIZER };

    portion->to_make = memory_zeroed(count / 64 + 1, sizeof *portion->to_make);

    bool ok = run_pass(&pass, err);
    if (portion->foreign_count > 0)
        qsort(portion->foreign, portion->foreign_count, sizeof *portion->foreign, compare_u32);
    strangers_warn(&pass.strangers);
    return ok;
}

/* ---- Making what is missing ---- */

/* False with errno set. */
static bool write_piece(int fd, const char *data, size_t bytes, uint64_t offset)
{
    const unsigned fully =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;

    for (size_t done = 0; done < bytes;) {
        ssize_t written = pwrite(fd, data + done, bytes - done, (off_t)(offset + done));

        if (written == 0)
            errno = EIO;
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    if (bytes < PIECE_BYTES)
        return true;
    /* A large file goes to the storage as it is written, and pushes nothing out of the cache. */
    (void)sync_file_range(fd, (off_t)offset, (off_t)bytes, SYNC_FILE_RANGE_WRITE);
    if (offset < MOST_DIRTY_BYTES)
        return true;
    offset -= MOST_DIRTY_BYTES;
    if (sync_file_range(fd, (off_t)offset, (off_t)bytes, fully) != 0 && errno != ENOSYS)
        return false;
    (void)posix_fadvise(fd, (off_t)offset, (off_t)bytes, POSIX_FADV_DONTNEED);
    return true;
}

static bool fill(struct pass *pass, const struct cursor *cursor, uint32_t index, int fd,
                 uint64_t size_bytes, struct error *err)
{
    const struct portion *portion = pass->portion;
    char *data = memory_zeroed(min_u64(size_bytes, PIECE_BYTES), 1);
    struct noise noise;
    bool ok = true;

    noise_seed(&noise, rng_derive(pass->seed, index));
    for (uint64_t offset = 0; ok && offset < size_bytes; offset += PIECE_BYTES) {
        size_t bytes = min_u64(size_bytes - offset, PIECE_BYTES);

        if (!portion->zeros)
            noise_fill(&noise, data, bytes);
        if (portion->stamped)
            stamps_put_prepared(pass->placed->set, index, data, offset, bytes);
        ok = (write_piece(fd, data, bytes, offset) || cursor_fail(cursor, "write", errno, err)) &&
             jobs_advance(&pass->jobs, 0, bytes, err);
    }
    free(data);
    /* syncfs does not make every server commit what it has been sent. */
    if (ok && pass->remote && fdatasync(fd) != 0 && errno != EINVAL && errno != ENOSYS)
        return cursor_fail(cursor, "flush", errno, err);
    /* Where this fails the file is merely not reused. */
    if (ok && portion->reuse != REUSE_NONE)
        (void)futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, seal_of(portion) });
    return ok;
}

static bool make_one(struct pass *pass, const struct cursor *cursor, uint32_t index,
                     struct error *err)
{
    const struct file_set *set = pass->placed->set;

    if (set->spec->holds_directories)
        return mkdirat(cursor->leaf.fd, cursor->name, 0777) == 0 ||
               cursor_fail(cursor, "create the directory", errno, err);

    uint64_t size_bytes = set_size_of(set, index);
    int fd = openat(cursor->leaf.fd, cursor->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return cursor_fail(cursor, "create", errno, err);

    bool ok = size_bytes == 0 || fill(pass, cursor, index, fd, size_bytes, err);
    /* A network file system may report a failed write only now. */
    if (close(fd) != 0 && ok) {
        ok = cursor_fail(cursor, "write", errno, err);
        (void)unlinkat(cursor->leaf.fd, cursor->name, 0);
    }
    return ok;
}

bool populate_make(struct portion *portion, struct error *err)
{
    struct pass pass = {
        portion->placed,
        portion->range,
        portion->to_make,
        portion,
        make_one,
        { .total_files = portion->made_files, .total_bytes = portion->made_bytes },
        .remote = filesystem_of(portion->placed->top.fd).remote,
        .seed = rng_fresh_seed(),
    };

    return portion->made_files == 0 || run_pass(&pass, err);
}

/* ---- Leaving nothing in the cache ---- */

static bool evict_one(struct pass *pass, const struct cursor *cursor, uint32_t index,
                      struct error *err)
{
    const struct file_set *set = pass->placed->set;

    if (!set_starts_with(set, index) || bytes_of(set, index) == 0)
        return true;

    int fd = directory_open_file(&cursor->leaf, cursor->name, O_RDONLY);
    /* What is not a file here is a stranger's, and no run will read it. */
    if (fd < 0)
        return (!set->given && (errno == ELOOP || errno == EXDEV || errno == ENXIO)) ||
               cursor_fail(cursor, "open", errno, err);
    (void)posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
    return true;
}

static bool evict(const struct placed_set *placed, struct index_range range,
                  const _Atomic uint64_t *chosen, uint64_t count, struct error *err)
{
    struct pass pass = { placed, range, chosen, .visit = evict_one, .jobs.total_files = count };

    return filesystem_of(placed->top.fd).in_memory || run_pass(&pass, err);
}

bool populate_evict(const struct portion *portion, struct error *err)
{
    return portion->made_bytes == 0 ||
           evict(portion->placed, portion->range, portion->to_make, portion->made_files, err);
}

bool populate_evict_range(const struct placed_set *placed, struct index_range range,
                          struct error *err)
{
    return evict(placed, range, NULL, range.end - range.first, err);
}

void populate_free(struct portion *portion)
{
    free((void *)portion->to_make);
    free(portion->foreign);
    portion->to_make = NULL;
    portion->foreign = NULL;
}
