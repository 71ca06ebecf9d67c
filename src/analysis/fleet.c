#include "analysis/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"

#define SLOW_RATE_SHARE 0.75
#define SLOW_LATENCY_FACTOR 2.0
enum { FEWEST_IOS = 20, MOST_NAMED = 4 };

/* For what is measured on the machine, since the merged outcome has only rank 0's counters. */
static void merge_mean(struct run_summary *summary, const struct metric_def *def)
{
    double sum = 0, weights = 0;

    for (size_t i = 0; i < summary->rank_count; i++) {
        const struct metrics *own = &summary->ranks[i].metrics;
        double value = metrics_value(own, def->name);
        double weight = def->basis ? metrics_value(own, def->basis) : 1;

        if (!isnan(value)) {
            sum += value * weight;
            weights += weight;
        }
    }
    if (weights > 0)
        metrics_set(&summary->metrics, def->name, sum / weights);
}

/* One rank that froze at the end hardly shows in the series of all, but it does in its own. */
static void merge_losses(struct run_summary *summary, const struct metric *metric,
                         const char *basis)
{
    double lost = 0;

    for (size_t i = 0; i < summary->rank_count; i++) {
        const struct metrics *own = &summary->ranks[i].metrics;

        lost +=
            fmax(0, metrics_sibling(own, metric->name, basis) - metrics_value(own, metric->name));
    }
    if (lost > 0)
        metrics_set(&summary->metrics, metric->name,
                    fmin(metric->value,
                         fmax(0, metrics_sibling(&summary->metrics, metric->name, basis) - lost)));
}

static void merge_metrics(struct run_summary *summary, const struct outcome *merged)
{
    metrics_from_outcome(&summary->metrics, merged);
    for (const struct metric_def *def = metric_defs; def->name; def++)
        if (def->merge == MERGE_MEAN)
            merge_mean(summary, def);
    for (size_t i = 0; i < summary->metrics.count; i++) {
        const struct metric_def *def = metric_def_of(summary->metrics.items[i].name);

        if (def->merge == MERGE_LOSSES)
            merge_losses(summary, &summary->metrics.items[i], def->basis);
    }
}

static void set_start_skew(struct run_summary *summary)
{
    double first_ms = INFINITY;

    for (size_t i = 0; i < summary->rank_count; i++)
        if (summary->ranks[i].seconds > 0)
            first_ms = fmin(first_ms, summary->ranks[i].start_ms);
    for (size_t i = 0; i < summary->rank_count; i++) {
        struct summary_rank *rank = &summary->ranks[i];

        rank->start_ms = rank->seconds > 0 ? rank->start_ms - first_ms : 0;
        summary->start_skew_ms = fmax(summary->start_skew_ms, rank->start_ms);
    }
}

static bool is_same_check(const struct check *a, const struct check *b)
{
    return strcmp(a->id, b->id) == 0 &&
           strcmp(a->target ? a->target : "", b->target ? b->target : "") == 0;
}

/* Ranks list their checks in the same order, so the search starts where the match should be. */
static const struct check *find_check(const struct checks *checks, const struct check *like,
                                      size_t likely_at)
{
    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[(likely_at + i) % checks->count];

        if (is_same_check(check, like))
            return check;
    }
    return NULL;
}

static void add_worst(struct run_summary *summary, size_t first_rank, size_t at)
{
    const struct check *worst = &summary->ranks[first_rank].checks.items[at];
    size_t worst_rank = first_rank;
    size_t others = 0;

    for (size_t i = first_rank + 1; i < summary->rank_count; i++) {
        const struct check *check = find_check(&summary->ranks[i].checks, worst, at);

        others += check && check->status == worst->status;
        if (check && check->status > worst->status) {
            worst = check;
            worst_rank = i;
            others = 0;
        }
    }

    char *text = text_format("Rank %zu on %s", worst_rank, summary->ranks[worst_rank].host);
    if (others > 0)
        text_append(&text, ", like %zu more", others);
    text_append(&text, ": %s", worst->text);
    checks_add_finding(&summary->checks, worst->id, worst->target,
                       (struct finding){ worst->status, text });
}

static void add_worst_checks(struct run_summary *summary)
{
    for (size_t rank = 0; rank < summary->rank_count; rank++)
        for (size_t at = 0; at < summary->ranks[rank].checks.count; at++)
            if (!find_check(&summary->checks, &summary->ranks[rank].checks.items[at], at))
                add_worst(summary, rank, at);
}

static bool is_shared_out(const struct outcome *merged, const char *name)
{
    for (const struct outcome_target *target = merged->targets;
         target < merged->targets + merged->target_count; target++)
        if (name && strcmp(target->name, name) == 0)
            return target->open_loop && outcome_requests(target) > 0;
    return false;
}

/* A few Users, or a low Rate, are shared out so that some ranks have nothing to do. */
static void excuse_idle_ranks(struct run_summary *summary, const struct outcome *merged)
{
    for (size_t rank = 0; rank < summary->rank_count; rank++) {
        const struct checks *checks = &summary->ranks[rank].checks;

        for (struct check *check = checks->items; check < checks->items + checks->count; check++) {
            if (check->status != CHECK_INVALID || strcmp(check->id, "idle") != 0 ||
                !is_shared_out(merged, check->target))
                continue;
            check->status = CHECK_OK;
            free(check->text);
            check->text = text_copy("None of the target's I/O fell to this rank.");
        }
    }
}

/* The median over the ranks that have the metric; of two middle values the better, so that one of
 * two ranks can stand out. NAN unless two have it. */
static double typical(const struct run_summary *summary, const char *name, bool higher_is_better)
{
    double *values = memory_zeroed(summary->rank_count, sizeof *values);
    size_t count = 0;

    for (size_t i = 0; i < summary->rank_count; i++)
        if (metrics_find(&summary->ranks[i].metrics, name, &values[count]))
            count++;
    qsort(values, count, sizeof *values, compare_doubles);

    double median = count < 2 ? NAN : values[(count - !higher_is_better) / 2];
    free(values);
    return median;
}

/* Rate and Users are shared out, not always evenly, so then a rank's rate says nothing. */
static bool has_closed_loop(const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++)
        if (!outcome->targets[i].open_loop)
            return true;
    return false;
}

static bool has_scenarios(const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++)
        if (outcome_has_scenarios(&outcome->targets[i]))
            return true;
    return false;
}

/* What the metric `ops` is called. */
static const char *rate_noun(const struct outcome *outcome)
{
    unsigned traits = 0;

    for (size_t i = 0; i < outcome->target_count; i++) {
        const struct outcome_target *target = &outcome->targets[i];

        traits |= outcome_has_scenarios(target) ? OPS_SCENARIO : OPS_REQUEST;
        traits |= outcome_completed(target, OPS_TRIMMING).count ? OPS_TRIMMING : 0U;
    }
    return traits == OPS_SCENARIO ? "scenarios/s" : traits == OPS_REQUEST ? "IOPS" : "ops/s";
}

/* Adds the median rank's mean latency, if the metric `counted` shows enough samples for it. */
static void add_norm(struct metrics *norms, const struct run_summary *summary, const char *op,
                     const char *counted)
{
    char *prefix = metrics_prefix(NULL, op);
    char *ios = text_format("%s%s", prefix, counted), *mean = text_format("%smean", prefix);

    if (typical(summary, ios, true) >= FEWEST_IOS)
        metrics_add(norms, mean, typical(summary, mean, false));
    free(mean);
    free(ios);
    free(prefix);
}

/* The median rank's figures, of those that can show a straggler. Free them. */
static struct metrics find_norms(const struct run_summary *summary, const struct outcome *merged)
{
    struct metrics norms = { 0 };
    struct io_stats listed = { 0 };

    if (has_closed_loop(merged))
        metrics_add(&norms, "ops", typical(summary, "ops", true));
    add_norm(&norms, summary, NULL, has_scenarios(merged) ? "count" : "ios");
    outcome_list_operations(&listed, merged->targets, merged->target_count);
    /* A step that takes a microsecond may take two on a busy host. Its scenario is what counts. */
    for (size_t i = 0; i < listed.count; i++)
        if (!(listed.ops[i].traits & (OPS_TRANSFER | OPS_METADATA | OPS_COPYING)))
            add_norm(&norms, summary, listed.ops[i].name, "count");
    io_stats_free(&listed);
    return norms;
}

/* What makes the rank a straggler, or NULL. */
static char *describe_lag(const struct run_summary *summary, size_t id, const struct metrics *norms,
                          const char *rate)
{
    const struct summary_rank *rank = &summary->ranks[id];

    for (size_t i = 0; i < norms->count; i++) {
        const struct metric *norm = &norms->items[i];
        double own = metrics_value(&rank->metrics, norm->name);
        bool is_latency = metric_def_of(norm->name)->traits & METRIC_LATENCY;
        int op_length = strchr(norm->name, '.') ? (int)strcspn(norm->name, ".") : 0;

        if (!is_latency && own < SLOW_RATE_SHARE * norm->value)
            return text_format("Rank %zu on %s did %s %s, %.0f%% of the median rank's %s.", id,
                               rank->host, rate_text(own).text, rate, 100 * own / norm->value,
                               rate_text(norm->value).text);
        if (is_latency && own > SLOW_LATENCY_FACTOR * norm->value)
            return text_format(
                "Rank %zu on %s had a mean %.*s%slatency of %s, against the median rank's %s.", id,
                rank->host, op_length, norm->name, op_length ? " " : "",
                units_time(own * (double)NS_PER_MS).text,
                units_time(norm->value * (double)NS_PER_MS).text);
    }
    return NULL;
}

/* Marks the stragglers and describes them; NULL if there is none. */
static char *find_stragglers(struct run_summary *summary, const struct metrics *norms,
                             const char *rate)
{
    static const char remedy[] = " Check its path to the storage, and what else runs there.";
    char *text = NULL;
    size_t found = 0;

    for (size_t i = 0; i < summary->rank_count; i++) {
        struct summary_rank *rank = &summary->ranks[i];
        char *lag = describe_lag(summary, i, norms, rate);

        if (!lag)
            continue;
        if (found++ < MOST_NAMED)
            text_append(&text, "%s%s", text ? " " : "", lag);
        text_append(&lag, remedy);
        checks_add(&rank->checks, "straggler", CHECK_SUSPECT, NULL, lag);
        rank->straggler = true;
        free(lag);
    }
    if (found > MOST_NAMED)
        text_append(&text, " %zu more fell behind.", found - MOST_NAMED);
    if (found > 0)
        text_append(&text, found == 1
                               ? remedy
                               : " Check their paths to the storage, and what else runs there.");
    return text;
}

static struct finding check_stragglers(struct run_summary *summary, const struct outcome *merged,
                                       const struct metrics *norms)
{
    if (summary->rank_count < 2)
        return finding_of(CHECK_NOT_CHECKED, "There is only one rank.");
    if (summary->end != END_COMPLETE)
        return finding_of(CHECK_NOT_CHECKED,
                          "The run was cut short, so the ranks did not measure the same period.");
    if (!(typical(summary, "count", true) >= FEWEST_IOS))
        return finding_of(CHECK_NOT_CHECKED,
                          "The ranks did too few %s to be compared. Measure for longer.",
                          has_scenarios(merged) ? "scenarios" : "I/Os");
    if (norms->count == 0)
        return finding_of(
            CHECK_NOT_CHECKED,
            "At a set load the ranks can be compared only by latency. Add -L (MeasureLatency).");

    char *lags = find_stragglers(summary, norms, rate_noun(merged));
    return lags ? (struct finding){ CHECK_SUSPECT, lags }
                : finding_of(CHECK_OK, "No rank fell far behind the median rank.");
}

void fleet_conclude(struct run_summary *summary, const struct outcome *merged)
{
    summary->end = merged->end;
    summary->seconds = summary_seconds(merged->window_ns);
    if (merged->window_ns == 0)
        return;
    merge_metrics(summary, merged);
    set_start_skew(summary);
    excuse_idle_ranks(summary, merged);
    add_worst_checks(summary);

    struct metrics norms = find_norms(summary, merged);
    checks_add_finding(&summary->checks, "straggler", NULL,
                       check_stragglers(summary, merged, &norms));
    metrics_free(&norms);
}
