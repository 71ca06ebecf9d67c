#include "report/input.h"

#include <libxml/tree.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "xml/node.h"
#include "xml/results.h"

/* The page shows the threads, CPUs and series of no later run: $detailed-runs in html.xsl. */
enum { DETAILED_RUNS = 200 };

enum reader {
    READ_BY_TEXT = 1 << 0,
    READ_BY_PAGE = 1 << 1,   /* html, in the first DETAILED_RUNS runs */
    READ_TO_DERIVE = 1 << 2, /* any format but text, in a Windows result, which has no Summary */
    READ_TO_DRAW = 1 << 3,   /* html, in a Windows result */
};

/* Who reads what, inside a run. Whatever is not listed is kept. */
static const struct part {
    unsigned depth;
    const char *parent;
    const char *name;
    unsigned readers;
} parts[] = {
    { 5, "Iops", "Bucket", 0 },
    { 3, "Iops", "Bucket", READ_TO_DRAW },
    { 3, "Latency", "Bucket", READ_BY_TEXT | READ_TO_DERIVE },
    { 3, "CpuUtilization", "CPU", READ_BY_TEXT | READ_BY_PAGE },
    { 2, "TimeSpan", "Thread", READ_BY_TEXT | READ_BY_PAGE | READ_TO_DERIVE },
    { 3, "Summary", "Worker", READ_BY_TEXT | READ_BY_PAGE },
    { 4, "Load", "Series", READ_BY_PAGE },
    { 4, "Load", "Curve", READ_BY_PAGE },
};

struct loader {
    enum report_format format;
    report_taker *take;
    void *context;
    struct error *err;
    bool refused;
    size_t runs; /* of all the results so far */

    xmlDoc *document; /* of the result that is being read */
    bool ours;
    bool *experimental; /* for each time span of its profile: it has an Experiment */
    size_t span_count;
    size_t last_span; /* of the latest run, from 1 */
};

static unsigned readers_now(const struct loader *loader)
{
    unsigned readers = loader->ours ? 0 : READ_TO_DERIVE;

    if (loader->format == REPORT_TEXT)
        return READ_BY_TEXT;
    if (loader->format == REPORT_HTML && loader->runs <= DETAILED_RUNS)
        readers |= READ_BY_PAGE;
    if (loader->format == REPORT_HTML && !loader->ours)
        readers |= READ_TO_DRAW;
    return readers;
}

/* A chart of a Windows series needs only the rates and the mean latencies. */
static void drop_extremes(xmlNode *bucket)
{
    for (xmlAttr *next, *attribute = bucket->properties; attribute; attribute = next) {
        const char *name = (const char *)attribute->name;

        next = attribute->next;
        if (strstr(name, "Latency") && !strstr(name, "Avg"))
            xmlRemoveProp(attribute);
    }
}

static enum xml_verdict begin_element(void *context, xmlNode *element, unsigned depth)
{
    struct loader *loader = context;

    if (depth == 0) {
        loader->document = xmlNewDoc(NULL);
        loader->document->dict = xmlDictCreate();
        xmlDocSetRootElement(loader->document, xmlDocCopyNode(element, loader->document, 2));
        loader->ours = false;
        free(loader->experimental);
        loader->experimental = NULL;
        loader->span_count = loader->last_span = 0;
    }
    if (depth == 1 && node_is(element, "TimeSpan"))
        loader->runs++;
    if (depth == 3 && node_is(element, "ResultSchema"))
        loader->ours = true;
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        if (depth == part->depth && node_is(element, part->name) &&
            node_is(element->parent, part->parent))
            return part->readers & readers_now(loader) ? XML_KEEP : XML_DISCARD;
    }
    return XML_KEEP;
}

/* Of the whole percentiles, the text report prints only these. */
static bool in_latency_chart(const char *percentile)
{
    static const char *const rows[] = { "0", "25", "50", "75", "90", "95", "99", "100" };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcmp(percentile, rows[i]) == 0)
            return true;
    }
    return percentile[strspn(percentile, "0123456789")] != '\0';
}

/* The summary reads no more than the first run of an experiment, unless a run went wrong or had
 * ranks. Leaving the others out lets a long batch be summed up in little memory. */
static bool is_summed_up(struct loader *loader, const xmlNode *run)
{
    const xmlNode *summary = node_child(run, "Summary");
    const char *label = node_attribute(summary, "Span");
    const char *end = node_attribute(summary, "End");
    size_t span = label ? strtoul(label, NULL, 10) : 0;
    bool is_first = span != loader->last_span;

    loader->last_span = span;
    return loader->format == REPORT_SUMMARY && !is_first && span >= 1 &&
           span <= loader->span_count && loader->experimental[span - 1] && end &&
           strcmp(end, "complete") == 0 && !node_child(summary, "Rank");
}

static enum xml_verdict end_element(void *context, xmlNode *element, unsigned depth)
{
    struct loader *loader = context;

    if (depth == 0) {
        loader->refused = !loader->take(loader->context, loader->document, loader->err);
        loader->document = NULL;
        return loader->refused ? XML_STOP : XML_DISCARD;
    }
    if (depth == 3 && node_is(element, "TimeSpan") && node_is(element->parent, "TimeSpans"))
        *ARRAY_APPEND(loader->experimental, loader->span_count) =
            node_child(element, "Experiment") != NULL;
    if (depth == 1 && node_is(element, "TimeSpan") && is_summed_up(loader, element))
        return XML_DISCARD;
    if (depth == 1) {
        xmlAddChild(xmlDocGetRootElement(loader->document),
                    xmlDocCopyNode(element, loader->document, 1));
        return XML_DISCARD;
    }
    if (depth != 3 || !node_is(element, "Bucket"))
        return XML_KEEP;
    drop_extremes(element);
    if (loader->format != REPORT_TEXT)
        return XML_KEEP;

    const xmlNode *percentile = xmlFirstElementChild(element);
    const xmlNode *text =
        percentile && node_is(percentile, "Percentile") ? percentile->children : NULL;
    if (text && text->type == XML_TEXT_NODE && !in_latency_chart((const char *)text->content))
        return XML_DISCARD;
    return XML_KEEP;
}

bool report_read_input(struct xml_source *source, enum report_format format, report_taker *take,
                       void *context, struct error *err)
{
    struct loader loader = { .format = format, .take = take, .context = context, .err = err };
    const struct xml_filter filter = { &loader, .begin = begin_element, .end = end_element };
    bool loaded = xml_read_results(source, &filter, err) == XML_RESULTS_READ && !loader.refused;

    free(loader.experimental);
    xmlFreeDoc(loader.document);
    return loaded;
}
