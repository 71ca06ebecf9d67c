/* The profiles that ship with the product, found beside the running binary. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

/* The path of the shipped profile with this bare name ("quick"), to be freed, or NULL. */
char *library_find(const char *name);

/* Prints each shipped profile's name and description. */
bool library_list(FILE *out, struct error *err);
