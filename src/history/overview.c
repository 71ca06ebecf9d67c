#include "history/overview.h"

#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "experiment/phrase.h"

struct units_text overview_date(int64_t seconds)
{
    struct units_text date = { "" };
    time_t time = seconds;
    struct tm utc;

    if (gmtime_r(&time, &utc))
        strftime(date.text, sizeof date.text, "%FT%TZ", &utc);
    return date;
}

char *overview_subject(const struct setup *setup, const struct measurement *measurement)
{
    const struct profile *profile = setup->profile;
    const char *gap = *measurement->point ? ", " : "";

    if (measurement->span == 0 || (profile && profile->span_count == 1))
        return text_copy(measurement->point);
    if (profile && measurement->span <= profile->span_count)
        return text_format("%s%s%s", profile->spans[measurement->span - 1].name, gap,
                           measurement->point);
    return text_format("span%u%s%s", measurement->span, gap, measurement->point);
}

struct census {
    size_t verdicts[VERDICT_FAIL + 1];
    size_t not_complete;
    size_t histories, searched; /* the second: those that are long enough */
    size_t changes, drifts;     /* the first counts results at which any metric stepped */
    size_t unusual_ends;
    /* The latest step, in the first metric that has it. */
    const struct setup *setup;
    const struct trend *trend;
    const struct step *step;
};

static void count_steps(struct census *census, const struct setup *setup)
{
    bool *changed = memory_zeroed(setup->count, sizeof *changed);
    bool searched = false, ends_unusually = false;

    for (size_t k = 0; k < setup->trend_count; k++) {
        const struct trend *trend = &setup->trends[k];

        searched |= trend->steps.searched;
        ends_unusually |= setup->dated > 0 && trend->steps.unusual[setup->dated - 1];
        for (size_t i = 0; i < trend->steps.count; i++) {
            const struct step *step = &trend->steps.items[i];

            census->drifts += step->is_drift;
            if (step->is_drift || changed[step->at])
                continue;
            changed[step->at] = true;
            census->changes++;
            if (!census->step || setup->results[step->at].seconds >
                                     census->setup->results[census->step->at].seconds) {
                census->setup = setup;
                census->trend = trend;
                census->step = step;
            }
        }
    }
    census->searched += searched;
    census->unusual_ends += ends_unusually;
    free(changed);
}

static struct census take_census(const struct collection *collection)
{
    struct census census = { 0 };

    for (size_t k = 0; k < collection->setup_count; k++) {
        const struct setup *setup = &collection->setups[k];

        for (size_t i = 0; i < setup->count; i++) {
            census.verdicts[setup->results[i].verdict]++;
            census.not_complete += setup->results[i].state != RESULT_COMPLETE;
        }
        census.histories += setup->count > 1;
        count_steps(&census, setup);
    }
    return census;
}

static enum verdict verdict_of(const struct collection *collection, const struct census *census)
{
    if (census->verdicts[VERDICT_FAIL] > 0)
        return VERDICT_FAIL;
    if (census->verdicts[VERDICT_INCONCLUSIVE] > 0 ||
        (census->verdicts[VERDICT_PASS] > 0 && collection->fault_count > 0))
        return VERDICT_INCONCLUSIVE;
    return census->verdicts[VERDICT_PASS] > 0 && census->verdicts[VERDICT_NONE] == 0 ? VERDICT_PASS
                                                                                     : VERDICT_NONE;
}

enum verdict overview_verdict(const struct collection *collection)
{
    struct census census = take_census(collection);

    return verdict_of(collection, &census);
}

static void tell_latest_step(const struct census *census, bool of_several, char **text)
{
    const struct step *step = census->step;
    char *subject = overview_subject(census->setup, census->trend->first);

    if (census->changes > 1)
        text_append(text, " %s step changes. In the latest,", units_count(census->changes).text);
    else
        text_append(text, " One step change:");
    text_append(text, " %s%s%s %s", census->trend->first->metric, *subject ? " of " : "", subject,
                step->after > step->before ? "rose" : "fell");
    if (step->before > 0)
        text_append(text, " by %s", phrase_change(step->after / step->before).text + 1);
    text_append(text, " on %.10s, at result %s%s%s.",
                overview_date(census->setup->results[step->at].seconds).text,
                units_count(step->at + 1).text, of_several ? " of " : "",
                of_several ? census->setup->name : "");
    free(subject);
}

char *overview_headline(const struct collection *collection)
{
    struct census census = take_census(collection);
    enum verdict verdict = verdict_of(collection, &census);
    struct units_text all = units_count(collection->result_count);
    const char *plural = phrase_plural(collection->result_count);
    char *text = NULL;

    if (collection->fault_count > 0)
        text_append(&text, "Incomplete: %s file%s cannot be read. ",
                    units_count(collection->fault_count).text,
                    phrase_plural(collection->fault_count));
    if (verdict == VERDICT_FAIL)
        text_append(&text, "Failed: %s of %s result%s missed a limit.",
                    units_count(census.verdicts[verdict]).text, all.text, plural);
    else if (census.verdicts[VERDICT_INCONCLUSIVE] > 0)
        text_append(&text, "Inconclusive: %s of %s result%s neither met nor missed a limit.",
                    units_count(census.verdicts[VERDICT_INCONCLUSIVE]).text, all.text, plural);
    else if (verdict == VERDICT_PASS)
        text_append(&text, "Passed: %s result%s met every limit.", all.text, plural);
    else if (collection->setup_count > 1)
        text_append(&text, "%s results of %s set-ups.", all.text,
                    units_count(collection->setup_count).text);
    else
        text_append(&text, "%s result%s.", all.text, plural);
    if (census.step)
        tell_latest_step(&census, collection->setup_count > 1, &text);
    else if (census.searched > 0)
        text_append(&text, " No step change was found.");
    else if (census.histories > 0)
        text_append(&text, " Too few to look for step changes.");
    if (census.drifts > 0)
        text_append(&text, " Some figures drift.");
    if (census.unusual_ends > 0)
        text_append(&text, " The latest result%s is unusual.",
                    census.histories > 1 ? " of a history" : "");
    if (census.not_complete > 0)
        text_append(&text, " Failed, stopped or invalid: %s.",
                    units_count(census.not_complete).text);
    return text;
}
