#include "support/xpath.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/shell.h"

/* Tests ask many questions of one text, so the latest tree is kept. */
static xmlDoc *parsed(const char *xml)
{
    static char *latest;
    static xmlDoc *tree;

    if (latest && strcmp(latest, xml) == 0)
        return tree;
    free(latest);
    xmlFreeDoc(tree);
    latest = text_copy(xml);
    tree = xmlReadMemory(xml, (int)strlen(xml), "output", NULL, XML_PARSE_NONET);
    if (!tree)
        test_fail("not well-formed XML:\n%.2000s", xml);
    return tree;
}

static xmlXPathObject *evaluate(const char *xml, const char *expression)
{
    xmlXPathContext *context = xmlXPathNewContext(parsed(xml));
    xmlXPathObject *value = xmlXPathEvalExpression(BAD_CAST expression, context);

    if (!value)
        test_fail("bad XPath: %s", expression);
    xmlXPathFreeContext(context);
    return value;
}

double query_number(const char *xml, const char *expression)
{
    xmlXPathObject *value = evaluate(xml, expression);
    double number = xmlXPathCastToNumber(value);

    xmlXPathFreeObject(value);
    if (isnan(number))
        test_fail("%s is \"%s\", which is no number", expression, query_text(xml, expression));
    return number;
}

const char *query_text(const char *xml, const char *expression)
{
    xmlXPathObject *value = evaluate(xml, expression);
    xmlChar *text = xmlXPathCastToString(value);

    xmlXPathFreeObject(value);
    return test_keep(text);
}

/* Through xmllint, as users do it: the product may have replaced this process's entity loader. */
void expect_valid(const char *xml, const char *schema)
{
    const char *copy = scratch_path(".validated.xml");
    const char *command =
        test_format("xmllint --noout --schema '%s' '%s'", source_path(schema), copy);

    write_text(copy, xml);
    expect_status(job_wait(job_spawn(command)), 0);
    unlink(copy);
}
