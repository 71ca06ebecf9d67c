#include "experiment/remarks.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "experiment/comparison.h"
#include "experiment/phrase.h"
#include "experiment/reference.h"
#include "experiment/schedule.h"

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

static char *rounds_to_decide(const struct experiment *experiment,
                              const struct judgement *judgement)
{
    size_t rounds = verdict_rounds_needed(judgement);

    if (rounds == 0)
        return text_copy("it is too close to the limit for more rounds to decide");
    return text_format("about %zu rounds would decide it%s", rounds,
                       judgement->against_baseline && comparison_baseline_runs(experiment) > 1
                           ? ", in the baseline too"
                           : "");
}

char *remark_on_doubt(const struct experiment *experiment, const struct judgement *judgement)
{
    static const char *const reasons[] = {
        [DOUBT_NONE] = "",
        [DOUBT_NOT_RUN] = "it was not measured",
        [DOUBT_NO_METRIC] =
            "not every run has this metric, which takes that kind of I/O and enough of it",
        [DOUBT_NO_REFERENCE] = "there is nothing to compare with",
        [DOUBT_REFERENCE_LACKS_METRIC] = "what it is compared with lacks this metric",
        [DOUBT_REFERENCE_IS_ZERO] = "it is compared with zero",
        [DOUBT_SINGLE_RUN] = "a single run has no interval, so add --repeat",
        [DOUBT_INVALID_RUN] = "it rests on an invalid run",
        [DOUBT_INVALID_REFERENCE] = "it is compared with an invalid run",
        [DOUBT_IDLE] = "a target completed no I/O in the window",
        [DOUBT_OVERLOADED] =
            "the storage did not keep up with the Rate, so latency grows with the duration",
        [DOUBT_BACKLOG] =
            "the I/Os still waiting at the end would take longer than that, so run for longer",
        [DOUBT_RETRIED] = "the storage failed in a run, which was then made again",
        [DOUBT_CUT_OFF] =
            "slow requests were still out at the end, and release 1.0 did not time those",
        [DOUBT_NOT_DURABLE] = "nothing is durable on this storage, so a flush has no work to do",
        [DOUBT_RATE_FELL] = "the rate fell during the run",
        [DOUBT_ONE_RUN_FAR_OFF] = "one run missed the limit by more than a factor of two",
    };

    if (judgement->doubt == DOUBT_STRADDLES)
        return rounds_to_decide(experiment, judgement);
    if (judgement->doubt == DOUBT_NO_REFERENCE && !experiment->baseline.path)
        return text_copy("there is nothing to compare with yet, but this result's XML can be the "
                         "--baseline of the next");
    return text_copy(reasons[judgement->doubt]);
}

const char *remark_on_figure(const struct judgement *judgement)
{
    static const char *const kinds[] = { [FIGURE_MEAN] = "",
                                         [FIGURE_AT_END] = " at the end of the window",
                                         [FIGURE_WORST_RUN] = " in the worst run" };

    return kinds[judgement->kind];
}

char *remark_on_judgement(const struct experiment *experiment,
                          const struct require_spec *requirement, const struct judgement *judgement)
{
    const struct estimate *figure = &judgement->figure;
    bool compares = requirement->kind == REQUIRE_WORSE_BY;
    struct units_text (*show)(double) = compares ? phrase_change : phrase_number;
    const char *unit = compares ? "" : phrase_unit(requirement->metric);
    char *limit = phrase_requirement(requirement);
    char *text = text_format("Required %s", limit);

    if (figure->count)
        text_append(&text, "; measured %s%s", show(figure->value).text, unit);
    if (estimate_has_interval(figure))
        text_append(&text, " (%s to %s)", show(figure->low).text, show(figure->high).text);
    text_append(&text, "%s", remark_on_figure(judgement));
    if (judgement->verdict == VERDICT_INCONCLUSIVE) {
        char *doubt = remark_on_doubt(experiment, judgement);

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

        for (size_t j = 0; reference && j < reference->raised.count; j++)
            if (strcmp(reference->raised.items[j].id, "drift") == 0)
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
        caveats[count++] =
            text_format("Unfinished: %zu of %s%zu runs are done.", experiment->runs,
                        experiment->kind == KIND_SEARCH ? "about " : "", experiment->runs + left);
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
    return count;
}
