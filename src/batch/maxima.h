/* The most that each time span can do, where its Load is a share of that (profile/load.h). It is
 * measured once for all the points that differ only in their Load, so that they can be compared.
 * Every run that rests on a maximum stores it, which is how a resumed batch knows it again. Pure;
 * all zeros is empty. */
#pragma once
#include "analysis/summary.h"
#include "profile/points.h"

struct maximum {
    uint32_t span;      /* from 1 */
    uint64_t settings;  /* a hash of those that are varied, but for the Load */
    double *per_second; /* for each target */
    size_t target_count;
};

struct maxima {
    struct maximum *items;
    size_t count;
};

/* NULL if it has yet to be measured. */
const double *maxima_find(const struct maxima *maxima, uint32_t span,
                          const struct span_point *point);

/* Takes it from the complete run that measured it, or says why that run is no measure. */
bool maxima_measure(struct maxima *maxima, uint32_t span, const struct span_point *point,
                    const struct outcome *outcome, const struct checks *checks, struct error *err);

/* Takes it from a complete run that rested on it, if it is one. */
void maxima_recall(struct maxima *maxima, const struct span_spec *span,
                   const struct run_summary *summary, const struct outcome *outcome);

/* How many a time span needs in all, and how many of those are known. */
size_t maxima_needed(const struct profile *profile, uint32_t span);
size_t maxima_known(const struct maxima *maxima, uint32_t span);

void maxima_free(struct maxima *maxima);
