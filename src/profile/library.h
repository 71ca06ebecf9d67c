/* --list-profiles: the profiles that ship with the product. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

/* Prints each shipped profile's name and description. */
bool library_list(FILE *out, struct error *err);
