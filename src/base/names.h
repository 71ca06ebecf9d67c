/* Lists of names. A list owns copies of them, and all zeros is empty. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct names {
    char **items;
    size_t count;
};

void names_add(struct names *names, const char *name);
bool names_have(const struct names *names, const char *name);
void names_free(struct names *names);

/* For qsort and bsearch on an array of strings: by their bytes, whatever the locale. */
int names_compare(const void *left, const void *right);

void names_sort(struct names *names);
