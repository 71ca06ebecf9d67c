/* Parses results for one report, and streams past what its stylesheet does not need. As a tree, a
 * whole result takes over ten times its size on disk. Main thread only. */
#pragma once
#include "report/needs.h"
#include "xml/parse.h"

/* Is handed a document, which it must free with xmlFreeDoc. */
typedef bool report_taker(void *context, struct _xmlDoc *document, struct error *err);

/* Gives `take` what is needed of each result of the source in turn. Errors of reading have status
 * 3. */
bool report_read_input(struct xml_source *source, const struct need *need, report_taker *take,
                       void *context, struct error *err);
