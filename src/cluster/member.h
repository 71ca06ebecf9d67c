/* What every rank does with its own share of a batch, leader and follower alike. Main thread only.
 */
#pragma once
#include <limits.h>

#include "batch/executor.h"

struct host_name {
    char text[HOST_NAME_MAX + 1];
};

struct host_name member_host(void);

/* A hash of every path in the profile. A path from the command line can hold what XML cannot, and
 * then reaches the followers changed. */
uint64_t member_paths_hash(const struct profile *profile);

/* Makes one run on the local executor, and stops all ranks unless it completes. The outcome is left
 * ready to merge: its threads know their rank, and paths that differ by rank are in the rows. */
void member_run(const struct executor *local, const struct profile *profile,
                const struct scheduled_run *run, struct outcome *outcome,
                struct run_summary *summary);

/* As the local executor's begin, and stops all ranks if that fails. */
bool member_begin(const struct executor *local, struct error *err);

/* Free the text. */
char *member_pack_snapshot(const struct snapshot *snapshot);

/* Fills the stages of an empty snapshot, ready to merge as a rank's outcome is. Free them. */
void member_unpack_snapshot(const char *text, const struct span_spec *span, uint32_t rank,
                            struct snapshot *snapshot);

/* Numbers a run's intervals in their order, above 0 and alike on every rank. */
uint64_t member_place_of(const struct snapshot *snapshot, uint64_t every_ns);
enum stage member_stage_at(uint64_t place);
