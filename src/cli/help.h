/* What the program says about itself. */
#pragma once
#include <stdio.h>

/* A few lines, for a call without arguments. */
void help_print_usage(FILE *out);

/* Every flag and option, for -? and --help. */
void help_print(FILE *out);

void help_print_version(FILE *out);
