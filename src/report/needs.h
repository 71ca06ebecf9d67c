/* Parses results for one report, and streams past what its stylesheet does not need: as a tree, a
 * whole result takes over ten times its size on disk. The stylesheet declares its needs as a tree
 * that mirrors the result's, in an element that XSLT ignores. docs/results.md describes it. Main
 * thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "xml/source.h"

struct _xmlDoc;

/* One element of the declaration, with those inside it. */
struct need;

/* Gives the need for a Results element, for need_free. It is NULL if the stylesheet declares
 * nothing, and as everywhere here, NULL needs everything. */
bool need_read(struct _xmlDoc *stylesheet, struct need **need, struct error *err);
void need_free(struct need *need);

/* Is handed a document, which it must free with xmlFreeDoc. */
typedef bool report_taker(void *context, struct _xmlDoc *document, struct error *err);

/* Gives `take` what is needed of each result in turn. Errors of reading have status 3. */
bool report_read_input(struct xml_source *source, const struct need *need, report_taker *take,
                       void *context, struct error *err);
