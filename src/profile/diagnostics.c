#include "profile/diagnostics.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"

enum { LONGEST_MESSAGE_BYTES = 1000, LINES_NAMED = 6 };

static void blank_controls(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ')
            *text = ' ';
}

/* A message quotes what the user wrote, which may be huge or hold terminal controls. */
static void tame(char *text)
{
    size_t length = strlen(text);

    if (length > LONGEST_MESSAGE_BYTES) {
        const char *tail = text + length - LONGEST_MESSAGE_BYTES / 3;

        memmove(stpcpy(text + LONGEST_MESSAGE_BYTES / 3, "..."), tail, strlen(tail) + 1);
    }
    blank_controls(text);
}

/* Each point of an experiment walks the file again, and so repeats the lines already noted. */
static void note_line(struct diagnostic *item, unsigned long line)
{
    if (line <= item->last_line)
        return;
    item->last_line = line;
    if (++item->line_count <= LINES_NAMED)
        text_append(&item->other_lines, ", %lu", line);
}

__attribute__((format(printf, 4, 0))) static void
add(struct diagnostics *list, bool is_error, struct origin origin, const char *format, va_list args)
{
    char *message = text_vformat(format, args);
    char *text = !origin.source ? text_copy(message)
                 : origin.line  ? text_format("%s:%lu: %s", origin.source, origin.line, message)
                                : text_format("%s: %s", origin.source, message);
    char *without_line = !is_error && origin.source && origin.line
                             ? text_format("%s: %s", origin.source, message)
                             : NULL;
    size_t of_kind = 0;
    bool known = false;

    free(message);
    tame(text);

    size_t essence_bytes = strlen(text);
    for (size_t i = 0; i < list->count && !known; i++) {
        struct diagnostic *item = &list->items[i];

        of_kind += item->is_error == is_error;
        known = item->essence_bytes == essence_bytes && text_starts_with(item->text, text);
        if (without_line && item->without_line && strcmp(item->without_line, without_line) == 0) {
            note_line(item, origin.line);
            known = true;
        }
    }
    if (!known && of_kind < DIAGNOSTICS_LIMIT) {
        if (origin.note) {
            text_append(&text, " (%s)", origin.note);
            blank_controls(text);
        }
        *ARRAY_APPEND(list->items, list->count) =
            (struct diagnostic){ is_error, text, essence_bytes, origin.line > 0, without_line,
                                 NULL,     1,    origin.line };
        return;
    }
    list->overflowed = list->overflowed || !known;
    free(without_line);
    free(text);
}

bool diagnose_error(struct diagnostics *list, struct origin origin, const char *format, ...)
{
    va_list args;

    list->error_count++;
    va_start(args, format);
    add(list, true, origin, format, args);
    va_end(args);
    return false;
}

void diagnose_warning(struct diagnostics *list, struct origin origin, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add(list, false, origin, format, args);
    va_end(args);
}

char *diagnostic_text(const struct diagnostic *item)
{
    char *text = text_copy(item->text);

    if (item->other_lines) {
        text_append(&text, " (%zu alike: also line%s%s", item->line_count,
                    item->line_count > 2 ? "s" : "", item->other_lines + 1);
        if (item->line_count > LINES_NAMED)
            text_append(&text, " and %zu more", item->line_count - LINES_NAMED);
        text_append(&text, ")");
    }
    return text;
}

static void print_warning(const struct diagnostic *item)
{
    char *text = diagnostic_text(item);

    notice_warning("%s", text);
    free(text);
}

void diagnostics_print(const struct diagnostics *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i].is_error)
            print_warning(&list->items[i]);
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].is_error)
            notice_error("%s", list->items[i].text);
    if (list->overflowed)
        notice_info("further messages are not shown");
}

bool diagnostics_to_error(const struct diagnostics *list, struct error *err)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].is_error)
            return error_input(err, "%s", list->items[i].text);
    return error_input(err, "the profile is not valid");
}

void diagnostics_free(struct diagnostics *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].text);
        free(list->items[i].without_line);
        free(list->items[i].other_lines);
    }
    free(list->items);
    *list = (struct diagnostics){ 0 };
}
