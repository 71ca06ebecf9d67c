#include "backend/files.h"

#include <stdio.h>

static long checked(long result)
{
    return result < 0 ? -errno : result;
}

static long open_in(int directory, const char *name, int flags)
{
    return checked(openat(directory, name, flags | FILE_OPEN_FLAGS));
}

/* Gives the first failure of the work and the closing. */
static long close_after(long fd, long result)
{
    long closed = checked(close((int)fd));

    return result < 0 || closed == -EINTR ? result : closed;
}

/* Someone may have put another file under the name since it was prepared. The question goes to no
 * server, and opening has changed nothing yet. */
static long open_to_change(int directory, const char *name, int flags)
{
    long fd = open_in(directory, name, flags);
    struct statx seen;

    if (fd < 0)
        return fd;
    if (statx((int)fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_NLINK, &seen) !=
        0)
        return close_after(fd, -errno);
    if (!S_ISREG(seen.stx_mode) || seen.stx_nlink > 1 ||
        seen.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return close_after(fd, -FILE_NOT_OURS);
    return fd;
}

static long truncate_file(const struct file_call *call)
{
    long fd = call->fd >= 0 ? call->fd : open_to_change(call->directory, call->name, O_WRONLY);

    if (fd < 0)
        return fd;

    long result = checked(ftruncate((int)fd, (off_t)call->offset));
    return call->fd >= 0 ? result : close_after(fd, result);
}

static long rename_file(struct file_call *call)
{
    if (call->action == FILE_RENAME && !call->renames_blindly) {
        long result = checked(
            renameat2(call->directory, call->name, call->to_fd, call->to_name, RENAME_NOREPLACE));

        /* NFS has no such request. */
        if (result != -EINVAL && result != -ENOSYS)
            return result;
        call->renames_blindly = true;
    }
    return checked(renameat(call->directory, call->name, call->to_fd, call->to_name));
}

static long use_directory(const struct file_call *call)
{
    long fd = open_in(call->directory, ".", O_RDONLY | O_DIRECTORY), result;

    if (fd < 0)
        return fd;
    if (call->action == FILE_SYNC_DIRECTORY)
        return close_after(fd,
                           checked(call->flags & O_DSYNC ? fdatasync((int)fd) : fsync((int)fd)));
    do
        result = system_call(SYS_getdents64, fd, (long)call->buffer, (long)call->bytes, 0);
    while (result > 0);
    return close_after(fd, result);
}

static long copy_range(const struct file_call *call)
{
    off_t from = (off_t)call->offset, to = from;

    return checked(copy_file_range(call->fd, &from, call->to_fd, &to, call->bytes, 0));
}

long file_call_perform_rest(struct file_call *call)
{
    switch (call->action) {
    case FILE_OPEN:
        return open_to_change(call->directory, call->name, call->flags);
    case FILE_COPY:
        return copy_range(call);
    case FILE_SYNC:
        return checked(fsync(call->fd));
    case FILE_SYNC_DATA:
        return checked(fdatasync(call->fd));
    case FILE_SYNC_DIRECTORY:
    case FILE_LIST:
        return use_directory(call);
    case FILE_EVICT:
        return -posix_fadvise(call->fd, 0, 0, POSIX_FADV_DONTNEED);
    case FILE_TOUCH:
        return checked(utimensat(call->directory, call->name, NULL, AT_SYMLINK_NOFOLLOW));
    case FILE_TRUNCATE:
        return truncate_file(call);
    case FILE_RENAME:
    case FILE_REPLACE:
        return rename_file(call);
    case FILE_MAKE_DIRECTORY:
        return checked(mkdirat(call->directory, call->name, 0777));
    case FILE_REMOVE_DIRECTORY:
        return checked(unlinkat(call->directory, call->name, AT_REMOVEDIR));
    default:
        return -ENOSYS;
    }
}

static int32_t files_perform(const struct io_request *request)
{
    return file_call_perform(request->call);
}

const struct backend_ops backend_files = { .name = "files",
                                           .perform = files_perform,
                                           .plain_file_calls = true };
