#include "xml/schema.h"

#include <libxml/xmlschemas.h>
#include <string.h>

#include "xml/resources.h"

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

bool xml_validate(xmlDoc *document, const char *schema_name, xmlNode **where, struct error *err)
{
    xmlDoc *schema_document = xml_resource_parse(schema_name, err);

    *where = NULL;
    if (!schema_document)
        return false;

    xmlSchemaParserCtxt *parser = xmlSchemaNewDocParserCtxt(schema_document);
    xmlSchema *schema = xmlSchemaParse(parser);
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    struct fault fault = { .err = err };

    /* The error is const only from libxml2 2.12 on. */
    xmlSchemaSetValidStructuredErrors(validator, (xmlStructuredErrorFunc)keep_first, &fault);

    bool valid = schema && xmlSchemaValidateDoc(validator, document) == 0;

    *where = fault.node;
    if (!schema)
        error_note(err, STATUS_FAILED, "this build's %s is not a valid schema", schema_name);
    else if (!valid && !fault.found)
        error_note(err, STATUS_FAILED, "the schema validator failed");
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    xmlFreeDoc(schema_document);
    return valid;
}
