#include "target/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "target/filesystem.h"

#ifndef BLKGETDISKSEQ /* Linux 5.15 */
#define BLKGETDISKSEQ _IOR(0x12, 128, uint64_t)
#endif

static uint64_t stamp_ns(struct statx_timestamp stamp)
{
    return (uint64_t)stamp.tv_sec * NS_PER_S + stamp.tv_nsec;
}

/* Leaves errno set, and the identity missing, on failure. */
static bool examine(int fd, const char *path, int flags, struct identity *out)
{
    struct statx facts;

    *out = (struct identity){ .kind = TARGET_MISSING };
    if (statx(fd, path, flags, STATX_BASIC_STATS | STATX_BTIME, &facts) != 0)
        return false;
    out->mode = facts.stx_mode;
    if (S_ISBLK(facts.stx_mode)) {
        out->kind = TARGET_DEVICE;
        out->dev = makedev(facts.stx_rdev_major, facts.stx_rdev_minor);
        return true;
    }
    out->kind = S_ISREG(facts.stx_mode) ? TARGET_FILE : TARGET_OTHER;
    out->dev = makedev(facts.stx_dev_major, facts.stx_dev_minor);
    out->ino = facts.stx_ino;
    out->birth_ns = facts.stx_mask & STATX_BTIME ? stamp_ns(facts.stx_btime) : 0;
    out->change_ns = stamp_ns(facts.stx_ctime);
    out->modify_ns = stamp_ns(facts.stx_mtime);
    out->size_bytes = facts.stx_size;
    return true;
}

bool identity_of_path(const char *path, struct identity *out, struct error *err)
{
    if (examine(AT_FDCWD, path, 0, out) || errno == ENOENT)
        return true;
    return error_system(err, errno, "cannot examine %s", path);
}

bool identity_of_fd(int fd, const char *path, struct identity *out, struct error *err)
{
    if (!examine(fd, "", AT_EMPTY_PATH, out))
        return error_system(err, errno, "cannot examine %s", path);
    if (out->kind == TARGET_DEVICE && ioctl(fd, BLKGETSIZE64, &out->size_bytes) != 0)
        return error_system(err, errno, "cannot get the size of %s", path);
    if (out->kind == TARGET_DEVICE)
        (void)ioctl(fd, BLKGETDISKSEQ, &out->birth_ns);
    if (out->kind == TARGET_FILE && filesystem_of(fd).copies_up)
        out->birth_ns = 0;
    return true;
}

struct identity identity_at_a_glance(const char *path)
{
    struct identity identity;

    examine(AT_FDCWD, path, AT_STATX_DONT_SYNC, &identity);
    return identity;
}

bool identity_same(const struct identity *a, const struct identity *b)
{
    return a->kind != TARGET_MISSING && a->kind == b->kind && a->dev == b->dev &&
           a->ino == b->ino && (!a->birth_ns || !b->birth_ns || a->birth_ns == b->birth_ns);
}

const char *identity_noun(const struct identity *identity)
{
    switch (identity->mode & S_IFMT) {
    case S_IFDIR:
        return "a directory";
    case S_IFIFO:
        return "a FIFO";
    case S_IFCHR:
        return "a character device";
    case S_IFSOCK:
        return "a socket";
    default:
        return "a special file";
    }
}
