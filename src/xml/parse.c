#include "xml/parse.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "xml/resources.h"

/* libxml2 compares each attribute of an element with every earlier one. */
enum { ATTRIBUTE_LIMIT = 256 };

struct reading {
    const struct xml_source *source;
    struct xml_filter filter;
    struct error *err;
    xmlParserCtxt *parser;
    size_t start; /* of the XML in the source's text */
    size_t next;  /* the first byte that the parser has not been given */
    int first_line;
    bool is_result;

    unsigned depth;
    unsigned skipped_depth; /* levels open inside an element that is being discarded */
    bool stopped;
    bool failed;
};

static bool is_tag(const char *text, const char *name)
{
    size_t length = strlen(name);

    return strncmp(text, name, length) == 0 && text[length] && strchr("> \t\r\n", text[length]);
}

static int line_at(const struct xml_source *source, size_t offset)
{
    int line = 1;

    for (size_t i = 0; i < offset; i++)
        line += source->text[i] == '\n';
    return line;
}

/* Passes blank lines, which XML forbids before a declaration, and messages before a result. */
static size_t find_start(const struct xml_source *source)
{
    const char *first = source->text + strspn(source->text, " \t\r\n");

    if (*first != '<')
        for (const char *at = first; (at = strchr(at, '<')); at++)
            if (is_tag(at, "<Results"))
                return (size_t)(at - source->text);
    return (size_t)(first - source->text);
}

static void fail(struct reading *reading, int line, const char *cause)
{
    if (!reading->failed && !reading->stopped)
        error_record(reading->err, STATUS_BAD_INPUT, "%s:%d: %.*s", reading->source->name, line,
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
    if (strstr(message, "huge text node"))
        error_record(&cause, STATUS_BAD_INPUT, "an element's text is over the limit of 10 MB");
    else
        error_record(&cause, STATUS_BAD_INPUT, "the XML is not well formed%s: %s",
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
    if (reading->skipped_depth) {
        reading->skipped_depth++;
        return;
    }
    xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                          defaulted_count, attributes);

    xmlNode *element = reading->parser->node;
    if (!element || reading->failed) {
        refuse(reading, "out of memory");
        return;
    }
    if (depth == 0)
        reading->is_result = xmlStrEqual(name, BAD_CAST "Results");
    if (reading->filter.drop_blanks && xmlIsBlankNode(element->prev))
        drop(element->prev);
    if (reading->filter.line)
        *reading->filter.line = (unsigned long)xmlSAX2GetLineNumber(parser);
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
            *filter->end_offset = reading->start + (size_t)xmlByteConsumed(reading->parser);
        verdict = filter->end(filter->context, element, reading->depth);
    }
    if (verdict == XML_STOP || (reading->depth == 0 && reading->is_result))
        stop(reading);
    else if (verdict == XML_DISCARD && reading->depth > 0)
        discard(element);
}

static void on_text(void *parser, const xmlChar *text, int bytes)
{
    if (!reading_of(parser)->skipped_depth)
        xmlSAX2Characters(parser, text, bytes);
}

static int feed(void *context, char *buffer, int capacity)
{
    struct reading *reading = context;
    size_t bytes = min_u64(reading->source->bytes - reading->next, (size_t)capacity);

    if (reading->failed)
        return 0;
    memcpy(buffer, reading->source->text + reading->next, bytes);
    reading->next += bytes;
    return (int)bytes;
}

/* Counts the attributes of each start tag before the parser spends minutes on one. */
static bool check_attributes(struct reading *reading)
{
    const char *text = reading->source->text;

    for (const char *at = text + reading->start; (at = strchr(at, '<'));) {
        size_t count = 0;

        if (*++at == '!' || *at == '?')
            continue;
        while (at += strcspn(at, "\"'<>"), *at == '"' || *at == '\'') {
            at += 1 + strcspn(at + 1, *at == '"' ? "\"<" : "'<");
            at += *at && *at != '<';
            if (++count > ATTRIBUTE_LIMIT) {
                fail(reading, line_at(reading->source, (size_t)(at - text)),
                     "an element has more attributes than the limit of 256");
                return false;
            }
        }
    }
    return true;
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

static xmlDoc *run_parser(struct reading *reading)
{
    xmlSAXHandler handler = make_handler();
    xmlParserCtxt *parser =
        xmlCreateIOParserCtxt(&handler, NULL, feed, NULL, reading, XML_CHAR_ENCODING_NONE);

    if (!parser) {
        fail(reading, 1, "out of memory");
        return NULL;
    }
    reading->parser = parser;
    parser->_private = reading;
    xmlCtxtUseOptions(parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC | XML_PARSE_BIG_LINES);
    parser->input->line = reading->first_line;
    xmlParseDocument(parser);
    if (!parser->wellFormed || !parser->myDoc)
        fail(reading, reading->first_line, "the XML is not well formed");

    xmlDoc *document = parser->myDoc;
    xmlFreeParserCtxt(parser);
    if (!reading->failed)
        return document;
    xmlFreeDoc(document);
    return NULL;
}

xmlDoc *xml_parse(const struct xml_source *source, const struct xml_filter *filter,
                  struct error *err)
{
    struct reading reading = { .source = source, .err = err, .start = find_start(source) };

    xml_resources_install();
    if (filter)
        reading.filter = *filter;
    reading.next = reading.start;
    reading.first_line = line_at(source, reading.start);
    if (reading.start == source->bytes)
        fail(&reading, 1, "the file is empty");
    else if (source->text[reading.start] != '<')
        fail(&reading, reading.first_line, "this is not XML, which starts with \"<\"");
    return !reading.failed && check_attributes(&reading) ? run_parser(&reading) : NULL;
}
