/* Creating, extending, filling and rebuilding the files of a run. */
#include "plan/files_table.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/notice.h"
#include "target/content.h"

/* Precreation belongs to no time span, so it gets the default of IoTimeout. */
#define PRECREATE_TIMEOUT_NS (120 * NS_PER_S)

struct session {
    const struct files *files;
    struct fill_watch watch;
    struct usage usage;
};

static struct session session_begin(const struct files *files,
                                    const struct files_progress *progress, uint64_t timeout_ns)
{
    return (struct session){ .files = files,
                             .watch = { .report = progress ? progress->report : NULL,
                                        .context = progress ? progress->context : NULL,
                                        .timeout_ns = timeout_ns } };
}

static struct preparation work_for(const struct target_spec *target)
{
    static const enum layout layouts[] = { [PREPARE_WRITTEN] = LAYOUT_WRITTEN,
                                           [PREPARE_ALLOCATED] = LAYOUT_ALLOCATED,
                                           [PREPARE_SPARSE] = LAYOUT_SPARSE };

    return (struct preparation){ .size_bytes = target->file_bytes,
                                 .layout = layouts[target->prepare],
                                 .zeros = target->pattern == PATTERN_ZERO };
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
    item->settled = true;
    work.is_new = is_new;
    work.size_bytes = work.size_bytes ? work.size_bytes : now.size_bytes;
    work.reworks = work.layout == LAYOUT_WRITTEN ? item->standing == STANDING_FREE
                                                 : item->created || content_is_marked(fd);

    uint64_t began_ns = clock_now_ns();
    if (prepare_file(fd, name->path, &work, &session->watch, err)) {
        item->preparation_ns += clock_now_ns() - began_ns;
        if (!item->preparation)
            item->preparation = is_new                                          ? "created"
                                : work.reworks && work.layout != LAYOUT_WRITTEN ? "rebuilt"
                                : work.size_bytes > now.size_bytes              ? "extended"
                                                                                : "filled";
        return true;
    }
    item->created = item->created && !is_new;
    return false;
}

static bool is_due(struct session *session, const struct name *name,
                   const struct target_spec *target, bool *due, struct error *err)
{
    struct demands demands = files_demands_of(target);
    struct identity now;
    int fd = files_open_checked(name->path, O_RDONLY, &now, err);
    bool ok = true;

    if (fd < 0)
        return false;
    *due = target->file_bytes > now.size_bytes;
    if (files_wants_rework(fd, name->item, &now, &demands)) {
        ok = files_judge(session->files, name->item, name->path, &now, err);
        *due = *due || name->item->standing == STANDING_FREE;
    } else if (demands.rebuilds && now.size_bytes > 0) {
        notice_warning("Prepare leaves the present bytes of %s as they are: only a file that "
                       "diskspd created is rebuilt",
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

    int fd = files_open_checked(name->path, O_RDWR, &now, err);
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
    const struct name *name = files_name_of(session->files, target->path, err);
    struct identity now;

    if (!name)
        return false;
    if (name->sharer > 0 || (target->file_bytes == 0 && target->prepare == PREPARE_WRITTEN))
        return true;
    if (name->item->identity.kind == TARGET_DEVICE) {
        if (target->prepare != PREPARE_WRITTEN)
            notice_warning("Prepare has no effect on the device %s", name->path);
        return true;
    }
    if (!identity_of_path(name->path, &now, err))
        return false;
    if (now.kind != TARGET_MISSING)
        return update(session, name, target, err);
    return target->file_bytes == 0 || create(session, name, target, err);
}

bool files_prepare(struct files *files, const struct span_spec *span,
                   const struct files_progress *progress, struct error *err)
{
    struct session session = session_begin(files, progress, span->io_timeout_ns);
    bool ok = true;

    /* No file is made for a run that cannot start. */
    for (size_t i = 0; ok && i < span->target_count; i++)
        ok = span->targets[i].file_bytes == 0 ||
             files_target_has_room(files, span, &span->targets[i], err);
    /* Where two elements disagree about one file, the one that wants data has the last word. */
    for (size_t i = 0; ok && i < span->target_count; i++)
        if (span->targets[i].prepare != PREPARE_WRITTEN)
            ok = prepare_target(&session, &span->targets[i], err);
    for (size_t i = 0; ok && i < span->target_count; i++)
        if (span->targets[i].prepare == PREPARE_WRITTEN)
            ok = prepare_target(&session, &span->targets[i], err);
    usage_free(&session.usage);
    return ok;
}

bool files_precreate(struct files *files, const struct files_progress *progress, struct error *err)
{
    struct session session = session_begin(files, progress, PRECREATE_TIMEOUT_NS);
    bool ok = true;

    for (size_t i = 0; ok && i < files->name_count; i++) {
        const struct name *name = files->names[i];
        struct target_spec target = { .path = name->text,
                                      .file_bytes = files_precreated_bytes(files, name),
                                      .prepare = name->first_prepare,
                                      .pattern = name->some_zeros ? PATTERN_ZERO : PATTERN_UNIQUE };

        ok = target.file_bytes == 0 || prepare_target(&session, &target, err);
    }
    usage_free(&session.usage);
    return ok;
}
