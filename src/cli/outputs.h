/* Standard output and the --out files: checked before the first run, written after the last. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "batch/batch.h"
#include "batch/site.h"
#include "batch/spool.h"
#include "cli/options.h"
#include "report/report.h"

#define OUTPUTS_STANDARD_NAME "standard output"

/* Owns the list and its paths. */
struct protected_paths {
    struct protected_path *items;
    size_t count;
};

/* The files that the command line reads or writes, other than targets. `profile` may be NULL, and
 * "-" is whatever standard input reads. */
struct protected_paths outputs_protected_paths(const struct options *options, const char *profile);
void protected_paths_free(struct protected_paths *paths);

/* The format of that name; with NULL, the default. */
enum report_format outputs_format(const char *name, bool has_experiments);

/* Whether an output is saved after every run: XML, to a file. */
bool outputs_is_journal(const struct output_option *output);

/* Finds what cannot be written, and leaves nothing behind. Call it after the guards. */
bool outputs_probe(const struct options *options, struct error *err);

/* Moves unfinished batches out of the way of the outputs, except the one at `resumed` (or NULL). */
bool outputs_set_aside(const struct options *options, const char *resumed, struct error *err);

/* A whole result document. */
struct result_source {
    const struct spool *spool;
    const char *name;          /* for messages */
    const struct batch *batch; /* that has just written it; NULL for a stored result */
};

/* Renders the result to every output, going on after one that fails. Returns the status, having
 * printed any errors. */
int outputs_write(const struct options *options, enum report_format standard_format,
                  const struct result_source *result);

/* Prints the error and returns its status. */
int outputs_complain(const struct error *err);
