#include "trace/event.h"

#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

uint64_t trace_key(const char *path)
{
    return *path ? XXH3_64bits(path, strlen(path)) : 0;
}

/* What follows the directory in the path, or NULL if the path is not within it. */
static const char *within(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

bool trace_path_is_disk(const char *path)
{
    /* '#' stands for a digit and '@' for a letter. */
    static const char *const starts[] = { "sd@",    "vd@",     "xvd@",    "hd@",     "dasd@",
                                          "nvme#",  "mmcblk#", "md#",     "md/@",    "dm-#",
                                          "loop#",  "nbd#",    "rbd#",    "rbd/@",   "drbd#",
                                          "pmem#",  "ram#",    "zram#",   "zd#",     "zvol/@",
                                          "nullb#", "ublkb#",  "bcache#", "mapper/", "disk/by-" };
    const char *name = within(path, "/dev");

    if (!name || strcmp(name, "mapper/control") == 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *want = starts[i], *at = name;

        while (*want && (*want == '#'   ? *at >= '0' && *at <= '9'
                         : *want == '@' ? *at >= 'a' && *at <= 'z'
                                        : *at == *want))
            want++, at++;
        if (!*want)
            return true;
    }
    return false;
}

bool trace_path_is_storage(const char *path)
{
    if (path[0] != '/') {
        /* The kernel names what has no path like "pipe:[7]" and "anon_inode:inotify". */
        const char *colon = path + strcspn(path, ":/");

        return *path && !(colon[0] == ':' && colon[1] == '[') &&
               !text_starts_with(path, "anon_inode:");
    }
    switch (path[1]) {
    case 'd':
        return !within(path, "/dev") || within(path, "/dev/shm") || trace_path_is_disk(path);
    case 'm':
        return !text_starts_with(path, "/memfd:");
    case 'p':
        return !within(path, "/proc");
    case 's':
        return !within(path, "/sys");
    default:
        return true;
    }
}

void trace_path_tidy(char *path)
{
    char *first = path + (*path == '/'), *out = first;

    if (!*path)
        return;
    for (const char *at = first; *at;) {
        size_t length = strcspn(at, "/");

        if (length > 1 || (length == 1 && *at != '.')) {
            if (out != first)
                *out++ = '/';
            memmove(out, at, length);
            out += length;
        }
        at += length + (at[length] == '/');
    }
    if (out == path)
        *out++ = '.';
    *out = '\0';
}
