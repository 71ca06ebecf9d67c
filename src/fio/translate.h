/* Turns fio's jobs into the document of an ordinary profile. Main thread only. */
#pragma once
#include "fio/arguments.h"
#include "profile/profile.h"

enum { LIMIT_JOB_TARGETS = 16384 }; /* over all time spans */

/* For a job file that is given in place of a profile. */
extern const struct translator fio_file_translator;

/* For the jobs of a command line, which must outlive the translator. */
struct translator fio_command_translator(const struct fio_command *command);
