#include "xml/parse.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <limits.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/notice.h"
#include "xml/resources.h"

enum { ATTRIBUTE_LIMIT = 256 };
#define TOO_MANY_ATTRIBUTES "an element has more attributes than the limit of 256"

#define SKIP_LIMIT_BYTES (64 * MIB)

enum { LOOKAHEAD_BYTES = 32 };

struct reading {
    struct xml_source *source;
    struct xml_filter filter;
    struct error *err;
    xmlParserCtxt *parser;
    bool ends_with_root; /* whatever follows the root is the caller's */

    unsigned depth;
    unsigned skipped_depth; /* levels open inside an element that is being discarded */
    uint64_t last_offset;   /* where the parser stopped or failed */
    bool stopped;
    bool failed;
};

static void pass_byte(struct xml_source *source)
{
    source->passed_lines += source->text[source->at++] == '\n';
}

bool xml_skip_to(struct xml_source *source, const char *const texts[], size_t *found,
                 struct error *err)
{
    uint64_t limit = source->passed_bytes + source->at + SKIP_LIMIT_BYTES;
    bool begins_one[UCHAR_MAX + 1] = { false };

    for (size_t i = 0; texts[i]; i++)
        begins_one[(unsigned char)texts[i][0]] = true;
    while (source->passed_bytes + source->at < limit) {
        const char *end = source->text + source->bytes;
        const char *here = source->text + source->at;
        uint64_t lines = 0;

        for (; here < end && !begins_one[(unsigned char)*here]; here++)
            lines += *here == '\n';
        source->passed_lines += lines;
        source->at = (size_t)(here - source->text);
        if (!xml_source_fill(source, LOOKAHEAD_BYTES, err))
            return false;
        for (*found = 0; texts[*found]; ++*found)
            if (strncmp(source->text + source->at, texts[*found], strlen(texts[*found])) == 0)
                return true;
        if (source->at == source->bytes)
            return true;
        pass_byte(source);
    }
    return error_input(err, "%s holds over %s of text that is not XML", source->name,
                       units_size(SKIP_LIMIT_BYTES).text);
}

static bool refuse_between(const struct xml_source *source, const char *cause, struct error *err)
{
    return error_input(err, "%s:%ju: %s", source->name, (uintmax_t)source->passed_lines + 1, cause);
}

bool xml_skip_to_result(struct xml_source *source, struct error *err)
{
    enum { COMMENT, OPENING, CLOSING, BRACKET, TEXT_REPORT, NOTHING };
    static const char *const marks[] = {
        "<!--", "<Results", "</Results>", "<", "Results for timespan", NULL
    };

    for (size_t found = 0; xml_skip_to(source, marks, &found, err); pass_byte(source)) {
        const char *here = source->text + source->at;

        if (found == NOTHING ||
            (found == OPENING && strchr("/> \t\r\n", here[strlen(marks[OPENING])])))
            return true;
        if (found == CLOSING)
            return refuse_between(source, "a result ends here whose beginning is missing", err);
        if (found == BRACKET && source->bytes - source->at > 2 && !here[1] && here[2])
            return refuse_between(
                source, "the file goes on in UTF-16; save all of it in one encoding", err);
        if (found == TEXT_REPORT && source->copy)
            notice_warning("%s also holds a text report, which cannot be read back", source->name);
        if (found == COMMENT && !xml_skip_to(source, (const char *[]){ "-->", NULL }, &found, err))
            return false;
        if (source->at == source->bytes)
            return true;
    }
    return false;
}

/* Passes blank lines, which XML forbids before a declaration, and messages before a result. */
static bool find_start(struct xml_source *source, struct error *err)
{
    if (!xml_source_fill(source, LOOKAHEAD_BYTES, err))
        return false;
    for (size_t blanks = strspn(source->text + source->at, " \t\r\n"); blanks > 0; blanks--)
        pass_byte(source);
    if (source->text[source->at] == '<')
        return true;
    if (source->at == source->bytes && !source->input)
        return error_input(err, "%s:1: the file is empty", source->name);

    uintmax_t line = source->passed_lines + 1;

    return xml_skip_to_result(source, err) &&
           (source->at < source->bytes ||
            error_input(err, "%s:%ju: this is not XML, which starts with \"<\"", source->name,
                        line));
}

/* The parser converts no encoding, so what it has yet to read is the end of what it was given. */
static uint64_t offset_of(const struct reading *reading, const xmlChar *place)
{
    return reading->source->passed_bytes + reading->source->at -
           (uint64_t)(reading->parser->input->end - place);
}

/* Only while the parser reports a start tag, all of which is then in its buffer. */
static uint64_t start_tag_offset(const struct reading *reading)
{
    const xmlParserInput *input = reading->parser->input;
    const xmlChar *bracket = memrchr(input->base, '<', (size_t)(input->cur - input->base));

    return offset_of(reading, bracket ? bracket : input->cur);
}

static void note_place(struct reading *reading)
{
    if (reading->failed || reading->stopped)
        return;
    reading->last_offset = offset_of(reading, reading->parser->input->cur);
    reading->source->passed_lines = (unsigned)xmlSAX2GetLineNumber(reading->parser) - 1;
}

static void fail(struct reading *reading, int line, const char *cause)
{
    note_place(reading);
    if (!reading->failed && !reading->stopped)
        error_note(reading->err, STATUS_BAD_INPUT, "%s:%d: %.*s", reading->source->name, line,
                   (int)strcspn(cause, "\n"), cause);
    reading->failed = !reading->stopped;
}

static void refuse(struct reading *reading, const char *cause)
{
    fail(reading, xmlSAX2GetLineNumber(reading->parser), cause);
    xmlStopParser(reading->parser);
}

static void stop(struct reading *reading)
{
    note_place(reading);
    reading->stopped = !reading->failed;
    xmlStopParser(reading->parser);
}

static struct reading *reading_of(void *parser)
{
    return ((xmlParserCtxt *)parser)->_private;
}

static void on_error(void *parser, const xmlError *error)
{
    const char *message = error->message ? error->message : "";
    bool unescaped = error->code == XML_ERR_NAME_REQUIRED ||
                     error->code == XML_ERR_UNDECLARED_ENTITY ||
                     error->code == XML_ERR_ENTITYREF_SEMICOL_MISSING;
    struct error cause;

    if (error->level < XML_ERR_ERROR)
        return;
    error_note(&cause, STATUS_BAD_INPUT, "the XML is not well formed%s: %s",
               unescaped ? " (in text, write & as &amp; and < as &lt;)" : "", message);
    fail(reading_of(parser), error->line, cause.text);
}

static void on_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                       const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    refuse(reading_of(parser), "a DOCTYPE is not allowed; remove it");
}

static void drop(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

/* Taking the text before it along keeps the parser from gathering one ever longer text. */
static void discard(xmlNode *element)
{
    if (element->prev && element->prev->type == XML_TEXT_NODE)
        drop(element->prev);
    drop(element);
}

static void on_begin(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    struct reading *reading = reading_of(parser);
    unsigned depth = reading->depth++;

    if (reading->depth > XML_DEPTH_LIMIT) {
        refuse(reading, "elements are nested deeper than the limit of 64 levels");
        return;
    }
    if (attribute_count + namespace_count > ATTRIBUTE_LIMIT) {
        reading->source->unreadable = true;
        refuse(reading, TOO_MANY_ATTRIBUTES);
        return;
    }
    if (reading->skipped_depth) {
        reading->skipped_depth++;
        if (reading->filter.skipped &&
            reading->filter.skipped(reading->filter.context, (const char *)name) == XML_STOP)
            stop(reading);
        return;
    }
    xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                          defaulted_count, attributes);

    xmlNode *element = reading->parser->node;
    if (!element || reading->failed) {
        refuse(reading, "the XML is not well formed");
        return;
    }
    if (depth == 0)
        reading->ends_with_root |= xmlStrEqual(name, BAD_CAST "Results");
    if (reading->filter.drop_blanks && xmlIsBlankNode(element->prev))
        drop(element->prev);
    if (reading->filter.line)
        *reading->filter.line = (unsigned long)xmlSAX2GetLineNumber(parser);
    if (reading->filter.begin_offset)
        *reading->filter.begin_offset = start_tag_offset(reading);
    if (!reading->filter.begin)
        return;

    enum xml_verdict verdict = reading->filter.begin(reading->filter.context, element, depth);
    if (verdict == XML_STOP)
        stop(reading);
    else if (verdict == XML_DISCARD && depth > 0)
        reading->skipped_depth = 1;
}

static void on_end(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    struct reading *reading = reading_of(parser);
    const struct xml_filter *filter = &reading->filter;
    xmlNode *element = reading->parser->node;
    enum xml_verdict verdict = reading->skipped_depth ? XML_DISCARD : XML_KEEP;

    reading->depth--;
    if (reading->failed || (reading->skipped_depth && --reading->skipped_depth))
        return;
    xmlSAX2EndElementNs(parser, name, prefix, uri);
    if (filter->drop_blanks && element->last != element->children && xmlIsBlankNode(element->last))
        drop(element->last);
    if (filter->end && verdict == XML_KEEP) {
        if (filter->end_offset)
            *filter->end_offset = offset_of(reading, reading->parser->input->cur);
        verdict = filter->end(filter->context, element, reading->depth);
    }
    if (verdict == XML_STOP || (reading->depth == 0 && reading->ends_with_root))
        stop(reading);
    else if (verdict == XML_DISCARD && reading->depth > 0)
        discard(element);
}

static void on_text(void *parser, const xmlChar *text, int bytes)
{
    if (!reading_of(parser)->skipped_depth)
        xmlSAX2Characters(parser, text, bytes);
}

/* Before 2.12, libxml2 compares each attribute of a tag with every earlier one, and could spend
 * minutes on a tag before reporting it. Its tables show when one is far past the limit. */
static bool is_in_huge_tag(const xmlParserCtxt *parser)
{
#if LIBXML_VERSION < 21200
    return parser->maxatts > 32 * ATTRIBUTE_LIMIT ||
           parser->nsNr > 2 * XML_DEPTH_LIMIT * ATTRIBUTE_LIMIT;
#else
    (void)parser;
    return false;
#endif
}

static int feed(void *context, char *buffer, int capacity)
{
    struct reading *reading = context;
    struct xml_source *source = reading->source;

    if (reading->failed || reading->stopped)
        return 0;
    /* One byte more, so that a filter can see what follows an element. */
    reading->failed = !xml_source_fill(source, (size_t)capacity + 1, reading->err);
    if (!reading->failed && reading->parser && is_in_huge_tag(reading->parser))
        fail(reading, xmlSAX2GetLineNumber(reading->parser), TOO_MANY_ATTRIBUTES);
    if (reading->failed) {
        source->unreadable = true;
        return 0;
    }

    size_t bytes = min_u64(source->bytes - source->at, (size_t)capacity);

    memcpy(buffer, source->text + source->at, bytes);
    source->at += bytes;
    return (int)bytes;
}

static xmlSAXHandler make_handler(void)
{
    xmlSAXHandler handler = { 0 };

    xmlSAXVersion(&handler, 2);
    handler.internalSubset = on_doctype;
    handler.startElementNs = on_begin;
    handler.endElementNs = on_end;
    handler.characters = handler.ignorableWhitespace = handler.cdataBlock = on_text;
    handler.comment = NULL;
    handler.processingInstruction = NULL;
    handler.serror = (xmlStructuredErrorFunc)on_error; /* const only from libxml2 2.12 on */
    return handler;
}

static xmlDoc *parse(struct xml_source *source, const struct xml_filter *filter,
                     bool ends_with_root, struct error *err)
{
    struct reading reading = { .source = source,
                               .filter = filter ? *filter : (struct xml_filter){ 0 },
                               .err = err,
                               .ends_with_root = ends_with_root };
    xmlSAXHandler handler = make_handler();

    if (!find_start(source, err)) {
        source->unreadable = true;
        return NULL;
    }
    xml_resources_install();

    int first_line = (int)source->passed_lines + 1;
    xmlParserCtxt *parser =
        xmlCreateIOParserCtxt(&handler, NULL, feed, NULL, &reading, XML_CHAR_ENCODING_NONE);

    if (!parser)
        memory_exhausted();
    reading.parser = parser;
    parser->_private = &reading;
    /* Without entities, and with nesting bounded here, libxml2's own limits only refuse long
     * texts. */
    xmlCtxtUseOptions(parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC | XML_PARSE_BIG_LINES |
                                  XML_PARSE_HUGE);
    parser->input->line = first_line;
    xmlParseDocument(parser);
    if (!parser->wellFormed || !parser->myDoc)
        fail(&reading, first_line, "the XML is not well formed");
    if (reading.last_offset >= source->passed_bytes && (reading.failed || reading.stopped))
        source->at = min_u64(source->at, reading.last_offset - source->passed_bytes);

    xmlDoc *document = parser->myDoc;
    xmlFreeParserCtxt(parser);
    if (!reading.failed)
        return document;
    xmlFreeDoc(document);
    return NULL;
}

xmlDoc *xml_parse(const struct xml_source *source, const struct xml_filter *filter,
                  struct error *err)
{
    struct xml_source cursor = *source;

    return parse(&cursor, filter, false, err);
}

xmlDoc *xml_parse_next(struct xml_source *source, const struct xml_filter *filter,
                       struct error *err)
{
    return parse(source, filter, true, err);
}
