/* What one thread's reads, writes and trims on one target came to over time: a row for each of
 * them, or for each interval and direction in which any completed. Its memory is mapped beforehand,
 * so adding allocates nothing. All zeros is a log that is not kept. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/region.h"
#include "stats/tally.h"

/* In the numbering of the log files. */
enum log_direction { LOG_READ, LOG_WRITE, LOG_TRIM, LOG_DIRECTIONS };

/* LOG_DIRECTIONS for an operation that is not logged. */
enum log_direction log_direction_of(unsigned traits);

struct log_row {
    uint64_t
        at_ns; /* from the start of the target's window: the completion, or the interval's start */
    uint64_t bytes;
    uint64_t service_ns; /* of an interval: the sum, or with `peaks` the longest */
    uint64_t response_ns;
    union {
        uint64_t offset; /* of one I/O */
        uint64_t count;  /* of an interval */
    };
    enum log_direction direction;
};

struct io_log_plan {
    size_t most_rows;     /* 0: no log */
    uint64_t interval_ns; /* 0: a row for each I/O */
    bool peaks;
};

struct io_log {
    struct io_log_plan plan;
    struct region memory;
    struct log_row *rows; /* in order of time */
    size_t count;
    bool overflowed;
    uint64_t full_ns; /* if so, the time of the first row for which there was no room */
};

/* False, with errno set, if the memory cannot be mapped. */
bool io_log_open(struct io_log *log, const struct io_log_plan *plan);
void io_log_free(struct io_log *log);

static inline bool io_log_takes_each(const struct io_log_plan *plan)
{
    return plan->most_rows > 0 && plan->interval_ns == 0;
}

void io_log_add(struct io_log *log, const struct log_row *row);

/* For a log with intervals: I/Os that all completed in the interval of `at_ns`. */
void io_log_add_tally(struct io_log *log, uint64_t at_ns, enum log_direction direction,
                      const struct tally *service, const struct tally *response);

/* Adds up two rows of intervals. */
void log_row_merge(struct log_row *into, const struct log_row *from, bool peaks);
