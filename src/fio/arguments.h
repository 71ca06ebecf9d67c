/* Reads fio's command line, and the job files that it names. Main thread only. */
#pragma once
#include "fio/job.h"

enum fio_action { FIO_RUN, FIO_PARSE_ONLY, FIO_HELP, FIO_VERSION };

enum fio_format {
    FIO_NORMAL = 1 << 0,
    FIO_TERSE = 1 << 1,
    FIO_JSON = 1 << 2,
    FIO_JSON_BINS = 1 << 3, /* json+, which sets FIO_JSON too */
};

/* Owns all that it points to. */
struct fio_command {
    enum fio_action action;
    struct job_list jobs;
    struct names passed; /* diskspd's own long options, without the diskspd- of --diskspd-OPTION */
    unsigned formats;
    const char *output_path; /* NULL for standard output */
    bool converts;           /* --diskspd-brief: the profile is printed, and no report follows */
    uint64_t status_ns;      /* 0 without --status-interval */
    bool read_only;
    bool hides_progress; /* --eta=never */
};

/* False means that the list has errors. Call fio_command_free either way. */
bool fio_arguments_read(int argc, char *const argv[], struct fio_command *command,
                        struct diagnostics *list);
void fio_command_free(struct fio_command *command);
