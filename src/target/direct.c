#include "target/direct.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/arith.h"
#include "target/filesystem.h"
#include "target/sysfs.h"

#define ALIGN_IMPOSSIBLE UINT32_MAX

bool direct_switch(int fd, bool on)
{
    int flags = fcntl(fd, F_GETFL);

    return flags >= 0 && fcntl(fd, F_SETFL, on ? flags | O_DIRECT : flags & ~O_DIRECT) == 0;
}

static uint32_t sector_bytes_of(dev_t device)
{
    int64_t bytes = sysfs_number(device, "queue/logical_block_size");

    if (bytes < 0) /* a partition has its disk's queue */
        bytes = sysfs_number(device, "../queue/logical_block_size");
    return bytes < 0 ? 0 : (uint32_t)bytes;
}

static uint32_t alignment(int fd)
{
    struct stat facts;
    int sector_bytes = 0;

    if (fstat(fd, &facts) != 0)
        return 0;
    if (S_ISBLK(facts.st_mode))
        return ioctl(fd, BLKSSZGET, &sector_bytes) == 0 ? (uint32_t)sector_bytes : 0;
#ifdef STATX_DIOALIGN
    struct statx more;

    if (statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &more) == 0 && more.stx_mask & STATX_DIOALIGN)
        return more.stx_dio_offset_align ? more.stx_dio_offset_align : ALIGN_IMPOSSIBLE;
#endif
    struct filesystem filesystem = filesystem_of(fd);

    /* btrfs serves a request that is not in whole blocks from the cache, and reports no error. */
    if (filesystem.copy_on_write)
        return filesystem.block_bytes;
    return filesystem.remote ? 0 : sector_bytes_of(facts.st_dev);
}

bool direct_require(int fd, const char *path, uint32_t *align_bytes, struct error *err)
{
    bool accepted = direct_switch(fd, true);

    if (!accepted && errno != EINVAL)
        return error_system(err, errno, "cannot turn on direct I/O for %s", path);
    *align_bytes = alignment(fd);
    if (!accepted || *align_bytes == ALIGN_IMPOSSIBLE)
        return error_set(err,
                         "%s cannot be used without the cache: its file system, as mounted, has no "
                         "direct I/O. Choose another place, or measure cached I/O with -Sb",
                         path);
    return true;
}

size_t direct_safe_unit(int fd)
{
    uint32_t align_bytes = alignment(fd);

    return max_u64(align_bytes == ALIGN_IMPOSSIBLE ? 0 : align_bytes,
                   (uint64_t)sysconf(_SC_PAGESIZE));
}
