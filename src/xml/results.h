/* Finds every result in a file: one after another as `>>` leaves them, with messages between them,
 * or at any depth inside other elements. Main thread only. */
#pragma once
#include "xml/parse.h"

enum xml_results_end {
    XML_RESULTS_READ,    /* all of them, or as many as the filter wanted */
    XML_RESULTS_CUT,     /* the text stops inside the last one; the error is the parser's */
    XML_RESULTS_REFUSED, /* also if there is none */
};

/* Passes each Results element through the filter as if it were a root, and keeps nothing. The
 * filter must have `begin` and `end`. Errors have status 3. */
enum xml_results_end xml_read_results(struct xml_source *source, const struct xml_filter *filter,
                                      struct error *err);
