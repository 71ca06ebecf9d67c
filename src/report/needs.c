#include "report/needs.h"

#include <libxml/xpath.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "xml/node.h"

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

static bool has_word(const char *words, const char *word)
{
    for (size_t length; *(words += strspn(words, " ")); words += length) {
        length = strcspn(words, " ");
        if (strncmp(words, word, length) == 0 && !word[length])
            return true;
    }
    return false;
}

/* A measure may have a dot of its own, as in data.read.p99.9. */
static bool ends_in_measure(const char *name, const char *measures)
{
    while (name && !has_word(measures, name))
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

bool need_begin(const struct need *parent, xmlNode *element, xmlXPathContext *variables,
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
        if (need->attributes && !has_word(need->attributes, (const char *)attribute->name))
            xmlRemoveProp(attribute);
    }
    return true;
}

bool need_end(const struct need *own, xmlNode *element, xmlXPathContext *variables)
{
    return !own || holds(own->content_condition, element, variables);
}
