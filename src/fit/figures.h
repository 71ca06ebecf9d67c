/* Numbers as the fitter's tables and comments show them. */
#pragma once
#include <stdio.h>

#include "base/units.h"

/* To three digits, or whole: "0.25", "31.4", "12,480". */
struct units_text figures_number(double value);

/* Of a share from 0 to 1, without the sign: "42", "3.5", "under 0.1". */
struct units_text figures_percent(double share);

/* Right-aligned in so many columns, whatever the bytes of its characters. */
void figures_cell(FILE *out, size_t columns, const char *text);
