/* A run's figures under the names of metric/metric.h. Pure. A list owns its items; all zeros is the
 * empty list. Values are held as they are printed, so a stored run reads back unchanged. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "metric/metric.h"
#include "outcome/outcome.h"

struct metric {
    char *name;
    double value;
};

struct metrics {
    struct metric *items;
    size_t count;
    /* A hash table of places in `items`, from 1, since each target adds some hundred metrics. A
     * short list has none. */
    size_t *slots;
    size_t slot_count;
};

/* Appends every metric that the outcome has: none if it measured nothing. */
void metrics_from_outcome(struct metrics *metrics, const struct outcome *outcome);

/* Only those without the name of a target. */
void metrics_of_whole_run(struct metrics *metrics, const struct outcome *outcome);

/* Appends one, with a copy of the name. A value that is not finite is left out. */
void metrics_add(struct metrics *metrics, const char *name, double value);

/* As metrics_add, but replaces one of that name. */
void metrics_set(struct metrics *metrics, const char *name, double value);

/* "data.read." and the like; either name may be NULL. Free it. */
char *metrics_prefix(const char *target, const char *op);
void metrics_add_under(struct metrics *metrics, const char *prefix, const char *base, double value);

/* Appends ios, bytes, iops and mibps. */
void metrics_add_amounts(struct metrics *metrics, const char *prefix, const struct tally *tally,
                         double seconds);

/* False if the metric does not exist. A `service.` name finds the plain one where the two cannot
 * differ, that is without Rate or Users. A metric that an older result lacks is worked out from
 * those it has, where that is exact. */
bool metrics_find(const struct metrics *metrics, const char *name, double *value);

/* As metrics_find, but NAN if the metric does not exist. */
double metrics_value(const struct metrics *metrics, const char *name);

/* The same for the name that metrics_add_under makes. */
double metrics_value_under(const struct metrics *metrics, const char *prefix, const char *base);

/* The value of the metric `other` for the same target and operation as the metric `name`. */
double metrics_sibling(const struct metrics *metrics, const char *name, const char *other);

void metrics_free(struct metrics *metrics);
