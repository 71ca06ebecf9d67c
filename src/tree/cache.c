#include "tree/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "target/watchdog.h"

#define DROP_PATH "/proc/sys/vm/drop_caches"
#define LOOK_EVERY_NS (200 * NS_PER_MS)

/* The journals of ext4 and XFS hold on to new metadata. The first drop only makes them let go, and
 * XFS has then still to write it. */
enum { DROP_ROUNDS = 3 };

/* One call that may take minutes, and gives no sign of life itself. A second thread gives one
 * whenever the memory that the call is to free reaches a new low, which cannot go on for ever. */
struct long_call {
    int (*call)(int fd); /* below 0, with errno set, on failure */
    int fd;
    const char *counters[2]; /* of /proc/meminfo */
    atomic_bool begun;
    sem_t ended;
    int errnum;
};

static uint64_t pending_kib(const struct long_call *call)
{
    uint64_t first = 0, second = 0;
    sigset_t all, before;

    /* The watchdog must not halt this thread while it holds a lock of the C library. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);

    char *text = kernel_text("/proc/meminfo");
    (void)kernel_field_number(text, call->counters[0], &first);
    (void)kernel_field_number(text, call->counters[1], &second);
    free(text);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return first + second;
}

static void call_or_watch(void *context)
{
    struct long_call *call = context;

    if (!atomic_exchange(&call->begun, true)) {
        call->errnum = call->call(call->fd) < 0 ? errno : 0;
        sem_post(&call->ended);
        return;
    }
    for (uint64_t least_kib = UINT64_MAX;;) {
        struct timespec until = clock_timespec(clock_now_ns() + LOOK_EVERY_NS);

        if (sem_clockwait(&call->ended, CLOCK_MONOTONIC, &until) == 0)
            return;

        uint64_t kib = pending_kib(call);
        /* After a stop, silence makes the watchdog end the wait. */
        if (kib < least_kib && !watchdog_beat())
            return;
        least_kib = kib < least_kib ? kib : least_kib;
    }
}

static int make_long_call(struct long_call *call)
{
    sem_init(&call->ended, 0, 0);
    watchdog_spread(call_or_watch, call, 2);
    sem_destroy(&call->ended);
    return call->errnum;
}

int cache_flush(int fd)
{
    return make_long_call(&(struct long_call){ syncfs, fd, .counters = { "Dirty", "Writeback" } });
}

static int evict(int fd)
{
    /* Not fdatasync, which would send the storage a flush even in a run that only reads. */
    if (sync_file_range(fd, 0, 0,
                        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                            SYNC_FILE_RANGE_WAIT_AFTER) != 0 &&
        errno != ENOSYS)
        return -1;
    errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return errno == 0 ? 0 : -1;
}

int cache_evict(int fd)
{
    return make_long_call(&(struct long_call){ evict, fd, .counters = { "Dirty", "Cached" } });
}

static int open_control(struct error *err)
{
    int fd = open(DROP_PATH, O_WRONLY | O_CLOEXEC);

    if (fd < 0)
        error_note_system(err, errno,
                          "--drop-caches needs root, outside a container. Without it, DropCache "
                          "evicts a target's own pages. Cannot write to " DROP_PATH);
    return fd;
}

bool cache_may_drop_all(struct error *err)
{
    int fd = open_control(err);

    return fd >= 0 && close(fd) == 0;
}

static int sync_all(int fd)
{
    (void)fd;
    sync();
    return 0;
}

static int drop(int fd)
{
    return (int)write(fd, "3", 1);
}

bool cache_drop_all(struct error *err)
{
    int fd = open_control(err);

    if (fd < 0)
        return false;

    int errnum = 0;
    for (int round = 0; round < DROP_ROUNDS && errnum == 0; round++) {
        make_long_call(&(struct long_call){ sync_all, fd, .counters = { "Dirty", "Writeback" } });
        errnum = make_long_call(
            &(struct long_call){ drop, fd, .counters = { "Cached", "SReclaimable" } });
    }
    close(fd);
    return errnum == 0 || error_system(err, errnum, "cannot drop the caches through " DROP_PATH);
}
