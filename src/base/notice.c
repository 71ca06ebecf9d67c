#include "base/notice.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/outlet.h"
#include "base/quote.h"
#include "base/wrap.h"

/* The terminal is told how many more subjects there are; the result names them all. */
enum { SHOWN_SUBJECTS_BYTES = 1000 };

/* Its text is `before`, a subject and `after`. One that has no subject has "" for it. */
struct warning {
    char *origin; /* "rank 1 on b: ", or "" */
    char *before;
    char *after;
    char **subjects;
    size_t subject_count;
    size_t printed_count;
};

static bool status_line_shown;
static void (*take_warning)(const char *warning);
static char *(*respelt)(const char *text) = text_copy;
static void *texts_given; /* a tsearch tree of strings */
static struct warning *warnings;
static size_t warning_count;
static char **recalled;
static size_t recalled_count;
static bool gathering, holding;
static uint64_t waiting_since_ns; /* 0 if every warning has been printed */

void notice_respell(char *(*respell)(const char *text))
{
    respelt = respell;
}

/* Free it. */
static char *as_shown(const char *text)
{
    char *spelt = respelt(text), *shown = quote_for_terminal(spelt);

    free(spelt);
    return shown;
}

static void put(const char *start, const char *text, const char *end)
{
    char *shown = as_shown(text);
    char *line = text_format("%s%s%s", start, shown, end);

    /* In a log, a message stays one line. */
    if (*end == '\n' && isatty(STDERR_FILENO)) {
        free(shown);
        shown = line;
        line = wrap_text(shown, 2);
    }
    outlet_put(outlet_of(STDERR_FILENO), line, strlen(line));
    free(line);
    free(shown);
}

void notice_status_line(const char *line)
{
    /* A terminal that is held up has no use for old news. */
    if (line && outlet_backlog(outlet_of(STDERR_FILENO)) > 0)
        return;
    if (line || status_line_shown)
        put("\r", line ? line : "", "\033[K");
    status_line_shown = line != NULL;
}

static void print(const char *label, const char *text)
{
    notice_status_line(NULL);
    put(label, text, "\n");
}

/* The warning about its subjects from `first` on. Free it. */
static char *describe(const struct warning *warning, size_t first, size_t most_bytes)
{
    size_t next = first + 1;
    struct strbuf text;

    strbuf_open(&text);
    fprintf(text.stream, "%s%s%s%s", warning->origin, warning->before, warning->subjects[first],
            warning->after);
    if (next < warning->subject_count) {
        fprintf(text.stream, " (%zu alike: also ", warning->subject_count - first);
        for (size_t bytes = 0; next < warning->subject_count && bytes < most_bytes; next++) {
            fprintf(text.stream, "%s%s", next > first + 1 ? ", " : "", warning->subjects[next]);
            bytes += strlen(warning->subjects[next]);
        }
        if (next < warning->subject_count)
            fprintf(text.stream, " and %zu more", warning->subject_count - next);
        fputc(')', text.stream);
    }
    strbuf_close(&text);
    return text.text;
}

void notice_gather(bool on)
{
    gathering = on;
    notice_flush(0);
}

void notice_hold(bool on)
{
    holding = on;
}

void notice_flush(uint64_t age_ns)
{
    if (holding || waiting_since_ns == 0 || clock_now_ns() - waiting_since_ns < age_ns)
        return;
    waiting_since_ns = 0;
    for (struct warning *warning = warnings; warning < warnings + warning_count; warning++) {
        if (warning->printed_count == warning->subject_count)
            continue;

        char *text = describe(warning, warning->printed_count, SHOWN_SUBJECTS_BYTES);

        print("diskspd: warning: ", text);
        warning->printed_count = warning->subject_count;
        free(text);
    }
}

static int compare_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Keeps a copy of the text in the tree, unless it is there already. */
static bool is_news(void **tree, const char *text)
{
    if (tfind(text, tree, compare_text))
        return false;
    if (!tsearch(text_copy(text), tree, compare_text))
        memory_exhausted();
    return true;
}

/* The subject that makes the warning read as `text`, or NULL. Free it. */
static char *subject_in(const char *text, const struct warning *warning)
{
    size_t length = strlen(text);
    size_t before = strlen(warning->before);
    size_t after = strlen(warning->after);

    if (!*warning->subjects[0] || length <= before + after ||
        strncmp(text, warning->before, before) != 0 ||
        strcmp(text + length - after, warning->after) != 0)
        return NULL;
    return text_format("%.*s", (int)(length - before - after), text + before);
}

/* The subject is the `subject_bytes` of the text from `subject_at` on. */
static void warn(const char *origin, const char *text, size_t subject_at, size_t subject_bytes)
{
    struct warning *warning = NULL;
    char *subject = NULL;

    if (!is_news(&texts_given, text))
        return;
    if (take_warning) {
        take_warning(text);
        return;
    }
    for (size_t i = 0; i < warning_count && !subject; i++) {
        warning = &warnings[i];
        subject = subject_in(text, warning);
    }
    if (!subject) {
        warning = ARRAY_APPEND(warnings, warning_count);
        warning->origin = origin ? text_format("%s: ", origin) : text_copy("");
        warning->before = text_format("%.*s", (int)subject_at, text);
        warning->after = text_copy(text + subject_at + subject_bytes);
        subject = text_format("%.*s", (int)subject_bytes, text + subject_at);
    } else if (origin) {
        text_append(&subject, " of %s", origin);
    }
    *ARRAY_APPEND(warning->subjects, warning->subject_count) = subject;
    if (waiting_since_ns == 0)
        waiting_since_ns = clock_now_ns();
    if (!gathering)
        notice_flush(0);
}

struct notice_draft notice_draft(const char *format, va_list args)
{
    size_t subject_at = strcspn(format, "%");
    struct notice_draft draft = { 0 };

    /* A format without words of its own passes on a whole sentence. */
    if (strncmp(format + subject_at, "%s", 2) == 0 && format[strspn(format, "%s:;,. ")] != '\0') {
        va_list copy;

        va_copy(copy, args);
        draft.subject_at = subject_at;
        draft.subject_bytes = strlen(va_arg(copy, const char *));
        va_end(copy);
    }
    draft.text = text_vformat(format, args);
    return draft;
}

void notice_warning_drafted(struct notice_draft draft)
{
    warn(NULL, draft.text, draft.subject_at, draft.subject_bytes);
    free(draft.text);
}

void notice_warning(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    notice_warning_drafted(notice_draft(format, args));
    va_end(args);
}

void notice_warning_from(const char *origin, const char *text)
{
    warn(origin, text, 0, 0);
}

void notice_recall(const char *text)
{
    *ARRAY_APPEND(recalled, recalled_count) = text_copy(text);
}

void notice_each_warning(void (*take)(void *context, const char *text), void *context)
{
    void *taken = NULL;

    for (size_t i = 0; i < recalled_count; i++)
        if (is_news(&taken, recalled[i]))
            take(context, recalled[i]);
    for (size_t i = 0; i < warning_count; i++) {
        char *text = describe(&warnings[i], 0, SIZE_MAX);
        char *shown = as_shown(text);

        if (is_news(&taken, shown))
            take(context, shown);
        free(shown);
        free(text);
    }
    tdestroy(taken, free);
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
    holding = false;
    notice_flush(0);
    print("diskspd: error: ", text);
    free(text);
}

void notice_info(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    notice_flush(0);
    if (!take_warning && !holding)
        print("diskspd: ", text);
    free(text);
}

void notice_answer(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    print("diskspd: ", text);
    free(text);
}
