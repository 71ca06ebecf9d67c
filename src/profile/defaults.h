/* Defaults: gives each time span and target the settings that it does not state. The nearest wins:
 * the time span's Defaults before the profile's, and in each the named before the unnamed. An
 * element is taken whole, with its attributes and children. Keeps no state. */
#pragma once
#include "profile/document.h"

/* Removes every Defaults, and every element whose value is "none". False after an error. */
bool defaults_apply(struct document *document, struct diagnostics *list);
