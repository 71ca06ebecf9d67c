/* Prepares the results in a file for reporting, without any I/O to a target. A result's experiments
 * are worked out again from its runs if there are new requirements or a baseline, or if the batch
 * was killed before it could conclude. Otherwise it stays as it is. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "experiment/verdict.h"
#include "profile/read.h"
#include "store/archive.h"
#include "store/spool.h"

struct review_request {
    const char *baseline;                   /* its path, or NULL */
    const struct archive *baseline_archive; /* what that holds */
    struct profile_edit *edits;
    size_t edit_count;
};

struct review {
    bool has_experiments;
    enum verdict verdict; /* the worst; none unless a requirement or a baseline was given */
};

bool review_asks_verdict(const struct review_request *request);

/* Writes the document to the spool: one Results element, or several inside an AllResults. The
 * archive may lose its text. */
bool review_results(const struct review_request *request, struct archive *archive,
                    struct spool *spool, struct review *review, struct error *err);
