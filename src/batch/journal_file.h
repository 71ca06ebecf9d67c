/* The file of --journal: whether the batch may have one, whether what is there may go, and making
 * it. Main thread only. */
#pragma once
#include <stdbool.h>

#include "journal/writer.h"
#include "store/replacement.h"

/* Start with all zeros. Each function does nothing without a name. */
struct journal_file {
    const char *name; /* borrowed */
    bool is_claimed, holds_journal;
    struct destination destination;
    struct journal *journal; /* once it is created */
};

/* After the guards. Refuses a journal that a cut or a failure ended, since the batch would
 * overwrite what that is evidence of. Leaves nothing behind. */
bool journal_file_claim(struct journal_file *file, struct error *err);

/* Makes the file and its name durable, and starts the journal. */
bool journal_file_create(struct journal_file *file, struct error *err);

void journal_file_release(struct journal_file *file);
