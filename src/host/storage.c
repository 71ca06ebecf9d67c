#include "host/storage.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "host/mounts.h"
#include "host/sysfs.h"
#include "host/timed_call.h"

/* ---- Block devices, followed down through sysfs ---- */

#define BLOCK "%s/sys/class/block/%s"

struct walk {
    struct storage *storage;
    const struct mounts *mounts;
    const char *root;
};

/* Each add_* function puts some devices, and all below them, in storage.devices once, and appends
 * the uppermost to `list`. It adds nothing where sysfs does not show them. */
static void add_name(const struct walk *walk, const char *name, struct index_list *list);

static void index_list_add(struct index_list *list, size_t index)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == index)
            return;
    *ARRAY_APPEND(list->items, list->count) = index;
}

static bool matches(const char *pattern, const char *text)
{
    return text && fnmatch(pattern, text, 0) == 0;
}

/* The basename that comes with dirname may change its argument. */
static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static void add_number(const struct walk *walk, dev_t number, struct index_list *list)
{
    char *name = sysfs_name(walk->root, number);

    if (name)
        add_name(walk, name, list);
    free(name);
}

/* The kernel's name for a node such as /dev/mapper/data, which a container may not have. */
static char *name_of_node(const char *root, const char *node)
{
    char *path = kernel_resolve("%s%s", root, node);
    struct stat status;
    char *name = path && stat(path, &status) == 0 && S_ISBLK(status.st_mode)
                     ? sysfs_name(root, status.st_rdev)
                     : text_copy(last_part(path ? path : node));

    free(path);
    return name ? name : text_copy(last_part(node));
}

static void add_node(const struct walk *walk, const char *node, struct index_list *list)
{
    char *name = name_of_node(walk->root, node);

    add_name(walk, name, list);
    free(name);
}

static void add_each(const struct walk *walk, char **names, const char *pattern,
                     struct index_list *list)
{
    for (char **name = names; *name; name++)
        if (matches(pattern, *name))
            add_name(walk, *name, list);
    kernel_list_free(names);
}

/* btrfs has a device number of its own making, and its mount names only one of its members.
 * Gives its folder in /sys/fs/btrfs, or NULL. */
static char *find_btrfs_id(const char *root, const struct mount *mount)
{
    char *wanted = name_of_node(root, mount->source);
    char **ids = kernel_list("%s/sys/fs/btrfs", root);
    char *found = NULL;

    for (char **id = ids; *id && !found; id++) {
        char **members = kernel_list("%s/sys/fs/btrfs/%s/devices", root, *id);

        for (char **member = members; *member && !found; member++) {
            char *alias = kernel_line(BLOCK "/dm/name", root, *member);

            if (strcmp(*member, wanted) == 0 || (alias && strcmp(alias, wanted) == 0))
                found = text_copy(*id);
            free(alias);
        }
        kernel_list_free(members);
    }
    kernel_list_free(ids);
    free(wanted);
    return found;
}

static void add_mount(const struct walk *walk, const struct mount *mount, struct index_list *list)
{
    char *realtime_node = mount_option(mount, "rtdev"); /* XFS may keep file data there */

    if (mount_is(mount, "btrfs")) {
        char *id = find_btrfs_id(walk->root, mount);

        if (id)
            add_each(walk, kernel_list("%s/sys/fs/btrfs/%s/devices", walk->root, id), "*", list);
        free(id);
    } else if (major(mount->device) != 0) {
        add_number(walk, mount->device, list);
    }
    if (realtime_node)
        add_node(walk, realtime_node, list);
    free(realtime_node);
}

static void follow_loop(const struct walk *walk, struct device *loop)
{
    const char *file = loop->detail;
    const struct mount *mount = mounts_by_path(walk->mounts, file);

    loop->buffered_loop = kernel_number(BLOCK "/loop/dio", walk->root, loop->name) == 0;
    /* The path may be another mount namespace's, and then says nothing about our mounts. */
    if (!mount || !(timed_exists("%s%s", walk->root, file) || matches("* (deleted)", file)))
        return;
    if (matches("/dev/*", file))
        add_node(walk, file, &loop->below);
    if (loop->below.count > 0)
        return;
    mount = mounts_layer(walk->mounts, mount, file);
    loop->in_memory = mount_is_memory(mount);
    add_mount(walk, mount, &loop->below);
}

/* The paths of the namespace nvme0n1 are the hidden devices nvme0c0n1, nvme0c1n1 and so on. */
static void follow_nvme_paths(const struct walk *walk, struct device *device)
{
    if (!matches("nvme*n*", device->name) || matches("nvme*c*", device->name))
        return;

    const char *space = strrchr(device->name, 'n');
    char *pattern = text_format("%.*sc*%s", (int)(space - device->name), device->name, space);

    add_each(walk, kernel_list("%s/sys/class/block", walk->root), pattern, &device->below);
    if (device->below.count > 0)
        device->kind = DEVICE_MULTIPATH;
    free(pattern);
}

/* The scheduler in force is the one in brackets: "none [mq-deadline] bfq". */
static char *read_scheduler(const char *root, const char *name)
{
    char *choices = kernel_line(BLOCK "/queue/scheduler", root, name);
    const char *bracket = choices ? strchr(choices, '[') : NULL;

    if (!bracket)
        return choices;

    char *chosen = text_format("%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1);
    free(choices);
    return chosen;
}

/* The node is an attribute of the adapter, some levels above the disk. */
static int64_t read_node(const char *root, const char *name)
{
    char *folder = kernel_resolve(BLOCK, root, name);
    char *devices = folder ? strstr(folder, "/sys/devices/") : NULL;
    int64_t node = -1;

    for (char *slash; devices && node < 0 && (slash = strrchr(devices, '/')) != devices;) {
        *slash = '\0';
        node = kernel_number("%s/numa_node", folder);
    }
    free(folder);
    return node;
}

static void read_queue(const char *root, struct device *device)
{
    const char *name = device->name;
    int64_t sectors = kernel_number(BLOCK "/size", root, name);

    device->size_bytes = sectors < 0 ? -1 : sectors * SYSFS_SECTOR_BYTES;
    device->model = kernel_line(BLOCK "/device/model", root, name);
    /* NVMe's name for it, and then SCSI's. */
    device->firmware = kernel_line(BLOCK "/device/firmware_rev", root, name);
    if (!device->firmware)
        device->firmware = kernel_line(BLOCK "/device/rev", root, name);
    device->scheduler = read_scheduler(root, name);
    device->write_cache = kernel_line(BLOCK "/queue/write_cache", root, name);
    device->sector_bytes = kernel_number(BLOCK "/queue/logical_block_size", root, name);
    device->queue_size = kernel_number(BLOCK "/queue/nr_requests", root, name);
    device->rotational = kernel_number(BLOCK "/queue/rotational", root, name);
    device->keeps_statistics = kernel_number(BLOCK "/queue/iostats", root, name) == 1;
    device->node = read_node(root, name);
    device->discard_unit_bytes =
        kernel_number(BLOCK "/queue/discard_max_bytes", root, name) == 0
            ? 0
            : kernel_number(BLOCK "/queue/discard_granularity", root, name);
    device->discard_offset_bytes = kernel_number(BLOCK "/discard_alignment", root, name);
    device->zoned = kernel_line(BLOCK "/queue/zoned", root, name);
    if (matches("none", device->zoned)) {
        free(device->zoned);
        device->zoned = NULL;
    }
}

/* Finds out what kind of device it is, and adds those that it is built on. */
static void classify_and_follow(const struct walk *walk, struct device *device)
{
    const char *root = walk->root, *name = device->name;

    if (kernel_exists(BLOCK "/partition", root, name)) {
        char *disk = kernel_resolve(BLOCK "/..", root, name);

        device->kind = DEVICE_PARTITION;
        device->keeps_statistics = kernel_number(BLOCK "/../queue/iostats", root, name) == 1;
        device->discard_unit_bytes =
            kernel_number(BLOCK "/../queue/discard_granularity", root, name);
        if (disk)
            add_name(walk, last_part(disk), &device->below);
        free(disk);
        return;
    }
    if (matches("zram*", name) || matches("ram[0-9]*", name) || matches("nullb*", name)) {
        device->kind = DEVICE_MEMORY;
        device->in_memory = true;
        device->compresses = matches("zram*", name);
    } else if ((device->detail = kernel_line(BLOCK "/dm/name", root, name))) {
        char *uuid = kernel_line(BLOCK "/dm/uuid", root, name);

        device->kind = DEVICE_MAPPER;
        device->compresses = matches("VDO-*", uuid) || matches("LVM-*-vpool", uuid);
        device->deduplicates = device->compresses;
        free(uuid);
    } else if ((device->detail = kernel_line(BLOCK "/md/level", root, name))) {
        device->kind = DEVICE_RAID;
    } else if ((device->detail = kernel_line(BLOCK "/loop/backing_file", root, name))) {
        device->kind = DEVICE_LOOP;
        follow_loop(walk, device);
        return;
    }
    add_each(walk, kernel_list(BLOCK "/slaves", root, name), "*", &device->below);
    follow_nvme_paths(walk, device);
}

static void add_name(const struct walk *walk, const char *name, struct index_list *list)
{
    struct storage *storage = walk->storage;
    size_t index = 0;

    while (index < storage->device_count && strcmp(storage->devices[index].name, name) != 0)
        index++;
    if (index == storage->device_count) {
        if (!kernel_exists(BLOCK "/stat", walk->root, name))
            return;

        /* Built outside the array, which moves as the devices below are added. Its place is taken
         * first, so that a loop over a path on its own mount ends the walk. */
        struct device device = { .name = text_copy(name), .kind = DEVICE_DISK };
        *ARRAY_APPEND(storage->devices, storage->device_count) = device;
        read_queue(walk->root, &device);
        classify_and_follow(walk, &device);
        storage->devices[index] = device;
    }
    index_list_add(list, index);
}

/* ---- The health of md arrays, and of btrfs, which manages its devices itself ---- */

/* Keeps the worst seen. Takes over `action`, which may be NULL. */
static void note_array(struct array_state *state, int64_t missing, char *action)
{
    static const char *const resting[] = { "idle", "frozen", "none", "balance paused" };
    bool keep = action && !state->action;

    if (missing > (int64_t)state->missing)
        state->missing = (uint32_t)missing;
    for (size_t i = 0; keep && i < COUNT_OF(resting); i++)
        keep = strcmp(action, resting[i]) != 0;
    if (keep)
        state->action = action;
    else
        free(action);
}

static void read_btrfs(const char *root, const char *id, struct array_state *state)
{
    char **members = kernel_list("%s/sys/fs/btrfs/%s/devinfo", root, id);
    int64_t missing = 0;

    for (char **member = members; *member; member++)
        missing += kernel_number("%s/sys/fs/btrfs/%s/devinfo/%s/missing", root, id, *member) == 1;
    kernel_list_free(members);
    note_array(state, missing, kernel_line("%s/sys/fs/btrfs/%s/exclusive_operation", root, id));
}

void storage_read_arrays_again(const char *root, struct storage *storage)
{
    for (size_t i = 0; i < storage->device_count; i++) {
        struct device *device = &storage->devices[i];

        if (device->kind == DEVICE_RAID)
            note_array(&device->array, kernel_number(BLOCK "/md/degraded", root, device->name),
                       kernel_line(BLOCK "/md/sync_action", root, device->name));
    }
    for (size_t i = 0; i < storage->volume_count; i++)
        if (storage->volumes[i].btrfs_id)
            read_btrfs(root, storage->volumes[i].btrfs_id, &storage->volumes[i].array);
}

static void forget_array(struct array_state *state)
{
    free(state->action);
    *state = (struct array_state){ 0 };
}

void storage_read_arrays(const char *root, struct storage *storage)
{
    for (size_t i = 0; i < storage->device_count; i++)
        forget_array(&storage->devices[i].array);
    for (size_t i = 0; i < storage->volume_count; i++)
        forget_array(&storage->volumes[i].array);
    storage_read_arrays_again(root, storage);
}

/* ---- NFS and SMB mounts ---- */

/* The mount options that decide what a client may keep to itself. */
static const char *const cache_option_names[] = {
    "cache",    "sync",     "fsc",      "noac",        "nocto",   "actimeo",      "acregmin",
    "acregmax", "acdirmin", "acdirmax", "lookupcache", "nolease", "nostrictsync", "closetimeo",
};

static char *cache_options(const struct mount *mount)
{
    char *options = NULL;

    for (size_t i = 0; i < COUNT_OF(cache_option_names); i++) {
        const char *name = cache_option_names[i];
        char *value = mount_option(mount, name);

        if (mount_has_option(mount, name))
            text_append(&options, "%s%s%s%s", options ? "," : "", name, value ? "=" : "",
                        value ? value : "");
        free(value);
    }
    return options;
}

/* Copies the next part of a path with either kind of slash, and moves past it. */
static char *take_part(const char **path)
{
    const char *start = *path + strspn(*path, "/\\");
    size_t length = strcspn(start, "/\\");

    *path = start + length;
    return length ? text_format("%.*s", (int)length, start) : NULL;
}

static void describe_smb(const char *path, struct volume *volume)
{
    volume->kind = VOLUME_SMB;
    volume->server = take_part(&path);
    volume->share = take_part(&path);
}

/* smbnetfs shows a share as MOUNT/server/share. */
static const char *browsed_path(const struct mount *mount, const char *path)
{
    return mount_is(mount, "fuse.smbnetfs") ? path_below(mount->point, path) : NULL;
}

/* Does nothing for a mount that is no share. */
static void describe_share(const struct mount *mount, const char *path, struct volume *volume)
{
    const char *browsed = browsed_path(mount, path);

    if (browsed) {
        describe_smb(browsed, volume);
        /* Its server part may be "user:password@server", which must not reach a report. */
        const char *at = volume->server ? strrchr(volume->server, '@') : NULL;
        if (at)
            memmove(volume->server, at + 1, strlen(at));
    } else if (mount_is(mount, "cifs") || mount_is(mount, "smb3")) {
        describe_smb(mount->source, volume);
    } else if (mount_is(mount, "nfs") || mount_is(mount, "nfs4")) {
        /* "host:/export", where the host may be an IPv6 address in brackets. */
        const char *source = mount->source, *colon = strstr(source, ":/");

        volume->kind = VOLUME_NFS;
        volume->server = colon ? text_format("%.*s", (int)(colon - source), source) : NULL;
        volume->share = colon ? text_copy(colon + 1) : NULL;
    } else {
        return;
    }
    volume->protocol_version = mount_option(mount, "vers");
    volume->cache_options = cache_options(mount);
}

/* A FUSE client may show many shares under one mount. This is the length of the part of `path` that
 * says which; 0 for any other mount. */
static size_t share_prefix_length(const struct mount *mount, const char *path)
{
    const char *rest = browsed_path(mount, path);

    if (!rest)
        return 0;
    free(take_part(&rest));
    free(take_part(&rest));
    return (size_t)(rest - path);
}

/* ---- Volumes ---- */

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
        describe_share(place->mount, place->path, volume);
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
    struct walk walk = { storage, mounts, mounts->root };

    if (place->device != 0) {
        volume->kind = VOLUME_DEVICE;
        volume->source = text_copy(place->path);
        add_number(&walk, place->device, &volume->top);
    } else if (place->mount) {
        describe_mount(place, volume);
        add_mount(&walk, place->holder, &volume->top);
        if (volume->is_btrfs)
            volume->btrfs_id = find_btrfs_id(mounts->root, place->holder);
        /* An NFS client gives the size of its transfers in place of the server's block. */
        if (volume->kind != VOLUME_NFS)
            timed_call(ask_block_size, &question, sizeof question);
    }
    volume->block_bytes = question.block_bytes;
    gather_devices(storage, volume);
}

/* Adds the volume if it is new. `places` has room for it. */
static size_t find_volume(struct storage *storage, const struct mounts *mounts,
                          struct place *places, const struct storage_query *query)
{
    int fd = query->fd >= 0 ? query->fd : open_name(query->path);
    struct place place = locate(mounts, fd);
    size_t volume = 0;

    while (volume < storage->volume_count && !same_place(&places[volume], &place))
        volume++;
    if (volume == storage->volume_count) {
        places[volume] = place;
        add_volume(storage, mounts, &place, fd);
    } else {
        free(place.path);
    }
    if (fd >= 0 && fd != query->fd)
        close(fd);
    return volume;
}

void storage_describe(const char *root, const struct storage_query *targets, size_t count,
                      struct storage *storage)
{
    size_t most_volumes = count;

    for (size_t i = 0; i < count; i++)
        most_volumes += targets[i].part_count;

    struct place *places = memory_zeroed(most_volumes, sizeof *places); /* one for each volume */
    struct mounts mounts;

    mounts_read(root, &mounts);
    *storage = (struct storage){ .targets = memory_zeroed(count, sizeof *storage->targets),
                                 .target_count = count };
    for (size_t i = 0; i < count; i++) {
        struct storage_target *target = &storage->targets[i];

        target->path = text_copy(targets[i].path);
        target->volume = find_volume(storage, &mounts, places, &targets[i]);
        for (size_t k = 0; k < targets[i].part_count; k++)
            *ARRAY_APPEND(target->part_volumes, target->part_count) =
                find_volume(storage, &mounts, places, &targets[i].parts[k]);
    }
    storage_read_arrays(root, storage);
    for (size_t i = 0; i < storage->volume_count; i++)
        free(places[i].path);
    free(places);
    mounts_free(&mounts);
}

static void device_free(struct device *device)
{
    free(device->name);
    free(device->detail);
    free(device->model);
    free(device->firmware);
    free(device->scheduler);
    free(device->write_cache);
    free(device->zoned);
    free(device->array.action);
    free(device->below.items);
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
    for (size_t i = 0; i < storage->target_count; i++) {
        free(storage->targets[i].path);
        free(storage->targets[i].part_volumes);
    }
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
