#include "batch/resume.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/version.h"
#include "batch/resume_targets.h"
#include "profile/compare.h"
#include "profile/read.h"
#include "store/stored.h"

enum { DIFFERENCES_NAMED = 3 };

/* What has been learnt from the stored runs so far. */
struct resumption {
    struct batch *batch;
    const char *path;
    struct resumed *resumed;
    uint64_t kept_bytes;
    double saved_seconds;
    bool ended;                /* at a run that was cut short, and is run again */
    bool misfit;               /* at a run that the batch would not have made */
    char *loss;                /* the failure of a run that lost data, or NULL */
    struct run_summary failed; /* the run at which it ended */
};

static bool span_verifies(const struct profile *profile, uint32_t number)
{
    if (number < 1 || number > profile->span_count)
        return false;

    const struct span_spec *span = &profile->spans[number - 1];

    for (size_t i = 0; i < span->target_count; i++)
        if (span->targets[i].data.verify)
            return true;
    return experiment_varies(span->experiment, F_VERIFY);
}

/* A full disk is no fault of the storage, and a second try may find room. */
static bool ran_out_of_room(const char *failure)
{
    return strstr(failure, strerror(ENOSPC)) || strstr(failure, strerror(EDQUOT));
}

/* Not a refusal, a lack of memory or a queue that a signal gave no time to drain. */
static bool storage_failed(const struct run_summary *summary)
{
    const char *text = summary->failure;

    if (summary->end == END_HUNG)
        return !strstr(text, "after the run was stopped");
    return !ran_out_of_room(text) &&
           (strstr(text, " bytes at offset ") || strstr(text, strerror(EIO)));
}

/* Whether the storage took writes and did not keep them. A stored failure has only its text to tell
 * that by. */
static bool lost_data(const struct profile *profile, const struct run_summary *summary)
{
    const char *text = summary->failure;

    if (!text || ran_out_of_room(text))
        return false;
    return strstr(text, ": verification failed at ") || strstr(text, ": flush after the ") ||
           strstr(text, ": flush before verifying failed") ||
           (strstr(text, ": read of ") && span_verifies(profile, summary->label.span));
}

static bool take_run(void *context, struct stored_run *run, struct error *err)
{
    struct resumption *resumption = context;
    struct run_summary *summary = &run->summary;

    (void)err;
    if (!resumption->loss && lost_data(resumption->batch->profile, summary))
        resumption->loss = text_copy(summary->failure);
    if (resumption->ended || resumption->misfit)
        return true;
    if (summary->end != END_COMPLETE && !summary->retried) {
        resumption->ended = true;
        resumption->saved_seconds = run->outcome.provisional ? summary->seconds : 0;
        resumption->failed = *summary;
        *summary = (struct run_summary){ 0 };
    } else if (batch_add_run(resumption->batch, summary, &run->outcome)) {
        resumption->kept_bytes = run->end_offset;
        if (!summary->retried)
            resumed_add_run(resumption->resumed, resumption->batch->profile, summary);
    } else {
        resumption->misfit = true;
    }
    return true;
}

/* " (Duration was 10, is 30)", or nothing. */
static char *describe_change(const char *stored_xml, const struct profile *profile)
{
    struct profile *stored = profile_read_stored(NULL, stored_xml);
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

/* Resuming rewrites the file from its last run on. A power cut can leave zeros at the end. */
static bool has_text_after(const char *path, uint64_t offset)
{
    FILE *file = fopen(path, "re");
    int byte = 0;

    if (!file)
        return true;
    if (fseeko(file, (off_t)offset, SEEK_SET) == 0)
        while ((byte = getc(file)) == 0 || isspace(byte))
            continue;
    fclose(file);
    return byte != EOF;
}

static bool check_origin(const struct stored_result *stored, const struct profile *profile,
                         const char *path, struct error *err)
{
    const char *stored_hash = stored_find(stored, "ProfileHash");

    if (!stored_hash || !stored->profile_xml || stored->whole_bytes == 0)
        return error_input(err, "cannot resume %s: it is not a result as --out wrote it", path);
    if (stored->complete && has_text_after(path, stored->end))
        return error_input(err,
                           "cannot resume %s: other text follows its result, and would be lost. "
                           "Move that to a file of its own",
                           path);

    char *hash = document_profile_hash(profile);
    bool same =
        strcmp(hash, stored_hash) == 0 || strtoull(stored_hash, NULL, 16) == profile->hash_1_0;

    if (!same) {
        char *change = describe_change(stored->profile_xml, profile);

        error_note(err, STATUS_BAD_INPUT,
                   "cannot resume %s: it was made from a different profile%s. Repeat the command "
                   "that started it, or give -X a copy of this result, which holds its profile; "
                   "or drop --resume to start again",
                   path, change);
        free(change);
    }
    free(hash);
    return same;
}

/* The stored head stays as it is, so another label would be lost. */
static bool check_label(const struct stored_result *stored, const char *label, const char *path,
                        struct error *err)
{
    const char *kept = stored_find(stored, "Label");

    return !label || (kept && strcmp(kept, label) == 0) ||
           error_input(err, "cannot resume %s under another label: it has %s%s. Leave --label out",
                       path, kept ? "the label " : "none", kept ? kept : "");
}

static bool check_resumption(const struct resumption *resumption, const struct executor *executor,
                             struct error *err)
{
    const char *path = resumption->path;

    if (resumption->loss)
        return error_set(err,
                         "cannot resume %s: its last run lost data, which a second try would hide "
                         "(%s). Drop --resume to start again",
                         path, resumption->loss);
    if (resumption->misfit)
        return error_input(
            err, "cannot resume %s: its runs are not those that this version makes of its profile",
            path);
    resumed_note_needs(resumption->resumed, resumption->batch);
    return executor->resume(executor->context, resumption->resumed, err);
}

/* The new try takes the failed run's place, but must not hide that the storage failed. */
static void keep_failure(struct batch *batch, struct run_summary *failed, FILE *out)
{
    uint32_t span = failed->label.span;

    if (span < 1 || span > batch->profile->span_count)
        return;

    const struct experiment *experiment = &batch->experiments[span - 1];
    const struct require_spec *broken = verdict_broken_by(experiment, failed);

    /* With OnError continue, errors do not end a run, and nobody saw how its outage went on. */
    if (!failed->failure && !broken && metrics_value(&failed->metrics, "errors") > 0) {
        failed->failure = text_copy("requests had failed when it was stopped");
    } else if (!failed->failure && !broken && verdict_hangs_on_outage(experiment, failed)) {
        failed->failure = text_copy("it had had an outage when it was stopped");
    } else if (!failed->failure || !storage_failed(failed)) {
        if (!broken)
            return;
        free(failed->failure);
        failed->failure =
            text_format("it had broken the limit on %s when it was stopped", broken->metric);
    }
    failed->retried = true;
    batch_add_run(batch, failed, NULL);
    document_write_failed_try(out, failed);
    notice_warning("run %" PRIu64
                   " is made again after the storage failed, so the batch cannot pass a limit (%s)",
                   batch->totals.runs + 1, failed->failure);
}

/* A result has one version, and a release can change what a run costs and what it counts. */
static void warn_of_other_version(const struct stored_result *stored, const char *path)
{
    const char *version = stored_find(stored, "Tool/Version");

    if (version && strcmp(version, DISKSPD_VERSION) != 0)
        notice_warning("%s was begun by diskspd %s and is continued by " DISKSPD_VERSION
                       ", so its runs are not all measured alike",
                       path, version);
}

bool resume_batch_at(struct batch *batch, const struct executor *executor, const char *path,
                     const char *label, struct resumed_part *part, FILE *sequel, struct error *err)
{
    struct resumption resumption = { .batch = batch, .path = path };
    struct stored_options options = { .allow_truncated = true,
                                      .recall_warnings = true,
                                      .take_run = take_run,
                                      .context = &resumption };
    struct stored_result stored = { 0 };
    struct stat file = { 0 };

    *part = (struct resumed_part){ 0 };
    if (stat(path, &file) == 0 ? file.st_size == 0 : errno == ENOENT)
        return true;
    resumption.resumed = resumed_new(path, file.st_mtime);

    bool resumed = stored_read_file(path, &options, &stored, err) &&
                   check_origin(&stored, batch->profile, path, err) &&
                   check_label(&stored, label, path, err) &&
                   check_resumption(&resumption, executor, err);

    if (resumed && batch->totals.runs > 0 && batch_remainder(batch).runs > 0)
        warn_of_other_version(&stored, path);
    if (resumed)
        keep_failure(batch, &resumption.failed, sequel);
    part->bytes = resumption.kept_bytes;
    part->saved_seconds = resumption.saved_seconds;
    summary_free(&resumption.failed);
    stored_free(&stored);
    resumed_free(resumption.resumed);
    free(resumption.loss);
    return resumed;
}
