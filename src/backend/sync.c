/* One system call for each request. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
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

static int flush(const struct io_request *request)
{
    return io_flushes_metadata(request) ? fsync(request->file->fd) : fdatasync(request->file->fd);
}

static int32_t write_durably(const struct io_request *request)
{
    const struct iovec data = { request->buffer, request->bytes };
    ssize_t result = TEMP_FAILURE_RETRY(
        pwritev2(request->file->fd, &data, 1, (off_t)request->offset, RWF_DSYNC));

    return result < 0 ? -errno : (int32_t)result;
}

bool backend_sync_can_discard(int fd)
{
    /* A single byte is no whole sector, so a device that can trim refuses just the range. */
    return trim(&(struct io_file){ .fd = fd, .is_device = true }, 1, 1) == 0 || errno != EOPNOTSUPP;
}

static int32_t sync_perform(const struct io_request *request)
{
    int result;

    if (request->op == OP_WRITE && request->is_durable)
        return write_durably(request);
    if (request->op == OP_READ || request->op == OP_WRITE)
        return transfer(request);
    do
        result = request->op == OP_FLUSH ? flush(request)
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
