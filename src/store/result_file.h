/* An XML output file while a batch runs. At every moment it holds a well-formed result of the runs
 * so far, whose last lines mark it as unfinished.
 *
 * For that, two files take turns under its name. The *spare* one is brought up to date, synced and
 * renamed, and the other becomes the spare. Each lacks only what the spool has gained since its
 * last turn, so a save costs no more as the result grows. Where there can be no spare, the one file
 * grows at its end. A kill in the middle of that leaves a prefix, from which a batch can resume.
 *
 * A report that was there before waits under another name until the batch has finished a run.
 * Left under its own, it would pass for this batch's result when that is resumed after a kill.
 *
 * The struct owns its descriptors and borrows the destination. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "store/document.h"
#include "store/replacement.h"
#include "store/spool.h"

/* What a resumed batch finds in its file. */
struct resumed_part {
    uint64_t bytes;       /* of its finished runs, with which the spool begins too */
    double saved_seconds; /* that a provisional run after them had measured; or 0 */
};

struct refresh;

struct result_file {
    const struct destination *destination; /* NULL until it is opened */
    bool follows_report;                   /* which result_file_withdraw would bring back */
    bool is_stale;                         /* a refresh has failed, and that has been said */
    struct refresh *refresh; /* if not NULL, its thread has the use of the members below */

    int fd;               /* -1 while the file is not this batch's yet */
    uint64_t saved_bytes; /* of the spool */
    uint64_t file_bytes;
    char *refreshed_tail;     /* what follows the spool's bytes, if a refresh wrote it; else NULL */
    double held_seconds;      /* of an earlier try at the run in hand, while the file holds that */
    struct replacement spare; /* its descriptor is -1 while there is none */
    uint64_t spare_bytes;     /* of the spool */
    bool keeps_no_spare;      /* the file system cannot, so each turn would copy everything */
};

/* Starts the file with what the spool holds. */
bool result_file_open(struct result_file *result_file, const struct destination *destination,
                      struct spool *spool, struct resumed_part resumed,
                      const struct document_totals *totals, struct error *err);

/* Brings the file up to date with the spool, durably. With NULL for `totals`, the spool holds the
 * whole document. */
bool result_file_save(struct result_file *result_file, struct spool *spool,
                      const struct document_totals *totals, struct error *err);

/* During a run: has a thread save the spool followed by a copy of `tail`, which holds that run's
 * first `seconds` and ends the document. Never waits for the file system. The file stays as it was
 * if that fails, if the last refresh is still at work, or if it holds a longer try at this run. */
void result_file_refresh(struct result_file *result_file, const struct spool *spool,
                         const char *tail, double seconds);

/* Says so if a refresh has failed, or hangs. Never waits. */
void result_file_look(struct result_file *result_file);

/* Instead of the first save: gives the name back to the report that had it. */
bool result_file_withdraw(struct result_file *result_file, struct error *err);

void result_file_close(struct result_file *result_file);
