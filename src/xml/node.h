/* Questions about a parsed element, for the readers of results. Every function accepts NULL for the
 * element, so that a path can be followed without a test at each step. Keeps no state. */
#pragma once
#include <libxml/tree.h>
#include <stdbool.h>

#include "base/error.h"

#define FOR_EACH_CHILD(child, parent, name)                                                        \
    for (const xmlNode *(child) = node_child((parent), (name)); (child);                           \
         (child) = node_sibling((child), (name)))

bool node_is(const xmlNode *node, const char *name);

/* The first child, or the next sibling, of that name; NULL if there is none. */
const xmlNode *node_child(const xmlNode *parent, const char *name);
const xmlNode *node_sibling(const xmlNode *node, const char *name);

/* Both belong to the tree. The text is "" for an element that has none; a missing attribute is
 * NULL. */
const char *node_text(const xmlNode *node);
const char *node_attribute(const xmlNode *node, const char *name);

/* False unless the text, which may be NULL, is a finite number that is not negative. */
bool node_parse_number(const char *text, double *value);
bool node_child_number(const xmlNode *parent, const char *name, double *value);

/* Says that an attribute is missing, or cannot have the value that it has. Returns false. */
bool node_refuse_attribute(const xmlNode *node, const char *name, struct error *err);
