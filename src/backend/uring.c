/* io_uring, with registered files and buffers where the kernel allows them. */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backend/backend.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"

/* From the kernel's interface, since older headers lack them: BLOCK_URING_CMD_DISCARD of
 * Linux 6.12, the request that carries it and the place of its length, and the flag that cancels
 * everything. */
#define DISCARD_COMMAND _IO(0x12, 0)
enum { OPCODE_COMMAND = 46, ADDR3_OFFSET = 48, CANCEL_ANY = 1 << 2 };

/* Before 2.3, liburing cannot collect from a ring that defers its completions. */
#ifdef IORING_SETUP_DEFER_TASKRUN
#define HAS_LIBURING_2_3
#endif

#define NOT_A_SLOT UINT64_MAX

struct uring {
    struct io_uring ring;
    bool files_registered;
    char *buffers; /* registered, or NULL */
    size_t buffer_bytes;
    struct queue_options options;
    uint32_t outstanding; /* staged or submitted */
    uint32_t since_async; /* requests since the last that went to a kernel worker */
};

/* From the cheapest way to be told of completions to the one that every kernel has. */
static int create_ring(struct io_uring *ring, uint32_t slots, unsigned flags)
{
    static const unsigned choices[] = {
#ifdef HAS_LIBURING_2_3
        IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL,
        IORING_SETUP_COOP_TASKRUN | IORING_SETUP_SUBMIT_ALL,
#endif
        0,
    };
    int result = -EINVAL;

    for (size_t i = 0; i < COUNT_OF(choices) && result == -EINVAL; i++)
        result = io_uring_queue_init((unsigned)min_u64(slots, BACKEND_MOST_RING_ENTRIES), ring,
                                     choices[i] | flags);
    /* Waiting with a time limit needs Linux 5.11. */
    if (result == 0 && !(ring->features & IORING_FEAT_EXT_ARG)) {
        io_uring_queue_exit(ring);
        return -ENOSYS;
    }
    return result;
}

int backend_uring_probe(void)
{
    struct io_uring ring;
    int result = create_ring(&ring, 1, 0);

    if (result == 0)
        io_uring_queue_exit(&ring);
    return -result;
}

static void uring_close(void *queue)
{
    struct uring *uring = queue;

    /* A closed ring is torn down later, and until then its buffers count as locked memory. */
    if (uring->buffers)
        io_uring_unregister_buffers(&uring->ring);
    if (uring->files_registered)
        io_uring_unregister_files(&uring->ring);
    io_uring_queue_exit(&uring->ring);
    free(uring);
}

/* The kernel hands a request that would block, such as a flush, to a thread of its own. It allows
 * four for each CPU, and the wait for one would pass for the storage's latency. Nor does it keep
 * them to the CPUs that the process was given. Kernels before 5.15 offer neither remedy. */
static void set_up_kernel_workers(struct io_uring *ring, uint32_t slots)
{
    unsigned most[2] = { slots, slots };
    cpu_set_t allowed;

    io_uring_register_iowq_max_workers(ring, most);
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
        io_uring_register_iowq_aff(ring, sizeof allowed, &allowed);
}

static void *uring_open(const struct backend_setup *setup, struct error *err)
{
    struct uring *uring = memory_zeroed(1, sizeof *uring);
    struct iovec buffers = { setup->buffers, setup->buffer_bytes };
    int result = create_ring(&uring->ring, setup->slots,
                             (setup->options.polls ? IORING_SETUP_IOPOLL : 0) |
                                 (setup->options.kernel_submits ? IORING_SETUP_SQPOLL : 0));

    if (result < 0) {
        error_system(err, -result, "cannot create an io_uring of %u entries", setup->slots);
        free(uring);
        return NULL;
    }
    result = setup->buffers ? io_uring_register_buffers(&uring->ring, &buffers, 1) : 0;
    if (result < 0) {
        error_system(err, -result, "cannot register buffers with io_uring");
        uring_close(uring);
        return NULL;
    }
    uring->options = setup->options;
    uring->buffers = setup->buffers;
    uring->buffer_bytes = setup->buffers ? setup->buffer_bytes : 0;
    uring->files_registered =
        !setup->fds_may_change &&
        io_uring_register_files(&uring->ring, setup->fds, setup->fd_count) == 0;
    set_up_kernel_workers(&uring->ring, setup->slots);
#ifdef HAS_LIBURING_2_3
    io_uring_register_ring_fd(&uring->ring); /* saves a lookup; older kernels do without */
#endif
    return uring;
}

static struct io_uring_sqe *next_entry(struct uring *uring)
{
    struct io_uring_sqe *entry;

    /* Only what the kernel put off at the last submission can have filled the ring. */
    while (!(entry = io_uring_get_sqe(&uring->ring)))
        io_uring_submit(&uring->ring);
    return entry;
}

static void describe_discard(struct io_uring_sqe *entry, int fd, uint64_t offset, uint64_t bytes)
{
    const uint32_t command = DISCARD_COMMAND;

    io_uring_prep_rw(OPCODE_COMMAND, entry, fd, NULL, 0, 0);
    memcpy(&entry->off, &command, sizeof command);
    entry->addr = offset;
    memcpy((char *)entry + ADDR3_OFFSET, &bytes, sizeof bytes);
    entry->flags |= IOSQE_ASYNC; /* otherwise a busy device answers EAGAIN */
}

bool backend_uring_can_discard(int fd)
{
    struct io_uring ring;
    struct io_uring_cqe *completion;

    if (io_uring_queue_init(1, &ring, 0) < 0)
        return false;

    struct io_uring_probe *probe = io_uring_get_probe_ring(&ring);
    bool can = probe && io_uring_opcode_supported(probe, OPCODE_COMMAND);

    /* A single byte is no whole sector, so a kernel that knows the command refuses just the range.
     */
    if (can) {
        describe_discard(io_uring_get_sqe(&ring), fd, 1, 1);
        can = io_uring_submit_and_wait(&ring, 1) == 1 &&
              io_uring_wait_cqe(&ring, &completion) == 0 && completion->res == -EINVAL;
    }
    io_uring_free_probe(probe);
    io_uring_queue_exit(&ring);
    return can;
}

static void uring_stage(void *queue, const struct io_request *request)
{
    static const uint8_t opcodes[DIRECTION_COUNT][2] = {
        [OP_READ] = { IORING_OP_READ, IORING_OP_READ_FIXED },
        [OP_WRITE] = { IORING_OP_WRITE, IORING_OP_WRITE_FIXED },
    };
    struct uring *uring = queue;
    struct io_uring_sqe *entry = next_entry(uring);
    int fd = uring->files_registered ? (int)request->file_number : request->file->fd;

    if (request->op == OP_FLUSH) {
        io_uring_prep_fsync(entry, fd, io_flushes_metadata(request) ? 0 : IORING_FSYNC_DATASYNC);
    } else if (request->op == OP_TRIM && request->file->is_device) {
        describe_discard(entry, fd, request->offset, request->bytes);
    } else if (request->op == OP_TRIM) {
        io_uring_prep_fallocate(entry, fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                (off_t)request->offset, request->bytes);
    } else {
        bool registered =
            (uintptr_t)request->buffer - (uintptr_t)uring->buffers < uring->buffer_bytes;

        io_uring_prep_rw(opcodes[request->op][registered], entry, fd, request->buffer,
                         request->bytes, request->offset);
        entry->ioprio = request->file->priority;
        entry->rw_flags = request->is_durable ? RWF_DSYNC : 0;
    }
    if (uring->files_registered)
        entry->flags |= IOSQE_FIXED_FILE;
    if (uring->options.async_every > 0 && ++uring->since_async == uring->options.async_every) {
        entry->flags |= IOSQE_ASYNC;
        uring->since_async = 0;
    }
    entry->user_data = request->slot;
    uring->outstanding++;
}

static int enter(struct uring *uring, uint64_t wait_ns, uint32_t most)
{
    struct io_uring *ring = &uring->ring;
    uint32_t awaited = backend_awaited(&uring->options, wait_ns, uring->outstanding, most);

    /* With a kernel thread at the ring, only sleeping takes a system call. */
    if (uring->options.kernel_submits && io_uring_cq_ready(ring) >= awaited)
        return io_uring_submit(ring);
    if (awaited > 0 && wait_ns == TIME_NEVER)
        return io_uring_submit_and_wait(ring, awaited);
    /* Polling keeps to no time limit. */
    if (awaited == 0 || uring->options.polls)
        wait_ns = 0;

    struct __kernel_timespec limit = { (long long)(wait_ns / NS_PER_S),
                                       (long long)(wait_ns % NS_PER_S) };
    struct io_uring_cqe *first;

#ifdef HAS_LIBURING_2_3
    return wait_ns == 0 ? io_uring_submit_and_get_events(ring)
                        : io_uring_submit_and_wait_timeout(ring, &first, 1, &limit, NULL);
#else
    int result = io_uring_submit(ring);

    return result < 0 || wait_ns == 0 ? result : io_uring_wait_cqe_timeout(ring, &first, &limit);
#endif
}

static int uring_exchange(void *queue, uint64_t wait_ns, struct io_completion *done, uint32_t most)
{
    struct uring *uring = queue;
    struct io_uring *ring = &uring->ring;
    int result = enter(uring, wait_ns, most);
    struct io_uring_cqe *entry;
    unsigned head;
    unsigned seen = 0;
    uint32_t count = 0;

    /* After any of these, what was not submitted stays in the ring for the next call. */
    if (result < 0 && result != -ETIME && result != -EINTR && result != -EAGAIN && result != -EBUSY)
        return result;
    io_uring_for_each_cqe(ring, head, entry)
    {
        if (count == most)
            break;
        seen++;
        if (entry->user_data != NOT_A_SLOT)
            done[count++] = (struct io_completion){ (uint32_t)entry->user_data, entry->res };
    }
    io_uring_cq_advance(ring, seen);
    uring->outstanding -= count;
    return (int)count;
}

static void uring_cancel(void *queue)
{
    struct io_uring_sqe *entry = next_entry(queue);

    io_uring_prep_rw(IORING_OP_ASYNC_CANCEL, entry, -1, NULL, 0, 0);
    entry->cancel_flags = CANCEL_ANY;
    entry->user_data = NOT_A_SLOT;
}

const struct backend_ops backend_uring = {
    .name = "io_uring",
    .trims = true,
    .registers_buffers = true,
    .takes_descriptor = true,
    .serial_file_changes = true,
    .fallback = &backend_aio,
    .open = uring_open,
    .stage = uring_stage,
    .exchange = uring_exchange,
    .cancel = uring_cancel,
    .close = uring_close,
};
