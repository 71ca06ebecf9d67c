#include "target/share.h"

#include <ctype.h>
#include <libmount.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/memory.h"

struct share_path {
    char *whole; /* "server/share/folder/file" */
    int server_length;
    int share_length;
    const char *share; /* these two point into `whole` */
    const char *inside;
};

/* Turns backslashes into slashes, and drops those that lead, trail or repeat. */
static char *with_plain_slashes(const char *text)
{
    char *plain = text_copy(text);
    size_t length = 0;

    for (; *text; text++) {
        if (*text != '\\' && *text != '/')
            plain[length++] = *text;
        else if (length > 0 && plain[length - 1] != '/')
            plain[length++] = '/';
    }
    if (length > 0 && plain[length - 1] == '/')
        length--;
    plain[length] = '\0';
    return plain;
}

static bool split(struct share_path *path)
{
    const char *first = strchr(path->whole, '/');
    const char *second = first ? strchr(first + 1, '/') : NULL;

    if (!second)
        return false;
    path->server_length = (int)(first - path->whole);
    path->share = first + 1;
    path->share_length = (int)(second - path->share);
    path->inside = second + 1;
    return true;
}

/* A mount may show only a folder of the share, named in its source or, if bound, by its root.
 * Servers compare names without regard to case. */
static char *through_kernel(struct libmnt_fs *mount, const struct share_path *path)
{
    const char *source = mnt_fs_get_source(mount), *root = mnt_fs_get_root(mount);
    char *joined = text_format("%s/%s", source ? source : "", root ? root : "");
    char *shown = with_plain_slashes(joined);
    size_t length = strlen(shown);
    char *local = NULL;

    if (strncasecmp(path->whole, shown, length) == 0 && path->whole[length] == '/')
        local = text_format("%s%s", mnt_fs_get_target(mount), path->whole + length);
    free(shown);
    free(joined);
    return local;
}

/* smbnetfs shows every server as a folder of its one mount. */
static char *through_smbnetfs(struct libmnt_fs *mount, const struct share_path *path)
{
    return text_format("%s/%s", mnt_fs_get_target(mount), path->whole);
}

/* GVfs has a folder, named in lower case, for each share that the desktop has connected. */
static char *through_gvfs(struct libmnt_fs *mount, const struct share_path *path)
{
    char *folder = text_format("%s/smb-share:server=%.*s,share=%.*s", mnt_fs_get_target(mount),
                               path->server_length, path->whole, path->share_length, path->share);

    for (char *c = folder + strlen(mnt_fs_get_target(mount)); *c; c++)
        *c = (char)tolower((unsigned char)*c);

    char *local = access(folder, F_OK) == 0 ? text_format("%s/%s", folder, path->inside) : NULL;
    free(folder);
    return local;
}

/* In order of preference. */
static const struct {
    const char *types;
    char *(*resolve)(struct libmnt_fs *mount, const struct share_path *path);
} clients[] = {
    { "cifs,smb3", through_kernel },
    { "fuse.gvfsd-fuse", through_gvfs },
    { "fuse.smbnetfs", through_smbnetfs },
};

/* A later mount on the same folder hides an earlier one, and would get the I/O instead. */
static bool is_visible(struct libmnt_table *table, struct libmnt_fs *mount)
{
    return mnt_table_find_target(table, mnt_fs_get_target(mount), MNT_ITER_BACKWARD) == mount;
}

static char *search(struct libmnt_table *table, const struct share_path *path)
{
    struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_BACKWARD);
    struct libmnt_fs *mount = NULL;
    char *local = NULL;

    for (size_t i = 0; iter && !local && i < COUNT_OF(clients); i++) {
        mnt_reset_iter(iter, MNT_ITER_BACKWARD);
        while (!local && mnt_table_next_fs(table, iter, &mount) == 0)
            if (mnt_fs_match_fstype(mount, clients[i].types) && is_visible(table, mount))
                local = clients[i].resolve(mount, path);
    }
    mnt_free_iter(iter);
    return local;
}

char *share_resolve(const char *unc, const char *mountinfo, struct error *err)
{
    struct share_path path = { .whole = with_plain_slashes(unc) };
    char *local = NULL;

    if (!split(&path)) {
        (void)error_input(err, "%s names no file: write \\\\server\\share\\file", unc);
        free(path.whole);
        return NULL;
    }

    struct libmnt_table *table =
        mnt_new_table_from_file(mountinfo ? mountinfo : "/proc/self/mountinfo");
    if (table)
        local = search(table, &path);
    if (!local)
        (void)error_set(err,
                        "%s is on a share that is not mounted. Mount it first: mount -t cifs "
                        "'//%.*s/%.*s' /mnt/share -o username=USER",
                        unc, path.server_length, path.whole, path.share_length, path.share);
    mnt_unref_table(table);
    free(path.whole);
    return local;
}
