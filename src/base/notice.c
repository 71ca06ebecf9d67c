#include "base/notice.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool status_line_shown;
static void *warnings_given; /* a tsearch tree of strings */

void notice_status_line(const char *line)
{
    if (line || status_line_shown)
        fprintf(stderr, "\r%s\033[K", line ? line : "");
    status_line_shown = line != NULL;
}

static void print(const char *label, const char *text)
{
    notice_status_line(NULL);
    fprintf(stderr, "diskspd: %s%s\n", label, text);
}

static int compare_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

void notice_warning(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);

    char **kept = tsearch(text, &warnings_given, compare_text);
    if (!kept || *kept == text)
        print("warning: ", text);
    if (!kept || *kept != text)
        free(text);
}

void notice_error(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    print("error: ", text);
    free(text);
}

void notice_info(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    print("", text);
    free(text);
}
