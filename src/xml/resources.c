#include "xml/resources.h"

#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <libxml/xmlschemas.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "xml/embedded.h"

static const struct embedded_file *find(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

const char *xml_resource_at(const char *url)
{
    const struct embedded_file *file = url && text_starts_with(url, XML_RESOURCE_URL)
                                           ? find(url + strlen(XML_RESOURCE_URL))
                                           : NULL;

    return file ? file->text : NULL;
}

static xmlParserInput *open_embedded(const char *url, const char *id, xmlParserCtxt *parser)
{
    const char *text = xml_resource_at(url);
    xmlParserInput *input = text ? xmlNewStringInputStream(parser, BAD_CAST text) : NULL;

    (void)id;
    if (input)
        input->filename = (char *)xmlStrdup(BAD_CAST url); /* the base of nested includes */
    return input;
}

/* The libraries take a failed allocation for a fault of the document, leave out part of their
 * output, or crash. */
static void *or_exit(void *allocation, size_t bytes)
{
    if (!allocation && bytes > 0)
        memory_exhausted();
    return allocation;
}

static void *allocate(size_t bytes)
{
    return or_exit(malloc(bytes), bytes);
}

static void *reallocate(void *allocation, size_t bytes)
{
    return or_exit(realloc(allocation, bytes), bytes);
}

void xml_resources_install(void)
{
    xmlMemSetup(free, allocate, reallocate, text_copy);
    xmlInitParser();
    xmlSetExternalEntityLoader(open_embedded);
}

bool xml_resource_exists(const char *name)
{
    return find(name) != NULL;
}

xmlDoc *xml_resource_parse(const char *name, struct error *err)
{
    const struct embedded_file *file = find(name);
    char *url = text_format(XML_RESOURCE_URL "%s", name);
    xmlDoc *document = NULL;

    xml_resources_install();
    if (file)
        document = xmlReadMemory(file->text, (int)file->bytes, url, NULL,
                                 XML_PARSE_NONET | XML_PARSE_NOCDATA);
    if (!document)
        error_note(err, STATUS_FAILED, "this build has no usable %s", name);
    free(url);
    return document;
}

struct fault {
    bool found;
    xmlNode *node;
    struct error *err;
};

static void keep_first(void *context, const xmlError *error)
{
    struct fault *fault = context;
    const char *message = error->message ? error->message : "the document is not valid";

    if (fault->found || error->level < XML_ERR_ERROR)
        return;
    fault->found = true;
    fault->node = error->node;
    error_note(fault->err, STATUS_BAD_INPUT, "%.*s", (int)strcspn(message, "\n"), message);
}

/* The last one is kept: compiling takes far longer than validating, and a report may read a
 * thousand profiles. NULL if it is not valid. */
static xmlSchema *compiled_schema(const char *name, struct error *err)
{
    static const struct embedded_file *file;
    static xmlDoc *document;
    static xmlSchema *schema;

    if (schema && file == find(name))
        return schema;
    xmlSchemaFree(schema);
    xmlFreeDoc(document);
    schema = NULL;
    file = find(name);
    if (!(document = xml_resource_parse(name, err)))
        return NULL;

    xmlSchemaParserCtxt *parser = xmlSchemaNewDocParserCtxt(document);

    schema = xmlSchemaParse(parser);
    xmlSchemaFreeParserCtxt(parser);
    if (!schema)
        error_note(err, STATUS_FAILED, "this build's %s is not a valid schema", name);
    return schema;
}

bool xml_validate(xmlDoc *document, const char *schema_name, xmlNode **where, struct error *err)
{
    xmlSchema *schema = compiled_schema(schema_name, err);

    *where = NULL;
    if (!schema)
        return false;

    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    struct fault fault = { .err = err };

    /* The error is const only from libxml2 2.12 on. */
    xmlSchemaSetValidStructuredErrors(validator, (xmlStructuredErrorFunc)keep_first, &fault);

    bool valid = xmlSchemaValidateDoc(validator, document) == 0;

    *where = fault.node;
    if (!valid && !fault.found)
        error_note(err, STATUS_FAILED, "the schema validator failed");
    xmlSchemaFreeValidCtxt(validator);
    return valid;
}
