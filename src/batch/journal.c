#include "batch/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/notice.h"
#include "results/warnings.h"
#include "target/locks.h"

static char *make_tail(const struct document_totals *totals)
{
    struct piece tail;

    piece_open(&tail);
    if (totals) {
        document_write_totals(tail.stream, totals);
        warnings_write(tail.stream);
        fputs(JOURNAL_MARK, tail.stream);
        document_write_end(tail.stream);
    }
    piece_close(&tail);
    return tail.text;
}

static bool mirror(struct journal *journal, int fd, struct spool *spool,
                   const struct document_totals *totals, struct error *err)
{
    char *tail = make_tail(totals);
    bool saved;

    do
        saved = (spool_mirror(spool, fd, journal->saved_bytes, tail) &&
                 (fdatasync(fd) == 0 || errno == EINVAL)) ||
                error_system(err, errno, "cannot write %s", journal->destination->name);
    while (!saved && spool_make_room(spool, fd));
    free(tail);
    if (saved)
        journal->saved_bytes = spool->bytes;
    return saved;
}

static bool write_anew(struct journal *journal, struct spool *spool,
                       const struct document_totals *totals, const char *keep_as, struct error *err)
{
    struct replacement replacement;

    journal_close(journal);
    journal->saved_bytes = 0;
    if (!replacement_begin(&replacement, journal->destination, err))
        return false;
    if (!mirror(journal, replacement.fd, spool, totals, err)) {
        replacement_abandon(&replacement);
        return false;
    }
    if (!replacement_commit(&replacement, keep_as, err))
        return false;
    journal->fd = replacement.fd;
    return true;
}

/* Not a file that has a second name, which may be a backup of it. */
static bool take_over(struct journal *journal, uint64_t kept_bytes)
{
    const struct destination *destination = journal->destination;
    struct stat file;

    if (destination->in_place_fd >= 0)
        journal->fd = fcntl(destination->in_place_fd, F_DUPFD_CLOEXEC, 0);
    else if (stat(destination->path, &file) == 0 && file.st_nlink == 1)
        journal->fd = open(destination->path, O_RDWR | O_CLOEXEC);
    if (journal->fd < 0)
        return false;
    locks_mark_in_use(journal->fd, false);
    journal->saved_bytes = kept_bytes;
    return true;
}

bool journal_open(struct journal *journal, const struct destination *destination,
                  struct spool *spool, uint64_t kept_bytes, const struct document_totals *totals,
                  struct error *err)
{
    char *previous = replacement_previous_path(destination->path);
    bool replaces_report = totals->runs == 0 && occupant_of(destination->path) == OCCUPANT_REPORT;

    *journal =
        (struct journal){ .destination = destination, .fd = -1, .follows_report = replaces_report };

    bool opened;

    if (kept_bytes > 0 && take_over(journal, kept_bytes))
        opened = mirror(journal, journal->fd, spool, totals, err);
    else if (replaces_report && destination->in_place_fd >= 0)
        opened = true; /* that report can go nowhere else, so it stays until the first save */
    else
        opened = write_anew(journal, spool, totals, replaces_report ? previous : NULL, err);
    free(previous);
    return opened;
}

/* The file may have been removed, renamed or emptied while the batch ran. */
static bool is_as_left(const struct journal *journal)
{
    struct stat held;
    struct stat named;

    return fstat(journal->fd, &held) == 0 && stat(journal->destination->path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino &&
           (uint64_t)held.st_size >= journal->saved_bytes;
}

bool journal_save(struct journal *journal, struct spool *spool,
                  const struct document_totals *totals, struct error *err)
{
    char *previous = replacement_previous_path(journal->destination->path);

    /* Also one that an earlier batch left. With `totals`, a run has just been finished. */
    if (totals && occupant_of(previous) == OCCUPANT_REPORT)
        unlink(previous);
    else if (occupant_of(previous) == OCCUPANT_REPORT)
        notice_info("no run was finished, so the earlier result is kept as %s", previous);
    free(previous);
    journal->follows_report = false;
    return is_as_left(journal) ? mirror(journal, journal->fd, spool, totals, err)
                               : write_anew(journal, spool, totals, NULL, err);
}

bool journal_withdraw(struct journal *journal, struct error *err)
{
    const struct destination *destination = journal->destination;
    char *previous = replacement_previous_path(destination->path);
    bool restored = occupant_of(destination->path) == OCCUPANT_REPORT ||
                    rename(previous, destination->path) == 0 ||
                    error_system(err, errno, "cannot rename %s to %s", previous, destination->name);

    free(previous);
    journal_close(journal);
    return restored;
}

void journal_close(struct journal *journal)
{
    if (journal->destination && journal->fd >= 0)
        close(journal->fd);
    journal->fd = -1;
}
