/* A run's figures under the names that Require, XML, CSV and JSON share:
 * [target.][read.|write.|flush.|trim.|commit.][service.]metric. A list owns its items; all zeros is
 * the empty list. Values are held as they are printed, so a stored run reads back unchanged. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "outcome/outcome.h"
#include "profile/metric_name.h"

struct metric {
    char *name;
    double value;
};

struct metrics {
    struct metric *items;
    size_t count;
};

/* The decimals that a metric is printed with; 6 for an unknown name. A slow rate gets more. */
int metric_decimals(const char *name, double value);

/* Appends every metric that the outcome has: none if it measured nothing. */
void metrics_from_outcome(struct metrics *metrics, const struct outcome *outcome);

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
 * differ, that is without Rate or Users. */
bool metrics_find(const struct metrics *metrics, const char *name, double *value);

void metrics_free(struct metrics *metrics);
