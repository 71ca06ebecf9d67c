/* Validation against an embedded XSD. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

struct _xmlDoc;
struct _xmlNode;

/* Checks a document against a schema such as "schema/results.xsd". On failure err holds the first
 * fault, with status 3, and *where the element at fault, or NULL. */
bool xml_validate(struct _xmlDoc *document, const char *schema_name, struct _xmlNode **where,
                  struct error *err);
