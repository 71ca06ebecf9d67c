/* What the threads of a target with scenarios share: its settings, and the populations of its sets.
 * Its operations are numbered as in enum operation, and its scenarios follow from OP_COUNT on.
 * workload/files/lane.h runs it. */
#pragma once
#include "workload/files/population.h"
#include "workload/kind.h"

/* Borrows the spec and the sets, and must not move once it is initialised. */
struct files_workload {
    struct workload base;

    const struct files_spec *spec;
    const struct file_set *sets; /* one for each of the spec's */
    uint64_t block_bytes;        /* of a transfer whose step states none */
    uint32_t passes;
    int open_flags; /* O_DIRECT and O_DSYNC, as wanted */
    bool verifies;
    bool drops_cache;
    uint64_t order_key, hot_key; /* as for population_init */

    /* files_workload_init fills in the rest. */
    struct workload_op *ops;
    struct population *populations; /* all zeros for a set that no scenario uses */
    uint64_t file_count;            /* at the start */
    bool passes_take_free_names;
    uint8_t lightest_first[LIMIT_SCENARIOS]; /* the scenarios' numbers */
    _Atomic uint64_t next_scenario;          /* of all threads, where they take turns */
    _Atomic uint32_t starved_set; /* the last that a scenario found nothing in, or NO_SET */
};

/* The most that one read or write moves, before it is rounded up to the sets' unit. */
uint64_t files_request_bytes(const struct files_spec *spec, uint64_t block_bytes);

/* Also fills in the base, but for its kind and content. Free it even if this fails. */
bool files_workload_init(struct files_workload *files, struct error *err);
void files_workload_free(struct files_workload *files);
