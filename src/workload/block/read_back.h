/* The kind of workload that follows a run with Verify: it reads once, in order, all that the run
 * wrote to one file, and holds it to the ledger. It is for a single lane, without pacing. */
#pragma once
#include "workload/kind.h"
#include "workload/ledger.h"

/* Borrows the ledger, and must not move once it is initialised. */
struct read_back {
    struct workload base;
    struct workload_op read;
    const struct ledger *ledger;
    _Atomic uint64_t next_offset;
    _Atomic bool ended;
};

/* `request_bytes` is a multiple of the ledger's unit. */
void read_back_init(struct read_back *read_back, const struct ledger *ledger,
                    uint64_t request_bytes);
