/* --list-profiles: the profiles that ship with the product. Main thread only. */
#pragma once
#include <stdio.h>

/* Prints each shipped profile's name and description. */
void library_list(FILE *out);
