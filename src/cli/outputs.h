/* Standard output and the --out files: checked before the first run, written after the last. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "batch/site.h"
#include "cli/options.h"
#include "report/report.h"

#define OUTPUTS_STANDARD_NAME "standard output"

/* Owns the list and its paths. */
struct protected_paths {
    struct protected_path *items;
    size_t count;
};

/* The files that the command line reads or writes, other than targets. `profile` may be NULL. */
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

/* Renders the result in `fd` to every output, going on after one that fails. Returns the status,
 * having printed any errors. `name` is the result's, for messages. */
int outputs_write(const struct options *options, enum report_format standard_format, int fd,
                  const char *name);

/* Prints the error and returns its status. */
int outputs_complain(const struct error *err);
