/* Opening the targets of a run. */
#include "plan/files_table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/notice.h"
#include "target/gaps.h"
#include "target/path.h"

static int open_flags(const struct target_spec *target, bool writes)
{
    /* A mapping needs to read what it writes, and so does verification. */
    bool reads = target->write_percent < 100 || target->mapped || target->verify;

    if (!writes)
        return O_RDONLY;
    return (reads ? O_RDWR : O_WRONLY) | (target->write_through && !target->mapped ? O_DSYNC : 0);
}

static void apply_hints(int fd, const struct target_spec *target)
{
    int flags = fcntl(fd, F_GETFL), errnum = 0;

    /* A read test should write no metadata. Only a file's owner may ask for that. */
    if (flags >= 0)
        (void)fcntl(fd, F_SETFL, flags | O_NOATIME);
    if (target->hint_sequential)
        errnum = posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    if (target->hint_random && errnum == 0)
        errnum = posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    if (errnum != 0)
        notice_warning("the cache hint (-f) has no effect on %s", target->path);
}

/* An NFS client remembers that a name was missing until its directory is opened again. */
static bool find_shared(const char *path, struct error *err)
{
    if (access(path, F_OK) == 0)
        return true;

    char *parent = path_parent(path);
    DIR *directory = opendir(parent);

    free(parent);
    if (directory)
        closedir(directory);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return true;
    return error_set(
        err,
        "%s, which another rank prepares, does not exist on this host. Put it on shared "
        "storage, or give each rank its own file with {rank} in the path",
        path);
}

/* While we hold a device, nothing can mount it or build on it. */
static int claim_device(const struct files *files, const struct name *name, int flags,
                        struct usage *usage, struct identity *now, struct error *err)
{
    const struct identity *device = &name->item->identity;

    if (!usage_check(usage, name->path, device, err))
        return -1;

    int fd = usage_claim(name->path, flags);
    int cause = errno;

    if (fd >= 0 && identity_of_fd(fd, name->path, now, err))
        return fd;
    if (fd >= 0)
        close(fd);
    else if (cause != EBUSY)
        (void)error_system(err, cause, "cannot open %s for writing", name->path);
    else if (files->rank_count > 1) /* a rank on the same host holds it for all */
        return files_open_checked(name->path, flags, now, err);
    else
        usage_refuse_held(name->path, device, err);
    return -1;
}

static int open_descriptor(const struct files *files, const struct name *name, int flags,
                           struct usage *usage, struct identity *now, struct error *err)
{
    struct item *item = name->item;

    if (name->sharer > 0 && !find_shared(name->path, err))
        return -1;
    /* Only one descriptor can be exclusive; it stands for the other elements too. */
    if (flags != O_RDONLY && item->identity.kind == TARGET_DEVICE &&
        item->held_in != files->opens) {
        item->held_in = files->opens;
        return claim_device(files, name, flags, usage, now, err);
    }
    return files_open_checked(name->path, flags, now, err);
}

static bool open_target(const struct files *files, const struct target_spec *target,
                        struct usage *usage, struct target_file *out, struct error *err)
{
    const struct name *name = files_name_of(files, target->path, err);
    struct demands demands = files_demands_of(target);
    struct identity now;
    uint32_t align_bytes = 0;

    if (!name)
        return false;

    int fd = open_descriptor(files, name, open_flags(target, demands.writes), usage, &now, err);
    if (fd < 0)
        return false;
    if ((demands.writes &&
         !files_admit(files, name->item, name->path, &now, "write to", usage, err)) ||
        !files_check_access(fd, name->path, &now, &demands, &align_bytes, err) ||
        (now.size_bytes == 0 && !error_set(err, "%s has size 0", name->path))) {
        close(fd);
        return false;
    }
    name->item->settled |= demands.writes;
    apply_hints(fd, target);

    bool capped = now.kind == TARGET_FILE && target->file_bytes > 0;
    *out = (struct target_file){
        .fd = fd,
        .path = name->path,
        .size_bytes = now.size_bytes,
        .usable_bytes = capped ? min_u64(now.size_bytes, target->file_bytes) : now.size_bytes,
        .is_device = now.kind == TARGET_DEVICE,
        .sharer = name->sharer,
        .sharers = name->sharers,
        .direct_align_bytes = align_bytes,
        .dev = now.dev,
        .ino = now.ino,
        .preparation = name->item->preparation ? name->item->preparation : "reused",
        .preparation_ns = name->item->preparation_ns,
    };
    snprintf(out->identity, sizeof out->identity, "%s", volume_lasting_name(name->path, &now).text);
    return true;
}

bool files_open(struct files *files, const struct span_spec *span, struct target_file *out,
                struct error *err)
{
    struct usage usage = { 0 };
    size_t count = 0;

    files->opens++;
    while (count < span->target_count &&
           open_target(files, &span->targets[count], &usage, &out[count], err))
        count++;
    usage_free(&usage);
    for (size_t i = 0; i < count; i++) {
        struct item *item = files_name_of(files, span->targets[i].path, err)->item;

        item->preparation = NULL;
        item->preparation_ns = 0;
    }
    if (count == span->target_count)
        return true;
    files_close(files, out, count);
    return false;
}

void files_close(struct files *files, struct target_file *opened, size_t count)
{
    (void)files; /* the descriptors are all that is held */
    for (size_t i = 0; i < count; i++) {
        if (opened[i].fd >= 0)
            close(opened[i].fd);
        opened[i].fd = -1;
    }
}

double files_unwritten_share(const struct target_file *file, uint64_t start, uint64_t bytes)
{
    uint64_t end = min_u64(add_capped(start, bytes), file->size_bytes);

    if (file->is_device || start >= end)
        return -1;

    struct gaps gaps = gaps_find(file->fd, start, end);
    double share = gaps.evidence == GAPS_UNKNOWN ? -1 : (double)gaps.bytes / (double)(end - start);

    gaps_free(&gaps);
    return share;
}

int files_reopen(const struct target_file *file, const struct target_spec *target)
{
    char link[32];
    int flags = fcntl(file->fd, F_GETFL);

    /* Through the descriptor, not the path: it must be the very file that passed the guards. */
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->fd);

    int fd = flags < 0 ? -1 : open(link, flags | O_CLOEXEC);
    if (fd >= 0)
        apply_hints(fd, target);
    return fd;
}
