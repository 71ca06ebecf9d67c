/* Serves the embedded schemas and stylesheets to libxml2 and libxslt. Main thread only. */
#pragma once
#include "base/error.h"

struct _xmlDoc;

/* Makes the embedded files the only ones that the libraries can load by themselves, so that
 * xs:include, xsl:include, xsl:import and document() find them by relative name and nothing else.
 * Everything in this folder calls it; calling it again does nothing. */
void xml_resources_install(void);

/* Parses an embedded file such as "xslt/text.xsl". For xmlFreeDoc or xsltParseStylesheetDoc. */
struct _xmlDoc *xml_resource_parse(const char *name, struct error *err);
