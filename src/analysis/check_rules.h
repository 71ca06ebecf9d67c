/* The rules behind checks.h, and what they are given. Private to the check files. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analysis/checks.h"
#include "base/units.h"
#include "host/evidence.h"

/* Bytes counted in the window, for a set of targets. */
struct load {
    double bytes[DIRECTION_COUNT];
    double uncached_bytes[DIRECTION_COUNT]; /* of those, the ones that were to bypass the cache */
    double in_flight_bytes;                 /* the most that the window's edges can cut off */
};

/* The threads that worked on one target. */
struct target_threads {
    size_t threads;
    uint64_t most_ios; /* by one of them */
};

/* One run, with the sums that several rules need. */
struct subject {
    const struct span_spec *span;
    const struct outcome *outcome;
    const struct evidence *evidence; /* NULL unless it covers every target */
    bool host_is_shared;
    struct target_threads *threads_of; /* one for each target */
    struct load whole_load;            /* the rest only with evidence */
    struct load *volume_loads;         /* one for each volume */
    double *device_bytes;     /* for each device and direction: the load of all volumes over it */
    double proven_read_bytes; /* uncached reads that their devices confirm */
};

/* One target of a run. */
struct checked_target {
    const struct subject *run;
    size_t index;
    const struct target_spec *spec;
    const struct outcome_target *seen;
    const struct volume *volume; /* these two are NULL without evidence */
    const struct load *volume_load;
};

struct finding {
    enum check_status status;
    char *text; /* owned; NULL if the rule does not concern this target */
};

#define DOES_NOT_APPLY ((struct finding){ CHECK_OK, NULL })

PRINTF_LIKE(2) struct finding finding_of(enum check_status status, const char *format, ...);
struct finding finding_without_evidence(void);

/* The worse of two, freeing the other. Of equals, both texts are kept. */
struct finding finding_worse(struct finding a, struct finding b);

/* For sentences: "0%", "0.2%", "97%". */
struct units_text share_text(double share);

/* Whether the profile asked for this direction to go past the page cache. */
bool asks_uncached(const struct target_spec *spec, enum direction direction);

/* Bytes that the counters show for a direction; NOT_COUNTED if any of the devices is silent. */
uint64_t devices_moved_bytes(const struct evidence *evidence, const struct index_list *devices,
                             enum direction direction);

/* Whether most of the target's reads are known to have reached its storage. */
bool reads_reached_storage(const struct checked_target *target);

/* Whether the counters show that the target's writes reached its storage at their full size. */
bool writes_reached_storage(const struct checked_target *target);

/* The share of the window that the machine's counters cover. */
double counters_observed_share(const struct subject *run);

struct finding check_trim(const struct checked_target *target);
struct finding check_priority(const struct checked_target *target);
struct finding check_array(const struct checked_target *target);
struct finding check_durability(const struct checked_target *target);
struct finding check_cache(const struct checked_target *target);

struct finding check_unwritten(const struct checked_target *target);
struct finding check_host_cache(const struct checked_target *target);
struct finding check_neighbour(const struct checked_target *target);
struct finding check_compressible(const struct checked_target *target);

struct finding check_depth(const struct checked_target *target);
struct finding check_rate(const struct checked_target *target);
struct finding check_overlap(const struct checked_target *target);
struct finding check_drift(const struct checked_target *target);

struct finding check_idle(const struct checked_target *target);
struct finding check_passes(const struct checked_target *target);
struct finding check_verify(const struct checked_target *target);
struct finding check_paused(const struct subject *run);

struct finding check_core_bound(const struct subject *run);
struct finding check_steal(const struct subject *run);
struct finding check_cpu_scaling(const struct subject *run);
