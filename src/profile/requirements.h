/* Require: its metric and limits as a profile or the command line states them, and whether its time
 * span could ever meet them. Keeps no state. */
#pragma once
#include "metric/metric.h"
#include "profile/document.h"
#include "profile/profile.h"

/* Refuses what is no metric's name, given the scenarios below `scope` (the root or a time span). */
bool metric_read_name(const char *metric, const struct node *scope, struct metric_name *name,
                      struct origin origin, struct diagnostics *list);

/* A target may be named commit or stat. If the time span has one, commit.p99 is that target's. */
void metric_prefer_target(struct metric_name *name, const struct node *span);

/* Whether a time span has the metric's target, and whether that may issue its operation too. The
 * second is for data.p99 where this one has only data1 and data2, and another has data itself. In
 * the last, the time span also Measures such a figure. */
enum metric_fit { FIT_NONE, FIT_NAMED_ELSEWHERE, FIT_TARGET, FIT_OPERATION, FIT_MEASURED };
enum metric_fit metric_fit(const struct node *span, const struct metric_name *name);

/* For a metric that fits nothing below `scope`. Reports it and returns true if there are scenarios,
 * since it may have been meant for one. */
bool metric_blame_scenarios(const char *metric, const struct metric_name *name,
                            const struct node *scope, struct origin origin,
                            struct diagnostics *list);

/* Reads a limit such as "2ms" or "50k" and gives it in the unit of the quantity. */
bool quantity_parse(enum quantity quantity, const char *text, double *value);

/* Adds a requirement to the experiment for each limit of a Require. */
void requirements_read(struct experiment_spec *experiment, const struct node *node,
                       const struct node *span, struct diagnostics *list);

/* Finds, before the first run, each Require that a time span with valid points could never meet.
 * With `only_warn` it cannot fail. */
bool requirements_check(const struct profile *profile, size_t span, bool only_warn,
                        struct diagnostics *list);
