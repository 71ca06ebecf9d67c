#include "report/report.h"

#include <errno.h>
#include <libxml/tree.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "report/columns.h"
#include "report/merge.h"
#include "report/needs.h"
#include "xml/node.h"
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

/* Many results */

/* A frame is its head, what goes between two pieces, and its tail, with this after the first two.
 * xslt/lib/pieces.xsl has it too. */
#define FRAME_GAP "\ue000"

struct assembly {
    struct report_sink sink;
    xmlDoc *overview;      /* the document without its stored results */
    const xmlNode *listed; /* its Result for the next of those */
    size_t runs;           /* in the results so far */
    const char *between;
    size_t pieces;
    struct csv_union table;
};

static enum xml_verdict keep_overview(void *context, xmlNode *element, unsigned depth)
{
    (void)context;
    return depth == 1 && node_is(element, "Stored") ? XML_STOP : XML_KEEP;
}

static xmlDoc *read_overview(int fd, const char *name, struct error *err)
{
    struct xml_source source;

    xml_source_from_fd(name, fd, &source);

    xmlDoc *document =
        xml_source_fill(&source, 1, err)
            ? xml_parse_next(
                  &source, &(struct xml_filter){ .begin = keep_overview, .drop_blanks = true }, err)
            : NULL;
    xmlNode *stored = (xmlNode *)node_child(xmlDocGetRootElement(document), "Stored");

    xmlUnlinkNode(stored);
    xmlFreeNode(stored);
    xml_source_free(&source);
    return document;
}

static const xmlNode *list_of(const struct assembly *assembly)
{
    return node_child(xmlDocGetRootElement(assembly->overview), "Collection");
}

static void put_text(const struct assembly *assembly, const char *text)
{
    put_escaped(text, strlen(text), report_formats[assembly->sink.format].escape,
                assembly->sink.stream);
}

/* NULL on failure. The stylesheet is told the name of a result, and how many runs came before. */
static char *render_part(const struct assembly *assembly, xmlDoc *document, const char *name,
                         struct error *err)
{
    char *before = text_format("%zu", assembly->runs);
    struct rendering made = { 0 };

    xmlSetProp(xmlDocGetRootElement(document), BAD_CAST "RunsBefore", BAD_CAST before);
    if (name)
        xmlSetProp(xmlDocGetRootElement(document), BAD_CAST "PieceOf", BAD_CAST name);
    free(before);
    if (!stylesheet_apply(assembly->sink.stylesheet, document, false, &made, err))
        return NULL;
    return made.text ? made.text : text_copy("");
}

/* Frees the document. */
static bool add_piece(struct assembly *assembly, xmlDoc *document, const char *name,
                      struct error *err)
{
    char *text = render_part(assembly, document, name, err);

    FOR_EACH_CHILD (run, xmlDocGetRootElement(document), "TimeSpan")
        assembly->runs++;
    xmlFreeDoc(document);
    if (!text)
        return false;
    if (report_formats[assembly->sink.format].many == MANY_TABLES) {
        csv_union_add(&assembly->table, text);
        return true;
    }
    put_text(assembly, *text && assembly->pieces++ > 0 ? assembly->between : "");
    put_text(assembly, text);
    free(text);
    return flush(&assembly->sink, err);
}

static bool add_stored(void *context, xmlDoc *document, struct error *err)
{
    struct assembly *assembly = context;
    const char *name = node_attribute(assembly->listed, "File");

    assembly->listed = node_sibling(assembly->listed, "Result");
    return add_piece(assembly, document, name, err);
}

/* It stands in as a result whose one run failed. */
static bool add_unreadable(struct assembly *assembly, const xmlNode *unreadable, struct error *err)
{
    static const char *const attributes[][2] = { { "Span", "1" },    { "Point", "1" },
                                                 { "Round", "1" },   { "End", "unreadable" },
                                                 { "Seconds", "0" }, { "Trust", "invalid" } };
    const char *name = node_attribute(unreadable, "File");
    xmlDoc *document = xmlNewDoc(NULL);
    xmlNode *root = xmlNewDocNode(document, NULL, BAD_CAST "Results", NULL);
    xmlNode *summary = xmlNewChild(xmlNewChild(root, NULL, BAD_CAST "TimeSpan", NULL), NULL,
                                   BAD_CAST "Summary", NULL);

    xmlDocSetRootElement(document, root);
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        xmlSetProp(summary, BAD_CAST attributes[i][0], BAD_CAST attributes[i][1]);
    xmlNewTextChild(summary, NULL, BAD_CAST "Failure", BAD_CAST node_text(unreadable));
    xmlSetProp(xmlNewChild(summary, NULL, BAD_CAST "Load", NULL), BAD_CAST "Path", BAD_CAST name);
    return add_piece(assembly, document, name, err);
}

static bool add_pieces(struct assembly *assembly, struct xml_source *source, struct error *err)
{
    if (assembly->listed && !report_read_input(source, stylesheet_need(assembly->sink.stylesheet),
                                               add_stored, assembly, err))
        return false;
    FOR_EACH_CHILD (unreadable, list_of(assembly), "Unreadable")
        if (!add_unreadable(assembly, unreadable, err))
            return false;
    return true;
}

static bool assemble_table(struct assembly *assembly, struct xml_source *source, struct error *err)
{
    bool done = add_pieces(assembly, source, err);
    struct strbuf whole;

    strbuf_open(&whole);
    csv_union_write(&assembly->table, whole.stream);
    strbuf_close(&whole);
    csv_union_free(&assembly->table);
    put_text(assembly, done ? whole.text : "");
    free(whole.text);
    return done && flush(&assembly->sink, err);
}

/* Ends the text at the next gap, and gives what follows that. */
static char *cut_at_gap(char *text)
{
    char *gap = strstr(text, FRAME_GAP);

    if (!gap)
        return text + strlen(text);
    *gap = '\0';
    return gap + strlen(FRAME_GAP);
}

static bool assemble_in_frame(struct assembly *assembly, struct xml_source *source,
                              struct error *err)
{
    char *frame = render_part(assembly, assembly->overview, NULL, err);

    if (!frame)
        return false;

    char *between = cut_at_gap(frame);
    char *tail = cut_at_gap(between);

    assembly->between = between;
    put_text(assembly, frame);

    bool done = add_pieces(assembly, source, err);

    put_text(assembly, done ? tail : "");
    free(frame);
    return done && flush(&assembly->sink, err);
}

/* A user's stylesheet gets the runs as it does those of several results in one file, and after
 * them the overview. */
static bool render_for_user(struct assembly *assembly, struct xml_source *source, struct error *err)
{
    struct report_merge merge = { 0 };

    if (!assembly->listed)
        return transform(&assembly->sink, xmlCopyDoc(assembly->overview, 1), err);
    if (!report_read_input(source, stylesheet_need(assembly->sink.stylesheet), add_to_merge, &merge,
                           err)) {
        xmlFreeDoc(merge.document);
        return false;
    }
    xmlAddChildList(
        xmlDocGetRootElement(merge.document),
        xmlDocCopyNodeList(merge.document, xmlDocGetRootElement(assembly->overview)->children));
    return transform(&assembly->sink, merge.document, err);
}

static bool assemble(struct assembly *assembly, struct xml_source *source, struct error *err)
{
    xmlDoc *overview = assembly->overview;

    assembly->listed = node_child(list_of(assembly), "Result");
    if (assembly->sink.format == REPORT_OWN)
        return render_for_user(assembly, source, err);
    if (!(assembly->sink.stylesheet = stylesheet_of_format(assembly->sink.format, err)))
        return false;

    enum report_of_many many = report_formats[assembly->sink.format].many;
    bool done;

    if (many == MANY_OVERVIEW) {
        assembly->overview = NULL;
        done = transform(&assembly->sink, overview, err);
    } else {
        done = (many == MANY_TABLES ? assemble_table : assemble_in_frame)(assembly, source, err);
    }
    stylesheet_free(assembly->sink.stylesheet);
    return done;
}

bool report_of_collection(int fd, const char *name, const struct report_sink *sink,
                          struct error *err)
{
    struct assembly assembly = { .sink = *sink };
    struct xml_source source;

    xml_source_from_fd(name, fd, &source);

    bool done = sink->format == REPORT_XML ? deliver_range(&source, 0, UINT64_MAX, sink, err)
                                           : (assembly.overview = read_overview(fd, name, err)) &&
                                                 assemble(&assembly, &source, err);

    xmlFreeDoc(assembly.overview);
    xml_source_free(&source);
    return done;
}
