#include "xml/node.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool node_is(const xmlNode *node, const char *name)
{
    return node && node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

static const xmlNode *first_from(const xmlNode *node, const char *name)
{
    while (node && !node_is(node, name))
        node = node->next;
    return node;
}

const xmlNode *node_child(const xmlNode *parent, const char *name)
{
    return parent ? first_from(parent->children, name) : NULL;
}

const xmlNode *node_sibling(const xmlNode *node, const char *name)
{
    return node ? first_from(node->next, name) : NULL;
}

static const char *content_of(const xmlNode *text)
{
    return text && text->type == XML_TEXT_NODE && text->content ? (const char *)text->content : "";
}

const char *node_text(const xmlNode *node)
{
    return content_of(node ? node->children : NULL);
}

const char *node_attribute(const xmlNode *node, const char *name)
{
    for (const xmlAttr *each = node ? node->properties : NULL; each; each = each->next)
        if (strcmp((const char *)each->name, name) == 0)
            return content_of(each->children);
    return NULL;
}

bool node_parse_number(const char *text, double *value)
{
    char *end = NULL;
    double number = text ? strtod(text, &end) : 0;

    if (!text || end == text || end[strspn(end, " \t\r\n")] || !isfinite(number) || number < 0)
        return false;
    *value = number;
    return true;
}

bool node_child_number(const xmlNode *parent, const char *name, double *value)
{
    return node_parse_number(node_text(node_child(parent, name)), value);
}

bool node_refuse_attribute(const xmlNode *node, const char *name, struct error *err)
{
    const char *value = node_attribute(node, name);

    if (!value)
        return error_input(err, "<%s> has no %s", (const char *)node->name, name);
    return error_input(err, "<%s> cannot have %s=\"%.80s\"", (const char *)node->name, name, value);
}
