/* Lists that are one text, with a character between their items. */
#pragma once
#include <stdbool.h>
#include <string.h>

/* `item` may also be several neighbouring ones. */
static inline bool list_has(const char *list, char separator, const char *item)
{
    size_t length = strlen(item);

    for (const char *at = list; *at && (at = strstr(at, item)); at++)
        if ((at == list || at[-1] == separator) && (!at[length] || at[length] == separator))
            return true;
    return false;
}
