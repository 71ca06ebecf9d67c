/* Parses a result for one report, streaming past the bulky parts that its stylesheet does not
 * read. As a tree, a whole result takes over ten times its size on disk. */
#pragma once
#include "report/report.h"
#include "xml/parse.h"

/* Returns a document for xmlFreeDoc, or NULL with status 3. */
struct _xmlDoc *report_load(const struct xml_source *source, enum report_format format,
                            struct error *err);
