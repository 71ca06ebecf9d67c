#include "host/cgroup.h"

#include <stdlib.h>
#include <string.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "host/mounts.h"

/* Lines of /proc/self/cgroup read "4:cpu,cpuacct:/path"; version 2's has no controllers. */
static char *group_path(const char *membership, const char *controller)
{
    char *wanted = text_format(",%s,", controller);
    char *path = NULL;

    for (const char *line = membership; line && !path; line = kernel_next_line(line)) {
        const char *names = strchr(line, ':');
        const char *group = names ? strchr(names + 1, ':') : NULL;

        if (!group)
            break;

        char *listed = text_format(",%.*s,", (int)(group - names - 1), names + 1);
        if (strstr(listed, wanted))
            path = text_format("%.*s", (int)strcspn(group + 1, "\n"), group + 1);
        free(listed);
    }
    free(wanted);
    return path;
}

static char **folders_up_to(const char *root, const char *point, const char *below)
{
    char **folders = NULL;
    size_t count = 0;
    char *path = text_copy(strcmp(below, "/") == 0 ? "" : below);

    for (;;) {
        char *slash = strrchr(path, '/');

        *ARRAY_APPEND(folders, count) = text_format("%s%s%s", root, point, path);
        if (!slash)
            break;
        *slash = '\0';
    }
    *ARRAY_APPEND(folders, count) = NULL;
    free(path);
    return folders;
}

char **cgroup_folders(const char *root, const char *controller)
{
    char *membership = kernel_text("%s/proc/self/cgroup", root);
    char *version1 = group_path(membership, controller);
    char *version2 = group_path(membership, "");
    const char *path = version1 ? version1 : version2;
    char **folders = NULL;
    struct mounts mounts;

    mounts_read(root, &mounts);
    for (size_t i = 0; path && i < mounts.count && !folders; i++) {
        const struct mount *mount = &mounts.items[i];
        const char *below = path_below(mount->subtree, path);
        bool serves = version1 ? mount_is(mount, "cgroup") && mount_has_option(mount, controller)
                               : mount_is(mount, "cgroup2");

        if (serves && below)
            folders = folders_up_to(root, mount->point, below);
    }
    mounts_free(&mounts);
    free(membership);
    free(version1);
    free(version2);
    return folders ? folders : memory_zeroed(1, sizeof *folders);
}
