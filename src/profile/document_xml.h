/* A document as XML: reading it, printing it, and holding it to the schema. Main thread only. */
#pragma once
#include "profile/document.h"
#include "xml/source.h"

/* Reads a profile, alone or inside a result, into an empty document, which keeps no pointer into
 * the source. Reports names that are unknown or repeated; with `lenient`, passes over the unknown
 * ones. Values are checked later, as an edit may yet replace them. False if the document is
 * incomplete. */
bool document_read(struct document *document, const struct xml_source *source, bool lenient,
                   struct diagnostics *list);

/* In the order of the field table, less the fields with any of the `omitted` traits. To be freed.
 */
char *document_print(const struct node *root, unsigned omitted);

/* profile/shape.h finds the same faults first, and words them better. This makes sure that whatever
 * the program accepts, an editor or xmllint accepts too. */
bool document_validate(const struct node *root, struct diagnostics *list);
