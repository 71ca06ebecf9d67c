/* Outcomes built by hand from single I/Os, for the tests of what is derived from them. */
#pragma once
#include "analysis/summary.h"
#include "outcome/outcome.h"
#include "profile/profile.h"

/* Targets "a", "b" and so on, at "a.dat" and so on, of 5 MiB. Every thread has a row for each, with
 * a series in intervals of `bucket_ms`. */
struct outcome sample_outcome(size_t targets, size_t threads, uint64_t window_ms,
                              uint64_t bucket_ms);

struct sample_ios {
    size_t thread, target;
    enum operation op;
    uint64_t count; /* 0 is 1 */
    uint64_t at_ms;
    uint64_t latency_us;
    uint64_t waited_us; /* before submission; above 0 makes the target open loop */
};

/* Counts I/Os of 4 KiB everywhere that the engine would. */
void sample_add(struct outcome *outcome, struct sample_ios ios);

/* The TimeSpan element, with the outcome's metrics, as run 1 unless `summary` is given. */
const char *sample_run_xml(const struct span_spec *span, const struct outcome *outcome,
                           const struct run_summary *summary);

/* Fails the test if the metric does not exist. */
double sample_metric(const struct metrics *metrics, const char *name);
