#include "store/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/thread.h"
#include "base/units.h"
#include "store/occupant.h"
#include "target/locks.h"

#define REFRESH_PATIENCE_NS (10 * NS_PER_S)

struct refresh {
    pthread_t thread;
    struct result_file *result_file;
    struct spool spool; /* on a descriptor of its own, since the batch's may move into memory */
    char *tail;
    uint64_t began_ns;
    bool saved;
    struct error err;
    atomic_bool done;
};

/* The two ways to bring the file up to date. A refresh takes them too, so they print nothing. */

static bool mirror(const struct result_file *result_file, int fd, uint64_t from,
                   const struct spool *spool, const char *tail, struct error *err)
{
    return (spool_mirror(spool, fd, from, tail) && (fdatasync(fd) == 0 || errno == EINVAL)) ||
           error_system(err, errno, "cannot write %s", result_file->destination->name);
}

static void note_saved(struct result_file *result_file, const struct spool *spool, const char *tail)
{
    result_file->saved_bytes = spool->bytes;
    result_file->file_bytes = spool->bytes + strlen(tail);
    result_file->held_seconds = 0;
    free(result_file->refreshed_tail);
    result_file->refreshed_tail = NULL;
}

/* A second name may be a backup of the file, which must then stay as it is. */
static bool has_one_name(int fd)
{
    struct stat file;

    return fstat(fd, &file) == 0 && file.st_nlink == 1;
}

static void drop_spare(struct result_file *result_file)
{
    if (result_file->spare.fd >= 0)
        replacement_abandon(&result_file->spare);
    result_file->spare.fd = -1;
    result_file->spare_bytes = 0;
}

/* Asked first, since a copy that fills the file system could fail the run's own writes there. */
static bool has_room(const struct result_file *result_file, int fd, uint64_t bytes,
                     struct error *err)
{
    struct statvfs volume;
    struct stat file;

    return fstatvfs(fd, &volume) != 0 || volume.f_blocks == 0 || fstat(fd, &file) != 0 ||
           bytes <= (uint64_t)file.st_size + volume.f_bavail * volume.f_frsize ||
           error_system(err, ENOSPC, "cannot write %s", result_file->destination->name);
}

/* Fails unless that leaves `margin_bytes` free. */
static bool fill_spare(struct result_file *result_file, const struct spool *spool, const char *tail,
                       uint64_t margin_bytes, struct error *err)
{
    struct replacement *spare = &result_file->spare;

    if (spare->fd >= 0 && !has_one_name(spare->fd))
        drop_spare(result_file);
    if (spare->fd < 0 && !replacement_begin(spare, result_file->destination, err))
        return false;
    if (!has_room(result_file, spare->fd, spool->bytes + strlen(tail) + margin_bytes, err))
        return false;
    if (!mirror(result_file, spare->fd, result_file->spare_bytes, spool, tail, err)) {
        drop_spare(result_file);
        return false;
    }
    result_file->spare_bytes = spool->bytes;
    return true;
}

static bool take_turns(struct result_file *result_file, const struct spool *spool, const char *tail,
                       uint64_t margin_bytes, struct error *err)
{
    bool had_file = result_file->fd >= 0;

    if (!fill_spare(result_file, spool, tail, margin_bytes, err) ||
        !replacement_exchange(&result_file->spare, &result_file->fd, err))
        return false;
    result_file->spare_bytes = result_file->spare.fd < 0 ? 0 : result_file->saved_bytes;
    result_file->keeps_no_spare = had_file && result_file->spare.fd < 0;
    note_saved(result_file, spool, tail);
    return true;
}

static bool grow(struct result_file *result_file, const struct spool *spool, const char *tail,
                 struct error *err)
{
    if (mirror(result_file, result_file->fd, result_file->saved_bytes, spool, tail, err)) {
        note_saved(result_file, spool, tail);
        return true;
    }

    /* What was cut off to make way has fitted before. */
    const struct spool before = { spool->fd, .bytes = result_file->saved_bytes };
    struct error ignored;

    if (result_file->refreshed_tail)
        mirror(result_file, result_file->fd, before.bytes, &before, result_file->refreshed_tail,
               &ignored);
    result_file->file_bytes = (uint64_t)lseek(result_file->fd, 0, SEEK_END);
    return false;
}

/* The file may have been removed, renamed or overwritten while the batch ran. */
static bool is_as_left(const struct result_file *result_file)
{
    struct stat held;
    struct stat named;

    return fstat(result_file->fd, &held) == 0 &&
           stat(result_file->destination->path, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino && (uint64_t)held.st_size == result_file->file_bytes;
}

static void let_go(struct result_file *result_file)
{
    if (result_file->fd >= 0)
        close(result_file->fd);
    result_file->fd = -1;
    result_file->saved_bytes = 0;
}

/* During a run */

static bool write_refresh(struct result_file *result_file, const struct spool *spool,
                          const char *tail, struct error *err)
{
    const struct destination *destination = result_file->destination;
    bool in_place = destination->in_place_fd >= 0;

    if (!is_as_left(result_file)) {
        if (in_place || occupant_of(destination->path) != OCCUPANT_NONE)
            return error_set(err, "%s holds something else, which stays until the run has ended",
                             destination->name);
        let_go(result_file);
    }
    if (!in_place)
        return take_turns(result_file, spool, tail, 0, err);
    return has_room(result_file, result_file->fd, spool->bytes + strlen(tail), err) &&
           grow(result_file, spool, tail, err);
}

static void *run_refresh(void *context)
{
    struct refresh *refresh = context;

    refresh->saved =
        write_refresh(refresh->result_file, &refresh->spool, refresh->tail, &refresh->err);
    refresh->done = true;
    return NULL;
}

/* Not a warning, which the finished result would keep although it lacks nothing. */
static void say_stale(struct result_file *result_file, const char *cause)
{
    if (!result_file->is_stale)
        notice_info("the run goes on, but a crash would now lose more of it: %s", cause);
    result_file->is_stale = true;
}

static void end_refresh(struct result_file *result_file, struct refresh *refresh)
{
    if (refresh->saved) {
        result_file->refreshed_tail = refresh->tail;
        result_file->is_stale = false;
    } else {
        say_stale(result_file, refresh->err.text);
        free(refresh->tail);
    }
    spool_close(&refresh->spool);
    free(refresh);
    result_file->refresh = NULL;
}

static void await_refresh(struct result_file *result_file)
{
    if (!result_file->refresh)
        return;
    pthread_join(result_file->refresh->thread, NULL);
    end_refresh(result_file, result_file->refresh);
}

void result_file_look(struct result_file *result_file)
{
    const struct refresh *refresh = result_file->refresh;
    struct error err;

    if (refresh && refresh->done) {
        await_refresh(result_file);
    } else if (refresh && clock_now_ns() - refresh->began_ns > REFRESH_PATIENCE_NS) {
        error_note(&err, STATUS_FAILED, "the file system of %s does not answer",
                   result_file->destination->name);
        say_stale(result_file, err.text);
    }
}

void result_file_refresh(struct result_file *result_file, const struct spool *spool,
                         const char *tail, double seconds)
{
    result_file_look(result_file);
    if (result_file->refresh || seconds < result_file->held_seconds)
        return;

    struct refresh *refresh = memory_zeroed(1, sizeof *refresh);

    refresh->result_file = result_file;
    refresh->tail = text_copy(tail);
    refresh->began_ns = clock_now_ns();
    refresh->spool = (struct spool){ fcntl(spool->fd, F_DUPFD_CLOEXEC, 0), .bytes = spool->bytes };
    result_file->refresh = refresh;

    int failure = refresh->spool.fd < 0
                      ? errno
                      : thread_start(&refresh->thread, run_refresh, refresh, 0, NULL);

    if (failure) {
        error_note_system(&refresh->err, failure, "cannot write %s",
                          result_file->destination->name);
        end_refresh(result_file, refresh);
    }
}

/* Between runs */

static char *make_tail(const struct document_totals *totals)
{
    struct strbuf tail;

    strbuf_open(&tail);
    if (totals) {
        document_write_totals(tail.stream, totals);
        document_write_warnings(tail.stream);
        document_write_end(tail.stream, true);
    }
    strbuf_close(&tail);
    return tail.text;
}

static bool write_anew(struct result_file *result_file, struct spool *spool, const char *tail,
                       const char *keep_as, struct error *err)
{
    struct replacement replacement;

    drop_spare(result_file);
    let_go(result_file);
    if (!replacement_begin(&replacement, result_file->destination, err))
        return false;
    while (!mirror(result_file, replacement.fd, 0, spool, tail, err)) {
        if (!spool_make_room(spool, replacement.fd)) {
            replacement_abandon(&replacement);
            return false;
        }
    }
    if (!replacement_commit(&replacement, keep_as, err))
        return false;
    result_file->fd = replacement.fd;
    note_saved(result_file, spool, tail);
    return true;
}

/* The spare must not take the room that the batch's other files need. */
static uint64_t spare_margin_bytes(const struct spool *spool)
{
    return spool->bytes + MIB;
}

static bool save_by_turns(struct result_file *result_file, const struct spool *spool,
                          const char *tail)
{
    bool holds_run = result_file->refreshed_tail || result_file->held_seconds > 0;
    struct error ignored;

    return result_file->destination->in_place_fd < 0 &&
           (holds_run || !result_file->keeps_no_spare) && is_as_left(result_file) &&
           take_turns(result_file, spool, tail, holds_run ? 0 : spare_margin_bytes(spool),
                      &ignored);
}

/* Needs room for the result only once. */
static bool save_alone(struct result_file *result_file, struct spool *spool, const char *tail,
                       struct error *err)
{
    drop_spare(result_file);
    if (!is_as_left(result_file) ||
        (result_file->destination->in_place_fd < 0 && !has_one_name(result_file->fd)))
        return write_anew(result_file, spool, tail, NULL, err);
    while (!grow(result_file, spool, tail, err))
        if (!spool_make_room(spool, result_file->fd))
            return false;
    return true;
}

static bool take_over(struct result_file *result_file, struct resumed_part resumed)
{
    const struct destination *destination = result_file->destination;

    result_file->fd = destination->in_place_fd >= 0
                          ? fcntl(destination->in_place_fd, F_DUPFD_CLOEXEC, 0)
                          : open(destination->path, O_RDWR | O_CLOEXEC);
    if (result_file->fd < 0)
        return false;
    locks_mark_in_use(result_file->fd, false);
    result_file->saved_bytes = resumed.bytes;
    result_file->file_bytes = (uint64_t)lseek(result_file->fd, 0, SEEK_END);
    result_file->held_seconds = resumed.saved_seconds;
    return true;
}

bool result_file_open(struct result_file *result_file, const struct destination *destination,
                      struct spool *spool, struct resumed_part resumed,
                      const struct document_totals *totals, struct error *err)
{
    char *previous = replacement_previous_path(destination->path);
    bool replaces_report = totals->runs == 0 && occupant_of(destination->path) == OCCUPANT_REPORT;
    char *tail = make_tail(totals);
    struct error ignored;
    bool opened;

    *result_file = (struct result_file){
        .destination = destination, .fd = -1, .spare.fd = -1, .follows_report = replaces_report
    };
    if ((resumed.bytes > 0 || resumed.saved_seconds > 0) && take_over(result_file, resumed))
        opened = resumed.saved_seconds > 0 || save_by_turns(result_file, spool, tail) ||
                 save_alone(result_file, spool, tail, err);
    else if (replaces_report && destination->in_place_fd >= 0)
        opened = true; /* that report can go nowhere else, so it stays until the first save */
    else
        opened = write_anew(result_file, spool, tail, replaces_report ? previous : NULL, err);
    /* The first refresh would otherwise copy all the earlier runs while one is measured. */
    if (opened && totals->runs > 0 && destination->in_place_fd < 0 && !result_file->keeps_no_spare)
        fill_spare(result_file, spool, "", spare_margin_bytes(spool), &ignored);
    free(tail);
    free(previous);
    return opened;
}

bool result_file_save(struct result_file *result_file, struct spool *spool,
                      const struct document_totals *totals, struct error *err)
{
    char *previous = replacement_previous_path(result_file->destination->path);
    char *tail = make_tail(totals);

    await_refresh(result_file);

    /* With `totals`, a run has just been finished, and that is better than any earlier try. */
    bool sets_try_aside = !totals && result_file->held_seconds > 0;
    bool saved = !sets_try_aside && save_by_turns(result_file, spool, tail);

    /* Also one that an earlier batch left. Its room may be needed if there was none for a spare. */
    if (totals && occupant_of(previous) == OCCUPANT_REPORT)
        unlink(previous);
    else if (occupant_of(previous) == OCCUPANT_REPORT)
        notice_info("no run was finished, so the earlier result is kept as %s", previous);
    result_file->follows_report = false;
    if (!saved)
        saved = sets_try_aside ? write_anew(result_file, spool, tail, previous, err)
                               : save_alone(result_file, spool, tail, err);
    free(tail);
    free(previous);
    return saved;
}

bool result_file_withdraw(struct result_file *result_file, struct error *err)
{
    const struct destination *destination = result_file->destination;
    char *previous = replacement_previous_path(destination->path);

    result_file_close(result_file);

    bool restored = occupant_of(destination->path) == OCCUPANT_REPORT ||
                    rename(previous, destination->path) == 0 ||
                    error_system(err, errno, "cannot rename %s to %s", previous, destination->name);

    free(previous);
    return restored;
}

void result_file_close(struct result_file *result_file)
{
    if (!result_file->destination)
        return;
    await_refresh(result_file);
    drop_spare(result_file);
    let_go(result_file);
    free(result_file->refreshed_tail);
    result_file->refreshed_tail = NULL;
}
