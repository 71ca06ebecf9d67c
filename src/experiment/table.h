/* An experiment's points, or their targets, as rows of ready text. Pure. A table owns its memory.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "experiment/experiment.h"
#include "experiment/verdict.h"

enum point_mark { MARK_NONE, MARK_KNEE, MARK_CAPACITY };

struct table_column {
    char *heading;
    const char *role; /* as the schema of results lists them */
    bool numeric;
    size_t width; /* in characters */
    char **cells; /* by row */
};

/* The rows are in the experiment's order. */
struct table_row {
    const struct point *point;
    const struct target_samples *target; /* NULL in the table of points */
    enum verdict verdict;                /* of that target */
    size_t rank;                         /* of that target at the point; 0 is the worst */
    enum point_mark mark;
    bool brief; /* among the rows that fit a screen */
};

struct table {
    struct table_column *columns;
    size_t column_count;
    struct table_row *rows;
    size_t row_count;
    size_t brief_count;
};

/* "knee", "capacity" or "". */
const char *point_mark_name(enum point_mark mark);

struct table table_make(const struct experiment *experiment);

/* A row for each target of each point that counts, the worst of a point first. No rows unless some
 * point has several targets. */
struct table table_of_targets(const struct experiment *experiment);

void table_free(struct table *table);
