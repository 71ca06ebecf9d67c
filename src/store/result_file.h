/* An XML output file while a batch runs. After each finished run it holds a well-formed result of
 * all the runs so far, whose last lines mark it as unfinished. A kill in the middle of a save
 * leaves a prefix of that, from which a batch can resume. It only ever grows at its end, so its
 * file system needs room for the result only once.
 *
 * A report that was there before waits under another name until the batch has finished a run.
 * Left under its own, it would pass for this batch's result when that is resumed after a kill.
 *
 * The struct owns its descriptor and borrows the destination. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "store/document.h"
#include "store/replacement.h"
#include "store/spool.h"

struct result_file {
    const struct destination *destination; /* NULL until it is opened */
    int fd;                                /* -1 while the file is not this batch's yet */
    uint64_t saved_bytes;                  /* of the spool */
    bool follows_report;                   /* which result_file_withdraw would bring back */
};

/* Starts the file with what the spool holds, of which it has the first `kept_bytes` already. */
bool result_file_open(struct result_file *result_file, const struct destination *destination,
                      struct spool *spool, uint64_t kept_bytes,
                      const struct document_totals *totals, struct error *err);

/* Brings the file up to date with the spool, durably. With NULL for `totals`, the spool holds the
 * whole document. */
bool result_file_save(struct result_file *result_file, struct spool *spool,
                      const struct document_totals *totals, struct error *err);

/* Instead of the first save: gives the name back to the report that had it. */
bool result_file_withdraw(struct result_file *result_file, struct error *err);

void result_file_close(struct result_file *result_file);
