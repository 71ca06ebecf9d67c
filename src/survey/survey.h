/* What the runs of a survey showed, and the figures and limits that follow from them together.
 * docs/survey.md gives the rules. Pure. It owns its memory; all zeros is a survey without runs. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/summary.h"
#include "survey/course.h"
#include "survey/parts.h"

/* What is kept of one finished run. */
struct reading {
    struct part part;
    unsigned depth;
    double seconds;
    double rate; /* the mean, of requests or scenarios a second */
    double request_bytes;
    struct course course;
    double stall_seconds;              /* for which nothing completed, or 0 */
    double median_ms, mean_ms, p99_ms; /* of commits, if it has them; NAN if there are none */
    bool cpu_bound;
    struct checks raised;
};

struct survey {
    struct reading *readings;
    size_t reading_count;
    char *path;
    char *storage;        /* or NULL */
    uint64_t range_bytes; /* that the block I/O covered */
    bool cache_unchecked; /* no counter shows whether reads reached the storage */
    char *failure;        /* of a run that failed or hung, or NULL */
};

void survey_add_run(struct survey *survey, const struct span_spec *span,
                    const struct run_summary *summary, const struct outcome *outcome);
void survey_free(struct survey *survey);

/* The main run behind a figure, or NULL. */
const struct reading *survey_reading(const struct survey *survey, enum figure_id figure);

struct figure {
    bool measured;
    double value; /* in ms, IOPS, MiB/s, requests in flight, or files a second */
    bool invalid; /* a check says that it does not describe the storage */

    /* Of a peak. */
    bool only_in_burst; /* so it counts as not measured */
    bool capped;
    bool uneven; /* part of the time it was below its cap */
    bool cpu_bound;
    double first;        /* what it fell from, if that is worth saying; else 0 */
    double fall_seconds; /* under full load; 0 if it fell between two runs */

    bool cached; /* of small files: memory did much of the work */
    bool rising; /* of the depth: the deepest queue that was tried, and no knee */
};

struct figure survey_figure(const struct survey *survey, enum figure_id figure);
