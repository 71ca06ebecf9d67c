/* Reads a profile, alone or inside a result, into an empty document. */
#pragma once
#include "profile/document.h"
#include "xml/source.h"

/* Reports names that are unknown or repeated; with `lenient`, passes over the unknown ones. Values
 * are judged later, as an edit may yet replace them. False if the document is not complete. */
bool import_profile(struct document *document, const struct xml_source *source, bool lenient,
                    struct diagnostics *list);
