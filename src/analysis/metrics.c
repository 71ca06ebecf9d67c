#include "analysis/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "host/evidence.h"
#include "outcome/pool.h"

#define SERVICE "service."

struct base_metric {
    const char *name;
    enum metric_unit unit;
    int decimals;
    bool higher_is_better;
    uint64_t parts; /* of PERCENTILE_WHOLE, for a percentile */
};

static const struct base_metric bases[] = {
    { "ios", METRIC_COUNT, 0, true, 0 },
    { "bytes", METRIC_COUNT, 0, true, 0 },
    { "iops", METRIC_RATE, 2, true, 0 },
    { "mibps", METRIC_RATE, 3, true, 0 },
    { "errors", METRIC_COUNT, 0, false, 0 },
    { "mean", METRIC_MILLISECONDS, 6, false, 0 },
    { "min", METRIC_MILLISECONDS, 6, false, 0 },
    { "p50", METRIC_MILLISECONDS, 6, false, 500000000 },
    { "p90", METRIC_MILLISECONDS, 6, false, 900000000 },
    { "p95", METRIC_MILLISECONDS, 6, false, 950000000 },
    { "p99", METRIC_MILLISECONDS, 6, false, 990000000 },
    { "p99.9", METRIC_MILLISECONDS, 6, false, 999000000 },
    { "p99.99", METRIC_MILLISECONDS, 6, false, 999900000 },
    { "p99.999", METRIC_MILLISECONDS, 6, false, 999990000 },
    { "p99.9999", METRIC_MILLISECONDS, 6, false, 999999000 },
    { "p99.99999", METRIC_MILLISECONDS, 6, false, 999999900 },
    { "p99.999999", METRIC_MILLISECONDS, 6, false, 999999990 },
    { "p99.9999999", METRIC_MILLISECONDS, 6, false, 999999999 },
    { "max", METRIC_MILLISECONDS, 6, false, 0 },
    { "depth", METRIC_OTHER, 3, false, 0 },
    { "backlog", METRIC_COUNT, 0, false, 0 },
    { "cpu", METRIC_OTHER, 2, false, 0 },
    { "cpu_us_per_io", METRIC_OTHER, 3, false, 0 },
};

const char *metric_base_name(size_t index)
{
    return index < COUNT_OF(bases) ? bases[index].name : NULL;
}

/* Where the rest of a name starts, if it begins with `word` and a dot; else the name itself. */
static const char *after_word(const char *name, const char *word)
{
    size_t length = strlen(word);

    return strncmp(name, word, length) == 0 && name[length] == '.' ? name + length + 1 : name;
}

static const char *after_operation(const char *name)
{
    for (size_t op = 0; op < OP_COUNT; op++) {
        const char *rest = after_word(name, operation_name((enum operation)op));

        if (rest != name)
            return rest;
    }
    return name;
}

/* For a name without its target. */
static const struct base_metric *find_base(const char *name)
{
    const char *unprefixed = after_operation(name);
    const char *base = after_word(unprefixed, "service");

    for (size_t i = 0; i < COUNT_OF(bases); i++)
        if (strcmp(base, bases[i].name) == 0)
            return base == unprefixed || bases[i].unit == METRIC_MILLISECONDS ? &bases[i] : NULL;
    return NULL;
}

static size_t target_name_length(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    bool reserved = after_operation(name) != name || after_word(name, "service") != name;

    return !reserved && name[0] >= 'a' && name[0] <= 'z' && name[length] == '.' ? length : 0;
}

bool metric_parse(const char *name, struct metric_kind *kind)
{
    const struct base_metric *base = find_base(name);
    size_t target_length = base ? 0 : target_name_length(name);

    if (target_length > 0)
        base = find_base(name + target_length + 1);
    if (!base)
        return false;
    *kind = (struct metric_kind){ .target_length = target_length,
                                  .unit = base->unit,
                                  .decimals = base->decimals,
                                  .higher_is_better = base->higher_is_better };
    return true;
}

int metric_decimals(const char *name)
{
    struct metric_kind kind;

    return metric_parse(name, &kind) ? kind.decimals : 6;
}

static double as_printed(const char *name, double value)
{
    char text[400]; /* holds the largest double */

    snprintf(text, sizeof text, "%.*f", metric_decimals(name), value);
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
    struct metric_kind kind;

    if (!metric_parse(name, &kind))
        return NULL;

    const char *at = after_operation(name + kind.target_length + (kind.target_length > 0));
    char *plain = text_format("%.*s%s", (int)(at - name), name, after_word(at, "service"));
    const struct metric *metric = find_exactly(metrics, plain);
    free(plain);
    return metric;
}

bool metrics_find(const struct metrics *metrics, const char *name, double *value)
{
    const struct metric *metric = find_exactly(metrics, name);

    if (!metric && strstr(name, SERVICE))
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

/* The whole run, or one target. */
struct scope {
    const char *name; /* NULL for the run */
    const struct outcome_target *targets;
    size_t target_count;
    double seconds;
    bool open_loop;
};

static void add_latencies(struct metrics *metrics, const char *prefix, const struct latencies *pool)
{
    const double ms = (double)NS_PER_MS;

    if (!pool->histogram)
        return;
    metrics_add_under(metrics, prefix, "mean", tally_mean_ns(&pool->tally) / ms);
    metrics_add_under(metrics, prefix, "min", (double)pool->tally.min_ns / ms);
    for (size_t i = 0; i < COUNT_OF(bases); i++)
        if (bases[i].parts > 0 && pool_has_percentile(pool, bases[i].parts))
            metrics_add_under(metrics, prefix, bases[i].name,
                              (double)pool_percentile_ns(pool, bases[i].parts) / ms);
    metrics_add_under(metrics, prefix, "max", (double)pool->tally.max_ns / ms);
}

static void add_operation(struct metrics *metrics, const struct scope *scope, enum operation op)
{
    struct latencies service = { 0 };
    struct latencies seen = { 0 };
    char *prefix = metrics_prefix(scope->name, op);

    pool_add_targets(&service, scope->targets, scope->target_count, op, BASIS_SERVICE);
    if (service.tally.count > 0 || (op != OP_FLUSH && op != OP_TRIM))
        metrics_add_amounts(metrics, prefix, &service.tally, scope->seconds);
    if (scope->open_loop) {
        pool_add_targets(&seen, scope->targets, scope->target_count, op, BASIS_SEEN);
        add_latencies(metrics, prefix, &seen);
        text_append(&prefix, SERVICE);
    }
    add_latencies(metrics, prefix, &service);
    free(service.histogram);
    free(seen.histogram);
    free(prefix);
}

static void add_scope(struct metrics *metrics, struct scope scope)
{
    char *prefix = metrics_prefix(scope.name, OP_TOTAL);
    double errors = 0;
    double depth = 0;
    double backlog = 0;

    for (size_t i = 0; i < scope.target_count; i++) {
        scope.open_loop |= scope.targets[i].open_loop;
        errors += (double)scope.targets[i].errors;
        depth += scope.targets[i].depth;
        backlog += (double)scope.targets[i].backlog;
    }
    for (size_t i = 0; i < COUNT_OF(pool_operations); i++)
        add_operation(metrics, &scope, pool_operations[i]);
    metrics_add_under(metrics, prefix, "errors", errors);
    metrics_add_under(metrics, prefix, "depth", depth);
    if (scope.open_loop)
        metrics_add_under(metrics, prefix, "backlog", backlog);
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
    double seconds = (double)outcome->window_ns / (double)NS_PER_S;

    if (outcome->window_ns == 0)
        return;
    add_scope(metrics,
              (struct scope){ NULL, outcome->targets, outcome->target_count, seconds, false });
    if (outcome->evidence)
        add_cpu(metrics, outcome->evidence, outcome->window_ns);
    for (size_t i = 0; i < outcome->target_count; i++)
        add_scope(metrics, (struct scope){ outcome->targets[i].name, &outcome->targets[i], 1,
                                           seconds, false });
}
