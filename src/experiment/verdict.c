#include "experiment/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/scenarios.h"
#include "base/memory.h"
#include "experiment/efficiency.h"
#include "experiment/reference.h"
#include "metric/metric.h"
#include "profile/points.h"

/* A run that misses a limit by this factor is no scatter around the mean. */
#define FAR_OFF 2.0

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = { "none", "pass", "inconclusive", "fail" };

    return names[verdict];
}

enum exit_status verdict_status(enum verdict verdict)
{
    if (verdict == VERDICT_FAIL)
        return STATUS_REQUIRE_FAILED;
    return verdict == VERDICT_INCONCLUSIVE ? STATUS_INCONCLUSIVE : STATUS_OK;
}

static struct judgement doubted(struct judgement judgement, enum doubt doubt)
{
    judgement.verdict = VERDICT_INCONCLUSIVE;
    judgement.doubt = doubt;
    return judgement;
}

static struct judgement against_limit(struct estimate figure, double limit, bool is_ceiling)
{
    struct judgement judgement = { .figure = figure, .limit = limit };
    bool low_inside = is_ceiling ? figure.low <= limit : figure.low >= limit;
    bool high_inside = is_ceiling ? figure.high <= limit : figure.high >= limit;

    if (figure.count == 0)
        return doubted(judgement, DOUBT_NO_METRIC);
    if (low_inside != high_inside)
        return doubted(judgement, DOUBT_STRADDLES);
    judgement.verdict = low_inside ? VERDICT_PASS : VERDICT_FAIL;
    return judgement;
}

static struct metric_name metric_of(const struct experiment *experiment,
                                    const struct require_spec *requirement)
{
    return experiment_name(experiment, requirement->metric);
}

static bool is_rate(const struct require_spec *requirement)
{
    enum quantity quantity = metric_def_of(requirement->metric)->quantity;

    return quantity == QUANTITY_IOPS || quantity == QUANTITY_MIBPS ||
           quantity == QUANTITY_PER_JOULE;
}

static bool is_latency(const struct require_spec *requirement)
{
    return metric_def_of(requirement->metric)->traits & METRIC_LATENCY;
}

static bool is_outage(const struct require_spec *requirement)
{
    return metric_def_of(requirement->metric) == metric_def_of("outage");
}

static bool allows_errors(const struct require_spec *requirement)
{
    return is_outage(requirement) || metric_def_of(requirement->metric) == metric_def_of("errors");
}

static bool is_response_time(const struct require_spec *requirement)
{
    struct metric_name name;

    return is_latency(requirement) && metric_name_parse(requirement->metric, &name) &&
           !name.service;
}

static bool binds_every_run(const struct require_spec *requirement)
{
    return requirement->kind == REQUIRE_MAX &&
           metric_def_of(requirement->metric)->traits & METRIC_EVERY_RUN;
}

/* The judgement of a rate's mean, unless that of the same rate at the window's end is worse. */
static struct judgement held_to_the_end(struct judgement mean, struct estimate at_end)
{
    struct judgement end = against_limit(at_end, mean.limit, false);

    end.kind = FIGURE_AT_END;
    if (at_end.count == 0)
        return mean.verdict == VERDICT_PASS ? doubted(mean, DOUBT_RATE_FELL) : mean;
    return end.verdict > mean.verdict ? end : mean;
}

static struct judgement judge_bound(const struct experiment *experiment,
                                    const struct samples *samples,
                                    const struct require_spec *requirement)
{
    size_t column = experiment_column(experiment, requirement->metric);
    bool is_ceiling = requirement->kind == REQUIRE_MAX;
    double limit = requirement->limit;
    struct samples cautious = samples_cautious(samples);
    struct judgement judgement = against_limit(samples_mean(samples, column), limit, is_ceiling);
    double worst = samples_extreme(is_ceiling ? samples : &cautious, column, is_ceiling);

    if (judgement.verdict == VERDICT_FAIL)
        return judgement;
    if (binds_every_run(requirement) && worst > limit)
        return (struct judgement){
            .verdict = VERDICT_FAIL,
            .figure = { .count = 1, .value = worst, .low = worst, .high = worst },
            .kind = FIGURE_WORST_RUN,
            .limit = limit
        };
    if (!is_ceiling && is_rate(requirement))
        judgement = held_to_the_end(judgement, samples_mean(&cautious, column));
    if (is_ceiling && judgement.verdict == VERDICT_PASS && is_latency(requirement) &&
        samples_mean(&cautious, column).value > limit)
        return doubted(judgement, samples->lost_requests ? DOUBT_FAILED_REQUESTS : DOUBT_BACKLOG);
    /* Student's interval assumes an even scatter, so many good runs would hide this one. */
    if (judgement.verdict == VERDICT_PASS &&
        (is_ceiling ? worst > FAR_OFF * limit : worst < limit / FAR_OFF))
        return doubted(judgement, DOUBT_ONE_RUN_FAR_OFF);
    return judgement;
}

/* Rates at the end of a window scatter more than means, so they count only once they are too low on
 * the whole. A reference that does not say how far its rate fell stands with its mean. */
static struct judgement change_held_to_the_end(struct judgement mean, const struct samples *samples,
                                               const struct samples *reference, size_t column,
                                               bool paired)
{
    struct samples ours = samples_cautious(samples);
    struct samples theirs = samples_cautious(reference);
    struct estimate at_end = samples_ratio(
        &ours, samples_mean(&theirs, column).value > 0 ? &theirs : reference, column, paired);

    return at_end.count && at_end.value >= mean.limit ? mean : held_to_the_end(mean, at_end);
}

static struct judgement judge_change(const struct experiment *experiment,
                                     const struct samples *samples, const struct samples *reference,
                                     const struct require_spec *requirement)
{
    size_t column = experiment_column(experiment, requirement->metric);
    bool paired = !experiment->baseline.path;
    double slack = requirement->limit / 100;
    struct judgement judgement = against_limit(
        reference ? samples_ratio(samples, reference, column, paired) : (struct estimate){ 0 },
        requirement->higher_is_better ? 1 - slack : 1 + slack, !requirement->higher_is_better);

    if (samples_mean(samples, column).count == 0)
        return doubted(judgement, DOUBT_NO_METRIC);
    if (!reference)
        return doubted(judgement, DOUBT_NO_REFERENCE);

    struct estimate theirs = samples_mean(reference, column);

    if (theirs.count == 0)
        return doubted(judgement, DOUBT_REFERENCE_LACKS_METRIC);
    if (samples->power_sources != reference->power_sources &&
        metric_is_of_power(requirement->metric))
        return doubted((struct judgement){ .limit = judgement.limit }, DOUBT_OTHER_POWER);
    if (judgement.figure.count == 0 || (requirement->higher_is_better && theirs.value == 0))
        return doubted(judgement, DOUBT_REFERENCE_IS_ZERO);
    if (reference->trust == CHECK_INVALID)
        return doubted(judgement, DOUBT_INVALID_REFERENCE);
    if (experiment->baseline.other_scenarios)
        return doubted(judgement, DOUBT_OTHER_SCENARIOS);
    if (judgement.figure.count == 1)
        return doubted(judgement, DOUBT_SINGLE_RUN);
    if (samples->lost_requests && is_latency(requirement) && judgement.verdict == VERDICT_PASS)
        return doubted(judgement, DOUBT_FAILED_REQUESTS);
    if (!is_rate(requirement))
        return judgement;
    return change_held_to_the_end(judgement, samples, reference, column, paired);
}

/* Whether the figure is that of scenarios, of which some flush or write through. */
static bool times_durable_steps(const struct experiment *experiment, const struct metric_name *name)
{
    if (name->def->traits & METRIC_EVERY_RUN && !(name->def->traits & METRIC_LATENCY))
        return false;
    for (const struct known_scenario *scenario = experiment->scenarios;
         scenario < experiment->scenarios + experiment->scenario_count; scenario++) {
        const struct scenario_spec *spec = scenario->spec;
        bool is_durable =
            scenario_issues(spec, OP_FLUSH) ||
            (scenario_issues(spec, OP_WRITE) && target_writes_through(scenario->target));

        if (is_durable && spec->weight > 0 && name->def->scope != SCOPE_RUN &&
            (!*name->operation || strcmp(name->operation, spec->name) == 0))
            return true;
    }
    return false;
}

/* A search is judged at one point, but nobody knows how long the outage of another probe lasted. */
static bool left_outage_open(const struct experiment *experiment, const struct samples *samples)
{
    for (size_t i = 0; experiment->kind == KIND_SEARCH && i < experiment->point_count; i++)
        if (samples_raised(&experiment->points[i].samples, "outage"))
            return true;
    return samples_raised(samples, "outage");
}

/* What keeps a figure from being evidence, whatever its value. */
static enum doubt flaw_in(const struct experiment *experiment, const struct samples *samples,
                          const struct require_spec *requirement, const struct judgement *judgement)
{
    struct metric_name name = metric_of(experiment, requirement);

    if (samples->trust == CHECK_INVALID && judgement->figure.count)
        return DOUBT_INVALID_RUN;
    if (allows_errors(requirement) && judgement->verdict != VERDICT_FAIL &&
        left_outage_open(experiment, samples))
        return DOUBT_OPEN_OUTAGE;
    if (samples->not_durable &&
        (name.op_traits & OPS_DURABLE ||
         (judgement->verdict == VERDICT_PASS && times_durable_steps(experiment, &name))))
        return DOUBT_NOT_DURABLE;
    if (samples->idle && judgement->verdict != VERDICT_FAIL)
        return DOUBT_IDLE;
    if (samples->incomplete_mix && judgement->verdict != VERDICT_FAIL)
        return DOUBT_INCOMPLETE_MIX;
    if (samples->cut_off && judgement->verdict == VERDICT_PASS && is_latency(requirement))
        return DOUBT_CUT_OFF;
    if (samples->overloaded && judgement->verdict == VERDICT_PASS &&
        (is_response_time(requirement) || experiment->first_point->has_load ||
         span_replays(experiment->first_point)))
        return DOUBT_OVERLOADED;
    return DOUBT_NONE;
}

static bool steers_search(const struct experiment *experiment,
                          const struct require_spec *requirement)
{
    const struct vary_key *key = experiment->spec.varies->keys;

    /* More load raises a total, but more targets leave less for each. */
    if (requirement->kind == REQUIRE_MIN)
        return !key->is_load || (*metric_of(experiment, requirement).target &&
                                 experiment_varies(&experiment->spec, F_COUNT));
    return requirement->kind == REQUIRE_MAX;
}

/* Whether a search gave up because both probes of its smallest value failed. That is a failure,
 * however wide the interval of two runs, unless they failed only for want of samples. */
static bool is_failed_floor(const struct experiment *experiment, const struct point *point)
{
    bool has_metrics = true;

    if (point != experiment_search_end(experiment) || point->confirming ||
        point->samples.trust == CHECK_INVALID)
        return false;
    for (size_t i = 0; i < experiment->steering_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];

        if (steers_search(experiment, requirement))
            has_metrics &= experiment_point_has(experiment, point,
                                                experiment_column(experiment, requirement->metric));
    }
    return has_metrics;
}

/* A change is not judged at the point that the others are compared with, nor at a probe. The idle
 * level of a sweep has nothing to judge but its watts and joules. */
static bool is_exempt(const struct experiment *experiment, const struct point *point,
                      const struct require_spec *requirement)
{
    enum quantity quantity = metric_def_of(requirement->metric)->quantity;

    if (quantity != QUANTITY_WATTS && quantity != QUANTITY_JOULES &&
        efficiency_is_idle(experiment, point) && experiment_curve_length(experiment) > 1)
        return true;
    return requirement->kind == REQUIRE_WORSE_BY && (reference_point(experiment, point) == point ||
                                                     !experiment_point_counts(experiment, point));
}

/* The samples are the point's, or those of one of its targets. */
static struct judgement judge_samples(const struct experiment *experiment,
                                      const struct point *point, const struct samples *samples,
                                      const struct samples *reference,
                                      const struct require_spec *requirement)
{
    bool compares = requirement->kind == REQUIRE_WORSE_BY;
    struct judgement judgement = compares
                                     ? judge_change(experiment, samples, reference, requirement)
                                     : judge_bound(experiment, samples, requirement);

    judgement.against_baseline = compares && experiment->baseline.path;

    enum doubt flaw = flaw_in(experiment, samples, requirement, &judgement);

    if (judgement.doubt == DOUBT_NO_METRIC && metric_is_of_power(requirement->metric))
        return doubted(judgement, DOUBT_NO_POWER);
    if (flaw == DOUBT_IDLE && metric_is_of_power(requirement->metric) &&
        efficiency_is_idle(experiment, point))
        flaw = DOUBT_NONE;
    if (flaw == DOUBT_NONE && judgement.verdict == VERDICT_PASS && experiment->runs_retried > 0)
        flaw = DOUBT_RETRIED;
    if (flaw == DOUBT_NONE && judgement.verdict == VERDICT_PASS && experiment->has_unlimited_errors)
        flaw = DOUBT_UNLIMITED_ERRORS;
    if (flaw != DOUBT_NONE)
        return doubted(judgement, flaw);
    if (judgement.doubt == DOUBT_STRADDLES && !compares && is_failed_floor(experiment, point) &&
        (judgement.figure.value > judgement.limit) == (requirement->kind == REQUIRE_MAX)) {
        judgement.verdict = VERDICT_FAIL;
        judgement.doubt = DOUBT_NONE;
    }
    return judgement;
}

/* Whether the limit is on this target, alone or among others. */
static bool reaches(const struct experiment *experiment, const struct require_spec *requirement,
                    const char *target)
{
    struct metric_name name = metric_of(experiment, requirement);

    return requirement->each ? metric_pattern_matches(name.target, target)
                             : strcmp(name.target, target) == 0;
}

struct judgement verdict_judge_target(const struct experiment *experiment,
                                      const struct point *point,
                                      const struct target_samples *target,
                                      const struct require_spec *requirement)
{
    if (!reaches(experiment, requirement, target->name) ||
        is_exempt(experiment, point, requirement))
        return (struct judgement){ 0 };
    if (!requirement->each)
        return judge_samples(experiment, point, &point->samples,
                             reference_samples(experiment, point), requirement);

    struct judgement judgement =
        judge_samples(experiment, point, &target->samples,
                      reference_of_target(experiment, point, target), requirement);

    if (judgement.doubt == DOUBT_NO_REFERENCE && reference_samples(experiment, point))
        judgement.doubt = DOUBT_NO_NAMESAKE;
    judgement.target = target;
    return judgement;
}

double verdict_strain(const struct require_spec *requirement, const struct judgement *judgement)
{
    bool is_ceiling = requirement_is_ceiling(requirement);
    double used = is_ceiling ? judgement->figure.value : judgement->limit;
    double allowed = is_ceiling ? judgement->limit : judgement->figure.value;

    if (judgement->figure.count == 0)
        return INFINITY;
    if (used <= 0)
        return 0;
    return allowed > 0 ? used / allowed : INFINITY;
}

/* What is wrong with a target that the limit leaves out, such as a neighbour that did no I/O, also
 * changed the load under which the others passed. */
static enum doubt flaw_in_others(const struct experiment *experiment, const struct point *point,
                                 const struct require_spec *requirement,
                                 const struct judgement *judgement)
{
    const struct samples *reference = reference_samples(experiment, point);

    if (requirement->kind == REQUIRE_WORSE_BY && reference && reference->trust == CHECK_INVALID)
        return DOUBT_INVALID_REFERENCE;
    return flaw_in(experiment, &point->samples, requirement, judgement);
}

static struct judgement judge_each(const struct experiment *experiment, const struct point *point,
                                   const struct require_spec *requirement)
{
    struct judgement worst = { 0 };

    for (size_t i = 0; i < point->samples.target_count; i++) {
        struct judgement own =
            verdict_judge_target(experiment, point, &point->samples.targets[i], requirement);

        if (own.verdict > worst.verdict ||
            (own.verdict == worst.verdict &&
             verdict_strain(requirement, &own) > verdict_strain(requirement, &worst)))
            worst = own;
    }
    if (worst.verdict == VERDICT_NONE)
        return doubted(worst, DOUBT_NO_TARGET);

    enum doubt flaw = flaw_in_others(experiment, point, requirement, &worst);

    /* A drive that has died drops out of /dev/sd[b-q] without a word. */
    if (worst.verdict == VERDICT_PASS && flaw == DOUBT_NONE &&
        requirement->kind == REQUIRE_WORSE_BY) {
        worst.missing =
            reference_missing_target(experiment, point, metric_of(experiment, requirement).target);
        flaw = worst.missing ? DOUBT_TARGET_MISSING : DOUBT_NONE;
    }
    if (worst.verdict != VERDICT_PASS || flaw == DOUBT_NONE)
        return worst;
    worst.target = NULL;
    return doubted(worst, flaw);
}

struct judgement verdict_judge(const struct experiment *experiment, const struct point *point,
                               const struct require_spec *requirement)
{
    if (is_exempt(experiment, point, requirement))
        return (struct judgement){ 0 };
    if (point->samples.runs == 0)
        return doubted((struct judgement){ 0 }, DOUBT_NOT_RUN);
    if (requirement->each)
        return judge_each(experiment, point, requirement);
    return judge_samples(experiment, point, &point->samples, reference_samples(experiment, point),
                         requirement);
}

/* The run's figure, or for a limit on each target the highest; NAN if there is none. */
static double highest_in(const struct experiment *experiment, const struct run_summary *summary,
                         const struct require_spec *requirement)
{
    double highest = NAN;

    if (!requirement->each)
        return metrics_value(&summary->metrics, requirement->metric);
    for (size_t i = 0; i < summary->target_count; i++) {
        const char *target = summary->targets[i].name;
        char *name = text_format("%s.%s", target,
                                 experiment_without_target(experiment, requirement->metric));

        if (reaches(experiment, requirement, target))
            highest = fmax(highest, metrics_value(&summary->metrics, name));
        free(name);
    }
    return highest;
}

const struct require_spec *verdict_broken_by(const struct experiment *experiment,
                                             const struct run_summary *summary)
{
    /* A search breaks its limits on purpose. */
    for (size_t i = 0; experiment->kind != KIND_SEARCH && i < experiment->spec.requirement_count;
         i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];

        if (requirement->kind == REQUIRE_MAX &&
            (is_latency(requirement) || is_outage(requirement) ||
             (binds_every_run(requirement) && !summary->failure)) &&
            highest_in(experiment, summary, requirement) >
                requirement->limit * (binds_every_run(requirement) ? 1 : FAR_OFF))
            return requirement;
    }
    return NULL;
}

size_t verdict_rounds_needed(const struct judgement *judgement)
{
    if (judgement->doubt != DOUBT_STRADDLES)
        return 0;
    return interval_samples_to_exclude(&judgement->figure, judgement->limit);
}

static bool limits_response_time(const struct experiment *experiment)
{
    for (size_t i = 0; i < experiment->steering_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];
        struct metric_name name = metric_of(experiment, requirement);

        if (requirement->kind == REQUIRE_MAX && is_response_time(requirement) &&
            experiment_name_queues(experiment, &name))
            return true;
    }
    return false;
}

/* Users who wait for a slot count only where no limit on response time covers that wait. */
double verdict_share_behind(const struct experiment *experiment, const struct samples *samples)
{
    double shares = limits_response_time(experiment)
                        ? samples->shortfall_shares
                        : fmax(samples->shortfall_shares, samples->backlog_shares);

    return samples->runs ? shares / (double)samples->runs : 0;
}

bool verdict_falls_behind(const struct experiment *experiment, const struct samples *samples)
{
    return verdict_share_behind(experiment, samples) > VERDICT_BACKLOG_SHARE;
}

static bool bears(const struct experiment *experiment, const struct samples *samples,
                  const struct require_spec *requirement)
{
    struct samples cautious = samples_cautious(samples);
    struct judgement judgement =
        judge_bound(experiment, is_rate(requirement) ? samples : &cautious, requirement);
    bool needs_more_load = judgement.doubt == DOUBT_NO_METRIC &&
                           experiment->spec.varies->keys->is_load &&
                           !metric_is_of_power(requirement->metric);

    return judgement.verdict == VERDICT_PASS || needs_more_load;
}

static bool all_bear(const struct experiment *experiment, const struct samples *samples,
                     const struct require_spec *requirement)
{
    for (size_t i = 0; requirement->each && i < samples->target_count; i++)
        if (reaches(experiment, requirement, samples->targets[i].name) &&
            !bears(experiment, &samples->targets[i].samples, requirement))
            return false;
    return bears(experiment, samples, requirement);
}

const struct require_spec *verdict_limit_not_borne(const struct experiment *experiment,
                                                   const struct samples *samples)
{
    const struct require_spec *worst = NULL;
    struct samples cautious = samples_cautious(samples);
    double most = -1;

    for (size_t i = 0; i < experiment->steering_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];

        if (!steers_search(experiment, requirement) || all_bear(experiment, samples, requirement))
            continue;

        struct judgement judgement = judge_bound(experiment, &cautious, requirement);

        if (!worst || verdict_strain(requirement, &judgement) > most) {
            worst = requirement;
            most = verdict_strain(requirement, &judgement);
        }
    }
    return worst;
}

/* Starved scenarios take no time, so a search would climb on them for ever. */
bool verdict_is_overwhelmed(const struct experiment *experiment, const struct samples *samples)
{
    return verdict_falls_behind(experiment, samples) || samples_raised(samples, "fileset");
}

bool verdict_load_is_borne(const struct experiment *experiment, const struct samples *samples)
{
    return !verdict_limit_not_borne(experiment, samples) &&
           !verdict_is_overwhelmed(experiment, samples);
}

bool verdict_has_capacity(const struct experiment *experiment)
{
    const struct point *end = experiment_search_end(experiment);

    if (!end || experiment->search.stage != SEARCH_FOUND || end->samples.trust == CHECK_INVALID ||
        end->samples.idle)
        return false;
    for (size_t i = 0; i < experiment->steering_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];

        if (steers_search(experiment, requirement) &&
            verdict_judge(experiment, end, requirement).verdict != VERDICT_PASS)
            return false;
    }
    return true;
}

/* `op` is empty to ask for a limit that covers all of the target's. */
static bool limits_errors(const struct experiment *experiment, const char *target, const char *op)
{
    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];
        struct metric_name name = metric_of(experiment, requirement);

        if (allows_errors(requirement) && requirement_is_ceiling(requirement) &&
            (!*name.target || reaches(experiment, requirement, target)) &&
            (!*name.operation || strcmp(name.operation, op) == 0))
            return true;
    }
    return false;
}

static double errors_of(const struct run_summary *summary, const char *target, const char *op)
{
    char *name = text_format("%s.%s%serrors", target, op, *op ? "." : "");
    double errors = fmax(0, metrics_value(&summary->metrics, name));

    free(name);
    return errors;
}

bool verdict_leaves_errors(const struct experiment *experiment, const struct run_summary *summary)
{
    if (!(metrics_value(&summary->metrics, "errors") > 0))
        return false;
    for (size_t i = 0; i < summary->target_count; i++) {
        const char *target = summary->targets[i].name;
        double left = errors_of(summary, target, "");

        if (left == 0 || limits_errors(experiment, target, ""))
            continue;
        for (const struct op_desc *op = operations; op < operations + OP_COUNT; op++)
            if (op->traits & OPS_REQUEST && limits_errors(experiment, target, op->name))
                left -= errors_of(summary, target, op->name);
        if (left > 0)
            return true;
    }
    return false;
}

bool verdict_hangs_on_outage(const struct experiment *experiment, const struct run_summary *summary)
{
    for (size_t i = 0; i < experiment->spec.requirement_count; i++)
        if (is_outage(&experiment->spec.requirements[i]) &&
            highest_in(experiment, summary, &experiment->spec.requirements[i]) > 0)
            return true;
    return false;
}

bool verdict_is_complete(const struct experiment *experiment)
{
    return experiment_is_over(experiment) && experiment->runs_failed == 0 &&
           !experiment->has_unlimited_errors;
}

enum verdict verdict_of_point(const struct experiment *experiment, const struct point *point)
{
    enum verdict verdict = VERDICT_NONE;

    if (is_failed_floor(experiment, point) ||
        (experiment->kind == KIND_SEARCH && verdict_falls_behind(experiment, &point->samples)))
        return VERDICT_FAIL;
    for (size_t i = 0; i < experiment->spec.requirement_count; i++)
        verdict = verdict_worst(
            verdict, verdict_judge(experiment, point, &experiment->spec.requirements[i]).verdict);
    return verdict;
}

static bool search_is_open(const struct experiment *experiment)
{
    return experiment->kind == KIND_SEARCH && !experiment_search_end(experiment);
}

enum verdict verdict_of_requirement(const struct experiment *experiment,
                                    const struct require_spec *requirement)
{
    enum verdict verdict = search_is_open(experiment) ? VERDICT_INCONCLUSIVE : VERDICT_NONE;

    for (size_t i = 0; i < experiment->point_count; i++) {
        const struct point *point = &experiment->points[i];

        if (experiment_point_counts(experiment, point))
            verdict = verdict_worst(verdict, verdict_judge(experiment, point, requirement).verdict);
    }
    return verdict;
}

enum verdict verdict_of_experiment(const struct experiment *experiment)
{
    const struct point *end = experiment_search_end(experiment);
    enum verdict verdict = end ? verdict_of_point(experiment, end) : VERDICT_NONE;

    for (size_t i = 0; i < experiment->spec.requirement_count; i++)
        verdict = verdict_worst(
            verdict, verdict_of_requirement(experiment, &experiment->spec.requirements[i]));
    /* A run that failed, or was never made, could have changed a pass. */
    return verdict == VERDICT_PASS && !verdict_is_complete(experiment) ? VERDICT_INCONCLUSIVE
                                                                       : verdict;
}

/* Until a search has its answer, its probes are all there is to trust. */
static bool bears_on_trust(const struct experiment *experiment, const struct point *point)
{
    return search_is_open(experiment) || experiment_point_counts(experiment, point);
}

enum check_status verdict_trust(const struct experiment *experiment)
{
    enum check_status trust = experiment->runs ? CHECK_OK : CHECK_NOT_CHECKED;

    for (size_t i = 0; i < experiment->point_count; i++) {
        const struct point *point = &experiment->points[i];

        if (bears_on_trust(experiment, point) && point->samples.trust > trust)
            trust = point->samples.trust;
    }
    return trust;
}

struct raised_checks verdict_raised_checks(const struct experiment *experiment)
{
    struct raised_checks raised = { 0 };

    for (size_t i = 0; i < experiment->point_count; i++)
        if (bears_on_trust(experiment, &experiment->points[i]))
            raised_checks_merge(&raised, &experiment->points[i].samples.raised);
    return raised;
}
