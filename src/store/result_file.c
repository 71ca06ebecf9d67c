#include "store/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/notice.h"
#include "store/occupant.h"
#include "target/locks.h"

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

static bool mirror(struct result_file *result_file, int fd, struct spool *spool,
                   const struct document_totals *totals, struct error *err)
{
    char *tail = make_tail(totals);
    bool saved;

    do
        saved = (spool_mirror(spool, fd, result_file->saved_bytes, tail) &&
                 (fdatasync(fd) == 0 || errno == EINVAL)) ||
                error_system(err, errno, "cannot write %s", result_file->destination->name);
    while (!saved && spool_make_room(spool, fd));
    free(tail);
    if (saved)
        result_file->saved_bytes = spool->bytes;
    return saved;
}

static bool write_anew(struct result_file *result_file, struct spool *spool,
                       const struct document_totals *totals, const char *keep_as, struct error *err)
{
    struct replacement replacement;

    result_file_close(result_file);
    result_file->saved_bytes = 0;
    if (!replacement_begin(&replacement, result_file->destination, err))
        return false;
    if (!mirror(result_file, replacement.fd, spool, totals, err)) {
        replacement_abandon(&replacement);
        return false;
    }
    if (!replacement_commit(&replacement, keep_as, err))
        return false;
    result_file->fd = replacement.fd;
    return true;
}

/* Not a file that has a second name, which may be a backup of it. */
static bool take_over(struct result_file *result_file, uint64_t kept_bytes)
{
    const struct destination *destination = result_file->destination;
    struct stat file;

    if (destination->in_place_fd >= 0)
        result_file->fd = fcntl(destination->in_place_fd, F_DUPFD_CLOEXEC, 0);
    else if (stat(destination->path, &file) == 0 && file.st_nlink == 1)
        result_file->fd = open(destination->path, O_RDWR | O_CLOEXEC);
    if (result_file->fd < 0)
        return false;
    locks_mark_in_use(result_file->fd, false);
    result_file->saved_bytes = kept_bytes;
    return true;
}

bool result_file_open(struct result_file *result_file, const struct destination *destination,
                      struct spool *spool, uint64_t kept_bytes,
                      const struct document_totals *totals, struct error *err)
{
    char *previous = replacement_previous_path(destination->path);
    bool replaces_report = totals->runs == 0 && occupant_of(destination->path) == OCCUPANT_REPORT;

    *result_file = (struct result_file){ .destination = destination,
                                         .fd = -1,
                                         .follows_report = replaces_report };

    bool opened;

    if (kept_bytes > 0 && take_over(result_file, kept_bytes))
        opened = mirror(result_file, result_file->fd, spool, totals, err);
    else if (replaces_report && destination->in_place_fd >= 0)
        opened = true; /* that report can go nowhere else, so it stays until the first save */
    else
        opened = write_anew(result_file, spool, totals, replaces_report ? previous : NULL, err);
    free(previous);
    return opened;
}

/* The file may have been removed, renamed or emptied while the batch ran. */
static bool is_as_left(const struct result_file *result_file)
{
    struct stat held;
    struct stat named;

    return fstat(result_file->fd, &held) == 0 &&
           stat(result_file->destination->path, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino && (uint64_t)held.st_size >= result_file->saved_bytes;
}

bool result_file_save(struct result_file *result_file, struct spool *spool,
                      const struct document_totals *totals, struct error *err)
{
    char *previous = replacement_previous_path(result_file->destination->path);

    /* Also one that an earlier batch left. With `totals`, a run has just been finished. */
    if (totals && occupant_of(previous) == OCCUPANT_REPORT)
        unlink(previous);
    else if (occupant_of(previous) == OCCUPANT_REPORT)
        notice_info("no run was finished, so the earlier result is kept as %s", previous);
    free(previous);
    result_file->follows_report = false;
    return is_as_left(result_file) ? mirror(result_file, result_file->fd, spool, totals, err)
                                   : write_anew(result_file, spool, totals, NULL, err);
}

bool result_file_withdraw(struct result_file *result_file, struct error *err)
{
    const struct destination *destination = result_file->destination;
    char *previous = replacement_previous_path(destination->path);
    bool restored = occupant_of(destination->path) == OCCUPANT_REPORT ||
                    rename(previous, destination->path) == 0 ||
                    error_system(err, errno, "cannot rename %s to %s", previous, destination->name);

    free(previous);
    result_file_close(result_file);
    return restored;
}

void result_file_close(struct result_file *result_file)
{
    if (result_file->destination && result_file->fd >= 0)
        close(result_file->fd);
    result_file->fd = -1;
}
