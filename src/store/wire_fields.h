/* The plain members of an outcome's structs, one row each, so that packing and unpacking cannot
 * disagree. A struct's members travel as one list of numbers, in the order of its table. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "xml/writer.h"

struct wire_table;

extern const struct wire_table wire_outcome, wire_target, wire_range, wire_thread, wire_row,
    wire_op, wire_tally, wire_series;

/* Appends the members to the element's text, each followed by a space. */
void wire_put(struct xml_writer *writer, const struct wire_table *table, const void *object);

/* Reads them back and moves *text past them. False if one is missing. */
bool wire_get(const char **text, const struct wire_table *table, void *object);
