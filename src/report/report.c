#include "report/report.h"

#include <errno.h>
#include <libexslt/exslt.h>
#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "report/merge.h"
#include "report/needs.h"
#include "xml/resources.h"
#include "xml/results.h"

static void put_control(const struct report_sink *sink, uint32_t code)
{
    enum report_escape escape = report_formats[sink->format].escape;

    if (escape == ESCAPE_REFERENCE)
        fprintf(sink->stream, "&#%u;", code);
    else if (escape == ESCAPE_REPLACEMENT)
        fputs("\ufffd", sink->stream);
    else
        fprintf(sink->stream, "\\u%04x", code);
}

/* Any report may be printed on a terminal, which a path must not be able to steer. The text is
 * NUL-terminated, at `bytes` or later. */
static bool deliver(const char *text, size_t bytes, const struct report_sink *sink,
                    struct error *err)
{
    size_t written = 0;

    for (size_t at = 0, length; at < bytes; at += length ? length : 1) {
        uint32_t code;

        length = utf8_decode(text + at, &code);
        if (length && utf8_steers_terminal(code)) {
            fwrite(text + written, 1, at - written, sink->stream);
            put_control(sink, code);
            written = at + length;
        }
    }
    if (written < bytes)
        fwrite(text + written, 1, bytes - written, sink->stream);
    return (fflush(sink->stream) == 0 && !ferror(sink->stream)) ||
           error_system(err, errno, "cannot write %s", sink->name);
}

/* The XML report, which is copied */

/* Where a source's results are. */
struct extent {
    uint64_t element_begin, element_end;
    uint64_t begin, end;
    size_t results;
};

static enum xml_verdict note_begin(void *context, xmlNode *element, unsigned depth)
{
    struct extent *extent = context;

    (void)element;
    if (depth == 0 && extent->results++ == 0)
        extent->begin = extent->element_begin;
    return depth == 0 ? XML_KEEP : XML_DISCARD;
}

static enum xml_verdict note_end(void *context, xmlNode *element, unsigned depth)
{
    struct extent *extent = context;

    (void)element, (void)depth;
    extent->end = extent->element_end;
    return XML_KEEP;
}

static bool deliver_range(struct xml_source *source, uint64_t begin, uint64_t end,
                          const struct report_sink *sink, struct error *err)
{
    while (xml_source_fill(source, 1, err)) {
        uint64_t here = source->passed_bytes + source->at;
        uint64_t from = max_u64(here, begin);
        uint64_t to = min_u64(source->passed_bytes + source->bytes, end);

        if (source->at == source->bytes || here >= end)
            return true;
        if (from < to &&
            !deliver(source->text + (from - source->passed_bytes), to - from, sink, err))
            return false;
        source->at = source->bytes;
    }
    return false;
}

/* A lone result as it was written, without what may surround it; several, with what holds them. */
static bool copy_xml(struct xml_source *source, struct xml_source *again,
                     const struct report_sink *sink, struct error *err)
{
    struct extent extent = { 0 };
    const struct xml_filter filter = { &extent, note_begin, note_end,
                                       .begin_offset = &extent.element_begin,
                                       .end_offset = &extent.element_end };

    if (xml_read_results(source, &filter, err) != XML_RESULTS_READ)
        return false;
    return extent.results == 1 ? deliver_range(again, extent.begin, extent.end, sink, err)
                               : deliver_range(again, 0, UINT64_MAX, sink, err);
}

/* The others, whose stylesheets can neither write files nor reach the network */

/* What the libraries would have printed. The first words name the cause, so the rest may be lost.
 */
struct complaints {
    char text[512];
};

PRINTF_LIKE(2) static void complain(void *context, const char *format, ...)
{
    struct complaints *complaints = context;
    size_t used = strlen(complaints->text);
    va_list args;

    va_start(args, format);
    vsnprintf(complaints->text + used, sizeof complaints->text - used, format, args);
    va_end(args);
}

static void send_complaints_to(struct complaints *complaints)
{
    xsltSetGenericErrorFunc(complaints, complaints ? complain : NULL);
    xmlSetGenericErrorFunc(complaints, complaints ? complain : NULL);
}

static const char *as_one_line(struct complaints *complaints)
{
    for (char *end = complaints->text; (end = strchr(end, '\n'));)
        *end = end[1] ? ' ' : '\0';
    return complaints->text[0] ? complaints->text : "out of memory";
}

static bool forbid_side_effects(xsltSecurityPrefs *rules, xsltTransformContext *context)
{
    static const xsltSecurityOption forbidden[] = {
        XSLT_SECPREF_READ_FILE,    XSLT_SECPREF_WRITE_FILE,    XSLT_SECPREF_CREATE_DIRECTORY,
        XSLT_SECPREF_READ_NETWORK, XSLT_SECPREF_WRITE_NETWORK,
    };

    for (size_t i = 0; i < COUNT_OF(forbidden); i++) {
        if (xsltSetSecurityPrefs(rules, forbidden[i], xsltSecurityForbid) != 0)
            return false;
    }
    return xsltSetCtxtSecurityPrefs(rules, context) == 0;
}

/* The text is for xmlFree, and is NULL when empty. */
static bool apply(xsltStylesheet *sheet, xmlDoc *document, xmlChar **text, int *bytes)
{
    xsltTransformContext *context = xsltNewTransformContext(sheet, document);
    xsltSecurityPrefs *rules = xsltNewSecurityPrefs();
    xmlDoc *result = NULL;

    if (context && rules && forbid_side_effects(rules, context))
        result = xsltApplyStylesheetUser(sheet, document, NULL, NULL, NULL, context);

    bool done = result && context->state == XSLT_STATE_OK &&
                xsltSaveResultToString(text, bytes, result, sheet) == 0 && *bytes >= 0;

    xmlFreeDoc(result);
    xsltFreeTransformContext(context);
    xsltFreeSecurityPrefs(rules);
    return done;
}

static xmlDoc *parse_stylesheet(enum report_format format, struct error *err)
{
    char *path = text_format("xslt/%s.xsl", report_formats[format].name);
    xmlDoc *source = xml_resource_parse(path, err);

    free(path);
    return source;
}

/* Frees the document. */
static bool transform(void *context, xmlDoc *document, struct error *err)
{
    const struct report_sink *sink = context;
    xmlDoc *source = parse_stylesheet(sink->format, err);
    struct complaints complaints = { "" };
    xmlChar *text = NULL;
    int bytes = 0;

    exsltRegisterAll();
    send_complaints_to(&complaints);

    xsltStylesheet *sheet = source ? xsltParseStylesheetDoc(source) : NULL;
    bool done = sheet && apply(sheet, document, &text, &bytes);

    send_complaints_to(NULL);
    if (source && !done)
        error_note(err, STATUS_FAILED, "cannot make the %s report: %s",
                   report_formats[sink->format].name, as_one_line(&complaints));
    if (sheet)
        xsltFreeStylesheet(sheet); /* and its source with it */
    else
        xmlFreeDoc(source);
    xmlFreeDoc(document);
    done = done && deliver((const char *)text, (size_t)bytes, sink, err);
    xmlFree(text);
    return done;
}

static bool add_to_merge(void *merge, xmlDoc *document, struct error *err)
{
    (void)err;
    report_merge_add(merge, document);
    return true;
}

/* `again` is a second source of the same text. */
static bool render(struct xml_source *source, struct xml_source *again, struct report_sink sink,
                   struct error *err)
{
    const struct report_format_desc *format = &report_formats[sink.format];
    struct report_merge merge = { 0 };
    struct need *need = NULL;

    if (sink.format == REPORT_XML)
        return copy_xml(source, again, &sink, err);

    xmlDoc *stylesheet = parse_stylesheet(sink.format, err);
    bool done = stylesheet && need_read(stylesheet, &need, err);

    xmlFreeDoc(stylesheet);
    done =
        done && (format->each_result ? report_read_input(source, need, transform, &sink, err)
                                     : report_read_input(source, need, add_to_merge, &merge, err));
    need_free(need);
    if (done && merge.document)
        return transform(&sink, merge.document, err);
    xmlFreeDoc(merge.document);
    return done;
}

bool report_from_memory(const char *text, size_t bytes, const struct report_sink *sink,
                        struct error *err)
{
    struct xml_source source;

    if (!xml_source_from_bytes("the result", text, bytes, &source, err))
        return false;

    struct xml_source again = source;
    bool done = render(&source, &again, *sink, err);

    xml_source_free(&source);
    return done;
}

bool report_from_fd(int fd, const char *name, const struct report_sink *sink, struct error *err)
{
    struct xml_source source;
    struct xml_source again;

    xml_source_from_fd(name, fd, &source);
    xml_source_from_fd(name, fd, &again);

    bool done = render(&source, &again, *sink, err);

    xml_source_free(&again);
    xml_source_free(&source);
    return done;
}
