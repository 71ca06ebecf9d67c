#include "batch/review.h"

#include <stdlib.h>
#include <string.h>

#include "base/notice.h"
#include "batch/baseline.h"
#include "batch/batch.h"
#include "batch/journal.h"
#include "results/stored.h"
#include "xml/source.h"

/* Text is escaped, so these occur only as tags. A profile's Experiment has no attributes. */
static const char experiment_tag[] = "<Experiment Span=";
static const char closing_tag[] = "</Results>";

/* A stored result from its <Results> tag on. */
struct stored_text {
    char *name;
    const char *text;
    size_t bytes;
};

static bool adds_requirements(const struct review_request *request)
{
    for (size_t i = 0; i < request->edit_count; i++)
        if (request->edits[i].kind == EDIT_REQUIRE)
            return true;
    return false;
}

static struct profile *load_profile(const struct stored_text *document, const char *profile_xml,
                                    struct profile_edit *edits, size_t edit_count,
                                    struct error *err)
{
    struct diagnostics list = { 0 };
    struct profile *profile = profile_load(&(struct profile_request){ .purpose = PURPOSE_STORED,
                                                                      .path = document->name,
                                                                      .text = profile_xml,
                                                                      .edits = edits,
                                                                      .edit_count = edit_count },
                                           &list);

    if (!profile)
        diagnostics_to_error(&list, err);
    diagnostics_free(&list);
    return profile;
}

static bool replay_run(void *context, struct run_record *record, uint64_t end_offset,
                       struct error *err)
{
    (void)end_offset;
    return batch_record(context, record) ||
           error_input(err, "the result cannot be judged again: its runs are not those that this "
                            "version makes of its profile");
}

static bool read_document(const struct stored_text *document, struct batch *batch,
                          struct stored_result *stored, struct error *err)
{
    struct stored_options options = { .allow_truncated = true,
                                      .on_run = batch ? replay_run : NULL,
                                      .context = batch };

    return stored_read_memory(document->name, document->text, document->bytes, &options, stored,
                              err);
}

/* The length of what comes before the conclusions and the closing tag, in whole lines. */
static size_t bytes_before_conclusions(const struct stored_text *document)
{
    const char *end = strstr(document->text, experiment_tag);

    if (!end)
        end = strstr(document->text, JOURNAL_MARK);
    if (!end)
        end = strstr(document->text, closing_tag);
    if (!end)
        return document->bytes;
    while (end > document->text && end[-1] == ' ')
        end--;
    return (size_t)(end - document->text);
}

static bool write_concluded(const struct stored_text *document, const struct stored_result *stored,
                            const struct batch *batch, struct spool *spool, struct error *err)
{
    size_t kept = stored->complete ? bytes_before_conclusions(document) : stored->whole_bytes;
    struct piece tail;

    if (kept == 0)
        return error_input(err, "%s ends before its first run", document->name);
    if (!spool_append(spool, document->text, kept, err))
        return false;
    piece_open(&tail);
    if (!stored->complete)
        document_write_totals(tail.stream, &batch->totals);
    batch_write_experiments(batch, tail.stream);
    if (stored->schema && batch_remainder(batch).runs > 0)
        fputs(JOURNAL_MARK, tail.stream);
    document_write_end(tail.stream);
    return spool_append_piece(spool, &tail, err);
}

/* `ran` is the profile as stored; `judged` has the new requirements after its own. */
static bool conclude(const struct review_request *request, const struct stored_text *document,
                     const struct profile *ran, const struct profile *judged, struct spool *spool,
                     struct review *review, struct error *err)
{
    struct stored_result stored = { 0 };
    struct batch batch;

    batch_init(&batch, judged);
    for (size_t i = 0; i < judged->span_count; i++) {
        const struct experiment_spec *spec = ran->spans[i].experiment;

        batch.experiments[i].steering_count = spec ? spec->requirement_count : 0;
    }

    bool concluded = read_document(document, &batch, &stored, err) &&
                     (!request->baseline || baseline_load(&batch, request->baseline, ran,
                                                          document->text, document->bytes, err)) &&
                     write_concluded(document, &stored, &batch, spool, err);

    if (concluded && !stored.complete)
        notice_warning("%s is cut short; this report has its %zu whole runs", document->name,
                       stored.run_count);
    review->has_experiments = batch_has_experiments(&batch);
    if (request->baseline || adds_requirements(request))
        review->verdict = batch_verdict(&batch);
    stored_free(&stored);
    batch_free(&batch);
    return concluded;
}

static bool judge_again(const struct review_request *request, const struct stored_text *document,
                        struct spool *spool, struct review *review, struct error *err)
{
    struct stored_result stored = { 0 };
    struct profile *ran = NULL;
    struct profile *judged = NULL;

    if (read_document(document, NULL, &stored, err) &&
        (stored.profile_xml || error_input(err, "%s holds no whole Profile", document->name)))
        ran = load_profile(document, stored.profile_xml, NULL, 0, err);
    if (ran)
        judged =
            load_profile(document, stored.profile_xml, request->edits, request->edit_count, err);
    stored_free(&stored);

    bool concluded = judged && conclude(request, document, ran, judged, spool, review, err);

    profile_free(judged);
    profile_free(ran);
    return concluded;
}

static bool was_killed(const char *text, bool has_experiments)
{
    if (!strstr(text, "<ResultSchema>"))
        return false;
    return !strstr(text, closing_tag) || (strstr(text, JOURNAL_MARK) && !has_experiments);
}

bool review_result(const struct review_request *request, struct spool *spool, struct review *review,
                   struct error *err)
{
    struct xml_source source;
    bool reviewed;

    if (!xml_source_read_result(request->path, &source, err))
        return false;
    *review = (struct review){ .has_experiments = strstr(source.text, experiment_tag) != NULL };
    if (request->baseline || adds_requirements(request) ||
        was_killed(source.text, review->has_experiments)) {
        const char *root = strstr(source.text, "<Results");
        const char *start = root ? root : source.text;
        struct stored_text document = { source.name, start,
                                        source.bytes - (size_t)(start - source.text) };

        reviewed = judge_again(request, &document, spool, review, err);
    } else {
        reviewed = spool_append(spool, source.text, source.bytes, err);
    }
    xml_source_free(&source);
    return reviewed;
}
