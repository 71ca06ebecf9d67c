#include "experiment/headline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "experiment/answer.h"
#include "experiment/bottleneck.h"
#include "experiment/efficiency.h"
#include "experiment/phrase.h"
#include "experiment/ranking.h"
#include "experiment/reference.h"
#include "experiment/verdict.h"
#include "profile/points.h"

enum { CURVES_ADVISED = 3 };

/* Wide enough for random arrivals in a short run. */
#define SAME_RATE_SHARE 0.2

#define REPEAT_ADVICE "run again with --repeat 5"

struct draft {
    const struct experiment *experiment;
    size_t lead;
    struct headline made;
    char **phrases; /* freed at the end, so that they can be arguments of printf */
    size_t phrase_count;
};

#define conclude(draft, ...) text_append(&(draft)->made.sentence, __VA_ARGS__)
#define advise(draft, ...) text_append(&(draft)->made.advice, __VA_ARGS__)

static const char *keep(struct draft *draft, char *phrase)
{
    *ARRAY_APPEND(draft->phrases, draft->phrase_count) = phrase;
    return phrase;
}

static const char *part_of(struct draft *draft, const struct point *point, enum phrase_part part)
{
    return keep(draft, phrase_point(draft->experiment, point, part));
}

static const char *name_of(struct draft *draft, const struct point *point)
{
    return part_of(draft, point, PHRASE_WHOLE);
}

/* "65,000 IOPS" */
static const char *figure_of(struct draft *draft, const struct point *point)
{
    struct estimate mean = samples_mean(&point->samples, draft->lead);

    return keep(draft, phrase_figure(draft->experiment,
                                     draft->experiment->columns.names[draft->lead], &mean));
}

static bool leads_with_time(const struct draft *draft)
{
    return draft->lead == COLUMN_MEAN ||
           draft->lead == experiment_column(draft->experiment, "seconds");
}

/* Higher is better; NAN for a point that is invalid or lacks the figure. */
static double score_of(const struct draft *draft, const struct point *point)
{
    struct estimate mean = samples_mean(&point->samples, draft->lead);

    if (mean.count == 0 || point->samples.trust == CHECK_INVALID)
        return NAN;
    return leads_with_time(draft) ? -mean.value : mean.value;
}

/* The best point but for `other`, or with a `sign` of -1 the worst. NULL if there is none. */
static const struct point *extreme_point(const struct draft *draft, double sign,
                                         const struct point *other)
{
    const struct experiment *experiment = draft->experiment;
    const struct point *found = NULL;
    double highest = -INFINITY;

    for (size_t i = 0; i < experiment->point_count; i++) {
        const struct point *point = &experiment->points[i];
        double score = sign * score_of(draft, point);

        if (score > highest && (!other || i + 1 != experiment_point_id(experiment, other))) {
            highest = score;
            found = point;
        }
    }
    return found;
}

/* "35% faster", "2.4 times as fast", "12% slower" */
static const char *speed_words(struct draft *draft, const struct estimate *ratio)
{
    struct estimate speed = *ratio;

    if (leads_with_time(draft)) {
        speed.value = 1 / ratio->value;
        speed.low = 1 / ratio->high;
        speed.high = 1 / ratio->low;
    }
    if (speed.value >= 2)
        return keep(draft, text_format("%s times as fast as", phrase_mean(&speed).text));
    return keep(draft, text_format("%s %s than", phrase_gap(&speed).text + 1,
                                   speed.value < 1 ? "slower" : "faster"));
}

/* Whether the points are ways to do the same work, of which the reader can pick one. Reads are
 * faster than writes and a cache is faster than a flush, but neither is a choice of that kind. */
static bool offers_choice(const struct experiment *experiment)
{
    static const bool is_means[FIELD_COUNT] = {
        [F_PATH] = true,
        [F_FILES_IN] = true,
        [F_VARIANT] = true,
        [F_BACKEND] = true,
        [F_SUBMIT_BATCH] = true,
        [F_RING_BATCH] = true,
        [F_THREADS] = true,
        [F_THREAD_COUNT] = true,
        [F_REQUESTS] = true,
        [F_SPAN_REQUESTS] = true,
        [F_LARGE_PAGES] = true,
        [F_COMPLETION_ROUTINES] = true,
        [F_TRAVERSAL] = true,
        [F_DISABLE_AFFINITY] = true,
        [F_NO_COPY_ON_WRITE] = true,
        [F_DO_COPY_METHOD] = true,
        [F_FILES_PER_DIRECTORY] = true,
    };

    for (enum field_id id = F_NONE + 1; id < FIELD_COUNT; id++)
        if (!is_means[id] && experiment_varies(&experiment->spec, id))
            return false;
    return experiment->kind == KIND_COMPARISON;
}

/* What was found. Each of these gives both a sentence and advice. */

static void tell_nothing(struct draft *draft, const char *why)
{
    conclude(draft, "No answer: %s.", why);
    advise(draft, "Run again for longer, and see that every run completes some work.");
}

static void tell_repeat(struct draft *draft)
{
    const struct point *point = draft->experiment->points;

    draft->made.sentence = answer_of_repeats(draft->experiment);
    if (span_is_idle(draft->experiment->first_point)) {
        advise(draft, "The Load is 0, so this says nothing of the storage's speed. To compare "
                      "idling with work, use --vary Load=0,50,100.");
        return;
    }
    if (point->samples.runs < 2) {
        advise(draft,
               "Before you plan with this figure, " REPEAT_ADVICE " to see how much it varies.");
        return;
    }

    struct estimate mean = samples_mean(&point->samples, draft->lead);
    bool is_time = leads_with_time(draft);

    if (!(mean.value > 0) || mean.low < mean.value / 2) {
        advise(draft, "Run more rounds before you plan with this figure: the runs differ widely.");
        return;
    }

    /* The cautious end of the interval, with the digits of the mean. */
    double shift = (is_time ? mean.high : mean.low) - mean.value;
    struct estimate cautious = mean;

    cautious.value += shift;
    cautious.high += shift;

    advise(draft, "For this workload, plan with %s, the cautious end of that range.",
           keep(draft, phrase_figure(draft->experiment,
                                     draft->experiment->columns.names[draft->lead], &cautious)));
}

static void tell_range(struct draft *draft, const struct point *best)
{
    const struct point *worst = extreme_point(draft, -1, best);

    conclude(draft, "From %s with %s to %s with %s.", figure_of(draft, worst),
             name_of(draft, worst), figure_of(draft, best), name_of(draft, best));
    advise(draft,
           "Plan with the figure of the workload that is most like yours, not with the best.");
}

/* Whether a check that makes storage look faster than it is was raised for only the first. */
static bool is_flattered(const struct samples *samples, const struct samples *other)
{
    static const char *const checks[] = { "cache",      "host-cache", "compressible",
                                          "durability", "unwritten",  "overlap" };

    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (samples_raised(samples, checks[i]) && !samples_raised(other, checks[i]))
            return true;
    return false;
}

/* Storage that keeps up with a set rate does the same number of requests, however slow it is. */
static void lead_with_latency_if_paced(struct draft *draft, const struct samples *reference)
{
    const struct experiment *experiment = draft->experiment;
    const struct span_spec *span = experiment->first_point;

    for (size_t i = 0; i < span->target_count; i++)
        if (!target_has_schedule(&span->targets[i]) && !span->targets[i].pace.throughput &&
            !throttle_has_caps(&span->targets[i].pace.throttle))
            return;
    for (const struct point *point = experiment->points;
         point < experiment->points + experiment->point_count; point++)
        if (samples_raised(&point->samples, "rate") ||
            samples_ratio(&point->samples, reference, COLUMN_MEAN, false).count == 0 ||
            !(fabs(samples_ratio(&point->samples, reference, COLUMN_OPS, false).value - 1) <
              SAME_RATE_SHARE))
            return;
    draft->lead = COLUMN_MEAN;
}

static void tell_comparison(struct draft *draft)
{
    if (offers_choice(draft->experiment))
        lead_with_latency_if_paced(draft, &draft->experiment->points->samples);

    const struct point *best = extreme_point(draft, 1, NULL);
    const struct point *next = best ? extreme_point(draft, 1, best) : NULL;

    if (!next) {
        tell_nothing(draft, "fewer than two points can be compared");
        return;
    }

    struct estimate ratio = samples_ratio(&best->samples, &next->samples, draft->lead, true);

    if (!offers_choice(draft->experiment) || ratio.count == 0) {
        tell_range(draft, best);
    } else if (!estimate_has_interval(&ratio)) {
        conclude(draft, "In a single run, %s was %s %s, which may be chance.", name_of(draft, best),
                 speed_words(draft, &ratio), name_of(draft, next));
        advise(draft, "Before you choose, " REPEAT_ADVICE ".");
    } else if (ratio.low <= 1 && ratio.high >= 1) {
        conclude(draft, "No clear winner: the gap between %s and %s may be chance.",
                 name_of(draft, best), name_of(draft, next));
        advise(draft, "Choose between those two on other grounds, or run more rounds (--repeat) to "
                      "tell them apart.");
    } else if (is_flattered(&best->samples, &next->samples)) {
        conclude(draft, "No clear winner: %s was ahead, but may have been spared work that %s did.",
                 name_of(draft, best), name_of(draft, next));
        advise(draft, "Do not choose yet. Mend what the checks found, and run again.");
    } else {
        conclude(draft, "The fastest is %s: %s %s.", name_of(draft, best),
                 speed_words(draft, &ratio), name_of(draft, next));
        advise(draft, "Pick %s: its lead is more than chance.", name_of(draft, best));
        draft->made.pick = best;
    }
}

static void advise_on_curves(struct draft *draft, const struct knee *knees)
{
    const struct experiment *experiment = draft->experiment;
    const char *first = part_of(draft, experiment_point_at(experiment, 0, knees->at), PHRASE_ALONG);
    size_t rising = 0;
    bool same = true;

    for (size_t curve = 0; curve < experiment->curve_count; curve++) {
        rising += knees[curve].rising;
        same = same && knees[curve].at == knees->at;
    }

    size_t held = 0;

    while (held < experiment_curve_length(experiment) &&
           !samples_raised(&experiment_point_at(experiment, 0, held)->samples, "rate"))
        held++;
    if (held <= knees->at && (held == 0 || experiment->curve_count > 1)) {
        advise(draft, "Plan for less than %s: the storage did not keep up with that.",
               name_of(draft, experiment_point_at(experiment, 0, held)));
    } else if (held <= knees->at) {
        advise(draft, "Plan for at most %s: the storage did not keep up with the next load.",
               name_of(draft, experiment_point_at(experiment, 0, held - 1)));
    } else if (rising == experiment->curve_count) {
        advise(draft,
               "Test heavier loads than %s before you choose one: the storage has more to "
               "give.",
               first);
    } else if (same && !rising) {
        advise(draft, "Use %s: it gets nearly all of the speed, and more load mostly adds waiting.",
               first);
    } else if (experiment->curve_count > CURVES_ADVISED) {
        advise(draft, "Use the load that the table marks as the knee for the workload that is most "
                      "like yours: more load mostly adds waiting.");
    } else {
        for (size_t curve = 0; curve < experiment->curve_count; curve++) {
            const struct point *knee = experiment_point_at(experiment, curve, knees[curve].at);

            advise(draft, "%s%s%s for %s", curve ? "; " : "Use ",
                   knees[curve].rising ? "at least " : "", part_of(draft, knee, PHRASE_ALONG),
                   part_of(draft, knee, PHRASE_ACROSS));
        }
        advise(draft, ".");
    }
}

static void tell_curves(struct draft *draft, const struct knee *knees)
{
    const struct experiment *experiment = draft->experiment;
    const struct point *highest = experiment_point_at(experiment, 0, knees->best);
    const struct point *lowest = highest;
    bool rising = false;

    for (size_t curve = 0; curve < experiment->curve_count; curve++) {
        const struct point *top = experiment_point_at(experiment, curve, knees[curve].best);

        rising = rising || knees[curve].rising;
        if (score_of(draft, top) > score_of(draft, highest))
            highest = top;
        if (score_of(draft, top) <= score_of(draft, lowest))
            lowest = top;
    }
    conclude(draft, "The storage %s %s", rising ? "reached" : "tops out at",
             figure_of(draft, highest));
    if (lowest != highest)
        conclude(draft, " with %s and %s with %s", part_of(draft, highest, PHRASE_ACROSS),
                 figure_of(draft, lowest), part_of(draft, lowest, PHRASE_ACROSS));
    conclude(draft, rising ? ", and may go higher." : ".");
    advise_on_curves(draft, knees);
}

static void tell_shares(struct draft *draft)
{
    const struct point *top = extreme_point(draft, 1, NULL);

    if (!top) {
        tell_nothing(draft, "no load has valid figures");
        return;
    }
    conclude(draft, "The storage gave %s at %s.", figure_of(draft, top), name_of(draft, top));
    advise(draft, "Plan for the highest load whose latency you can accept, and leave room for "
                  "peaks.");
}

static void tell_sweep(struct draft *draft)
{
    const struct experiment *experiment = draft->experiment;

    if (experiment_sweeps_shares(experiment)) {
        tell_shares(draft);
        return;
    }

    struct knee *knees = memory_zeroed(experiment->curve_count, sizeof *knees);
    bool found = experiment->curve_count > 0;

    for (size_t curve = 0; curve < experiment->curve_count && found; curve++)
        found = experiment_knee(experiment, curve, &knees[curve]);
    if (found)
        tell_curves(draft, knees);
    else
        tell_nothing(draft, "too few loads have figures to show where the speed levels off");
    free(knees);
}

/* The capacity, rounded down to three digits. A size stays whole. */
static const char *load_to_plan(struct draft *draft, const struct point *end)
{
    bool is_size = draft->experiment->spec.varies->keys->is_size;
    struct point round = { .value = is_size ? end->value : units_round_down(end->value) };

    return name_of(draft, &round);
}

static void tell_search(struct draft *draft)
{
    const struct experiment *experiment = draft->experiment;
    const struct point *end = experiment_search_end(experiment);

    if (end && experiment->search.stage == SEARCH_NONE) {
        conclude(draft, "No load kept within the limits, not even %s.", name_of(draft, end));
        advise(draft, "Do not plan for even %s. Search again from a lower load.",
               name_of(draft, end));
        return;
    }
    if (!end || !verdict_has_capacity(experiment)) {
        tell_nothing(draft, "the search found no load that is shown to keep within the limits");
        return;
    }

    struct bottleneck bottleneck = bottleneck_find(experiment);
    bool at_top = end->value == experiment->search.to;

    conclude(draft, "The storage keeps within the limits %s %s.",
             at_top || bottleneck.is_clients ? "at least up to" : "up to", name_of(draft, end));
    advise(draft, "Plan for at most %s%s.", load_to_plan(draft, end),
           at_top                  ? ", or search higher: that was the top of the range"
           : bottleneck.is_clients ? " for now: the test, not the storage, may have set that limit"
                                   : ", and leave room for peaks");
    free(bottleneck.text);
}

static void tell_baseline(struct draft *draft, const struct point *point)
{
    const struct experiment *experiment = draft->experiment;
    const struct samples *stored = reference_samples(experiment, point);

    if (experiment->kind == KIND_REPEAT)
        lead_with_latency_if_paced(draft, stored);

    struct estimate ratio = reference_ratio(experiment, point, draft->lead);
    bool has_points = experiment->kind == KIND_SWEEP || experiment->kind == KIND_COMPARISON;
    bool is_worse = leads_with_time(draft) ? ratio.value > 1 : ratio.value < 1;

    conclude(draft, "%s the baseline", speed_words(draft, &ratio));
    if (draft->lead == COLUMN_MEAN)
        conclude(draft, ", going by latency");
    if (has_points)
        conclude(draft, " with %s, where it differs most", name_of(draft, point));
    if (experiment->baseline.other_scenarios ||
        point->samples.target_count != stored->target_count) {
        conclude(draft, ", which did other work.");
        advise(draft, "Compare with a baseline of the same work before you conclude anything.");
    } else if (is_worse ? is_flattered(stored, &point->samples)
                        : is_flattered(&point->samples, stored)) {
        conclude(draft, ", but the %s may have been spared work, as by a cache.",
                 is_worse ? "baseline" : "new test");
        advise(draft,
               "Do not act on that difference. Mend what the checks found in the %s, and measure "
               "it again.",
               is_worse ? "baseline" : "new test");
    } else if (!estimate_has_interval(&ratio)) {
        conclude(draft, ", in a single run.");
        advise(draft, "Before you act on that, " REPEAT_ADVICE ".");
    } else if (ratio.low <= 1 && ratio.high >= 1) {
        conclude(draft, ", which may be chance.");
        advise(draft,
               "Do not act on that difference; more rounds (--repeat) would show a real one.");
    } else {
        conclude(draft, ".");
        advise(draft, is_worse ? "Find what has changed since the baseline: the loss is more than "
                                 "chance."
                               : "Keep what has changed since the baseline: the gain is more than "
                                 "chance.");
    }
}

static void tell_efficiency(struct draft *draft)
{
    const struct experiment *experiment = draft->experiment;
    size_t watts = experiment_column(experiment, "watts");
    const struct point *idle = experiment_point_at(experiment, 0, 0);
    const struct point *top = experiment_point_at(experiment, 0, experiment->point_count - 1);
    double score = efficiency_score(experiment, 0);
    double theirs = efficiency_baseline_score(experiment, 0);

    conclude(draft, "The score is %s operations per joule over all loads",
             phrase_number(score).text);
    if (theirs > 0)
        conclude(draft, ", against %s in the baseline (%s)", phrase_number(theirs).text,
                 phrase_change(score / theirs).text);
    conclude(draft, ". Power goes from %s W when idle to %s W at %s.",
             phrase_number(samples_mean(&idle->samples, watts).value).text,
             phrase_number(samples_mean(&top->samples, watts).value).text, figure_of(draft, top));
    if (theirs > 0) {
        advise(draft,
               "A higher score is better. Before you act on a small difference, see whether "
               "the loads bear it out%s.",
               experiment->spec.repeat > 1 ? "" : ", or " REPEAT_ADVICE);
        return;
    }
    draft->lead = experiment_column(experiment, "ops_per_joule");
    advise(draft, "For the most work per joule, run it at %s, if you can accept the latency there.",
           name_of(draft, extreme_point(draft, 1, NULL)));
}

static void tell_finding(struct draft *draft)
{
    static void (*const tell[])(struct draft *) = {
        [KIND_REPEAT] = tell_repeat,
        [KIND_SWEEP] = tell_sweep,
        [KIND_COMPARISON] = tell_comparison,
        [KIND_SEARCH] = tell_search,
    };
    const struct experiment *experiment = draft->experiment;
    const struct point *changed = experiment->baseline.path && experiment->kind != KIND_SEARCH
                                      ? answer_most_changed(experiment)
                                      : NULL;

    if (experiment->curve_count == 1 && efficiency_score(experiment, 0) > 0) {
        tell_efficiency(draft);
        return;
    }
    /* A baseline in which nothing varies differs from the points of a sweep by their settings. */
    if (changed && (experiment->kind == KIND_REPEAT || changed->baseline.runs > 0)) {
        tell_baseline(draft, changed);
    } else if (experiment->kind == KIND_REPEAT &&
               experiment->baseline.general.trust == CHECK_INVALID) {
        conclude(draft, "No comparison: the baseline is invalid.");
        advise(draft, "Mend what the checks found in the baseline, and measure it again.");
    } else {
        tell[experiment->kind](draft);
    }
}

/* Verdicts. These come before what was found. */

/* " with queue depth 8 on /dev/sdk", as far as there are several points or targets. */
static const char *place_of(struct draft *draft, const struct culprit *culprit)
{
    const struct target_samples *target = culprit->judgement.target;
    char *text = text_copy("");

    if (draft->experiment->kind != KIND_REPEAT)
        text_append(&text, " with %s", name_of(draft, culprit->point));
    if (target && culprit->point->samples.target_count > 1)
        text_append(&text, " on %s", phrase_target(culprit->point, target));
    return keep(draft, text);
}

/* The heaviest load of a sweep's only curve up to which every limit was met, or NULL. */
static const struct point *last_passing_load(const struct experiment *experiment)
{
    const struct point *last = NULL;

    if (experiment->kind != KIND_SWEEP || experiment->curve_count > 1)
        return NULL;
    for (size_t place = 0; place < experiment->point_count; place++) {
        const struct point *point = experiment_point_at(experiment, 0, place);

        if (verdict_of_point(experiment, point) != VERDICT_PASS)
            break;
        last = point;
    }
    return last;
}

/* The fastest of the points that met every limit, or NULL. */
static const struct point *best_passing(const struct draft *draft)
{
    const struct experiment *experiment = draft->experiment;
    const struct point *best = NULL;

    for (size_t i = 0; i < experiment->point_count; i++) {
        const struct point *point = &experiment->points[i];

        if (verdict_of_point(experiment, point) == VERDICT_PASS &&
            (!best || score_of(draft, point) > score_of(draft, best)))
            best = point;
    }
    return best;
}

static void advise_on_failure(struct draft *draft, const struct culprit *culprit)
{
    const struct experiment *experiment = draft->experiment;
    const struct point *load = last_passing_load(experiment);
    const struct point *passing = best_passing(draft);
    struct ranking ranking = ranking_make(experiment, culprit->point);

    if (culprit->requirement->each && culprit->judgement.target && ranking.passed > 0)
        advise(draft, "Check or replace each target that failed, first %s, and run again.",
               phrase_target(culprit->point, culprit->judgement.target));
    else if (culprit->judgement.against_baseline)
        advise(draft, "Do not accept this change. Find what made it worse than the baseline.");
    else if (load)
        advise(draft, "Go no higher than %s: up to there, every limit was met.",
               name_of(draft, load));
    else if (passing && (offers_choice(experiment) ||
                         (experiment->kind == KIND_SWEEP && experiment->curve_count == 1)))
        advise(draft, "Pick %s: it met every limit.", name_of(draft, passing));
    else if (experiment->kind == KIND_SWEEP || experiment->kind == KIND_COMPARISON)
        advise(draft, "Do not accept the storage for a workload that the table marks as failed.");
    else
        advise(draft, "Do not accept the storage for this workload.");
    ranking_free(&ranking);
}

static void tell_failure(struct draft *draft, const struct culprit *culprit)
{
    const struct experiment *experiment = draft->experiment;
    const struct judgement *judgement = &culprit->judgement;
    struct phrase_text noun = phrase_limited(experiment, culprit->requirement);
    struct phrase_text bound = phrase_bound(culprit->requirement);

    if (judgement->figure.count)
        conclude(draft, "Failed: %s was %s%s%s, and must be %s.", noun.text,
                 keep(draft, answer_judged_figure(experiment, culprit->requirement, judgement)),
                 judgement->against_baseline ? " than the baseline" : "", place_of(draft, culprit),
                 bound.text);
    else
        conclude(draft, "Failed: %s was not %s%s.", noun.text, bound.text,
                 place_of(draft, culprit));
    advise_on_failure(draft, culprit);
}

static void tell_doubt(struct draft *draft, const struct culprit *culprit)
{
    size_t rounds = verdict_rounds_needed(&culprit->judgement);

    conclude(draft, "Inconclusive: the runs do not show that %s is %s%s.",
             phrase_limited(draft->experiment, culprit->requirement).text,
             phrase_bound(culprit->requirement).text,
             culprit->judgement.doubt == DOUBT_NO_REFERENCE ? "" : place_of(draft, culprit));
    advise(draft, "Do not decide yet: %s.",
           keep(draft, answer_doubt(draft->experiment, &culprit->judgement)));
    if (rounds)
        advise(draft, " Run again with --repeat %zu.", rounds);
}

static void tell_pass(struct draft *draft)
{
    const struct experiment *experiment = draft->experiment;
    size_t count = experiment->spec.requirement_count;

    /* A limit that holds at every point does not say which of them to use. */
    if (experiment->kind == KIND_SEARCH ||
        (experiment->kind == KIND_SWEEP && !experiment->baseline.path) ||
        (offers_choice(experiment) && !experiment->baseline.path))
        tell_finding(draft);
    else if (experiment->baseline.path)
        advise(draft, "Go ahead: the storage is still within its limits.");
    else
        advise(draft, "Accept the storage for this workload.");
    free(draft->made.sentence);
    draft->made.sentence = NULL;
    if (count > ANSWER_LIMITS_IN_HEADLINE)
        conclude(draft, "Passed: every limit was met");
    else
        conclude(draft, "Passed: %s", keep(draft, answer_limits(experiment)));
    if (experiment->kind == KIND_SEARCH && verdict_has_capacity(experiment))
        conclude(draft, ", up to %s", load_to_plan(draft, experiment_search_end(experiment)));
    conclude(draft, ".");
}

/* A verdict that no single limit accounts for. */
static void tell_bare_verdict(struct draft *draft, enum verdict verdict)
{
    const struct point *end = experiment_search_end(draft->experiment);

    if (verdict == VERDICT_FAIL && end) {
        conclude(draft, "Failed: the storage did not keep within the limits with %s.",
                 name_of(draft, end));
        advise(draft, "Do not plan for %s. Search again from a lower load.", name_of(draft, end));
    } else if (draft->experiment->has_unlimited_errors) {
        conclude(draft, "Failed: requests failed, and no limit on errors or outage allows that.");
        advise(draft,
               "Find the cause of the errors, or limit errors or outage to test a failover.");
    } else {
        conclude(draft, "%s: not every run was completed.",
                 verdict == VERDICT_FAIL   ? "Failed"
                 : verdict == VERDICT_NONE ? "Unfinished"
                                           : "Inconclusive");
        advise(draft, "Let the test finish before you decide anything.");
    }
}

struct headline headline_make(const struct experiment *experiment)
{
    struct draft draft = { .experiment = experiment, .lead = phrase_lead_column(experiment) };
    enum verdict verdict = verdict_of_experiment(experiment);
    struct culprit culprit = answer_culprit(experiment, verdict);

    if (verdict == VERDICT_FAIL && culprit.point &&
        (experiment->kind != KIND_SEARCH || verdict_has_capacity(experiment))) {
        tell_failure(&draft, &culprit);
    } else if (verdict == VERDICT_INCONCLUSIVE && culprit.point) {
        tell_doubt(&draft, &culprit);
    } else if (verdict > VERDICT_PASS || experiment->runs == 0 ||
               !verdict_is_complete(experiment)) {
        tell_bare_verdict(&draft, verdict);
    } else if (verdict_trust(experiment) == CHECK_INVALID) {
        conclude(&draft, "Invalid: some of the figures do not describe the storage.");
        advise(&draft, "Do not use those figures. Mend what the checks found, and run again.");
    } else if (verdict == VERDICT_PASS) {
        tell_pass(&draft);
    } else {
        tell_finding(&draft);
    }
    for (size_t i = 0; i < draft.phrase_count; i++)
        free(draft.phrases[i]);
    free(draft.phrases);
    return draft.made;
}

void headline_free(struct headline *headline)
{
    free(headline->sentence);
    free(headline->advice);
}
