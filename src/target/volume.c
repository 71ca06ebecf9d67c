#include "target/volume.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libmount.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "target/filesystem.h"
#include "target/sysfs.h"

/* XFS_IOC_FSGEOMETRY_V1, whose header comes only with the XFS tools. */
struct xfs_geometry {
    uint64_t before[8];
    uint64_t uuid[2];
    uint64_t after[4];
};
#define XFS_GET_GEOMETRY _IOR('X', 100, struct xfs_geometry)

static uint64_t hash_of(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

static uint64_t xfs_id(const char *path)
{
    struct xfs_geometry geometry = { 0 };
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return 0;
    (void)ioctl(fd, XFS_GET_GEOMETRY, &geometry);
    close(fd);
    return geometry.uuid[0] ^ geometry.uuid[1];
}

/* A network mount is known by what was mounted: "server:/export". */
static uint64_t source_id(dev_t dev)
{
    struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
    struct libmnt_fs *mount = table ? mnt_table_find_devno(table, dev, MNT_ITER_BACKWARD) : NULL;
    const char *source = mount ? mnt_fs_get_source(mount) : NULL;
    uint64_t id = source ? hash_of(source) : 0;

    mnt_unref_table(table);
    return id;
}

static struct lasting_name name_file(const char *path, const struct identity *file)
{
    struct lasting_name name = { "/" };
    struct statfs facts;
    uint64_t id;

    if (statfs(path, &facts) != 0)
        return name;

    struct filesystem filesystem = filesystem_from(&facts);

    memcpy(&id, &facts.f_fsid, sizeof id);
    if (filesystem.remote)
        id = source_id(file->dev);
    else if (facts.f_type == XFS_SUPER_MAGIC)
        id = xfs_id(path);
    else if (id == file->dev) /* FAT and others give the device's number, which does not last */
        id = 0;

    int length = snprintf(name.text, sizeof name.text, "%" PRIx32 "-%" PRIx64 "/",
                          (uint32_t)facts.f_type, id);
    /* A server may derive a birth time from the other times, and overlayfs gives a copy's. */
    uint64_t birth_ns = filesystem.remote || filesystem.copies_up ? 0 : file->birth_ns;

    if (file->kind == TARGET_FILE && id != 0 && (!filesystem.remote || filesystem.nfs))
        snprintf(name.text + length, sizeof name.text - (size_t)length, "%" PRIu64 "-%" PRIx64,
                 file->ino, birth_ns);
    return name;
}

static char *describe_device(dev_t device);

static char *describe_loop(dev_t device, const char *backing_path)
{
    struct identity backing = identity_at_a_glance(backing_path);

    if (backing.kind == TARGET_MISSING)
        return NULL;
    return text_format("%s+%" PRId64, volume_lasting_name(backing_path, &backing).text,
                       sysfs_number(device, "loop/offset"));
}

static char *describe_partition(dev_t partition)
{
    char *text = describe_device(sysfs_disk_of(partition));

    if (text)
        text_append(&text, "+%" PRId64, sysfs_number(partition, "start"));
    return text;
}

/* NULL for a device that has no serial number of any kind. */
static char *describe_device(dev_t device)
{
    static const char *const attributes[] = { "wwid",   "device/wwid",   "dm/uuid", "md/uuid",
                                              "serial", "device/serial", "dm/name" };

    if (sysfs_disk_of(device) != 0)
        return describe_partition(device);

    char *backing_path = sysfs_read(device, "loop/backing_file");
    char *text = backing_path ? describe_loop(device, backing_path) : NULL;

    free(backing_path);
    for (size_t i = 0; i < COUNT_OF(attributes) && !(text && *text); i++) {
        free(text);
        text = sysfs_read(device, attributes[i]);
    }
    if (text && *text)
        return text;
    free(text);
    return NULL;
}

struct lasting_name volume_lasting_name(const char *path, const struct identity *identity)
{
    if (identity->kind != TARGET_DEVICE)
        return name_file(path, identity);

    struct lasting_name name = { "/" };
    char *description = describe_device(identity->dev);

    if (description)
        snprintf(name.text, sizeof name.text, "disk-%" PRIx64 "/", hash_of(description));
    free(description);
    return name;
}
