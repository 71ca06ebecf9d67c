/* Opening the targets of a run. */
#include "plan/files_table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "target/direct.h"
#include "target/filesystem.h"
#include "target/gaps.h"
#include "target/mark.h"
#include "target/path.h"

static int open_flags(const struct target_spec *target, bool writes)
{
    /* A mapping needs to read what it writes, and so does verification. */
    bool reads = target->block.write_percent < 100 || target->access.mapped || target->data.verify;

    int direct = target_is_direct(target) ? O_DIRECT : 0;

    if (!writes)
        return O_RDONLY | direct;
    return (reads ? O_RDWR : O_WRONLY) | direct |
           (target->access.write_through && !target->access.mapped ? O_DSYNC : 0);
}

static void apply_hints(int fd, const struct target_spec *target)
{
    int flags = fcntl(fd, F_GETFL), errnum = 0;

    /* A read test should write no metadata. Only a file's owner may ask for that. */
    if (flags >= 0)
        (void)fcntl(fd, F_SETFL, flags | O_NOATIME);
    if (target->access.hint_sequential)
        errnum = posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    if (target->access.hint_random && errnum == 0)
        errnum = posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    if (errnum != 0)
        watchdog_warning("the cache hint (-f) has no effect on %s", target->place.path);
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
static int claim_device(const struct target_set *files, const struct name *name, int flags,
                        struct usage *usage, struct identity *now, struct error *err)
{
    const struct identity *device = &name->item->identity;

    if (!usage_check(usage, name->path, device, err))
        return -1;

    int fd = usage_claim(name->path, flags);
    int cause = errno;

    if (fd >= 0 && identity_of_fd(fd, name->path, now, err) &&
        files_confirm(files, name->item, fd, name->path, now, err))
        return fd;
    if (fd >= 0)
        close(fd);
    else if (cause != EBUSY)
        (void)error_system(err, cause, "cannot open %s for writing", name->path);
    else if (files->rank_count > 1) /* a rank on the same host holds it for all */
        return files_open_item(files, name->item, name->path, flags, now, err);
    else
        usage_refuse_held(name->path, device, err);
    return -1;
}

static int open_descriptor(const struct target_set *files, const struct name *name, int flags,
                           struct usage *usage, struct identity *now, struct error *err)
{
    struct item *item = name->item;

    if (name->sharer > 0 && !find_shared(name->path, err))
        return -1;
    /* Only one descriptor can be exclusive; it stands for the other elements too. */
    if ((flags & O_ACCMODE) != O_RDONLY && item->identity.kind == TARGET_DEVICE &&
        item->held_in != files->opens) {
        item->held_in = files->opens;
        return claim_device(files, name, flags, usage, now, err);
    }
    return files_open_item(files, item, name->path, flags, now, err);
}

static void warn_of_copy_on_write(int fd, const char *path, const struct identity *now)
{
    if (now->kind != TARGET_FILE || !filesystem_of(fd).copy_on_write)
        watchdog_warning("NoCopyOnWrite has no effect on %s: it is not a file on btrfs", path);
    else if (!prepare_has_no_cow(fd))
        watchdog_warning("NoCopyOnWrite has no effect on %s: btrfs takes it only for an empty "
                         "file, and only a file of diskspd's own is emptied",
                         path);
}

/* If the run is killed, the mark is all that tells the next batch where its data came from. */
static void begin_writing(struct item *item, int fd, const struct target_spec *target)
{
    item->settled = item->being_written = true;
    if (item->standing != STANDING_FREE || !target->data.source_path)
        return;

    char *source = path_canonical(target->data.source_path);
    mark_renew(fd, source, target->data.source_bytes);
    free(source);
}

static bool open_target(struct target_set *files, const struct target_spec *target,
                        struct usage *usage, struct target_file *out, struct error *err)
{
    const struct name *name = files_name_of(files, target->place.path, err);
    struct demands demands = files_demands_of(target);
    struct identity now;
    uint32_t align_bytes = 0;

    if (!name)
        return false;
    watchdog_attend(name->path, name->item->timeout_ns);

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
    if (demands.writes)
        begin_writing(name->item, fd, target);
    if (demands.no_cow)
        warn_of_copy_on_write(fd, name->path, &now);
    apply_hints(fd, target);

    bool capped = now.kind == TARGET_FILE && target->place.file_bytes > 0;
    *out = (struct target_file){
        .owner = files,
        .fd = fd,
        .path = name->path,
        .size_bytes = now.size_bytes,
        .usable_bytes = capped ? min_u64(now.size_bytes, target->place.file_bytes) : now.size_bytes,
        .is_device = now.kind == TARGET_DEVICE,
        .sharer = name->sharer,
        .sharers = name->sharers,
        .direct_align_bytes = align_bytes,
        .dev = now.dev,
        .ino = now.ino,
        .preparation = name->item->preparation ? name->item->preparation : "reused",
        .preparation_ns = name->item->preparation_ns,
    };
    snprintf(out->identity, sizeof out->identity, "%s", name->item->lasting.text);
    return true;
}

/* A change of size is not the run's doing, so then the content has to speak for itself. */
static void close_target(const struct target_set *files, const struct target_spec *target,
                         struct target_file *file, struct error *err)
{
    const struct name *name = files_name_of(files, target->place.path, err);
    struct item *item = name->item;
    struct identity now;

    watchdog_attend(name->path, item->timeout_ns);

    bool ours = files_demands_of(target).writes && !file->is_device &&
                identity_of_fd(file->fd, name->path, &now, err) &&
                now.size_bytes == file->size_bytes;
    if (ours && item->standing == STANDING_FREE)
        mark_renew(file->fd, NULL, 0);
    close(file->fd);
    file->fd = -1;
    if (ours)
        files_settle(item, name->path);
    item->being_written = false;
    item->preparation = NULL;
    item->preparation_ns = 0;
}

struct opening {
    struct target_set *files;
    struct target_file *opened;
    size_t count;
};

static bool close_all(void *context, struct error *err)
{
    const struct opening *opening = context;

    for (size_t i = 0; i < opening->count; i++)
        if (opening->opened[i].fd >= 0)
            close_target(opening->files, &opening->files->open_span->targets[i],
                         &opening->opened[i], err);
    return true;
}

static bool open_all(void *context, struct error *err)
{
    struct opening *opening = context;
    const struct span_spec *span = opening->files->open_span;
    struct usage usage = { 0 };
    struct error ignored;

    while (opening->count < span->target_count &&
           open_target(opening->files, &span->targets[opening->count], &usage,
                       &opening->opened[opening->count], err))
        opening->count++;
    usage_free(&usage);
    if (opening->count == span->target_count)
        return true;
    close_all(opening, &ignored);
    return false;
}

bool target_set_open(struct target_set *files, const struct span_spec *span,
                     struct target_file *out, struct error *err)
{
    files->opens++;
    files->open_span = span;
    return files_watched(files, open_all, &(struct opening){ files, out, 0 }, NULL, err);
}

void target_set_close(struct target_set *files, struct target_file *opened, size_t count)
{
    struct error err;

    if (!files_watched(files, close_all, &(struct opening){ files, opened, count }, NULL, &err) &&
        err.status != STATUS_SIGNAL)
        watchdog_warning("%s", err.text);
}

/* One question about an open target. */
struct query {
    const struct target_file *file;
    const struct target_spec *target;
    struct byte_range range;
    double share;
    int fd;
};

static void ask(bool (*work)(void *context, struct error *err), struct query *query)
{
    struct error ignored; /* files->stuck keeps it */

    (void)files_watched(query->file->owner, work, query, NULL, &ignored);
}

static void attend(const struct target_file *file)
{
    watchdog_attend(file->path, file->owner->open_span->io_timeout_ns);
}

static bool measure_gaps(void *context, struct error *err)
{
    struct query *query = context;

    (void)err;
    attend(query->file);

    struct gaps gaps = gaps_find(query->file->fd, query->range.start, query->range.end);
    if (gaps.evidence != GAPS_UNKNOWN)
        query->share = (double)gaps.bytes / (double)(query->range.end - query->range.start);
    gaps_free(&gaps);
    return true;
}

double target_file_unwritten_share(const struct target_file *file, uint64_t start, uint64_t bytes)
{
    struct query query = { .file = file,
                           .range = { start, min_u64(add_capped(start, bytes), file->size_bytes) },
                           .share = -1 };

    if (!file->is_device && start < query.range.end)
        ask(measure_gaps, &query);
    return query.share;
}

static bool reopen(void *context, struct error *err)
{
    struct query *query = context;
    int flags = fcntl(query->file->fd, F_GETFL);

    (void)err;
    attend(query->file);
    /* Through the descriptor, not the path: it must be the very file that passed the guards. */
    query->fd = flags < 0 ? -1 : direct_reopen(query->file->fd, flags);
    if (query->fd >= 0)
        apply_hints(query->fd, query->target);
    return true;
}

int target_file_reopen(const struct target_file *file, const struct target_spec *target)
{
    struct query query = { .file = file, .target = target, .fd = -1 };

    ask(reopen, &query);
    return query.fd;
}
