/* The values of a Vary: entries, each with one part for each key, joined by colons. A part that
 * holds a separator goes in double quotes, with any quote inside it doubled. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "profile/diagnostics.h"

struct value_list {
    char **parts; /* entry by entry */
    size_t count;
    size_t width; /* parts in an entry */
};

/* The number of keys in "A:B". */
size_t list_width(const char *keys);

/* Entries are separated by commas, as in --vary, or else by white space, as in a profile. Call
 * list_free either way. */
bool list_split(const char *text, size_t width, bool by_commas, struct value_list *values,
                struct origin origin, struct diagnostics *list);

/* As a profile spells it, to be freed. */
char *list_join(const struct value_list *values);
void list_free(struct value_list *values);
