#include "target/demands.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/blkzoned.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "host/sysfs.h"
#include "target/direct.h"
#include "target/filesystem.h"
#include "target/watchdog.h"

static uint64_t lowest_bit(uint64_t value)
{
    return value & -value;
}

static void keep_least_aligned(struct least_aligned *kept, struct least_aligned size)
{
    if (size.bytes > 0 && (!kept->bytes || lowest_bit(size.bytes) < lowest_bit(kept->bytes)))
        *kept = size;
}

void demands_align(struct demands *demands, uint64_t bytes, const char *label)
{
    keep_least_aligned(demands->writes ? &demands->direct_write : &demands->direct_read,
                       (struct least_aligned){ bytes, label });
}

void demands_merge(struct demands *all, const struct demands *more)
{
    all->writes |= more->writes;
    all->scatters |= more->scatters;
    all->mapped |= more->mapped;
    all->direct |= more->direct;
    all->remote |= more->remote;
    all->rebuilds |= more->rebuilds;
    all->grows |= more->grows;
    all->no_cow |= more->no_cow;
    all->file_bytes = max_u64(all->file_bytes, more->file_bytes);
    all->found_bytes = max_u64(all->found_bytes, more->found_bytes);
    all->written_bytes = max_u64(all->written_bytes, more->written_bytes);
    all->reserved_bytes = max_u64(all->reserved_bytes, more->reserved_bytes);
    keep_least_aligned(&all->direct_read, more->direct_read);
    keep_least_aligned(&all->direct_write, more->direct_write);
}

static bool check_aligned(const char *path, struct least_aligned size, uint32_t align_bytes,
                          struct error *err)
{
    if (align_bytes == 0 || size.bytes % align_bytes == 0)
        return true;
    return error_set(err,
                     "direct I/O on %s must be aligned to %" PRIu32 " bytes, but %s is %" PRIu64,
                     path, align_bytes, size.label, size.bytes);
}

bool demands_check(const struct demands *demands, int fd, const char *path, bool is_device,
                   uint32_t *align_bytes, struct error *err)
{
    struct direct_alignment alignment = { 0 };

    if (demands->mapped && is_device)
        return error_set(err, "%s is a device; MemoryMappedIo (-Sm) needs a file", path);
    if (demands->remote && (is_device || !filesystem_of(fd).remote))
        return error_set(err,
                         "%s is not on a network or FUSE mount, which DisableLocalCache (-Sr) "
                         "needs. Use -Su (DisableOSCache) to bypass the cache of local storage",
                         path);
    if (demands->direct && !direct_require(fd, path, &alignment, err))
        return false;
    *align_bytes = demands->writes ? alignment.write_bytes : alignment.read_bytes;
    return check_aligned(path, demands->direct_write, alignment.write_bytes, err) &&
           check_aligned(path, demands->direct_read, alignment.read_bytes, err);
}

bool demands_check_new(const struct demands *demands, int directory_fd, const char *path,
                       struct error *err)
{
    struct demands testable = *demands;
    int flags = O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC;
    int fd = demands->direct ? openat(directory_fd, ".", flags, 0600) : -1;
    uint32_t align_bytes;

    if (demands->direct && fd < 0 && errno == EINVAL)
        return direct_refuse(path, err);
    /* Where there are no nameless files, direct I/O is checked only once the file exists. */
    testable.direct = fd >= 0;

    bool ok = demands_check(&testable, fd >= 0 ? fd : directory_fd, path, false, &align_bytes, err);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool starts_with_sequential_zone(int fd)
{
    struct blk_zone_report *report = memory_zeroed(1, sizeof *report + sizeof(struct blk_zone));

    report->nr_zones = 1;

    bool sequential = ioctl(fd, BLKREPORTZONE, report) == 0 && report->nr_zones == 1 &&
                      report->zones[0].type == BLK_ZONE_TYPE_SEQWRITE_REQ;
    free(report);
    return sequential;
}

/* A shingled disk starts with some zones that take any write; an NVMe namespace has none. */
bool demands_check_zones(const struct demands *demands, int fd, const char *path, dev_t device,
                         struct error *err)
{
    static const char rule[] =
        "a zoned device, which fails any write that does not continue where the last one in its "
        "zone ended. Reset the zones (blkzone reset), and write in sequence with -Su -o1 -t1 and "
        "--set Passes=1 -W0";
    char *model = sysfs_read(device, "queue/zoned");
    bool zoned = model && strcmp(model, "host-managed") == 0;

    free(model);
    if (zoned && demands->scatters && starts_with_sequential_zone(fd))
        return error_set(err, "cannot write to %s at random or through the cache: it is %s", path,
                         rule);
    if (zoned)
        watchdog_warning("%s is %s", path, rule);
    return true;
}
