/* Finds the templates, variables, functions and instructions that a user's stylesheet uses and
 * nothing defines. libxslt notices them only when it gets there, which is after the last run. Main
 * thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

struct _xsltStylesheet;

/* Fails with the first, and its file and line. Looks at xsl:call-template and at the attributes
 * select and test. A variable counts as defined if any has its name, whatever its scope. */
bool undefined_refuse(struct _xsltStylesheet *compiled, struct error *err);
