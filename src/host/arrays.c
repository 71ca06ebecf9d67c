#include "host/arrays.h"

#include <stdlib.h>
#include <string.h>

#include "base/kernel_file.h"
#include "base/memory.h"

/* Takes `action`, which may be NULL. */
static void note(struct array_state *state, int64_t missing, char *action)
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
    note(state, missing, kernel_line("%s/sys/fs/btrfs/%s/exclusive_operation", root, id));
}

void arrays_read_again(const char *root, struct storage *storage)
{
    for (size_t i = 0; i < storage->device_count; i++) {
        struct device *device = &storage->devices[i];

        if (device->kind == DEVICE_RAID)
            note(&device->array,
                 kernel_number("%s/sys/class/block/%s/md/degraded", root, device->name),
                 kernel_line("%s/sys/class/block/%s/md/sync_action", root, device->name));
    }
    for (size_t i = 0; i < storage->volume_count; i++)
        if (storage->volumes[i].btrfs_id)
            read_btrfs(root, storage->volumes[i].btrfs_id, &storage->volumes[i].array);
}

static void forget(struct array_state *state)
{
    free(state->action);
    *state = (struct array_state){ 0 };
}

void arrays_read(const char *root, struct storage *storage)
{
    for (size_t i = 0; i < storage->device_count; i++)
        forget(&storage->devices[i].array);
    for (size_t i = 0; i < storage->volume_count; i++)
        forget(&storage->volumes[i].array);
    arrays_read_again(root, storage);
}
