/* Runs an embedded stylesheet, which can neither write files nor reach the network. Main thread
 * only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "report/needs.h"

/* What xslt/NAME.xsl declares, as need_read gives it. */
bool stylesheet_needs(const char *name, struct need **need, struct error *err);

/* Applies xslt/NAME.xsl. The output is for stylesheet_output_free, and is NULL when empty. */
bool stylesheet_apply(const char *name, struct _xmlDoc *document, char **output, size_t *bytes,
                      struct error *err);
void stylesheet_output_free(char *output);
