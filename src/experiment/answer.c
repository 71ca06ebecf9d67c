#include "experiment/answer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "experiment/bottleneck.h"
#include "experiment/comparison.h"
#include "experiment/efficiency.h"
#include "experiment/phrase.h"
#include "experiment/ranking.h"
#include "experiment/reference.h"
#include "experiment/schedule.h"

enum { CURVES_NAMED = 4 };

struct answer {
    const struct experiment *experiment;
    size_t lead;
    size_t latency;
    bool below_headline; /* leave out what that says */
    char *text;
};

#define say(answer, ...) text_append(&(answer)->text, __VA_ARGS__)

/* Appends a phrase and frees it. */
static void say_owned(struct answer *answer, const char *before, char *phrase)
{
    say(answer, "%s%s", before, phrase);
    free(phrase);
}

static void say_point(struct answer *answer, const char *before, const struct point *point,
                      enum phrase_part part)
{
    say_owned(answer, before, phrase_point(answer->experiment, point, part));
}

static const char *metric_of(const struct answer *answer, size_t column)
{
    return answer->experiment->columns.names[column];
}

/* "65,100 IOPS ±10%" */
static void say_lead(struct answer *answer, const char *before, const struct point *point)
{
    size_t column = answer->lead;
    struct estimate mean = samples_mean(&point->samples, column);

    if (mean.count == 0) {
        say(answer, "%sno %s", before, metric_of(answer, column));
        return;
    }
    say_owned(answer, before, phrase_figure(answer->experiment, metric_of(answer, column), &mean));
    if (*phrase_margin(&mean).text)
        say(answer, " %s", phrase_margin(&mean).text);
}

static void say_latency(struct answer *answer, const struct point *point, size_t column)
{
    struct estimate latency = samples_mean(&point->samples, column);

    if (latency.count)
        say(answer, ", %s %s%s", phrase_column(answer->experiment, column).text,
            phrase_amount(answer->experiment, metric_of(answer, column), &latency).text,
            phrase_unit(metric_of(answer, column)));
}

/* "65,100 IOPS ±10%, p99 0.31 ms". Work that the plain latencies leave out has its own beside them,
 * or a rate would seem to come at less latency than it did. */
static void say_figures(struct answer *answer, const char *before, const struct point *point)
{
    const struct experiment *experiment = answer->experiment;
    struct metric_name shown = experiment_name(experiment, metric_of(answer, answer->latency));
    size_t seconds = experiment_column(experiment, "seconds");
    struct estimate mibps = samples_mean(&point->samples, COLUMN_MIBPS);

    say_lead(answer, before, point);
    if (answer->lead == seconds && mibps.value > 0)
        say_owned(answer, ", ", phrase_figure(experiment, "mibps", &mibps));
    say_latency(answer, point, answer->latency);
    if (experiment->scenario_count > 0 && answer->lead != seconds &&
        experiment_point_has(experiment, point, seconds)) {
        struct estimate time = samples_mean(&point->samples, seconds);

        say(answer, ", in %s s", phrase_amount(experiment, "seconds", &time).text);
    }
    for (enum operation op = 0; op < OP_COUNT; op++)
        if (op_is_other_work(operations[op].traits) &&
            strcmp(shown.operation, operations[op].name) != 0)
            say_latency(answer, point, phrase_op_latency_column(answer->experiment, op));
}

/* "IOPS -3.1% (-4.2% to -2%)", or for a large ratio "16.2 times the IOPS (15 to 17.5)" */
static void say_ratio(struct answer *answer, const char *before, size_t column,
                      const struct estimate *ratio)
{
    struct phrase_text noun = phrase_metric(answer->experiment, metric_of(answer, column));
    struct units_text (*show)(double) = ratio->value >= 2 ? phrase_number : phrase_change;

    if (ratio->value >= 2)
        say(answer, "%s%s times the %s", before, phrase_mean(ratio).text, noun.text);
    else
        say(answer, "%s%s %s", before, noun.text,
            phrase_judged_gap(answer->experiment, metric_of(answer, column), ratio).text);
    say(answer, "%s", phrase_interval(ratio, show).text);
}

static bool is_clear(const struct estimate *ratio)
{
    return estimate_has_interval(ratio) && (ratio->low > 1 || ratio->high < 1);
}

/* ": IOPS -3.1% (...), p99 +4% (...)" and whether that is more than noise. */
static void say_difference(struct answer *answer, const struct point *point)
{
    struct estimate lead = reference_ratio(answer->experiment, point, answer->lead);
    struct estimate latency = reference_ratio(answer->experiment, point, answer->latency);

    say_ratio(answer, ": ", answer->lead, &lead);
    if (latency.count)
        say_ratio(answer, ", ", answer->latency, &latency);
    if (!estimate_has_interval(&lead) && answer->experiment->kind != KIND_REPEAT)
        say(answer, ", from a single run");
    else if (!is_clear(&lead) && !is_clear(&latency))
        say(answer, ", which may be noise");
    say(answer, ".");
}

static bool is_valid(const struct samples *samples)
{
    return samples && samples->runs > 0 && samples->trust != CHECK_INVALID;
}

static size_t valid_points(const struct experiment *experiment)
{
    size_t count = 0;

    for (size_t i = 0; i < experiment->point_count; i++)
        count += is_valid(&experiment->points[i].samples);
    return count;
}

const struct point *answer_most_changed(const struct experiment *experiment)
{
    size_t lead = phrase_lead_column(experiment);
    const struct point *most = NULL;
    double largest = -1;

    for (size_t i = 0; i < experiment->point_count; i++) {
        const struct point *point = &experiment->points[i];
        const struct samples *reference = reference_samples(experiment, point);
        struct estimate ratio = reference_ratio(experiment, point, lead);
        double size = ratio.value > 0 ? fabs(log(ratio.value)) : HUGE_VAL;

        if (ratio.count && size > largest && is_valid(&point->samples) && is_valid(reference) &&
            samples_mean(reference, lead).value > 0) {
            largest = size;
            most = point;
        }
    }
    return most;
}

static void say_repeat(struct answer *answer)
{
    const struct point *point = answer->experiment->points;

    say_figures(answer, is_valid(&point->samples) ? "" : "Invalid: ", point);
    if (point->samples.runs == 1)
        say(answer, ", from a single run.");
    else
        say(answer, ", the mean of %zu runs.", point->samples.runs);
}

static void say_best(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    const struct point *best = experiment->points;
    bool is_time = answer->lead == experiment_column(experiment, "seconds");
    double highest = -INFINITY;

    for (size_t i = 0; i < experiment->point_count; i++) {
        struct estimate mean = samples_mean(&experiment->points[i].samples, answer->lead);
        double score = is_time ? -mean.value : mean.value;

        if (mean.count && score > highest && is_valid(&experiment->points[i].samples)) {
            highest = score;
            best = &experiment->points[i];
        }
    }
    if (valid_points(experiment) < experiment->point_count &&
        experiment->runs >= experiment->point_count)
        say(answer, "Of the valid points, %s", is_time ? "quickest" : "highest");
    else
        say(answer, "%s", is_time ? "Quickest" : "Highest");
    say_point(answer, " with ", best, PHRASE_WHOLE);
    say_figures(answer, ": ", best);
    say(answer, ".");
}

static void say_comparison(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    const struct point *point = experiment->baseline.path ? NULL : answer_most_changed(experiment);

    if (experiment->point_count > 2 || !point)
        say_best(answer);
    if (!point)
        return;
    say_point(answer, experiment->point_count > 2 ? " The largest difference is " : "With ", point,
              PHRASE_WHOLE);
    say_point(answer, " against ", experiment->points, PHRASE_WHOLE);
    say_difference(answer, point);
}

static void say_load(struct answer *answer, const char *before, size_t curve, size_t place)
{
    const struct experiment *experiment = answer->experiment;

    say_owned(
        answer, before,
        phrase_value(experiment, experiment_point_at(experiment, curve, place), experiment->along));
}

/* "queue depth 16 (could be 8 or 32)" */
static void say_knee(struct answer *answer, const char *before, size_t curve,
                     const struct knee *knee)
{
    size_t first = knee->lightest + (knee->lightest == knee->at);
    size_t last = knee->heaviest - (knee->heaviest == knee->at && knee->at > 0);
    size_t others = knee->heaviest - knee->lightest;

    say_point(answer, before, experiment_point_at(answer->experiment, curve, knee->at),
              PHRASE_ALONG);
    if (others == 0 || knee->rising)
        return;
    say_load(answer, " (could be ", curve, others > 2 ? knee->lightest : first);
    if (others > 1)
        say_load(answer, others > 2 ? " to " : " or ", curve, others > 2 ? knee->heaviest : last);
    say(answer, ")");
}

/* What the load beyond the knee buys: at the best point, or at the last if the knee is the best. */
static void say_beyond(struct answer *answer, const struct knee *knee)
{
    const struct experiment *experiment = answer->experiment;
    size_t place = knee->best > knee->at ? knee->best : experiment_curve_length(experiment) - 1;
    const struct samples *at = &experiment_point_at(experiment, 0, knee->at)->samples;
    const struct samples *beyond = &experiment_point_at(experiment, 0, place)->samples;
    struct estimate rate = samples_ratio(beyond, at, answer->lead, false);
    struct estimate latency = samples_ratio(beyond, at, answer->latency, false);
    const struct vary_spec *load = &experiment->spec.varies[experiment->along];
    bool by_depth = load->key_count == 1 && strcmp(load->keys->element, "RequestCount") == 0;

    if (rate.count == 0 || !is_valid(beyond))
        return;
    say(answer, " %s adds %s %s", by_depth ? "Deeper" : "More load",
        rate.value >= 1.0005 ? phrase_gap(&rate).text + 1 : "no",
        phrase_metric(answer->experiment, metric_of(answer, answer->lead)).text);
    /* In a mix the queue may grow behind either kind of work, so the larger factor is given. */
    for (enum operation op = 0; op < OP_COUNT; op++) {
        if (answer->lead != COLUMN_OPS || !op_is_other_work(operations[op].traits))
            continue;

        struct estimate own =
            samples_ratio(beyond, at, phrase_op_latency_column(experiment, op), false);

        if (own.count && (!latency.count || own.value > latency.value))
            latency = own;
    }
    if (latency.count && round(latency.value * 10) == 10)
        say(answer, ", at the same latency");
    else if (latency.count)
        say(answer, " for %s times the latency",
            phrase_number(round(latency.value * 10) / 10).text);
    say(answer, ".");
}

static void say_curve(struct answer *answer, const struct knee *knee)
{
    say_knee(answer, knee->rising ? "No knee: still rising at " : "Knee at ", 0, knee);
    say_figures(answer, ": ", experiment_point_at(answer->experiment, 0, knee->at));
    say(answer, knee->rising && !answer->below_headline ? ". Go further to find it." : ".");
    if (!knee->rising)
        say_beyond(answer, knee);
}

static void say_curves(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    size_t rising = 0;
    struct knee knee;

    for (size_t curve = 0; curve < experiment->curve_count; curve++) {
        if (!experiment_knee(experiment, curve, &knee))
            continue;
        rising += knee.rising;
        if (experiment->curve_count > CURVES_NAMED)
            continue;

        const struct point *point = experiment_point_at(experiment, curve, knee.at);

        say_point(answer, curve ? "; with " : "With ", point, PHRASE_ACROSS);
        say_knee(answer, knee.rising ? ", still rising at " : ", knee at ", curve, &knee);
        say_lead(answer, ": ", point);
    }
    if (experiment->curve_count > CURVES_NAMED) {
        say_best(answer);
        say(answer, " The table marks a knee on %zu of the %zu curves",
            experiment->curve_count - rising, experiment->curve_count);
    }
    if (rising && !answer->below_headline)
        say(answer, ". Go further where %s still rise",
            phrase_metric(answer->experiment, metric_of(answer, answer->lead)).text);
    say(answer, ".");
}

/* The two ends of the curve, of the loads that did any work. */
static void say_shares(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    const struct point *lightest = NULL, *heaviest = NULL;

    for (size_t place = 0; place < experiment_curve_length(experiment); place++) {
        const struct point *point = experiment_point_at(experiment, 0, place);

        if (is_valid(&point->samples) && !point->samples.idle) {
            lightest = lightest ? lightest : point;
            heaviest = point;
        }
    }
    say(answer, "Each load is a share of the most that the time span can do.");
    if (!heaviest)
        return;
    say_point(answer, " At ", lightest, PHRASE_WHOLE);
    say_figures(answer, ": ", lightest);
    if (heaviest != lightest) {
        say_point(answer, "; at ", heaviest, PHRASE_WHOLE);
        say_figures(answer, ": ", heaviest);
    }
    say(answer, ".");
}

static void say_sweep(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    struct knee knee;

    if (experiment_sweeps_shares(experiment)) {
        say_shares(answer);
        return;
    }
    for (size_t curve = 0; curve < experiment->curve_count; curve++) {
        if (!experiment_knee(experiment, curve, &knee)) {
            if (experiment->runs < experiment->point_count)
                say(answer, "No knee yet: not every load has been measured.");
            else
                say(answer, "No knee: a curve has fewer than two valid loads that completed %s.",
                    experiment->only_scenarios ? "scenarios" : "I/O");
            return;
        }
    }
    if (experiment->curve_count == 1)
        say_curve(answer, &knee);
    else
        say_curves(answer);
}

static void say_open_search(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    const struct search *search = &experiment->search;
    struct point bound = { .value = search->ceiling };

    say_point(answer, "No answer yet: the search stopped early, at no more than ", &bound,
              PHRASE_WHOLE);
    if (search->passed_count) {
        bound.value = search->passed[search->passed_count - 1];
        say_owned(answer, ", and ", phrase_value(experiment, &bound, 0));
        say(answer, " has passed once");
    }
    say(answer, ".");
}

static void say_search(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    const struct point *end = experiment_search_end(experiment);
    struct bottleneck bottleneck = bottleneck_find(experiment);

    if (!end) {
        say_open_search(answer);
    } else if (experiment->search.stage == SEARCH_NONE) {
        say_point(answer, "Nothing passed, not even ", end, PHRASE_WHOLE);
        say_figures(answer, ": ", end);
        if (verdict_falls_behind(experiment, &end->samples) && !bottleneck.text)
            say(answer, ", with %s of the I/O left waiting",
                phrase_percent(verdict_share_behind(experiment, &end->samples)).text);
        say(answer, answer->below_headline ? "." : ". Start lower.");
    } else if (!verdict_has_capacity(experiment)) {
        say_point(answer, "No capacity can be told: the search ended at ", end, PHRASE_WHOLE);
        say(answer, is_valid(&end->samples) ? ", where the runs do not show that the limits hold."
                                            : ", on invalid runs.");
    } else {
        bool at_top = end->value == experiment->search.to;

        say_point(answer,
                  at_top || bottleneck.is_clients ? "Capacity at or above " : "Capacity at ", end,
                  PHRASE_WHOLE);
        say_figures(answer, ": ", end);
        say(answer, ", confirmed by %zu run%s%s.%s", end->samples.runs,
            phrase_plural(end->samples.runs),
            experiment->steering_count < experiment->spec.requirement_count
                ? " under the limits that the search had"
                : "",
            at_top && !answer->below_headline ? " That is the top of the range: search further."
                                              : "");
    }
    if (bottleneck.text)
        say_owned(answer, "", bottleneck.text);
    say_owned(
        answer, " The range searched was ",
        phrase_value(experiment, &(struct point){ .value = experiment->spec.varies->from }, 0));
    say_owned(answer, " to ",
              phrase_value(experiment, &(struct point){ .value = experiment->spec.varies->to }, 0));
    say(answer, ".");
}

/* The first limit on the change of a figure that all the targets make together, or NULL. */
static const struct require_spec *limit_on_total(const struct experiment *experiment)
{
    const struct experiment_spec *spec = &experiment->spec;

    for (size_t i = 0; i < spec->requirement_count; i++) {
        const struct require_spec *requirement = &spec->requirements[i];

        if (requirement->kind == REQUIRE_WORSE_BY &&
            experiment_without_target(experiment, requirement->metric) == requirement->metric &&
            metric_def_of(requirement->metric)->scope != SCOPE_RUN)
            return requirement;
    }
    return NULL;
}

/* Four disks at half speed have twice the IOPS of one. */
static void say_unlike_baseline(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    const struct require_spec *total = limit_on_total(experiment);

    for (size_t place = 0; place < experiment->point_count; place++) {
        const struct point *point = &experiment->points[experiment->order[place]];
        const struct samples *reference = reference_samples(experiment, point);
        size_t ours = point->samples.target_count;
        size_t theirs = reference ? reference->target_count : 0;

        if (ours == 0 || theirs == 0 || ours == theirs)
            continue;
        say(answer, " That sets the total of %s target%s against the baseline's %s",
            units_count(ours).text, phrase_plural(ours), units_count(theirs).text);
        if (total)
            say(answer, ", and so does the limit on %s; to judge each target, require '*.%s'",
                phrase_metric(answer->experiment, total->metric).text, total->text);
        say(answer, ".");
        return;
    }
}

static void say_baseline(struct answer *answer)
{
    const struct point *point = answer_most_changed(answer->experiment);

    if (valid_points(answer->experiment) == 0)
        return;
    if (!point) {
        say(answer, " The baseline has nothing to compare with.");
        return;
    }
    say(answer, " Against the baseline");
    if (answer->experiment->kind == KIND_SWEEP || answer->experiment->kind == KIND_COMPARISON)
        say_point(answer, ", it differs most with ", point, PHRASE_WHOLE);
    say_difference(answer, point);
    if (answer->experiment->baseline.other_scenarios)
        say(answer,
            " The baseline ran other scenarios or file sets, so that is not like for like.");
    say_unlike_baseline(answer);
}

static const char *const figure_kinds[] = { [FIGURE_MEAN] = "",
                                            [FIGURE_AT_END] = " at the end of the window",
                                            [FIGURE_WORST_RUN] = " in the worst run" };

char *answer_doubt(const struct experiment *experiment, const struct judgement *judgement)
{
    static const char *const reasons[] = {
        [DOUBT_NONE] = "",
        [DOUBT_STRADDLES] = "it is too close to the limit for more rounds to decide",
        [DOUBT_NOT_RUN] = "it was not measured",
        [DOUBT_NO_METRIC] =
            "not every run has this metric, which takes that kind of I/O and enough of it",
        [DOUBT_NO_TARGET] = "no target that was measured has such a name",
        [DOUBT_NO_REFERENCE] = "there is nothing to compare with",
        [DOUBT_NO_NAMESAKE] = "what it is compared with has no target that corresponds to it",
        [DOUBT_TARGET_MISSING] = "",
        [DOUBT_REFERENCE_LACKS_METRIC] = "what it is compared with lacks this metric",
        [DOUBT_REFERENCE_IS_ZERO] = "it is compared with zero",
        [DOUBT_SINGLE_RUN] = "a single run has no interval, so add --repeat",
        [DOUBT_INVALID_RUN] = "it rests on an invalid run",
        [DOUBT_INVALID_REFERENCE] = "it is compared with an invalid run",
        [DOUBT_OTHER_SCENARIOS] = "the baseline's work was not the same",
        [DOUBT_NO_POWER] =
            "not every run has a figure for power from one source; see --power-meter",
        [DOUBT_OTHER_POWER] = "what it is compared with had its power from another source",
        [DOUBT_INCOMPLETE_MIX] =
            "a scenario or one of its steps never completed in the window, so run for longer",
        [DOUBT_IDLE] = "a target completed no I/O in the window, or none of one kind",
        [DOUBT_OVERLOADED] =
            "the storage did not keep up with the Rate, so latency grows with the duration",
        [DOUBT_BACKLOG] =
            "the I/Os still waiting at the end would take longer than that, so run for longer",
        [DOUBT_RETRIED] = "the storage failed in a run, which was then made again",
        [DOUBT_CUT_OFF] =
            "slow requests were still out at the end, and release 1.0 did not time those",
        [DOUBT_NOT_DURABLE] =
            "nothing is durable on a target, so the figure leaves out what a flush costs",
        [DOUBT_RATE_FELL] = "the rate fell during the run",
        [DOUBT_OPEN_OUTAGE] = "an outage was not over when the run ended",
        [DOUBT_UNLIMITED_ERRORS] = "requests failed, and no limit on errors or outage allows that",
        [DOUBT_FAILED_REQUESTS] =
            "the figure leaves out the requests that failed, so set a Rate, which times their wait",
        [DOUBT_ONE_RUN_FAR_OFF] = "one run missed the limit by more than a factor of two",
    };
    static const char *const reasons_of_scenarios[COUNT_OF(reasons)] = {
        [DOUBT_NO_METRIC] =
            "not every run has this metric, which takes enough of that scenario or operation",
        [DOUBT_IDLE] = "a target completed no scenario in the window, or none of one kind",
        [DOUBT_BACKLOG] =
            "the scenarios still waiting at the end would take longer than that, so run for longer",
    };
    size_t rounds = verdict_rounds_needed(judgement);

    if (rounds > 0)
        return text_format("about %zu rounds would decide it%s", rounds,
                           judgement->against_baseline && comparison_baseline_runs(experiment) > 1
                               ? ", in the baseline too"
                               : "");
    if (judgement->doubt == DOUBT_TARGET_MISSING)
        return text_format("the baseline also has %s (%s), which did not run",
                           judgement->missing->path, judgement->missing->name);
    if (judgement->doubt == DOUBT_NO_REFERENCE && !experiment->baseline.path)
        return text_copy("there is nothing to compare with yet, but this result's XML can be the "
                         "--baseline of the next");
    if (experiment->only_scenarios && reasons_of_scenarios[judgement->doubt])
        return text_copy(reasons_of_scenarios[judgement->doubt]);
    return text_copy(reasons[judgement->doubt]);
}

char *answer_judged_figure(const struct experiment *experiment,
                           const struct require_spec *requirement,
                           const struct judgement *judgement)
{
    const char *metric = requirement->metric;
    const struct estimate *figure = &judgement->figure;

    if (requirement->kind == REQUIRE_WORSE_BY)
        return text_format("%s worse%s", phrase_judged_gap(experiment, metric, figure).text + 1,
                           figure_kinds[judgement->kind]);
    return text_format("%s%s%s", phrase_amount(experiment, metric, figure).text,
                       phrase_unit(metric), figure_kinds[judgement->kind]);
}

/* Without a reference, no target is more in doubt than the others. */
static bool is_about_one_of_many(const struct point *point, const struct judgement *judgement)
{
    return judgement->target && point->samples.target_count > 1 &&
           judgement->doubt != DOUBT_NO_REFERENCE;
}

/* The first point that counts where a requirement has this verdict. */
static struct culprit culprit_of(const struct experiment *experiment,
                                 const struct require_spec *requirement, enum verdict verdict)
{
    for (size_t place = 0; place < experiment->point_count; place++) {
        const struct point *point = &experiment->points[experiment->order[place]];
        struct judgement judgement = verdict_judge(experiment, point, requirement);

        if (experiment_point_counts(experiment, point) && judgement.verdict == verdict)
            return (struct culprit){ point, requirement, judgement };
    }
    return (struct culprit){ 0 };
}

struct culprit answer_culprit(const struct experiment *experiment, enum verdict verdict)
{
    struct culprit culprit = { 0 };

    for (size_t i = 0; i < experiment->spec.requirement_count && !culprit.point; i++)
        culprit = culprit_of(experiment, &experiment->spec.requirements[i], verdict);
    return culprit;
}

static void say_culprit(struct answer *answer, const struct culprit *culprit)
{
    const struct experiment *experiment = answer->experiment;
    const struct require_spec *requirement = culprit->requirement;
    const struct judgement *judgement = &culprit->judgement;
    bool failed = judgement->verdict == VERDICT_FAIL;

    say_owned(answer, failed ? " Failed: " : " Inconclusive: ",
              phrase_requirement(experiment, requirement));
    if (experiment->kind == KIND_SWEEP || experiment->kind == KIND_COMPARISON)
        say_point(answer, ", with ", culprit->point, PHRASE_WHOLE);
    if (!failed && is_about_one_of_many(culprit->point, judgement))
        say(answer, ", for %s", phrase_target(culprit->point, judgement->target));
    if (judgement->kind != FIGURE_MEAN)
        say(answer, ",%s", figure_kinds[judgement->kind]);
    if (judgement->kind != FIGURE_MEAN && requirement->kind != REQUIRE_WORSE_BY)
        say(answer, " (%s%s)",
            phrase_amount(experiment, requirement->metric, &judgement->figure).text,
            phrase_unit(requirement->metric));
    if (!failed)
        say_owned(answer, "; ", answer_doubt(experiment, judgement));
    say(answer, ".");
}

/* Names every requirement that failed, or else the first that is in doubt. Returns how many. */
static size_t say_culprits(struct answer *answer, enum verdict verdict)
{
    const struct experiment *experiment = answer->experiment;
    /* The headline of a search that found nothing names no limit. */
    bool skips_first =
        answer->below_headline && (verdict != VERDICT_FAIL || experiment->kind != KIND_SEARCH ||
                                   verdict_has_capacity(experiment));
    size_t count = 0;

    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        struct culprit culprit = culprit_of(experiment, &experiment->spec.requirements[i], verdict);

        if (!culprit.point)
            continue;
        if (count++ > 0 || !skips_first)
            say_culprit(answer, &culprit);
        if (verdict != VERDICT_FAIL)
            break;
    }
    return count;
}

static bool repeats_earlier(const struct experiment_spec *spec, size_t index)
{
    const struct require_spec *own = &spec->requirements[index];

    for (const struct require_spec *other = spec->requirements; other < own; other++)
        if (other->kind == own->kind && other->limit == own->limit &&
            strcmp(other->metric, own->metric) == 0)
            return true;
    return false;
}

char *answer_limits(const struct experiment *experiment)
{
    struct answer answer = { .experiment = experiment };

    for (size_t i = 0; i < experiment->spec.requirement_count; i++)
        if (!repeats_earlier(&experiment->spec, i))
            say_owned(&answer, i ? ", " : "",
                      phrase_requirement(experiment, &experiment->spec.requirements[i]));
    return answer.text;
}

static void say_verdict(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    enum verdict verdict = verdict_of_experiment(experiment);

    if (verdict > VERDICT_PASS) {
        if (say_culprits(answer, verdict) == 0 && verdict == VERDICT_INCONCLUSIVE &&
            !answer->below_headline)
            say(answer, " Inconclusive: not every run was completed.");
    } else if (verdict == VERDICT_PASS &&
               (!answer->below_headline ||
                experiment->spec.requirement_count > ANSWER_LIMITS_IN_HEADLINE)) {
        say_owned(answer, " Passed: ", answer_limits(experiment));
        say(answer, ".");
    }
}

/* "41% of the baseline's IOPS", "p99 7.2 ms" */
static void say_judged_figure(struct answer *answer, const struct standing *standing)
{
    const struct judgement *judgement = &standing->judgement;
    const char *metric =
        experiment_without_target(answer->experiment, standing->requirement->metric);
    const char *whose = judgement->against_baseline ? "the baseline's" : "the first point's";
    double value = judgement->figure.value;

    if (standing->requirement->kind != REQUIRE_WORSE_BY)
        say_owned(answer, "", phrase_figure(answer->experiment, metric, &judgement->figure));
    else if (value >= 2)
        say(answer, "%s times %s %s", phrase_mean(&judgement->figure).text, whose,
            phrase_metric(answer->experiment, metric).text);
    else
        say(answer, "%s of %s %s", phrase_percent(value).text, whose,
            phrase_metric(answer->experiment, metric).text);
    say(answer, "%s", figure_kinds[judgement->kind]);
}

/* "13 of 16 disks pass; /dev/sdk has 41% of the baseline's IOPS" */
static void say_tally(struct answer *answer, const struct point *point,
                      const struct ranking *ranking)
{
    const struct experiment *experiment = answer->experiment;
    const struct standing *worst = ranking->standings;
    const char *name = phrase_target(point, worst->target);
    bool all_pass = ranking->passed == ranking->judged;

    say(answer, "%s of %s %s %s", units_count(ranking->passed).text,
        units_count(ranking->judged).text, phrase_targets(experiment, ranking->judged).text,
        ranking->passed == 1 ? "passes" : "pass");
    if (all_pass && verdict_of_experiment(experiment) != VERDICT_PASS)
        say(answer, " taken singly");
    if (worst->judgement.figure.count == 0) {
        say(answer, "; %s cannot be judged.", name);
        return;
    }
    if (worst->judgement.verdict == VERDICT_INCONCLUSIVE)
        say(answer, "; %s is in doubt, with ", name);
    else
        say(answer, all_pass ? "; the worst, %s, has " : "; %s has ", name);
    say_judged_figure(answer, worst);
    say(answer, ".");
}

/* "the slowest of 16 disks is /dev/sdk: 410 IOPS, p99 9 ms" */
static void say_slowest(struct answer *answer, const struct point *point,
                        const struct standing *slowest)
{
    const struct experiment *experiment = answer->experiment;
    const size_t columns[] = { answer->lead, answer->latency };
    size_t count = point->samples.target_count;
    const char *before = ": ";

    say(answer, " slowest of %s %s is %s", units_count(count).text,
        phrase_targets(experiment, count).text, phrase_target(point, slowest->target));
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct estimate mean = samples_mean(&slowest->target->samples, columns[i]);

        if (mean.count == 0)
            continue;
        say_owned(answer, before,
                  phrase_figure(answer->experiment, experiment->columns.of_targets[columns[i]].name,
                                &mean));
        before = ", ";
    }
    say(answer, ".");
}

/* Of the points that count and have several targets, the one with the worst; or NULL. */
static const struct point *point_of_worst(const struct experiment *experiment)
{
    const struct point *found = NULL;
    struct standing worst = { 0 };

    for (size_t place = 0; place < experiment->point_count; place++) {
        const struct point *point = &experiment->points[experiment->order[place]];

        if (point->samples.target_count < 2 || !experiment_point_counts(experiment, point))
            continue;

        struct ranking ranking = ranking_make(experiment, point);

        if (!found || standing_compare(ranking.standings, &worst) < 0) {
            found = point;
            worst = *ranking.standings;
        }
        ranking_free(&ranking);
    }
    return found;
}

static bool limits_each(const struct experiment_spec *spec)
{
    for (size_t i = 0; i < spec->requirement_count; i++)
        if (spec->requirements[i].each)
            return true;
    return false;
}

static void say_worst_target(struct answer *answer)
{
    const struct experiment *experiment = answer->experiment;
    const struct point *point = point_of_worst(experiment);
    bool has_points = experiment->kind == KIND_SWEEP || experiment->kind == KIND_COMPARISON;

    if (!point)
        return;

    struct ranking ranking = ranking_make(experiment, point);

    if (has_points)
        say_point(answer, " With ", point, PHRASE_WHOLE);
    say(answer, has_points ? ", " : " ");
    /* A limit that names one target has said which it is, and needs no tally. */
    if (limits_each(&experiment->spec) && ranking.judged > 0 &&
        ranking.standings->judgement.doubt != DOUBT_NO_REFERENCE) {
        say_tally(answer, point, &ranking);
    } else {
        say(answer, has_points ? "the" : "The");
        say_slowest(answer, point, ranking_slowest(&ranking));
    }
    ranking_free(&ranking);
}

static struct answer answer_begin(const struct experiment *experiment)
{
    return (struct answer){ .experiment = experiment,
                            .lead = phrase_lead_column(experiment),
                            .latency = phrase_latency_column(experiment),
                            .text = text_copy("") };
}

char *answer_of_repeats(const struct experiment *experiment)
{
    struct answer answer = answer_begin(experiment);

    say_repeat(&answer);
    return answer.text;
}

/* Whether the headline is answer_of_repeats. */
static bool leads_with_repeats(const struct experiment *experiment)
{
    return experiment->kind == KIND_REPEAT && verdict_of_experiment(experiment) == VERDICT_NONE &&
           verdict_is_complete(experiment) && valid_points(experiment) > 0 &&
           !(experiment->baseline.path && answer_most_changed(experiment));
}

static char *compose(const struct experiment *experiment, bool below_headline)
{
    static void (*const say_finding[])(struct answer *) = {
        [KIND_REPEAT] = say_repeat,
        [KIND_SWEEP] = say_sweep,
        [KIND_COMPARISON] = say_comparison,
        [KIND_SEARCH] = say_search,
    };

    if (experiment->runs == 0)
        return text_copy(below_headline ? "" : "No answer: no run was completed.");

    struct answer answer = answer_begin(experiment);

    answer.below_headline = below_headline;
    if (valid_points(experiment) == 0 && experiment->kind != KIND_REPEAT)
        text_append(&answer.text, "No answer: every point rests on an invalid run.");
    else if (!below_headline || !leads_with_repeats(experiment))
        say_finding[experiment->kind](&answer);
    if (experiment->baseline.path)
        say_baseline(&answer);
    say_verdict(&answer);
    say_worst_target(&answer);
    if (*answer.text == ' ')
        memmove(answer.text, answer.text + 1, strlen(answer.text));
    return answer.text;
}

char *answer_sentence(const struct experiment *experiment)
{
    return compose(experiment, false);
}

char *answer_detail(const struct experiment *experiment)
{
    return compose(experiment, true);
}

char *remark_on_trust(const struct experiment *experiment)
{
    const struct point *end = experiment_search_end(experiment);
    size_t runs = end ? end->samples.runs : experiment->runs;
    enum check_status trust = verdict_trust(experiment);
    struct raised_checks raised = verdict_raised_checks(experiment);
    char *text = text_format("Trust: %s", check_status_name(trust));

    for (size_t i = 0; i < raised.count; i++) {
        text_append(&text, "%s%s", i ? ", " : " (", raised.items[i].id);
        if (runs > 1)
            text_append(&text, " in %zu", raised.items[i].runs);
    }
    if (raised.count && runs > 1)
        text_append(&text, " of %zu runs)", runs);
    else if (raised.count)
        text_append(&text, ")");
    else if (trust == CHECK_NOT_CHECKED && runs)
        text_append(&text, " (nothing shows whether the I/O reached storage)");
    text_append(&text, ".");
    raised_checks_free(&raised);
    return text;
}

char *remark_on_judgement(const struct experiment *experiment,
                          const struct require_spec *requirement, const struct judgement *judgement,
                          const char *whose)
{
    const struct estimate *figure = &judgement->figure;
    bool compares = requirement->kind == REQUIRE_WORSE_BY;
    struct units_text (*show)(double) = compares ? phrase_change : phrase_number;
    const char *unit = compares ? "" : phrase_unit(requirement->metric);
    char *limit = phrase_requirement(experiment, requirement);
    char *text = text_format("Required %s", limit);

    if (figure->count)
        text_append(
            &text, "; measured %s%s",
            (compares ? phrase_judged_gap : phrase_amount)(experiment, requirement->metric, figure)
                .text,
            unit);
    text_append(&text, "%s%s", phrase_interval(figure, show).text, figure_kinds[judgement->kind]);
    if (whose)
        text_append(&text, figure->count ? " on %s" : "; no figure for %s", whose);
    if (judgement->verdict == VERDICT_INCONCLUSIVE) {
        char *doubt = answer_doubt(experiment, judgement);

        text_append(&text, "; %s", doubt);
        free(doubt);
    }
    text_append(&text, ".");
    free(limit);
    return text;
}

static size_t points_with_baseline_runs(const struct experiment *experiment, size_t runs)
{
    size_t count = 0;

    for (size_t i = 0; i < experiment->point_count; i++) {
        const struct point *point = &experiment->points[i];
        const struct samples *reference = reference_samples(experiment, point);

        count +=
            experiment_point_counts(experiment, point) && (reference ? reference->runs : 0) == runs;
    }
    return count;
}

static bool baseline_drifted(const struct experiment *experiment)
{
    for (size_t i = 0; experiment->baseline.path && i < experiment->point_count; i++) {
        const struct samples *reference = reference_samples(experiment, &experiment->points[i]);

        if (reference && samples_raised(reference, "drift"))
            return true;
    }
    return false;
}

size_t remark_caveats(const struct experiment *experiment, char *caveats[REMARK_CAVEAT_KINDS])
{
    size_t left = schedule_runs_left(experiment);
    size_t left_out = experiment->runs_left_out;
    size_t unmatched = experiment->baseline.path ? points_with_baseline_runs(experiment, 0) : 0;
    size_t count = 0;

    if (left)
        caveats[count++] = text_format("Unfinished: %zu of %s%zu runs are done.", experiment->runs,
                                       experiment->spec.precision > 0    ? "up to "
                                       : experiment->kind == KIND_SEARCH ? "about "
                                                                         : "",
                                       experiment->runs + left);
    if (left_out)
        caveats[count++] = text_format("These figures leave out %zu run%s that ended early.",
                                       left_out, phrase_plural(left_out));
    if (experiment->search.setbacks > SEARCH_SMALL_STEPS)
        caveats[count++] =
            text_format("%u higher answers were not confirmed, so this one is coarse "
                        "and may be low. Longer runs or more rounds would sharpen it.",
                        experiment->search.setbacks);
    if (unmatched)
        caveats[count++] = text_format("The baseline has no run with the settings of %zu point%s.",
                                       unmatched, phrase_plural(unmatched));
    if (experiment->baseline.path && points_with_baseline_runs(experiment, 1))
        caveats[count++] = text_copy("The baseline's single run counts as a fixed value, so the "
                                     "intervals leave out its own noise.");
    if (baseline_drifted(experiment))
        caveats[count++] = text_copy("The baseline's rate changed or stalled within a run (drift), "
                                     "so it may be too easy to meet.");
    caveats[count] = efficiency_remark(experiment);
    return count + (caveats[count] != NULL);
}
