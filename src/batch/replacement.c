#include "batch/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/rng.h"

enum { MOST_LINKS = 40 };

/* Up to and including the last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (int)(slash - path) + 1 : 0;
}

/* The name at the end of a chain of symbolic links, whether or not a file has it. */
static char *follow_links(const char *path)
{
    char *name = text_copy(path);
    char link[PATH_MAX];
    ssize_t length;

    for (int i = 0; i < MOST_LINKS && (length = readlink(name, link, sizeof link)) > 0; i++) {
        char *next = text_format("%.*s%.*s", link[0] == '/' ? 0 : folder_length(name), name,
                                 (int)length, link);

        free(name);
        name = next;
    }
    return name;
}

/* Not path_canonical, which would step out of a missing folder with ".." and so reach a file that
 * the guards did not see under this name. */
static char *in_real_folder(const char *path)
{
    char *folder = text_format("%.*s.", folder_length(path), path);
    char *real_folder = realpath(folder, NULL);
    char *resolved = real_folder ? text_format("%s/%s", real_folder, path + folder_length(path))
                                 : text_copy(path);

    free(real_folder);
    free(folder);
    return resolved;
}

char *replacement_resolve(const char *path)
{
    char *name = follow_links(path);
    char *resolved = in_real_folder(name);

    free(name);
    return resolved;
}

static bool is_open_as(int fd, const struct stat *file)
{
    struct stat open_file;

    return fstat(fd, &open_file) == 0 && open_file.st_dev == file->st_dev &&
           open_file.st_ino == file->st_ino;
}

bool replacement_is_stream(const char *path)
{
    struct stat file;

    /* /dev/stdout may lead to a regular file, which the shell holds open. */
    return stat(path, &file) == 0 &&
           (S_ISCHR(file.st_mode) || S_ISFIFO(file.st_mode) ||
            (S_ISREG(file.st_mode) &&
             (is_open_as(STDOUT_FILENO, &file) || is_open_as(STDERR_FILENO, &file))));
}

static bool may_replace(const char *path, const struct stat *file, struct error *err)
{
    if (S_ISDIR(file->st_mode))
        return error_system(err, EISDIR, "cannot write %s", path);
    if (!S_ISREG(file->st_mode))
        return error_set(err, "cannot write %s: a report goes to a file, not to a device", path);
    return access(path, W_OK) == 0 || error_system(err, errno, "cannot write %s", path);
}

static void release(struct replacement *replacement)
{
    free(replacement->path);
    free(replacement->temporary);
    replacement->path = replacement->temporary = NULL;
}

bool replacement_begin(struct replacement *replacement, const char *path, struct error *err)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    if (!exists && errno != ENOENT)
        return error_system(err, errno, "cannot write %s", path);
    if (exists && !may_replace(path, &old, err))
        return false;

    char *resolved = replacement_resolve(path);
    char *temporary = text_format("%.*s.diskspd-%016" PRIx64 ".tmp", folder_length(resolved),
                                  resolved, rng_fresh_seed());
    int fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);

    *replacement = (struct replacement){ fd, path, resolved, temporary };
    if (fd < 0) {
        error_record_system(err, errno, "cannot write %s", path);
        release(replacement);
        return false;
    }
    /* Some file systems have no permissions to keep. */
    if (exists)
        fchmod(fd, old.st_mode & 0777);
    return true;
}

bool replacement_commit(struct replacement *replacement, struct error *err)
{
    if ((fdatasync(replacement->fd) != 0 && errno != EINVAL) ||
        rename(replacement->temporary, replacement->path) != 0) {
        error_record_system(err, errno, "cannot write %s", replacement->name);
        replacement_abandon(replacement);
        return false;
    }
    release(replacement);
    return true;
}

void replacement_abandon(struct replacement *replacement)
{
    close(replacement->fd);
    unlink(replacement->temporary);
    release(replacement);
}

bool replacement_probe(const char *path, struct error *err)
{
    struct replacement replacement;

    if (replacement_is_stream(path))
        return access(path, W_OK) == 0 || error_system(err, errno, "cannot write %s", path);
    if (!replacement_begin(&replacement, path, err))
        return false;

    /* A full file system may still make an empty file. */
    bool has_room =
        write(replacement.fd, "\n", 1) == 1 || error_system(err, errno, "cannot write %s", path);

    replacement_abandon(&replacement);
    return has_room;
}
