/* Runs what is left of a batch, one run after another. Each is written out and freed before the
 * next starts. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"
#include "batch/batch.h"
#include "batch/journal.h"
#include "batch/site.h"
#include "batch/spool.h"

struct walk {
    struct batch *batch;
    const struct site *site;
    struct spool *spool; /* holds the head of the document, and any runs resumed */
    struct journal *journal;
    /* Called before each run; may be NULL. */
    void (*announce)(void *context, const struct batch *batch, const struct scheduled_run *run);
    void *context;
};

struct walk_end {
    enum exit_status failure; /* STATUS_OK if there was none; its message has been printed */
    bool stuck;               /* threads may be, in the kernel */
    bool has_document;        /* the spool holds a whole result */
};

/* <Results>, System and Profile. */
bool walk_write_head(FILE *out, const struct profile *profile, const char *command_line,
                     struct error *err);

/* The hash by which a result names its profile. Free it. */
char *walk_profile_hash(const struct profile *profile);

struct walk_end walk_batch(const struct walk *walk);
