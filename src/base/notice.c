#include "base/notice.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool status_line_shown;
static void *warnings_given; /* a tsearch tree of strings */
static void (*take_warning)(const char *warning);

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

/* Takes the text over. */
static void warn_once(const char *label, char *text)
{
    char **kept = tsearch(text, &warnings_given, compare_text);
    bool is_news = !kept || *kept == text;

    if (is_news && take_warning)
        take_warning(text);
    else if (is_news)
        print(label, text);
    if (!kept || *kept != text)
        free(text);
}

void notice_warning(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    warn_once("warning: ", text);
}

void notice_warning_from(const char *origin, const char *text)
{
    char *label = text_format("warning: %s: ", origin);

    warn_once(label, text_copy(text));
    free(label);
}

void notice_divert(void (*take)(const char *warning))
{
    take_warning = take;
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
    if (!take_warning)
        print("", text);
    free(text);
}
