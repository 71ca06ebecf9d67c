/* Puts the target arguments in place of *1, *2 and so on, in each Path and each Vary of one. */
#pragma once
#include "profile/document.h"

/* With no arguments the templates stay, and only their form is checked. */
void templates_fill(struct document *document, char *const *arguments, size_t argument_count,
                    struct diagnostics *list);
