/* What a command line asks for, as plain data. cli/options.h fills it in and frees it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/report_format.h"
#include "live/live.h"
#include "profile/diagnostics.h"
#include "profile/read.h"

enum action {
    ACTION_RUN,           /* also --dry-run */
    ACTION_PRINT_PROFILE, /* -Rp */
    ACTION_READ_PROFILE,  /* --parse-only of diskspd-fio */
    ACTION_PRINT_SYSTEM,  /* -Rs; the request may name no profile and no target */
    ACTION_REPORT,        /* --report; the request has any --require */
    ACTION_CHECK,         /* --check; the request's targets are the files */
    ACTION_DIFF,          /* --diff; they are the two profiles or results */
    ACTION_CHECK_JOURNAL, /* they are what the journal's batch wrote to */
    ACTION_FIT,           /* its one target is the trace */
    ACTION_SET_EVENT,     /* -ye */
    ACTION_LIST_PROFILES,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_LICENCES,
    ACTION_USAGE /* no arguments at all: print the usage and fail */
};

struct output_option {
    enum report_format format;
    char *path;
    char *stylesheet; /* its path, with REPORT_OWN; else NULL */
    bool takes_list;  /* it gets the options' `reports`, and standard output gets nothing */
};

/* Reports that follow one another in one place. */
struct report_list {
    enum report_format formats[3];
    size_t count;
};

/* The names given with -y, or NULL. */
struct event_options {
    char *started;  /* -ys */
    char *finished; /* -yf */
    char *wait_for; /* -yr */
    char *stop;     /* -yp */
    char *set;      /* -ye */
};

struct fio_command; /* fio/arguments.h */

struct options {
    enum action action;
    char *command_line;             /* the program and its arguments, quoted for a shell */
    struct profile_request request; /* for profile_read */
    const char *format;             /* the last that -R named, or NULL; the request sets it too */
    char *stylesheet;               /* the path, if the last -R named one; or NULL */
    struct report_list reports;     /* if any, they take the place of standard output's one */
    uint64_t status_ns;             /* they are also written this often during a run; or 0 */
    uint64_t save_ns;               /* the XML files are refreshed this often; or 0 */
    struct output_option *outputs;
    size_t output_count;
    struct live_option *live;
    size_t live_count;
    uint64_t every_ns; /* between their rows; 0 without any */

    struct names reported; /* what --report names */
    char *baseline;        /* or NULL */
    char *label;           /* or NULL */
    char *journal;         /* to be written, or checked; or NULL */
    char *disk;            /* of the trace to be fitted; or NULL */
    char *power_meter;     /* a command for the shell; or NULL */
    char **overwrite;
    size_t overwrite_count;
    bool resume; /* then one of the outputs is XML */
    bool brief;  /* then the action is to print the profile as XML */
    bool dry_run;
    bool drop_caches;
    bool quiet;
    struct event_options events;
    const struct fio_command *fio; /* as diskspd-fio, what the rest came from; else NULL */
};
