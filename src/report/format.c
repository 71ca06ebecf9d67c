/* The names and file extensions of the report formats. */
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "report/report.h"

static const char *const names[REPORT_FORMAT_COUNT] = {
    [REPORT_TEXT] = "text",         [REPORT_XML] = "xml",     [REPORT_SUMMARY] = "summary",
    [REPORT_HTML] = "html",         [REPORT_CSV] = "csv",     [REPORT_JSON] = "json",
    [REPORT_MARKDOWN] = "markdown", [REPORT_JUNIT] = "junit",
};

/* The first match wins. Besides these, a format's own name serves as an extension. */
static const struct {
    const char *ending;
    enum report_format format;
} endings[] = {
    { ".junit.xml", REPORT_JUNIT }, { ".txt", REPORT_TEXT },    { ".log", REPORT_TEXT },
    { ".htm", REPORT_HTML },        { ".md", REPORT_MARKDOWN },
};

const char *report_format_name(enum report_format format)
{
    return names[format];
}

static bool find_name(const char *name, int (*compare)(const char *, const char *),
                      enum report_format *format)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (compare(name, names[i]) == 0) {
            *format = (enum report_format)i;
            return true;
        }
    }
    return false;
}

bool report_format_by_name(const char *name, enum report_format *format)
{
    return find_name(name, strcmp, format);
}

bool report_format_by_path(const char *path, enum report_format *format)
{
    size_t length = strlen(path);
    const char *dot = strrchr(path, '.');

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t tail = strlen(endings[i].ending);

        if (length >= tail && strcasecmp(path + length - tail, endings[i].ending) == 0) {
            *format = endings[i].format;
            return true;
        }
    }
    return dot && find_name(dot + 1, strcasecmp, format);
}
