#include "report/report.h"

#include <errno.h>
#include <libxml/tree.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/utf8.h"
#include "report/merge.h"
#include "report/needs.h"
#include "xml/results.h"

static void put_control(uint32_t code, enum report_escape escape, FILE *stream)
{
    if (escape == ESCAPE_REFERENCE)
        fprintf(stream, "&#%u;", code);
    else if (escape == ESCAPE_REPLACEMENT)
        fputs("\ufffd", stream);
    else
        fprintf(stream, "\\u%04x", code);
}

/* Any report may be printed on a terminal, which a path must not be able to steer. The text is
 * NUL-terminated, at `bytes` or later. */
static void put_escaped(const char *text, size_t bytes, enum report_escape escape, FILE *stream)
{
    size_t written = 0;

    for (size_t at = 0, length; at < bytes; at += length ? length : 1) {
        uint32_t code;

        length = utf8_decode(text + at, &code);
        if (length && utf8_steers_terminal(code)) {
            fwrite(text + written, 1, at - written, stream);
            put_control(code, escape, stream);
            written = at + length;
        }
    }
    if (written < bytes)
        fwrite(text + written, 1, bytes - written, stream);
}

static bool flush(const struct report_sink *sink, struct error *err)
{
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
        if (from < to)
            put_escaped(source->text + (from - source->passed_bytes), to - from,
                        report_formats[REPORT_XML].escape, sink->stream);
        if (!flush(sink, err))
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
    const struct xml_filter filter = { &extent,
                                       note_begin,
                                       note_end,
                                       .drop_blanks = true,
                                       .begin_offset = &extent.element_begin,
                                       .end_offset = &extent.element_end };

    if (xml_read_results(source, &filter, err) != XML_RESULTS_READ)
        return false;
    return extent.results == 1 ? deliver_range(again, extent.begin, extent.end, sink, err)
                               : deliver_range(again, 0, UINT64_MAX, sink, err);
}

/* The others */

/* Frees the document. */
static bool transform(void *context, xmlDoc *document, struct error *err)
{
    const struct report_sink *sink = context;
    struct rendering made = { 0 };
    bool done = stylesheet_apply(sink->stylesheet, document, sink->is_terminal, &made, err);

    xmlFreeDoc(document);
    /* In another encoding, what looks like a control character may be part of a letter. */
    if (done && made.is_utf8)
        put_escaped(made.text, made.bytes,
                    sink->format == REPORT_OWN ? made.escape : report_formats[sink->format].escape,
                    sink->stream);
    else if (done && made.text)
        fwrite(made.text, 1, made.bytes, sink->stream);
    done = done && flush(sink, err);
    free(made.text);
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
    bool is_own = sink.format == REPORT_OWN;
    struct report_merge merge = { 0 };

    if (sink.format == REPORT_XML)
        return copy_xml(source, again, &sink, err);
    if (!is_own && !(sink.stylesheet = stylesheet_of_format(sink.format, err)))
        return false;

    const struct need *need = stylesheet_need(sink.stylesheet);
    bool done = !is_own && report_formats[sink.format].each_result
                    ? report_read_input(source, need, transform, &sink, err)
                    : report_read_input(source, need, add_to_merge, &merge, err);

    if (done && merge.document)
        done = transform(&sink, merge.document, err);
    else
        xmlFreeDoc(merge.document);
    if (!is_own)
        stylesheet_free(sink.stylesheet);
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
