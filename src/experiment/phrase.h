/* An experiment's figures and points in words, the same in sentences and tables. What returns
 * char * must be freed. */
#pragma once
#include <stddef.h>

#include "base/units.h"
#include "experiment/experiment.h"
#include "metric/metric.h"

/* With so many significant digits, and neither an exponent nor zeros at the end of a fraction. */
struct units_text phrase_rounded(double value, int digits);

/* With three: "65,100", "12.5", "0.0031". */
struct units_text phrase_number(double value);

/* The same with only the digits that its interval supports: "100,000" for 104,139 ±17%. */
struct units_text phrase_mean(const struct estimate *estimate);

/* That of a metric. It has more digits where fewer would seem to reach or cross a limit. */
struct units_text phrase_amount(const struct experiment *experiment, const char *metric,
                                const struct estimate *estimate);

/* A share of 1 as a percentage: "8%", "2.9%", "0.04%". */
struct units_text phrase_percent(double share);

/* A ratio as a signed change: "+8%", "-2.9%". */
struct units_text phrase_change(double ratio);

/* The same in whole percent, unless the interval is narrower than that. */
struct units_text phrase_gap(const struct estimate *ratio);

/* That of a metric, with more digits near a WorseBy. */
struct units_text phrase_judged_gap(const struct experiment *experiment, const char *metric,
                                    const struct estimate *ratio);

/* Half the interval over the mean, "±2.9%"; empty without an interval. */
struct units_text phrase_margin(const struct estimate *estimate);

/* "s", unless the count is 1. */
const char *phrase_plural(size_t count);

struct phrase_text {
    char text[4 * METRIC_PART_BYTES];
};

/* " (15 to 17.5)", with each bound as `show` gives it; empty without an interval. */
struct phrase_text phrase_interval(const struct estimate *estimate,
                                   struct units_text (*show)(double));

/* The metric as a noun: "IOPS", "trims/s", "scenarios/s", "data.p99". */
struct phrase_text phrase_metric(const struct experiment *experiment, const char *metric);

/* The same for a column. That of a limit on each target is "worst p99" or "worst guest.p99". */
struct phrase_text phrase_column(const struct experiment *experiment, size_t column);

/* What so many of the experiment's targets are called: "disk", "disks", or else "targets". */
struct phrase_text phrase_targets(const struct experiment *experiment, size_t count);

/* One target of a point: by its path, or by its name if it shares that. Not to be freed. */
const char *phrase_target(const struct point *point, const struct target_samples *target);

/* " ms" for a latency, else empty. */
const char *phrase_unit(const char *metric);

/* "65,100 IOPS", "p99 0.31 ms". */
char *phrase_figure(const struct experiment *experiment, const char *metric,
                    const struct estimate *estimate);

/* What a requirement limits, and how: "p99" and "at most 2 ms". */
struct phrase_text phrase_limited(const struct experiment *experiment,
                                  const struct require_spec *requirement);
struct phrase_text phrase_bound(const struct require_spec *requirement);

/* "p99 at most 2 ms", "IOPS at most 5% worse on each disk". */
char *phrase_requirement(const struct experiment *experiment,
                         const struct require_spec *requirement);

/* A Vary: "queue depth", "threads:queue depth", "block size for data". */
char *phrase_axis(const struct experiment *experiment, size_t vary);

/* Its value at a point: "16", "2:4", "64 KiB". Of paths, only the part in which they differ. */
char *phrase_value(const struct experiment *experiment, const struct point *point, size_t vary);

enum phrase_part { PHRASE_WHOLE, PHRASE_ALONG, PHRASE_ACROSS };

/* "queue depth 8, 4 KiB blocks", "12 guests", or only its place along the curve, or only its curve.
 */
char *phrase_point(const struct experiment *experiment, const struct point *point,
                   enum phrase_part part);

/* The columns that the answer leads with, and shows beside it. */
size_t phrase_lead_column(const struct experiment *experiment);
size_t phrase_latency_column(const struct experiment *experiment);

/* The column that shows an operation's latency: its p99 if there are samples enough, or its mean.
 */
size_t phrase_op_latency_column(const struct experiment *experiment, enum operation op);

/* The same for a scenario. */
size_t phrase_scenario_latency_column(const struct experiment *experiment, const char *scenario);
