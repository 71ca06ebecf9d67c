/* One system call for each request. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend/transfer.h"

static int trim(const struct io_file *file, uint64_t offset, uint64_t bytes)
{
    uint64_t range[2] = { offset, bytes };

    if (file->is_device)
        return ioctl(file->fd, BLKDISCARD, range);
    return fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                     (off_t)bytes);
}

static int flush(const struct io_file *file)
{
    return file->flushes_metadata ? fsync(file->fd) : fdatasync(file->fd);
}

bool backend_sync_can_discard(int fd)
{
    /* A single byte is no whole sector, so a device that can trim refuses just the range. */
    return trim(&(struct io_file){ .fd = fd, .is_device = true }, 1, 1) == 0 || errno != EOPNOTSUPP;
}

static int32_t sync_perform(const struct io_request *request)
{
    int result;

    if (request->op == OP_READ || request->op == OP_WRITE)
        return transfer(request);
    do
        result = request->op == OP_FLUSH ? flush(request->file)
                                         : trim(request->file, request->offset, request->bytes);
    while (result != 0 && errno == EINTR);
    return result == 0 ? 0 : -errno;
}

const struct backend_ops backend_sync = {
    .name = "sync",
    .perform = sync_perform,
    .trims = true,
    .plain_system_calls = true,
};
