#include "live/rows.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

/* Higher ones would mostly repeat the maximum. */
#define HIGHEST_PERCENTILE UINT64_C(999000000)

const char *live_stage_name(enum stage stage)
{
    static const char *const names[] = { "warmup", "measure", "cooldown" };

    return names[stage];
}

bool live_is_service(const char *name)
{
    return text_starts_with(name, "service.") || strstr(name, ".service.");
}

/* The extremes of an interval are known only from its bins. The longest latency is taken at the
 * upper edge of its bin, so that it is never too low. */
static struct latencies latencies_since(const struct latencies *now, const struct latencies *before)
{
    struct latencies change = { tally_since(&now->tally, &before->tally), NULL };
    size_t lowest = HISTOGRAM_BINS, highest = 0;

    if (change.tally.count == 0 || !now->histogram)
        return change;
    change.histogram = memory_zeroed(1, sizeof *change.histogram);
    for (size_t bin = histogram_bin(now->tally.min_ns); bin <= histogram_bin(now->tally.max_ns);
         bin++) {
        change.histogram->counts[bin] = counter_change(
            before->histogram ? before->histogram->counts[bin] : 0, now->histogram->counts[bin]);
        if (change.histogram->counts[bin] > 0) {
            lowest = min_u64(lowest, bin);
            highest = bin;
        }
    }
    if (lowest == HISTOGRAM_BINS)
        return change;
    change.tally.max_ns = min_u64(histogram_bin_top_ns(highest), now->tally.max_ns);
    change.tally.min_ns =
        min_u64(max_u64(histogram_bin_ns(lowest), now->tally.min_ns), change.tally.max_ns);
    return change;
}

/* What has completed since, without what is in flight. Free it. */
static struct io_stats stats_since(const struct io_stats *now, struct io_stats *before)
{
    struct io_stats change = { 0 };

    for (const struct op_stats *op = now->ops; op < now->ops + now->count; op++) {
        const struct op_desc desc = { op->name, op->traits };
        const struct op_stats *earlier = io_stats_op(before, &desc);
        struct op_stats *own = io_stats_op(&change, &desc);

        own->errors = counter_change(earlier->errors, op->errors);
        for (enum timing timing = 0; timing < TIMING_LATE_SERVICE; timing++)
            own->by[timing] = latencies_since(&op->by[timing], &earlier->by[timing]);
    }
    return change;
}

static bool has_news(const struct io_stats *change)
{
    for (size_t i = 0; i < change->count; i++)
        if (change->ops[i].errors > 0 || change->ops[i].by[TIMING_SERVICE].tally.count > 0)
            return true;
    return false;
}

static void add_late(struct io_stats *change, const struct io_stats *now)
{
    for (const struct op_stats *op = now->ops; op < now->ops + now->count; op++)
        for (enum timing late = TIMING_LATE_SERVICE; late < TIMING_COUNT; late++)
            latencies_merge(
                &io_stats_op(change, &(struct op_desc){ op->name, op->traits })->by[late],
                &op->by[late]);
}

/* Whether the latencies with this prefix say anything. A request that has only just been issued
 * would pass for a fast one, so those in flight stand alone only once they outlast the interval. */
static bool is_timed(const struct metrics *all, const char *max_name, double length_ms)
{
    size_t length = strlen(max_name) - strlen(live_is_service(max_name) ? "service.max" : "max");
    char *count_name = text_format("%.*scount", (int)length, max_name);
    double completed = metrics_value(all, count_name);

    free(count_name);
    return completed > 0 || metrics_value(all, max_name) >= length_ms;
}

/* With too few samples for a percentile a result has none. By rank it is then the maximum. */
static void keep_latencies(struct metrics *kept, const struct metrics *all, const char *max_name)
{
    char *prefix = text_format("%.*s", (int)(strlen(max_name) - strlen("max")), max_name);

    for (const struct metric_def *def = metric_defs; def->name; def++) {
        if (!(def->traits & METRIC_LATENCY) || def->percentile > HIGHEST_PERCENTILE)
            continue;

        double value = metrics_sibling(all, max_name, def->name);

        metrics_add_under(kept, prefix, def->name,
                          isnan(value) ? metrics_value(all, max_name) : value);
    }
    free(prefix);
}

/* Of the rest, these mean something for an interval. */
static bool is_kept(const struct metric_def *def, uint64_t length_ns)
{
    bool is_rate = def->quantity == QUANTITY_IOPS || def->quantity == QUANTITY_MIBPS;

    return (def->scope == SCOPE_OPERATION || strcmp(def->name, "outstanding") == 0) &&
           !(def->traits & METRIC_LATENCY) && def->merge == MERGE_OUTCOMES &&
           (length_ns > 0 || !is_rate);
}

static void compute_metrics(struct live_row *row, struct outcome_target *interval)
{
    const struct outcome outcome = { .window_ns = max_u64(row->length_ns, 1),
                                     .targets = interval,
                                     .target_count = 1 };
    double length_ms = (double)row->length_ns / (double)NS_PER_MS;
    double oldest_ms = (double)outcome_outstanding(interval).max_ns / (double)NS_PER_MS;
    struct metrics all = { 0 };

    metrics_of_whole_run(&all, &outcome);
    for (const struct metric *metric = all.items; metric < all.items + all.count; metric++) {
        const struct metric_def *def = metric_def_of(metric->name);

        if (is_kept(def, row->length_ns))
            metrics_add(&row->metrics, metric->name, metric->value);
        else if (strcmp(def->name, "max") == 0 && is_timed(&all, metric->name, length_ms))
            keep_latencies(&row->metrics, &all, metric->name);
    }
    metrics_free(&all);
    metrics_add(&row->metrics, LIVE_OLDEST, oldest_ms);

    /* A snapshot knows the requests in flight, but not their scenarios, which are at least as old.
     */
    double max_ms = metrics_value(&row->metrics, "max");

    if (outcome_has_scenarios(interval) && oldest_ms > (isnan(max_ms) ? length_ms : max_ms))
        metrics_set(&row->metrics, "max", oldest_ms);
}

/* With `is_over`, the target's own time has ended, so it has a row only while a request is stuck.
 */
static void take_target(struct live_rows *rows, struct live_row row, struct live_total *total,
                        const struct outcome_target *now, bool is_over)
{
    struct outcome_target interval = { .name = "", /* which hides no operation */
                                       .stats = stats_since(&now->stats, &total->stats),
                                       .open_loop = now->open_loop };

    row.length_ns = counter_change(total->length_ns, now->active_ns);
    /* What the result counts must be in some row, even if it comes to light after the time is up.
     */
    if (row.length_ns > 0 || (row.stage == STAGE_MEASURE && has_news(&interval.stats))) {
        total->length_ns += row.length_ns;
        io_stats_merge(&total->stats, &interval.stats);
        add_late(&interval.stats, &now->stats);
        if (!is_over || outcome_outstanding(now).count > 0) {
            compute_metrics(&row, &interval);
            *ARRAY_APPEND(rows->items, rows->count) = row;
        }
    }
    io_stats_free(&interval.stats);
}

static void open_account(struct live_account *account, const struct outcome *window)
{
    account->target_count = window->target_count;
    account->targets = memory_zeroed(window->target_count, sizeof *account->targets);
    for (size_t i = 0; i < window->target_count; i++) {
        account->targets[i].name = text_copy(window->targets[i].name);
        account->targets[i].path = text_copy(window->targets[i].path);
    }
}

/* A stage has ended as long ago as those after it have lasted. */
static uint64_t end_of(const struct snapshot *snapshot, enum stage stage)
{
    uint64_t wall_ns = snapshot->wall_ns;

    for (enum stage later = stage + 1; later < STAGE_COUNT; later++)
        wall_ns -= snapshot->stages[later].window_ns;
    return wall_ns;
}

struct live_rows live_rows_take(struct live_account *account, const struct snapshot *snapshot)
{
    struct live_rows rows = { 0 };

    if (!account->targets && snapshot->stages[STAGE_MEASURE].target_count > 0)
        open_account(account, &snapshot->stages[STAGE_MEASURE]);
    /* The moment that the last requests take to come back is no cool-down. */
    account->has_cooled |= !snapshot->is_last && snapshot->stages[STAGE_COOLDOWN].window_ns > 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        const struct outcome *outcome = &snapshot->stages[stage];
        bool is_due = stage <= snapshot->stage && outcome->window_ns > 0 &&
                      (stage != STAGE_COOLDOWN || account->has_cooled);

        for (size_t i = 0; i < min_u64(outcome->target_count, account->target_count); i++) {
            bool is_over =
                stage == STAGE_COOLDOWN && outcome->targets[i].active_ns > outcome->window_ns;
            struct live_target *target = &account->targets[i];
            struct live_row row = { end_of(snapshot, stage), .stage = stage, i, target->name,
                                    target->path };

            if (is_due || is_over)
                take_target(&rows, row, &target->stages[stage], &outcome->targets[i], is_over);
        }
    }
    for (size_t i = 0; snapshot->silent_ranks > 0 && i < rows.count; i++)
        metrics_add(&rows.items[i].metrics, LIVE_SILENT_RANKS, snapshot->silent_ranks);
    return rows;
}

void live_rows_free(struct live_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        metrics_free(&rows->items[i].metrics);
    free(rows->items);
}

void live_account_free(struct live_account *account)
{
    for (size_t i = 0; i < account->target_count; i++) {
        free(account->targets[i].name);
        free(account->targets[i].path);
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
            io_stats_free(&account->targets[i].stages[stage].stats);
    }
    free(account->targets);
    *account = (struct live_account){ 0 };
}
