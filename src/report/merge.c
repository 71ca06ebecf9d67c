#include "report/merge.h"

#include <libxml/tree.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "xml/node.h"

/* The tree is this file's to change. */
static xmlNode *child_named(xmlNode *parent, const char *name)
{
    return (xmlNode *)node_child(parent, name);
}

static const char *attribute_of(const xmlNode *element, const char *name)
{
    const char *value = node_attribute(element, name);

    return value ? value : "";
}

/* Frees the text. */
static void set_attribute(xmlNode *element, const char *name, char *text)
{
    xmlSetProp(element, BAD_CAST name, BAD_CAST text);
    free(text);
}

/* What tells the time spans of one result from those of the others. */
struct origin {
    char *name;
    char *variants; /* joined by "+"; NULL if there are none */
    const xmlNode *system;
    size_t earlier_spans;
    size_t spans;
};

static void rename_span(xmlNode *element, const struct origin *origin, size_t span)
{
    const char *name = attribute_of(element, "Name");
    char *usual = text_format("span%zu", span);
    bool says_more = origin->spans > 1 || (*name && strcmp(name, usual) != 0);

    set_attribute(element, "Name",
                  says_more ? text_format("%s, %s", origin->name, *name ? name : usual)
                            : text_copy(origin->name));
    free(usual);
}

/* Returns how many time spans the result takes up. */
static size_t relabel(xmlNode *root, struct origin *origin)
{
    static const char *const identity[] = { "RunTime", "ComputerName", "Label" };
    xmlNode *list = child_named(child_named(root, "Profile"), "TimeSpans");
    size_t last = 0;
    size_t runs = 0;

    origin->spans = xmlChildElementCount(list);
    for (xmlNode *span = xmlFirstElementChild(list); span; span = xmlNextElementSibling(span))
        rename_span(span, origin, ++last);
    for (xmlNode *part = xmlFirstElementChild(root); part; part = xmlNextElementSibling(part)) {
        if (!node_is(part, "TimeSpan") && !node_is(part, "Experiment"))
            continue;

        /* A run of DiskSpd's has no Summary, and belongs to the time span at its position. */
        xmlNode *summary = child_named(part, "Summary");
        xmlNode *holder = summary ? summary : part;
        size_t span = strtoul(attribute_of(holder, "Span"), NULL, 10);

        runs += node_is(part, "TimeSpan");
        span = span ? span : runs;
        last = max_u64(last, span);
        set_attribute(holder, "Span", text_format("%zu", origin->earlier_spans + span));
        rename_span(holder, origin, span);
        for (size_t i = 0; i < COUNT_OF(identity); i++)
            set_attribute(part, identity[i],
                          text_copy(node_text(node_child(origin->system, identity[i]))));
        if (origin->variants)
            set_attribute(holder, "Variants", text_copy(origin->variants));
    }
    return last;
}

/* The report keeps one System, whose variants would be taken for those of every result. */
static char *take_variants(xmlNode *system)
{
    char *names = NULL;

    for (xmlNode *variant; (variant = child_named(system, "Variant"));) {
        text_append(&names, "%s%s", names ? "+" : "", node_text(variant));
        xmlUnlinkNode(variant);
        xmlFreeNode(variant);
    }
    return names;
}

static void label(struct report_merge *merge, xmlNode *root)
{
    const char *host = node_text(child_named(child_named(root, "System"), "ComputerName"));
    const char *given = node_text(child_named(child_named(root, "System"), "Label"));
    struct origin origin = { text_format("result %zu", ++merge->results),
                             take_variants(child_named(root, "System")),
                             child_named(root, "System"), merge->spans, 0 };

    if (*given)
        text_append(&origin.name, " %s", given);
    if (*host && strcmp(host, node_text(child_named(merge->system, "ComputerName"))) != 0)
        text_append(&origin.name, " on %s", host);
    if (origin.variants)
        text_append(&origin.name, " (%s)", origin.variants);
    merge->spans += relabel(root, &origin);
    free(origin.variants);
    free(origin.name);
}

static void prepare_first(struct report_merge *merge)
{
    xmlNode *root = xmlDocGetRootElement(merge->document);
    xmlNode *of_one_result[] = { child_named(root, "Totals"), child_named(root, "Survey") };

    for (size_t i = 0; i < COUNT_OF(of_one_result); i++) {
        xmlUnlinkNode(of_one_result[i]);
        xmlFreeNode(of_one_result[i]);
    }
    merge->system = child_named(root, "System");
    merge->span_list = child_named(child_named(root, "Profile"), "TimeSpans");
    merge->results = 0;
    label(merge, root);
}

static void append_copy(xmlNode *parent, xmlNode *node)
{
    if (parent && node)
        xmlAddChild(parent, xmlDocCopyNode(node, parent->doc, 1));
}

void report_merge_add(struct report_merge *merge, xmlDoc *document)
{
    if (!merge->document) {
        *merge = (struct report_merge){ .document = document, .results = 1 };
        return;
    }
    if (merge->results == 1)
        prepare_first(merge);

    xmlNode *into = xmlDocGetRootElement(merge->document);
    xmlNode *root = xmlDocGetRootElement(document);
    xmlNode *list = child_named(child_named(root, "Profile"), "TimeSpans");

    label(merge, root);
    append_copy(merge->system, child_named(child_named(root, "System"), "CommandLine"));
    for (xmlNode *span = xmlFirstElementChild(list); span; span = xmlNextElementSibling(span))
        append_copy(merge->span_list, span);
    for (xmlNode *part = xmlFirstElementChild(root); part; part = xmlNextElementSibling(part))
        if (node_is(part, "TimeSpan") || node_is(part, "FailedTry") ||
            node_is(part, "Experiment") || node_is(part, "Warnings"))
            append_copy(into, part);
    xmlFreeDoc(document);
}
