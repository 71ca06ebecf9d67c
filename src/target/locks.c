#include "target/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/rng.h"
#include "target/filesystem.h"

/* A byte beyond the end of any file. SMB enforces locks, so one on the data would fail the fill's
 * own writes; and its place tells this lock from those of other programs. */
#define PREPARATION_BYTE (INT64_MAX - 1024)

enum { FLOCK_TRIES = 10, FLOCK_PAUSE_MS = 20 };

static bool has_open(long process, const struct identity *file)
{
    char **numbers = kernel_list("/proc/%ld/fd", process);
    bool found = false;

    for (size_t i = 0; !found && numbers[i]; i++) {
        char *link = text_format("/proc/%ld/fd/%s", process, numbers[i]);
        struct identity opened = identity_at_a_glance(link);

        found = identity_same(&opened, file);
        free(link);
    }
    kernel_list_free(numbers);
    return found;
}

/* A line is "1: LEASE  ACTIVE    READ 812 fe:00:1234 0 EOF". */
bool locks_leased(const char *table, const struct identity *file)
{
    for (const char *at = table; at && (at = strstr(at, ": LEASE ")); at++) {
        char *next;
        long process = strtol(at + strcspn(at, "0123456789"), &next, 10);
        unsigned high = (unsigned)strtoul(next, &next, 16);
        unsigned low = *next == ':' ? (unsigned)strtoul(next + 1, &next, 16) : 0;

        /* On btrfs and overlayfs the table's device number is not the one that stat gives. */
        if (*next == ':' && strtoull(next + 1, NULL, 10) == file->ino &&
            (makedev(high, low) == file->dev || has_open(process, file)))
            return true;
    }
    return false;
}

/* The only way to ask is to take the lock, which other ranks may be doing at the same moment. */
static bool is_flocked(int fd, int kind)
{
    for (int tries = 1; flock(fd, kind | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == FLOCK_TRIES)
            return errno == EWOULDBLOCK;
        clock_sleep_until(clock_now_ns() + rng_fresh_seed() % (FLOCK_PAUSE_MS * NS_PER_MS));
    }
    flock(fd, LOCK_UN);
    return false;
}

bool locks_held(int fd, const struct identity *target)
{
    struct flock range = { .l_type = F_WRLCK, .l_len = PREPARATION_BYTE };
    struct filesystem filesystem = filesystem_of(fd);

    if (fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK)
        return true;
    /* udev takes a shared flock on a device whenever it has been written. */
    if (target->kind == TARGET_DEVICE)
        return is_flocked(fd, LOCK_SH);
    /* NFS and SMB turn a flock into a lock on all bytes, which the question above has found. */
    return !filesystem.nfs && !filesystem.smb && is_flocked(fd, LOCK_EX);
}

bool locks_try_preparation(int fd)
{
    struct flock byte = { .l_type = F_WRLCK, .l_start = PREPARATION_BYTE, .l_len = 1 };

    if (fcntl(fd, F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES))
        return true;
    /* Another program's lock on the whole file covers the byte too, and is not waited for. */
    return fcntl(fd, F_OFD_GETLK, &byte) != 0 ||
           (byte.l_type != F_UNLCK && byte.l_start != PREPARATION_BYTE);
}

bool locks_mark_in_use(int fd, bool wait)
{
    struct filesystem filesystem = filesystem_of(fd);
    struct flock byte = { .l_type = F_RDLCK, .l_start = PREPARATION_BYTE - 1, .l_len = 1 };

    /* On SMB a shared flock would fail our own writes. An exclusive one still meets this byte. */
    if (filesystem.smb)
        return fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &byte) == 0;
    return flock(fd, LOCK_SH | (wait ? 0 : LOCK_NB)) == 0;
}
