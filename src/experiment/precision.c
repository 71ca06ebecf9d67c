#include "experiment/precision.h"

#include <math.h>

#include "base/memory.h"
#include "experiment/phrase.h"
#include "experiment/verdict.h"

/* Stopping on the width alone favours runs that happen to agree, but not those that happen to be
 * high or low. Its cost does not grow with the rounds. */
#define LOOKS_WITHOUT_LIMITS 2.5

/* Pocock's rule: the 5% of misses are shared out equally among the looks at the data. Later looks
 * see mostly the same runs, so they count for less than one each. The curve is fitted to
 * simulations of Student's interval, with some room for skewed noise. */
double precision_confidence(const struct experiment *experiment)
{
    if (experiment->spec.precision == 0)
        return INTERVAL_CONFIDENCE;

    double growth = log(experiment->spec.repeat - (PRECISION_LEAST_ROUNDS - 1));
    double looks = 1 + growth + 0.6 * growth * growth;

    if (experiment->steering_count == 0)
        looks = fmin(looks, LOOKS_WITHOUT_LIMITS);
    return 1 - (1 - INTERVAL_CONFIDENCE) / looks;
}

/* The points that get the rounds are this one and all after it. */
static size_t first_point(const struct experiment *experiment)
{
    return experiment->kind == KIND_SEARCH ? experiment->point_count - 1 : 0;
}

static bool has_several_points(const struct experiment *experiment)
{
    return experiment->point_count - first_point(experiment) > 1;
}

size_t precision_rounds(const struct experiment *experiment)
{
    if (experiment->kind != KIND_SEARCH)
        return experiment->runs / experiment->point_count;
    if (experiment->point_count == 0)
        return 0;

    const struct point *last = &experiment->points[first_point(experiment)];

    return last->confirming ? last->samples.runs : 0;
}

/* Half the interval, as a share of the figure. Storage that did nothing is not known precisely. */
static double margin_of(const struct estimate *figure)
{
    return figure->value > 0 ? (figure->high - figure->low) / 2 / figure->value : INFINITY;
}

static double widest_margin(const struct experiment *experiment)
{
    double widest = 0;

    for (size_t i = first_point(experiment); i < experiment->point_count; i++) {
        struct estimate rate = samples_mean(&experiment->points[i].samples, COLUMN_OPS);

        widest = fmax(widest, margin_of(&rate));
    }
    return widest;
}

/* From the least to the most reason for another round. */
enum standing {
    STANDING_DECIDED,
    STANDING_UNDECIDABLE, /* evidence is missing, which more rounds would not supply */
    STANDING_TOO_CLOSE,   /* known within the precision, and still unlikely to be decided */
    STANDING_OPEN,
};

static enum standing standing_at(const struct experiment *experiment,
                                 const struct judgement *judgement)
{
    if (judgement->verdict != VERDICT_INCONCLUSIVE)
        return STANDING_DECIDED;
    if (judgement->doubt != DOUBT_STRADDLES)
        return STANDING_UNDECIDABLE;
    return margin_of(&judgement->figure) <= experiment->spec.precision &&
                   !interval_would_exclude(&judgement->figure, judgement->limit,
                                           experiment->spec.repeat)
               ? STANDING_TOO_CLOSE
               : STANDING_OPEN;
}

/* A limit that fails at one point has failed, whatever the others show. */
static enum standing standing_of(const struct experiment *experiment,
                                 const struct require_spec *requirement)
{
    enum standing standing = STANDING_DECIDED;

    for (size_t i = first_point(experiment); i < experiment->point_count; i++) {
        struct judgement judgement = verdict_judge(experiment, &experiment->points[i], requirement);
        enum standing own = standing_at(experiment, &judgement);

        if (judgement.verdict == VERDICT_FAIL)
            return STANDING_DECIDED;
        standing = own > standing ? own : standing;
    }
    return standing;
}

/* Of the first `count` limits. Without any, there is nothing that could be decided. */
static enum standing standing_of_limits(const struct experiment *experiment, size_t count)
{
    enum standing standing = count ? STANDING_DECIDED : STANDING_UNDECIDABLE;

    for (size_t i = 0; i < count; i++) {
        enum standing own = standing_of(experiment, &experiment->spec.requirements[i]);

        standing = own > standing ? own : standing;
    }
    return standing;
}

static enum standing standing_in_search(const struct experiment *experiment)
{
    const struct point *point = &experiment->points[first_point(experiment)];
    const struct require_spec *missed = verdict_limit_not_borne(experiment, &point->samples);
    enum verdict verdict = missed ? verdict_judge(experiment, point, missed).verdict : VERDICT_NONE;

    /* The search steps down from here whatever the other limits say. */
    if (verdict == VERDICT_FAIL || verdict_is_overwhelmed(experiment, &point->samples))
        return STANDING_DECIDED;
    /* A search also counts the backlog against a latency, and that interval still holds the limit.
     */
    if (verdict == VERDICT_PASS)
        return STANDING_OPEN;

    /* WorseBy is judged only where a search ends, so judge as if it ended here. */
    struct experiment ended = *experiment;

    ended.search.stage = SEARCH_FOUND;
    return standing_of_limits(&ended, experiment->steering_count);
}

/* Of the limits that the experiment ran with. */
static enum standing standing_of_own(const struct experiment *experiment)
{
    return experiment->kind == KIND_SEARCH
               ? standing_in_search(experiment)
               : standing_of_limits(experiment, experiment->steering_count);
}

enum rounds_end precision_decide(const struct experiment *experiment)
{
    enum standing limits = standing_of_own(experiment);
    bool is_last = precision_rounds(experiment) == experiment->spec.repeat;
    bool is_held = limits >= (is_last ? STANDING_TOO_CLOSE : STANDING_OPEN);

    if (!is_held && widest_margin(experiment) <= experiment->spec.precision)
        return ROUNDS_PRECISE;
    if (limits == STANDING_DECIDED)
        return ROUNDS_DECIDED;
    return is_last ? ROUNDS_USED_UP : ROUNDS_GO_ON;
}

static void append_margin(char **text, const struct experiment *experiment)
{
    double margin = widest_margin(experiment);
    const char *where = has_several_points(experiment) ? " at one point" : "";

    if (isinf(margin))
        text_append(text, " Nothing completed%s, so no precision could be reached.", where);
    else if (margin > experiment->spec.precision)
        text_append(text, " The rate's interval is ±%s%s, wider than the %s%% asked for.%s",
                    phrase_percent(margin).text, where,
                    phrase_number(100 * experiment->spec.precision).text,
                    experiment->rounds_end == ROUNDS_USED_UP
                        ? " Longer runs or a higher --repeat would narrow it."
                        : "");
}

char *precision_remark(const struct experiment *experiment)
{
    if (!experiment->rounds_end || !experiment_is_over(experiment))
        return NULL;

    enum standing limits = standing_of_own(experiment);
    char *text = text_format("Stopped after %zu rounds, ", precision_rounds(experiment));

    if (experiment->rounds_end == ROUNDS_PRECISE) {
        text_append(&text, "as the rate was known within %s%%%s.%s",
                    phrase_number(100 * experiment->spec.precision).text,
                    has_several_points(experiment) ? " at every point" : "",
                    limits == STANDING_TOO_CLOSE
                        ? " A limit is too close to call in the rounds that --repeat allows."
                        : "");
        return text;
    }
    if (experiment->rounds_end == ROUNDS_DECIDED) {
        /* A stored result may be judged by more limits, or against another baseline. */
        bool are_the_same = limits == STANDING_DECIDED &&
                            experiment->steering_count == experiment->spec.requirement_count;

        text_append(&text, "as the limits%s were decided.",
                    are_the_same ? "" : " that applied then");
    } else {
        text_append(&text, "the most allowed%s.",
                    limits >= STANDING_TOO_CLOSE ? ", with a limit undecided" : "");
    }
    append_margin(&text, experiment);
    return text;
}
