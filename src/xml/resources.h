/* The embedded schemas and stylesheets: serving them to libxml2 and libxslt, and validating against
 * one. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

struct _xmlDoc;
struct _xmlNode;

/* What comes before an embedded file's name in its URL. With a host part, the libraries resolve
 * relative names under it as they would on the web. */
#define XML_RESOURCE_URL "embedded://diskspd/"

/* Makes the embedded files the only ones that the libraries can load by themselves, so that
 * xs:include, xsl:include, xsl:import and document() find them by relative name and nothing else.
 * Everything in this folder calls it; calling it again does nothing. */
void xml_resources_install(void);

bool xml_resource_exists(const char *name);

/* The text of the embedded file that has this URL, or NULL. */
const char *xml_resource_at(const char *url);

/* Parses an embedded file such as "xslt/text.xsl". For xmlFreeDoc or xsltParseStylesheetDoc. */
struct _xmlDoc *xml_resource_parse(const char *name, struct error *err);

/* Checks a document against a schema such as "schema/results.xsd". On failure err holds the first
 * fault, with status 3, and *where the element at fault, or NULL. */
bool xml_validate(struct _xmlDoc *document, const char *schema_name, struct _xmlNode **where,
                  struct error *err);
