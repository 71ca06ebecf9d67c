/* What the checks and the experiments need to know of a file target's settings. Pure. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "outcome/outcome.h"
#include "profile/profile.h"

/* Equal for equal sets and scenarios, wherever their files lie. 0 without scenarios. */
uint64_t scenarios_hash(const struct files_spec *files);

static inline bool scenario_issues(const struct scenario_spec *scenario, enum operation op)
{
    return scenario->ops & 1U << op;
}

/* All zeros if the outcome does not list it. */
struct tally scenario_tally(const struct outcome_target *seen, const struct scenario_spec *scenario,
                            enum timing timing);

/* Whether every scenario copies a file, and all the bytes that it moves are those copied. */
bool scenarios_only_copy(const struct files_spec *files);

/* Whether the target's Passes come to at most one scenario for each of so many threads, as when
 * ranks write a checkpoint together. */
bool scenarios_run_once(const struct target_spec *target, uint32_t threads);

/* Whether there are scenarios that write, and each of them flushes a file too. */
bool scenarios_flush_their_writes(const struct files_spec *files);

/* Whether any has a Write. A Copy writes what it has read. */
bool scenarios_write_own_data(const struct files_spec *files);

/* The most that one read or write of the target can move. */
uint64_t scenarios_largest_block(const struct target_spec *target);

/* Whether so many runs of the scenario read each byte that they read at least twice over, by the
 * sets' mean sizes, with nothing to drop it from the cache in between. */
bool scenario_rereads(const struct target_spec *target, const struct scenario_spec *scenario,
                      uint64_t runs);

/* About how often one run of the scenario issues each operation, with files of their mean size. */
void scenario_estimate_calls(const struct target_spec *target, const struct scenario_spec *scenario,
                             double calls[OP_COUNT]);
