#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "trace/reader.h"

static bool may_replace(const char *path, const struct stat *status, struct error *err)
{
    if (!S_ISREG(status->st_mode))
        return error_input(err, "--out: %s is %s. Name a new file", path,
                           S_ISLNK(status->st_mode)   ? "a symbolic link"
                           : S_ISDIR(status->st_mode) ? "a directory"
                                                      : "not a regular file");

    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return error_system(err, errno, "cannot tell what %s holds", path);
    if (flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(fd);
        return error_set(err, "--out: %s is in use, perhaps by another recorder", path);
    }

    struct trace_reader *reader = trace_open_fd(fd, path, err);
    bool is_ours = reader && trace_facts(reader)->format == TRACE_NATIVE;

    if (reader)
        trace_close(reader);
    return is_ours || status->st_size == 0 ||
           error_input(err,
                       "--out: %s exists and is not a trace of diskspd-record. Remove it, or name "
                       "another file",
                       path);
}

/* Whoever ran sudo will want to fit the trace without it. */
static void give_to_caller(int fd)
{
    const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

    /* Where the file system has no owners, it stays as it is. */
    if (geteuid() == 0 && user && group)
        (void)!fchown(fd, (uid_t)strtoul(user, NULL, 10), (gid_t)strtoul(group, NULL, 10));
}

bool output_create(struct output *output, const char *path, struct error *err)
{
    struct stat status;

    *output = (struct output){ .path = path };
    if (lstat(path, &status) != 0) {
        output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } else if (may_replace(path, &status, err)) {
        output->temporary = text_format("%s.XXXXXX", path);
        output->fd = mkostemp(output->temporary, O_CLOEXEC);
    } else {
        return false;
    }
    if (output->fd < 0) {
        error_note_system(err, errno, "cannot create %s", path);
        free(output->temporary);
        return false;
    }
    flock(output->fd, LOCK_EX | LOCK_NB);
    give_to_caller(output->fd);
    if (output_has_room(output, err))
        return true;
    output_discard(output);
    return false;
}

bool output_keep(struct output *output, struct error *err)
{
    if (output->temporary && rename(output->temporary, output->path) != 0) {
        error_note_system(err, errno, "cannot replace %s", output->path);
        output_discard(output);
        return false;
    }
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

void output_discard(struct output *output)
{
    unlink(output->temporary ? output->temporary : output->path);
    free(output->temporary);
    output->temporary = NULL;
}

bool output_has_room(const struct output *output, struct error *err)
{
    struct statvfs volume;

    if (fstatvfs(output->fd, &volume) != 0)
        return true;

    uint64_t tenth_bytes = volume.f_blocks * volume.f_frsize / 10;
    uint64_t spared_bytes = tenth_bytes < 64 * MIB ? tenth_bytes : 64 * MIB;

    return volume.f_bavail * volume.f_frsize >= spared_bytes ||
           error_set(err,
                     "no space for %s: its file system is nearly full, and the last %s are left "
                     "to other programs",
                     output->path, units_size(spared_bytes).text);
}
