/* A list of outages that never grows past a limit: when it is full, the shortest gives way. Plain
 * data; all zeros is empty. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { MOST_OUTAGES = 64 };

struct outage {
    uint64_t start_ns; /* on one clock for all of a rank's */
    uint64_t length_ns;
    uint32_t rank;
    bool has_errors; /* else requests only stalled */
    bool is_open;    /* the run ended first, so it may have lasted any longer */
};

struct outages {
    struct outage items[MOST_OUTAGES]; /* by rank, then by start */
    uint32_t count;
    bool has_dropped;
};

/* Joins it with those of its rank that it overlaps. One that is open is dropped last, but never in
 * favour of the longest. Allocates nothing. */
void outages_add(struct outages *list, struct outage outage);
void outages_merge(struct outages *into, const struct outages *from);

/* These accept NULL for an empty list, and give NULL if there is none. */
const struct outage *outages_longest(const struct outages *list);
const struct outage *outages_open(const struct outages *list);
