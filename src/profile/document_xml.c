#include "profile/document_xml.h"

#include <libxml/tree.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/suggest.h"
#include "xml/parse.h"
#include "xml/resources.h"
#include "xml/writer.h"

struct reader {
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

static const char *keep_content(struct reader *reader, const xmlNode *node)
{
    return document_keep(reader->document, trimmed_content(node));
}

/* Of the fields that share a name, the one that was meant is the one nearest to where it stood.
 * Where Defaults and Variants repeat a name, its usual place is the one to tell. */
static unsigned remoteness(enum field_id id, enum field_id parent)
{
    enum field_id item = field_item(id);

    if (fields[id].parent == parent)
        return 0;
    if (item)
        return item == parent || item == field_item(parent) ? 1 : 4;
    return field_is_within(id, RESOLVED) ? 3 : 2;
}

/* Says where a known name belongs, or else which name is nearest. To be freed. */
static char *advise(enum field_id parent, const char *name)
{
    struct suggestion nearest = { .typed = name };

    enum field_id known = field_find(parent, name);

    if (!known && parent == F_VARIANT)
        return text_format("; a variant holds edits, such as <Set Key=\"%.64s\">", name);
    if (!known && field_is_scope(parent) && suggestion_for_foreign(name))
        return text_format("; %s", suggestion_for_foreign(name));
    for (enum field_id id = FIELD_COUNT - 1; id > F_PROFILE; id--)
        if (strcmp(fields[id].name, name) == 0 &&
            (!known || remoteness(id, parent) < remoteness(known, parent)))
            known = id;
    if (known)
        return text_format(field_is(known, ATTRIBUTE) ? "; %s is an attribute of <%s>%s"
                                                      : "; <%s> belongs inside <%s>%s",
                           name, fields[fields[known].parent].name,
                           parent == F_DEFAULTS || parent == F_SPAN_DEFAULTS ? ", in Defaults too"
                                                                             : "");
    FOR_EACH_FIELD (child, parent)
        suggestion_offer(&nearest, fields[child].name);
    return text_copy(nearest.best ? suggestion_text(&nearest).text
                                  : "; see schema/profile.xsd for what is allowed");
}

static enum field_id find_field(struct reader *reader, const xmlChar *xml_name, bool attribute)
{
    const char *name = (const char *)xml_name;
    enum field_id parent = reader->current->id;
    enum field_id id = field_find_as(parent, name, attribute);

    if (id)
        return id;
    if (!reader->lenient) {
        char *advice = advise(parent, name);

        diagnose_error(reader->list, reader->origin,
                       attribute ? "unknown attribute %s of <%s>%s"
                                 : "unknown element <%s> in <%s>%s",
                       name, fields[parent].name, advice);
        free(advice);
    }
    return F_NONE;
}

static void read_attributes(struct reader *reader, const xmlNode *element)
{
    static const xmlChar instance[] = "http://www.w3.org/2001/XMLSchema-instance";

    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        if (attribute->ns && xmlStrEqual(attribute->ns->href, instance))
            continue;

        enum field_id id = find_field(reader, attribute->name, true);
        if (id && !node_find(reader->current, id))
            node_set_text(node_add(reader->current, id, reader->origin),
                          keep_content(reader, (const xmlNode *)attribute), reader->origin);
    }
}

static void refuse_text(struct reader *reader, const xmlNode *text)
{
    if (!text || text->type != XML_TEXT_NODE || xmlIsBlankNode(text))
        return;

    char *stray = trimmed_content(text);
    if (*stray)
        diagnose_error(reader->list, reader->current->origin, "<%s> cannot hold the text \"%.60s\"",
                       fields[reader->current->id].name, stray);
    free(stray);
}

static enum xml_verdict begin_outside(struct reader *reader, xmlNode *element, unsigned depth)
{
    if (depth == 0 && is_named(element, "Results")) {
        reader->in_result = true;
        return XML_KEEP;
    }
    if (depth > 0 && !is_named(element, "Profile"))
        return XML_DISCARD;
    if (reader->cut && !reader->in_result)
        return XML_STOP;
    if (!is_named(element, "Profile") || element->ns) {
        diagnose_error(reader->list, reader->origin,
                       "the root element is <%s>%s; it must be <Profile> or <Results>",
                       (const char *)element->name, element->ns ? " in a namespace (xmlns)" : "");
        return XML_STOP;
    }
    reader->current = reader->document->root;
    reader->current->origin = reader->origin;
    read_attributes(reader, element);
    return XML_KEEP;
}

static enum xml_verdict begin(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;

    if (!reader->current)
        return begin_outside(reader, element, depth);
    if (reader->list->error_count > DIAGNOSTICS_LIMIT)
        return XML_STOP;
    refuse_text(reader, element->prev);

    enum field_id id = find_field(reader, element->name, false);
    if (!id)
        return XML_DISCARD;

    const struct node *twin = field_is(id, REPEATS) ? NULL : node_find(reader->current, id);
    if (twin) {
        diagnose_error(reader->list, reader->origin,
                       "<%s> may appear only once in <%s>, and is also on line %lu",
                       fields[id].name, fields[fields[id].parent].name, twin->origin.line);
        return XML_DISCARD;
    }
    reader->current = node_add(reader->current, fields[id].stands_for ? fields[id].stands_for : id,
                               reader->origin);
    read_attributes(reader, element);
    return XML_KEEP;
}

static enum xml_verdict end(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;
    struct node *node = reader->current;

    (void)depth;
    if (!node)
        return XML_DISCARD;
    if (fields[node->id].kind == KIND_GROUP)
        refuse_text(reader, element->last);
    else
        node_set_text(node, keep_content(reader, element), node->origin);
    reader->current = node->parent;
    reader->complete = !node->parent;
    return reader->complete && reader->in_result ? XML_STOP : XML_DISCARD;
}

bool document_read(struct document *document, const struct xml_source *source, bool lenient,
                   struct diagnostics *list)
{
    struct origin file = { .source = document_keep(document, text_copy(source->name)) };
    struct reader reader = { document, list, file, .lenient = lenient, .cut = source->cut };
    struct xml_filter filter = { &reader, begin, end, .line = &reader.origin.line };
    size_t errors_before = list->error_count;
    struct error err;
    xmlDoc *parsed = xml_parse(source, &filter, &err);
    bool well_formed = parsed != NULL;

    xmlFreeDoc(parsed);
    document->from_result = reader.in_result;
    if (source->guessed_encoding)
        diagnose_warning(list, file, XML_GUESSED_ENCODING);
    if (well_formed && reader.complete)
        return true;
    if (source->cut)
        return diagnose_error(list, file, "the profile is over the limit of %s",
                              units_size(XML_PROFILE_LIMIT_BYTES).text);
    if (!well_formed)
        return diagnose_error(list, (struct origin){ .line = 1 }, "%s",
                              err.text); /* has its place */
    if (list->error_count == errors_before)
        diagnose_error(list, file, "this result holds no <Profile>");
    return false;
}

struct printer {
    struct xml_writer writer;
    enum print_form form;
    bool names_vary; /* the targets at hand are named by positions that differ from run to run */
};

static bool has_unnamed_group(const struct node *targets)
{
    FOR_EACH_CHILD (target, targets)
        if (node_is_group(target) && !node_stated_name(target))
            return true;
    return false;
}

static void print_node(struct printer *printer, const struct node *node)
{
    struct xml_writer *writer = &printer->writer;
    const struct field *field = &fields[node->id];
    struct value_text buffer;
    const char *value = node_value(node, &buffer);

    if ((field->traits & COSMETIC && printer->form >= PRINT_FOR_HASH) ||
        (node->id == F_TARGET_NAME && printer->form == PRINT_FOR_HASH &&
         node_name_is_implied(node->parent)))
        return;
    if (field->traits & ATTRIBUTE) {
        xml_attribute(writer, field->name, "%s", value);
        return;
    }
    xml_open(writer, field->name);
    if (node->id == F_TARGETS)
        printer->names_vary = has_unnamed_group(node);
    if (node->id == F_TARGET && printer->form == PRINT_FOR_RESULT && !printer->names_vary &&
        !node_stated_name(node))
        xml_attribute(writer, fields[F_TARGET_NAME].name, "%s", node_name(node).text);
    FOR_EACH_PRINTED (child, node)
        print_node(printer, child);
    if (*value)
        xml_text(writer, "%s", value);
    xml_close(writer);
}

char *document_print(const struct node *root, enum print_form form)
{
    struct strbuf printed;

    strbuf_open(&printed);
    /* A hash must not depend on how a character is shown. */
    print_node(&(struct printer){ .writer = { .out = printed.stream,
                                              .raw_controls = form >= PRINT_FOR_HASH },
                                  .form = form },
               root);
    strbuf_close(&printed);
    return printed.text;
}

static void add_to_tree(const struct node *node, xmlNode *parent)
{
    const xmlChar *name = BAD_CAST fields[node->id].name;
    struct value_text buffer;
    /* The schema has a Load as a plain count, without the % that people add to it. */
    char *value =
        xml_clean_text(node->text && node->id != F_LOAD ? node->text : node_value(node, &buffer));

    if (field_is(node->id, ATTRIBUTE)) {
        xmlNewProp(parent, name, BAD_CAST value);
    } else {
        xmlNode *element = xmlNewTextChild(parent, NULL, name, *value ? BAD_CAST value : NULL);

        element->_private = (void *)node;
        FOR_EACH_CHILD (child, node)
            add_to_tree(child, element);
    }
    free(value);
}

bool document_validate(const struct node *root, struct diagnostics *list)
{
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *where;
    struct error err;

    add_to_tree(root, (xmlNode *)document);

    bool valid = xml_validate(document, "schema/profile.xsd", &where, &err);
    if (!valid) {
        const struct node *node = where && where->_private ? where->_private : root;

        diagnose_error(list, node->origin, "%s", err.text);
    }
    xmlFreeDoc(document);
    return valid;
}
