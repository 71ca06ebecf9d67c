/* The errors and warnings of a command line and its profile, gathered so that a user sees them all
 * at once. Each text is kept once, and a flood is cut short. Start one as { 0 }. It owns its texts,
 * and belongs to one thread. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum { DIAGNOSTICS_LIMIT = 40 }; /* of each kind */

/* Where a value came from: a line of a file, or (line 0) the text of a flag. */
struct origin {
    const char *source; /* NULL: nowhere in particular */
    unsigned long line;
    const char *note; /* how it got where it is used: "inherited by time span peak"; or NULL */
};

struct diagnostic {
    bool is_error;
    char *text;           /* with its origin */
    size_t essence_bytes; /* of the text, less the origin's note. A fault is told for one heir */
    bool has_line;

    /* A warning that several lines of a file earn is kept once. */
    char *without_line;
    char *other_lines; /* ", 19, 26": the first few; NULL if there are none */
    size_t line_count;
    unsigned long last_line;
};

struct diagnostics {
    struct diagnostic *items;
    size_t count;
    size_t error_count; /* counts repeats too, so a step has failed if it has grown */
    bool overflowed;
};

/* Returns false. */
PRINTF_LIKE(3)
bool diagnose_error(struct diagnostics *list, struct origin, const char *format, ...);
PRINTF_LIKE(3)
void diagnose_warning(struct diagnostics *list, struct origin, const char *format, ...);

/* The text, with the other lines that earned the same warning. To be freed. */
char *diagnostic_text(const struct diagnostic *item);

/* Prints to standard error, warnings first. Any error calls for STATUS_BAD_INPUT. */
void diagnostics_print(const struct diagnostics *list);

/* Puts the first error in err, and returns false. */
bool diagnostics_to_error(const struct diagnostics *list, struct error *err);

/* Leaves the list empty and ready for use. */
void diagnostics_free(struct diagnostics *list);
