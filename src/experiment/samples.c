#include "experiment/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/arith.h"
#include "base/memory.h"

#define MANY_UNISSUED_SHARE 0.01
#define ENDLESS_MS 1e15 /* finite, so that intervals can be worked out */

static struct raised_check *note_raised(struct raised_checks *raised, const char *id,
                                        enum check_status status, const char *text)
{
    struct raised_check *check = NULL;

    for (size_t i = 0; i < raised->count; i++)
        if (strcmp(raised->items[i].id, id) == 0)
            check = &raised->items[i];
    if (!check) {
        check = ARRAY_APPEND(raised->items, raised->count);
        check->id = text_copy(id);
    }
    if (status > check->status) {
        free(check->text);
        check->text = text_copy(text ? text : "");
        check->status = status;
    }
    return check;
}

void raised_checks_merge(struct raised_checks *into, const struct raised_checks *from)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct raised_check *check = &from->items[i];

        note_raised(into, check->id, check->status, check->text)->runs += check->runs;
    }
}

void raised_checks_free(struct raised_checks *raised)
{
    for (size_t i = 0; i < raised->count; i++) {
        free(raised->items[i].id);
        free(raised->items[i].text);
    }
    free(raised->items);
    *raised = (struct raised_checks){ 0 };
}

/* A check that is raised for several targets still counts as one run. */
static void add_raised(struct raised_checks *raised, const struct checks *checks, bool of_target)
{
    struct raised_checks of_run = { 0 };

    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];

        if (check->status >= CHECK_SUSPECT && (!of_target || check->target))
            note_raised(&of_run, check->id, check->status, of_target ? "" : check->text)->runs = 1;
    }
    raised_checks_merge(raised, &of_run);
    raised_checks_free(&of_run);
}

static bool is_backlog(const struct metric *metric)
{
    const char *dot = strrchr(metric->name, '.');

    return strcmp(dot ? dot + 1 : metric->name, "backlog") == 0;
}

/* Release 1.0 stored neither `outstanding` nor `shortfall`, and Windows DiskSpd has no Summary. */
static bool counts_outstanding(const struct run_summary *summary)
{
    return !isnan(metrics_value(&summary->metrics, "outstanding"));
}

static bool replays(const struct run_summary *summary)
{
    for (size_t i = 0; i < summary->checks.count; i++)
        if (strcmp(summary->checks.items[i].id, "replay") == 0)
            return true;
    return false;
}

static void note_backlogs(struct samples *samples, const struct run_summary *summary)
{
    double backlog_share = 0;
    double shortfall_share = 0;

    for (size_t i = 0; i < summary->metrics.count; i++) {
        const struct metric *metric = &summary->metrics.items[i];

        if (!is_backlog(metric))
            continue;
        samples->open_loop = true;

        double done = fmax(0, metrics_sibling(&summary->metrics, metric->name, "count"));
        double behind = counts_outstanding(summary)
                            ? metrics_sibling(&summary->metrics, metric->name, "shortfall")
                            : metric->value;

        if (metric->value > 0)
            backlog_share = fmax(backlog_share, metric->value / (metric->value + done));
        if (!(behind > 0))
            continue;
        shortfall_share = fmax(shortfall_share, behind / (behind + done));
        /* Random arrivals leave about so long a queue even where the storage keeps up. A replay
         * leaves nothing to chance. */
        samples->overloaded |= (behind > sqrt(behind + done) || replays(summary)) &&
                               checks_raised(&summary->checks, "rate");
    }
    samples->backlog_shares += backlog_share;
    samples->shortfall_shares += shortfall_share;
}

/* Release 1.0 counted the requests that the window cut off in `depth` alone. They show there if
 * they spent longer at the storage than a full queue of the slowest counted request would, or than
 * a fifth of all the counted ones did. */
static bool hides_slow_requests(const struct run_summary *summary)
{
    double depth = 0, counted_ms = 0, slowest_ms = 0, requests = 0;

    if (counts_outstanding(summary) || !metrics_find(&summary->metrics, "depth", &depth))
        return false;
    /* The last round is for the reads and writes, which the bare names cover. */
    for (int op = 0; op <= BLOCK_OP_COUNT; op++) {
        if (op < BLOCK_OP_COUNT &&
            (operations[op].traits & (OPS_REQUEST | OPS_TRANSFER)) != OPS_REQUEST)
            continue;

        const struct metrics *metrics = &summary->metrics;
        char *name =
            op < BLOCK_OP_COUNT ? text_format("%s.ios", operations[op].name) : text_copy("ios");
        double ios = fmax(0, metrics_value(metrics, name));

        requests += ios;
        counted_ms += ios > 0 ? ios * metrics_sibling(metrics, name, "service.mean") : 0;
        slowest_ms = fmax(slowest_ms, metrics_sibling(metrics, name, "service.max"));
        free(name);
    }

    double window_ms = summary->seconds * 1000;
    double rounding_ms = 0.001 * window_ms + 1e-6 * requests;
    double uncounted_ms = depth * window_ms - counted_ms - rounding_ms;

    return uncounted_ms > (depth + 3 * sqrt(depth) + 3) * slowest_ms ||
           uncounted_ms > fmax(counted_ms / 5, 3 * slowest_ms);
}

static bool has_idle_target(const struct run_summary *summary)
{
    /* A result of Windows DiskSpd or of release 1.0 lacks the check. */
    return metrics_value(&summary->metrics, "count") == 0 ||
           checks_raised(&summary->checks, "idle");
}

/* What has a count but no `ios` is a scenario, or an operation that only scenarios issue. */
static bool has_incomplete_mix(const struct metrics *metrics)
{
    const struct metric_def *count = metric_def_of("count");

    for (const struct metric *each = metrics->items; each < metrics->items + metrics->count; each++)
        if (each->value == 0 && metric_def_of(each->name) == count &&
            isnan(metrics_sibling(metrics, each->name, "ios")))
            return true;
    return false;
}

static bool is_not_durable(const struct run_summary *summary)
{
    /* Release 1.0 lacks the check, but names the file system. */
    return checks_raised(&summary->checks, "durability") ||
           (summary->file_count == 0 && summary->storage &&
            strncmp(summary->storage, "tmpfs", strlen("tmpfs")) == 0);
}

/* What is left of a rate at the end of the window, as a share of at most 1; NAN if unknown. */
static double lasting_share(const struct run_summary *summary, const char *name,
                            const struct metric_def *at_end)
{
    /* The bytes of a scenario go with its own rate, since it has no I/Os. */
    if (isnan(metrics_sibling(&summary->metrics, name, at_end->basis)))
        at_end = metric_def_of("sustained_ops");

    double sustained = metrics_sibling(&summary->metrics, name, at_end->name);
    double mean = metrics_sibling(&summary->metrics, name, at_end->basis);
    const struct check *drift = checks_raised(&summary->checks, "drift");

    /* Release 1.0 stored no such metric, and said only in words that a rate fell. */
    if (isnan(sustained))
        return drift && strstr(drift->text, " fell ") ? NAN : 1;
    return sustained < mean ? sustained / mean : 1;
}

/* An I/O that was never issued has only a least latency, which the length of the run bounds. Where
 * there are many, the last of them would wait this long at the rate that was measured. */
static double drain_ms(const struct run_summary *summary, const char *target)
{
    const struct metrics *metrics = &summary->metrics;
    double longest_ms = 0;

    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = &metrics->items[i];
        size_t length = strcspn(metric->name, ".");

        /* The backlog of the whole run is a target's own only if there is no other. */
        if (!is_backlog(metric) || (!metric->name[length] && summary->target_count != 1) ||
            (*target && (strlen(target) != length || strncmp(metric->name, target, length) != 0)))
            continue;

        double done = metrics_sibling(metrics, metric->name, "count");
        double queue =
            metric->value + fmax(0, metrics_sibling(metrics, metric->name, "outstanding"));

        if (done > 0 && metric->value > MANY_UNISSUED_SHARE * (metric->value + done))
            longest_ms = fmax(longest_ms, queue / done * summary->seconds * 1000);
    }
    return longest_ms;
}

/* Under Rate or Users, what fails stays due, and its wait is in the response times. */
static bool loses_requests(const struct run_summary *summary)
{
    bool loses = metrics_value(&summary->metrics, "errors") > 0;

    if (!loses || summary->target_count < 2)
        return loses && isnan(metrics_value(&summary->metrics, "backlog"));
    loses = false;
    for (size_t i = 0; i < summary->target_count; i++) {
        char *name = text_format("%s.errors", summary->targets[i].name);

        loses |= metrics_value(&summary->metrics, name) > 0 &&
                 isnan(metrics_sibling(&summary->metrics, name, "backlog"));
        free(name);
    }
    return loses;
}

/* A latency of all requests, the failed ones being the slowest. A percentile then lies higher among
 * those that succeeded, and the next one that the run has stands in for it. */
static double with_failures(const struct metrics *metrics, const char *name,
                            const struct metric_name *parsed, double value)
{
    /* A scenario fails with any of its steps. */
    double errors = metrics_sibling(metrics, name, "errors");
    double count =
        fmin(metrics_sibling(metrics, name, "count"), metrics_sibling(metrics, name, "ios"));
    double parts = (double)parsed->def->percentile * (count + errors) / count;

    if (errors == 0)
        return value;
    if (!(parts > 0 && parts <= (double)PERCENTILE_WHOLE))
        return ENDLESS_MS;
    for (const struct metric_def *def = parsed->def; def->percentile > 0; def++)
        if ((double)def->percentile >= parts && !isnan(metrics_sibling(metrics, name, def->name)))
            return metrics_sibling(metrics, name, def->name);
    return metrics_sibling(metrics, name, "max");
}

static double cautious_value(const struct run_summary *summary, const char *name,
                             const char *target, bool queues, double value)
{
    struct metric_name parsed;

    if (!metric_name_parse(name, &parsed))
        return value;
    if (parsed.def->at_end)
        return value * lasting_share(summary, name, metric_def_of(parsed.def->at_end));
    if (!(parsed.def->traits & METRIC_LATENCY))
        return value;
    if (isnan(value))
        value = metrics_sibling(&summary->metrics, name, "max");
    if (!isnan(value) && !(parsed.def->traits & METRIC_BEST_CASE) && !parsed.service &&
        loses_requests(summary))
        value = with_failures(&summary->metrics, name, &parsed, value);
    if (isnan(value) || parsed.service || parsed.def->traits & METRIC_BEST_CASE || !queues ||
        !counts_outstanding(summary))
        return value;
    return fmax(value, drain_ms(summary, target));
}

static void add_row(struct samples *samples, const struct columns *columns,
                    const struct run_summary *summary, bool of_target)
{
    /* A result of Windows DiskSpd has no checks. */
    enum check_status trust =
        summary->checks.count ? checks_trust(&summary->checks) : CHECK_NOT_CHECKED;
    size_t row_bytes = columns->count * sizeof(double);
    size_t first = samples->runs * columns->count;

    if (!samples->power_sources)
        samples->power_sources = summary->power_sources;
    samples->columns = columns->count;
    samples->values = memory_grow(samples->values, samples->runs, row_bytes);
    samples->cautious = memory_grow(samples->cautious, samples->runs++, row_bytes);
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = of_target ? columns->of_targets[i].name : columns->names[i];
        double *value = &samples->values[first + i];

        if (!metrics_find(&summary->metrics, name, value) || *value < 0 ||
            (summary->power_sources != samples->power_sources && metric_is_of_power(name)))
            *value = NAN;
        samples->cautious[first + i] =
            cautious_value(summary, name, of_target ? "" : columns->of_targets[i].target,
                           columns->of_targets[i].queues, *value);
    }
    note_backlogs(samples, summary);
    samples->predates_outstanding |= !counts_outstanding(summary);
    samples->cut_off |= hides_slow_requests(summary);
    samples->lost_requests |= loses_requests(summary);
    samples->idle |= has_idle_target(summary);
    samples->incomplete_mix |= has_incomplete_mix(&summary->metrics);
    samples->not_durable |= is_not_durable(summary);
    if (trust > samples->trust)
        samples->trust = trust;
    add_raised(&samples->raised, &summary->checks, of_target);
}

struct target_samples *samples_target(const struct samples *samples, const char *name,
                                      size_t likely)
{
    for (size_t i = 0; i < samples->target_count; i++) {
        struct target_samples *target = &samples->targets[(likely + i) % samples->target_count];

        if (strcmp(target->name, name) == 0)
            return target;
    }
    return NULL;
}

/* A target that a run does not list, as in a damaged result, lacks every metric of that run. */
static void fill_missing_runs(struct target_samples *target, const struct columns *columns,
                              size_t runs)
{
    while (target->samples.runs < runs)
        add_row(&target->samples, columns, &(struct run_summary){ 0 }, true);
}

static struct target_samples *add_target(struct samples *samples,
                                         const struct summary_target *listed)
{
    struct target_samples *target = ARRAY_APPEND(samples->targets, samples->target_count);

    target->name = text_copy(listed->name);
    target->path = text_copy(listed->path);
    target->path_hash = XXH3_64bits(target->path, strlen(target->path));
    return target;
}

/* A batch of very many runs mostly has one target, whose rows need not be kept twice. A limit on
 * each target needs them apart, since its column of the whole is made from theirs. */
static bool lend_rows(struct samples *samples, const struct columns *columns,
                      const struct run_summary *summary)
{
    struct target_samples *lone = samples->targets;
    bool lends = summary->target_count == 1 &&
                 (lone ? lone->borrows && strcmp(lone->name, summary->targets->name) == 0
                       : samples->runs == 1);

    for (size_t i = 0; i < columns->count; i++)
        lends = lends && !columns->of_targets[i].pattern;
    if (lends) {
        lone = lone ? lone : add_target(samples, summary->targets);
        lone->borrows = true;
        lone->samples = *samples;
        lone->samples.raised = (struct raised_checks){ 0 };
        lone->samples.targets = NULL;
        lone->samples.target_count = 0;
    } else if (lone && lone->borrows) {
        lone->borrows = false;
        lone->samples = (struct samples){ 0 };
    }
    return lends;
}

static void add_to_targets(struct samples *samples, const struct columns *columns,
                           const struct run_summary *summary)
{
    struct run_summary *parts = summary_split(summary);

    for (size_t i = 0; i < summary->target_count; i++) {
        const struct summary_target *listed = &summary->targets[i];
        struct target_samples *target = samples_target(samples, listed->name, i);

        if (!target)
            target = add_target(samples, listed);
        fill_missing_runs(target, columns, samples->runs - 1);
        if (target->samples.runs < samples->runs)
            add_row(&target->samples, columns, &parts[i], true);
    }
    for (size_t i = 0; i < samples->target_count; i++)
        fill_missing_runs(&samples->targets[i], columns, samples->runs);
    summary_free_parts(parts, summary->target_count);
}

/* A target that lacks the metric is the worst, so that the others never stand in for it. */
static void take_worst_target(struct samples *samples, const struct target_column *of_targets,
                              size_t column)
{
    const struct samples *worst = NULL;
    double worst_sum = 0;

    for (size_t i = 0; i < samples->target_count && !isnan(worst_sum); i++) {
        const struct samples *own = &samples->targets[i].samples;
        double sum = 0;

        if (!metric_pattern_matches(of_targets->pattern, samples->targets[i].name))
            continue;
        for (size_t run = 0; run < own->runs; run++)
            sum += samples_value(own, run, column);
        if (!worst || isnan(sum) ||
            (of_targets->highest_is_worst ? sum > worst_sum : sum < worst_sum)) {
            worst = own;
            worst_sum = sum;
        }
    }
    for (size_t run = 0; worst && run < samples->runs; run++) {
        size_t at = run * samples->columns + column;

        samples->values[at] = worst->values[at];
        samples->cautious[at] = worst->cautious[at];
    }
}

void samples_add(struct samples *samples, const struct columns *columns,
                 const struct run_summary *summary)
{
    add_row(samples, columns, summary, false);
    if (!lend_rows(samples, columns, summary))
        add_to_targets(samples, columns, summary);
    for (size_t i = 0; i < columns->count; i++)
        if (columns->of_targets[i].pattern)
            take_worst_target(samples, &columns->of_targets[i], i);
}

void samples_widen(struct samples *samples, double confidence)
{
    samples->confidence = fmax(samples->confidence, confidence);
    for (size_t i = 0; i < samples->target_count; i++)
        samples->targets[i].samples.confidence = samples->confidence;
}

static double confidence_of(const struct samples *samples)
{
    return fmax(INTERVAL_CONFIDENCE, samples->confidence);
}

static void free_rows(struct samples *samples)
{
    free(samples->values);
    free(samples->cautious);
    raised_checks_free(&samples->raised);
}

void samples_free(struct samples *samples)
{
    for (size_t i = 0; i < samples->target_count; i++) {
        free(samples->targets[i].name);
        free(samples->targets[i].path);
        if (!samples->targets[i].borrows)
            free_rows(&samples->targets[i].samples);
    }
    free(samples->targets);
    free_rows(samples);
    *samples = (struct samples){ 0 };
}

bool samples_raised(const struct samples *samples, const char *id)
{
    for (size_t i = 0; i < samples->raised.count; i++)
        if (strcmp(samples->raised.items[i].id, id) == 0)
            return true;
    return false;
}

double samples_value(const struct samples *samples, size_t run, size_t column)
{
    return samples->values[run * samples->columns + column];
}

/* NULL unless there are runs and all of them have the metric. */
static double *copy_column(const struct samples *samples, size_t column)
{
    if (samples->runs == 0)
        return NULL;

    double *values = memory_zeroed(samples->runs, sizeof *values);

    for (size_t run = 0; run < samples->runs; run++) {
        values[run] = samples_value(samples, run, column);
        if (isnan(values[run])) {
            free(values);
            return NULL;
        }
    }
    return values;
}

struct estimate samples_mean(const struct samples *samples, size_t column)
{
    double *values = copy_column(samples, column);
    struct estimate mean =
        interval_of_mean(values, values ? samples->runs : 0, confidence_of(samples));

    free(values);
    return mean;
}

double samples_extreme(const struct samples *samples, size_t column, bool highest)
{
    double extreme = NAN;

    for (size_t run = 0; run < samples->runs; run++)
        extreme = (highest ? fmax : fmin)(extreme, samples_value(samples, run, column));
    return extreme;
}

struct samples samples_cautious(const struct samples *samples)
{
    struct samples view = *samples;

    view.values = samples->cautious;
    return view;
}

struct estimate samples_ratio(const struct samples *samples, const struct samples *reference,
                              size_t column, bool paired)
{
    /* A baseline that stopped early may have done so because its runs happened to agree. */
    if (!paired && reference->confidence > INTERVAL_CONFIDENCE) {
        struct estimate mean = samples_mean(samples, column);
        struct estimate reference_mean = samples_mean(reference, column);

        return interval_of_ratio_of_means(&mean, &reference_mean);
    }

    double *ours = copy_column(samples, column);
    double *theirs = copy_column(reference, column);
    double confidence = confidence_of(samples);
    struct estimate ratio = { 0 };

    if (ours && theirs && paired)
        ratio = interval_of_paired_ratio(ours, theirs, min_u64(samples->runs, reference->runs),
                                         confidence);
    else if (ours && theirs)
        ratio = interval_of_ratio(ours, samples->runs, theirs, reference->runs, confidence);
    free(ours);
    free(theirs);
    return ratio;
}
