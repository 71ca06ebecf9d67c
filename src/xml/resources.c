#include "xml/resources.h"

#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "xml/embedded.h"

/* With a host part, the libraries resolve relative names under it as they would on the web. */
static const char base_url[] = "embedded://diskspd/";

static const struct embedded_file *find(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

static xmlParserInput *open_embedded(const char *url, const char *id, xmlParserCtxt *parser)
{
    (void)id;
    if (!url || strncmp(url, base_url, strlen(base_url)) != 0)
        return NULL;

    const struct embedded_file *file = find(url + strlen(base_url));
    xmlParserInput *input = file ? xmlNewStringInputStream(parser, BAD_CAST file->text) : NULL;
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

xmlDoc *xml_resource_parse(const char *name, struct error *err)
{
    const struct embedded_file *file = find(name);
    char *url = text_format("%s%s", base_url, name);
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
