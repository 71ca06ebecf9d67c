#include "host/devices.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "host/timed_call.h"

#define BLOCK "%s/sys/class/block/%s"

enum { SYSFS_SECTOR_BYTES = 512 };

struct walk {
    struct storage *storage;
    const struct mounts *mounts;
    const char *root;
};

static void add_name(const struct walk *walk, const char *name, struct index_list *list);
static void add_mount(const struct walk *walk, const struct mount *mount, struct index_list *list);

bool index_list_add(struct index_list *list, size_t index)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == index)
            return false;
    *ARRAY_APPEND(list->items, list->count) = index;
    return true;
}

static bool matches(const char *pattern, const char *text)
{
    return text && fnmatch(pattern, text, 0) == 0;
}

static void add_folder(const struct walk *walk, char *resolved, struct index_list *list)
{
    if (resolved)
        add_name(walk, basename(resolved), list);
    free(resolved);
}

static void add_number(const struct walk *walk, dev_t number, struct index_list *list)
{
    add_folder(walk,
               kernel_resolve("%s/sys/dev/block/%u:%u", walk->root, major(number), minor(number)),
               list);
}

/* The kernel's name for a node such as /dev/mapper/data, which a container may not have. */
static char *name_of_node(const char *root, const char *node)
{
    char *path = kernel_resolve("%s%s", root, node);
    struct stat status;

    if (path && stat(path, &status) == 0 && S_ISBLK(status.st_mode)) {
        free(path);
        path = kernel_resolve("%s/sys/dev/block/%u:%u", root, major(status.st_rdev),
                              minor(status.st_rdev));
    }

    char *name = text_copy(basename(path ? path : node));
    free(path);
    return name;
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

static bool btrfs_has_member(const char *root, const char *id, const char *wanted)
{
    char **members = kernel_list("%s/sys/fs/btrfs/%s/devices", root, id);
    bool found = false;

    for (char **member = members; *member && !found; member++) {
        char *alias = kernel_line(BLOCK "/dm/name", root, *member);

        found = strcmp(*member, wanted) == 0 || (alias && strcmp(alias, wanted) == 0);
        free(alias);
    }
    kernel_list_free(members);
    return found;
}

/* btrfs has a device number of its own making, and its mount names only one of its members. */
char *devices_btrfs_id(const char *root, const struct mount *mount)
{
    char *member = name_of_node(root, mount->source);
    char **ids = kernel_list("%s/sys/fs/btrfs", root);
    char *found = NULL;

    for (char **id = ids; *id && !found; id++)
        if (btrfs_has_member(root, *id, member))
            found = text_copy(*id);
    kernel_list_free(ids);
    free(member);
    return found;
}

static void add_btrfs(const struct walk *walk, const struct mount *mount, struct index_list *list)
{
    char *id = devices_btrfs_id(walk->root, mount);

    if (id)
        add_each(walk, kernel_list("%s/sys/fs/btrfs/%s/devices", walk->root, id), "*", list);
    free(id);
}

static void add_mount(const struct walk *walk, const struct mount *mount, struct index_list *list)
{
    char *realtime_node = mount_option(mount, "rtdev"); /* XFS may keep file data there */

    if (mount_is(mount, "btrfs"))
        add_btrfs(walk, mount, list);
    else if (major(mount->device) != 0)
        add_number(walk, mount->device, list);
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

static void classify_mapper(const char *root, struct device *device)
{
    char *uuid = kernel_line(BLOCK "/dm/uuid", root, device->name);

    device->kind = DEVICE_MAPPER;
    device->compresses = matches("VDO-*", uuid) || matches("LVM-*-vpool", uuid);
    device->deduplicates = device->compresses;
    free(uuid);
}

static void classify(const char *root, struct device *device)
{
    const char *name = device->name;

    if (kernel_exists(BLOCK "/partition", root, name)) {
        device->kind = DEVICE_PARTITION;
        device->keeps_statistics = kernel_number(BLOCK "/../queue/iostats", root, name) == 1;
        device->discard_unit_bytes =
            kernel_number(BLOCK "/../queue/discard_granularity", root, name);
        return;
    }
    if (matches("zram*", name) || matches("ram[0-9]*", name) || matches("nullb*", name)) {
        device->kind = DEVICE_MEMORY;
        device->in_memory = true;
        device->compresses = matches("zram*", name);
        return;
    }
    device->detail = kernel_line(BLOCK "/dm/name", root, name);
    if (device->detail) {
        classify_mapper(root, device);
        return;
    }
    device->detail = kernel_line(BLOCK "/md/level", root, name);
    if (device->detail) {
        device->kind = DEVICE_RAID;
        return;
    }
    device->detail = kernel_line(BLOCK "/loop/backing_file", root, name);
    device->kind = device->detail ? DEVICE_LOOP : DEVICE_DISK;
}

static void follow(const struct walk *walk, struct device *device)
{
    if (device->kind == DEVICE_PARTITION) {
        add_folder(walk, kernel_resolve(BLOCK "/..", walk->root, device->name), &device->below);
    } else if (device->kind == DEVICE_LOOP) {
        follow_loop(walk, device);
    } else {
        add_each(walk, kernel_list(BLOCK "/slaves", walk->root, device->name), "*", &device->below);
        follow_nvme_paths(walk, device);
    }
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
        struct device device = { .name = text_copy(name) };
        *ARRAY_APPEND(storage->devices, storage->device_count) = device;
        read_queue(walk->root, &device);
        classify(walk->root, &device);
        follow(walk, &device);
        storage->devices[index] = device;
    }
    index_list_add(list, index);
}

void devices_add_number(struct storage *storage, const struct mounts *mounts, dev_t number,
                        struct index_list *top)
{
    add_number(&(struct walk){ storage, mounts, mounts->root }, number, top);
}

void devices_add_mount(struct storage *storage, const struct mounts *mounts,
                       const struct mount *mount, struct index_list *top)
{
    add_mount(&(struct walk){ storage, mounts, mounts->root }, mount, top);
}

void device_free(struct device *device)
{
    free(device->name);
    free(device->detail);
    free(device->model);
    free(device->scheduler);
    free(device->write_cache);
    free(device->zoned);
    free(device->array.action);
    free(device->below.items);
}
