/* Parses results for one report, streaming past the bulky parts that its stylesheet does not read.
 * As a tree, a whole result takes over ten times its size on disk. */
#pragma once
#include "report/report.h"
#include "xml/parse.h"

/* Is handed a document, which it must free with xmlFreeDoc. */
typedef bool report_taker(void *context, struct _xmlDoc *document, struct error *err);

/* Gives `take` each result of the source in turn. Errors of reading have status 3. */
bool report_read_input(struct xml_source *source, enum report_format format, report_taker *take,
                       void *context, struct error *err);
