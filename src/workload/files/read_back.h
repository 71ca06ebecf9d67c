/* The kind of workload that follows scenarios with Verify: it reads and checks every file that they
 * wrote and left in place, past the page cache. Each piece of work is one file. */
#pragma once
#include "workload/files/files.h"

/* Borrows the scenarios' workload, and must not move once it is initialised. */
struct files_read_back {
    struct workload base;
    struct workload_op read;
    const struct files_workload *files;
    uint64_t entry_count; /* of all sets, one after another */
    _Atomic uint64_t next_entry;
};

/* `request_bytes` is a multiple of the sets' unit. False if nothing was written. */
bool files_read_back_init(struct files_read_back *read_back, const struct files_workload *files,
                          uint64_t request_bytes);
