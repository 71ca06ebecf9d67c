#include "plan/reopener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "engine/control.h"
#include "host/sysfs.h"
#include "plan/named_file.h"
#include "plan/target_set.h"
#include "target/direct.h"

#define LOOK_NS (20 * NS_PER_MS)

/* A refusal can take a reading of the whole target, so the next try waits this many times as long.
 */
enum { REST_FACTOR = 4 };

struct kept {
    _Atomic int last_errno; /* from the workers; 0 if none has failed since the last look */
    uint64_t dev;           /* of what is open: the device, or a file's file system */
    uint64_t handle;
    bool is_on_device; /* sysfs listed that number when it was opened */
    bool is_let_go;
    bool holds_device; /* exclusively */
    uint64_t next_try_ns;
    uint32_t reopenings;
    char *refusal; /* why the last try failed, or NULL */
    char *other;   /* the last refusal for which something was found under its name, or NULL */
    int lost;      /* the errno of a flush before the file was given up */
};

struct reopener {
    struct plan *plan;
    const struct plan_request *request;
    struct kept *targets;
    pthread_t thread;
    struct wakeup wakeup;
    uint64_t patience_ns;
    _Atomic bool stop, has_ended;
};

static const struct target_spec *spec_of(const struct reopener *reopener, size_t index)
{
    return &reopener->request->span->targets[index];
}

static bool is_listed(uint64_t dev)
{
    char *number = sysfs_read((dev_t)dev, "dev");
    bool found = number != NULL;

    free(number);
    return found;
}

/* Whether some descriptor of the run has the same device exclusively. */
static bool is_held(const struct reopener *reopener, size_t index)
{
    const struct target_file *files = reopener->request->files;

    for (size_t i = 0; i < reopener->request->span->target_count; i++)
        if (reopener->targets[i].holds_device && targets_same_file(&files[i], &files[index]))
            return true;
    return false;
}

static void note_open(struct reopener *reopener, size_t index, uint64_t dev)
{
    const struct target_file *file = &reopener->request->files[index];
    struct kept *kept = &reopener->targets[index];

    kept->dev = dev;
    kept->is_on_device = is_listed(dev);
    kept->is_let_go = false;
    kept->holds_device = file->is_device && target_changes_data(spec_of(reopener, index)) &&
                         !is_held(reopener, index);
}

/* Nothing can be asked of the old file afterwards, not even by the flush after the run. A workload
 * that flushes has heard of its losses itself. */
static void flush_before_leaving(struct reopener *reopener, size_t index)
{
    const struct target_spec *spec = spec_of(reopener, index);
    struct kept *kept = &reopener->targets[index];

    if (!kept->is_let_go && targets_caches_writes(spec) && spec->block.flush_every == 0 &&
        fdatasync(reopener->request->files[index].fd) != 0)
        kept->lost = errno;
}

/* `fd` is for requests, and `mapped_fd` takes the place of a mapping. Each thread gets an open file
 * of its own, as at the start, if that can be had. */
static bool put_in_place(struct reopener *reopener, size_t index, int fd, int mapped_fd)
{
    const struct plan *plan = reopener->plan;
    const struct target_spec *spec = spec_of(reopener, index);
    const struct region *mapping = &plan->resources[index].file;
    int flags = fcntl(fd, F_GETFL);

    flush_before_leaving(reopener, index);
    if (mapping->start &&
        !targets_map(spec, mapped_fd, plan->engine.targets[index].file.mapping_offset, *mapping))
        return false;

    bool done = dup3(fd, reopener->request->files[index].fd, O_CLOEXEC) >= 0;

    for (const struct lane_plan *lane = plan->lanes; lane < plan->lanes + plan->lane_count;
         lane++) {
        if (lane->target != index || !lane->has_own_fd)
            continue;

        int own_fd = flags & O_PATH ? -1 : direct_reopen(fd, flags);

        if (own_fd >= 0)
            (void)named_file_try_hints(own_fd, spec);
        done &= dup3(own_fd >= 0 ? own_fd : fd, lane->own_fd, O_CLOEXEC) >= 0;
        if (own_fd >= 0)
            close(own_fd);
    }
    return done;
}

/* While a device that has gone is still open, its name stays taken and its file system cannot be
 * unmounted. Every request fails on what takes its place: a descriptor that is not open for I/O,
 * and a mapping beyond the end of an empty file. */
static void let_go_if_gone(struct reopener *reopener, size_t index)
{
    struct kept *kept = &reopener->targets[index];

    if (kept->is_let_go || !kept->is_on_device || is_listed(kept->dev))
        return;

    int nothing = open("/", O_PATH | O_CLOEXEC), empty = memfd_create("gone", MFD_CLOEXEC);

    if (nothing >= 0 && empty >= 0 && put_in_place(reopener, index, nothing, empty)) {
        kept->is_let_go = true;
        kept->holds_device = false;
    }
    if (nothing >= 0)
        close(nothing);
    if (empty >= 0)
        close(empty);
}

/* After most errors the open file works again by itself when the storage does. */
static bool needs_reopening(const struct reopener *reopener, size_t index, int errnum)
{
    const struct target_file *file = &reopener->request->files[index];

    if (reopener->targets[index].is_let_go)
        return true;
    if (errnum == 0 || file->is_device)
        return false;
    return errnum == ESTALE || errnum == ENOTCONN || errnum == ENODEV || errnum == EBADF ||
           identity_at_a_glance(file->path).dev != reopener->targets[index].dev;
}

static void replace_text(char **text, const char *with)
{
    free(*text);
    *text = with ? text_copy(with) : NULL;
}

static void try_to_reopen(struct reopener *reopener, size_t index)
{
    const struct target_file *file = &reopener->request->files[index];
    struct kept *kept = &reopener->targets[index];
    uint64_t began_ns = clock_now_ns();
    struct identity now = { 0 };
    struct error err = { 0 };
    int fd = target_file_open_again(
        file, spec_of(reopener, index),
        &(struct guard_return){ kept->handle, file->size_bytes, is_held(reopener, index) }, &now,
        &err);

    if (fd >= 0 && put_in_place(reopener, index, fd, fd)) {
        note_open(reopener, index, now.dev);
        kept->reopenings++;
        replace_text(&kept->refusal, NULL);
    } else {
        if (fd >= 0)
            error_note_system(&err, errno, "cannot take up %s again", file->path);
        replace_text(&kept->refusal, err.text);
        if (err.errnum == 0)
            replace_text(&kept->other, err.text);
    }
    if (fd >= 0)
        close(fd);
    kept->next_try_ns = clock_now_ns() + REST_FACTOR * (clock_now_ns() - began_ns);
}

/* Every target on a device must let go of it, also one that has made no request since. */
static void look(struct reopener *reopener)
{
    size_t count = reopener->request->span->target_count;
    bool has_errors = false;

    for (size_t i = 0; i < count; i++)
        has_errors |= atomic_load(&reopener->targets[i].last_errno) != 0;
    for (size_t i = 0; i < count && has_errors; i++)
        let_go_if_gone(reopener, i);
    for (size_t i = 0; i < count && !atomic_load(&reopener->stop); i++)
        if (clock_now_ns() >= reopener->targets[i].next_try_ns &&
            needs_reopening(reopener, i, atomic_exchange(&reopener->targets[i].last_errno, 0)))
            try_to_reopen(reopener, i);
}

static void *reopener_main(void *argument)
{
    struct reopener *reopener = argument;

    for (size_t i = 0; i < reopener->request->span->target_count; i++) {
        const struct target_file *file = &reopener->request->files[i];

        if (target_has_scenarios(spec_of(reopener, i)))
            continue;
        reopener->targets[i].handle = file->is_device ? 0 : identity_handle(file->fd);
        note_open(reopener, i, file->dev);
    }
    for (;;) {
        uint32_t seen = wakeup_read(&reopener->wakeup);

        if (atomic_load(&reopener->stop))
            break;
        look(reopener);
        wakeup_sleep_until(&reopener->wakeup, seen, clock_now_ns() + LOOK_NS);
    }
    atomic_store(&reopener->has_ended, true);
    return NULL;
}

struct reopener *reopener_start(struct plan *plan, const struct plan_request *request)
{
    const struct span_spec *span = request->span;

    if (!span->continues_on_error)
        return NULL;

    struct reopener *reopener = memory_zeroed(1, sizeof *reopener);

    reopener->plan = plan;
    reopener->request = request;
    reopener->targets = memory_zeroed(span->target_count, sizeof *reopener->targets);

    int failure = watchdog_start_thread(&reopener->thread, reopener_main, reopener);

    if (failure != 0) {
        notice_warning("no target will be reopened, since a thread cannot be started: %s",
                       strerror(failure));
        reopener_free(reopener);
        return NULL;
    }
    for (size_t i = 0; i < span->target_count; i++)
        if (!target_has_scenarios(&span->targets[i]))
            plan->engine.targets[i].last_errno = &reopener->targets[i].last_errno;
    return reopener;
}

static bool await_thread(void *context, struct error *err)
{
    struct reopener *reopener = context;

    (void)err;
    watchdog_attend("the reopening of a target", reopener->patience_ns);
    pthread_join(reopener->thread, NULL);
    return true;
}

enum run_end reopener_finish(struct reopener *reopener, uint64_t patience_ns,
                             bool (*stop_requested)(void), struct error *err)
{
    enum run_end end = END_COMPLETE;

    if (!reopener)
        return end;
    reopener->patience_ns = patience_ns;
    atomic_store(&reopener->stop, true);
    wakeup_all(&reopener->wakeup);
    if (!watchdog_run(await_thread, reopener,
                      &(struct watchdog_hooks){ .stop_requested = stop_requested }, err)) {
        if (!atomic_load(&reopener->has_ended))
            watchdog_halt(reopener->thread);
        return END_HUNG;
    }
    for (size_t i = 0; i < reopener->request->span->target_count; i++) {
        const struct kept *kept = &reopener->targets[i];
        const char *path = reopener->request->files[i].path;

        if (kept->reopenings > 0)
            notice_warning("%s was reopened after errors", path);
        if (kept->other)
            notice_warning("%s", kept->other);
        if (kept->refusal && !(kept->other && strcmp(kept->refusal, kept->other) == 0))
            notice_warning("%s", kept->refusal);
        if (kept->lost != 0) {
            error_note_system(err, kept->lost,
                              "%s: cached writes were lost when its storage went away", path);
            end = END_FAILED;
        }
    }
    return end;
}

void reopener_free(struct reopener *reopener)
{
    if (!reopener)
        return;
    for (size_t i = 0; i < reopener->request->span->target_count; i++) {
        free(reopener->targets[i].refusal);
        free(reopener->targets[i].other);
    }
    free(reopener->targets);
    free(reopener);
}
