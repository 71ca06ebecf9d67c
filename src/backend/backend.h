/* Back ends move bytes. Timing, counting and what to issue stay in the worker. An open back end
 * belongs to the thread that opened it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/operation.h"

/* What follows each write to a mapping. */
enum mapped_write {
    MAPPED_PLAIN,
    MAPPED_STREAMING,
    MAPPED_MSYNC,
    MAPPED_FLUSH,
    MAPPED_FLUSH_NO_FENCE
};

struct io_file {
    int fd;
    bool is_device;
    bool flushes_metadata; /* fsync, not fdatasync */
    uint16_t priority;     /* the kernel's I/O priority; 0 leaves it unchanged */
    char *mapping;         /* holds the file from mapping_offset on, or NULL */
    uint64_t mapping_offset;
    enum mapped_write mapped_write;
    bool locks_pages; /* mapped writes to one page take turns, so that no sector gets a mixture */
    uint64_t inode;   /* with locks_pages */
};

struct file_call; /* backend/files.h */

struct io_request {
    const struct io_file *file;
    uint32_t file_number; /* in backend_setup.fds */
    uint32_t slot;        /* comes back in the completion */
    enum operation op;
    uint32_t bytes;
    uint64_t offset;
    char *buffer;
    struct file_call *call; /* for backend_files, which reads nothing else */
    bool
        is_durable; /* whatever the file's flags: a write is as with O_DSYNC, a flush is an fsync */
};

static inline bool io_flushes_metadata(const struct io_request *request)
{
    return request->file->flushes_metadata || request->is_durable;
}

struct io_completion {
    uint32_t slot;
    int32_t result; /* bytes read or written, 0 for a flush or trim, or a negated errno */
};

/* All zeros is an ordinary queue. */
struct queue_options {
    uint32_t wait_for; /* a wait without a limit is for this many completions, if so many are out */
    bool never_sleeps; /* it returns at once instead */

    /* Only io_uring has these. */
    bool polls; /* it then takes only direct reads and writes */
    bool kernel_submits;
    uint32_t async_every;
};

struct backend_setup {
    uint32_t slots;
    const int *fds;
    uint32_t fd_count;
    bool fds_may_change; /* another open file may come to have the same number */
    char *buffers; /* to register with the kernel, or NULL. Requests may also use other memory. */
    size_t buffer_bytes;
    struct queue_options options;
};

/* How many completions an exchange waits for. */
static inline uint32_t backend_awaited(const struct queue_options *options, uint64_t wait_ns,
                                       uint32_t outstanding, uint32_t most)
{
    if (wait_ns == 0 || options->never_sleeps)
        return 0;
    if (options->wait_for <= 1 || wait_ns != TIME_NEVER)
        return 1;
    return (uint32_t)min_u64(options->wait_for, min_u64(outstanding, most));
}

/* A back end either performs one request at a time, or queues them: then `perform` is NULL. */
struct backend_ops {
    const char *name;
    int32_t (*perform)(const struct io_request *request);

    /* What it can do, and what it takes. */
    bool trims;
    bool plain_system_calls;  /* it reads and writes as backend/transfer.h does */
    bool plain_file_calls;    /* it performs a request as file_call_perform does */
    bool registers_buffers;   /* if it is given any; they count as locked memory */
    bool takes_descriptor;    /* one for each thread */
    bool takes_aio_slots;     /* one of fs.aio-max-nr for each slot */
    bool serial_cached_io;    /* it carries out cached requests as they are submitted */
    bool serial_file_changes; /* it runs a thread's cached writes and trims of a file in turn */
    const struct backend_ops *fallback; /* what to try if the kernel refuses it, or NULL */

    void *(*open)(const struct backend_setup *setup, struct error *err);
    /* No system call. */
    void (*stage)(void *queue, const struct io_request *request);
    /* Submits what is staged and collects up to `most` completions, waiting at most `wait_ns`
     * (which may be 0 or TIME_NEVER) for the first. Returns their number or a negated errno. */
    int (*exchange)(void *queue, uint64_t wait_ns, struct io_completion *done, uint32_t most);
    /* A request, not a promise: keep collecting. May be NULL. */
    void (*cancel)(void *queue);
    void (*close)(void *queue);
};

extern const struct backend_ops backend_uring;
extern const struct backend_ops backend_aio;
extern const struct backend_ops backend_sync;
extern const struct backend_ops backend_mapped;

/* The most that io_uring registers as one buffer. */
#define BACKEND_MOST_REGISTERED_BYTES (UINT64_C(1) << 30)

/* The most requests that io_uring takes in one submission. */
enum { BACKEND_MOST_RING_ENTRIES = 32768 };

/* 0 if this process may use io_uring, else the errno. */
int backend_uring_probe(void);

/* Whether io_uring can trim this device, which takes Linux 6.12. Trims nothing. */
bool backend_uring_can_discard(int fd);

/* Whether the device takes trims at all. Trims nothing. */
bool backend_sync_can_discard(int fd);

/* Turns a SIGBUS inside a mapped copy into that request's error. Call before the workers start. */
void backend_mapped_catch_faults(void);

/* The kernel's priority for DiskSpd's 1 (very low), 2 (low) and 3 (normal). */
uint16_t backend_priority(uint32_t level);

/* Gives the calling thread this priority, if it has another. Returns 0 or a negated errno. */
int backend_use_priority(uint16_t priority);
