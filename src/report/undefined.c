#include "report/undefined.h"

#include <libxml/xpathInternals.h>
#include <libxslt/imports.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/memory.h"
#include "xml/node.h"
#include "xml/resources.h"

struct search {
    xsltTransformContext *context;
    xmlHashTable *variables; /* by name, without the prefix */
    bool
        tests_support; /* with function-available() or the like, so a missing one may be expected */
    struct error *err;
};

typedef bool element_visitor(struct search *search, xmlNode *element);

static bool is_instruction(const xmlNode *element, const char *name)
{
    return IS_XSLT_ELEM(element) && node_is(element, name);
}

static const char *local_part(const char *name)
{
    return strchr(name, ':') ? strchr(name, ':') + 1 : name;
}

static const xmlChar *namespace_of(xmlNode *element, const char *name)
{
    char *prefix = text_format("%.*s", (int)strcspn(name, ":"), name);
    const xmlNs *space =
        strchr(name, ':') ? xmlSearchNs(element->doc, element, BAD_CAST prefix) : NULL;

    free(prefix);
    return space ? space->href : NULL;
}

static bool note_definitions(struct search *search, xmlNode *element)
{
    const char *name = node_attribute(element, "name");

    if (name && (is_instruction(element, "variable") || is_instruction(element, "param")))
        xmlHashAddEntry(search->variables, BAD_CAST local_part(name), element);
    for (const xmlAttr *each = element->properties; each; each = each->next) {
        const char *value = node_attribute(element, (const char *)each->name);

        search->tests_support |= value && strstr(value, "-available(");
    }
    return true;
}

static bool refuse(const struct search *search, const xmlNode *element, const char *kind,
                   const char *name)
{
    return error_set(search->err, "%s:%u: there is no %s %s; is an xsl:include missing?",
                     element->doc->URL, element->line, kind, name);
}

/* Bytes from 0x80 on are parts of letters. */
static bool starts_name(char byte)
{
    return (unsigned char)byte >= 0x80 || byte == '_' || ((byte | 32) >= 'a' && (byte | 32) <= 'z');
}

/* With its prefix, but not with an axis. */
static size_t name_length(const char *text)
{
    size_t length = 0;

    while (starts_name(text[length]) || (length > 0 && text[length] &&
                                         (strchr("0123456789.-", text[length]) ||
                                          (text[length] == ':' && starts_name(text[length + 1])))))
        length++;
    return length;
}

static bool is_function(const struct search *search, xmlNode *element, const char *name)
{
    return search->tests_support ||
           list_has("and or div mod node text comment processing-instruction", ' ', name) ||
           xmlXPathFunctionLookupNS(search->context->xpathCtxt, BAD_CAST local_part(name),
                                    namespace_of(element, name));
}

static bool check_expression(struct search *search, xmlNode *element, const char *text)
{
    bool defined = true;

    for (const char *at = text; at && *at && defined;) {
        size_t length = name_length(at);

        if (length == 0) {
            at = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : at;
            at = at ? at + 1 : NULL;
            continue;
        }

        char *name = text_format("%.*s", (int)length, at);

        if (at > text && at[-1] == '$')
            defined = xmlHashLookup(search->variables, BAD_CAST local_part(name)) ||
                      refuse(search, element, "variable", name);
        else if (at[length + strspn(at + length, " \t\r\n")] == '(')
            defined =
                is_function(search, element, name) || refuse(search, element, "function", name);
        free(name);
        at += length;
    }
    return defined;
}

/* libxslt passes over an instruction of XSLT 2.0, and the report would lack what that makes. */
static bool is_known_instruction(const struct search *search, const xmlNode *element)
{
    static const char names[] =
        "apply-imports apply-templates attribute call-template choose comment copy copy-of "
        "document element fallback for-each if message number otherwise param "
        "processing-instruction sort text value-of variable when with-param";
    const xmlNode *root = xmlDocGetRootElement(element->doc);

    return element == root || element->parent == root || search->tests_support ||
           node_child(element, "fallback") || list_has(names, ' ', (const char *)element->name);
}

static bool check_uses(struct search *search, xmlNode *element)
{
    const char *name = node_attribute(element, "name");

    /* One part of the library may lean on another in templates that this stylesheet never calls. */
    if (!IS_XSLT_ELEM(element) ||
        text_starts_with((const char *)element->doc->URL, XML_RESOURCE_URL))
        return true;
    if (!is_known_instruction(search, element))
        return error_set(search->err, "%s:%u: XSLT 1.0 has no instruction %s", element->doc->URL,
                         element->line, element->name);
    if (name && is_instruction(element, "call-template") &&
        !xsltFindTemplate(search->context, BAD_CAST local_part(name), namespace_of(element, name)))
        return refuse(search, element, "template", name);
    return check_expression(search, element, node_attribute(element, "select")) &&
           check_expression(search, element, node_attribute(element, "test"));
}

static bool visit_tree(struct search *search, xmlNode *element, element_visitor *visit)
{
    for (; element; element = xmlNextElementSibling(element))
        if (!visit(search, element) || !visit_tree(search, xmlFirstElementChild(element), visit))
            return false;
    return true;
}

static bool visit_all(struct search *search, xsltStylesheet *sheet, element_visitor *visit)
{
    for (; sheet; sheet = xsltNextImport(sheet)) {
        if (!visit_tree(search, xmlDocGetRootElement(sheet->doc), visit))
            return false;
        for (const xsltDocument *included = sheet->docList; included; included = included->next)
            if (!visit_tree(search, xmlDocGetRootElement(included->doc), visit))
                return false;
    }
    return true;
}

bool undefined_refuse(xsltStylesheet *compiled, struct error *err)
{
    xmlDoc *nothing = xmlNewDoc(NULL);
    struct search search = { .context = xsltNewTransformContext(compiled, nothing),
                             .variables = xmlHashCreate(0),
                             .err = err };

    if (!search.context)
        memory_exhausted();

    bool defined =
        visit_all(&search, compiled, note_definitions) && visit_all(&search, compiled, check_uses);

    xmlHashFree(search.variables, NULL);
    xsltFreeTransformContext(search.context);
    xmlFreeDoc(nothing);
    return defined;
}
