/* The short names by which programs know an experiment's axes and points: the attributes Label and
 * XLabel, and the names of JUnit's cases. Their form is released, and never changes; phrase.h has
 * the words for people. Pure. Free what these return. */
#pragma once
#include "experiment/phrase.h"

/* "depth", "threads:depth", "data.BlockSize". */
char *label_axis(const struct experiment *experiment, size_t vary);

/* "16", "2:4", "64K". */
char *label_value(const struct experiment *experiment, const struct point *point, size_t vary);

/* "depth 8, BlockSize 4K". */
char *label_point(const struct experiment *experiment, const struct point *point,
                  enum phrase_part part);
