/* Reads the text of a job file into a list of jobs. Main thread only. */
#pragma once
#include "fio/job.h"
#include "xml/source.h"

enum {
    LIMIT_JOB_FILE_BYTES = 1 << 20, /* with all that it includes, and its variables filled in */
    LIMIT_INCLUDES = 4096,
    LIMIT_INCLUDE_DEPTH = 8,
};

struct job_file_rules {
    /* Whether the file may read others and the environment. One that is given as a profile may not,
     * since a profile means the same wherever it runs. */
    bool reaches_out;
    const struct names *sections; /* the only jobs to take, if it lists any; may be NULL */
};

/* Whether a text that was given as a profile is a job file instead. */
bool job_file_recognise(const struct xml_source *source);

/* The file's global options reach only its own jobs. */
bool job_file_read(struct job_list *jobs, const struct xml_source *source,
                   struct job_file_rules rules, struct diagnostics *list);

/* The same for a path, or "-" for standard input. */
bool job_file_load(struct job_list *jobs, const char *path, struct job_file_rules rules,
                   struct diagnostics *list);
