/* Standard output and the --out files: checked before the first run, written after the last. Main
 * thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "batch/batch.h"
#include "batch/executor.h"
#include "cli/command.h"
#include "report/report.h"
#include "store/result_file.h"
#include "store/spool.h"

#define OUTPUTS_STANDARD_NAME "standard output"

/* Owns the list and its paths. */
struct protected_paths {
    struct protected_path *items;
    size_t count;
};

/* The format of that name; with NULL, the default. */
enum report_format outputs_format(const char *name, bool has_experiments);

/* Standard output, through its outlet. Nothing is to be written to `stdout` itself. */
FILE *outputs_standard(void);

/* Waits for its reader, and closes it. Gives 0, or the errno of a write that failed. */
int outputs_close_standard(void);

/* The XML file that --resume continues, or NULL. */
const char *outputs_resumed_path(const struct options *options);

struct output;

/* The --out files of a command line, in its order. All zeros is none. */
struct outputs {
    struct output *items;
    struct result_file *result_files; /* one for each; only those of XML files are opened */
    size_t count;                     /* of those that are claimed */
    /* The user's: for standard output, then for each file. NULL for a built-in format. */
    struct stylesheet **stylesheets;
    size_t stylesheet_count;
    const struct report_list
        *printed; /* on standard output, if it is not empty; or NULL: nothing */
};

/* Comes first: reads the stylesheets that the command line names. Call outputs_release either way.
 */
bool outputs_load(struct outputs *outputs, const struct options *options, struct error *err);

/* The files that the command reads or writes, other than targets and the results of --report.
 * `profile` may be NULL. */
struct protected_paths outputs_protected_paths(const struct outputs *outputs,
                                               const struct options *options,
                                               const struct profile *profile);

/* Copies the path; NULL adds nothing. */
void protected_paths_add(struct protected_paths *paths, const char *path, enum file_role role);
void protected_paths_free(struct protected_paths *paths);

/* Finds what cannot or may not be written, and keeps other batches off the rest. Leaves nothing
 * behind. Call it after the guards. */
bool outputs_claim(struct outputs *outputs, const struct options *options, struct error *err);
void outputs_release(struct outputs *outputs);

/* For when it is settled that they will be written. */
void outputs_prepare(const struct outputs *outputs);

/* Starts the XML files from the spool. The resumed one has a part of that already. */
bool outputs_open_result_files(struct outputs *outputs, struct spool *spool,
                               struct resumed_part resumed, const struct document_totals *totals,
                               struct error *err);

/* For a batch that measured nothing: files that hold something keep it, with a warning. */
void outputs_keep_earlier(struct outputs *outputs);

/* For a list of reports that is also written during the runs: empties its file, which from then on
 * is only added to. */
bool outputs_open_for_status(struct outputs *outputs, struct error *err);

/* Adds that list's reports of an unfinished result. It waits for no reader, and leaves them out for
 * one that has fallen far behind. With `as_message` they go to standard error instead. */
void outputs_write_status(struct outputs *outputs, const char *result, size_t bytes,
                          bool as_message);

/* A whole result document. */
struct result_source {
    struct spool *spool;
    const char *name;          /* for messages */
    const struct batch *batch; /* that has just written it; NULL for a stored result */
    bool is_collection;        /* it is the document of store/collection.h */
};

/* Renders the result to every output, going on after one that fails: first the regular files, since
 * any other may stall. A stylesheet of -R takes the place of `standard_format`. Returns the status,
 * having printed any errors. */
int outputs_write(struct outputs *outputs, enum report_format standard_format,
                  const struct result_source *result);

/* Prints the error and returns its status. */
int outputs_complain(const struct error *err);

/* Saves a struct spool in a temporary file and says where, before the process gives up. */
void outputs_rescue(void *spool);
