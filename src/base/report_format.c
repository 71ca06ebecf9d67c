#include "base/report_format.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"

#define DESCRIPTION(id, ...) { .name = __VA_ARGS__ },
#define NAME(id, name, ...) name,

const struct report_format_desc report_formats[] = { REPORT_FORMATS(DESCRIPTION) };
const char *const report_format_names[] = { REPORT_FORMATS(NAME) NULL };

static bool find_name(const char *name, int (*compare)(const char *, const char *),
                      enum report_format *format)
{
    for (enum report_format each = 0; each < REPORT_FORMAT_COUNT; each++) {
        if (compare(name, report_formats[each].name) == 0) {
            *format = each;
            return true;
        }
    }
    return false;
}

bool report_format_by_name(const char *name, enum report_format *format)
{
    return find_name(name, strcmp, format);
}

static bool has_extension(const char *path, size_t length, const char *extension)
{
    return extension && length >= strlen(extension) &&
           strncasecmp(path + length - strlen(extension), extension, strlen(extension)) == 0;
}

bool report_names_stylesheet(const char *text, size_t length)
{
    return has_extension(text, length, ".xsl") || has_extension(text, length, ".xslt");
}

/* Extensions come before names, so that r.junit.xml is not taken for XML. */
bool report_format_by_path(const char *path, enum report_format *format)
{
    const char *dot = strrchr(path, '.');

    for (enum report_format each = 0; each < REPORT_FORMAT_COUNT; each++) {
        for (size_t i = 0; i < COUNT_OF(report_formats[each].extensions); i++) {
            if (has_extension(path, strlen(path), report_formats[each].extensions[i])) {
                *format = each;
                return true;
            }
        }
    }
    return dot && find_name(dot + 1, strcasecmp, format);
}
