/* Requests as copies to and from a shared mapping. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

#include "backend/backend.h"
#include "base/arith.h"

enum { LOCKED_BYTES = 4096, LOCK_COUNT = 4096, LOCKS_BETWEEN_FILES = 1531 };

static pthread_mutex_t page_locks[LOCK_COUNT];
static _Thread_local pthread_mutex_t *volatile held_lock;
static _Thread_local sigjmp_buf *volatile copy_in_progress;

static void on_fault(int number)
{
    if (copy_in_progress)
        siglongjmp(*copy_in_progress, 1);
    signal(number, SIG_DFL);
    raise(number);
}

static int write_back(char *start, size_t bytes)
{
    size_t lead = (uintptr_t)start % (size_t)getpagesize();

    return msync(start - lead, bytes + lead, MS_SYNC) == 0 ? 0 : -errno;
}

#ifdef __x86_64__
enum { LINE_BYTES = 64 };
static bool has_clwb;

__attribute__((target("clwb"))) static int flush_lines(char *start, size_t bytes, bool fence)
{
    for (char *line = start - (uintptr_t)start % LINE_BYTES; line < start + bytes;
         line += LINE_BYTES) {
        if (has_clwb)
            _mm_clwb(line);
        else
            _mm_clflush(line);
    }
    if (fence)
        _mm_sfence();
    return 0;
}

static int copy_streaming(char *to, const char *from, size_t bytes)
{
    size_t head = min_u64(-(uintptr_t)to % sizeof(__m128i), bytes);
    size_t done = head;

    memcpy(to, from, head);
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
        _mm_stream_si128((void *)(to + done), _mm_loadu_si128((const void *)(from + done)));
    memcpy(to + done, from + done, bytes - done);
    if (head > 0)
        flush_lines(to, head, false);
    if (done < bytes)
        flush_lines(to + done, bytes - done, false);
    _mm_sfence();
    return 0;
}
#else
static int flush_lines(char *start, size_t bytes, bool fence)
{
    (void)fence;
    return write_back(start, bytes);
}

static int copy_streaming(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return write_back(to, bytes);
}
#endif

void backend_mapped_catch_faults(void)
{
    /* NODEFER, so that jumping out of the handler need not restore the signal mask. */
    struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };

    sigaction(SIGBUS, &action, NULL);
#ifdef __x86_64__
    unsigned a, b, c, d;
    has_clwb = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_CLWB);
#endif
}

static int store(const struct io_file *file, char *to, const char *from, size_t bytes)
{
    if (file->mapped_write == MAPPED_STREAMING)
        return copy_streaming(to, from, bytes);
    memcpy(to, from, bytes);
    return 0;
}

static void unlock_page(void)
{
    if (held_lock)
        pthread_mutex_unlock(held_lock);
    held_lock = NULL;
}

static int store_page_by_page(const struct io_request *request, char *place)
{
    const struct io_file *file = request->file;
    int failure = 0;

    for (size_t done = 0, bytes; done < request->bytes && !failure; done += bytes) {
        uint64_t offset = request->offset + done;

        bytes = min_u64(request->bytes - done, LOCKED_BYTES - offset % LOCKED_BYTES);
        held_lock =
            &page_locks[(file->inode * LOCKS_BETWEEN_FILES + offset / LOCKED_BYTES) % LOCK_COUNT];
        pthread_mutex_lock(held_lock);
        failure = store(file, place + done, (const char *)request->buffer + done, bytes);
        unlock_page();
    }
    return failure;
}

static int copy(const struct io_request *request)
{
    const struct io_file *file = request->file;
    char *place = file->mapping + (request->offset - file->mapping_offset);

    if (request->op == OP_READ) {
        memcpy(request->buffer, place, request->bytes);
        return 0;
    }

    int failure = file->locks_pages ? store_page_by_page(request, place)
                                    : store(file, place, request->buffer, request->bytes);

    if (failure || file->mapped_write == MAPPED_PLAIN || file->mapped_write == MAPPED_STREAMING)
        return failure;
    if (file->mapped_write == MAPPED_MSYNC)
        return write_back(place, request->bytes);
    return flush_lines(place, request->bytes, file->mapped_write == MAPPED_FLUSH);
}

static int32_t mapped_perform(const struct io_request *request)
{
    sigjmp_buf escape;

    if (request->op != OP_READ && request->op != OP_WRITE)
        return backend_sync.perform(request);
    if (sigsetjmp(escape, 0) != 0) {
        copy_in_progress = NULL;
        unlock_page();
        return -EIO;
    }
    copy_in_progress = &escape;
    atomic_signal_fence(memory_order_seq_cst);
    int failure = copy(request);
    atomic_signal_fence(memory_order_seq_cst);
    copy_in_progress = NULL;
    return failure ? failure : (int32_t)request->bytes;
}

const struct backend_ops backend_mapped = {
    .name = "mmap",
    .perform = mapped_perform,
    .trims = true,
};
