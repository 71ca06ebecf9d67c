#include "profile/list.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "profile/profile.h"
#include "profile/value.h"

size_t list_width(const char *keys)
{
    size_t width = 1;

    for (; *keys; keys++)
        width += *keys == ':';
    return width;
}

/* Copies one part to the buffer, and returns what follows it, or NULL if a quote is left open. */
static const char *scan_part(const char *text, const char *stops, char *part)
{
    if (*text != '"') {
        size_t length = strcspn(text, stops);
        const char *end = text + length;

        while (length > 0 && strchr(BLANKS, text[length - 1]))
            length--;
        *(char *)mempcpy(part, text, length) = '\0';
        return end;
    }
    for (text++; *text != '"' || *++text == '"'; *part++ = *text++)
        if (!*text)
            return NULL;
    *part = '\0';
    return !*text || strchr(stops, *text) ? text : NULL;
}

/* Returns what is wrong, or NULL. */
static const char *split(const char *text, bool by_commas, struct value_list *values, char *part)
{
    const char *stops = (by_commas ? ":," : ":" BLANKS) + (values->width == 1);

    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        text = scan_part(text, stops, part);
        if (!text)
            return "has a value whose quotes are not closed";
        if (!*part)
            return "has an empty value";
        *ARRAY_APPEND(values->parts, values->count) = text_copy(part);
        if ((*text == ':') != (values->count % values->width != 0))
            return "needs one value for each of its keys in every entry, as in 1:8";
        if (values->count / values->width > LIMIT_RUNS)
            return "has more values than the limit of 100,000 runs in a batch";
        text += *text != '\0';
    }
    return values->count % values->width ? "has an empty value" : NULL;
}

bool list_split(const char *text, size_t width, bool by_commas, struct value_list *values,
                struct origin origin, struct diagnostics *list)
{
    char *part = text_copy(text);

    *values = (struct value_list){ .width = width };

    const char *problem = split(text, by_commas, values, part);
    free(part);
    return !problem || diagnose_error(list, origin, "Vary %s", problem);
}

char *list_join(const struct value_list *values)
{
    size_t bytes = 1;

    for (size_t i = 0; i < values->count; i++)
        bytes += 2 * strlen(values->parts[i]) + 3;

    char *text = memory_zeroed(bytes, 1);
    char *end = text;
    for (size_t i = 0; i < values->count; i++) {
        const char *part = values->parts[i];

        if (i > 0)
            *end++ = i % values->width ? ':' : ' ';
        if (!strpbrk(part, values->width > 1 ? ":\"" BLANKS : "\"" BLANKS)) {
            end = stpcpy(end, part);
            continue;
        }
        for (*end++ = '"'; *part; *end++ = *part++)
            if (*part == '"')
                *end++ = '"';
        *end++ = '"';
    }
    return text;
}

void list_free(struct value_list *values)
{
    for (size_t i = 0; i < values->count; i++)
        free(values->parts[i]);
    free(values->parts);
    *values = (struct value_list){ 0 };
}
