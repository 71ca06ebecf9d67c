#include "report/report.h"

#include <errno.h>
#include <libxml/tree.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/utf8.h"
#include "report/input.h"
#include "report/merge.h"
#include "report/stylesheet.h"
#include "xml/controls.h"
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
        if (length && xml_steers_terminal(code)) {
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

/* Frees the document. */
static bool transform(void *context, xmlDoc *document, struct error *err)
{
    const struct report_sink *sink = context;
    char *output = NULL;
    size_t bytes = 0;
    bool done = stylesheet_apply(report_formats[sink->format].name, document, &output, &bytes, err);

    xmlFreeDoc(document);
    done = done && deliver(output, bytes, sink, err);
    stylesheet_output_free(output);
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
    if (!stylesheet_needs(format->name, &need, err))
        return false;

    bool done = format->each_result ? report_read_input(source, need, transform, &sink, err)
                                    : report_read_input(source, need, add_to_merge, &merge, err);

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
