#include "target/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <libmount.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/kernel_file.h"
#include "base/memory.h"
#include "target/sysfs.h"

/* udev, and other ranks that apply their guards, hold a device for a moment. */
enum { CLAIM_TRIES = 12, CLAIM_PAUSE_MS = 20 };
enum { DEEPEST_STACK = 8 };

struct loop_device {
    dev_t number;
    struct identity backing;
};

/* The functions named *_use give what follows the target's name in a sentence, or NULL. */
static char *any_use(struct usage *usage, const struct identity *target, int depth);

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

static int is_mount_of(struct libmnt_fs *mount, void *context)
{
    const struct identity *device = context;
    const char *source = mnt_fs_get_srcpath(mount);

    /* btrfs and FUSE show a number of their own, so their source has to be looked at. */
    return mnt_fs_get_devno(mount) == device->dev ||
           (source && strncmp(source, "/dev/", 5) == 0 && path_is(source, device));
}

static int is_swap_on(struct libmnt_fs *swap, void *target)
{
    const char *source = mnt_fs_get_srcpath(swap);

    return source && path_is(source, target);
}

static struct libmnt_fs *find_entry(struct libmnt_table *table,
                                    int (*matches)(struct libmnt_fs *, void *),
                                    struct identity target)
{
    struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
    struct libmnt_fs *entry = NULL;

    if (!table || !iter || mnt_table_find_next_fs(table, iter, matches, &target, &entry) != 0)
        entry = NULL;
    mnt_free_iter(iter);
    return entry;
}

static char *mount_use(struct usage *usage, const struct identity *device)
{
    if (!usage->mounts)
        usage->mounts = mnt_new_table_from_file("/proc/self/mountinfo");

    struct libmnt_fs *mount = find_entry(usage->mounts, is_mount_of, *device);
    return mount ? text_format("is mounted on %s", mnt_fs_get_target(mount)) : NULL;
}

static char *swap_use(struct usage *usage, const struct identity *target)
{
    if (!usage->swaps && (usage->swaps = mnt_new_table()))
        mnt_table_parse_swaps(usage->swaps, "/proc/swaps");
    return find_entry(usage->swaps, is_swap_on, *target) ? text_copy("is active swap space") : NULL;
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

static char *partition_use(struct usage *usage, dev_t disk, int depth)
{
    glob_t partitions = sysfs_match(disk, "*/partition");
    char *use = NULL;

    for (size_t i = 0; !use && i < partitions.gl_pathc; i++) {
        struct identity partition = device_identity(sysfs_owner(partitions.gl_pathv[i]));
        char *inner = any_use(usage, &partition, depth + 1);

        if (inner) {
            char *node = sysfs_node(partition.dev);

            use = text_format("has the partition %s, which %s", node, inner);
            free(node);
        }
        free(inner);
    }
    globfree(&partitions);
    return use;
}

static void read_loops(struct usage *usage)
{
    glob_t attached = { 0 };

    if (usage->loops_read)
        return;
    usage->loops_read = true;
    glob("/sys/block/loop*/loop", 0, NULL, &attached);
    for (size_t i = 0; i < attached.gl_pathc; i++) {
        dev_t number = sysfs_owner(attached.gl_pathv[i]);
        char *backing = sysfs_read(number, "loop/backing_file");

        if (backing)
            *ARRAY_APPEND(usage->loops, usage->loop_count) =
                (struct loop_device){ number, identity_at_a_glance(backing) };
        free(backing);
    }
    globfree(&attached);
}

static bool is_held(const char *node, const struct identity *device)
{
    if (!path_is(node, device))
        return false;

    int fd = usage_claim(node, O_RDONLY);
    if (fd < 0)
        return errno == EBUSY;
    close(fd);
    return false;
}

/* A loop device claims nothing beneath it, so the kernel would let us write under a mounted one.
 * `except` is a loop device to pass over. */
static char *loop_use(struct usage *usage, const struct identity *backing, dev_t except, int depth)
{
    char *use = NULL;

    for (size_t i = 0; !use && i < usage->loop_count; i++) {
        struct identity loop = device_identity(usage->loops[i].number);

        if (loop.dev == except || !identity_same(&usage->loops[i].backing, backing))
            continue;

        char *node = sysfs_node(loop.dev);
        char *inner = any_use(usage, &loop, depth + 1);

        if (inner || is_held(node, &loop))
            use = text_format("%s %s, which %s", except ? "shares its file with" : "backs", node,
                              inner ? inner : "is held exclusively");
        free(inner);
        free(node);
    }
    return use;
}

/* Two loop devices over one file are two names for the same bytes. */
static char *twin_use(struct usage *usage, dev_t device)
{
    for (size_t i = 0; i < usage->loop_count; i++)
        if (usage->loops[i].number == device)
            return loop_use(usage, &usage->loops[i].backing, device, 0);
    return NULL;
}

static char *any_use(struct usage *usage, const struct identity *target, int depth)
{
    if (depth > DEEPEST_STACK)
        return NULL;

    char *use = swap_use(usage, target);

    if (target->kind == TARGET_DEVICE) {
        use = use ? use : mount_use(usage, target);
        use = use ? use : holder_use(target->dev);
        use = use ? use : partition_use(usage, target->dev, depth);
    }
    return use ? use : loop_use(usage, target, 0, depth);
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
    read_loops(usage);

    char *use = any_use(usage, target, 0);
    if (!use && target->kind == TARGET_DEVICE)
        use = twin_use(usage, target->dev);
    return !use || refuse(path, use, err);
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
    mnt_unref_table(usage->mounts);
    mnt_unref_table(usage->swaps);
    free(usage->loops);
    *usage = (struct usage){ 0 };
}
