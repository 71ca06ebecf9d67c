#include "guard/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <linux/major.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "base/rng.h"
#include "base/units.h"
#include "guard/content.h"
#include "host/sysfs.h"
#include "target/filesystem.h"
#include "target/locks.h"

/* udev, and other ranks that apply their guards, hold a device for a moment. */
enum { CLAIM_TRIES = 12, CLAIM_PAUSE_MS = 20 };
enum { FLOCK_TRIES = 10, FLOCK_PAUSE_MS = 20 };
enum { DEEPEST_STACK = 8 };

static const struct byte_range everything = { 0, UINT64_MAX };

struct loop_device {
    dev_t number;
    struct identity backing;  /* missing if it cannot be found out */
    struct byte_range extent; /* of the backing */
};

/* Devices form stacks: partitions, device-mapper, md and loop devices each lie on another device or
 * on a file. A target's bytes are in use if they are in use anywhere in its stack, so upper_use
 * searches upwards from it and lower_use downwards, each keeping track of which bytes are meant.
 *
 * The functions named *_use give what follows the target's name in a sentence, such as "is mounted
 * on /data", which the caller frees; or NULL if they find no use. */
static char *upper_use(struct usage *usage, const struct identity *target, struct byte_range extent,
                       dev_t except, int depth);

static struct identity device_identity(dev_t number)
{
    return (struct identity){ .kind = TARGET_DEVICE, .dev = number };
}

static bool path_is(const char *path, const struct identity *target)
{
    struct identity found = identity_at_a_glance(path);

    return identity_same(&found, target);
}

int usage_claim(const char *path, int flags)
{
    for (int tries = 1;; tries++) {
        int fd = open(path, flags | O_EXCL | O_CLOEXEC);

        if (fd >= 0 || errno != EBUSY || tries == CLAIM_TRIES)
            return fd;
        clock_sleep_until(clock_now_ns() + CLAIM_PAUSE_MS * NS_PER_MS);
    }
}

static char *mount_use(struct usage *usage, const struct identity *device)
{
    if (!usage->mounts.root)
        mounts_read("", &usage->mounts);
    for (size_t i = 0; i < usage->mounts.count; i++) {
        const struct mount *mount = &usage->mounts.items[i];

        /* btrfs and FUSE show a number of their own, so their source has to be looked at. */
        if (mount->device == device->dev ||
            (strncmp(mount->source, "/dev/", 5) == 0 && path_is(mount->source, device)))
            return text_format("is mounted on %s", mount->point);
    }
    return NULL;
}

static char *swap_use(struct usage *usage, const struct identity *target)
{
    if (!usage->swaps.root)
        mounts_read_swaps(&usage->swaps);
    for (size_t i = 0; i < usage->swaps.count; i++)
        if (path_is(usage->swaps.items[i].source, target))
            return text_copy("is active swap space");
    return NULL;
}

/* Device-mapper, md and bcache. */
static char *holder_use(dev_t device)
{
    glob_t holders = sysfs_match(device, "holders/*/dev");
    char *use = NULL;

    if (holders.gl_pathc > 0) {
        dev_t holder = sysfs_owner(holders.gl_pathv[0]);
        char *node = sysfs_node(holder);
        char *name = sysfs_read(holder, "dm/name");

        use = text_format("is part of %s%s", name ? "/dev/mapper/" : "", name ? name : node);
        free(name);
        free(node);
    }
    globfree(&holders);
    return use;
}

static bool overlap(struct byte_range a, struct byte_range b)
{
    return a.start < b.end && b.start < a.end;
}

static uint64_t sysfs_bytes(dev_t device, const char *attribute)
{
    int64_t sectors = sysfs_number(device, attribute);

    return sectors < 0 ? 0 : (uint64_t)sectors * SYSFS_SECTOR_BYTES;
}

static struct byte_range partition_extent(dev_t partition)
{
    uint64_t start = sysfs_bytes(partition, "start");

    return (struct byte_range){ start, start + sysfs_bytes(partition, "size") };
}

/* Where a part of a device lies in what is beneath it, given where the whole device lies. */
static struct byte_range within(struct byte_range whole, struct byte_range part)
{
    return (struct byte_range){ add_capped(whole.start, part.start),
                                min_u64(add_capped(whole.start, part.end), whole.end) };
}

/* The mount table shows only this namespace, but the kernel denies O_EXCL for a use in any. */
static char *claim_use(dev_t number)
{
    struct identity device = device_identity(number);
    char *node = sysfs_node(number);
    bool present = path_is(node, &device);
    int fd = present ? usage_claim(node, O_RDONLY) : -1;
    int cause = present ? errno : EACCES;

    free(node);
    if (fd >= 0)
        close(fd);
    else if (cause == EBUSY)
        return text_copy("is held exclusively, perhaps by a mount in a container");
    else if (cause == EACCES || cause == EPERM)
        return text_copy("may be mounted in a container (it cannot be opened to find out)");
    return NULL;
}

/* Takes over `inner`, the use of the device that stands in this relation to the target. */
static char *through(const char *relation, dev_t device, char *inner)
{
    if (!inner)
        return NULL;

    char *node = sysfs_node(device);
    char *use = text_format("%s %s, which %s", relation, node, inner);

    free(node);
    free(inner);
    return use;
}

/* With `probes`, also asks the kernel whether each partition is held, or the disk if it has
 * none. */
static char *partition_use(struct usage *usage, dev_t disk, struct byte_range extent, dev_t except,
                           bool probes, int depth)
{
    glob_t partitions = sysfs_match(disk, "*/partition");
    char *use = probes && partitions.gl_pathc == 0 ? claim_use(disk) : NULL;

    for (size_t i = 0; !use && i < partitions.gl_pathc; i++) {
        struct identity partition = device_identity(sysfs_owner(partitions.gl_pathv[i]));

        if (partition.dev == except || !overlap(partition_extent(partition.dev), extent))
            continue;
        use = upper_use(usage, &partition, everything, 0, depth + 1);
        use = through("has the partition", partition.dev,
                      use || !probes ? use : claim_use(partition.dev));
    }
    globfree(&partitions);
    return use;
}

/* The name in sysfs may have been removed, or belong to another mount namespace. The device's
 * status has the inode itself, but takes the right to open the device. */
static struct identity backing_of(dev_t number)
{
    struct identity loop = device_identity(number), backing = { .kind = TARGET_MISSING };
    struct loop_info64 status;
    char *node = sysfs_node(number);
    char *name = sysfs_read(number, "loop/backing_file");
    int fd = path_is(node, &loop) ? open(node, O_RDONLY | O_CLOEXEC) : -1;

    if (fd >= 0 && ioctl(fd, LOOP_GET_STATUS64, &status) == 0)
        backing = status.lo_rdevice ? device_identity(status.lo_rdevice)
                                    : (struct identity){ .kind = TARGET_FILE,
                                                         .dev = status.lo_device,
                                                         .ino = status.lo_inode };
    else if (name)
        backing = identity_at_a_glance(name);
    if (fd >= 0)
        close(fd);
    free(name);
    free(node);
    return backing;
}

/* A chroot may lack /sys. This table gives only a loop device's size, in KiB. */
static void read_loops_without_sysfs(struct usage *usage)
{
    char *table = kernel_text("/proc/partitions");

    for (const char *line = table; line; line = kernel_next_line(line)) {
        uint64_t fields[3];

        if (kernel_numbers(line, fields, 3) == 3 && fields[0] == LOOP_MAJOR) {
            dev_t number = makedev(LOOP_MAJOR, (unsigned)fields[1]);

            *ARRAY_APPEND(usage->loops, usage->loop_count) =
                (struct loop_device){ number, backing_of(number), { 0, fields[2] * KIB } };
        }
    }
    free(table);
}

static void read_loops(struct usage *usage)
{
    glob_t attached = { 0 };

    if (usage->loops_read)
        return;
    usage->loops_read = true;
    if (!kernel_exists("/sys/block"))
        read_loops_without_sysfs(usage);
    glob("/sys/block/loop*/loop", 0, NULL, &attached);
    for (size_t i = 0; i < attached.gl_pathc; i++) {
        dev_t number = sysfs_owner(attached.gl_pathv[i]);
        int64_t offset = sysfs_number(number, "loop/offset");

        if (offset >= 0)
            *ARRAY_APPEND(usage->loops, usage->loop_count) = (struct loop_device){
                number,
                backing_of(number),
                { (uint64_t)offset, (uint64_t)offset + sysfs_bytes(number, "size") },
            };
    }
    globfree(&attached);
}

/* A loop device claims nothing beneath it, so the kernel would let us write under a mounted one. */
static char *loop_use(struct usage *usage, const char *relation, const struct identity *backing,
                      struct byte_range extent, dev_t except, int depth)
{
    char *use = NULL;

    for (size_t i = 0; !use && i < usage->loop_count; i++) {
        const struct loop_device *loop = &usage->loops[i];
        struct identity device = device_identity(loop->number);

        if (loop->number == except || !identity_same(&loop->backing, backing) ||
            !overlap(loop->extent, extent))
            continue;
        use = upper_use(usage, &device, everything, 0, depth + 1);
        use = through(relation, loop->number, use ? use : claim_use(loop->number));
    }
    return use;
}

/* The use of the target itself, or of a device that is built on the extent. `except` is the device
 * above that the question came from, or 0. */
static char *upper_use(struct usage *usage, const struct identity *target, struct byte_range extent,
                       dev_t except, int depth)
{
    if (depth > DEEPEST_STACK)
        return NULL;

    char *use = swap_use(usage, target);

    if (target->kind == TARGET_DEVICE) {
        use = use ? use : mount_use(usage, target);
        use = use ? use : holder_use(target->dev);
        use = use ? use : partition_use(usage, target->dev, extent, except, false, depth);
    }
    return use ? use : loop_use(usage, "backs", target, extent, except, depth);
}

/* A path that shows some of a file's bytes, and the UUID that was last looked up through it. */
struct view {
    const char *path;
    struct byte_range extent;
    uint64_t uuid_offset; /* UINT64_MAX before the first */
    struct uuid uuid;
};

/* The loop device may be anybody's, so it is read only if the file is a disk image at all. */
static bool may_share_uuid(const struct loop_device *loop, struct view *view)
{
    uint64_t offset = loop->extent.start - view->extent.start;

    if (view->uuid_offset != offset)
        view->uuid = content_uuid(view->path, offset);
    view->uuid_offset = offset;
    if (!view->uuid.text[0])
        return view->uuid.unknown;

    char *node = sysfs_node(loop->number);
    struct uuid other = content_uuid(node, 0);

    free(node);
    return other.unknown || strcmp(view->uuid.text, other.text) == 0;
}

/* overlayfs, FUSE and network file systems show a file under a device number of their own, and
 * perhaps under another inode number. Then only its size and content tell that it is the same. */
static bool may_be_behind(const struct loop_device *loop, const struct identity *file,
                          struct view *view)
{
    const struct identity *backing = &loop->backing;
    struct byte_range seen = view->extent;

    if (backing->kind != TARGET_FILE || backing->dev == file->dev ||
        (major(backing->dev) != 0 && major(file->dev) != 0) || loop->extent.start < seen.start ||
        loop->extent.end > seen.end)
        return false;
    return (backing->ino == file->ino && seen.end - loop->extent.end < SYSFS_SECTOR_BYTES) ||
           may_share_uuid(loop, view);
}

/* The use of a loop device whose file may be this one under another identity. */
static char *aliased_loop_use(struct usage *usage, const char *relation,
                              const struct identity *file, const char *path, struct byte_range seen)
{
    struct view view = { .path = path, .extent = seen, .uuid_offset = UINT64_MAX };
    char *use = NULL;

    for (size_t i = 0; !use && i < usage->loop_count; i++)
        if (may_be_behind(&usage->loops[i], file, &view))
            use = loop_use(usage, relation, &usage->loops[i].backing, everything, 0, 0);
    return use;
}

static char *lower_use(struct usage *usage, dev_t device, struct byte_range extent, int depth);

/* The use of the same bytes in the file or device that a loop device lies on. */
static char *backing_use(struct usage *usage, const struct loop_device *loop,
                         struct byte_range extent, int depth)
{
    const struct identity *backing = &loop->backing;

    if (backing->kind == TARGET_DEVICE) {
        char *use = upper_use(usage, backing, extent, loop->number, 0);

        use = use ? use : partition_use(usage, backing->dev, extent, 0, true, 0);
        return through("lies on", backing->dev,
                       use ? use : lower_use(usage, backing->dev, extent, depth + 1));
    }

    char *swap = swap_use(usage, backing);
    char *use = swap ? text_format("lies on a file that %s", swap)
                     : loop_use(usage, "shares its file with", backing, extent, loop->number, 0);

    char *node = sysfs_node(loop->number);

    if (!use && backing->kind == TARGET_FILE)
        use = aliased_loop_use(usage, "may share its file with", backing, node, loop->extent);
    free(node);
    free(swap);
    return use;
}

/* Device-mapper and md hold their members, and share them out among volumes that do not overlap.
 * Only a loop device gets past that hold. */
static char *member_use(struct usage *usage, dev_t device, int depth)
{
    glob_t members = sysfs_match(device, "slaves/*/dev");
    char *use = NULL;

    for (size_t i = 0; !use && i < members.gl_pathc; i++) {
        struct identity member = device_identity(sysfs_owner(members.gl_pathv[i]));

        use = loop_use(usage, "backs", &member, everything, 0, 0);
        use = through("lies on", member.dev,
                      use ? use : lower_use(usage, member.dev, everything, depth + 1));
    }
    globfree(&members);
    return use;
}

/* The use of the same bytes in whatever the device is built on. */
static char *lower_use(struct usage *usage, dev_t device, struct byte_range extent, int depth)
{
    struct identity disk = device_identity(sysfs_disk_of(device));

    if (depth > DEEPEST_STACK)
        return NULL;
    if (disk.dev != 0) {
        extent = within(partition_extent(device), extent);

        char *use = upper_use(usage, &disk, extent, device, 0);
        return through("is a partition of", disk.dev,
                       use ? use : lower_use(usage, disk.dev, extent, depth + 1));
    }
    for (size_t i = 0; i < usage->loop_count; i++)
        if (usage->loops[i].number == device)
            return backing_use(usage, &usage->loops[i], within(usage->loops[i].extent, extent),
                               depth);
    return member_use(usage, device, depth);
}

/* Without the right to ask a loop device, and with a name that leads nowhere, all that is known of
 * its file is the size. A disk image of just that size is taken to be the one. */
static char *nameless_loop_use(const struct usage *usage, const char *path,
                               const struct identity *file)
{
    for (size_t i = 0; i < usage->loop_count; i++) {
        const struct loop_device *loop = &usage->loops[i];

        if (loop->backing.kind == TARGET_MISSING &&
            loop->extent.end / KIB == file->size_bytes / KIB && content_may_be_image(path))
            return through("is a disk image of the same size as", loop->number,
                           text_copy("cannot be opened to find out what file it uses"));
    }
    return NULL;
}

static char *any_use(struct usage *usage, const char *path, const struct identity *target)
{
    read_loops(usage);

    char *use = upper_use(usage, target, everything, 0, 0);
    if (use)
        return use;
    if (target->kind == TARGET_DEVICE)
        return lower_use(usage, target->dev, everything, 0);
    use = nameless_loop_use(usage, path, target);
    return use ? use
               : aliased_loop_use(usage, "cannot be told from the file that backs", target, path,
                                  (struct byte_range){ 0, target->size_bytes });
}

static bool refuse(const char *path, char *use, struct error *err)
{
    (void)error_set(err,
                    "refusing to change %s: it %s. What is in use is never changed, even with "
                    "--overwrite",
                    path, use);
    free(use);
    return false;
}

bool usage_check(struct usage *usage, const char *path, const struct identity *target,
                 struct error *err)
{
    char *use = any_use(usage, path, target);

    return !use || refuse(path, use, err);
}

static bool has_open(long process, const struct identity *file)
{
    char **numbers = kernel_list("/proc/%ld/fd", process);
    bool found = false;

    for (size_t i = 0; !found && numbers[i]; i++) {
        char *link = text_format("/proc/%ld/fd/%s", process, numbers[i]);

        found = path_is(link, file);
        free(link);
    }
    kernel_list_free(numbers);
    return found;
}

/* A line is "1: LEASE  ACTIVE    READ 812 fe:00:1234 0 EOF". */
bool usage_leased(const char *table, const struct identity *file)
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

bool usage_locked(int fd, const struct identity *target)
{
    struct flock range = { .l_type = F_WRLCK, .l_len = LOCKS_PREPARATION_BYTE };
    struct filesystem filesystem = filesystem_of(fd);

    if (fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK)
        return true;
    /* udev takes a shared flock on a device whenever it has been written. */
    if (target->kind == TARGET_DEVICE)
        return is_flocked(fd, LOCK_SH);
    /* NFS and SMB turn a flock into a lock on all bytes, which the question above has found. */
    return !filesystem.nfs && !filesystem.smb && is_flocked(fd, LOCK_EX);
}

static bool is_locked(const char *path, const struct identity *file)
{
    char *table = kernel_text("/proc/locks");
    bool locked = usage_leased(table, file);
    int fd = locked ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    free(table);
    if (fd >= 0) {
        locked = usage_locked(fd, file);
        close(fd);
    }
    return locked;
}

char *usage_of_file(const char *path)
{
    struct identity file = identity_at_a_glance(path);
    struct usage usage = { 0 };

    if (file.kind != TARGET_FILE)
        return NULL;

    char *use = any_use(&usage, path, &file);

    for (size_t i = 0; !use && i < usage.loop_count; i++)
        if (identity_same(&usage.loops[i].backing, &file))
            use = through("backs", usage.loops[i].number, text_copy("is attached"));
    usage_free(&usage);
    return use || !is_locked(path, &file) ? use : text_copy("is locked by another process");
}

/* The number of another process that has the device open, or 0. */
static long find_opener(const struct identity *device)
{
    glob_t descriptors = { 0 };
    long found = 0;

    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &descriptors);
    for (size_t i = 0; !found && i < descriptors.gl_pathc; i++) {
        long process = strtol(descriptors.gl_pathv[i] + strlen("/proc/"), NULL, 10);

        if (process != getpid() && path_is(descriptors.gl_pathv[i], device))
            found = process;
    }
    globfree(&descriptors);
    return found;
}

bool usage_refuse_held(const char *path, const struct identity *device, struct error *err)
{
    long process = find_opener(device);

    if (!process)
        return refuse(path,
                      text_copy("is held exclusively, perhaps by a mount in a container, a storage "
                                "pool, or a use of the disk or partition that it overlaps"),
                      err);

    char *name = kernel_line("/proc/%ld/comm", process);
    char *use = text_format("is held exclusively, and open in process %ld (%s)", process,
                            name ? name : "unknown");

    free(name);
    return refuse(path, use, err);
}

void usage_free(struct usage *usage)
{
    mounts_free(&usage->mounts);
    mounts_free(&usage->swaps);
    free(usage->loops);
    *usage = (struct usage){ 0 };
}
