/* Many results, sorted into set-ups. The results of one set-up are a history, and the set-ups stand
 * side by side. A collection owns its memory; all zeros is empty. Main thread only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "history/digest.h"
#include "profile/profile.h"
#include "stats/steps.h"

/* One metric of one point through a set-up's results. */
struct trend {
    const struct measurement *first; /* which names it */
    double *values;                  /* for each result, the mean of its rounds, or NAN */
    struct steps steps;
};

/* A profile that some results hold. */
struct known_profile {
    uint64_t text_hash;
    struct profile *profile; /* NULL if it cannot be read */
};

/* The results that have one label, host name, profile and list of paths. */
struct setup {
    struct digest *results; /* by date, and then those without one */
    size_t count;
    size_t dated;
    const struct profile *profile; /* or NULL */
    uint64_t profile_key;          /* the same for one profile in any release's result */
    char *name;                    /* what tells it from the others */
    struct trend *trends;
    size_t trend_count;
    uint64_t workload_key; /* differs if the workloads do */
    /* What it is compared with: the first set-up that has the same workload, else the very first.
     */
    const struct setup *reference;
    bool is_like_reference;
};

/* A file that gave no result. */
struct absentee {
    char *name;
    char *why;
    bool is_fault; /* it should have; else it is no result, or a copy of one */
};

struct collection {
    struct setup *setups; /* in the order of their first results' adding */
    size_t setup_count;
    size_t result_count;
    struct absentee *absentees;
    size_t absentee_count;
    size_t fault_count;
    struct known_profile *profiles;
    size_t profile_count;
};

/* Takes the digest over. A copy of an earlier one becomes an absentee, with a warning. */
void collection_add(struct collection *collection, struct digest *digest);

/* Copies the texts. */
void collection_add_absentee(struct collection *collection, const char *name, const char *why,
                             bool is_fault);

/* After the last of those: orders each history, finds its steps, and pairs the set-ups. */
void collection_analyse(struct collection *collection);
void collection_free(struct collection *collection);

/* What a set-up is at now: each result since its last step, or the rounds of its only result.
 * Free the values. */
struct level {
    double *values;
    size_t count;
    bool has_unusual;
};

struct level setup_level(const struct setup *setup, const struct trend *trend);

/* The trend of the same point and metric, or NULL. */
const struct trend *setup_trend(const struct setup *setup, const struct measurement *like,
                                size_t likely);
