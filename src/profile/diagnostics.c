#include "profile/diagnostics.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"

enum { LONGEST_MESSAGE_BYTES = 1000 };

/* A message quotes what the user wrote, which may be huge or hold terminal controls. */
static void tame(char *text)
{
    size_t length = strlen(text);

    if (length > LONGEST_MESSAGE_BYTES) {
        const char *tail = text + length - LONGEST_MESSAGE_BYTES / 3;

        memmove(stpcpy(text + LONGEST_MESSAGE_BYTES / 3, "..."), tail, strlen(tail) + 1);
    }
    for (; *text; text++)
        if ((unsigned char)*text < ' ')
            *text = ' ';
}

__attribute__((format(printf, 4, 0))) static void
add(struct diagnostics *list, bool is_error, struct origin origin, const char *format, va_list args)
{
    char *message = text_vformat(format, args);
    char *text = !origin.source ? text_copy(message)
                 : origin.line  ? text_format("%s:%lu: %s", origin.source, origin.line, message)
                                : text_format("%s: %s", origin.source, message);
    size_t of_kind = 0;
    bool known = false;

    free(message);
    tame(text);
    for (size_t i = 0; i < list->count; i++) {
        of_kind += list->items[i].is_error == is_error;
        known = known || strcmp(list->items[i].text, text) == 0;
    }
    if (!known && of_kind < DIAGNOSTICS_LIMIT) {
        *ARRAY_APPEND(list->items, list->count) = (struct diagnostic){ is_error, text };
        return;
    }
    list->overflowed = list->overflowed || !known;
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

void diagnostics_print(const struct diagnostics *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i].is_error)
            notice_warning("%s", list->items[i].text);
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
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].text);
    free(list->items);
    *list = (struct diagnostics){ 0 };
}
