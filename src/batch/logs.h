/* The files that the Log elements of a batch ask for: their names, the checks before the first run,
 * and writing them after each. It borrows the profile. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "analysis/summary.h"
#include "base/error.h"
#include "outcome/outcome.h"
#include "profile/profile.h"

struct log_file {
    char *name;
    char *path;          /* resolved */
    uint32_t first_span; /* that writes it, from 1; later ones add to it */
};

struct logs {
    const struct profile *profile;
    struct log_file *files; /* of all runs, each once, in order of their paths */
    size_t count;
};

/* Lists the files. Call logs_free either way. */
bool logs_init(struct logs *logs, const struct profile *profile, struct error *err);
void logs_free(struct logs *logs);

/* Refuses a file that cannot or may not be written, and leaves nothing behind. After the guards. */
bool logs_check(const struct logs *logs, struct error *err);

/* Writes what a run has logged, however it ended. Goes on after a file that fails. */
bool logs_save(const struct logs *logs, const struct span_spec *span, struct run_label label,
               const struct outcome *outcome, struct error *err);
