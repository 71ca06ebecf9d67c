#include "store/stored.h"

#include <libxml/xpath.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/version.h"
#include "store/classic.h"
#include "store/summary.h"
#include "xml/node.h"
#include "xml/results.h"

#define FIRST_LINE "<Results>\n"

const struct machine_fact machine_facts[] = {
    { "ComputerName", "host" },
    { "Tool/Version", "diskspd version" },
    { "ProcessorName", "processor" },
    { "ProcessorTopology/Group[1]/@ActiveProcessors", "CPUs" },
    { "PowerScheme/@Name", "power scheme" },
    { "Machine/@OperatingSystem", "operating system" },
    { "Machine/@Kernel", "kernel" },
    { "Machine/@Architecture", "architecture" },
    { "Machine/@Product", "machine" },
    { "Machine/@Hypervisor", "hypervisor" },
    { "Machine/@Memory", "memory" },
    { "Machine/@AllowedCpus", "allowed CPUs" },
    { 0 },
};

struct reader {
    const struct xml_source *source;
    const struct stored_options *options;
    struct stored_result *result;
    bool offsets_hold; /* the text is the file, byte for byte, and laid out as we write it */
    uint64_t begin_offset;
    uint64_t end_offset;
    size_t result_count;
    unsigned long line;
    unsigned long run_line;
    const xmlNode *asked; /* the profile's time span that the next run of DiskSpd's belongs to */
    struct error *err;
    bool refused;
    bool awaits_provisional_warning; /* the first after such a run, which holds only for that */
};

static bool read_system(struct reader *reader, xmlNode *system, struct error *err)
{
    struct stored_result *result = reader->result;
    const xmlNode *stated = node_child(node_child(system, "Tool"), "ResultSchema");
    double schema = 0;

    if (!result->system)
        result->system = xmlNewDoc(NULL);
    xmlAddChild((xmlNode *)result->system, xmlDocCopyNode(system, result->system, 1));
    if (stated && (!node_parse_number(node_text(stated), &schema) || schema < 1))
        return error_input(err, "<ResultSchema> is \"%.80s\", which is not a format's number",
                           node_text(stated));
    if (schema > RESULT_SCHEMA_VERSION && !reader->options->skip_runs)
        return error_input(err,
                           "this result is in format %.0f, and diskspd " DISKSPD_VERSION
                           " reads only up to format %d; use a newer diskspd",
                           schema, RESULT_SCHEMA_VERSION);
    result->schema = schema < UINT32_MAX ? (uint32_t)schema : UINT32_MAX;
    return true;
}

/* The character after the element that has just ended, or NUL at the end of the text. */
static char following(const struct reader *reader)
{
    uint64_t at = reader->end_offset - reader->source->passed_bytes;

    return reader->source->text[min_u64(at, reader->source->bytes)];
}

/* An element counts as written once its line has ended. */
static void mark_whole(struct reader *reader)
{
    reader->offsets_hold &=
        following(reader) == '\n' && reader->result->schema > 0 && !reader->source->converted;
    reader->result->whole_bytes = reader->offsets_hold ? reader->end_offset + 1 : 0;
}

static void read_profile(struct reader *reader, xmlNode *profile)
{
    xmlBuffer *buffer = xmlBufferCreate();

    if (buffer && xmlNodeDump(buffer, profile->doc, profile, 0, 1) >= 0)
        reader->result->profile_xml = text_copy((const char *)xmlBufferContent(buffer));
    xmlBufferFree(buffer);
    reader->result->asks_experiments = node_child(profile, "Survey") != NULL;
    reader->asked = node_child(node_child(profile, "TimeSpans"), "TimeSpan");
    for (const xmlNode *span = reader->asked; span; span = node_sibling(span, "TimeSpan"))
        reader->result->asks_experiments |= node_child(span, "Experiment") != NULL;
    mark_whole(reader);
}

static bool parse_run(struct reader *reader, const xmlNode *element, struct stored_run *run,
                      struct error *err)
{
    const xmlNode *summary = node_child(element, "Summary");
    const xmlNode *asked = reader->asked;

    run->summary.retried = node_is(element, "FailedTry");
    if (run->summary.retried)
        return summary_read(element, &run->summary, &run->outcome, err) &&
               (run->summary.end != END_COMPLETE ||
                error_input(err, "a <FailedTry> cannot be complete"));
    if (summary)
        return summary_read(summary, &run->summary, &run->outcome, err);
    reader->asked = node_sibling(asked, "TimeSpan");
    run->summary.label = (struct run_label){ (uint32_t)reader->result->run_count + 1, 1, 1 };
    return classic_read(element, asked, &run->summary, &run->outcome, err);
}

/* Puts the place before the error's text. */
static enum xml_verdict refuse(struct reader *reader)
{
    reader->refused = true;
    error_note(reader->err, STATUS_BAD_INPUT, "%s:%lu: %s", reader->source->name, reader->run_line,
               reader->err->text);
    return XML_STOP;
}

static enum xml_verdict read_run(struct reader *reader, const xmlNode *element)
{
    const struct stored_options *options = reader->options;
    struct stored_run run = { .result = reader->result_count - 1 };

    if (options->skip_runs) {
        reader->result->run_count += node_is(element, "TimeSpan");
    } else if (parse_run(reader, element, &run, reader->err)) {
        summary_list_targets(&run.summary, &run.outcome);
        reader->result->run_count += !run.summary.retried;
        reader->awaits_provisional_warning = run.outcome.provisional;
        mark_whole(reader);
        run.end_offset = reader->result->whole_bytes;
        reader->refused =
            options->take_run && !options->take_run(options->context, &run, reader->err);
    } else {
        refuse(reader);
    }
    summary_free(&run.summary);
    outcome_free(&run.outcome);
    return reader->refused ? XML_STOP : XML_DISCARD;
}

/* What only reports read, and makes up most of a large result. */
static bool is_bulk(const struct reader *reader, const xmlNode *element, unsigned depth)
{
    const xmlNode *parent = element->parent;

    if (reader->options->only_summaries && reader->result->schema > 0 &&
        (node_is(parent, "TimeSpan") && depth == 2
             ? !node_is(element, "Summary")
             : node_is(element, "Outcome") || node_is(element, "Worker") ||
                   node_is(element, "Figures")))
        return true;
    if (depth == 2 && node_is(parent, "TimeSpan"))
        return reader->options->skip_runs || node_is(element, "Iops");
    if (reader->options->see_part &&
        (node_is(parent, "Experiment") || node_is(parent, "Survey") || node_is(element, "Rank")))
        return false;
    if (node_is(parent, "Rank") || node_is(parent, "Point"))
        return true;
    if (depth == 2)
        return !node_is(parent, "System") && !node_is(parent, "Profile") &&
               !node_is(parent, "FailedTry") && !node_is(parent, "Warnings");
    if (node_is(parent, "Summary"))
        return node_is(element, "Rank") || node_is(element, "Chart");
    if (node_is(parent, "Load"))
        return true;
    return node_is(element, "Iops") || node_is(element, "Activity") || node_is(element, "Holds");
}

static enum xml_verdict on_begin(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;

    if (depth <= 1)
        reader->run_line = reader->line;
    if (depth == 0 && reader->result_count++ > 0) {
        if (!reader->options->allow_several) {
            error_note(reader->err, STATUS_BAD_INPUT,
                       "a second result begins here, and only a file with one will do");
            return refuse(reader);
        }
        stored_free(reader->result);
        reader->asked = NULL;
        reader->offsets_hold = false;
    }
    if (depth == 0)
        reader->result->begin = reader->begin_offset;
    return depth > 1 && is_bulk(reader, element, depth) ? XML_DISCARD : XML_KEEP;
}

static void add_part(struct stored_result *result, const xmlNode *element, uint64_t end)
{
    struct stored_part *last = result->part_count ? &result->parts[result->part_count - 1] : NULL;
    struct stored_part part = { STORED_OTHER, last ? last->end : result->begin, end };

    if (node_is(element, "System") || node_is(element, "Profile") || node_is(element, "TimeSpan") ||
        node_is(element, "FailedTry") || node_is(element, "Totals"))
        part.kind = STORED_MEASUREMENTS;
    else if (node_is(element, "Experiment") || node_is(element, "Survey"))
        part.kind = STORED_CONCLUSIONS;
    result->has_experiments |= part.kind == STORED_CONCLUSIONS;
    result->has_totals |= node_is(element, "Totals");
    if (last && last->kind == part.kind)
        last->end = end;
    else
        *ARRAY_APPEND(result->parts, result->part_count) = part;
}

static void pass_result(const struct reader *reader)
{
    if (reader->options->take_result)
        reader->options->take_result(reader->options->context, reader->result);
}

static enum xml_verdict on_end(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;

    if (depth == 2 && reader->options->recall_warnings && node_is(element, "Warning")) {
        if (!reader->awaits_provisional_warning)
            notice_recall(node_text(element));
        reader->awaits_provisional_warning = false;
    }
    if (depth > 1)
        return XML_KEEP;
    if (depth == 0) {
        reader->result->complete = true;
        reader->result->end = reader->end_offset;
        pass_result(reader);
        return XML_KEEP;
    }
    /* The cut fell between a closing tag and its line's end: the element counts as not written. */
    if (reader->offsets_hold && !following(reader))
        return XML_DISCARD;
    add_part(reader->result, element, reader->end_offset);
    if (reader->options->see_part)
        reader->options->see_part(reader->options->context, element);
    if (node_is(element, "TimeSpan") || node_is(element, "FailedTry"))
        return read_run(reader, element);
    if (node_is(element, "System"))
        return read_system(reader, element, reader->err) ? XML_DISCARD : refuse(reader);
    if (!node_is(element, "Profile") || reader->result->profile_xml)
        return XML_DISCARD;
    read_profile(reader, element);
    return XML_KEEP;
}

/* True of a file of ours that stops before its first element has begun. */
static bool is_first_words(const struct xml_source *source)
{
    static const char words[] = FIRST_LINE "  <System>";

    return !source->input && source->bytes < strlen(words) &&
           memcmp(source->text, words, source->bytes) == 0;
}

bool stored_read(struct xml_source *source, const struct stored_options *options,
                 struct stored_result *result, struct error *err)
{
    struct reader reader = { .source = source, .options = options, .result = result, .err = err };
    struct xml_filter filter = { .context = &reader,
                                 .begin = on_begin,
                                 .end = on_end,
                                 .drop_blanks = true,
                                 .line = &reader.line,
                                 .begin_offset = &reader.begin_offset,
                                 .end_offset = &reader.end_offset };

    *result = (struct stored_result){ 0 };
    if (!xml_source_fill(source, 1, err))
        return false;
    reader.offsets_hold = strncmp(source->text, FIRST_LINE, strlen(FIRST_LINE)) == 0;

    enum xml_results_end end = options->allow_truncated && is_first_words(source)
                                   ? XML_RESULTS_CUT
                                   : xml_read_results(source, &filter, err);
    bool ok = end == XML_RESULTS_READ || (end == XML_RESULTS_CUT && options->allow_truncated);

    if (ok && end == XML_RESULTS_CUT)
        pass_result(&reader);
    if (ok && source->guessed_encoding)
        notice_warning("%s: " XML_GUESSED_ENCODING, source->name);
    return ok && !reader.refused;
}

bool stored_read_file(const char *path, const struct stored_options *options,
                      struct stored_result *result, struct error *err)
{
    struct xml_source source;

    *result = (struct stored_result){ 0 };

    bool ok = xml_source_open(path, &source, err) && stored_read(&source, options, result, err);

    xml_source_free(&source);
    return ok;
}

bool stored_read_memory(const char *name, const void *data, size_t bytes,
                        const struct stored_options *options, struct stored_result *result,
                        struct error *err)
{
    struct xml_source source;

    *result = (struct stored_result){ 0 };

    bool ok = xml_source_from_bytes(name, data, bytes, &source, err) &&
              stored_read(&source, options, result, err);

    xml_source_free(&source);
    return ok;
}

const char *stored_find(const struct stored_result *result, const char *path)
{
    char *query = text_format("/System/%s", path);
    xmlXPathContext *context = xmlXPathNewContext(result->system);
    xmlXPathObject *found = result->system ? xmlXPathEval(BAD_CAST query, context) : NULL;
    const xmlNode *node = found ? xmlXPathNodeSetItem(found->nodesetval, 0) : NULL;

    xmlXPathFreeObject(found);
    xmlXPathFreeContext(context);
    free(query);
    return node && (node->type == XML_ATTRIBUTE_NODE || *node_text(node)) ? node_text(node) : NULL;
}

void stored_free(struct stored_result *result)
{
    xmlFreeDoc(result->system);
    free(result->profile_xml);
    free(result->parts);
    *result = (struct stored_result){ 0 };
}
