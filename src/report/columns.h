/* Makes one table of several CSV reports whose columns may differ. All zeros is empty. */
#pragma once
#include <stddef.h>
#include <stdio.h>

struct csv_union {
    struct csv_cell *columns; /* they point into the texts */
    size_t column_count;
    char **texts;
    size_t text_count;
};

/* Takes the text over. A new column goes before the next of its report's that is known. */
void csv_union_add(struct csv_union *table, char *text);

/* A row is empty in the columns that its report lacks. */
void csv_union_write(const struct csv_union *table, FILE *out);
void csv_union_free(struct csv_union *table);
