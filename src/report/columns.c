#include "report/columns.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

/* As it is written, with any quotes. */
struct csv_cell {
    const char *text;
    size_t bytes;
    size_t repeat; /* of a heading: how many before it in its report are the same */
};

static bool have_same_text(const struct csv_cell *a, const struct csv_cell *b)
{
    return a->bytes == b->bytes && memcmp(a->text, b->text, a->bytes) == 0;
}

/* Moves past the row. Free the cells. */
static struct csv_cell *read_row(const char **text, size_t *count)
{
    struct csv_cell *cells = NULL;
    const char *at = *text;

    *count = 0;
    do {
        const char *start = at;

        for (bool quoted = false; *at && (quoted || (*at != ',' && *at != '\n')); at++)
            quoted ^= *at == '"';
        *ARRAY_APPEND(cells, *count) = (struct csv_cell){ start, (size_t)(at - start), 0 };
    } while (*at && *at++ == ',');
    *text = at;
    return cells;
}

static struct csv_cell *read_headings(const char **text, size_t *count)
{
    struct csv_cell *cells = read_row(text, count);

    for (size_t i = 0; i < *count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            cells[i].repeat += have_same_text(&cells[i], &cells[earlier]);
    return cells;
}

/* `count` if it is not among them. */
static size_t place_of(const struct csv_cell *heading, const struct csv_cell *headings,
                       size_t count)
{
    size_t at = 0;

    while (at < count &&
           !(have_same_text(heading, &headings[at]) && heading->repeat == headings[at].repeat))
        at++;
    return at;
}

void csv_union_add(struct csv_union *table, char *text)
{
    const char *rest = *ARRAY_APPEND(table->texts, table->text_count) = text;
    size_t count = 0;
    struct csv_cell *headings = read_headings(&rest, &count);

    for (size_t i = count, next = table->column_count; i-- > 0;) {
        size_t at = place_of(&headings[i], table->columns, table->column_count);

        if (at < table->column_count) {
            next = at;
            continue;
        }
        *ARRAY_APPEND(table->columns, table->column_count) = headings[i];
        memmove(&table->columns[next + 1], &table->columns[next],
                (at - next) * sizeof *table->columns);
        table->columns[next] = headings[i];
    }
    free(headings);
}

/* Without `places`, the cells are in the table's order. */
static void write_row(const struct csv_union *table, const struct csv_cell *cells, size_t count,
                      const size_t *places, FILE *out)
{
    for (size_t i = 0; i < table->column_count; i++) {
        size_t at = places ? places[i] : i;

        if (at < count)
            fwrite(cells[at].text, 1, cells[at].bytes, out);
        fputc(i + 1 < table->column_count ? ',' : '\n', out);
    }
}

void csv_union_write(const struct csv_union *table, FILE *out)
{
    size_t *places = memory_zeroed(table->column_count + 1, sizeof *places);

    write_row(table, table->columns, table->column_count, NULL, out);
    for (size_t k = 0; k < table->text_count; k++) {
        const char *rest = table->texts[k];
        size_t count = 0;
        struct csv_cell *cells = read_headings(&rest, &count);

        for (size_t i = 0; i < table->column_count; i++)
            places[i] = place_of(&table->columns[i], cells, count);
        while (*rest) {
            free(cells);
            cells = read_row(&rest, &count);
            write_row(table, cells, count, places, out);
        }
        free(cells);
    }
    free(places);
}

void csv_union_free(struct csv_union *table)
{
    for (size_t i = 0; i < table->text_count; i++)
        free(table->texts[i]);
    free(table->texts);
    free(table->columns);
    *table = (struct csv_union){ 0 };
}
