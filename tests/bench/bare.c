/* The least work that random 4 KiB reads can take: no clock, no statistics, no choices. It is the
 * ceiling that `make bench` holds the product against. Prints the IOPS.
 *
 *     bare FILE SECONDS DEPTH [atime]
 *
 * Depth 1 uses pread; any other submits that many at a time through io_uring. With `atime` the
 * file is opened without O_NOATIME, as fio opens it. */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/rng.h"
#include "bench/timer.h"

enum { BLOCK_BYTES = 4096 };

static struct rng rng = { .step = UINT64_C(0x9e3779b97f4a7c15) };

static uint64_t read_singly(int fd, uint64_t blocks, char *buffer)
{
    uint64_t count = 0;

    for (; !finished; count++)
        if (pread(fd, buffer, BLOCK_BYTES, (off_t)(rng_below(&rng, blocks) * BLOCK_BYTES)) < 0)
            err(EXIT_FAILURE, "pread");
    return count;
}

static void open_ring(struct io_uring *ring, int fd, unsigned depth, char *buffers)
{
    struct iovec all = { buffers, (size_t)depth * BLOCK_BYTES };

    if (io_uring_queue_init(depth, ring, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN) &&
        io_uring_queue_init(depth, ring, 0))
        errx(EXIT_FAILURE, "io_uring is not available");
    if (io_uring_register_files(ring, &fd, 1) || io_uring_register_buffers(ring, &all, 1))
        errx(EXIT_FAILURE, "cannot register the file and the buffers");
    io_uring_register_ring_fd(ring);
}

static uint64_t read_batches(struct io_uring *ring, uint64_t blocks, unsigned depth, char *buffers)
{
    uint64_t count = 0;

    while (!finished) {
        struct io_uring_cqe *completion = NULL;
        unsigned head = 0, collected = 0;

        for (size_t slot = 0; slot < depth; slot++) {
            struct io_uring_sqe *request = io_uring_get_sqe(ring);

            io_uring_prep_read_fixed(request, 0, buffers + slot * BLOCK_BYTES, BLOCK_BYTES,
                                     rng_below(&rng, blocks) * BLOCK_BYTES, 0);
            request->flags = IOSQE_FIXED_FILE;
        }
        io_uring_submit_and_wait(ring, depth);
        io_uring_for_each_cqe(ring, head, completion)
        {
            if (completion->res != BLOCK_BYTES)
                errx(EXIT_FAILURE, "a read gave %d", completion->res);
            collected++;
        }
        io_uring_cq_advance(ring, collected);
        count += collected;
    }
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 4 && (argc != 5 || strcmp(argv[4], "atime") != 0))
        errx(EXIT_FAILURE, "usage: bare FILE SECONDS DEPTH [atime]");
    unsigned depth = (unsigned)strtoul(argv[3], NULL, 10);
    int fd = open(argv[1], O_RDONLY | (argc == 5 ? 0 : O_NOATIME));
    char *buffers = mmap(NULL, (size_t)depth * BLOCK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    struct io_uring ring;

    if (fd < 0 || buffers == MAP_FAILED)
        err(EXIT_FAILURE, "%s", argv[1]);
    uint64_t blocks = (uint64_t)lseek(fd, 0, SEEK_END) / BLOCK_BYTES;

    if (depth > 1)
        open_ring(&ring, fd, depth, buffers);
    uint64_t began_ns = start_timer(strtod(argv[2], NULL));
    uint64_t count =
        depth > 1 ? read_batches(&ring, blocks, depth, buffers) : read_singly(fd, blocks, buffers);

    print_rate(count, began_ns);
    return EXIT_SUCCESS;
}
