#include "host/storage.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "host/arrays.h"
#include "host/devices.h"
#include "host/mounts.h"
#include "host/share.h"
#include "host/timed_call.h"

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

/* With a `value` of NULL, whether the option is given without one. */
static bool option_is(const struct mount *mount, const char *name, const char *value)
{
    char *given = mount_option(mount, name);
    bool is = given ? value && strcmp(given, value) == 0 : !value && mount_has_option(mount, name);

    free(given);
    return is;
}

static void describe_flushing(const struct place *place, struct volume *volume)
{
    const struct mount *holder = place->holder;

    if (option_is(place->mount, "volatile", NULL) || option_is(place->mount, "fsync", "volatile"))
        volume->ignores_flushes = "volatile";
    else if (option_is(holder, "nostrictsync", NULL))
        volume->ignores_flushes = "nostrictsync";
    volume->writes_through = option_is(holder, "sync", NULL) ||
                             (volume->kind == VOLUME_SMB && option_is(holder, "cache", "none"));
    volume->without_barriers = option_is(holder, "nobarrier", NULL) ||
                               option_is(holder, "barrier", "0") ||
                               option_is(holder, "fsync_mode", "nobarrier");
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

struct question {
    int fd;
    dev_t device;
    int64_t block_bytes;
};

static void ask_device_number(void *data)
{
    struct question *question = data;
    struct statx status;

    /* Cached attributes will do, and asking for no more keeps most servers out of it. */
    if (statx(question->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
        S_ISBLK(status.stx_mode))
        question->device = makedev(status.stx_rdev_major, status.stx_rdev_minor);
}

static void ask_block_size(void *data)
{
    struct question *question = data;
    struct statfs facts;

    if (fstatfs(question->fd, &facts) == 0 && facts.f_frsize > 0)
        question->block_bytes = facts.f_frsize;
}

static struct place locate(const struct mounts *mounts, int fd)
{
    struct place place = { .path = descriptor_path(mounts->root, fd) };
    char *info = kernel_text("%s/proc/self/fdinfo/%d", mounts->root, fd);
    struct question question = { .fd = fd };
    const struct mount *mount = NULL;
    uint64_t id = 0;

    if (kernel_field_number(info, "mnt_id", &id))
        mount = mounts_by_id(mounts, (int)id);
    free(info);
    /* /dev is in memory, and must be recognised even while another target's mount is stalled. */
    if (mount && mount_is_memory(mount))
        ask_device_number(&question);
    else
        timed_call(ask_device_number, &question, sizeof question);
    place.device = question.device;
    if (mount && place.device == 0) {
        place.mount = mount;
        place.holder = mounts_layer(mounts, mount, place.path);
        place.share_length = share_prefix_length(mount, place.path);
    }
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
    volume->is_btrfs = mount_is(holder, "btrfs");
    volume->clustered = mount_is(holder, "gfs2") || mount_is(holder, "ocfs2");
    volume->sends_discards = mount_has_option(holder, "discard");
    volume->mount_compresses = mount_compresses(holder);
    volume->direct_access = option_is(holder, "dax", NULL) || option_is(holder, "dax", "always");
    volume->in_user_space = strncmp(holder->type, "fuse", strlen("fuse")) == 0;
    if (mount_is_memory(holder))
        volume->kind = VOLUME_MEMORY;
    else if (major(holder->device) != 0 || volume->is_btrfs || mount_is(holder, "overlay"))
        volume->kind = VOLUME_LOCAL;
    else
        share_describe(place->mount, place->path, volume);
    describe_flushing(place, volume);
}

/* Breadth first, with the list as its own queue. */
static void gather_devices(const struct storage *storage, struct volume *volume)
{
    for (size_t i = 0; i < volume->top.count; i++)
        index_list_add(&volume->devices, volume->top.items[i]);
    for (size_t i = 0; i < volume->devices.count; i++) {
        const struct device *device = &storage->devices[volume->devices.items[i]];

        volume->device_compresses |= device->compresses;
        volume->deduplicates |= device->deduplicates;
        if (device->below.count == 0)
            index_list_add(&volume->bottom, volume->devices.items[i]);
        for (size_t j = 0; j < device->below.count; j++)
            index_list_add(&volume->devices, device->below.items[j]);
    }
}

static void add_volume(struct storage *storage, const struct mounts *mounts,
                       const struct place *place, int fd)
{
    struct volume *volume = ARRAY_APPEND(storage->volumes, storage->volume_count);
    struct question question = { .fd = fd, .block_bytes = -1 };

    if (place->device != 0) {
        volume->kind = VOLUME_DEVICE;
        volume->source = text_copy(place->path);
        devices_add_number(storage, mounts, place->device, &volume->top);
    } else if (place->mount) {
        describe_mount(place, volume);
        devices_add_mount(storage, mounts, place->holder, &volume->top);
        if (volume->is_btrfs)
            volume->btrfs_id = devices_btrfs_id(mounts->root, place->holder);
        /* An NFS client gives the size of its transfers in place of the server's block. */
        if (volume->kind != VOLUME_NFS)
            timed_call(ask_block_size, &question, sizeof question);
    }
    volume->block_bytes = question.block_bytes;
    gather_devices(storage, volume);
}

void storage_describe(const char *root, const struct storage_query *targets, size_t count,
                      struct storage *storage)
{
    struct place *places = memory_zeroed(count, sizeof *places); /* one for each volume */
    size_t place_count = 0;
    struct mounts mounts;

    mounts_read(root, &mounts);
    *storage = (struct storage){ .targets = memory_zeroed(count, sizeof *storage->targets),
                                 .target_count = count };
    for (size_t i = 0; i < count; i++) {
        int fd = targets[i].fd >= 0 ? targets[i].fd : open_name(targets[i].path);
        struct place place = locate(&mounts, fd);
        size_t volume = 0;

        while (volume < place_count && !same_place(&places[volume], &place))
            volume++;
        if (volume == place_count) {
            places[place_count++] = place;
            add_volume(storage, &mounts, &place, fd);
        } else {
            free(place.path);
        }
        storage->targets[i] = (struct storage_target){ text_copy(targets[i].path), volume };
        if (fd >= 0 && fd != targets[i].fd)
            close(fd);
    }
    arrays_read(root, storage);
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
    free(volume->btrfs_id);
    free(volume->array.action);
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
