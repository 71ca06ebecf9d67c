/* A file of one or more stored results: where each begins and ends, and what its head says. The
 * archive owns a copy of the text, in UTF-8, so that it can be read again even if it came through
 * a pipe or changes meanwhile. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "store/spool.h"
#include "store/stored.h"

struct archive {
    char *name; /* for messages */
    struct spool text;
    struct stored_result *results; /* at least one; only the last can be cut short */
    size_t count;
};

/* "-" is standard input. Close the archive whether or not these succeed. */
bool archive_open(struct archive *archive, const char *path, bool allow_truncated,
                  struct error *err);
bool archive_read(struct archive *archive, struct xml_source *source, bool allow_truncated,
                  struct error *err);
void archive_close(struct archive *archive);

/* Reads the text again, for its runs. `take_run` is as in struct stored_options. */
bool archive_visit_runs(const struct archive *archive,
                        bool (*take_run)(void *context, struct stored_run *run, struct error *err),
                        void *context, struct error *err);

/* "all.xml", or "result 2 of all.xml" if there are several. Free it. */
char *archive_name_of(const struct archive *archive, size_t result);
