/* Prints a normalised document, in the order of the field table. */
#pragma once
#include "profile/document.h"

/* To be freed. Fields with any of the `omitted` traits are left out. */
char *print_document(const struct node *root, unsigned omitted);
