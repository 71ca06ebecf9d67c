/* The one reader of stored results: ours, of any release, and those of DiskSpd 2.0.20a to 2.3. It
 * gives them run by run, in the types of a fresh run, without holding the document. Any input gives
 * an answer or an error. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/summary.h"
#include "base/error.h"
#include "xml/source.h"

struct _xmlDoc;
struct _xmlNode;

/* Neighbouring children of a Results element, with whatever precedes them, as offsets in the
 * source's text. The first part begins with the opening tag. */
struct stored_part {
    enum stored_part_kind { STORED_MEASUREMENTS, STORED_CONCLUSIONS, STORED_OTHER } kind;
    uint64_t begin, end;
};

/* Owns its memory. */
struct stored_result {
    uint32_t schema;        /* System/Tool/ResultSchema; 0 for Windows DiskSpd */
    struct _xmlDoc *system; /* for stored_find */
    char *profile_xml;      /* the Profile element; NULL if there is none */
    size_t run_count;
    bool complete;         /* the closing tag was reached */
    bool asks_experiments; /* its profile has an Experiment, or is a survey */
    bool has_experiments;
    bool has_totals;
    uint64_t begin, end; /* in the source's text; `end` is 0 unless it is complete */
    struct stored_part *parts;
    size_t part_count;
    /* Bytes of the file up to the end of the line that closes the last whole run, or the Profile if
     * there is no run: where a resumed batch goes on writing. 0 if not even the Profile is whole,
     * or the file is not as this product writes it. */
    uint64_t whole_bytes;
};

/* One run. Verdicts go by the summary, whose metrics are the stored ones and are never worked out
 * again; a run of Windows DiskSpd gets those that its elements allow.
 *
 * The outcome's targets are as they were measured if the run has an Outcome element. Those of an
 * older or a Windows run have only counts, bytes and mean latencies, and no histogram or series.
 * The same holds for the threads' rows of every run. There is no evidence. */
struct stored_run {
    struct run_summary summary;
    struct outcome outcome;
    size_t result;       /* which of the file's results holds it, from 0 */
    uint64_t end_offset; /* what whole_bytes is after this run */
};

struct stored_options {
    bool allow_truncated; /* a file that stops short gives the runs that are whole */
    bool allow_several;   /* otherwise a file must hold only one result */
    /* Called for each run in turn; may be NULL. The run is freed afterwards: to keep the summary or
     * the outcome, copy that struct and zero the original. Returning false, with the error set,
     * ends the reading. */
    bool (*take_run)(void *context, struct stored_run *run, struct error *err);
    /* Called at the end of each result, and likewise free to keep it; may be NULL. */
    void (*take_result)(void *context, struct stored_result *result);
    /* Is shown each child of Results, before any take_run for it; may be NULL. A run lacks its
     * series. */
    void (*see_part)(void *context, const struct _xmlNode *part);
    void *context;
    bool recall_warnings; /* gives each stored Warning to notice_recall */
    bool only_summaries;  /* the outcomes of our own runs are left with little but their targets */
    bool skip_runs;       /* they are counted, but neither checked nor passed on */
};

/* Errors have status 3 and name the file. Free the result whether or not they succeed. */
bool stored_read(struct xml_source *source, const struct stored_options *options,
                 struct stored_result *result, struct error *err);
bool stored_read_file(const char *path, const struct stored_options *options,
                      struct stored_result *result, struct error *err);
bool stored_read_memory(const char *name, const void *data, size_t bytes,
                        const struct stored_options *options, struct stored_result *result,
                        struct error *err);

/* The text at an XPath below System, such as "Tool/Version" or "Machine/@Kernel". NULL if it is
 * missing, or an element without text. */
const char *stored_find(const struct stored_result *result, const char *path);

/* What describes a machine rather than a moment: a path for stored_find, and its name for people. A
 * row without a name ends them. */
extern const struct machine_fact {
    const char *path;
    const char *name;
} machine_facts[];

void stored_free(struct stored_result *result);
