#include "target/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "host/mounts.h"
#include "host/sysfs.h"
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

bool identity_is_among_devices(const char *directory, const struct identity *place)
{
    struct identity devices = identity_at_a_glance("/dev"), root = identity_at_a_glance("/");

    return strcmp(directory, "/dev") == 0 || (place->dev == devices.dev && devices.dev != root.dev);
}

bool identity_same(const struct identity *a, const struct identity *b)
{
    return a->kind != TARGET_MISSING && a->kind == b->kind && a->dev == b->dev &&
           a->ino == b->ino && (!a->birth_ns || !b->birth_ns || a->birth_ns == b->birth_ns);
}

uint64_t identity_handle(int fd)
{
    struct file_handle *handle = memory_zeroed(1, sizeof *handle + MAX_HANDLE_SZ);
    uint64_t digest = 0;
    int mount;

    handle->handle_bytes = MAX_HANDLE_SZ;
    if (name_to_handle_at(fd, "", handle, &mount, AT_EMPTY_PATH) == 0)
        digest = XXH3_64bits(handle->f_handle, handle->handle_bytes);
    free(handle);
    return digest;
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
    struct mounts mounts;

    mounts_read("", &mounts);

    const struct mount *mount = mounts_by_device(&mounts, dev);
    uint64_t id = mount ? hash_of(mount->source) : 0;

    mounts_free(&mounts);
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

/* NULL for a device that has no serial number of any kind. */
static char *describe_device(dev_t device)
{
    static const char *const attributes[] = { "wwid",   "device/wwid",   "dm/uuid", "md/uuid",
                                              "serial", "device/serial", "dm/name" };
    dev_t disk = sysfs_disk_of(device);
    char *text = NULL;

    if (disk != 0) {
        text = describe_device(disk);
        if (text)
            text_append(&text, "+%" PRId64, sysfs_number(device, "start"));
        return text;
    }

    char *backing_path = sysfs_read(device, "loop/backing_file");
    struct identity backing;

    if (backing_path && examine(AT_FDCWD, backing_path, AT_STATX_DONT_SYNC, &backing))
        text = text_format("%s+%" PRId64, identity_lasting_name(backing_path, &backing).text,
                           sysfs_number(device, "loop/offset"));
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

struct lasting_name identity_lasting_name(const char *path, const struct identity *identity)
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

bool lasting_has_volume(const char *name)
{
    return name && *name && *name != '/';
}

static const char *file_part(const char *name)
{
    const char *slash = name ? strchr(name, '/') : NULL;

    return slash ? slash + 1 : "";
}

bool lasting_has_file(const char *name)
{
    return *file_part(name) != '\0';
}

bool lasting_has_unique_volume(const char *name)
{
    return lasting_has_volume(name) && !strstr(name, "-0/");
}

static bool differ_up_to(const char *a, const char *b, const char *end)
{
    return lasting_has_volume(a) && lasting_has_volume(b) &&
           strncmp(a, b, strcspn(a, end) + 1) != 0;
}

bool lasting_volumes_differ(const char *a, const char *b)
{
    return differ_up_to(a, b, "/");
}

bool lasting_volume_types_differ(const char *a, const char *b)
{
    return differ_up_to(a, b, "-");
}

bool lasting_files_differ(const char *a, const char *b)
{
    return lasting_has_file(a) && lasting_has_file(b) && strcmp(file_part(a), file_part(b)) != 0;
}
