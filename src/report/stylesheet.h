/* Runs an embedded stylesheet, which can neither write files nor reach the network. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct _xmlDoc;

/* Applies xslt/NAME.xsl. The output is for stylesheet_output_free, and is NULL when empty. */
bool stylesheet_apply(const char *name, struct _xmlDoc *document, char **output, size_t *bytes,
                      struct error *err);
void stylesheet_output_free(char *output);
