#include "report/stylesheet.h"

#include <libexslt/exslt.h>
#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "xml/resources.h"

/* What the libraries would have printed. The first words name the cause, so the rest may be lost.
 */
struct complaints {
    char text[512];
};

PRINTF_LIKE(2) static void complain(void *context, const char *format, ...)
{
    struct complaints *complaints = context;
    size_t used = strlen(complaints->text);
    va_list args;

    va_start(args, format);
    vsnprintf(complaints->text + used, sizeof complaints->text - used, format, args);
    va_end(args);
}

static void send_complaints_to(struct complaints *complaints)
{
    xsltSetGenericErrorFunc(complaints, complaints ? complain : NULL);
    xmlSetGenericErrorFunc(complaints, complaints ? complain : NULL);
}

static const char *as_one_line(struct complaints *complaints)
{
    for (char *end = complaints->text; (end = strchr(end, '\n'));)
        *end = end[1] ? ' ' : '\0';
    return complaints->text[0] ? complaints->text : "out of memory";
}

static bool forbid_side_effects(xsltSecurityPrefs *rules, xsltTransformContext *context)
{
    static const xsltSecurityOption forbidden[] = {
        XSLT_SECPREF_READ_FILE,    XSLT_SECPREF_WRITE_FILE,    XSLT_SECPREF_CREATE_DIRECTORY,
        XSLT_SECPREF_READ_NETWORK, XSLT_SECPREF_WRITE_NETWORK,
    };

    for (size_t i = 0; i < COUNT_OF(forbidden); i++) {
        if (xsltSetSecurityPrefs(rules, forbidden[i], xsltSecurityForbid) != 0)
            return false;
    }
    return xsltSetCtxtSecurityPrefs(rules, context) == 0;
}

static bool transform(xsltStylesheet *sheet, xmlDoc *document, char **output, size_t *bytes)
{
    xsltTransformContext *context = xsltNewTransformContext(sheet, document);
    xsltSecurityPrefs *rules = xsltNewSecurityPrefs();
    xmlDoc *result = NULL;
    xmlChar *text = NULL;
    int length = 0;

    if (context && rules && forbid_side_effects(rules, context))
        result = xsltApplyStylesheetUser(sheet, document, NULL, NULL, NULL, context);
    bool done = result && context->state == XSLT_STATE_OK &&
                xsltSaveResultToString(&text, &length, result, sheet) == 0 && length >= 0;

    *output = (char *)text;
    *bytes = done ? (size_t)length : 0;
    xmlFreeDoc(result);
    xsltFreeTransformContext(context);
    xsltFreeSecurityPrefs(rules);
    return done;
}

static xmlDoc *parse(const char *name, struct error *err)
{
    char *path = text_format("xslt/%s.xsl", name);
    xmlDoc *source = xml_resource_parse(path, err);

    free(path);
    return source;
}

bool stylesheet_needs(const char *name, struct need **need, struct error *err)
{
    xmlDoc *source = parse(name, err);
    bool done = source && need_read(source, need, err);

    xmlFreeDoc(source);
    return done;
}

bool stylesheet_apply(const char *name, xmlDoc *document, char **output, size_t *bytes,
                      struct error *err)
{
    xmlDoc *source = parse(name, err);
    struct complaints complaints = { "" };

    if (!source)
        return false;

    exsltRegisterAll();
    send_complaints_to(&complaints);
    xsltStylesheet *sheet = xsltParseStylesheetDoc(source);
    bool done = sheet && transform(sheet, document, output, bytes);
    send_complaints_to(NULL);

    if (sheet)
        xsltFreeStylesheet(sheet); /* and its source with it */
    else
        xmlFreeDoc(source);
    return done || error_set(err, "cannot make the %s report: %s", name, as_one_line(&complaints));
}

void stylesheet_output_free(char *output)
{
    xmlFree(output);
}
