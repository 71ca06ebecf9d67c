/* One screen that tells what a trace holds: its groups of files, what was done to each, and what
 * the trace cannot show. */
#pragma once
#include <stdio.h>

#include "base/error.h"

/* Reads the whole trace. */
bool fit_print_overview(const char *trace_path, FILE *out, struct error *err);
