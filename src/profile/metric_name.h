/* A metric and its limit as a profile or the command line states them. */
#pragma once
#include <stdbool.h>

#include "metric/metric.h"
#include "profile/diagnostics.h"
#include "profile/document.h"

/* Refuses what no run could have a metric named, whatever its profile. */
bool metric_read_name(const char *metric, struct metric_name *name, struct origin origin,
                      struct diagnostics *list);

/* A target may be named commit. If the time span has one, commit.p99 is that target's. */
void metric_prefer_target(struct metric_name *name, const struct node *span);

/* Whether the metric is of this target, or of the whole run. */
bool metric_covers(const struct metric_name *name, const char *target);

/* Reads a limit such as "2ms" or "50k" and gives it in the unit of the quantity. */
bool quantity_parse(enum quantity quantity, const char *text, double *value);
