/* Numbers packed into one attribute, which costs a stylesheet far less memory than an element
 * each. A list is a string that starts as NULL. For lists of a few hundred numbers at most. */
#pragma once
#include <stdlib.h>

#include "base/memory.h"
#include "xml/writer.h"

static inline void list_add(char **list, int decimals, double value)
{
    text_append(list, "%s%.*f", *list ? " " : "", decimals, value);
}

/* Writes the attribute unless the list is empty, and empties the list. */
static inline void list_write(struct xml_writer *writer, const char *name, char **list)
{
    if (*list)
        xml_attribute(writer, name, "%s", *list);
    free(*list);
    *list = NULL;
}
