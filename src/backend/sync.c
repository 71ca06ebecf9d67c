/* One system call for each request. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/backend.h"

static int trim(const struct io_file *file, uint64_t offset, uint64_t bytes)
{
    uint64_t range[2] = { offset, bytes };

    if (file->is_device)
        return ioctl(file->fd, BLKDISCARD, range);
    return fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                     (off_t)bytes);
}

/* Not through pread and pwrite, whose support for thread cancellation costs two atomic operations
 * in every call. */
static long call(const struct io_request *request)
{
    int fd = request->file->fd;

    switch (request->op) {
    case OP_READ:
        return syscall(SYS_pread64, fd, request->buffer, (size_t)request->bytes, request->offset);
    case OP_WRITE:
        return syscall(SYS_pwrite64, fd, request->buffer, (size_t)request->bytes, request->offset);
    case OP_FLUSH:
        return fdatasync(fd);
    default:
        return trim(request->file, request->offset, request->bytes);
    }
}

static int32_t sync_perform(const struct io_request *request)
{
    for (;;) {
        long result = call(request);

        if (result >= 0)
            return (int32_t)result;
        if (errno != EINTR)
            return -errno;
    }
}

const struct backend_ops backend_sync = { .name = "sync", .perform = sync_perform };
