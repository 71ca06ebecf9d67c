/* Linux AIO, for where io_uring is denied. It queues only direct I/O: the kernel carries out a
 * cached request inside the call that submits it. It cannot trim. */
#include <errno.h>
#include <libaio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "backend/backend.h"
#include "base/clock.h"
#include "base/memory.h"

enum { FLAG_PRIORITY = 1 << 1 }; /* IOCB_FLAG_IOPRIO, whose header clashes with libaio's */

struct aio {
    io_context_t context;
    struct iocb *blocks; /* one for each slot */
    struct iocb **staged;
    uint32_t staged_count;
    uint32_t outstanding; /* in the kernel */
    struct queue_options options;
    struct io_event *events;
};

static void *aio_open(const struct backend_setup *setup, struct error *err)
{
    io_context_t context = NULL;
    int result = io_setup((int)setup->slots, &context);

    if (result < 0) {
        error_system(err, -result, "cannot set up libaio for %u requests%s", setup->slots,
                     result == -EAGAIN ? " (see fs.aio-max-nr)" : "");
        return NULL;
    }

    struct aio *aio = memory_zeroed(1, sizeof *aio);
    aio->context = context;
    aio->options = setup->options;
    aio->blocks = memory_zeroed(setup->slots, sizeof *aio->blocks);
    aio->staged = memory_zeroed(setup->slots, sizeof(struct iocb *));
    aio->events = memory_zeroed(setup->slots, sizeof *aio->events);
    return aio;
}

static void aio_close(void *queue)
{
    struct aio *aio = queue;

    io_destroy(aio->context);
    free(aio->blocks);
    free(aio->staged);
    free(aio->events);
    free(aio);
}

static void aio_stage(void *queue, const struct io_request *request)
{
    struct aio *aio = queue;
    struct iocb *block = &aio->blocks[request->slot];
    const struct io_file *file = request->file;

    if (request->op == OP_READ)
        io_prep_pread(block, file->fd, request->buffer, request->bytes, (long long)request->offset);
    else if (request->op == OP_WRITE)
        io_prep_pwrite(block, file->fd, request->buffer, request->bytes,
                       (long long)request->offset);
    else if (request->op == OP_FLUSH && io_flushes_metadata(request))
        io_prep_fsync(block, file->fd);
    else
        io_prep_fdsync(block, request->op == OP_FLUSH ? file->fd : -1);
    if (request->op == OP_WRITE && request->is_durable)
        block->aio_rw_flags = RWF_DSYNC;
    if (file->priority) {
        block->aio_reqprio = (short)file->priority;
        block->u.c.flags |= FLAG_PRIORITY;
    }
    aio->staged[aio->staged_count++] = block;
}

/* Returns 0, or the error of the first staged request, which was refused. */
static int submit(struct aio *aio)
{
    uint32_t sent = 0;
    int result = 0;

    while (sent < aio->staged_count && result >= 0) {
        result = io_submit(aio->context, aio->staged_count - sent, aio->staged + sent);
        sent += result > 0 ? (uint32_t)result : 0;
    }
    aio->outstanding += sent;
    aio->staged_count -= sent;
    if (aio->staged_count > 0)
        memmove(aio->staged, aio->staged + sent, aio->staged_count * sizeof(struct iocb *));
    return result < 0 ? result : 0;
}

static int aio_exchange(void *queue, uint64_t wait_ns, struct io_completion *done, uint32_t most)
{
    struct aio *aio = queue;
    int refusal = submit(aio);

    if (refusal == -EAGAIN || refusal == -EINTR) {
        wait_ns = 0;
    } else if (refusal < 0) {
        done[0] = (struct io_completion){ (uint32_t)(aio->staged[0] - aio->blocks), refusal };
        aio->staged[0] = aio->staged[--aio->staged_count];
        return 1;
    }
    if (most == 0)
        return 0;

    struct timespec limit = clock_timespec(wait_ns);
    int count =
        io_getevents(aio->context, backend_awaited(&aio->options, wait_ns, aio->outstanding, most),
                     most, aio->events, wait_ns == TIME_NEVER ? NULL : &limit);
    for (int i = 0; i < count; i++)
        done[i] = (struct io_completion){ (uint32_t)(aio->events[i].obj - aio->blocks),
                                          (int32_t)aio->events[i].res };
    aio->outstanding -= count > 0 ? (uint32_t)count : 0;
    return count == -EINTR ? 0 : count;
}

const struct backend_ops backend_aio = {
    .name = "libaio",
    .takes_aio_slots = true,
    .serial_cached_io = true,
    .open = aio_open,
    .stage = aio_stage,
    .exchange = aio_exchange,
    .close = aio_close,
};
