/* The trace and its fitted profile side by side, so that a poor fit shows. The profile's figures
 * are worked out from its settings; nothing is run. */
#pragma once
#include <stdio.h>

#include "fit/model.h"

void comparison_print(const struct model *model, FILE *out);

/* A sentence on the operations that the profile lacks, or "". Free it. */
char *comparison_left_out(const struct model *model);
