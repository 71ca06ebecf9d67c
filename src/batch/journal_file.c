#include "batch/journal_file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notice.h"
#include "journal/contents.h"
#include "target/path.h"

static bool judge_occupant(struct journal_file *file, FILE *stream, struct error *err)
{
    struct journal_reader *reader = memory_zeroed(1, sizeof *reader);
    struct journal_contents contents = { 0 };
    struct error ignored;
    bool may_go = true;

    /* What has no sound head is left to the rules for every output. */
    file->holds_journal =
        journal_reader_open(reader, stream, file->name, &ignored) && reader->good_bytes > 0;
    if (file->holds_journal) {
        journal_contents_read(&contents, reader);
        may_go = contents.has_end ||
                 (contents.writes == 0 && !journal_is_damaged(reader) && !reader->errnum);
    }
    if (!may_go)
        error_note(err, STATUS_FAILED,
                   "%s is the journal of a batch that was cut off, and a new one would overwrite "
                   "the evidence on the target. Run diskspd --check-journal %s %s first, and then "
                   "remove the journal",
                   file->name, file->name,
                   contents.target_count == 1 ? contents.targets[0].facts.path : "TARGET...");
    else if (contents.writes > 0)
        notice_warning("%s is the journal of a batch that came to its end. A new batch replaces "
                       "it, and its writes can then no longer be checked",
                       file->name);
    journal_contents_free(&contents);
    free(reader);
    return may_go;
}

bool journal_file_claim(struct journal_file *file, struct error *err)
{
    if (!file->name)
        return true;
    if (replacement_is_stream(file->name))
        return error_input(err, "--journal %s: a journal must be a regular file of its own",
                           file->name);
    file->is_claimed = true;
    if (!destination_claim(&file->destination, file->name, false, err))
        return false;

    FILE *stream = fopen(file->destination.path, "rbe");

    if (!stream)
        return errno == ENOENT || error_system(err, errno, "cannot read %s", file->name);

    bool may_go = judge_occupant(file, stream, err);

    fclose(stream);
    return may_go;
}

bool journal_file_create(struct journal_file *file, struct error *err)
{
    struct journal_head head = journal_make_head(rng_fresh_seed(), clock_read_ns(CLOCK_REALTIME));
    struct replacement replacement;

    if (!file->name)
        return true;
    if (file->holds_journal && file->destination.in_place_fd < 0)
        unlink(file->destination.path);
    destination_prepare(&file->destination);
    if (!replacement_begin(&replacement, &file->destination, err))
        return false;
    errno = ENOSPC; /* for a write that is cut short */
    if (write(replacement.fd, &head, sizeof head) != sizeof head) {
        error_note_system(err, errno, "cannot write %s", file->name);
        replacement_abandon(&replacement);
        return false;
    }
    if (!replacement_commit(&replacement, NULL, err))
        return false;
    if (!path_sync_folders(file->destination.path, replacement.fd, err)) {
        close(replacement.fd);
        return false;
    }
    file->journal = journal_start(replacement.fd, file->name, &head, err);
    return file->journal != NULL;
}

void journal_file_release(struct journal_file *file)
{
    if (file->is_claimed)
        destination_release(&file->destination);
}
