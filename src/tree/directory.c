#include "tree/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/kernel_file.h"
#include "base/memory.h"
#include "target/watchdog.h"

enum { WANTED = STATX_BASIC_STATS | STATX_MNT_ID, NAMES_PER_BEAT = 256 };

const char *entry_noun(enum entry_kind kind)
{
    static const char *const nouns[] = {
        [ENTRY_UNKNOWN] = "something that cannot be examined",
        [ENTRY_MISSING] = "missing",
        [ENTRY_FILE] = "a file",
        [ENTRY_DIRECTORY] = "a directory",
        [ENTRY_LINKED_FILE] = "a file with another hard link",
        [ENTRY_SYMBOLIC_LINK] = "a symbolic link",
        [ENTRY_MOUNT] = "a mount",
        [ENTRY_SPECIAL] = "a special file",
    };

    return nouns[kind];
}

static void close_quietly(int fd)
{
    int cause = errno;

    if (fd >= 0)
        close(fd);
    errno = cause;
}

/* Before Linux 5.8 only /proc tells a bind mount from the file system around it. */
static uint64_t mount_id_by_proc(int at, const char *name)
{
    int fd = *name ? openat(at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : at;
    char *info = fd < 0 ? NULL : kernel_text("/proc/self/fdinfo/%d", fd);
    uint64_t id = 0;

    (void)kernel_field_number(info, "mnt_id", &id);
    free(info);
    if (*name)
        close_quietly(fd);
    return id;
}

static bool examine(int at, const char *name, bool afresh, struct statx *facts)
{
    int flags = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | (*name ? 0 : AT_EMPTY_PATH) |
                (afresh ? AT_STATX_FORCE_SYNC : 0);

    if (statx(at, name, flags, WANTED, facts) != 0)
        return false;
    if (!(facts->stx_mask & STATX_MNT_ID))
        facts->stx_mnt_id = mount_id_by_proc(at, name);
    return true;
}

static uint64_t device_of(const struct statx *facts)
{
    return makedev(facts->stx_dev_major, facts->stx_dev_minor);
}

static enum entry_kind kind_of(const struct directory *parent, const struct statx *facts)
{
    if (facts->stx_mnt_id != parent->mount_id || facts->stx_attributes & STATX_ATTR_AUTOMOUNT)
        return ENTRY_MOUNT;
    /* A btrfs subvolume has a device number of its own. So may any file of an overlay. */
    if (S_ISDIR(facts->stx_mode))
        return device_of(facts) == parent->dev ? ENTRY_DIRECTORY : ENTRY_MOUNT;
    if (S_ISREG(facts->stx_mode))
        return facts->stx_nlink > 1 ? ENTRY_LINKED_FILE : ENTRY_FILE;
    return S_ISLNK(facts->stx_mode) ? ENTRY_SYMBOLIC_LINK : ENTRY_SPECIAL;
}

struct entry_facts directory_examine(const struct directory *directory, const char *name,
                                     bool afresh)
{
    struct statx facts;

    if (!examine(directory->fd, name, afresh, &facts))
        return (struct entry_facts){ .kind = errno == ENOENT ? ENTRY_MISSING : ENTRY_UNKNOWN };
    return (struct entry_facts){ .kind = kind_of(directory, &facts),
                                 .mode = facts.stx_mode & ALLPERMS,
                                 .owner = facts.stx_uid,
                                 .ino = facts.stx_ino,
                                 .size_bytes = facts.stx_size,
                                 .used_bytes = facts.stx_blocks * 512,
                                 .modified = { facts.stx_mtime.tv_sec, facts.stx_mtime.tv_nsec } };
}

static bool open_at(int at, const char *name, int flags, struct directory *out)
{
    int fd = openat(at, name, flags | O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct statx facts;

    *out = DIRECTORY_CLOSED;
    if (fd < 0 || !examine(fd, "", true, &facts)) {
        close_quietly(fd);
        return false;
    }
    *out = (struct directory){ fd, facts.stx_mnt_id, device_of(&facts), facts.stx_ino };
    return true;
}

bool directory_open(const char *path, struct directory *out)
{
    return open_at(AT_FDCWD, path, 0, out);
}

/* Sets errno for an entry that is not what was wanted. */
static bool refuse(enum entry_kind kind, int otherwise)
{
    if (kind == ENTRY_MOUNT)
        errno = EXDEV;
    else if (kind == ENTRY_SYMBOLIC_LINK)
        errno = ELOOP;
    else if (kind != ENTRY_UNKNOWN && kind != ENTRY_MISSING)
        errno = otherwise;
    return false;
}

/* It looks before opening, which would set off an automount, and after, in case of a swap. */
bool directory_enter(const struct directory *parent, const char *name, struct directory *out)
{
    enum entry_kind kind = directory_examine(parent, name, false).kind;

    *out = DIRECTORY_CLOSED;
    if (kind != ENTRY_DIRECTORY)
        return refuse(kind, ENOTDIR);
    if (!open_at(parent->fd, name, O_NOFOLLOW, out))
        return false;
    if (out->mount_id == parent->mount_id && out->dev == parent->dev)
        return true;
    directory_close(out);
    return refuse(ENTRY_MOUNT, 0);
}

bool directory_descend(const struct directory *from, const char *relative, struct directory *out)
{
    char *steps = text_copy(relative), *rest = steps;

    *out = *from;
    out->fd = fcntl(from->fd, F_DUPFD_CLOEXEC, 0);
    for (char *name; out->fd >= 0 && (name = strsep(&rest, "/"));) {
        struct directory parent = *out;

        if (!*name)
            continue;
        (void)directory_enter(&parent, name, out);
        directory_close(&parent);
    }

    int cause = errno;
    free(steps);
    errno = cause;
    return out->fd >= 0;
}

static bool may_open(enum entry_kind kind, int flags)
{
    if (kind == ENTRY_LINKED_FILE)
        return (flags & O_ACCMODE) == O_RDONLY || refuse(kind, EMLINK);
    return kind == ENTRY_FILE || refuse(kind, ENXIO);
}

int directory_open_file(const struct directory *directory, const char *name, int flags)
{
    struct statx facts;

    if (!may_open(directory_examine(directory, name, false).kind, flags))
        return -1;

    int fd = openat(directory->fd, name, flags | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0 && examine(fd, "", false, &facts) && may_open(kind_of(directory, &facts), flags))
        return fd;
    close_quietly(fd);
    return -1;
}

int directory_reopen(const struct directory *directory)
{
    int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int fd = openat(directory->fd, ".", flags | O_NOATIME);

    /* Only the owner may leave the time of access alone. */
    return fd < 0 && errno == EPERM ? openat(directory->fd, ".", flags) : fd;
}

bool directory_list(const struct directory *directory,
                    bool (*take)(void *context, const char *name, unsigned char type),
                    void *context)
{
    int fd = directory_reopen(directory), cause = 0;
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);

    if (!stream) {
        close_quietly(fd);
        return false;
    }
    for (uint64_t count = 1;; count++) {
        errno = 0;

        const struct dirent *entry = readdir(stream);
        if (!entry) {
            cause = errno;
            break;
        }
        if (count % NAMES_PER_BEAT == 0)
            watchdog_beat();
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            !take(context, entry->d_name, entry->d_type))
            break;
    }
    closedir(stream);
    errno = cause;
    return cause == 0;
}

static bool note_any(void *context, const char *name, unsigned char type)
{
    (void)name, (void)type;
    *(bool *)context = true;
    return false;
}

bool directory_is_empty(const struct directory *parent, const char *name)
{
    struct directory directory;
    bool has_entry = false;
    bool listed = directory_enter(parent, name, &directory) &&
                  directory_list(&directory, note_any, &has_entry);

    directory_close(&directory);
    return listed && !has_entry;
}

void directory_close(struct directory *directory)
{
    close_quietly(directory->fd);
    directory->fd = -1;
}
