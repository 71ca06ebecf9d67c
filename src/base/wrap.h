/* Text in lines that fit a terminal. Pure. */
#pragma once
#include <stddef.h>

enum { WRAP_COLUMNS = 80 };

/* The columns that so many bytes of UTF-8 take, at one for each character. */
size_t wrap_width(const char *utf8, size_t bytes);

/* Breaks at spaces, and starts each new line with `indent` of them. A word that is too long stays
 * whole, so that a path can be copied. Free the result. */
char *wrap_text(const char *text, size_t indent);
