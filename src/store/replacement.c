#include "store/replacement.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/rng.h"
#include "guard/usage.h"
#include "store/occupant.h"
#include "target/locks.h"

#define TEMPORARY_START ".diskspd-"
#define TEMPORARY_END ".tmp"

enum { MOST_LINKS = 40, TEMPORARY_DIGITS = 16, NUMBER_ROOM = 11 };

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

static char *folder_of(const char *path)
{
    return text_format("%.*s.", folder_length(path), path);
}

/* Not path_canonical, which would step out of a missing folder with ".." and so reach a file that
 * the guards did not see under this name. */
char *replacement_resolve(const char *path)
{
    char *name = follow_links(path);
    char *folder = folder_of(name);
    char *real_folder = realpath(folder, NULL);
    char *resolved = real_folder ? text_format("%s/%s", real_folder, name + folder_length(name))
                                 : text_copy(name);

    free(real_folder);
    free(folder);
    free(name);
    return resolved;
}

int replacement_standard_fd(const char *path)
{
    struct stat file;
    struct stat open_file;

    if (stat(path, &file) != 0)
        return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &open_file) == 0 && open_file.st_dev == file.st_dev &&
            open_file.st_ino == file.st_ino && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return fd;
    return -1;
}

bool replacement_is_stream(const char *path)
{
    struct stat file;

    /* /dev/stdout may lead to a regular file, which the shell holds open, or to a socket. */
    return stat(path, &file) == 0 &&
           (S_ISCHR(file.st_mode) || S_ISFIFO(file.st_mode) ||
            (!S_ISBLK(file.st_mode) && replacement_standard_fd(path) >= 0));
}

/* Leaves room for a number after it. */
static char *aside_path(const char *path, const char *ending)
{
    char *name = follow_links(path);
    int longest = folder_length(name) + NAME_MAX - NUMBER_ROOM - (int)strlen(ending);
    char *aside = text_format("%.*s%s", longest, name, ending);

    free(name);
    return aside;
}

char *replacement_unfinished_path(const char *path)
{
    return aside_path(path, ".unfinished");
}

char *replacement_previous_path(const char *path)
{
    return aside_path(path, ".diskspd-previous");
}

/* `path` if nothing has that name, or else the first of path.1, path.2, ... that is free. */
static char *vacant_name(const char *path)
{
    struct stat ignored;
    char *name = text_copy(path);

    for (unsigned number = 1; lstat(name, &ignored) == 0; number++) {
        free(name);
        name = text_format("%s.%u", path, number);
    }
    return name;
}

static bool move(const char *from, const char *to, struct error *err)
{
    return rename(from, to) == 0 || error_system(err, errno, "cannot rename %s to %s", from, to);
}

/* The latest always gets the same name, so an earlier one makes way in its turn. */
static bool move_unfinished(const struct destination *destination, struct error *err)
{
    char *aside = replacement_unfinished_path(destination->name);
    char *vacant = vacant_name(aside);
    bool moved = (strcmp(vacant, aside) == 0 || move(aside, vacant, err)) &&
                 move(destination->path, aside, err);

    if (moved && destination->continued)
        notice_info("the earlier try at the unfinished run is kept in %s", aside);
    else if (moved)
        notice_warning(
            "%s held an unfinished batch, now kept as %s; --resume would have continued it",
            destination->name, aside);
    free(vacant);
    free(aside);
    return moved;
}

/* Says where the user's file goes, and gives that name. */
static char *announce_move(const struct destination *destination)
{
    char *wanted = aside_path(destination->name, ".kept");
    char *aside = vacant_name(wanted);

    notice_warning("%s holds something other than one report of diskspd, so it is moved to %s "
                   "before the report is written",
                   destination->name, aside);
    free(wanted);
    return aside;
}

static bool move_foreign(const struct destination *destination, struct error *err)
{
    char *aside = announce_move(destination);
    bool moved = move(destination->path, aside, err);

    free(aside);
    return moved;
}

/* Whether the file, if there is one, is a regular file that nothing depends on. */
static bool is_free(const char *name, struct error *err)
{
    struct stat file;

    if (stat(name, &file) != 0)
        return errno == ENOENT || error_system(err, errno, "cannot write %s", name);
    if (S_ISDIR(file.st_mode))
        return error_system(err, EISDIR, "cannot write %s", name);
    if (!S_ISREG(file.st_mode))
        return error_set(err, "cannot write %s: a report goes to a file, not to a device", name);

    char *use = usage_of_file(name);

    if (!use)
        return true;
    error_note(err, STATUS_FAILED, "cannot write %s, which is in use: it %s", name, use);
    free(use);
    return false;
}

/* For a name that diskspd has chosen, and that the user may have taken all the same. */
static bool clear_name(const char *name, struct error *err)
{
    enum occupant occupant = occupant_of(name);

    return is_free(name, err) &&
           (occupant == OCCUPANT_NONE || occupant == OCCUPANT_REPORT ||
            move_foreign(&(struct destination){ .name = name, .path = (char *)name }, err));
}

/* Asked again at the last moment, since hours may have passed since the claim. */
static bool make_way(const struct destination *destination, const char *keep_as, struct error *err)
{
    if (!is_free(destination->name, err))
        return false;
    switch (occupant_of(destination->path)) {
    case OCCUPANT_REPORT:
        return !keep_as || (clear_name(keep_as, err) && move(destination->path, keep_as, err));
    case OCCUPANT_UNFINISHED:
        return (destination->continued && !keep_as) || move_unfinished(destination, err);
    case OCCUPANT_FOREIGN:
        return move_foreign(destination, err);
    default:
        return true;
    }
}

/* The file may not exist yet, and is replaced by another, so the lock is on a byte of its folder
 * that its name selects. A folder takes only shared ones, so look for another's first. */
static bool lock_name(const struct destination *destination, struct error *err)
{
    const char *name = destination->path + folder_length(destination->path);
    struct flock lock = { .l_type = F_RDLCK,
                          .l_whence = SEEK_SET,
                          .l_start = (off_t)(XXH3_64bits(name, strlen(name)) >> 2),
                          .l_len = 1 };
    struct flock other = lock;

    other.l_type = F_WRLCK;
    /* Of two batches that start together, one goes first and wins. */
    for (int tries = 0; tries < 50 && flock(destination->folder_fd, LOCK_EX | LOCK_NB) != 0 &&
                        errno == EWOULDBLOCK;
         tries++)
        usleep(2000);

    bool taken = fcntl(destination->folder_fd, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;

    if (!taken)
        fcntl(destination->folder_fd, F_OFD_SETLK, &lock);
    flock(destination->folder_fd, LOCK_UN);
    return !taken ||
           error_set(
               err, "cannot write %s, which is in use: another diskspd is writing its report there",
               destination->name);
}

/* The kernel grants O_NOATIME to the same users as it lets rename a file in a sticky directory. */
static bool acts_as_owner(const char *path)
{
    int fd = open(path, O_RDONLY | O_NOATIME | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return errno != EPERM;
    close(fd);
    return true;
}

/* Why no other file can take this one's name, or NULL. */
static const char *obstacle_to_renaming(const char *path, const char *folder)
{
    struct statx file;
    struct statx parent;

    if (statx(AT_FDCWD, path, 0, STATX_TYPE, &file) != 0 || !S_ISREG(file.stx_mode) ||
        statx(AT_FDCWD, folder, 0, STATX_UID | STATX_MODE, &parent) != 0)
        return NULL;
    if (file.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        return "it is a mount point";
    if ((parent.stx_mode & S_ISVTX) && geteuid() != parent.stx_uid && !acts_as_owner(path))
        return "it is another user's, in a sticky directory";
    if (access(folder, W_OK) != 0 || (parent.stx_attributes & STATX_ATTR_APPEND))
        return "its directory cannot be changed";
    return NULL;
}

static bool claim_in_place(struct destination *destination, const char *obstacle, struct error *err)
{
    enum occupant occupant = occupant_of(destination->path);

    destination->in_place_fd = open(destination->path, O_RDWR | O_CLOEXEC);
    if (destination->in_place_fd < 0)
        return error_system(err, errno, "cannot write %s", destination->name);
    locks_mark_in_use(destination->in_place_fd, false);
    if (destination->continued)
        return true;
    if (occupant == OCCUPANT_FOREIGN)
        return error_set(err,
                         "cannot write %s: it holds something other than one report of diskspd, "
                         "and cannot be moved aside "
                         "because %s. Empty it, or name another file",
                         destination->name, obstacle);
    if (occupant == OCCUPANT_UNFINISHED && occupant_has_finished_run(destination->path))
        return error_set(err,
                         "cannot write %s: it holds an unfinished batch, and cannot be moved aside "
                         "because %s. Add --resume, empty it, or name another file",
                         destination->name, obstacle);
    return true;
}

/* Renaming would also replace a file that is read-only, append-only or a running program. */
static bool may_be_written(const struct destination *destination, struct error *err)
{
    int fd = open(destination->path, O_WRONLY | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT || error_system(err, errno, "cannot write %s", destination->name);
    close(fd);
    return true;
}

/* A full file system may still make an empty file. */
static bool has_room(const struct destination *destination, struct error *err)
{
    struct replacement replacement;

    if (!replacement_begin(&replacement, destination, err))
        return false;

    bool written = write(replacement.fd, "\n", 1) == 1 ||
                   error_system(err, errno, "cannot write %s", destination->name);

    /* Only an append-only directory lets a file in and not out. */
    if (written && replacement.temporary && unlink(replacement.temporary) != 0)
        written = error_system(err, errno, "cannot write %s", destination->name);
    replacement_abandon(&replacement);
    return written;
}

bool destination_claim(struct destination *destination, const char *name, bool continued,
                       struct error *err)
{
    *destination = (struct destination){
        .name = name, .path = replacement_resolve(name), .in_place_fd = -1, .continued = continued
    };

    char *folder = folder_of(destination->path);
    const char *obstacle = obstacle_to_renaming(destination->path, folder);

    destination->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    if (!lock_name(destination, err) || !is_free(name, err) || !may_be_written(destination, err))
        return false;
    if (obstacle)
        return claim_in_place(destination, obstacle, err);
    /* A batch that is continued may need no more room than it has. */
    return (continued && occupant_of(destination->path) != OCCUPANT_NONE) ||
           has_room(destination, err);
}

void destination_release(struct destination *destination)
{
    if (destination->in_place_fd >= 0)
        close(destination->in_place_fd);
    if (destination->folder_fd >= 0)
        close(destination->folder_fd);
    free(destination->path);
    *destination = (struct destination){ .folder_fd = -1, .in_place_fd = -1 };
}

static bool is_temporary(const char *name)
{
    size_t start = strlen(TEMPORARY_START);

    return strncmp(name, TEMPORARY_START, start) == 0 &&
           strspn(name + start, "0123456789abcdef") == TEMPORARY_DIGITS &&
           strcmp(name + start + TEMPORARY_DIGITS, TEMPORARY_END) == 0;
}

/* A temporary file is locked for as long as its writer lives. */
static void remove_if_abandoned(int folder_fd, const char *name)
{
    struct stat file;

    if (fstatat(folder_fd, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(file.st_mode))
        return;

    int fd = openat(folder_fd, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0)
        return;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        unlinkat(folder_fd, name, 0);
    close(fd);
}

static void remove_abandoned(const struct destination *destination)
{
    char *path = folder_of(destination->path);
    DIR *folder = opendir(path);

    free(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_temporary(entry->d_name))
            remove_if_abandoned(dirfd(folder), entry->d_name);
    closedir(folder);
}

void destination_prepare(const struct destination *destination)
{
    remove_abandoned(destination);
    if (!destination->continued && occupant_of(destination->path) == OCCUPANT_FOREIGN)
        free(announce_move(destination));
}

/* Gives a locked file, or -1. */
static int create_temporary(const char *path, mode_t mode)
{
    for (;;) {
        int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        struct stat file;

        /* Until it is locked, another batch may take it for abandoned. */
        if (fd < 0 || !locks_mark_in_use(fd, true) || stat(path, &file) == 0 || errno != ENOENT)
            return fd;
        close(fd);
    }
}

static char *temporary_path(const struct destination *destination)
{
    return text_format("%.*s" TEMPORARY_START "%0*" PRIx64 TEMPORARY_END,
                       folder_length(destination->path), destination->path, TEMPORARY_DIGITS,
                       rng_fresh_seed());
}

bool replacement_begin(struct replacement *replacement, const struct destination *destination,
                       struct error *err)
{
    struct stat old;
    bool exists = stat(destination->path, &old) == 0;

    *replacement = (struct replacement){ .destination = destination };
    if (destination->in_place_fd >= 0) {
        lseek(destination->in_place_fd, 0, SEEK_SET);
        replacement->fd = fcntl(destination->in_place_fd, F_DUPFD_CLOEXEC, 0);
    } else {
        replacement->temporary = temporary_path(destination);
        replacement->fd = create_temporary(replacement->temporary, exists ? 0600 : 0666);
    }
    if (replacement->fd < 0) {
        error_note_system(err, errno, "cannot write %s", destination->name);
        free(replacement->temporary);
        return false;
    }
    /* Some file systems have no permissions to keep. */
    if (exists && replacement->temporary)
        fchmod(replacement->fd, old.st_mode & 0777);
    return true;
}

/* Whether the folder's names would now survive a power cut, as far as its file system tells. */
static bool sync_folder(const struct destination *destination)
{
    return destination->folder_fd >= 0 && (fsync(destination->folder_fd) == 0 || errno == EINVAL);
}

static int open_locked(const char *path)
{
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

    if (fd >= 0)
        locks_mark_in_use(fd, false);
    return fd;
}

/* A link and a rename, since NFS has no RENAME_EXCHANGE. */
bool replacement_exchange(struct replacement *replacement, int *named_fd, struct error *err)
{
    const struct destination *destination = replacement->destination;
    char *second_name = temporary_path(destination);
    bool was_open = *named_fd >= 0;
    bool linked = was_open && link(destination->path, second_name) == 0;
    struct stat old;

    if (was_open && fstat(*named_fd, &old) == 0)
        fchmod(replacement->fd, old.st_mode & 0777);
    /* An SMB server does not replace a file that is open. */
    if (was_open)
        close(*named_fd);

    bool renamed = rename(replacement->temporary, destination->path) == 0 ||
                   error_system(err, errno, "cannot write %s", destination->name);

    *named_fd = renamed ? replacement->fd : was_open ? open_locked(destination->path) : -1;
    if (renamed) {
        free(replacement->temporary);
        /* Until the rename is durable, a power cut would give the name back to the old file, so
         * that must not be changed. */
        replacement->fd = sync_folder(destination) && linked ? open_locked(second_name) : -1;
        replacement->temporary = replacement->fd < 0 ? NULL : text_copy(second_name);
    }
    if (linked && (!renamed || replacement->fd < 0))
        unlink(second_name);
    free(second_name);
    return renamed;
}

static bool put_in_place(const struct replacement *replacement, const char *keep_as,
                         struct error *err)
{
    const struct destination *destination = replacement->destination;
    int fd = replacement->fd;

    if ((!replacement->temporary && ftruncate(fd, lseek(fd, 0, SEEK_CUR)) != 0) ||
        (fdatasync(fd) != 0 && errno != EINVAL))
        return error_system(err, errno, "cannot write %s", destination->name);
    occupant_mark(fd);
    if (!replacement->temporary)
        return true;
    return make_way(destination, keep_as, err) &&
           (rename(replacement->temporary, destination->path) == 0 ||
            error_system(err, errno, "cannot write %s", destination->name));
}

bool replacement_commit(struct replacement *replacement, const char *keep_as, struct error *err)
{
    if (!put_in_place(replacement, keep_as, err)) {
        replacement_abandon(replacement);
        return false;
    }
    free(replacement->temporary);
    return true;
}

void replacement_abandon(struct replacement *replacement)
{
    close(replacement->fd);
    if (replacement->temporary)
        unlink(replacement->temporary);
    free(replacement->temporary);
}

static bool is_as_placed(const char *path, const struct stat *placed)
{
    struct stat file;

    return lstat(path, &file) == 0 && file.st_ino == placed->st_ino &&
           file.st_size == placed->st_size && file.st_mtim.tv_sec == placed->st_mtim.tv_sec &&
           file.st_mtim.tv_nsec == placed->st_mtim.tv_nsec;
}

bool destination_refresh(const struct destination *destination, const char *text,
                         struct stat *placed, struct error *err)
{
    struct replacement replacement;

    if (!replacement_begin(&replacement, destination, err))
        return false;

    bool done = dprintf(replacement.fd, "%s", text) >= 0 ||
                error_system(err, errno, "cannot write %s", destination->name);

    if (done)
        occupant_mark(replacement.fd);
    done = done && (is_as_placed(destination->path, placed) || make_way(destination, NULL, err)) &&
           move(replacement.temporary, destination->path, err);
    if (!done) {
        int cause = errno;

        replacement_abandon(&replacement);
        errno = cause;
        return false;
    }
    close(replacement.fd);
    free(replacement.temporary);
    lstat(destination->path, placed);
    return true;
}
