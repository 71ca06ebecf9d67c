#include "batch/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/notice.h"
#include "batch/replacement.h"

static bool ends_unfinished(int fd, off_t size)
{
    char head[sizeof "<Results>\n" - 1];
    char tail[256];
    off_t from = size > (off_t)sizeof tail ? size - (off_t)sizeof tail : 0;
    ssize_t got = pread(fd, tail, sizeof tail, from);

    if (got <= 0 || pread(fd, head, sizeof head, 0) != sizeof head ||
        memcmp(head, "<Results>\n", sizeof head) != 0)
        return false;
    return memmem(tail, (size_t)got, JOURNAL_MARK, strlen(JOURNAL_MARK)) ||
           !memmem(tail, (size_t)got, "</Results>", strlen("</Results>"));
}

bool journal_is_unfinished(const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;

    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    bool unfinished = ends_unfinished(fd, file.st_size);

    close(fd);
    return unfinished;
}

char *journal_aside_path(const char *path)
{
    return text_format("%s.unfinished", path);
}

static bool move(const char *from, const char *to, struct error *err)
{
    return rename(from, to) == 0 || error_system(err, errno, "cannot rename %s to %s", from, to);
}

static bool vacate(const char *path, struct error *err)
{
    struct stat ignored;
    char *vacant = NULL;

    if (lstat(path, &ignored) != 0)
        return true;
    for (unsigned number = 1; !vacant || lstat(vacant, &ignored) == 0; number++) {
        free(vacant);
        vacant = text_format("%s.%u", path, number);
    }

    bool moved = move(path, vacant, err);

    free(vacant);
    return moved;
}

bool journal_set_aside(const char *path, struct error *err)
{
    if (!journal_is_unfinished(path))
        return true;

    char *aside = journal_aside_path(path);
    bool moved = vacate(aside, err) && move(path, aside, err);

    if (moved)
        notice_warning(
            "%s held an unfinished batch, now kept as %s; --resume would have continued it", path,
            aside);
    free(aside);
    return moved;
}

static char *unfinished_tail(const struct document_totals *totals)
{
    struct piece tail;

    piece_open(&tail);
    document_write_totals(tail.stream, totals);
    fputs(JOURNAL_MARK, tail.stream);
    document_write_end(tail.stream);
    piece_close(&tail);
    return tail.text;
}

bool journal_add_file(struct journal *journal, const char *path, const struct spool *spool,
                      const struct document_totals *totals, struct error *err)
{
    struct replacement replacement;

    if (!replacement_begin(&replacement, path, err))
        return false;

    char *tail = unfinished_tail(totals);
    bool written = spool_mirror(spool, replacement.fd, 0, tail) ||
                   error_system(err, errno, "cannot write %s", path);

    free(tail);
    if (!written)
        replacement_abandon(&replacement);
    if (!written || !replacement_commit(&replacement, err))
        return false;
    *ARRAY_APPEND(journal->files, journal->count) = (struct journal_file){ path, replacement.fd };
    journal->saved_bytes = spool->bytes;
    return true;
}

bool journal_save(struct journal *journal, const struct spool *spool,
                  const struct document_totals *totals, struct error *err)
{
    char *tail = unfinished_tail(totals);
    bool saved = true;

    for (size_t i = 0; i < journal->count; i++) {
        const struct journal_file *file = &journal->files[i];

        if (!spool_mirror(spool, file->fd, journal->saved_bytes, tail) ||
            (fdatasync(file->fd) != 0 && errno != EINVAL))
            saved = error_system(err, errno, "cannot write %s", file->path);
    }
    free(tail);
    journal->saved_bytes = spool->bytes;
    return saved;
}

void journal_close(struct journal *journal)
{
    for (size_t i = 0; i < journal->count; i++)
        close(journal->files[i].fd);
    free(journal->files);
    *journal = (struct journal){ 0 };
}
