#include "analysis/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "analysis/drift.h"
#include "analysis/shortfall.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "host/evidence.h"
#include "outcome/merge.h"

#define SERVICE "service."

enum { LONGEST_WITHOUT_SLOTS = 128 };

static double as_printed(const char *name, double value)
{
    char text[400]; /* holds the largest double */

    snprintf(text, sizeof text, "%.*f", metric_decimals(name, value), value);
    return strtod(text, NULL);
}

/* The slot that holds the name, or else the empty one where it belongs. */
static size_t *slot_of(const struct metrics *metrics, const char *name)
{
    size_t at = XXH3_64bits(name, strlen(name)) % metrics->slot_count;

    while (metrics->slots[at] && strcmp(metrics->items[metrics->slots[at] - 1].name, name) != 0)
        at = (at + 1) % metrics->slot_count;
    return &metrics->slots[at];
}

/* Of two metrics with one name the first is found, as in a list without slots. */
static void index_last(struct metrics *metrics)
{
    size_t first = metrics->count - 1;

    if (2 * metrics->count > metrics->slot_count) {
        free(metrics->slots);
        metrics->slot_count = 4 * metrics->count;
        metrics->slots = memory_zeroed(metrics->slot_count, sizeof *metrics->slots);
        first = 0;
    }
    for (size_t i = first; i < metrics->count; i++) {
        size_t *slot = slot_of(metrics, metrics->items[i].name);

        if (!*slot)
            *slot = i + 1;
    }
}

void metrics_add(struct metrics *metrics, const char *name, double value)
{
    if (!isfinite(value))
        return;
    *ARRAY_APPEND(metrics->items, metrics->count) =
        (struct metric){ .name = text_copy(name), .value = as_printed(name, value) };
    if (metrics->count > LONGEST_WITHOUT_SLOTS)
        index_last(metrics);
}

static struct metric *find_exactly(const struct metrics *metrics, const char *name)
{
    if (metrics->slots) {
        size_t place = *slot_of(metrics, name);

        return place ? &metrics->items[place - 1] : NULL;
    }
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

/* The name with its metric, and `dropped` characters before that, replaced by `ending`. Free it. */
static char *with_ending(const char *name, size_t dropped, const char *ending)
{
    size_t kept = strlen(name) - strlen(metric_def_of(name)->name) - dropped;

    return text_format("%.*s%s", (int)kept, name, ending);
}

/* NAN if there is none. */
static double stored_value(const struct metrics *metrics, const char *name, size_t dropped,
                           const char *ending)
{
    char *other = with_ending(name, dropped, ending);
    const struct metric *metric = find_exactly(metrics, other);

    free(other);
    return metric ? metric->value : NAN;
}

/* For a name that the list does not hold; NAN if nothing stands in for it. */
static double derived_value(const struct metrics *metrics, const char *name)
{
    struct metric_name parsed;

    if (!metric_name_parse(name, &parsed))
        return NAN;
    /* Service and response times are of the same requests, so a run that has `service.` names at
     * all has one for each plain name. */
    if (parsed.service)
        return stored_value(metrics, name, strlen(SERVICE), parsed.def->name);
    if (!parsed.def->formerly)
        return NAN;

    char *of_trims = text_format("%s.%s", operations[OP_TRIM].name, parsed.def->formerly);
    double value = stored_value(metrics, name, 0, parsed.def->formerly) +
                   fmax(0, stored_value(metrics, name, 0, of_trims));

    free(of_trims);
    return isnan(value) ? NAN : as_printed(name, value);
}

double metrics_value(const struct metrics *metrics, const char *name)
{
    const struct metric *metric = find_exactly(metrics, name);

    return metric ? metric->value : derived_value(metrics, name);
}

bool metrics_find(const struct metrics *metrics, const char *name, double *value)
{
    double found = metrics_value(metrics, name);

    if (!isnan(found))
        *value = found;
    return !isnan(found);
}

double metrics_value_under(const struct metrics *metrics, const char *prefix, const char *base)
{
    char *name = text_format("%s%s", prefix, base);
    double value = metrics_value(metrics, name);

    free(name);
    return value;
}

double metrics_sibling(const struct metrics *metrics, const char *name, const char *other)
{
    char *full = with_ending(name, 0, other);
    double value = metrics_value(metrics, full);

    free(full);
    return value;
}

void metrics_free(struct metrics *metrics)
{
    for (size_t i = 0; i < metrics->count; i++)
        free(metrics->items[i].name);
    free(metrics->items);
    free(metrics->slots);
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
    static const char *const names[] = { "ios", "bytes", "iops", "mibps" };
    struct metric_sums sums = { .seconds = seconds, .completed = *tally };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct metric_def *def = metric_def_of(names[i]);

        metrics_add_under(metrics, prefix, def->name, def->compute(&sums, def));
    }
}

/* A target's rates at the end of the window, over their means. */
struct end_shares {
    double of_all; /* its primary work together */
    double *by_op; /* in the order of its operations */
};

/* One operation of a mix may fail to last while the others hide that. A flush or a commit goes with
 * its writes, which are listed before it. */
static struct end_shares find_end_shares(const struct outcome *outcome,
                                         const struct outcome_target *target)
{
    const struct io_stats *stats = &target->stats;
    struct end_shares shares = { drift_find(outcome, target, OPS_WITH(OPS_PRIMARY)).end_share,
                                 memory_zeroed(stats->count, sizeof *shares.by_op) };
    double of_writes = shares.of_all;

    for (size_t i = 0; i < stats->count; i++) {
        const struct op_stats *op = &stats->ops[i];
        uint64_t count = op->by[TIMING_SERVICE].tally.count;
        bool is_all = op->traits & OPS_PRIMARY && count == outcome_requests(target);
        double own = 1;

        if (op->traits & OPS_DURABLE)
            own = of_writes;
        else if (count > 0 && !is_all)
            own = drift_find(outcome, target, OP_NAMED(op->name)).end_share;
        shares.by_op[i] = own < 1 ? fmin(own, shares.of_all) : shares.of_all;
        if (op->traits & OPS_WRITING)
            of_writes = shares.by_op[i];
    }
    return shares;
}

/* Targets that take turns come and go by design. What counts is whether their queue lasted. */
static void share_end_of_queue(const struct outcome *outcome, size_t first,
                               struct end_shares *shares)
{
    struct outcome_target all = outcome_join_sharers(outcome, first);
    struct end_shares joint = find_end_shares(outcome, &all);

    for (size_t i = first; i < outcome->target_count && !shares[i].by_op;
         i = outcome->targets[i].next_sharer) {
        const struct io_stats *stats = &outcome->targets[i].stats;

        shares[i] =
            (struct end_shares){ joint.of_all, memory_zeroed(stats->count, sizeof(double)) };
        for (size_t op = 0; op < stats->count; op++)
            for (size_t k = 0; k < all.stats.count; k++)
                if (strcmp(stats->ops[op].name, all.stats.ops[k].name) == 0)
                    shares[i].by_op[op] = joint.by_op[k];
        if (outcome->targets[i].next_sharer == 0)
            break;
    }
    free(joint.by_op);
    io_stats_free(&all.stats);
}

/* The whole run, or one target. */
struct scope {
    const char *name; /* NULL for the run */
    const struct outcome_target *targets;
    const struct end_shares *end_shares; /* one for each of them */
    size_t target_count;
    bool has[NEED_COUNT];
    struct metric_sums sums; /* those that depend on no operation */
};

/* Some operations of a scope, as one. */
struct group {
    struct op_stats stats;
    struct metric_sums sums; /* without the latencies */
};

static bool was_seen(const struct op_stats *op)
{
    for (enum timing timing = 0; timing < TIMING_COUNT; timing++)
        if (op->by[timing].tally.count > 0)
            return true;
    return false;
}

static uint64_t slowest_ns(const struct op_stats *op, enum timing timing, enum timing late)
{
    return max_u64(op->by[timing].tally.max_ns, op->by[late].tally.max_ns);
}

static void cover_slowest(struct op_stats *commits, const struct op_stats *writes,
                          enum timing timing, enum timing late)
{
    struct latencies *into = &commits->by[late];

    if (slowest_ns(writes, timing, late) <= slowest_ns(commits, timing, late) ||
        (!writes->by[timing].histogram && !writes->by[late].histogram))
        return;
    if (!into->histogram)
        into->histogram = memory_zeroed(1, sizeof *into->histogram);
    latencies_add(into, slowest_ns(writes, timing, late), 1);
}

/* A commit is counted when its flush ends. So it would miss the failure of a write or a flush, and
 * a slow write among the last few, which no flush follows. Writes alone are no evidence of commits,
 * though: without any, there are no latencies. */
static void add_unfinished_commits(struct op_stats *commits, const struct outcome_target *target)
{
    struct op_stats writes = outcome_sum(target, 1, OPS_WITH(OPS_WRITING));

    for (size_t i = 0; i < target->stats.count; i++)
        if (target->stats.ops[i].traits & (OPS_WRITING | OPS_FLUSHING))
            commits->errors += target->stats.ops[i].errors;
    if (was_seen(commits)) {
        cover_slowest(commits, &writes, TIMING_SERVICE, TIMING_LATE_SERVICE);
        cover_slowest(commits, &writes, TIMING_RESPONSE, TIMING_LATE_RESPONSE);
    }
    op_stats_free(&writes);
}

/* FlushAtEnd is not counted as a flush, but a limit on flushes must not miss its wait. */
static void add_end_flush(struct op_stats *flushes, const struct outcome_target *target)
{
    struct latencies *late = &flushes->by[TIMING_LATE_SERVICE];

    if (target->slowest_end_flush_ns == 0 || !flushes->by[TIMING_SERVICE].histogram)
        return;
    if (!late->histogram)
        late->histogram = memory_zeroed(1, sizeof *late->histogram);
    latencies_add(late, target->slowest_end_flush_ns, 1);
}

/* Errors that no scenario has on its account may be those of any. */
static uint64_t unclaimed_errors(const struct io_stats *stats)
{
    uint64_t left = io_stats_errors(stats);

    for (size_t i = 0; i < stats->count; i++)
        if (stats->ops[i].traits & OPS_SCENARIO)
            left -= min_u64(left, stats->ops[i].errors);
    return left;
}

/* Free its stats. */
static struct group sum_group(const struct scope *scope, struct op_filter filter)
{
    struct group group = { outcome_sum(scope->targets, scope->target_count, filter), scope->sums };

    group.sums.completed = group.stats.by[TIMING_SERVICE].tally;
    for (size_t i = 0; i < scope->target_count; i++) {
        const struct io_stats *stats = &scope->targets[i].stats;
        const struct end_shares *shares = &scope->end_shares[i];

        for (size_t k = 0; k < stats->count; k++) {
            const struct op_stats *op = &stats->ops[k];

            if (!op_matches(filter, op->name, op->traits))
                continue;
            group.sums.end_rate += (double)op->by[TIMING_SERVICE].tally.count / group.sums.seconds *
                                   (filter.name ? shares->by_op[k] : shares->of_all);
            if (filter.name && (op->traits & (OPS_DURABLE | OPS_REQUEST)) == OPS_DURABLE)
                add_unfinished_commits(&group.stats, &scope->targets[i]);
            if (filter.name && op->traits & OPS_FLUSHING)
                add_end_flush(&group.stats, &scope->targets[i]);
            if (filter.name && op->traits & OPS_SCENARIO)
                group.stats.errors += unclaimed_errors(stats);
        }
    }
    if (filter.name)
        group.sums.errors = (double)group.stats.errors;
    return group;
}

static void add_computed(struct metrics *metrics, const struct scope *scope, const char *prefix,
                         const struct metric_def *def, const struct metric_sums *sums)
{
    if (scope->has[def->need])
        metrics_add_under(metrics, prefix, def->name, def->compute(sums, def));
}

/* The operations that the names with one prefix cover. */
struct covered {
    const struct group *amounts, *primary;
    /* Scenarios and single requests are never pooled, or many fast reads would hide slow scenarios.
     * Where there are both, each latency is the higher of the two. */
    const struct group *timed[2];
    size_t timed_count;
};

static void add_latencies(struct metrics *metrics, const char *prefix,
                          const struct covered *covered, enum timing timing, enum timing late)
{
    struct latencies all[COUNT_OF(covered->timed)] = { 0 };
    struct metric_sums sums[COUNT_OF(covered->timed)];

    for (size_t i = 0; i < covered->timed_count; i++) {
        const struct op_stats *stats = &covered->timed[i]->stats;

        latencies_merge(&all[i], &stats->by[timing]);
        latencies_merge(&all[i], &stats->by[late]);
        sums[i] = (struct metric_sums){ .in_window = &stats->by[timing], .with_cut_off = &all[i] };
    }
    for (const struct metric_def *def = metric_defs; def->name; def++) {
        double highest = -INFINITY;

        for (size_t i = 0; def->traits & METRIC_LATENCY && i < covered->timed_count; i++) {
            double own = all[i].histogram ? def->compute(&sums[i], def) : NAN;

            highest = isnan(own) || own > highest ? own : highest;
        }
        metrics_add_under(metrics, prefix, def->name, highest);
    }
    for (size_t i = 0; i < covered->timed_count; i++)
        free(all[i].histogram);
}

/* Whether an operation has a metric that is no latency. */
static bool has_amount(const struct op_stats *op, const struct metric_def *def)
{
    if (def->traits & METRIC_OF_BYTES && op->traits & OPS_SCENARIO)
        return op->by[TIMING_SERVICE].tally.bytes > 0;
    /* What never ran has not shown that it runs without errors. */
    if (def->traits & METRIC_EVERY_RUN && op->traits & OPS_SCENARIO)
        return op->by[TIMING_SERVICE].tally.count > 0 || op->errors > 0;
    return metric_suits(def, op->traits);
}

/* `op` is NULL for the names without an operation in them. */
static void add_group(struct metrics *metrics, const struct scope *scope, const char *op,
                      const struct covered *covered)
{
    char *prefix = metrics_prefix(scope->name, op);

    for (const struct metric_def *def = metric_defs; def->name; def++)
        if (def->scope == SCOPE_OPERATION && !(def->traits & METRIC_LATENCY) &&
            (!op || has_amount(&covered->amounts->stats, def)))
            add_computed(metrics, scope, prefix, def,
                         &(def->covers == OPS_PRIMARY ? covered->primary : covered->amounts)->sums);
    if (scope->has[NEEDS_OPEN_LOOP]) {
        add_latencies(metrics, prefix, covered, TIMING_RESPONSE, TIMING_LATE_RESPONSE);
        text_append(&prefix, SERVICE);
    }
    add_latencies(metrics, prefix, covered, TIMING_SERVICE, TIMING_LATE_SERVICE);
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

static void add_operations(struct metrics *metrics, const struct scope *scope)
{
    struct io_stats listed = { 0 };

    /* Scripts may count on reads and writes, also where there are none. */
    for (enum operation op = 0; op < OP_COUNT; op++)
        if (operations[op].traits & OPS_TRANSFER)
            io_stats_op(&listed, &operations[op]);
    outcome_list_operations(&listed, scope->targets, scope->target_count);
    for (const struct op_stats *op = listed.ops; op < listed.ops + listed.count; op++) {
        struct group group = sum_group(scope, OP_NAMED(op->name));
        bool exists = op->traits & (OPS_TRANSFER | OPS_SCENARIO) || was_seen(&group.stats) ||
                      group.stats.errors > 0;

        group.stats.traits |= op->traits;
        if (exists && !is_shadowed(scope, op->name))
            add_group(metrics, scope, op->name, &(struct covered){ &group, &group, { &group }, 1 });
        op_stats_free(&group.stats);
    }
    io_stats_free(&listed);
}

/* The last piece of work may have been begun, and then outlasted the window. What failed was not
 * done either. */
static bool has_passes_undone(const struct outcome_target *target)
{
    return target->passes_left > 0 ||
           (target->passes_ns > 0 && io_stats_errors(&target->stats) > 0) ||
           (target->passes_ns > 0 &&
            io_stats_tally(&target->stats, OPS_PRIMARY, TIMING_LATE_SERVICE).count > 0);
}

static void sum_scope(struct scope *scope, const struct outcome *outcome)
{
    const struct evidence *evidence = outcome->evidence;
    double window_ns =
        (double)(scope->name ? outcome_window_ns(outcome, scope->targets) : outcome->window_ns);
    struct metric_sums *sums = &scope->sums;
    bool cut_short = outcome->end != END_COMPLETE;

    sums->seconds = window_ns / (double)NS_PER_S;
    scope->has[NEEDS_NOTHING] = true;
    for (size_t i = 0; i < scope->target_count; i++) {
        const struct outcome_target *target = &scope->targets[i];
        const struct outage *longest = outages_longest(target->outages);

        if (!target->times_outages)
            sums->outage_ns = NAN;
        else if (longest && (double)longest->length_ns > sums->outage_ns)
            sums->outage_ns = (double)longest->length_ns;
        scope->has[NEEDS_OPEN_LOOP] |= target->open_loop;
        scope->has[NEEDS_RATE] |= shortfall_applies(target);
        scope->has[NEEDS_PASSES] |= target->passes_ns > 0;
        scope->has[NEEDS_MOST] |= target->most_per_second > 0;
        sums->most_per_second += target->most_per_second;
        sums->passes_ns = fmax(sums->passes_ns, (double)target->passes_ns);
        cut_short |= has_passes_undone(target);
        sums->errors += (double)io_stats_errors(&target->stats);
        sums->depth += target->depth * (double)outcome->window_ns / window_ns;
        sums->backlog += (double)target->backlog;
        sums->outstanding += (double)outcome_outstanding(target).count;
        if (shortfall_applies(target))
            sums->shortfall += (double)shortfall_of(outcome, target);
    }
    if (cut_short)
        sums->passes_ns = NAN;
    sums->cpu_percent = sums->process_cpu_ns = NAN;
    sums->watts = outcome_watts(outcome);
    sums->shares_watts = outcome->power.is_shared;
    if (scope->name || !evidence)
        return;
    if (evidence->cpu_count > 0)
        sums->cpu_percent = evidence_mean_usage(evidence).usage;
    /* The counters are read just outside the window. */
    if (evidence->window_ns > 0)
        sums->process_cpu_ns =
            (double)evidence->process_cpu_ns * window_ns / (double)evidence->window_ns;
}

/* The reads and writes that are not steps of scenarios. Free its stats. */
static struct group sum_block_transfers(const struct scope *scope)
{
    struct group group = { 0 };

    for (size_t i = 0; i < scope->target_count; i++) {
        if (outcome_has_scenarios(&scope->targets[i]))
            continue;

        struct op_stats own = outcome_sum(&scope->targets[i], 1, OPS_WITH(OPS_TRANSFER));

        op_stats_merge(&group.stats, &own);
        op_stats_free(&own);
    }
    return group;
}

static void add_scope(struct metrics *metrics, const struct outcome *outcome, struct scope scope)
{
    sum_scope(&scope, outcome);

    struct group transfers = sum_group(&scope, OPS_WITH(OPS_TRANSFER));
    struct group primary = sum_group(&scope, OPS_WITH(OPS_PRIMARY));
    struct group scenarios = sum_group(&scope, OPS_WITH(OPS_SCENARIO));
    struct group blocks = { 0 };
    struct covered covered = { &transfers, &primary, { &transfers }, 1 };
    char *prefix = metrics_prefix(scope.name, NULL);

    if (scenarios.stats.traits) {
        blocks = sum_block_transfers(&scope);
        covered = (struct covered){
            &transfers, &primary, { &scenarios, &blocks }, was_seen(&blocks.stats) ? 2 : 1
        };
    }
    add_group(metrics, &scope, NULL, &covered);
    add_operations(metrics, &scope);
    for (const struct metric_def *def = metric_defs; def->name; def++)
        if (def->scope == SCOPE_TARGET || (def->scope == SCOPE_RUN && !scope.name))
            add_computed(metrics, &scope, prefix, def,
                         def->covers == OPS_PRIMARY ? &primary.sums : &transfers.sums);
    op_stats_free(&transfers.stats);
    op_stats_free(&primary.stats);
    op_stats_free(&scenarios.stats);
    op_stats_free(&blocks.stats);
    free(prefix);
}

static void add_scopes(struct metrics *metrics, const struct outcome *outcome, bool of_targets)
{
    if (outcome->window_ns == 0)
        return;

    const struct outcome_target *targets = outcome->targets;
    size_t count = outcome->target_count;
    struct end_shares *shares = memory_zeroed(count, sizeof *shares);

    for (size_t i = 0; i < count; i++)
        if (!targets[i].is_guest && targets[i].next_sharer > 0)
            share_end_of_queue(outcome, i, shares);
    for (size_t i = 0; i < count; i++)
        if (!shares[i].by_op)
            shares[i] = find_end_shares(outcome, &targets[i]);
    add_scope(metrics, outcome, (struct scope){ NULL, targets, shares, .target_count = count });
    for (size_t i = 0; i < count; i++) {
        if (of_targets)
            add_scope(
                metrics, outcome,
                (struct scope){ targets[i].name, &targets[i], &shares[i], .target_count = 1 });
        free(shares[i].by_op);
    }
    free(shares);
}

void metrics_from_outcome(struct metrics *metrics, const struct outcome *outcome)
{
    add_scopes(metrics, outcome, true);
}

void metrics_of_whole_run(struct metrics *metrics, const struct outcome *outcome)
{
    add_scopes(metrics, outcome, false);
}
