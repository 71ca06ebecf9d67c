/* Creating, extending, filling and rebuilding the files of a run. */
#include "plan/files_table.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "target/filesystem.h"

struct session {
    const struct target_set *files;
    const struct span_spec *span; /* NULL for precreation */
    struct fill_watch watch;
    struct usage usage;
};

static struct preparation work_for(const struct target_spec *target)
{
    static const enum layout layouts[] = { [PREPARE_WRITTEN] = LAYOUT_WRITTEN,
                                           [PREPARE_ALLOCATED] = LAYOUT_ALLOCATED,
                                           [PREPARE_SPARSE] = LAYOUT_SPARSE };

    return (struct preparation){ .size_bytes = target->place.file_bytes,
                                 .layout = layouts[target->place.prepare],
                                 .zeros = target->data.pattern == PATTERN_ZERO };
}

/* A file keeps the attribute that it has or inherits, unless the batch asks for it somewhere. */
static bool cow_is_wrong(int fd, const struct item *item, const struct target_spec *target)
{
    return item->demands.no_cow && filesystem_of(fd).copy_on_write &&
           prepare_has_no_cow(fd) != target->place.no_copy_on_write;
}

static const char *name_of_work(const struct preparation *work, bool emptied,
                                uint64_t present_bytes)
{
    if (work->is_new)
        return "created";
    if (present_bytes > 0 && (emptied || (work->reworks && work->layout != LAYOUT_WRITTEN)))
        return "rebuilt";
    return work->size_bytes > present_bytes ? "extended" : "filled";
}

/* Takes over the descriptor. Another process may have been at the file until the lock is ours. */
static bool change(struct session *session, const struct name *name,
                   const struct target_spec *target, int fd, bool is_new, struct error *err)
{
    struct item *item = name->item;
    struct preparation work = work_for(target);
    struct identity now;

    if (!prepare_lock(fd, name->path, &session->watch, err) ||
        !identity_of_fd(fd, name->path, &now, err) ||
        (!is_new &&
         !files_admit(session->files, item, name->path, &now, "prepare", &session->usage, err))) {
        close(fd);
        return false;
    }

    uint64_t began_ns = clock_now_ns();
    bool is_free = item->standing == STANDING_FREE;
    bool expendable = is_free && files_made_here(fd, item);
    bool empties = (expendable || now.size_bytes == 0) && cow_is_wrong(fd, item, target);

    item->settled = item->being_written = true;
    work.is_new = is_new;
    work.renews_mark = is_free;
    work.reworks = work.layout == LAYOUT_WRITTEN ? is_free : expendable;
    if (work.size_bytes == 0 || empties)
        work.size_bytes = max_u64(work.size_bytes, now.size_bytes);
    if (empties && !prepare_set_no_cow(fd, name->path, target->place.no_copy_on_write, err)) {
        close(fd);
        return false;
    }
    if (!prepare_file(fd, name->path, &work, &session->watch, err)) {
        item->created = item->created && !is_new;
        return false;
    }
    files_settle(item, name->path);
    item->being_written = false;
    item->preparation_ns += clock_now_ns() - began_ns;
    if (!item->preparation)
        item->preparation = name_of_work(&work, empties, now.size_bytes);
    return true;
}

static bool is_due(struct session *session, const struct name *name,
                   const struct target_spec *target, bool *due, struct error *err)
{
    struct demands demands = files_demands_of(target);
    struct identity now;
    int fd = files_open_item(session->files, name->item, name->path, O_RDONLY, &now, err);
    bool ok = true, reworks = false;

    if (fd < 0)
        return false;
    *due = target->place.file_bytes > now.size_bytes;
    if (files_wants_rework(fd, name->item, &now, &demands) ||
        (cow_is_wrong(fd, name->item, target) && files_made_here(fd, name->item))) {
        ok = files_judge(session->files, name->item, name->path, &now, err);
        reworks = name->item->standing == STANDING_FREE;
    }
    *due = *due || reworks;
    if (ok && demands.rebuilds && !reworks && now.size_bytes > 0) {
        watchdog_warning("Prepare leaves the present bytes of %s as they are: only a file that "
                         "diskspd created is rebuilt, and only while it holds nothing else",
                         name->path);
    }
    close(fd);
    return ok;
}

static bool update(struct session *session, const struct name *name,
                   const struct target_spec *target, struct error *err)
{
    struct identity now;
    bool due = false;

    if (!is_due(session, name, target, &due, err))
        return false;
    if (!due)
        return true;

    int fd = files_open_item(session->files, name->item, name->path, O_RDWR, &now, err);
    return fd >= 0 && change(session, name, target, fd, false, err);
}

static bool create(struct session *session, const struct name *name,
                   const struct target_spec *target, struct error *err)
{
    struct item *item = name->item;
    int fd = prepare_create(name->path, err);

    if (fd < 0)
        return errno == EEXIST && update(session, name, target, err);
    if (!identity_of_fd(fd, name->path, &item->identity, err)) {
        close(fd);
        return false;
    }
    item->created = true;
    item->standing = STANDING_FREE;
    return change(session, name, target, fd, true, err);
}

static bool prepare_target(struct session *session, const struct target_spec *target,
                           struct error *err)
{
    const struct name *name = files_name_of(session->files, target->place.path, err);
    struct identity now;

    if (!name)
        return false;
    if (name->sharer > 0 ||
        (target->place.file_bytes == 0 && target->place.prepare == PREPARE_WRITTEN &&
         !name->item->demands.no_cow))
        return true;
    session->watch = (struct fill_watch){ .report = watchdog_report,
                                          .timeout_ns = session->span ? session->span->io_timeout_ns
                                                                      : name->item->timeout_ns };
    watchdog_attend(name->path, session->watch.timeout_ns);
    if (name->item->identity.kind == TARGET_DEVICE) {
        if (target->place.prepare != PREPARE_WRITTEN)
            watchdog_warning("Prepare has no effect on the device %s", name->path);
        return true;
    }
    if (!identity_of_path(name->path, &now, err))
        return false;
    if (now.kind != TARGET_MISSING)
        return update(session, name, target, err);
    return files_confirm_missing(name->item, name->path, err) &&
           (target->place.file_bytes == 0 || create(session, name, target, err));
}

static bool prepare_span(void *context, struct error *err)
{
    struct session *session = context;
    const struct target_set *files = session->files;
    const struct span_spec *span = session->span;
    bool ok = true;

    /* No file is made for a run that cannot start. */
    for (size_t i = 0; ok && i < span->target_count; i++)
        ok = span->targets[i].place.file_bytes == 0 ||
             files_target_has_room(files, span, &span->targets[i], err);
    /* Where two elements disagree about one file, the one that wants data has the last word. */
    for (size_t i = 0; ok && i < span->target_count; i++)
        if (span->targets[i].place.prepare != PREPARE_WRITTEN)
            ok = prepare_target(session, &span->targets[i], err);
    for (size_t i = 0; ok && i < span->target_count; i++)
        if (span->targets[i].place.prepare == PREPARE_WRITTEN)
            ok = prepare_target(session, &span->targets[i], err);
    usage_free(&session->usage);
    return ok;
}

bool target_set_prepare(struct target_set *files, const struct span_spec *span,
                        const struct prepare_progress *progress, struct error *err)
{
    return files_watched(files, prepare_span, &(struct session){ .files = files, .span = span },
                         progress, err);
}

static bool precreate_all(void *context, struct error *err)
{
    struct session *session = context;
    const struct target_set *files = session->files;
    bool ok = true;

    for (size_t i = 0; ok && i < files->name_count; i++) {
        const struct name *name = files->names[i];
        struct target_spec target = { .place.path = name->text,
                                      .place.file_bytes = files_precreated_bytes(files, name),
                                      .place.prepare = name->first_prepare,
                                      .place.no_copy_on_write = name->first_no_cow,
                                      .data.pattern =
                                          name->some_zeros ? PATTERN_ZERO : PATTERN_UNIQUE };

        ok = target.place.file_bytes == 0 || prepare_target(session, &target, err);
    }
    usage_free(&session->usage);
    return ok;
}

bool target_set_precreate(struct target_set *files, const struct prepare_progress *progress,
                          struct error *err)
{
    return files_watched(files, precreate_all, &(struct session){ .files = files }, progress, err);
}
