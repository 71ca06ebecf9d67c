#include "analysis/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/drift.h"
#include "analysis/shortfall.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "host/evidence.h"

#define SERVICE "service."

static const struct {
    const char *name;
    uint64_t parts; /* of PERCENTILE_WHOLE */
} percentiles[] = {
    { "p50", 500000000 },        { "p90", 900000000 },         { "p95", 950000000 },
    { "p99", 990000000 },        { "p99.9", 999000000 },       { "p99.99", 999900000 },
    { "p99.999", 999990000 },    { "p99.9999", 999999000 },    { "p99.99999", 999999900 },
    { "p99.999999", 999999990 }, { "p99.9999999", 999999999 },
};

int metric_decimals(const char *name, double value)
{
    static const int decimals[] = {
        [QUANTITY_COUNT] = 0,   [QUANTITY_BYTES] = 0,        [QUANTITY_IOPS] = 2,
        [QUANTITY_MIBPS] = 3,   [QUANTITY_MILLISECONDS] = 6, [QUANTITY_DEPTH] = 3,
        [QUANTITY_PERCENT] = 2, [QUANTITY_MICROSECONDS] = 3,
    };
    struct metric_name parsed;

    if (!metric_name_parse(name, &parsed))
        return 6;
    /* Reports show three digits. Turning MiB/s into a smaller unit needs a fourth. */
    if (parsed.quantity == QUANTITY_IOPS)
        return units_decimals(value, 3, decimals[QUANTITY_IOPS]);
    if (parsed.quantity == QUANTITY_MIBPS)
        return units_decimals(value, 4, decimals[QUANTITY_MIBPS]);
    return decimals[parsed.quantity];
}

static double as_printed(const char *name, double value)
{
    char text[400]; /* holds the largest double */

    snprintf(text, sizeof text, "%.*f", metric_decimals(name, value), value);
    return strtod(text, NULL);
}

void metrics_add(struct metrics *metrics, const char *name, double value)
{
    if (isfinite(value))
        *ARRAY_APPEND(metrics->items, metrics->count) =
            (struct metric){ .name = text_copy(name), .value = as_printed(name, value) };
}

static struct metric *find_exactly(const struct metrics *metrics, const char *name)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, name) == 0)
            return &metrics->items[i];
    return NULL;
}

void metrics_set(struct metrics *metrics, const char *name, double value)
{
    struct metric *metric = find_exactly(metrics, name);

    if (!metric)
        metrics_add(metrics, name, value);
    else if (isfinite(value))
        metric->value = as_printed(name, value);
}

/* Both bases have the same samples, so where `service.` names exist, none of them is missing. */
static const struct metric *find_without_service(const struct metrics *metrics, const char *name)
{
    struct metric_name parsed;

    if (!metric_name_parse(name, &parsed) || !parsed.service)
        return NULL;

    const char *at = strstr(name + parsed.target_length, SERVICE);
    char *plain = text_format("%.*s%s", (int)(at - name), name, at + strlen(SERVICE));
    const struct metric *metric = find_exactly(metrics, plain);
    free(plain);
    return metric;
}

bool metrics_find(const struct metrics *metrics, const char *name, double *value)
{
    const struct metric *metric = find_exactly(metrics, name);

    if (!metric)
        metric = find_without_service(metrics, name);
    if (metric)
        *value = metric->value;
    return metric != NULL;
}

void metrics_free(struct metrics *metrics)
{
    for (size_t i = 0; i < metrics->count; i++)
        free(metrics->items[i].name);
    free(metrics->items);
    *metrics = (struct metrics){ 0 };
}

void metrics_add_under(struct metrics *metrics, const char *prefix, const char *base, double value)
{
    char *name = text_format("%s%s", prefix, base);

    metrics_add(metrics, name, value);
    free(name);
}

char *metrics_prefix(const char *target, const char *op)
{
    return text_format("%s%s%s%s", target ? target : "", target ? "." : "", op ? op : "",
                       op ? "." : "");
}

void metrics_add_amounts(struct metrics *metrics, const char *prefix, const struct tally *tally,
                         double seconds)
{
    metrics_add_under(metrics, prefix, "ios", (double)tally->count);
    metrics_add_under(metrics, prefix, "bytes", (double)tally->bytes);
    metrics_add_under(metrics, prefix, "iops", (double)tally->count / seconds);
    metrics_add_under(metrics, prefix, "mibps", (double)tally->bytes / (double)MIB / seconds);
}

/* An operation's rate at the end of the window over its mean rate. One operation of a mix may fail
 * to last while the others hide that. A flush goes with its writes. */
static double end_share(const struct outcome *outcome, const struct outcome_target *target,
                        const char *op, unsigned traits)
{
    double of_all = drift_find(outcome, target, OPS_WITH(OPS_PRIMARY)).end_share;
    double own = op ? drift_find(outcome, target,
                                 traits & OPS_DURABLE ? OPS_WITH(OPS_WRITING) : OP_NAMED(op))
                          .end_share
                    : 1;

    return own < 1 ? fmin(own, of_all) : of_all;
}

/* The whole run, or one target. */
struct scope {
    const char *name; /* NULL for the run */
    const struct outcome_target *targets;
    size_t target_count;
    uint64_t window_ns;
    bool open_loop;
    double errors;
};

/* `all` holds the requests that completed in the window and those that its end cut off. Some of the
 * latter have only a least latency, so they may raise a figure but never lower it. */
static void add_latencies(struct metrics *metrics, const char *prefix,
                          const struct latencies *completed, const struct latencies *all)
{
    const double ms = (double)NS_PER_MS;
    double mean_ns = tally_mean_ns(&completed->tally);

    if (!all->histogram)
        return;
    /* Every window cuts off a few ordinary requests. The mean then stays that of DiskSpd's tables.
     */
    if (tally_mean_ns(&all->tally) > 1.01 * mean_ns)
        mean_ns = tally_mean_ns(&all->tally);
    metrics_add_under(metrics, prefix, "mean", mean_ns / ms);
    metrics_add_under(metrics, prefix, "min",
                      (double)max_u64(completed->tally.min_ns, all->tally.min_ns) / ms);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        if (latencies_have_percentile(all, percentiles[i].parts))
            metrics_add_under(
                metrics, prefix, percentiles[i].name,
                (double)max_u64(latencies_percentile_ns(completed, percentiles[i].parts),
                                latencies_percentile_ns(all, percentiles[i].parts)) /
                    ms);
    metrics_add_under(metrics, prefix, "max", (double)all->tally.max_ns / ms);
}

static void add_basis(struct metrics *metrics, const char *prefix,
                      const struct latencies *completed, const struct latencies *late)
{
    struct latencies all = { 0 };

    latencies_merge(&all, completed);
    latencies_merge(&all, late);
    add_latencies(metrics, prefix, completed, &all);
    free(all.histogram);
}

/* Without a name, reads and writes together. */
static void add_operation(struct metrics *metrics, const struct outcome *outcome,
                          const struct scope *scope, const char *name, unsigned traits)
{
    double seconds = (double)scope->window_ns / (double)NS_PER_S;
    struct op_filter filter = { name, traits };
    struct op_stats sum = outcome_sum(scope->targets, scope->target_count, filter);
    const struct latencies *by = sum.by;
    double sustained = 0;

    if (!(traits & OPS_TRANSFER) && by[TIMING_SERVICE].tally.count +
                                            by[TIMING_LATE_SERVICE].tally.count +
                                            by[TIMING_LATE_RESPONSE].tally.count ==
                                        0) {
        op_stats_free(&sum);
        return;
    }
    for (const struct outcome_target *target = scope->targets;
         target < scope->targets + scope->target_count; target++) {
        uint64_t count = 0;

        for (size_t i = 0; i < target->stats.count; i++)
            if (op_matches(filter, target->stats.ops[i].name, target->stats.ops[i].traits))
                count += target->stats.ops[i].by[TIMING_SERVICE].tally.count;
        if (count > 0)
            sustained += (double)count / seconds * end_share(outcome, target, name, traits);
    }

    char *prefix = metrics_prefix(scope->name, name);

    metrics_add_amounts(metrics, prefix, &by[TIMING_SERVICE].tally, seconds);
    metrics_add_under(metrics, prefix, "sustained", sustained);
    if (!name || scope->errors == 0)
        metrics_add_under(metrics, prefix, "errors", scope->errors);
    if (scope->open_loop) {
        add_basis(metrics, prefix, &by[TIMING_RESPONSE], &by[TIMING_LATE_RESPONSE]);
        text_append(&prefix, SERVICE);
    }
    add_basis(metrics, prefix, &by[TIMING_SERVICE], &by[TIMING_LATE_SERVICE]);
    op_stats_free(&sum);
    free(prefix);
}

/* A target may be named "commit". The metrics that start with that word are then its own. */
static bool is_shadowed(const struct scope *scope, const char *op)
{
    for (size_t i = 0; !scope->name && i < scope->target_count; i++)
        if (strcmp(scope->targets[i].name, op) == 0)
            return true;
    return false;
}

static void add_scope(struct metrics *metrics, const struct outcome *outcome, struct scope scope)
{
    char *prefix = metrics_prefix(scope.name, NULL);
    struct io_stats listed = { 0 };
    double depth = 0;
    double backlog = 0;
    double outstanding = 0;
    double shortfall = 0;
    bool has_rate = false;

    for (size_t i = 0; i < scope.target_count; i++) {
        scope.open_loop |= scope.targets[i].open_loop;
        scope.errors += (double)io_stats_errors(&scope.targets[i].stats);
        depth += scope.targets[i].depth * (double)outcome->window_ns / (double)scope.window_ns;
        backlog += (double)scope.targets[i].backlog;
        outstanding += (double)outcome_outstanding(&scope.targets[i]).count;
        if (shortfall_applies(&scope.targets[i])) {
            has_rate = true;
            shortfall += (double)shortfall_of(outcome, &scope.targets[i]);
        }
    }
    /* Scripts may count on these two, also where there are none. */
    io_stats_op(&listed, &operations[OP_READ]);
    io_stats_op(&listed, &operations[OP_WRITE]);
    outcome_list_operations(&listed, scope.targets, scope.target_count);
    add_operation(metrics, outcome, &scope, NULL, OPS_TRANSFER);
    for (size_t i = 0; i < listed.count; i++)
        if (!is_shadowed(&scope, listed.ops[i].name))
            add_operation(metrics, outcome, &scope, listed.ops[i].name, listed.ops[i].traits);
    io_stats_free(&listed);
    metrics_add_under(metrics, prefix, "depth", depth);
    if (scope.open_loop)
        metrics_add_under(metrics, prefix, "backlog", backlog);
    if (has_rate)
        metrics_add_under(metrics, prefix, "shortfall", shortfall);
    metrics_add_under(metrics, prefix, "outstanding", outstanding);
    free(prefix);
}

static void add_cpu(struct metrics *metrics, const struct evidence *evidence, uint64_t window_ns)
{
    double ios = 0;

    if (evidence->cpu_count > 0)
        metrics_add(metrics, "cpu", evidence_mean_usage(evidence).usage);
    if (evidence->window_ns == 0 || !metrics_find(metrics, "ios", &ios) || ios == 0)
        return;

    /* The counters are read just outside the window. */
    double busy_ns =
        (double)evidence->process_cpu_ns * (double)window_ns / (double)evidence->window_ns;
    metrics_add(metrics, "cpu_us_per_io", busy_ns / (double)NS_PER_US / ios);
}

void metrics_from_outcome(struct metrics *metrics, const struct outcome *outcome)
{
    if (outcome->window_ns == 0)
        return;

    const struct outcome_target *targets = outcome->targets;

    add_scope(metrics, outcome,
              (struct scope){ .targets = targets,
                              .target_count = outcome->target_count,
                              .window_ns = outcome->window_ns });
    if (outcome->evidence)
        add_cpu(metrics, outcome->evidence, outcome->window_ns);
    for (size_t i = 0; i < outcome->target_count; i++)
        add_scope(metrics, outcome,
                  (struct scope){ .name = targets[i].name,
                                  .targets = &targets[i],
                                  .target_count = 1,
                                  .window_ns = outcome_window_ns(outcome, &targets[i]) });
}
