#include "batch/resume.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "batch/walk.h"
#include "profile/compare.h"
#include "profile/load.h"
#include "results/stored.h"

enum { DIFFERENCES_NAMED = 3 };

struct replay {
    struct batch *batch;
    uint64_t kept_bytes;
    bool ended;  /* at a run that was cut short, and is run again */
    bool misfit; /* at a run that the batch would not have made */
};

static bool replay_run(void *context, struct run_record *record, uint64_t end_offset,
                       struct error *err)
{
    struct replay *replay = context;

    (void)err;
    if (replay->ended || replay->misfit)
        return true;
    if (record->end != END_COMPLETE)
        replay->ended = true;
    else if (batch_record(replay->batch, record))
        replay->kept_bytes = end_offset;
    else
        replay->misfit = true;
    return true;
}

/* " (Duration was 10, is 30)", or nothing. */
static char *describe_change(const char *stored_xml, const struct profile *profile)
{
    struct profile *stored = profile_load_stored(NULL, stored_xml);
    char *text = text_copy("");

    if (!stored)
        return text;

    struct profile_differences differences = profile_compare(stored, profile);

    for (size_t i = 0; i < differences.count && i < DIFFERENCES_NAMED; i++)
        text_append(&text, "%s%s was %s, is %s", i ? "; " : " (", differences.items[i].key,
                    differences.items[i].before, differences.items[i].after);
    if (differences.count)
        text_append(&text, "%s)", differences.count > DIFFERENCES_NAMED ? "; and more" : "");
    profile_differences_free(&differences);
    profile_free(stored);
    return text;
}

static bool check_origin(const struct stored_result *stored, const struct profile *profile,
                         const char *path, struct error *err)
{
    const char *stored_hash = stored_find(&stored->system, "ProfileHash");

    if (!stored_hash || !stored->profile_xml || stored->whole_bytes == 0)
        return error_input(err, "cannot resume %s: it is not a result as --out wrote it", path);

    char *hash = walk_profile_hash(profile);
    bool same = strcmp(hash, stored_hash) == 0;

    if (!same) {
        char *change = describe_change(stored->profile_xml, profile);

        error_record(err, STATUS_BAD_INPUT,
                     "cannot resume %s: it was made from a different profile%s. Repeat the command "
                     "that started it, or drop --resume to start again",
                     path, change);
        free(change);
    }
    free(hash);
    return same;
}

bool resume_batch(struct batch *batch, const char *path, uint64_t *kept_bytes, struct error *err)
{
    struct replay replay = { .batch = batch };
    struct stored_options options = { .allow_truncated = true,
                                      .on_run = replay_run,
                                      .context = &replay };
    struct stored_result stored = { 0 };
    struct stat file;

    *kept_bytes = 0;
    if (stat(path, &file) == 0 ? file.st_size == 0 : errno == ENOENT)
        return true;

    bool resumed = stored_read_file(path, &options, &stored, err) &&
                   check_origin(&stored, batch->profile, path, err);

    stored_free(&stored);
    if (resumed && replay.misfit)
        return error_input(
            err, "cannot resume %s: its runs are not those that this version makes of its profile",
            path);
    *kept_bytes = replay.kept_bytes;
    return resumed;
}
