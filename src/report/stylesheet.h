/* A compiled stylesheet, built in or the user's. Running one writes no file and reaches no network.
 * Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/report_format.h"

struct _xmlDoc;
struct need;
struct stylesheet;

/* NULL on failure. XML has no stylesheet. */
struct stylesheet *stylesheet_of_format(enum report_format format, struct error *err);

/* Reads the user's file and all that it includes, so that later changes to them have no effect. An
 * included lib/NAME that is not on disk is the built-in one. Fails with NULL and status 3. */
struct stylesheet *stylesheet_load(const char *path, struct error *err);

void stylesheet_free(struct stylesheet *sheet);

/* The paths of the files that it was read from, in turn, and then NULL. */
const char *stylesheet_file(const struct stylesheet *sheet, size_t index);

/* What it reads of a result. */
const struct need *stylesheet_need(const struct stylesheet *sheet);

struct rendering {
    char *text; /* NUL-terminated, or NULL when empty; free it */
    size_t bytes;
    bool is_utf8;
    enum report_escape escape; /* that suits the stylesheet's output method */
};

/* Fails with status 1. What xsl:message says without terminating becomes a warning. A built-in
 * stylesheet gets `for_terminal` as its parameter "terminal". */
bool stylesheet_apply(struct stylesheet *sheet, struct _xmlDoc *document, bool for_terminal,
                      struct rendering *rendering, struct error *err);
