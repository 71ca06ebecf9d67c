#include "profile/import.h"

#include <libxml/tree.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/suggest.h"
#include "xml/parse.h"

struct importer {
    struct document *document;
    struct diagnostics *list;
    struct origin origin; /* of the element that has just begun */
    struct node *current; /* NULL outside <Profile> */
    bool lenient;
    bool cut;
    bool in_result;
    bool complete;
};

static bool is_named(const xmlNode *element, const char *name)
{
    return xmlStrEqual(element->name, BAD_CAST name);
}

static char *trimmed_content(const xmlNode *node)
{
    xmlChar *content = xmlNodeGetContent(node);
    char *text = value_trimmed(content ? (const char *)content : "");

    xmlFree(content);
    return text;
}

static const char *keep_content(struct importer *importer, const xmlNode *node)
{
    return document_keep(importer->document, trimmed_content(node));
}

/* Says where a known name belongs, or else which name is nearest. To be freed. */
static char *advise(enum field_id parent, const char *name)
{
    struct suggestion nearest = { .typed = name };

    for (enum field_id id = field_find(parent, name) ? field_find(parent, name) : FIELD_COUNT - 1;
         id > F_PROFILE; id--)
        if (strcmp(fields[id].name, name) == 0)
            return text_format(field_is(id, ATTRIBUTE) ? "; %s is an attribute of <%s>"
                                                       : "; <%s> belongs inside <%s>",
                               name, fields[fields[id].parent].name);
    FOR_EACH_FIELD (child, parent)
        suggestion_offer(&nearest, fields[child].name);
    return text_copy(nearest.best ? suggestion_text(&nearest).text
                                  : "; see schema/profile.xsd for what is allowed");
}

static enum field_id find_field(struct importer *importer, const xmlChar *xml_name, bool attribute)
{
    const char *name = (const char *)xml_name;
    enum field_id parent = importer->current->id;
    enum field_id id = field_find(parent, name);

    if (id && field_is(id, ATTRIBUTE) == attribute)
        return id;
    if (!importer->lenient) {
        char *advice = advise(parent, name);

        diagnose_error(importer->list, importer->origin,
                       attribute ? "unknown attribute %s of <%s>%s"
                                 : "unknown element <%s> in <%s>%s",
                       name, fields[parent].name, advice);
        free(advice);
    }
    return F_NONE;
}

static void read_attributes(struct importer *importer, const xmlNode *element)
{
    static const xmlChar instance[] = "http://www.w3.org/2001/XMLSchema-instance";

    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        if (attribute->ns && xmlStrEqual(attribute->ns->href, instance))
            continue;

        enum field_id id = find_field(importer, attribute->name, true);
        if (id && !node_find(importer->current, id))
            node_set_text(node_add(importer->current, id, importer->origin),
                          keep_content(importer, (const xmlNode *)attribute), importer->origin);
    }
}

static void refuse_text(struct importer *importer, const xmlNode *text)
{
    if (!text || text->type != XML_TEXT_NODE || xmlIsBlankNode(text))
        return;

    char *stray = trimmed_content(text);
    if (*stray)
        diagnose_error(importer->list, importer->current->origin,
                       "<%s> cannot hold the text \"%.60s\"", fields[importer->current->id].name,
                       stray);
    free(stray);
}

static enum xml_verdict begin_outside(struct importer *importer, xmlNode *element, unsigned depth)
{
    if (depth == 0 && is_named(element, "Results")) {
        importer->in_result = true;
        return XML_KEEP;
    }
    if (depth > 0 && !is_named(element, "Profile"))
        return XML_DISCARD;
    if (importer->cut && !importer->in_result)
        return XML_STOP;
    if (!is_named(element, "Profile") || element->ns) {
        diagnose_error(importer->list, importer->origin,
                       "the root element is <%s>%s; it must be <Profile> or <Results>",
                       (const char *)element->name, element->ns ? " in a namespace (xmlns)" : "");
        return XML_STOP;
    }
    importer->current = importer->document->root;
    importer->current->origin = importer->origin;
    read_attributes(importer, element);
    return XML_KEEP;
}

static enum xml_verdict begin(void *context, xmlNode *element, unsigned depth)
{
    struct importer *importer = context;

    if (!importer->current)
        return begin_outside(importer, element, depth);
    if (importer->list->error_count > DIAGNOSTICS_LIMIT)
        return XML_STOP;
    refuse_text(importer, element->prev);

    enum field_id id = find_field(importer, element->name, false);
    if (!id)
        return XML_DISCARD;

    const struct node *twin = field_is(id, REPEATS) ? NULL : node_find(importer->current, id);
    if (twin) {
        diagnose_error(importer->list, importer->origin,
                       "<%s> may appear only once in <%s>, and is also on line %lu",
                       fields[id].name, fields[fields[id].parent].name, twin->origin.line);
        return XML_DISCARD;
    }
    importer->current = node_add(importer->current, id, importer->origin);
    read_attributes(importer, element);
    return XML_KEEP;
}

static enum xml_verdict end(void *context, xmlNode *element, unsigned depth)
{
    struct importer *importer = context;
    struct node *node = importer->current;

    (void)depth;
    if (!node)
        return XML_DISCARD;
    if (fields[node->id].kind == KIND_GROUP)
        refuse_text(importer, element->last);
    else
        node_set_text(node, keep_content(importer, element), node->origin);
    importer->current = node->parent;
    importer->complete = !node->parent;
    return importer->complete && importer->in_result ? XML_STOP : XML_DISCARD;
}

bool import_profile(struct document *document, const struct xml_source *source, bool lenient,
                    struct diagnostics *list)
{
    struct origin file = { .source = document_keep(document, text_copy(source->name)) };
    struct importer importer = { document, list, file, .lenient = lenient, .cut = source->cut };
    struct xml_filter filter = { &importer, begin, end, .line = &importer.origin.line };
    size_t errors_before = list->error_count;
    struct error err;
    xmlDoc *parsed = xml_parse(source, &filter, &err);
    bool well_formed = parsed != NULL;

    xmlFreeDoc(parsed);
    document->from_result = importer.in_result;
    if (source->guessed_encoding)
        diagnose_warning(list, file, XML_GUESSED_ENCODING);
    if (well_formed && importer.complete)
        return true;
    if (source->cut)
        return diagnose_error(list, file, "the profile is over the limit of %s",
                              units_size(XML_PROFILE_LIMIT_BYTES).text);
    if (!well_formed)
        return diagnose_error(list, (struct origin){ 0 }, "%s", err.text);
    if (list->error_count == errors_before)
        diagnose_error(list, file, "this result holds no <Profile>");
    return false;
}
