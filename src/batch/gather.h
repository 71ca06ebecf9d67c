/* Reads the results that --report names: files, and the results in directories. What cannot be read
 * is reported and remembered, and stops nothing. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "batch/review.h"
#include "history/collection.h"
#include "profile/profile.h"
#include "store/spool.h"

/* All zeros is empty. */
struct gathering {
    struct names files;
    bool is_many; /* it gives a document of many results, and not one file's */
    struct collection collection;
    struct review review;
};

/* Finds the files. In a directory, the `outputs` of an earlier report are not among them. */
void gather_list(struct gathering *gathering, const struct names *arguments,
                 const struct names *outputs);

/* Judges each result as the request asks, and writes the document to the spool. */
bool gather_read(struct gathering *gathering, const struct review_request *request,
                 struct spool *spool, struct error *err);

void gather_free(struct gathering *gathering);
