/* The --live outputs of a batch: claimed before the first run, and given each interval as it ends.
 * Main thread only. */
#pragma once
#include "base/error.h"
#include "live/lines.h"

struct live_option {
    enum live_format format;
    char *path; /* NULL: standard error */
};

/* All zeros is none, and every function then does nothing. */
struct live {
    struct live_output *outputs;
    struct feed **feeds; /* of the first `feed_count` of them */
    size_t count, feed_count;
    struct live_layout layout;

    /* Of the run that is under way, or was the last. */
    size_t run;
    char *span;
    bool has_load; /* which is known to have begun */
    struct live_account account;
};

/* Finds what cannot or may not be written, and leaves nothing behind. Call it after the guards, and
 * live_finish either way. The options are borrowed. */
bool live_claim(struct live *live, const struct live_option *options, size_t count,
                const struct profile *profile, bool resumes, struct error *err);

/* Whether the lines of that output will follow those that its file holds. */
bool live_continues(const struct live *live, size_t index);

/* Replaces or continues the files. */
bool live_start(struct live *live, struct error *err);

/* `run` counts from 1 over the batch. */
void live_begin_run(struct live *live, size_t run, const char *span);

/* For each snapshot of an observer that follows every stage, on one host or merged from many. */
void live_take(struct live *live, const struct snapshot *snapshot);

/* Adds what the run's outcome has beyond its snapshots, such as errors of the read-back. */
void live_end_run(struct live *live, const struct outcome *outcome);

/* Several times a second, with whether the load is running. */
void live_tend(struct live *live, bool is_loading);

/* It may be called again. */
void live_finish(struct live *live);
