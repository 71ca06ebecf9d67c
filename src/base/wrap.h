/* Text in lines that fit a terminal. Pure. */
#pragma once
#include <stddef.h>

enum { WRAP_COLUMNS = 80 };

/* Breaks at spaces, and starts each new line with `indent` of them. A word that is too long stays
 * whole, so that a path can be copied. Free the result. */
char *wrap_text(const char *text, size_t indent);
