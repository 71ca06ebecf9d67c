#include "batch/review.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "batch/baseline.h"
#include "batch/batch.h"

/* One of the file's results. The profiles are NULL, and the batch unused, if it stays as it is. */
struct subject {
    struct profile *ran;
    struct profile *judged; /* has the new requirements after its own */
    struct batch batch;
};

struct reviewer {
    const struct review_request *request;
    struct archive *archive;
    struct subject *subjects;
};

static bool adds_requirements(const struct review_request *request)
{
    for (size_t i = 0; i < request->edit_count; i++)
        if (request->edits[i].kind == EDIT_REQUIRE)
            return true;
    return false;
}

static struct profile *read_profile(char *name, const char *profile_xml, struct profile_edit *edits,
                                    size_t edit_count, struct error *err)
{
    struct diagnostics list = { 0 };
    struct profile *profile = profile_read(&(struct profile_request){ .purpose = PURPOSE_STORED,
                                                                      .path = name,
                                                                      .text = profile_xml,
                                                                      .edits = edits,
                                                                      .edit_count = edit_count },
                                           &list);

    if (!profile)
        diagnostics_to_error(&list, err);
    /* Those about the stored profile were given when it ran. */
    for (size_t i = 0; profile && i < list.count; i++)
        if (text_starts_with(list.items[i].text, "--require "))
            notice_warning("%s", list.items[i].text);
    diagnostics_free(&list);
    return profile;
}

bool review_asks_verdict(const struct review_request *request)
{
    return request->baseline || adds_requirements(request);
}

static bool was_killed(const struct stored_result *stored)
{
    return !stored->complete ||
           (stored->schema && stored->asks_experiments && !stored->has_experiments);
}

static bool prepare(struct reviewer *reviewer, size_t index, struct error *err)
{
    const struct review_request *request = reviewer->request;
    const struct stored_result *stored = &reviewer->archive->results[index];
    struct subject *subject = &reviewer->subjects[index];
    char *name = archive_name_of(reviewer->archive, index);

    if (!stored->profile_xml)
        error_note(err, STATUS_BAD_INPUT, "%s holds no whole Profile", name);
    else if (!stored->complete && !stored->schema)
        error_note(err, STATUS_BAD_INPUT, "%s is cut short: it has no </Results>", name);
    else
        subject->ran = read_profile(name, stored->profile_xml, NULL, 0, err);
    if (subject->ran)
        subject->judged =
            read_profile(name, stored->profile_xml, request->edits, request->edit_count, err);
    if (subject->judged && !stored->complete)
        notice_warning("%s is cut short; this report has its %zu whole runs", name,
                       stored->run_count);
    free(name);
    if (!subject->judged)
        return false;
    batch_init(&subject->batch, subject->judged);
    for (size_t i = 0; i < subject->judged->span_count; i++) {
        const struct experiment_spec *spec = subject->ran->spans[i].experiment;

        subject->batch.experiments[i].steering_count = spec ? spec->requirement_count : 0;
    }
    return true;
}

static bool take_run(void *context, struct stored_run *run, struct error *err)
{
    struct reviewer *reviewer = context;
    struct subject *subject = &reviewer->subjects[run->result];

    if (!subject->judged || batch_add_run(&subject->batch, &run->summary, &run->outcome))
        return true;

    char *name = archive_name_of(reviewer->archive, run->result);

    error_note(err, STATUS_BAD_INPUT,
               "%s cannot be judged again: its runs are not those that this version makes of "
               "its profile",
               name);
    free(name);
    return false;
}

static bool compare(struct reviewer *reviewer, struct error *err)
{
    size_t count = reviewer->archive->count;
    struct baseline_user *users = memory_zeroed(count, sizeof *users);

    for (size_t i = 0; i < count; i++)
        users[i] = (struct baseline_user){ &reviewer->subjects[i].batch, reviewer->subjects[i].ran,
                                           &reviewer->archive->results[i] };

    bool compared = baseline_share(users, count, reviewer->request->baseline_archive,
                                   reviewer->request->baseline, err);

    free(users);
    return compared;
}

static bool judge(struct reviewer *reviewer, struct error *err)
{
    bool any = false;

    for (size_t i = 0; i < reviewer->archive->count; i++) {
        if (!review_asks_verdict(reviewer->request) && !was_killed(&reviewer->archive->results[i]))
            continue;
        if (!prepare(reviewer, i, err))
            return false;
        any = true;
    }
    if (any && !archive_visit_runs(reviewer->archive, take_run, reviewer, err))
        return false;
    for (struct subject *subject = reviewer->subjects;
         subject < reviewer->subjects + reviewer->archive->count; subject++)
        for (size_t i = 0; subject->judged && i < subject->judged->span_count; i++)
            schedule_end_stored(&subject->batch.experiments[i]);
    return !any || !reviewer->request->baseline || compare(reviewer, err);
}

static bool copy_parts(const struct spool *text, const struct stored_result *stored,
                       enum stored_part_kind kind, FILE *out)
{
    for (const struct stored_part *part = stored->parts; part < stored->parts + stored->part_count;
         part++) {
        /* The first part has the opening tag. */
        bool wanted = part == stored->parts ? kind == STORED_MEASUREMENTS : part->kind == kind;

        if (wanted && !spool_print(text, part->begin, part->end, out))
            return false;
    }
    return true;
}

/* Each part begins with the end of the line before it, so the conclusions must too. */
static void write_conclusions(const struct stored_result *stored, const struct batch *batch,
                              FILE *out)
{
    struct strbuf lines;

    strbuf_open(&lines);
    fputc('\n', lines.stream);
    if (!stored->complete && !stored->has_totals)
        document_write_totals(lines.stream, &batch->totals);
    batch_write_answers(batch, lines.stream);
    strbuf_close(&lines);
    fwrite(lines.text, 1, lines.bytes - 1, out);
    free(lines.text);
}

/* False, with errno set, if the stored text could not be copied. */
static bool write_result(const struct spool *text, const struct stored_result *stored,
                         const struct subject *subject, FILE *out)
{
    if (!subject->judged)
        return spool_print(text, stored->begin, stored->end, out);
    if (!copy_parts(text, stored, STORED_MEASUREMENTS, out))
        return false;
    write_conclusions(stored, &subject->batch, out);
    if (!copy_parts(text, stored, STORED_OTHER, out))
        return false;
    fputc('\n', out);
    document_write_end(out, stored->schema && batch_remainder(&subject->batch).runs > 0);
    return true;
}

static bool write_document(struct reviewer *reviewer, struct spool *spool, struct error *err)
{
    struct archive *archive = reviewer->archive;

    if (archive->count == 1 && !reviewer->subjects->judged && archive->results->begin == 0 &&
        archive->results->end == archive->text.bytes) {
        /* The copy is the document already, and may be too large to have room for twice. */
        struct spool empty = *spool;

        *spool = archive->text;
        archive->text = empty;
        return true;
    }

    FILE *out = spool_stream(spool);
    bool several = archive->count > 1;
    bool copied = true;

    fputs(several ? "<AllResults>\n" : "", out);
    for (size_t i = 0; copied && i < archive->count; i++) {
        copied = write_result(&archive->text, &archive->results[i], &reviewer->subjects[i], out) ||
                 error_system(err, errno, "cannot read %s back", archive->name);
        fputs(several ? "\n" : "", out);
    }
    fputs(several ? "</AllResults>" : "", out);
    /* If it was the writing that failed, that error takes the other's place. */
    return spool_close_stream(out, err) && copied;
}

bool review_results(const struct review_request *request, struct archive *archive,
                    struct spool *spool, struct review *review, struct error *err)
{
    struct reviewer reviewer = { request, archive,
                                 memory_zeroed(archive->count + 1, sizeof *reviewer.subjects) };
    bool reviewed = judge(&reviewer, err) && write_document(&reviewer, spool, err);

    *review = (struct review){ 0 };
    for (size_t i = 0; i < archive->count; i++) {
        struct subject *subject = &reviewer.subjects[i];

        review->has_experiments |= subject->judged ? batch_has_answers(&subject->batch)
                                                   : archive->results[i].has_experiments;
        if (reviewed && review_asks_verdict(request))
            review->verdict = verdict_worst(review->verdict, batch_verdict(&subject->batch));
        if (subject->judged)
            batch_free(&subject->batch);
        profile_free(subject->judged);
        profile_free(subject->ran);
    }
    free(reviewer.subjects);
    return reviewed;
}
