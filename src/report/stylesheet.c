#include "report/stylesheet.h"

#include <errno.h>
#include <libexslt/exslt.h>
#include <libxml/parser.h>
#include <libxml/uri.h>
#include <libxslt/documents.h>
#include <libxslt/imports.h>
#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/units.h"
#include "report/needs.h"
#include "report/undefined.h"
#include "xml/resources.h"

#define RUNTIME_ERROR "runtime error: "
#define FILE_LIMIT_BYTES (16 * MIB)

struct source_file {
    char *path;
    char *text;
    size_t bytes;
};

struct stylesheet {
    char *name; /* for messages: a format, or the user's path */
    bool is_users;
    xsltStylesheet *compiled;
    struct need *need;
    struct source_file *files;
    size_t file_count;

    /* While the libraries work on it: */
    char complaints[1024]; /* what they would have printed; the first words name the cause */
    bool is_refused;       /* it asked for a file that it cannot have */
    struct error refusal;
};

/* The libraries' loader is given no argument of ours. */
static struct stylesheet *at_work;

PRINTF_LIKE(2) static void complain(void *context, const char *format, ...)
{
    struct stylesheet *sheet = context;
    size_t used = strlen(sheet->complaints);
    va_list args;

    va_start(args, format);
    vsnprintf(sheet->complaints + used, sizeof sheet->complaints - used, format, args);
    va_end(args);
}

/* The parser's own message would quote the file, which may be anything. */
static void keep_parser_error(void *sheet, const xmlError *error)
{
    if (error->file)
        complain(sheet, "%s:%d: ", error->file, error->line);
    complain(sheet, "%s", error->message ? error->message : "");
    if (error->domain == XML_FROM_XPATH && error->str1)
        complain(sheet, "in \"%s\"\n", error->str1);
}

static const char *complaints_of(struct stylesheet *sheet)
{
    if (sheet->is_refused)
        return sheet->refusal.text;

    /* What follows is advice on the flags of xsltproc, and a stack. */
    char *advice = strstr(sheet->complaints, "\nYou can adjust ");

    if (advice)
        *advice = '\0';
    /* "runtime error: file a.xsl line 2" is no fault of this program's. */
    for (char *at; (at = strstr(sheet->complaints, RUNTIME_ERROR));)
        memmove(at, at + strlen(RUNTIME_ERROR), strlen(at + strlen(RUNTIME_ERROR)) + 1);
    for (char *end = sheet->complaints; (end = strchr(end, '\n'));)
        *end = end[1] ? ' ' : '\0';
    return sheet->complaints[0] ? sheet->complaints : "it stopped and gave no reason";
}

/* The files of a user's stylesheet */

/* Opening a device or a pipe could block or have an effect, so look first. */
static bool read_file(const char *path, struct source_file *file, struct error *err)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return error_system(err, errno, "cannot read %s", path);
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > FILE_LIMIT_BYTES)
        return error_set(err, "%s is not a regular file of at most %s", path,
                         units_size(FILE_LIMIT_BYTES).text);

    FILE *stream = fopen(path, "rbe");

    if (!stream)
        return error_system(err, errno, "cannot read %s", path);
    file->text = memory_zeroed((size_t)status.st_size + 1, 1);
    file->bytes = fread(file->text, 1, (size_t)status.st_size, stream);

    bool whole = !ferror(stream) || error_system(err, errno, "cannot read %s", path);

    fclose(stream);
    if (whole)
        file->path = text_copy(path);
    else
        free(file->text);
    return whole;
}

static const struct source_file *known_file(const struct stylesheet *sheet, const char *path)
{
    for (size_t i = 0; i < sheet->file_count; i++)
        if (strcmp(sheet->files[i].path, path) == 0)
            return &sheet->files[i];
    return NULL;
}

static const struct source_file *file_at(struct stylesheet *sheet, const char *path,
                                         struct error *err)
{
    const struct source_file *known = known_file(sheet, path);
    struct source_file file;

    if (known || !read_file(path, &file, err))
        return known;
    *ARRAY_APPEND(sheet->files, sheet->file_count) = file;
    return &sheet->files[sheet->file_count - 1];
}

/* The parser does not load these, and would leave out what they stand for. */
static const xmlChar *outside_entity(const xmlDoc *document)
{
    const xmlDtd *dtd = document->intSubset;

    for (const xmlNode *part = dtd ? dtd->children : NULL; part; part = part->next)
        if (part->type == XML_ENTITY_DECL && ((const xmlEntity *)part)->SystemID)
            return ((const xmlEntity *)part)->SystemID;
    return dtd ? dtd->SystemID : NULL;
}

/* `names` is the dictionary that libxslt wants all documents of a stylesheet to share, or NULL. */
static xmlDoc *parse_file(struct stylesheet *sheet, const char *path, const char *url,
                          xmlDict *names, struct error *err)
{
    const struct source_file *file = file_at(sheet, path, err);

    if (!file)
        return NULL;

    xmlParserCtxt *parser = xmlNewParserCtxt();

    if (names) {
        xmlDictFree(parser->dict);
        parser->dict = names;
        xmlDictReference(names);
    }

    xmlDoc *document = xmlCtxtReadMemory(parser, file->text, (int)file->bytes, url, NULL,
                                         XSLT_PARSE_OPTIONS | XML_PARSE_NONET);
    const xmlChar *outside = document ? outside_entity(document) : NULL;

    xmlFreeParserCtxt(parser);
    if (document && !outside)
        return document;
    if (outside)
        error_note(err, STATUS_FAILED, "%s refers to %s, and no outside DTD or entity is read",
                   path, outside);
    else
        error_note(err, STATUS_FAILED, "%s is not well-formed XML: %s", path, complaints_of(sheet));
    xmlFreeDoc(document);
    return NULL;
}

/* The path that a URL names on this machine, or NULL. Free it. */
static char *local_path(const char *url)
{
    xmlURI *parts = xmlParseURI(url);
    bool is_local = parts && parts->path &&
                    (!parts->scheme || strcasecmp(parts->scheme, "file") == 0) &&
                    (!parts->server || !*parts->server || strcmp(parts->server, "localhost") == 0);
    char *path = is_local ? text_copy(parts->path) : NULL;

    xmlFreeURI(parts);
    return path;
}

/* The name of the embedded file that a path ending in lib/NAME stands for, or NULL. Free it. */
static char *library_name(const char *path)
{
    const char *last = strrchr(path, '/');
    const char *before = last ? memrchr(path, '/', (size_t)(last - path)) : NULL;
    const char *folder = before ? before + 1 : path;
    char *name = text_format("xslt/%s", folder);

    if (text_starts_with(folder, "lib/") && xml_resource_exists(name))
        return name;
    free(name);
    return NULL;
}

static xsltDocLoaderFunc load_embedded;

static xmlDoc *load_for_user(const xmlChar *url, xmlDict *names, int options, void *context,
                             xsltLoadType type)
{
    struct stylesheet *sheet = at_work;

    if (text_starts_with((const char *)url, XML_RESOURCE_URL))
        return load_embedded(url, names, options, context, type);

    char *path = local_path((const char *)url);
    bool is_missing = path && !known_file(sheet, path) && access(path, F_OK) != 0;
    char *library = is_missing ? library_name(path) : NULL;
    xmlDoc *document = NULL;
    struct error err;

    if (library) {
        char *embedded = text_format(XML_RESOURCE_URL "%s", library);

        document = load_embedded(BAD_CAST embedded, names, options, context, type);
        free(embedded);
    } else if (is_missing && type == XSLT_LOAD_DOCUMENT) {
        /* As in xsltproc, document() gives nothing: a stylesheet may be testing for the file. */
        complain(sheet, "there is no file %s\n", path);
    } else {
        if (path)
            document = parse_file(sheet, path, (const char *)url, names, &err);
        else
            error_note(&err, STATUS_FAILED, "%s is not a file on this machine", url);
        if (!document && !sheet->is_refused)
            sheet->refusal = err;
        sheet->is_refused |= !document;
    }
    free(library);
    free(path);
    return document;
}

static void begin_work(struct stylesheet *sheet)
{
    xml_resources_install();
    exsltRegisterAll();
    at_work = sheet;
    sheet->complaints[0] = '\0';
    sheet->is_refused = false;
    xsltSetGenericErrorFunc(sheet, complain);
    xmlSetGenericErrorFunc(sheet, complain);
    /* The error is const only from libxml2 2.12 on. */
    xmlSetStructuredErrorFunc(sheet, (xmlStructuredErrorFunc)keep_parser_error);
    load_embedded = xsltDocDefaultLoader;
    if (sheet->is_users)
        xsltSetLoaderFunc(load_for_user);
}

static void end_work(void)
{
    xsltSetLoaderFunc(NULL);
    xsltSetGenericErrorFunc(NULL, NULL);
    xmlSetGenericErrorFunc(NULL, NULL);
    xmlSetStructuredErrorFunc(NULL, NULL);
    at_work = NULL;
}

/* Compiling */

/* Takes the source over, which may be NULL after a failure. */
static bool compile(struct stylesheet *sheet, xmlDoc *source, struct error *err)
{
    if (source && need_read(source, &sheet->need, err)) {
        sheet->compiled = xsltParseStylesheetDoc(source);
        if (sheet->compiled && sheet->compiled->errors == 0 && !sheet->is_refused)
            return !sheet->is_users || undefined_refuse(sheet->compiled, err);
        error_note(err, STATUS_FAILED, "%s", complaints_of(sheet));
    }
    if (!sheet->compiled)
        xmlFreeDoc(source);
    return false;
}

struct stylesheet *stylesheet_of_format(enum report_format format, struct error *err)
{
    struct stylesheet *sheet = memory_zeroed(1, sizeof *sheet);
    char *path = text_format("xslt/%s.xsl", report_formats[format].name);

    sheet->name = text_copy(report_formats[format].name);
    begin_work(sheet);

    bool compiled = compile(sheet, xml_resource_parse(path, err), err);

    end_work();
    free(path);
    if (compiled)
        return sheet;
    stylesheet_free(sheet);
    return NULL;
}

struct stylesheet *stylesheet_load(const char *path, struct error *err)
{
    struct stylesheet *sheet = memory_zeroed(1, sizeof *sheet);
    /* Includes are resolved as URLs, in which a path's %, # or : would mean something. */
    char *url = (char *)xmlURIEscapeStr(BAD_CAST path + (strspn(path, "/") > 1), BAD_CAST "/");
    struct error cause;

    sheet->name = text_copy(path);
    sheet->is_users = true;
    begin_work(sheet);

    bool compiled = compile(sheet, parse_file(sheet, path, url, NULL, &cause), &cause);

    end_work();
    xmlFree(url);
    if (compiled)
        return sheet;
    error_note(err, STATUS_BAD_INPUT, "cannot use the stylesheet %s: %s", path, cause.text);
    stylesheet_free(sheet);
    return NULL;
}

void stylesheet_free(struct stylesheet *sheet)
{
    if (!sheet)
        return;
    for (size_t i = 0; i < sheet->file_count; i++) {
        free(sheet->files[i].path);
        free(sheet->files[i].text);
    }
    xsltFreeStylesheet(sheet->compiled); /* and its source with it */
    need_free(sheet->need);
    free(sheet->files);
    free(sheet->name);
    free(sheet);
}

const char *stylesheet_file(const struct stylesheet *sheet, size_t index)
{
    return index < sheet->file_count ? sheet->files[index].path : NULL;
}

const struct need *stylesheet_need(const struct stylesheet *sheet)
{
    return sheet->need;
}

/* Running */

/* What may be read is up to the loaders, which know nothing of networks. */
static bool forbid_side_effects(xsltSecurityPrefs *rules, xsltTransformContext *context)
{
    static const xsltSecurityOption forbidden[] = {
        XSLT_SECPREF_WRITE_FILE,
        XSLT_SECPREF_CREATE_DIRECTORY,
        XSLT_SECPREF_READ_NETWORK,
        XSLT_SECPREF_WRITE_NETWORK,
    };

    for (size_t i = 0; i < COUNT_OF(forbidden); i++) {
        if (xsltSetSecurityPrefs(rules, forbidden[i], xsltSecurityForbid) != 0)
            return false;
    }
    return xsltSetCtxtSecurityPrefs(rules, context) == 0;
}

static void describe_output(xsltStylesheet *compiled, const xmlDoc *result,
                            struct rendering *rendering)
{
    const xmlChar *method;
    const xmlChar *encoding;

    XSLT_GET_IMPORT_PTR(method, compiled, method)
    XSLT_GET_IMPORT_PTR(encoding, compiled, encoding)
    rendering->is_utf8 =
        !encoding || xmlParseCharEncoding((const char *)encoding) == XML_CHAR_ENCODING_UTF8;
    rendering->escape = result->type == XML_HTML_DOCUMENT_NODE ? ESCAPE_REPLACEMENT
                        : xmlStrEqual(method, BAD_CAST "text") ? ESCAPE_BACKSLASH
                                                               : ESCAPE_REFERENCE;
}

bool stylesheet_apply(struct stylesheet *sheet, xmlDoc *document, bool for_terminal,
                      struct rendering *rendering, struct error *err)
{
    begin_work(sheet);

    const char *parameters[] = { for_terminal && !sheet->is_users ? "terminal" : NULL, "true()",
                                 NULL };
    xsltTransformContext *context = xsltNewTransformContext(sheet->compiled, document);
    xsltSecurityPrefs *rules = xsltNewSecurityPrefs();
    xmlDoc *result = NULL;
    xmlChar *text = NULL;
    int bytes = 0;

    if (context && rules && forbid_side_effects(rules, context))
        result =
            xsltApplyStylesheetUser(sheet->compiled, document, parameters, NULL, NULL, context);

    bool done = result && context->state == XSLT_STATE_OK && !sheet->is_refused &&
                xsltSaveResultToString(&text, &bytes, result, sheet->compiled) == 0 && bytes >= 0;

    if (done) {
        /* xml_resources_install has the libraries allocate with malloc. */
        *rendering = (struct rendering){ .text = (char *)text, .bytes = (size_t)bytes };
        describe_output(sheet->compiled, result, rendering);
    } else {
        xmlFree(text);
        error_note(err, STATUS_FAILED, "cannot make the %s report: %s", sheet->name,
                   complaints_of(sheet));
    }
    if (done && sheet->is_users && sheet->complaints[0])
        notice_warning("%s says: %s", sheet->name, complaints_of(sheet));
    xmlFreeDoc(result);
    xsltFreeTransformContext(context);
    xsltFreeSecurityPrefs(rules);
    end_work();
    return done;
}
