#include "store/digest_reader.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "store/stored.h"
#include "xml/node.h"

struct reader {
    const char *name;
    void (*take)(void *context, struct digest *digest);
    void *context;
    bool is_cut, is_bare;

    /* Of the result that is being read. */
    struct digest digest;
    bool is_survey, lists_files, is_provisional, limits_errors;
    bool *searches; /* for each time span of its profile */
    size_t span_count, last_span;
    /* The runs of a search at one value. Its last point is its answer, if it has one. */
    struct digest probe;
    uint32_t probe_span, probe_point;
    struct digest *answers; /* those of the searches so far */
    size_t answer_count;
};

static void read_profile(struct reader *reader, const xmlNode *profile)
{
    struct strbuf paths;

    strbuf_open(&paths);
    reader->is_survey = node_child(profile, "Survey") != NULL;

    /* Time spans mostly repeat the paths of the one before. */
    char *previous = NULL;

    FOR_EACH_CHILD (span, node_child(profile, "TimeSpans"), "TimeSpan") {
        bool *searches = ARRAY_APPEND(reader->searches, reader->span_count);
        char *own = NULL;

        FOR_EACH_CHILD (vary, node_child(span, "Experiment"), "Vary")
            *searches |= node_attribute(vary, "From") != NULL;
        FOR_EACH_CHILD (target, node_child(span, "Targets"), "Target")
            text_append(&own, "%s%s", own ? ", " : "", node_text(node_child(target, "Path")));
        if (own && (!previous || strcmp(own, previous) != 0))
            fprintf(paths.stream, "%s%s", ftell(paths.stream) > 0 ? ", " : "", own);
        free(previous);
        previous = own;
    }
    free(previous);
    strbuf_close(&paths);
    free(reader->digest.paths);
    reader->digest.paths = paths.text;
}

static void read_storage(struct digest *digest, const xmlNode *storage)
{
    static const struct {
        const char *element, *attribute, *name;
    } facts[] = {
        { "Device", "Model", "drive" },
        { "Device", "Firmware", "firmware" },
        { "Device", "Size", "drive size" },
        { "Device", "Kind", "kind of device" },
        { "Device", "SectorBytes", "sector size" },
        { "Device", "Scheduler", "scheduler" },
        { "Device", "QueueSize", "queue size" },
        { "Device", "WriteCache", "write cache" },
        { "Device", "Rotational", "rotational" },
        { "Volume", "FileSystem", "file system" },
        { "Volume", "Source", "source" },
        { "Volume", "Options", "mount options" },
        { "Volume", "ProtocolVersion", "protocol version" },
        { "Volume", "CacheOptions", "cache options" },
    };

    for (size_t i = 0; i < COUNT_OF(facts); i++)
        FOR_EACH_CHILD (element, storage, facts[i].element)
            digest_add_fact(digest, facts[i].name, true,
                            node_attribute(element, facts[i].attribute));
    /* These two are written only while something is wrong. */
    for (const xmlNode *element = storage ? storage->children : NULL; element;
         element = element->next)
        if (node_is(element, "Device") || node_is(element, "Volume"))
            digest_add_fact(digest, "state of the array", true,
                            node_attribute(element, "MissingMembers")
                                ? "degraded"
                                : node_attribute(element, "SyncAction"));
}

static void read_run(struct reader *reader, const xmlNode *summary)
{
    size_t ranks = 0;

    FOR_EACH_CHILD (rank, summary, "Rank")
        ranks++;
    if (node_child(summary, "Metric") || !summary)
        reader->digest.ranks = max_u64(reader->digest.ranks, max_u64(ranks, 1));
    reader->is_provisional |= node_attribute(summary, "Provisional") != NULL;
    reader->lists_files |= node_child(summary, "File") != NULL;
    read_storage(&reader->digest, node_child(summary, "Storage"));
    digest_add_fact(&reader->digest, "back end", false, node_attribute(summary, "Backend"));
}

static enum verdict verdict_in(const xmlNode *element)
{
    const char *name = node_attribute(element, "Verdict");
    enum verdict verdict = VERDICT_FAIL;

    while (verdict > VERDICT_NONE && (!name || strcmp(name, verdict_name(verdict)) != 0))
        verdict--;
    return verdict;
}

static bool has_value(const xmlNode *element, const char *name, const char *value)
{
    const char *found = node_attribute(element, name);

    return found && strcmp(found, value) == 0;
}

static void end_probe(struct reader *reader)
{
    if (reader->probe_span)
        *ARRAY_APPEND(reader->answers, reader->answer_count) = reader->probe;
    reader->probe = (struct digest){ 0 };
    reader->probe_span = 0;
}

/* A search is followed by its capacity, and by the figures of the runs that confirmed that. */
static void read_capacity(struct reader *reader, uint32_t span, const xmlNode *point)
{
    double value = 0;

    end_probe(reader);
    if (node_parse_number(node_attribute(point, "X"), &value))
        digest_add_value(&reader->digest, span, "", "capacity", value);
    for (size_t k = 0; k < reader->answer_count; k++) {
        for (size_t i = 0; i < reader->answers[k].measurement_count; i++) {
            const struct measurement *measurement = &reader->answers[k].measurements[i];

            for (size_t round = 0; measurement->span == span && round < measurement->round_count;
                 round++)
                digest_add_value(&reader->digest, span, measurement->point, measurement->metric,
                                 measurement->rounds[round]);
        }
    }
}

static void read_experiment(struct reader *reader, const xmlNode *experiment)
{
    struct digest *digest = &reader->digest;
    const char *name = node_attribute(experiment, "Name"),
               *span = node_attribute(experiment, "Span");
    const xmlNode *why = node_child(experiment, "Headline");

    digest->verdict = verdict_worst(digest->verdict, verdict_in(experiment));
    if (has_value(experiment, "Complete", "false"))
        digest_note_state(digest, RESULT_UNFINISHED, NULL);
    FOR_EACH_CHILD (requirement, experiment, "Requirement") {
        enum verdict verdict = verdict_in(requirement);
        bool is_named = name && reader->span_count > 1;
        const char *metric = node_attribute(requirement, "Metric");
        const struct metric_def *def = metric ? metric_def_of(metric) : NULL;

        reader->limits_errors |=
            def && (def == metric_def_of("errors") || def == metric_def_of("outage"));
        *ARRAY_APPEND(digest->limits, digest->limit_count) = (struct limit_outcome){
            text_format("%s%s%s", is_named ? name : "", is_named ? ": " : "",
                        node_text(requirement)),
            verdict > VERDICT_PASS
                ? text_copy(node_text(why ? why : node_child(experiment, "Answer")))
                : NULL,
            verdict
        };
    }
    FOR_EACH_CHILD (point, experiment, "Point")
        if (span && has_value(point, "Mark", "capacity"))
            read_capacity(reader, (uint32_t)strtoul(span, NULL, 10), point);
}

static void read_survey(struct digest *digest, const xmlNode *survey)
{
    for (enum check_status trust = CHECK_OK; trust <= CHECK_INVALID; trust++)
        digest->trust =
            has_value(survey, "Trust", check_status_name(trust)) ? trust : digest->trust;
    if (has_value(survey, "Finished", "false"))
        digest_note_state(digest, RESULT_UNFINISHED, NULL);
    FOR_EACH_CHILD (figure, survey, "Figure") {
        const char *name = node_attribute(figure, "Name");
        double value = 0;

        /* The knee is a power of two, and flips between neighbours by chance. */
        if (has_value(figure, "Invalid", "true"))
            digest_note_state(digest, RESULT_INVALID, node_text(node_child(survey, "Headline")));
        else if (name && strcmp(name, "depth") != 0 &&
                 node_parse_number(node_attribute(figure, "Value"), &value))
            digest_add_value(digest, 0, "", name, value);
    }
}

static void see_part(void *context, const xmlNode *part)
{
    struct reader *reader = context;

    if (node_is(part, "Profile"))
        read_profile(reader, part);
    else if (node_is(part, "TimeSpan"))
        read_run(reader, node_child(part, "Summary"));
    else if (node_is(part, "Experiment"))
        read_experiment(reader, part);
    else if (node_is(part, "Survey"))
        read_survey(&reader->digest, part);
}

static bool take_run(void *context, struct stored_run *run, struct error *err)
{
    struct reader *reader = context;
    const struct run_summary *summary = &run->summary;
    uint32_t span = summary->label.span;
    bool searches = span >= 1 && span <= reader->span_count && reader->searches[span - 1];
    char *point = text_copy("");

    (void)err;
    reader->last_span = max_u64(reader->last_span, span);
    if (reader->digest.started_ns == 0)
        reader->digest.started_ns = run->outcome.start_wall_ns;
    for (size_t i = 0; i < summary->setting_count; i++)
        text_append(&point, "%s%s=%s", i ? ", " : "", summary->settings[i].key,
                    summary->settings[i].value);
    digest_add_run(&reader->digest, summary, searches || reader->is_survey ? NULL : point);
    free(point);
    if (!searches)
        return true;
    if (span != reader->probe_span)
        end_probe(reader);
    else if (summary->label.point != reader->probe_point)
        digest_free(&reader->probe);
    reader->probe_span = span;
    reader->probe_point = summary->label.point;
    digest_add_run(&reader->probe, summary, "at capacity");
    return true;
}

static char *text_at(const struct stored_result *result, const char *path)
{
    const char *text = stored_find(result, path);

    return text_copy(text ? text : "");
}

static void read_system(struct digest *digest, const struct stored_result *result)
{
    const char *hash = stored_find(result, "ProfileHash");

    digest->label = text_at(result, "Label");
    digest->host = text_at(result, "ComputerName");
    digest->profile_hash = hash ? text_copy(hash) : NULL;
    digest->is_dated = digest_parse_date(stored_find(result, "RunTime"), &digest->seconds);
    if (!digest->is_dated && digest->started_ns > 0) {
        digest->is_dated = true;
        digest->seconds = (int64_t)(digest->started_ns / 1000000000);
    }
    if (result->schema == 0)
        digest->trust = CHECK_NOT_CHECKED;
    digest_add_fact(digest, "platform", false, result->schema ? "Linux" : "Windows");
    for (const struct machine_fact *fact = machine_facts; fact->name; fact++)
        digest_add_fact(digest, fact->name, false, stored_find(result, fact->path));
    if (digest_fact(digest, "file system") && !digest_fact(digest, "state of the array"))
        digest_add_fact(digest, "state of the array", true, "normal");
}

static void settle_state(struct reader *reader, const struct stored_result *result)
{
    struct digest *digest = &reader->digest;

    if (digest->errors > 0 && (!reader->limits_errors || digest->state == RESULT_UNFINISHED)) {
        char *why = text_format(
            "%.0f requests failed, and no limit on errors or outage allows that.", digest->errors);

        digest_note_state(digest, RESULT_FAILED, why);
        free(why);
    }
    if (reader->is_provisional && digest->state == RESULT_INTERRUPTED) {
        digest->state = RESULT_COMPLETE;
        digest_note_state(digest, RESULT_UNFINISHED,
                          "A run was saved as it went on, and its end was never recorded.");
    }
    if (result->run_count == 0 || reader->last_span < reader->span_count ||
        (result->schema && result->asks_experiments && !result->has_experiments))
        digest_note_state(digest, RESULT_UNFINISHED, NULL);
    if (digest->verdict == VERDICT_PASS && digest->state > RESULT_INVALID)
        digest->verdict = VERDICT_INCONCLUSIVE;
}

static void forget_result(struct reader *reader)
{
    end_probe(reader);
    for (size_t i = 0; i < reader->answer_count; i++)
        digest_free(&reader->answers[i]);
    free(reader->answers);
    free(reader->searches);
    digest_free(&reader->digest);
    *reader = (struct reader){ reader->name, reader->take, reader->context,
                               .is_cut = reader->is_cut, .is_bare = reader->is_bare };
}

static void take_result(void *context, struct stored_result *result)
{
    struct reader *reader = context;
    struct digest *digest = &reader->digest;

    reader->is_cut |= !result->complete;
    reader->is_bare |= result->complete && !result->profile_xml && result->run_count == 0;
    if (result->complete && (result->profile_xml || result->run_count > 0)) {
        read_system(digest, result);
        digest->begin = result->begin;
        digest->end = result->end;
        /* Release 1.0 wrote no File. */
        digest->is_older = !reader->lists_files;
        digest->paths = digest->paths ? digest->paths : text_copy("");
        digest->profile_xml = result->profile_xml;
        result->profile_xml = NULL;
        settle_state(reader, result);
        reader->take(reader->context, digest);
        *digest = (struct digest){ 0 };
    }
    forget_result(reader);
}

bool digests_read(struct xml_source *source, void (*take)(void *context, struct digest *digest),
                  void *context, struct error *err)
{
    struct reader reader = { source->name, take, context, .is_cut = false };
    const struct stored_options options = { .allow_truncated = true,
                                            .allow_several = true,
                                            .only_summaries = true,
                                            .take_run = take_run,
                                            .take_result = take_result,
                                            .see_part = see_part,
                                            .context = &reader };
    struct stored_result scratch;
    bool read = stored_read(source, &options, &scratch, err);

    stored_free(&scratch);
    forget_result(&reader);
    if (read && reader.is_cut)
        return error_input(err, "%s is cut short: it has no </Results>", reader.name);
    return read && (!reader.is_bare ||
                    error_input(err, "%s holds neither a profile nor a run", reader.name));
}
