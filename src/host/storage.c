#include "host/storage.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "host/devices.h"
#include "host/mounts.h"
#include "host/share.h"

/* Where a target is. Targets at equal places share a volume. */
struct place {
    dev_t device;               /* if the target is a block device, else 0 */
    const struct mount *mount;  /* NULL if unknown */
    const struct mount *holder; /* the same, or a layer of it */
    char *path;                 /* absolute */
    size_t share_length;        /* of the part of the path that names a share */
};

/* File systems that compress: always by default, or when mounted with the option. */
static const struct {
    const char *type, *option;
} compressing[] = {
    { "zfs", NULL },
    { "btrfs", "compress" },
    { "btrfs", "compress-force" },
    { "bcachefs", "compression" },
    { "f2fs", "compress_extension" },
    { "cifs", "compress" },
    { "smb3", "compress" },
};

static bool mount_compresses(const struct mount *mount)
{
    for (size_t i = 0; i < COUNT_OF(compressing); i++)
        if (mount_is(mount, compressing[i].type) &&
            (!compressing[i].option || mount_has_option(mount, compressing[i].option)))
            return true;
    return false;
}

static bool mount_uses_dax(const struct mount *mount)
{
    char *mode = mount_option(mount, "dax");
    bool uses = mode ? strcmp(mode, "always") == 0 : mount_has_option(mount, "dax");

    free(mode);
    return uses;
}

/* Opens nothing but a name: a device or FIFO is not woken. */
static int open_name(const char *path)
{
    int fd = open(path, O_PATH | O_CLOEXEC);

    if (fd >= 0)
        return fd;

    char *copy = text_copy(path);
    fd = open(dirname(copy), O_PATH | O_CLOEXEC);
    free(copy);
    return fd;
}

static char *descriptor_path(const char *root, int fd)
{
    char *link = text_format("%s/proc/self/fd/%d", root, fd);
    char path[4096];
    ssize_t length = readlink(link, path, sizeof path);

    free(link);
    return text_format("%.*s", length > 0 ? (int)length : 0, path);
}

static struct place locate_descriptor(const struct mounts *mounts, int fd)
{
    struct place place = { .path = descriptor_path(mounts->root, fd) };
    struct statx status;

    /* Cached attributes will do, and asking for no more keeps a slow server out of it. */
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
        S_ISBLK(status.stx_mode)) {
        place.device = makedev(status.stx_rdev_major, status.stx_rdev_minor);
        return place;
    }

    char *info = kernel_text("%s/proc/self/fdinfo/%d", mounts->root, fd);
    uint64_t id = 0;
    if (kernel_field_number(info, "mnt_id", &id))
        place.mount = mounts_by_id(mounts, (int)id);
    free(info);
    if (place.mount) {
        place.holder = mounts_layer(mounts, place.mount, place.path);
        place.share_length = share_prefix_length(place.mount, place.path);
    }
    return place;
}

static struct place locate(const struct mounts *mounts, const struct storage_query *target)
{
    if (target->fd >= 0)
        return locate_descriptor(mounts, target->fd);

    int fd = open_name(target->path);
    struct place place = locate_descriptor(mounts, fd);
    if (fd >= 0)
        close(fd);
    return place;
}

static bool same_place(const struct place *a, const struct place *b)
{
    return a->device == b->device && a->mount == b->mount && a->holder == b->holder &&
           a->share_length == b->share_length && strncmp(a->path, b->path, a->share_length) == 0;
}

static void describe_mount(const struct place *place, struct volume *volume)
{
    const struct mount *holder = place->holder;

    volume->file_system = text_copy(place->mount->type);
    volume->source = text_copy(place->mount->source);
    volume->mount_point = text_copy(place->mount->point);
    volume->options = text_copy(place->mount->options);
    volume->compresses = mount_compresses(holder);
    volume->direct_access = mount_uses_dax(holder);
    volume->in_user_space = strncmp(holder->type, "fuse", strlen("fuse")) == 0;
    if (mount_is_memory(holder))
        volume->kind = VOLUME_MEMORY;
    else if (major(holder->device) != 0 || mount_is(holder, "btrfs") || mount_is(holder, "overlay"))
        volume->kind = VOLUME_LOCAL;
    else
        share_describe(place->mount, place->path, volume);
}

/* Breadth first, with the list as its own queue. */
static void gather_devices(const struct storage *storage, struct volume *volume)
{
    for (size_t i = 0; i < volume->top.count; i++)
        index_list_add(&volume->devices, volume->top.items[i]);
    for (size_t i = 0; i < volume->devices.count; i++) {
        const struct device *device = &storage->devices[volume->devices.items[i]];

        volume->compresses |= device->compresses;
        volume->deduplicates |= device->deduplicates;
        if (device->below.count == 0)
            index_list_add(&volume->bottom, volume->devices.items[i]);
        for (size_t j = 0; j < device->below.count; j++)
            index_list_add(&volume->devices, device->below.items[j]);
    }
}

static void add_volume(struct storage *storage, const struct mounts *mounts,
                       const struct place *place)
{
    struct volume *volume = ARRAY_APPEND(storage->volumes, storage->volume_count);

    if (place->device != 0) {
        volume->kind = VOLUME_DEVICE;
        volume->source = text_copy(place->path);
        devices_add_number(storage, mounts, place->device, &volume->top);
    } else if (place->mount) {
        describe_mount(place, volume);
        devices_add_mount(storage, mounts, place->holder, &volume->top);
    }
    gather_devices(storage, volume);
}

void storage_describe(const char *root, const struct storage_query *targets, size_t count,
                      struct storage *storage)
{
    struct place *places = memory_zeroed(count, sizeof *places); /* one for each volume */
    size_t place_count = 0;
    struct mounts mounts;

    mounts_load(root, &mounts);
    *storage = (struct storage){ .targets = memory_zeroed(count, sizeof *storage->targets),
                                 .target_count = count };
    for (size_t i = 0; i < count; i++) {
        struct place place = locate(&mounts, &targets[i]);
        size_t volume = 0;

        while (volume < place_count && !same_place(&places[volume], &place))
            volume++;
        if (volume == place_count) {
            places[place_count++] = place;
            add_volume(storage, &mounts, &place);
        } else {
            free(place.path);
        }
        storage->targets[i] = (struct storage_target){ text_copy(targets[i].path), volume };
    }
    for (size_t i = 0; i < place_count; i++)
        free(places[i].path);
    free(places);
    mounts_free(&mounts);
}

static void volume_free(struct volume *volume)
{
    free(volume->file_system);
    free(volume->source);
    free(volume->mount_point);
    free(volume->options);
    free(volume->server);
    free(volume->share);
    free(volume->protocol_version);
    free(volume->cache_options);
    free(volume->top.items);
    free(volume->devices.items);
    free(volume->bottom.items);
}

void storage_free(struct storage *storage)
{
    for (size_t i = 0; i < storage->target_count; i++)
        free(storage->targets[i].path);
    for (size_t i = 0; i < storage->volume_count; i++)
        volume_free(&storage->volumes[i]);
    for (size_t i = 0; i < storage->device_count; i++)
        device_free(&storage->devices[i]);
    free(storage->targets);
    free(storage->volumes);
    free(storage->devices);
    *storage = (struct storage){ 0 };
}

bool storage_can_describe(const char *path)
{
    int fd = open_name(path);

    return fd >= 0 && close(fd) == 0;
}
