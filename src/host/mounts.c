#include "host/mounts.h"

#include <libmount.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "host/timed_call.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* Takes over the table, which may be NULL. */
static void take_table(struct libmnt_table *table, const char *root, struct mounts *mounts)
{
    struct libmnt_iter *cursor = mnt_new_iter(MNT_ITER_FORWARD);
    struct libmnt_fs *entry = NULL;

    *mounts = (struct mounts){ .root = root, .table = table };
    while (table && cursor && mnt_table_next_fs(table, cursor, &entry) == 0) {
        *ARRAY_APPEND(mounts->items, mounts->count) = (struct mount){
            .id = mnt_fs_get_id(entry),
            .device = mnt_fs_get_devno(entry),
            .type = or_empty(mnt_fs_get_fstype(entry)),
            .source = or_empty(mnt_fs_get_source(entry)),
            .subtree = or_empty(mnt_fs_get_root(entry)),
            .point = or_empty(mnt_fs_get_target(entry)),
            .options = or_empty(mnt_fs_get_options(entry)),
        };
    }
    mnt_free_iter(cursor);
}

void mounts_read(const char *root, struct mounts *mounts)
{
    char *path = text_format("%s/proc/self/mountinfo", root);

    take_table(mnt_new_table_from_file(path), root, mounts);
    free(path);
}

void mounts_read_swaps(struct mounts *swaps)
{
    struct libmnt_table *table = mnt_new_table();

    if (table)
        mnt_table_parse_swaps(table, "/proc/swaps");
    take_table(table, "", swaps);
}

void mounts_free(struct mounts *mounts)
{
    mnt_unref_table(mounts->table);
    free(mounts->items);
    *mounts = (struct mounts){ 0 };
}

const struct mount *mounts_by_id(const struct mounts *mounts, int id)
{
    for (size_t i = 0; i < mounts->count; i++)
        if (mounts->items[i].id == id)
            return &mounts->items[i];
    return NULL;
}

const struct mount *mounts_by_device(const struct mounts *mounts, dev_t device)
{
    for (size_t i = mounts->count; i-- > 0;)
        if (mounts->items[i].device == device)
            return &mounts->items[i];
    return NULL;
}

const char *path_below(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

    if (strncmp(folder, path, length) != 0)
        return NULL;
    return path[length] == '/' || path[length] == '\0' ? path + length : NULL;
}

const struct mount *mounts_by_path(const struct mounts *mounts, const char *path)
{
    const struct mount *best = NULL;

    /* Of two mounts on one point, the later hides the earlier. */
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->items[i];

        if (path_below(mount->point, path) &&
            (!best || strlen(mount->point) >= strlen(best->point)))
            best = mount;
    }
    return best;
}

/* The overlay's folders, uppermost first, separated by colons. */
static char *overlay_layers(const struct mount *overlay)
{
    char *upper = mount_option(overlay, "upperdir");
    char *lower = mount_option(overlay, "lowerdir");
    char *layers = text_format("%s:%s", upper ? upper : "", lower ? lower : "");

    free(upper);
    free(lower);
    return layers;
}

const struct mount *mounts_layer(const struct mounts *mounts, const struct mount *mount,
                                 const char *path)
{
    const char *inside = path_below(mount->point, path);

    if (!mount_is(mount, "overlay") || !inside)
        return mount;

    const struct mount *holder = NULL;
    char *layers = overlay_layers(mount);
    char *rest = NULL;
    for (char *layer = strtok_r(layers, ":", &rest); layer; layer = strtok_r(NULL, ":", &rest)) {
        if (layer[0] == '/' &&
            timed_exists("%s%s%s%s", mounts->root, layer, mount->subtree, inside)) {
            holder = mounts_by_path(mounts, layer);
            break;
        }
    }
    free(layers);
    return holder ? holder : mount;
}

bool mount_is(const struct mount *mount, const char *type)
{
    return strcmp(mount->type, type) == 0;
}

bool mount_is_memory(const struct mount *mount)
{
    static const char *const types[] = { "tmpfs", "ramfs", "devtmpfs", "hugetlbfs", "rootfs" };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (mount_is(mount, types[i]))
            return true;
    return false;
}

bool mount_has_option(const struct mount *mount, const char *name)
{
    return mnt_optstr_get_option(mount->options, name, NULL, NULL) == 0;
}

char *mount_option(const struct mount *mount, const char *name)
{
    char *value = NULL;
    size_t length = 0;

    if (mnt_optstr_get_option(mount->options, name, &value, &length) != 0 || !value)
        return NULL;
    return text_format("%.*s", (int)length, value);
}
