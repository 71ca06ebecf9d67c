#include "report/needs.h"

#include <libxml/xpathInternals.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/memory.h"
#include "xml/node.h"
#include "xml/results.h"

#define NEEDS_NAMESPACE "urn:diskspd:needs"

struct need {
    char *name;
    xmlXPathCompExpr *condition, *content_condition;
    char *measures, *attributes; /* words */
    bool takes_any_child;
    struct need *first_child, *next;
};

void need_free(struct need *need)
{
    for (struct need *next; need; need = next) {
        next = need->next;
        need_free(need->first_child);
        xmlXPathFreeCompExpr(need->condition);
        xmlXPathFreeCompExpr(need->content_condition);
        free(need->name);
        free(need->measures);
        free(need->attributes);
        free(need);
    }
}

/* False if it has no meaning here. A misspelt one would otherwise go unnoticed. */
static bool take_attribute(struct need *need, const char *name, const char *value)
{
    if (strcmp(name, "if") == 0)
        return (need->condition = xmlXPathCompile(BAD_CAST value)) != NULL;
    if (strcmp(name, "if-content") == 0)
        return (need->content_condition = xmlXPathCompile(BAD_CAST value)) != NULL;
    if (strcmp(name, "measures") == 0)
        need->measures = text_copy(value);
    else if (strcmp(name, "attributes") == 0)
        need->attributes = text_copy(value);
    else if (strcmp(name, "children") == 0 && strcmp(value, "none") == 0)
        need->takes_any_child = false;
    else
        return false;
    return true;
}

static bool read_element(xmlNode *element, struct need **into, struct error *err)
{
    struct need *need = *into = memory_zeroed(1, sizeof *need);
    struct need **last = &need->first_child;

    need->name = text_copy((const char *)element->name);
    need->takes_any_child = !xmlFirstElementChild(element);
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        const char *name = (const char *)attribute->name;

        if (!take_attribute(need, name, node_attribute(element, name)))
            return error_set(err, "%s:%u: <%s> of the needs has a bad attribute, %s",
                             element->doc->URL, element->line, need->name, name);
    }
    for (xmlNode *child = xmlFirstElementChild(element); child;
         child = xmlNextElementSibling(child), last = &(*last)->next)
        if (!read_element(child, last, err))
            return false;
    return true;
}

bool need_read(xmlDoc *stylesheet, struct need **need, struct error *err)
{
    xmlNode *part = xmlFirstElementChild(xmlDocGetRootElement(stylesheet));

    while (part && !(part->ns && xmlStrEqual(part->ns->href, BAD_CAST NEEDS_NAMESPACE)))
        part = xmlNextElementSibling(part);
    *need = NULL;
    if (!part || read_element(part, need, err))
        return true;
    need_free(*need);
    *need = NULL;
    return false;
}

/* A measure may have a dot of its own, as in data.read.p99.9. */
static bool ends_in_measure(const char *name, const char *measures)
{
    while (name && !list_has(measures, ' ', name))
        name = strchr(name, '.') ? strchr(name, '.') + 1 : NULL;
    return name != NULL;
}

/* A condition that cannot be evaluated holds, so that nothing is lost by it. */
static bool holds(xmlXPathCompExpr *condition, xmlNode *element, xmlXPathContext *variables)
{
    variables->doc = element->doc;
    variables->node = element;
    return !condition || xmlXPathCompiledEvalToBoolean(condition, variables) != 0;
}

static bool matches(const struct need *need, xmlNode *element, xmlXPathContext *variables)
{
    return (node_is(element, need->name) || strcmp(need->name, "others") == 0) &&
           (!need->measures || ends_in_measure(node_attribute(element, "Name"), need->measures)) &&
           holds(need->condition, element, variables);
}

/* For an element that has just begun: whether it is needed inside `parent`, and if so, its own
 * need. Removes the attributes that are not needed. */
static bool is_needed(const struct need *parent, xmlNode *element, xmlXPathContext *variables,
                      const struct need **own)
{
    const struct need *need = parent ? parent->first_child : NULL;

    while (need && !matches(need, element, variables))
        need = need->next;
    *own = need;
    if (!need)
        return !parent || parent->takes_any_child;
    for (xmlAttr *next, *attribute = element->properties; attribute; attribute = next) {
        next = attribute->next;
        if (need->attributes && !list_has(need->attributes, ' ', (const char *)attribute->name))
            xmlRemoveProp(attribute);
    }
    return true;
}

struct reader {
    report_taker *take;
    void *context;
    struct error *err;
    bool refused;
    size_t runs;                               /* of all the results so far */
    xmlDoc *document;                          /* what is kept of the result that is being read */
    const struct need *needs[XML_DEPTH_LIMIT]; /* of each open element, by depth */
    xmlXPathContext *variables;                /* those that the conditions may use */
};

/* Takes the value over. */
static void set_variable(struct reader *reader, const char *name, xmlXPathObject *value)
{
    xmlXPathRegisterVariable(reader->variables, BAD_CAST name, value);
}

static void begin_result(struct reader *reader, xmlNode *root)
{
    reader->document = xmlNewDoc(NULL);
    reader->document->dict = xmlDictCreate();
    xmlDocSetRootElement(reader->document, xmlDocCopyNode(root, reader->document, 2));
    set_variable(reader, "windows", xmlXPathNewBoolean(true));
    set_variable(reader, "previous", xmlXPathNewNodeSet(NULL));
}

static enum xml_verdict begin_element(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;

    if (depth == 0) {
        begin_result(reader, element);
        return XML_KEEP;
    }
    if (depth == 1 && node_is(element, "TimeSpan"))
        set_variable(reader, "run", xmlXPathNewFloat((double)++reader->runs));
    if (depth == 3 && node_is(element, "ResultSchema"))
        set_variable(reader, "windows", xmlXPathNewBoolean(false));

    /* System is always kept: it is small, and tells whose result this is. */
    const struct need *parent =
        depth == 1 && node_is(element, "System") ? NULL : reader->needs[depth - 1];

    return is_needed(parent, element, reader->variables, &reader->needs[depth]) ? XML_KEEP
                                                                                : XML_DISCARD;
}

/* The text between the parts of a result counts in position(), and XSLT copies it by default. */
static void keep_text(struct reader *reader, xmlNode *node)
{
    if (node && node->type == XML_TEXT_NODE)
        xmlAddChild(xmlDocGetRootElement(reader->document),
                    xmlDocCopyNode(node, reader->document, 1));
}

static enum xml_verdict end_element(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;
    const struct need *need = reader->needs[depth];

    if (depth == 0) {
        keep_text(reader, element->last);
        set_variable(reader, "previous", NULL);
        reader->refused = !reader->take(reader->context, reader->document, reader->err);
        reader->document = NULL;
        return reader->refused ? XML_STOP : XML_DISCARD;
    }
    if (need && !holds(need->content_condition, element, reader->variables))
        return XML_DISCARD;
    if (depth > 1)
        return XML_KEEP;
    keep_text(reader, element->prev);

    xmlNode *copy = xmlAddChild(xmlDocGetRootElement(reader->document),
                                xmlDocCopyNode(element, reader->document, 1));

    set_variable(reader, "previous", xmlXPathNewNodeSet(copy));
    return XML_DISCARD;
}

bool report_read_input(struct xml_source *source, const struct need *need, report_taker *take,
                       void *context, struct error *err)
{
    struct reader reader = { .take = take, .context = context, .err = err, .needs = { need } };
    const struct xml_filter filter = { &reader, .begin = begin_element, .end = end_element,
                                       .drop_blanks = need != NULL };

    reader.variables = xmlXPathNewContext(NULL);
    set_variable(&reader, "run", xmlXPathNewFloat(0));

    bool done = xml_read_results(source, &filter, err) == XML_RESULTS_READ && !reader.refused;

    xmlXPathFreeContext(reader.variables);
    xmlFreeDoc(reader.document);
    return done;
}
