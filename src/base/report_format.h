/* The formats that a report can have, and all that the program knows of each. Constant data, which
 * any thread may read. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* What stands for a character that a terminal would act on. */
enum report_escape {
    ESCAPE_BACKSLASH,   /* \u009b */
    ESCAPE_REFERENCE,   /* &#155; */
    ESCAPE_REPLACEMENT, /* U+FFFD */
};

/* Tells one whole report from a file of the user's, so that --out may replace it. Without a shape,
 * a report is known only by the mark that --out leaves on its file. */
struct report_shape {
    const char *head, *tail; /* extended regular expressions for the file's two ends */
    /* A log of several reports has the text `once` again, or else matches `seam`. */
    const char *once;
    const char *seam;
};

/* How a format reports on many results without holding them all. */
enum report_of_many {
    MANY_OVERVIEW, /* it reads only what was worked out from them */
    MANY_PIECES,   /* each gets a piece, which goes into a frame that is made from the overview */
    MANY_TABLES,   /* each gets a CSV table, and their columns are united */
};

struct report_format_desc {
    const char *name;          /* as typed after -R; the stylesheet is xslt/NAME.xsl */
    const char *extensions[2]; /* of files in this format, besides .NAME */
    enum report_escape escape;
    bool each_result; /* several results get a report each, and are not merged */
    enum report_of_many many;
    struct report_shape shape;
};

#define REPORT_XML_START "<Results>\n"
#define REPORT_CSV_START "run,span,point,round,"
#define REPORT_SERIES_START REPORT_CSV_START "started,end,trust,"
#define REPORT_FIO_VERSION "fio-3.33-diskspd-"
#define FIO_TERSE_START "3;" REPORT_FIO_VERSION
#define FIO_JSON_START "\\{\n  \"fio version\" : \"" REPORT_FIO_VERSION

/* A row is an id, the name, and any other members. XML alone has no stylesheet: it is copied. */
/* clang-format off */
#define REPORT_FORMATS(ROW) \
    ROW(REPORT_TEXT, "text", .extensions = { ".txt", ".log" }, .each_result = true, \
        .shape = { "^\nCommand Line: [^\n]*\n.*\nInput parameters:\n", \
                   "\nTrust: [^\n]*\n(\t[^\n]*\n|\n|Warnings:\n)*$", .once = "\nCommand Line: " }) \
    ROW(REPORT_XML, "xml", .escape = ESCAPE_REFERENCE, \
        .shape = { "^" REPORT_XML_START ".*<ResultSchema>", "</Results>[\r\n]*$", \
                   .once = "</Results>" }) \
    /* That of release 1.0 has no advice, and an empty line before each further answer. */ \
    ROW(REPORT_SUMMARY, "summary", \
        .shape = { "^([^\n]+\n(  [^\n]*\n)*Advice: |Differs from the baseline in:\n|" \
                   "[^\n]*\nTrust: (ok|suspect|invalid|not-checked)[. ])", \
                   "((  |\nWarning: )[^\n]*|\\.| more\\))\n$", \
                   .seam = "[^\n]\n[^\n]+\nTrust: |" \
                           "\nTrust: .*(\nAdvice: |[^\n]\nDiffers from the baseline in:)" }) \
    ROW(REPORT_HTML, "html", .extensions = { ".htm" }, .escape = ESCAPE_REPLACEMENT, \
        .shape = { "^<!DOCTYPE html>\n<html [^\n]*" \
                   "(<title>diskspd: |content=\"diskspd\"><title>)", \
                   "</html>\n*$", .once = "</html>" }) \
    ROW(REPORT_CSV, "csv", .many = MANY_TABLES, \
        .shape = { "^" REPORT_CSV_START "[^\n]*,trust,checks,", "(^run|\n[0-9]+),[^\n]*\n$", \
                   .once = REPORT_CSV_START }) \
    ROW(REPORT_JSON, "json", \
        .shape = { "^\\{\"format\": 1, \"host\": [^\n]*\"profile_hash\": ", "]}\n$", \
                   .once = "{\"format\": 1, " }) \
    ROW(REPORT_MARKDOWN, "markdown", .extensions = { ".md" }, .escape = ESCAPE_REPLACEMENT, \
        .shape = { "^## Storage benchmark[^\n]*\n\n(\\*\\*|###)", \
                   "\n\\*\\*Command:\\*\\*\n\n    [^\n]*\n$", .once = "## Storage benchmark" }) \
    ROW(REPORT_JUNIT, "junit", .extensions = { ".junit.xml" }, .escape = ESCAPE_REFERENCE, \
        .shape = { "^<\\?xml [^\n]*\n<testsuites name=\"diskspd\"", "</testsuites>\n$", \
                   .once = "</testsuites>" }) \
    /* diskspd-fio can write several of these into one file, in this order. */ \
    ROW(REPORT_FIO_TERSE, "fio-terse", .many = MANY_PIECES, \
        .shape = { "^" FIO_TERSE_START, "(^|\n)" FIO_TERSE_START "[^\n]*\n$", \
                   .seam = "\n3;[^;]*;[^;]*;0;|\n[^3]" }) \
    ROW(REPORT_FIO_JSON, "fio-json", .many = MANY_PIECES, \
        .shape = { "^(" FIO_TERSE_START "|" FIO_JSON_START ")", "\n    ]\n  }\n}\n$", \
                   .once = "\n  \"diskspd\" : {" }) \
    ROW(REPORT_FIO_TEXT, "fio-text", .many = MANY_PIECES, \
        .shape = { "^(" FIO_TERSE_START "|" FIO_JSON_START "|" REPORT_FIO_VERSION "[^\n]*\n\n)", \
                   "\n\nTrust: [^\n]*\n(  [^\n]*\n)*$", .once = "\nTrust: " }) \
    ROW(REPORT_SERIES, "series", .many = MANY_PIECES, \
        .shape = { "^" REPORT_SERIES_START, "(^run|\n[0-9]+),[^\n]*\n$", \
                   .once = REPORT_CSV_START })
/* clang-format on */

#define REPORT_FORMAT_ID(id, ...) id,
enum report_format {
    REPORT_FORMATS(REPORT_FORMAT_ID) REPORT_FORMAT_COUNT,
    REPORT_OWN /* the user's stylesheet: it has no row and no name, so no profile can ask for it */
};

extern const struct report_format_desc report_formats[REPORT_FORMAT_COUNT];

/* The names alone, in the same order, ending with NULL. */
extern const char *const report_format_names[];

/* These return false if nothing matches. The second goes by the extension, in any case. */
bool report_format_by_name(const char *name, enum report_format *format);
bool report_format_by_path(const char *path, enum report_format *format);

/* Whether the first `length` bytes of a text end in .xsl or .xslt, in any case. */
bool report_names_stylesheet(const char *text, size_t length);
