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
#include "outcome/pool.h"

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

char *metrics_prefix(const char *target, enum operation op)
{
    bool named = op != OP_TOTAL;

    return text_format("%s%s%s%s", target ? target : "", target ? "." : "",
                       named ? operation_name(op) : "", named ? "." : "");
}

void metrics_add_amounts(struct metrics *metrics, const char *prefix, const struct tally *tally,
                         double seconds)
{
    metrics_add_under(metrics, prefix, "ios", (double)tally->count);
    metrics_add_under(metrics, prefix, "bytes", (double)tally->bytes);
    metrics_add_under(metrics, prefix, "iops", (double)tally->count / seconds);
    metrics_add_under(metrics, prefix, "mibps", (double)tally->bytes / (double)MIB / seconds);
}

/* For each operation of a target, its rate at the end of the window over its mean rate. */
struct end_shares {
    double of[OP_COUNT + 1]; /* with OP_TOTAL */
};

/* One operation of a mix may fail to last while the others hide that. A flush goes with its writes.
 */
static struct end_shares end_shares_of(const struct outcome *outcome,
                                       const struct outcome_target *target)
{
    double of_all = drift_find(outcome, target, OP_COUNT).end_share;
    struct end_shares shares;

    for (enum operation op = OP_READ; op < OP_COUNT; op++) {
        double own = op == OP_FLUSH || op == OP_COMMIT ? shares.of[OP_WRITE]
                                                       : drift_find(outcome, target, op).end_share;

        shares.of[op] = own < 1 ? fmin(own, of_all) : of_all;
    }
    shares.of[OP_TOTAL] = of_all;
    return shares;
}

/* The whole run, or one target. */
struct scope {
    const char *name; /* NULL for the run */
    const struct outcome_target *targets;
    const struct end_shares *end_shares; /* for each target */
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
        if (pool_has_percentile(all, percentiles[i].parts))
            metrics_add_under(metrics, prefix, percentiles[i].name,
                              (double)max_u64(pool_percentile_ns(completed, percentiles[i].parts),
                                              pool_percentile_ns(all, percentiles[i].parts)) /
                                  ms);
    metrics_add_under(metrics, prefix, "max", (double)all->tally.max_ns / ms);
}

static void add_basis(struct metrics *metrics, const char *prefix, const struct scope *scope,
                      enum operation op, enum latency_basis basis)
{
    struct latencies completed = { 0 };
    struct latencies all = { 0 };

    pool_add_targets(&completed, scope->targets, scope->target_count, op, basis);
    pool_add(&all, &completed);
    pool_add_late(&all, scope->targets, scope->target_count, op, basis);
    add_latencies(metrics, prefix, &completed, &all);
    free(completed.histogram);
    free(all.histogram);
}

static struct tally tally_of(const struct latencies *by_operation, enum operation op)
{
    struct tally tallies[OP_COUNT];

    for (size_t each = 0; each < OP_COUNT; each++)
        tallies[each] = by_operation[each].tally;
    return pool_tally(tallies, op);
}

static void add_operation(struct metrics *metrics, const struct scope *scope, enum operation op)
{
    double seconds = (double)scope->window_ns / (double)NS_PER_S;
    struct tally completed = { 0 };
    double sustained = 0;
    uint64_t late = 0;

    for (size_t i = 0; i < scope->target_count; i++) {
        const struct outcome_target *target = &scope->targets[i];
        struct tally tally = tally_of(target->service, op);

        tally_merge(&completed, &tally);
        sustained += (double)tally.count / seconds * scope->end_shares[i].of[op];
        late +=
            tally_of(target->late_service, op).count + tally_of(target->late_response, op).count;
    }
    if (completed.count + late == 0 && op != OP_TOTAL && op > OP_WRITE)
        return;

    char *prefix = metrics_prefix(scope->name, op);

    metrics_add_amounts(metrics, prefix, &completed, seconds);
    metrics_add_under(metrics, prefix, "sustained", sustained);
    /* Errors are counted by target, so an operation's are known only when there are none. */
    if (op == OP_TOTAL || scope->errors == 0)
        metrics_add_under(metrics, prefix, "errors", scope->errors);
    if (scope->open_loop) {
        add_basis(metrics, prefix, scope, op, BASIS_SEEN);
        text_append(&prefix, SERVICE);
    }
    add_basis(metrics, prefix, scope, op, BASIS_SERVICE);
    free(prefix);
}

/* A target may be named "commit". The metrics that start with that word are then its own. */
static bool is_shadowed(const struct scope *scope, enum operation op)
{
    for (size_t i = 0; !scope->name && op == OP_COMMIT && i < scope->target_count; i++)
        if (strcmp(scope->targets[i].name, operation_name(op)) == 0)
            return true;
    return false;
}

static void add_scope(struct metrics *metrics, const struct outcome *outcome, struct scope scope)
{
    char *prefix = metrics_prefix(scope.name, OP_TOTAL);
    double depth = 0;
    double backlog = 0;
    double outstanding = 0;
    double shortfall = 0;
    bool has_rate = false;

    for (size_t i = 0; i < scope.target_count; i++) {
        scope.open_loop |= scope.targets[i].open_loop;
        scope.errors += (double)scope.targets[i].errors;
        depth += scope.targets[i].depth * (double)outcome->window_ns / (double)scope.window_ns;
        backlog += (double)scope.targets[i].backlog;
        outstanding += (double)outcome_outstanding(&scope.targets[i]).count;
        if (shortfall_applies(&scope.targets[i])) {
            has_rate = true;
            shortfall += (double)shortfall_of(outcome, &scope.targets[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(pool_operations); i++)
        if (!is_shadowed(&scope, pool_operations[i]))
            add_operation(metrics, &scope, pool_operations[i]);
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
    struct end_shares *end_shares = memory_zeroed(outcome->target_count, sizeof *end_shares);

    for (size_t i = 0; i < outcome->target_count; i++)
        end_shares[i] = end_shares_of(outcome, &targets[i]);
    add_scope(metrics, outcome,
              (struct scope){ .targets = targets,
                              .end_shares = end_shares,
                              .target_count = outcome->target_count,
                              .window_ns = outcome->window_ns });
    if (outcome->evidence)
        add_cpu(metrics, outcome->evidence, outcome->window_ns);
    for (size_t i = 0; i < outcome->target_count; i++)
        add_scope(metrics, outcome,
                  (struct scope){ .name = targets[i].name,
                                  .targets = &targets[i],
                                  .end_shares = &end_shares[i],
                                  .target_count = 1,
                                  .window_ns = outcome_window_ns(outcome, &targets[i]) });
    free(end_shares);
}
