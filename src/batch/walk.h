/* Runs what is left of a batch, one run after another. Each is written out and freed before the
 * next starts. Main thread only. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "batch/batch.h"
#include "batch/executor.h"
#include "batch/logs.h"
#include "store/result_file.h"
#include "store/spool.h"

struct walk {
    struct batch *batch;
    const struct executor *executor;
    const struct logs *logs;
    struct spool *spool;              /* holds the head of the document, and any runs resumed */
    struct result_file *result_files; /* those that are not open are passed over */
    size_t result_file_count;
    /* Called before each run; may be NULL. */
    void (*announce)(void *context, const struct batch *batch, const struct scheduled_run *run);
    /* And after it, as soon as there is an outcome. */
    void (*take_outcome)(void *context, const struct outcome *outcome);
    void *context;
};

struct walk_end {
    enum exit_status failure; /* STATUS_OK if there was none; its message has been printed */
    bool stuck;               /* threads may be, in the kernel */
    bool has_document;        /* the spool holds all the runs, whole */
    bool has_measured;        /* one of them has something to tell of the storage */
};

struct walk_end walk_batch(const struct walk *walk);

/* Ends the document in the spool with the conclusions, and the warnings given so far. */
void walk_conclude(const struct walk *walk, struct walk_end *end);
