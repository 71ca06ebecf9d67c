#include "target/path.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "host/mounts.h"

enum { MOST_LINKS = 40 };

bool path_is_per_rank(const char *text)
{
    return strstr(text, PATH_RANK_MARK) || strstr(text, PATH_HOST_MARK);
}

static char *substitute(const char *text, uint32_t rank, const char *host)
{
    char *path = text_copy("");

    while (*text) {
        size_t length = 1 + strcspn(text + 1, "{");

        if (text_starts_with(text, PATH_RANK_MARK)) {
            text_append(&path, "%" PRIu32, rank);
            length = strlen(PATH_RANK_MARK);
        } else if (text_starts_with(text, PATH_HOST_MARK)) {
            text_append(&path, "%s", host);
            length = strlen(PATH_HOST_MARK);
        } else {
            text_append(&path, "%.*s", (int)length, text);
        }
        text += length;
    }
    return path;
}

struct share_path {
    const char *whole;  /* "server/share/folder/file" */
    const char *share;  /* "share/folder/file" */
    const char *inside; /* "folder/file" */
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

/* A mount may show only a folder of the share, named in its source or, if bound, by its root.
 * Servers compare names without regard to case. */
static char *through_kernel(const struct mount *mount, const struct share_path *path)
{
    char *joined = text_format("%s/%s", mount->source, mount->subtree);
    char *shown = with_plain_slashes(joined);
    size_t length = strlen(shown);
    char *local = NULL;

    if (strncasecmp(path->whole, shown, length) == 0 && path->whole[length] == '/')
        local = text_format("%s%s", mount->point, path->whole + length);
    free(shown);
    free(joined);
    return local;
}

/* smbnetfs shows every server as a folder of its one mount. */
static char *through_smbnetfs(const struct mount *mount, const struct share_path *path)
{
    return text_format("%s/%s", mount->point, path->whole);
}

/* GVfs has a folder, named in lower case, for each share that the desktop has connected. */
static char *through_gvfs(const struct mount *mount, const struct share_path *path)
{
    char *folder = text_format("%s/smb-share:server=%.*s,share=%.*s", mount->point,
                               (int)strcspn(path->whole, "/"), path->whole,
                               (int)strcspn(path->share, "/"), path->share);

    for (char *c = folder + strlen(mount->point); *c; c++)
        *c = (char)tolower((unsigned char)*c);

    char *local = access(folder, F_OK) == 0 ? text_format("%s/%s", folder, path->inside) : NULL;
    free(folder);
    return local;
}

/* In order of preference. */
static const struct {
    const char *type, *alias;
    char *(*resolve)(const struct mount *mount, const struct share_path *path);
} clients[] = {
    { "cifs", "smb3", through_kernel },
    { "fuse.gvfsd-fuse", NULL, through_gvfs },
    { "fuse.smbnetfs", NULL, through_smbnetfs },
};

static char *find_share(const struct mounts *mounts, const struct share_path *path)
{
    char *local = NULL;

    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        for (size_t m = mounts->count; !local && m-- > 0;) {
            const struct mount *mount = &mounts->items[m];
            bool serves = mount_is(mount, clients[i].type) ||
                          (clients[i].alias && mount_is(mount, clients[i].alias));

            /* A later mount on the same folder hides this one, and would get the I/O instead. */
            if (serves && mounts_by_path(mounts, mount->point) == mount)
                local = clients[i].resolve(mount, path);
        }
    }
    return local;
}

char *path_of_share(const char *unc, const char *root, struct error *err)
{
    char *whole = with_plain_slashes(unc);
    const char *first = strchr(whole, '/');
    const char *second = first ? strchr(first + 1, '/') : NULL;
    struct mounts mounts;

    if (!second) {
        (void)error_input(err, "%s names no file: write \\\\server\\share\\file", unc);
        free(whole);
        return NULL;
    }
    mounts_read(root, &mounts);

    struct share_path path = { whole, first + 1, second + 1 };
    char *local = find_share(&mounts, &path);
    if (!local)
        (void)error_set(err,
                        "%s is on a share that is not mounted. Mount it first: mount -t cifs "
                        "'//%.*s' /mnt/share -o username=USER",
                        unc, (int)(second - whole), whole);
    mounts_free(&mounts);
    free(whole);
    return local;
}

/* What Windows would take the path for, or NULL if it is an ordinary one here. */
static const char *windows_meaning(const char *path)
{
    bool drive = isalpha((unsigned char)path[0]) && path[1] == ':';

    if (path[0] == '#' && path[1] && !path[1 + strspn(path + 1, "0123456789")])
        return "disk number";
    if (drive && !path[2])
        return "volume";
    if (text_starts_with(path, "\\\\.\\") || text_starts_with(path, "\\\\?\\"))
        return "device path";
    if (drive || text_starts_with(path, ".\\") || text_starts_with(path, "..\\") ||
        (path[0] == '\\' && path[1] != '\\'))
        return "path";
    if (path[0] != '\\' && strchr(path, '\\') && !strchr(path, '/') && access(path, F_OK) != 0)
        return "path";
    return NULL;
}

char *path_resolve(const char *text, uint32_t rank, const char *host, struct error *err)
{
    if (strnlen(text, PATH_MAX) == PATH_MAX) {
        (void)error_input(err, "the path %.60s... is longer than %d bytes", text, PATH_MAX - 1);
        return NULL;
    }

    char *path = substitute(text, rank, host);
    const char *meaning = windows_meaning(path);
    char *resolved = NULL;

    if (meaning)
        (void)error_input(err,
                          "%s is a Windows %s. Name a Linux file or block device instead; for a "
                          "profile, add --set Path=/mnt/data/test.dat",
                          path, meaning);
    else if (text_starts_with(path, "\\\\"))
        resolved = path_of_share(path, "", err);
    else
        return path;
    free(path);
    return resolved;
}

char *path_resolve_here(const char *text, struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    return path_resolve(text, 0, host, err);
}

bool path_names_directory(const char *text)
{
    struct error ignored;
    struct stat facts;
    char *path = path_resolve_here(text, &ignored);
    bool is_directory = path && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);

    free(path);
    return is_directory;
}

char *path_parent(const char *path)
{
    char *scratch = text_copy(path);
    char *parent = text_copy(dirname(scratch));

    free(scratch);
    return parent;
}

/* `name` is one component, and `directory` is canonical. */
static char *join(const char *directory, const char *name)
{
    if (strcmp(name, "..") == 0)
        return path_parent(directory);
    if (strcmp(name, ".") == 0)
        return text_copy(directory);
    return text_format("%s/%s", strcmp(directory, "/") == 0 ? "" : directory, name);
}

static char *canonical(const char *path, int links_left)
{
    char *result = realpath(path, NULL);

    if (result)
        return result;

    char *parent = path_parent(path);
    char *link = memory_zeroed(PATH_MAX, 1);
    char *step = NULL;

    if (strcmp(parent, path) == 0) { /* the working directory is gone */
        result = text_copy(path);
    } else if (links_left > 0 && readlink(path, link, PATH_MAX - 1) > 0) {
        step = link[0] == '/' ? text_copy(link) : text_format("%s/%s", parent, link);
        result = canonical(step, links_left - 1);
    } else {
        char *scratch = text_copy(path);

        step = canonical(parent, links_left);
        result = join(step, basename(scratch));
        free(scratch);
    }
    free(step);
    free(link);
    free(parent);
    return result;
}

char *path_canonical(const char *path)
{
    return canonical(path, MOST_LINKS);
}

char *path_existing_parent(const char *path)
{
    char *parent = path_parent(path);

    if (access(parent, F_OK) == 0 || strcmp(parent, path) == 0)
        return parent;

    char *above = path_existing_parent(parent);
    free(parent);
    return above;
}

bool path_make_parents(const char *path, struct error *err)
{
    char *parent = path_parent(path);
    bool ok = access(parent, F_OK) == 0 || strcmp(parent, path) == 0;

    if (!ok && path_make_parents(parent, err))
        ok = mkdir(parent, 0777) == 0 || errno == EEXIST ||
             error_system(err, errno, "cannot create the directory %s", parent);
    free(parent);
    return ok;
}

static int sync_folder(const char *path, int file_fd)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* A folder that may not be read can be reached only with its whole file system. */
    if (fd < 0)
        return syncfs(file_fd) == 0 ? 0 : errno;

    int errnum = fsync(fd) == 0 || errno == EINVAL ? 0 : errno;

    close(fd);
    return errnum;
}

bool path_sync_folders(const char *path, int fd, struct error *err)
{
    char *folder = path_parent(path), *above = path_parent(folder);
    int errnum = sync_folder(folder, fd);
    struct stat own, outer;
    bool synced = errnum == 0 || error_system(err, errnum, "cannot flush the directory %s", folder);

    if (synced && stat(folder, &own) == 0 && stat(above, &outer) == 0 &&
        own.st_dev == outer.st_dev && own.st_ino != outer.st_ino)
        synced = path_sync_folders(folder, fd, err);
    free(above);
    free(folder);
    return synced;
}
