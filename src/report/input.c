#include "report/input.h"

#include <libxml/xpathInternals.h>

#include "xml/node.h"
#include "xml/results.h"

struct reader {
    report_taker *take;
    void *context;
    struct error *err;
    bool refused;
    size_t runs;                               /* of all the results so far */
    xmlDoc *document;                          /* what is kept of the result that is being read */
    const struct need *needs[XML_DEPTH_LIMIT]; /* of each open element, by depth */
    xmlXPathContext *variables;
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

    return need_begin(parent, element, reader->variables, &reader->needs[depth]) ? XML_KEEP
                                                                                 : XML_DISCARD;
}

static enum xml_verdict end_element(void *context, xmlNode *element, unsigned depth)
{
    struct reader *reader = context;

    if (depth == 0) {
        set_variable(reader, "previous", NULL);
        reader->refused = !reader->take(reader->context, reader->document, reader->err);
        reader->document = NULL;
        return reader->refused ? XML_STOP : XML_DISCARD;
    }
    if (!need_end(reader->needs[depth], element, reader->variables))
        return XML_DISCARD;
    if (depth > 1)
        return XML_KEEP;

    xmlNode *copy = xmlAddChild(xmlDocGetRootElement(reader->document),
                                xmlDocCopyNode(element, reader->document, 1));

    set_variable(reader, "previous", xmlXPathNewNodeSet(copy));
    return XML_DISCARD;
}

bool report_read_input(struct xml_source *source, const struct need *need, report_taker *take,
                       void *context, struct error *err)
{
    struct reader reader = { .take = take, .context = context, .err = err, .needs = { need } };
    const struct xml_filter filter = { &reader, .begin = begin_element, .end = end_element };

    reader.variables = xmlXPathNewContext(NULL);
    set_variable(&reader, "run", xmlXPathNewFloat(0));

    bool done = xml_read_results(source, &filter, err) == XML_RESULTS_READ && !reader.refused;

    xmlXPathFreeContext(reader.variables);
    xmlFreeDoc(reader.document);
    return done;
}
