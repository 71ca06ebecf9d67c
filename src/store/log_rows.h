/* Prints the rows of a log file, in the layout that plotting tools read:
 *
 *     milliseconds, value, direction, bytes, [offset,] priority
 *
 * Errors of writing stay in the stream. Keeps no state. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "outcome/outcome.h"
#include "profile/profile.h"

enum log_figure {
    FIGURE_BANDWIDTH, /* KiB/s */
    FIGURE_IOPS,
    FIGURE_RESPONSE, /* ns, as the next */
    FIGURE_SERVICE,
    FIGURE_SUBMISSION, /* not timed apart, so it has no rows */
    FIGURE_COUNT
};

/* Targets whose windows open together, and whose I/O is added up. */
struct log_source {
    const struct log_spec *spec;
    const struct outcome_target **targets;
    size_t target_count;
    uint64_t start_wall_ns; /* of their windows */
};

/* The rows end where the first thread ran out of room. Returns that time, or TIME_NEVER. */
uint64_t log_rows_print(FILE *out, enum log_figure figure, const struct log_source *source);
