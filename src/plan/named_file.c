#include "plan/named_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "plan/targets.h"
#include "target/direct.h"
#include "target/filesystem.h"
#include "target/path.h"
#include "target/prepare.h"
#include "target/watchdog.h"
#include "tree/cache.h"

/* ---- What the batch asks of it ---- */

/* In a directory, a target without a FileSize has the size of its file. */
static uint64_t file_bytes_of(const struct named_file *name, const struct target_spec *target)
{
    return name->file && !target->place.file_bytes ? name->file->size.bytes
                                                   : target->place.file_bytes;
}

/* Reports name the directory, not the file in its tree, which is gone when they are read. */
static const char *shown_path(const struct named_file *name)
{
    return name->file ? name->file->place->path : name->path;
}

const struct guard_request *named_file_declared(const struct named_file *name)
{
    return guard_facts(name->guarded).request;
}

static void demand_alignment(struct demands *demands, const struct target_spec *target)
{
    uint64_t start = 0;

    for (size_t i = 0; i < target->block.size_count; i++)
        demands_align(demands, target->block.sizes[i].bytes, "a Size in BlockSizes");
    if (target_replays(target))
        demands_align(demands, target->block.align_bytes, "the alignment of the trace's requests");
    demands_align(demands, target->block.block_bytes, "BlockSize (-b)");
    demands_align(demands, target->block.align_bytes,
                  target->block.random_percent > 0 ? "Random (-r)" : "StrideSize (-s)");
    demands_align(demands, target->block.base_offset, "BaseFileOffset (-B)");
    demands_align(demands, target->block.base_multiple_bytes, "the Multiple of BasePercent");
    demands_align(demands, target->block.thread_stride_bytes, "ThreadStride (-T)");
    if (target->block.distribution != DISTRIBUTION_ABSOLUTE)
        return;
    /* Ranges in bytes are used as stated, so each start is an offset of I/O. */
    for (size_t i = 0; i < target->block.range_count; i++) {
        if (target->block.ranges[i].io_percent > 0)
            demands_align(demands, start, "the start of a Distribution range (-rdabs)");
        start = add_capped(start, target->block.ranges[i].extent);
    }
}

struct guard_request named_file_request(const struct named_file *name,
                                        const struct target_spec *target)
{
    const struct place_spec *place = &target->place;
    bool stays_as_found = place->prepare == PREPARE_NONE;
    uint64_t file_bytes = stays_as_found ? 0 : file_bytes_of(name, target);

    if (place->append)
        file_bytes = add_capped(file_bytes, guard_facts(name->guarded).identity->size_bytes);

    struct guard_request request = {
        .path = name->path,
        .demands = {
            .writes = target_changes_data(target),
            .scatters = target->block.write_percent > 0 &&
                        (target->block.random_percent > 0 || !target_is_direct(target)),
            .mapped = target->access.mapped,
            .direct = target_is_direct(target),
            .remote = target->access.disable_local_cache,
            .rebuilds = target_rebuilds_file(target),
            .grows = place->prepare == PREPARE_EMPTY,
            .no_cow = place->no_copy_on_write && !stays_as_found,
            .found_bytes = stays_as_found ? place->file_bytes : 0,
            .file_bytes = file_bytes,
            .written_bytes = target->place.prepare == PREPARE_WRITTEN ? file_bytes : 0,
            .reserved_bytes = target->place.prepare != PREPARE_SPARSE ? file_bytes : 0,
        },
        .source_path = target->data.source_path,
        .source_bytes = target->data.source_bytes,
        .repeated_hex = target->data.repeated_hex,
        .prepared_here = name->sharer == 0,
        .shared = name->sharers > 1,
        .remove_after = target->place.remove_after && !name->file,
        .remove_earlier = place->remove_after && place->remove_earlier && !name->file,
        .stays_as_found = stays_as_found,
        .limits_directories = place->limits_directories,
        .new_directories = place->new_directories,
    };

    if (request.demands.direct)
        demand_alignment(&request.demands, target);
    return request;
}

void named_file_note_for_precreation(struct named_file *name, const struct target_spec *target)
{
    bool zeros = target->data.pattern == PATTERN_ZERO;

    if (target->place.prepare == PREPARE_NONE || target->place.append)
        return;
    name->some_zeros |= zeros;
    name->some_data |= !zeros;
    if (name->most_bytes == 0 && (target->place.file_bytes > 0 || !name->some_unsized)) {
        name->first_place = target->place;
        name->first_place.path = NULL;
    }
    if (target->place.file_bytes == 0) {
        name->some_unsized = true;
        return;
    }
    name->least_bytes = least_above_zero(name->least_bytes, target->place.file_bytes);
    name->most_bytes = max_u64(name->most_bytes, target->place.file_bytes);
}

uint64_t named_file_precreated_bytes(const struct named_file *name, enum precreate_mode mode)
{
    /* In a directory, a target without a FileSize has a size all the same. */
    bool is_given_size = name->file && name->some_unsized;
    uint64_t most_bytes = is_given_size ? name->file->size.bytes : name->most_bytes;
    bool constant = name->least_bytes == 0 || name->least_bytes == most_bytes;
    bool selected =
        mode == PRECREATE_MAX_SIZE || (mode == PRECREATE_CONSTANT_OR_ZERO && constant) ||
        (mode == PRECREATE_CONSTANT && constant && (is_given_size || !name->some_unsized));

    return selected && name->some_zeros != name->some_data ? most_bytes : 0;
}

bool named_file_check_room(const struct named_file *name, const struct span_spec *span,
                           const struct target_spec *target, struct error *err)
{
    const struct identity *identity = guard_facts(name->guarded).identity;
    struct target_file file = { .path = shown_path(name),
                                .usable_bytes = identity->size_bytes,
                                .sharer = name->sharer,
                                .sharers = name->sharers };

    /* Without a size of its own, a run uses as much as any other may have made of the file. */
    if (identity->kind != TARGET_DEVICE)
        file.usable_bytes =
            file_bytes_of(name, target)
                ? file_bytes_of(name, target)
                : max_u64(file.usable_bytes, named_file_declared(name)->demands.file_bytes);
    return targets_check_room(span, target, &file, err);
}

/* ---- Creating, extending, filling and rebuilding ---- */

struct preparing {
    struct fill_watch watch;
    struct guard_round *round;
};

static const char *name_of_work(const struct preparation *work, bool emptied,
                                uint64_t present_bytes)
{
    if (work->is_new)
        return "created";
    if (present_bytes > 0 && (emptied || (work->reworks && work->layout != LAYOUT_WRITTEN)))
        return "rebuilt";
    return work->size_bytes > present_bytes ? "extended" : "filled";
}

/* Takes over the descriptor. */
static bool change_file(const struct preparing *preparing, const struct named_file *name,
                        const struct target_spec *target, int fd, bool is_new, struct error *err)
{
    static const enum layout layouts[] = { [PREPARE_WRITTEN] = LAYOUT_WRITTEN,
                                           [PREPARE_ALLOCATED] = LAYOUT_ALLOCATED,
                                           [PREPARE_SPARSE] = LAYOUT_SPARSE,
                                           [PREPARE_EMPTY] = LAYOUT_EMPTY };
    const char *path = name->path;
    enum guard_permit permit = PERMIT_NOTHING;
    struct identity now;

    /* The guard comes after the lock, since another process may be at the file until then. */
    if (prepare_lock(fd, path, &preparing->watch, err) && identity_of_fd(fd, path, &now, err))
        permit =
            guard_begin_preparing(name->guarded, preparing->round, fd, path, &now, is_new, err);
    if (permit == PERMIT_NOTHING) {
        close(fd);
        return false;
    }

    uint64_t began_ns = clock_now_ns();
    enum layout layout = layouts[target->place.prepare];
    bool no_cow = target->place.no_copy_on_write;
    bool empties = (permit == PERMIT_EMPTYING || now.size_bytes == 0) &&
                   named_file_declared(name)->demands.no_cow && prepare_no_cow_differs(fd, no_cow);
    struct preparation work = {
        .size_bytes = file_bytes_of(name, target),
        .layout = layout,
        .zeros = target->data.pattern == PATTERN_ZERO,
        .reworks = layout == LAYOUT_WRITTEN
                       ? permit >= PERMIT_FILLING
                       : permit == PERMIT_EMPTYING && target_rebuilds_file(target),
        .may_be_sparse = target->place.reuse,
        .is_new = is_new,
        .renews_mark = permit >= PERMIT_FILLING,
    };

    if (work.size_bytes == 0 || empties)
        work.size_bytes = max_u64(work.size_bytes, now.size_bytes);
    if (empties && !prepare_set_no_cow(fd, path, no_cow, err)) {
        close(fd);
        return false;
    }

    bool done = prepare_file(fd, path, &work, &preparing->watch, err);
    guard_end_preparing(name->guarded, path, is_new, done);
    if (!done)
        return false;

    struct file_history *history = name->history;
    history->preparation_ns += clock_now_ns() - began_ns;
    if (!history->preparation)
        history->preparation = name_of_work(&work, empties, now.size_bytes);
    return true;
}

/* Opens the file for writing only if there is work to do. */
static bool update_file(const struct preparing *preparing, const struct named_file *name,
                        const struct target_spec *target, struct error *err)
{
    struct guard_request request = named_file_request(name, target);
    struct identity now;
    int fd = guard_open(name->guarded, name->path, O_RDONLY, &now, err);
    bool reworks = false;

    if (fd < 0)
        return false;

    bool ok = guard_may_rework(name->guarded, &request, fd, &now, &reworks, err);
    if (ok && request.demands.rebuilds && !reworks && now.size_bytes > 0)
        watchdog_warning("Prepare leaves the present bytes of %s as they are: only a file that "
                         "diskspd created is rebuilt, and only while it holds nothing else",
                         name->path);
    close(fd);
    if (!ok ||
        (!reworks && (request.demands.grows || request.demands.file_bytes <= now.size_bytes)))
        return ok;
    fd = guard_open(name->guarded, name->path, O_RDWR, &now, err);
    return fd >= 0 && change_file(preparing, name, target, fd, false, err);
}

bool named_file_prepare(const struct named_file *name, const struct target_spec *target,
                        uint64_t timeout_ns, struct guard_round *round, struct error *err)
{
    const struct preparing preparing = { { .report = watchdog_report, .timeout_ns = timeout_ns },
                                         round };
    struct identity now;

    if (name->sharer > 0 || target->place.prepare == PREPARE_NONE ||
        (file_bytes_of(name, target) == 0 && target->place.prepare == PREPARE_WRITTEN &&
         !named_file_declared(name)->demands.no_cow))
        return true;
    watchdog_attend(name->path, timeout_ns);
    if (guard_facts(name->guarded).identity->kind == TARGET_DEVICE) {
        if (target->place.append)
            return error_set(err, "%s is a device, and nothing can be appended to it", name->path);
        if (target_rebuilds_file(target))
            watchdog_warning("Prepare has no effect on the device %s", name->path);
        return true;
    }
    if ((name->file && !tree_file_confirm(name->file, err)) ||
        !identity_of_path(name->path, &now, err))
        return false;
    if (now.kind != TARGET_MISSING)
        return update_file(&preparing, name, target, err);
    if (!guard_confirm_missing(name->guarded, name->path, err))
        return false;
    if (file_bytes_of(name, target) == 0)
        return true;

    int fd = guard_create(name->guarded, name->path, err);
    if (fd < 0)
        return errno == EEXIST && update_file(&preparing, name, target, err);
    return change_file(&preparing, name, target, fd, true, err);
}

/* ---- Opening ---- */

static int open_flags(const struct target_spec *target, bool writes)
{
    /* A mapping needs to read what it writes, and so does verification. */
    bool reads = target->block.write_percent < 100 || target->access.mapped || target->data.verify;
    int direct = target_is_direct(target) ? O_DIRECT : 0;

    if (!writes)
        return O_RDONLY | direct;
    return (reads ? O_RDWR : O_WRONLY) | direct | targets_sync_flag(target);
}

bool named_file_try_hints(int fd, const struct target_spec *target)
{
    int flags = fcntl(fd, F_GETFL), errnum = 0;

    /* A read test should write no metadata. Only a file's owner may ask for that. */
    if (flags >= 0)
        (void)fcntl(fd, F_SETFL, flags | O_NOATIME);
    if (target->access.hint_sequential)
        errnum = posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    if (target->access.hint_random && errnum == 0)
        errnum = posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    return errnum == 0;
}

void named_file_apply_hints(int fd, const struct target_spec *target)
{
    if (!named_file_try_hints(fd, target))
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

static void warn_of_copy_on_write(int fd, const char *path, const struct identity *now)
{
    if (now->kind != TARGET_FILE || !filesystem_of(fd).copy_on_write)
        watchdog_warning("NoCopyOnWrite has no effect on %s: it is not a file on btrfs", path);
    else if (prepare_no_cow_differs(fd, true))
        watchdog_warning("NoCopyOnWrite has no effect on %s: btrfs takes it only for an empty "
                         "file, and only a file of diskspd's own is emptied",
                         path);
}

static bool evict(int fd, const char *path, const struct identity *now, struct error *err)
{
    if (now->kind == TARGET_FILE && filesystem_of(fd).in_memory) {
        watchdog_warning("DropCache has no effect on %s: it is in memory", path);
        return true;
    }

    int errnum = cache_evict(fd);
    return errnum == 0 || error_system(err, errnum, "cannot drop %s from the cache", path);
}

/* Through a descriptor of its own, since the target's may be direct or for writing only. */
static bool fill_cache(int target_fd, const char *path, struct byte_range range, struct error *err)
{
    int fd = direct_reopen(target_fd, O_RDONLY);
    char *buffer = memory_zeroed(MIB, 1);
    ssize_t got = fd < 0 ? -1 : 1;

    for (uint64_t at = range.start; got > 0 && at < range.end; at += (uint64_t)got) {
        if (!watchdog_report(NULL, path, at - range.start, range.end - range.start))
            break;
        got = TEMP_FAILURE_RETRY(pread(fd, buffer, min_u64(MIB, range.end - at), (off_t)at));
    }

    bool ok = got >= 0 || error_system(err, errno, "cannot read %s into the cache", path);
    free(buffer);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool named_file_open(const struct named_file *name, const struct target_spec *target,
                     struct guard_round *round, struct target_file *out, struct error *err)
{
    watchdog_attend(name->path, named_file_declared(name)->timeout_ns);
    if ((name->file && !tree_file_confirm(name->file, err)) ||
        (name->sharer > 0 && !find_shared(name->path, err)))
        return false;

    struct guard_request request = named_file_request(name, target);
    struct identity now;
    uint32_t align_bytes = 0;
    int flags = open_flags(target, request.demands.writes);
    int fd = guard_open_for_run(name->guarded, round, &request, flags, &now, &align_bytes, err);

    if (fd < 0)
        return false;
    if (request.demands.no_cow)
        warn_of_copy_on_write(fd, name->path, &now);
    named_file_apply_hints(fd, target);

    const struct file_history *history = name->history;
    uint64_t usable_bytes = now.size_bytes;

    if (now.kind == TARGET_FILE && request.demands.grows)
        usable_bytes =
            add_capped(target->place.file_bytes, target->place.append ? now.size_bytes : 0);
    else if (now.kind == TARGET_FILE)
        usable_bytes = least_above_zero(now.size_bytes, target->place.file_bytes);
    if ((target->access.drop_cache && !evict(fd, name->path, &now, err)) ||
        (target->access.fill_cache &&
         !fill_cache(fd, name->path, target_range(target, usable_bytes), err))) {
        guard_close(name->guarded, &request, fd, now.size_bytes, 0);
        return false;
    }
    *out = (struct target_file){
        .fd = fd,
        .path = shown_path(name),
        .size_bytes = max_u64(now.size_bytes, usable_bytes),
        .usable_bytes = usable_bytes,
        .is_device = now.kind == TARGET_DEVICE,
        .sharer = name->sharer,
        .sharers = name->sharers,
        .direct_align_bytes = align_bytes,
        .dev = now.dev,
        .ino = now.ino,
        .modify_ns = now.modify_ns,
        .has_consent = guard_has_consent(name->guarded),
        .preparation = history->preparation ? history->preparation : "reused",
        .preparation_ns = history->preparation_ns,
    };
    snprintf(out->identity, sizeof out->identity, "%s", guard_facts(name->guarded).lasting_name);
    return true;
}

int named_file_open_again(const struct named_file *name, const struct target_spec *target,
                          const struct guard_return *was, struct identity *now, struct error *err)
{
    struct guard_request request = named_file_request(name, target);
    int fd = guard_open_again(name->guarded, &request, open_flags(target, request.demands.writes),
                              was, now, err);

    if (fd >= 0)
        (void)named_file_try_hints(fd, target);
    return fd;
}

void named_file_close(const struct named_file *name, const struct target_spec *target,
                      struct target_file *file)
{
    struct guard_request request = named_file_request(name, target);
    int fd = file->fd;

    watchdog_attend(name->path, named_file_declared(name)->timeout_ns);
    file->fd = -1;
    guard_close(name->guarded, &request, fd, file->size_bytes, file->left_modify_ns);
    name->history->preparation = NULL;
    name->history->preparation_ns = 0;
}
