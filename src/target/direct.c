#include "target/direct.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "host/sysfs.h"
#include "target/filesystem.h"

#define ALIGN_IMPOSSIBLE UINT32_MAX

/* The C library's struct statx may be older than the kernel's, so these are given by number:
 * STATX_DIOALIGN (Linux 6.1) and STATX_DIO_READ_ALIGN (6.14), and the words that they fill. */
enum { WANT_ALIGN = 0x2000, WANT_READ_ALIGN = 0x20000 };
enum { ALIGN_WORD = 0x9c / 4, READ_ALIGN_WORD = 0xb4 / 4 };

int direct_reopen(int fd, int flags)
{
    char link[32];

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return open(link, flags | O_CLOEXEC);
}

static uint32_t sector_bytes_of(dev_t device)
{
    int64_t bytes = sysfs_number(device, "queue/logical_block_size");

    if (bytes < 0) /* a partition has its disk's queue */
        bytes = sysfs_number(device, "../queue/logical_block_size");
    return bytes < 0 ? 0 : (uint32_t)bytes;
}

static struct direct_alignment for_both(uint32_t bytes)
{
    return (struct direct_alignment){ bytes, bytes };
}

static struct direct_alignment alignment(int fd)
{
    struct stat facts;
    union {
        struct statx facts;
        uint32_t words[sizeof(struct statx) / 4];
    } more;
    int sector_bytes = 0;

    if (fstat(fd, &facts) != 0)
        return for_both(0);
    if (S_ISBLK(facts.st_mode))
        return for_both(ioctl(fd, BLKSSZGET, &sector_bytes) == 0 ? (uint32_t)sector_bytes : 0);

    struct filesystem filesystem = filesystem_of(fd);

    /* NFS takes any request; what it says of alignment is only advice. */
    if (filesystem.nfs)
        return for_both(0);
    if (statx(fd, "", AT_EMPTY_PATH, WANT_ALIGN | WANT_READ_ALIGN, &more.facts) == 0 &&
        more.facts.stx_mask & WANT_ALIGN) {
        struct direct_alignment found =
            for_both(more.words[ALIGN_WORD] ? more.words[ALIGN_WORD] : ALIGN_IMPOSSIBLE);

        /* A file that shares blocks is written in whole blocks, but can be read in sectors. */
        if (more.facts.stx_mask & WANT_READ_ALIGN && more.words[READ_ALIGN_WORD] > 0)
            found.read_bytes = more.words[READ_ALIGN_WORD];
        return found;
    }
    /* btrfs serves a request that is not in whole blocks from the cache, and reports no error. */
    if (filesystem.copy_on_write)
        return for_both(filesystem.block_bytes);
    return for_both(filesystem.remote ? 0 : sector_bytes_of(facts.st_dev));
}

bool direct_refuse(const char *path, struct error *err)
{
    return error_set(
        err,
        "%s cannot be used without the cache: its file system, as mounted, has no "
        "direct I/O. Choose another place, or measure cached I/O with -Sb (DisableOSCache false)",
        path);
}

bool direct_require(int fd, const char *path, struct direct_alignment *out, struct error *err)
{
    *out = alignment(fd);
    return out->write_bytes != ALIGN_IMPOSSIBLE || direct_refuse(path, err);
}

size_t direct_safe_unit(int fd)
{
    uint32_t align_bytes = alignment(fd).write_bytes;

    return max_u64(align_bytes == ALIGN_IMPOSSIBLE ? 0 : align_bytes,
                   (uint64_t)sysconf(_SC_PAGESIZE));
}
