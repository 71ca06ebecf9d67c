/* The names of metrics, [target.][operation.][service.]metric, and the limits set on them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/operation.h"

enum quantity {
    QUANTITY_COUNT,
    QUANTITY_BYTES,
    QUANTITY_IOPS,
    QUANTITY_MIBPS,
    QUANTITY_MILLISECONDS,
    QUANTITY_DEPTH,
    QUANTITY_PERCENT,
    QUANTITY_MICROSECONDS,
};

struct metric_name {
    size_t target_length;     /* of the target's name, with which it starts; 0: the whole run */
    enum operation operation; /* OP_COUNT: reads and writes together */
    bool service;
    const char *base; /* what follows all those prefixes, within the text */
    enum quantity quantity;
    bool higher_is_better;
};

/* False if this is no metric's name, whether or not any run has that metric. */
bool metric_name_parse(const char *text, struct metric_name *name);

/* A sentence, to be freed, on why metric_name_parse refused the text. */
char *metric_name_complaint(const char *text);

/* Reads a limit such as "2ms" or "50k" and gives it in the unit of the quantity. */
bool quantity_parse(enum quantity quantity, const char *text, double *value);

/* For messages: "500us, 2ms or 1s". */
const char *quantity_examples(enum quantity quantity);
