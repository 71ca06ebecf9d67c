#include "analysis/verdict.h"

#include "analysis/comparison.h"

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

static struct judgement judge_bound(const struct experiment *experiment,
                                    const struct samples *samples,
                                    const struct require_spec *requirement)
{
    struct estimate mean =
        samples_mean(samples, experiment_column(experiment, requirement->metric));

    return against_limit(mean, requirement->limit, requirement->kind == REQUIRE_MAX);
}

static struct judgement judge_change(const struct experiment *experiment, const struct point *point,
                                     const struct require_spec *requirement)
{
    const struct samples *reference = comparison_reference(experiment, point);
    size_t column = experiment_column(experiment, requirement->metric);
    double slack = requirement->limit / 100;
    struct judgement judgement = against_limit(
        comparison_ratio(experiment, point, column),
        requirement->higher_is_better ? 1 - slack : 1 + slack, !requirement->higher_is_better);

    judgement.against_baseline = experiment->baseline.path != NULL;
    if (samples_mean(&point->samples, column).count == 0)
        return doubted(judgement, DOUBT_NO_METRIC);
    if (!reference)
        return doubted(judgement, DOUBT_NO_REFERENCE);
    if (samples_mean(reference, column).count == 0)
        return doubted(judgement, DOUBT_REFERENCE_LACKS_METRIC);
    if (judgement.figure.count == 0)
        return doubted(judgement, DOUBT_REFERENCE_IS_ZERO);
    if (reference->trust == CHECK_INVALID)
        return doubted(judgement, DOUBT_INVALID_REFERENCE);
    return judgement.figure.count == 1 ? doubted(judgement, DOUBT_SINGLE_RUN) : judgement;
}

/* Whether a search gave up because both probes of its smallest value failed. That is a failure,
 * however wide the interval of two runs. */
static bool is_failed_floor(const struct experiment *experiment, const struct point *point)
{
    return point == experiment_search_end(experiment) && !point->confirming &&
           point->samples.trust != CHECK_INVALID;
}

struct judgement verdict_judge(const struct experiment *experiment, const struct point *point,
                               const struct require_spec *requirement)
{
    bool compares = requirement->kind == REQUIRE_WORSE_BY;
    struct judgement judgement = { 0 };

    if (compares && (comparison_reference_point(experiment, point) == point ||
                     !experiment_point_counts(experiment, point)))
        return judgement;
    if (point->samples.runs == 0)
        return doubted(judgement, DOUBT_NOT_RUN);
    judgement = compares ? judge_change(experiment, point, requirement)
                         : judge_bound(experiment, &point->samples, requirement);
    if (point->samples.trust == CHECK_INVALID && judgement.figure.count)
        return doubted(judgement, DOUBT_INVALID_RUN);
    if (judgement.doubt == DOUBT_STRADDLES && !compares && is_failed_floor(experiment, point) &&
        (judgement.figure.value > judgement.limit) == (requirement->kind == REQUIRE_MAX)) {
        judgement.verdict = VERDICT_FAIL;
        judgement.doubt = DOUBT_NONE;
    }
    return judgement;
}

size_t verdict_rounds_needed(const struct judgement *judgement)
{
    if (judgement->doubt != DOUBT_STRADDLES)
        return 0;
    return interval_samples_to_exclude(&judgement->figure, judgement->limit);
}

bool verdict_falls_behind(const struct samples *samples)
{
    return samples->backlog_shares > VERDICT_BACKLOG_SHARE * (double)samples->runs;
}

static bool steers_search(const struct experiment *experiment,
                          const struct require_spec *requirement)
{
    if (requirement->kind == REQUIRE_MIN)
        return !experiment->spec.varies->keys->is_load;
    return requirement->kind == REQUIRE_MAX;
}

bool verdict_load_is_borne(const struct experiment *experiment, const struct samples *samples)
{
    for (size_t i = 0; i < experiment->steering_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];

        if (!steers_search(experiment, requirement))
            continue;

        struct judgement judgement = judge_bound(experiment, samples, requirement);

        if (judgement.verdict != VERDICT_PASS && judgement.doubt != DOUBT_NO_METRIC)
            return false;
    }
    return !verdict_falls_behind(samples);
}

enum verdict verdict_of_point(const struct experiment *experiment, const struct point *point)
{
    enum verdict verdict = VERDICT_NONE;

    if (is_failed_floor(experiment, point) ||
        (experiment->kind == KIND_SEARCH && verdict_falls_behind(&point->samples)))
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
    /* Rounds that were never run could have changed a pass. */
    if (verdict == VERDICT_PASS && !end &&
        experiment->runs < experiment->point_count * experiment->spec.repeat)
        return VERDICT_INCONCLUSIVE;
    return verdict;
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

struct findings verdict_findings(const struct experiment *experiment)
{
    struct findings findings = { 0 };

    for (size_t i = 0; i < experiment->point_count; i++)
        if (bears_on_trust(experiment, &experiment->points[i]))
            findings_merge(&findings, &experiment->points[i].samples.findings);
    return findings;
}
