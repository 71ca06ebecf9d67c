#include "target/prepare.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/units.h"
#include "target/filesystem.h"
#include "target/locks.h"
#include "target/mark.h"
#include "target/path.h"
#include "target/watchdog.h"

#define LOCK_PAUSE_NS (50 * NS_PER_MS)
enum { PAUSES_BEFORE_NOTICE = 20 };

int prepare_create(const char *path, struct error *err)
{
    if (path[0] == '/' && !path_make_parents(path, err)) {
        errno = ENOENT;
        return -1;
    }

    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int cause = errno;

    if (fd >= 0)
        mark_create(fd);
    else
        (void)error_system(err, cause, "cannot create %s", path);
    errno = cause;
    return fd;
}

bool prepare_lock(int fd, const char *path, const struct fill_watch *watch, struct error *err)
{
    uint64_t idle_ns = 0, modify_ns = 0;
    struct identity now;

    for (unsigned pauses = 0; !locks_try_preparation(fd); pauses++) {
        if (pauses == PAUSES_BEFORE_NOTICE)
            watchdog_info("waiting for another process to release its lock on %s", path);
        if (!identity_of_fd(fd, path, &now, err))
            return false;
        idle_ns = now.modify_ns == modify_ns ? idle_ns + LOCK_PAUSE_NS : 0;
        modify_ns = now.modify_ns;
        if (watch->timeout_ns > 0 && idle_ns >= max_u64(watch->timeout_ns, NS_PER_S))
            return error_set(err,
                             "another process is preparing %s, and has written nothing for %s "
                             "(IoTimeout)",
                             path, units_time((double)idle_ns).text);
        if (!fill_report(watch, path, 0, 0, err))
            return false;
        clock_sleep_until(clock_now_ns() + LOCK_PAUSE_NS);
    }
    return true;
}

uint64_t prepare_space_bytes(int fd, uint64_t present_bytes, const struct preparation *work)
{
    uint64_t kept_bytes = min_u64(present_bytes, work->size_bytes);
    uint64_t bytes = work->size_bytes - kept_bytes;

    if (work->layout == LAYOUT_SPARSE)
        return 0;
    if (work->reworks && kept_bytes > 0) {
        struct gaps gaps = gaps_find(fd, 0, kept_bytes);

        bytes += gaps.bytes - gaps.reserved_bytes;
        gaps_free(&gaps);
    }
    return bytes;
}

static bool resize(int fd, const char *path, uint64_t size_bytes, struct error *err)
{
    if (ftruncate(fd, (off_t)size_bytes) == 0)
        return true;
    return error_system(err, errno, "cannot set the size of %s to %s", path,
                        units_size(size_bytes).text);
}

bool prepare_no_cow_differs(int fd, bool on)
{
    int flags = 0;

    return filesystem_of(fd).copy_on_write &&
           on != (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && flags & FS_NOCOW_FL);
}

bool prepare_set_no_cow(int fd, const char *path, bool on, struct error *err)
{
    int flags = 0;

    if (!resize(fd, path, 0, err))
        return false;
    /* btrfs takes the attribute only in a call in which neither side has one about compression. */
    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0) {
        flags &= ~(FS_NOCOW_FL | (on ? FS_COMPR_FL | FS_NOCOMP_FL : 0));
        (void)ioctl(fd, FS_IOC_SETFLAGS, &flags);
        flags |= on ? FS_NOCOW_FL : 0;
        (void)ioctl(fd, FS_IOC_SETFLAGS, &flags);
    }
    return true;
}

/* Gives 0 or an error number. */
static int allocate(int fd, int mode, uint64_t start, uint64_t end)
{
    if (start >= end)
        return 0;
    return TEMP_FAILURE_RETRY(fallocate(fd, mode, (off_t)start, (off_t)(end - start))) ? errno : 0;
}

static bool discard(int fd, const char *path, uint64_t present_bytes, uint64_t end,
                    struct error *err)
{
    /* Truncating is surest, but would also lose what lies beyond the part in use. */
    if (end < present_bytes &&
        allocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, end) == 0)
        return true;
    return resize(fd, path, 0, err) && resize(fd, path, present_bytes, err);
}

static bool leave_unwritten(int fd, const char *path, uint64_t present_bytes,
                            const struct preparation *work, struct error *err)
{
    if (work->layout == LAYOUT_EMPTY)
        return !work->reworks || resize(fd, path, 0, err);
    if (work->reworks && present_bytes > 0 &&
        !discard(fd, path, present_bytes, work->size_bytes, err))
        return false;
    if (work->layout == LAYOUT_SPARSE)
        return work->size_bytes <= present_bytes || resize(fd, path, work->size_bytes, err);

    int errnum = allocate(fd, 0, work->reworks ? 0 : present_bytes, work->size_bytes);
    if (errnum == EOPNOTSUPP && work->may_be_sparse) {
        watchdog_warning("%s is left sparse: its file system cannot allocate space", path);
        return resize(fd, path, work->size_bytes, err);
    }
    return errnum == 0 || error_system(err, errnum, "cannot allocate %s for %s (Prepare allocated)",
                                       units_size(work->size_bytes).text, path);
}

/* Writes that need not extend the file can run in parallel, and the file is less fragmented. */
static bool reserve(int fd, const char *path, uint64_t present_bytes, uint64_t size_bytes,
                    struct error *err)
{
    int errnum = filesystem_of(fd).copy_on_write ? EOPNOTSUPP : allocate(fd, 0, 0, size_bytes);

    if (errnum == EOPNOTSUPP)
        return size_bytes <= present_bytes || resize(fd, path, size_bytes, err);
    return errnum == 0 || error_system(err, errnum, "cannot allocate %s for %s",
                                       units_size(size_bytes).text, path);
}

static enum fill_end write_out(int fd, const char *path, uint64_t present_bytes,
                               const struct preparation *work, const struct fill_watch *watch,
                               struct error *err)
{
    struct gaps gaps = { .evidence = GAPS_UNKNOWN };
    enum fill_end end = FILL_FAILED;

    if (work->reworks)
        gaps = gaps_find(fd, 0, min_u64(present_bytes, work->size_bytes));
    gaps_add(&gaps, present_bytes, work->size_bytes);

    /* After a kill, the next run must find what is missing: by the extents, or else by the size. */
    struct fill_order order = { .zeros = work->zeros,
                                .in_sequence = gaps.evidence != GAPS_BY_EXTENTS };
    if (order.in_sequence || gaps.count == 0 ||
        reserve(fd, path, present_bytes, work->size_bytes, err))
        end = fill_gaps(fd, path, &gaps, order, watch, err);
    gaps_free(&gaps);
    return end;
}

static enum fill_end carry_out(int fd, const char *path, uint64_t present_bytes,
                               const struct preparation *work, const struct fill_watch *watch,
                               struct error *err)
{
    struct filesystem filesystem = filesystem_of(fd);

    if (!filesystem_has_room(&filesystem, path, prepare_space_bytes(fd, present_bytes, work), err))
        return FILL_FAILED;
    if (work->size_bytes > INT64_MAX) {
        (void)error_system(err, EFBIG, "cannot extend %s", path);
        return FILL_FAILED;
    }
    if (work->layout == LAYOUT_WRITTEN)
        return write_out(fd, path, present_bytes, work, watch, err);
    return leave_unwritten(fd, path, present_bytes, work, err) ? FILL_DONE : FILL_FAILED;
}

bool prepare_remove(const char *path, const struct identity *file, struct error *err)
{
    struct identity now;

    if (!identity_of_path(path, &now, err))
        return false;
    if (now.kind == TARGET_MISSING)
        return true;
    if (!identity_same(&now, file))
        return error_set(err, "%s is no longer the file that was created, so it is kept", path);
    return unlink(path) == 0 || error_system(err, errno, "cannot remove %s", path);
}

bool prepare_file(int fd, const char *path, const struct preparation *work,
                  const struct fill_watch *watch, struct error *err)
{
    struct identity before;
    struct error second;

    if (!identity_of_fd(fd, path, &before, err)) {
        close(fd);
        return false;
    }

    enum fill_end end = carry_out(fd, path, before.size_bytes, work, watch, err);
    if (end == FILL_STUCK) {
        /* Even closing can wait for the stuck writes, so the descriptor is left open. */
        watchdog_warning("%s is left unfinished: writes to it are stuck in the kernel", path);
        return false;
    }
    if (end == FILL_FAILED && !work->is_new && work->size_bytes > before.size_bytes &&
        !resize(fd, path, before.size_bytes, &second))
        watchdog_warning("%s", second.text);
    if (work->renews_mark)
        mark_renew(fd, NULL, 0);
    /* A network file system may report a failed write only now. */
    if (close(fd) != 0 && end == FILL_DONE) {
        (void)error_system(err, errno, "cannot fill %s", path);
        end = FILL_FAILED;
    }
    if (end == FILL_FAILED && work->is_new && !prepare_remove(path, &before, &second))
        watchdog_warning("%s", second.text);
    return end == FILL_DONE;
}
