/* Takes a profile through the guards, its runs and its reports, or through a dry run. Borrows its
 * arguments. Main thread only. */
#pragma once
#include <stdbool.h>

#include "batch/executor.h"
#include "cli/command.h"
#include "profile/profile.h"

struct driver_end {
    int status; /* for the process; errors have been printed */
    bool stuck; /* threads may be stuck in the kernel */
};

/* Leaves the executor's finish to the caller. */
struct driver_end driver_run(const struct options *options, const struct profile *profile,
                             const struct executor *executor);
