#include "results/stored.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/version.h"
#include "results/recover.h"
#include "xml/parse.h"

#define FIRST_LINE "<Results>\n"
#define RUN_CLOSING "\n  </TimeSpan>"

enum { LONGEST_FACT_NAME = 256 };

struct reader {
    const struct xml_source *source;
    const struct stored_options *options;
    struct stored_result *result;
    bool offsets_hold; /* the text is the file, byte for byte, and laid out as we write it */
    size_t end_offset;
    unsigned long line;
    unsigned long run_line;
    const xmlNode *asked; /* the profile's time span that the next run of DiskSpd's belongs to */
    size_t read_up_to;    /* the end of the last whole run */
    bool refused;
    struct error refusal;
};

static void add_fact(struct stored_facts *facts, char *name, const char *value)
{
    *ARRAY_APPEND(facts->items, facts->count) =
        (struct stored_fact){ .name = name, .value = text_copy(value) };
}

/* `prefix` is empty or ends with a slash. The parser has bounded the depth. */
static void add_facts(struct stored_facts *facts, const char *prefix, const xmlNode *parent)
{
    const xmlNode *previous = NULL;
    size_t position = 0;

    for (const xmlAttr *each = parent->properties; each; each = each->next)
        add_fact(facts, text_format("%s@%s", prefix, (const char *)each->name),
                 node_attribute(parent, (const char *)each->name));
    for (const xmlNode *child = parent->children; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE)
            continue;
        position = node_is(previous, (const char *)child->name) ? position + 1 : 1;
        previous = child;

        char *name = text_format("%s%s", prefix, (const char *)child->name);
        if (position > 1)
            text_append(&name, "[%zu]", position);
        if (strlen(name) < LONGEST_FACT_NAME) {
            if (*node_text(child))
                add_fact(facts, text_copy(name), node_text(child));
            text_append(&name, "/");
            add_facts(facts, name, child);
        }
        free(name);
    }
}

static bool read_system(struct reader *reader, const xmlNode *system, struct error *err)
{
    const xmlNode *stated = node_child(node_child(system, "Tool"), "ResultSchema");
    double schema = 0;

    add_facts(&reader->result->system, "", system);
    if (stated && (!node_parse_number(node_text(stated), &schema) || schema < 1))
        return error_input(err, "<ResultSchema> is \"%.80s\", which is not a format's number",
                           node_text(stated));
    if (schema > RESULT_SCHEMA_VERSION)
        return error_input(err,
                           "this result is in format %.0f, and diskspd " DISKSPD_VERSION
                           " reads only up to format %d; use a newer diskspd",
                           schema, RESULT_SCHEMA_VERSION);
    reader->result->schema = (uint32_t)schema;
    return true;
}

/* A piece is whole once its line has ended. */
static void mark_whole(struct reader *reader)
{
    bool line_ended = reader->end_offset < reader->source->bytes &&
                      reader->source->text[reader->end_offset] == '\n';

    reader->read_up_to = reader->end_offset;
    reader->offsets_hold &= line_ended && reader->result->schema > 0;
    reader->result->whole_bytes = reader->offsets_hold ? reader->end_offset + 1 : 0;
}

static void read_profile(struct reader *reader, xmlNode *profile)
{
    xmlBuffer *buffer = xmlBufferCreate();

    if (buffer && xmlNodeDump(buffer, profile->doc, profile, 0, 1) >= 0)
        reader->result->profile_xml = text_copy((const char *)xmlBufferContent(buffer));
    xmlBufferFree(buffer);
    reader->asked = node_child(node_child(profile, "TimeSpans"), "TimeSpan");
    mark_whole(reader);
}

static bool recover(struct reader *reader, const xmlNode *run, struct run_record *record,
                    struct error *err)
{
    const xmlNode *summary = node_child(run, "Summary");
    const xmlNode *asked = reader->asked;

    if (summary)
        return recover_summary(summary, record, err);
    reader->asked = node_sibling(asked, "TimeSpan");
    record->label = (struct run_label){ (uint32_t)reader->result->run_count + 1, 1, 1 };
    return recover_classic(run, asked, record, err);
}

static enum xml_verdict refuse(struct reader *reader, const struct error *cause)
{
    reader->refused = true;
    error_record(&reader->refusal, STATUS_BAD_INPUT, "%s:%lu: %s", reader->source->name,
                 reader->run_line, cause->text);
    return XML_STOP;
}

static enum xml_verdict read_run(struct reader *reader, const xmlNode *run)
{
    const struct stored_options *options = reader->options;
    struct run_record record = { 0 };
    struct error cause;

    if (recover(reader, run, &record, &cause)) {
        reader->result->run_count++;
        mark_whole(reader);
        reader->refused =
            options->on_run && !options->on_run(options->context, &record,
                                                reader->result->whole_bytes, &reader->refusal);
    } else {
        refuse(reader, &cause);
    }
    record_free(&record);
    return reader->refused ? XML_STOP : XML_DISCARD;
}

/* What no record is made from, and makes up most of a large result. */
static bool is_bulk(const xmlNode *element, unsigned depth)
{
    const xmlNode *parent = element->parent;

    if (depth == 1)
        return !node_is(element, "System") && !node_is(element, "Profile") &&
               !node_is(element, "TimeSpan");
    if (node_is(parent, "Summary"))
        return !node_is(element, "Setting") && !node_is(element, "Metric") &&
               !node_is(element, "Check") && !node_is(element, "Storage") &&
               !node_is(element, "File") && !node_is(element, "Failure");
    return node_is(element, "Iops") || node_is(element, "Activity") || node_is(element, "Holds");
}

/* Also true of a file that stops within its first line. */
static bool begins_as_ours(const struct xml_source *source)
{
    return memcmp(source->text, FIRST_LINE, min_u64(source->bytes, strlen(FIRST_LINE))) == 0;
}

static enum xml_verdict on_begin(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;
    struct error cause;

    if (depth <= 1)
        reader->run_line = reader->line;
    if (depth == 0 && !node_is(element, "Results") && !begins_as_ours(reader->source)) {
        error_record(&cause, STATUS_BAD_INPUT, "this is not a result: it holds <%s>, not <Results>",
                     (const char *)element->name);
        return refuse(reader, &cause);
    }
    return depth > 0 && is_bulk(element, depth) ? XML_DISCARD : XML_KEEP;
}

static enum xml_verdict on_end(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;
    struct error cause;

    reader->result->complete = depth == 0;
    if (depth != 1)
        return XML_KEEP;
    /* The cut fell between a closing tag and its line's end: the piece counts as not written. */
    if (reader->offsets_hold && reader->options->allow_truncated &&
        reader->end_offset == reader->source->bytes)
        return XML_STOP;
    if (node_is(element, "TimeSpan"))
        return read_run(reader, element);
    if (node_is(element, "System"))
        return read_system(reader, element, &cause) ? XML_DISCARD : refuse(reader, &cause);
    if (reader->result->profile_xml)
        return XML_DISCARD;
    read_profile(reader, element);
    return XML_KEEP;
}

/* A fault with finished runs behind it is damage, and going on would lose them. */
static bool is_cut_short(const struct reader *reader)
{
    const struct xml_source *source = reader->source;

    return (reader->read_up_to > 0 || begins_as_ours(source)) &&
           !memmem(source->text + reader->read_up_to, source->bytes - reader->read_up_to,
                   RUN_CLOSING, strlen(RUN_CLOSING));
}

/* Frees the source. */
static bool read_source(struct xml_source *source, size_t stored_bytes,
                        const struct stored_options *options, struct stored_result *result,
                        struct error *err)
{
    struct reader reader = {
        .source = source,
        .options = options ? options : &(struct stored_options){ 0 },
        .result = result,
        .offsets_hold = stored_bytes == source->bytes && begins_as_ours(source),
    };
    struct xml_filter filter = { .context = &reader,
                                 .begin = on_begin,
                                 .end = on_end,
                                 .drop_blanks = true,
                                 .end_offset = &reader.end_offset,
                                 .line = &reader.line };
    xmlDoc *document = xml_parse(source, &filter, err);
    bool ok =
        !reader.refused && (document || (reader.options->allow_truncated && is_cut_short(&reader)));

    if (reader.refused)
        *err = reader.refusal;
    xmlFreeDoc(document);
    xml_source_free(source);
    return ok;
}

bool stored_read_file(const char *path, const struct stored_options *options,
                      struct stored_result *result, struct error *err)
{
    struct xml_source source;
    struct stat status;
    size_t bytes = stat(path, &status) == 0 ? (size_t)status.st_size : 0;

    *result = (struct stored_result){ 0 };
    return xml_source_read_result(path, &source, err) &&
           read_source(&source, bytes, options, result, err);
}

bool stored_read_memory(const char *name, const void *data, size_t bytes,
                        const struct stored_options *options, struct stored_result *result,
                        struct error *err)
{
    struct xml_source source;

    *result = (struct stored_result){ 0 };
    return xml_source_from_bytes(name, data, bytes, &source, err) &&
           read_source(&source, bytes, options, result, err);
}

const char *stored_find(const struct stored_facts *facts, const char *name)
{
    for (size_t i = 0; i < facts->count; i++)
        if (strcmp(facts->items[i].name, name) == 0)
            return facts->items[i].value;
    return NULL;
}

static void free_facts(struct stored_facts *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        free(facts->items[i].name);
        free(facts->items[i].value);
    }
    free(facts->items);
}

void stored_free(struct stored_result *result)
{
    free_facts(&result->system);
    free(result->profile_xml);
    *result = (struct stored_result){ 0 };
}
