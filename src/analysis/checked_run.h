/* What the checks are given: one host's run, with the sums that several of them need. Pure. It owns
 * those sums, and borrows the profile and the outcome. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "host/evidence.h"
#include "outcome/outcome.h"
#include "profile/profile.h"

/* Bytes counted in the window, for a set of targets. */
struct counted_bytes {
    double bytes[DIRECTION_COUNT];
    double uncached_bytes[DIRECTION_COUNT]; /* of those, the ones that were to bypass the cache */
    double in_flight_bytes;                 /* the most that the window's edges can cut off */
};

/* The threads that worked on one target. */
struct target_threads {
    size_t threads;
    uint64_t most_ios; /* by one of them */
};

/* One volume that a target has files on. */
struct placement {
    size_t volume;
    unsigned traits; /* which of OPS_READING, OPS_WRITING and OPS_FLUSHING can fall there */
};

struct placements {
    struct placement *items; /* at least one */
    size_t count;
    unsigned spread; /* the traits that several have: their work is divided, in unknown parts */
};

struct checked_run {
    const struct span_spec *span;
    const struct outcome *outcome;
    const struct evidence *evidence; /* NULL unless it covers every target */
    bool host_is_shared;
    struct target_threads *threads_of;   /* one for each target */
    struct counted_bytes of_all_targets; /* the rest only with evidence */
    struct counted_bytes *on_volume;     /* one for each volume */
    double *device_bytes; /* for each device and direction: the bytes of all volumes on it */
    double *upkeep_bytes; /* for each device: the most that it can have written for scenarios'
                             metadata */
    struct placements *placements_of; /* one for each target */
    double proven_read_bytes;         /* uncached reads that their devices confirm */
};

/* One target of a run, on one of its volumes. */
struct checked_target {
    const struct checked_run *run;
    size_t index;
    const struct target_spec *spec;
    const struct outcome_target *seen;
    const struct target_threads *threads;
    const struct volume *volume; /* NULL without evidence, and the rest zero */
    const struct file_evidence *file;
    struct counted_bytes on_volume; /* in a direction that is spread: the target's own bytes */
    size_t placement_count;
    unsigned elsewhere, spread; /* as in struct placements; none of the first fall on this volume */
};

/* The outcome has the time span's targets. */
struct checked_run checked_run_make(const struct span_spec *span, const struct outcome *outcome,
                                    bool host_is_shared);
void checked_run_free(struct checked_run *run);

/* On its first volume. */
struct checked_target checked_run_target(const struct checked_run *run, size_t index);

/* The same target on another of its `placement_count` volumes. */
struct checked_target checked_target_on(const struct checked_target *target, size_t placement);

/* What completed of the operations with these traits, unless they fall on other volumes only. */
static inline struct tally completed_here(const struct checked_target *target, unsigned traits)
{
    return outcome_completed(target->seen, traits & ~target->elsewhere);
}

/* The bytes read or written there. Those of copy_file_range count if the kernel moved them. */
uint64_t bytes_here(const struct checked_target *target, enum direction direction);

/* Whether the counters show that little of what copy_file_range copied passed through this machine.
 */
bool copies_moved_no_data(const struct checked_target *target);

struct metadata_counts {
    uint64_t lookups; /* stat, open and list */
    uint64_t changes; /* to names and attributes */
};

struct metadata_counts count_metadata(const struct outcome_target *seen);

/* For sentences: "I/Os" or "scenarios", and "IOPS" or "scenarios/s". */
static inline const char *work_noun(const struct target_spec *spec)
{
    return target_has_scenarios(spec) ? "scenarios" : "I/Os";
}

static inline const char *work_rate_noun(const struct target_spec *spec)
{
    return target_has_scenarios(spec) ? "scenarios/s" : "IOPS";
}

static inline double or_infinity(uint64_t count)
{
    return count == NOT_COUNTED ? INFINITY : (double)count;
}

/* Whether the profile asked for this direction to go past the page cache. */
bool asks_uncached(const struct target_spec *spec, enum direction direction);

/* The device at a place in one of a volume's lists. */
static inline const struct device *device_at(const struct checked_target *target,
                                             const struct index_list *list, size_t i)
{
    return &target->run->evidence->storage.devices[list->items[i]];
}

/* The first of the volume's lowest devices that keeps its data in memory, or NULL. */
const struct device *device_in_memory(const struct checked_target *target);

/* Bytes that the counters show for OPS_READING, OPS_WRITING or OPS_TRIMMING; NOT_COUNTED if any of
 * the devices is silent. */
uint64_t devices_moved_bytes(const struct evidence *evidence, const struct index_list *devices,
                             unsigned trait);

/* The share of the window that the machine's counters cover. */
double counters_observed_share(const struct checked_run *run);
