#include "experiment/bottleneck.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/scenarios.h"
#include "base/memory.h"
#include "experiment/phrase.h"
#include "experiment/verdict.h"

/* Storage that takes this much longer than under the lightest load has a queue of its own. */
#define SLOWER_FACTOR 1.5
#define WAITING_SHARE 0.25
/* How far the operations' means may be from adding up to a scenario's. Beyond that, the scenario's
 * calls are unlike those of the others, and their common mean says nothing about them. */
#define ESTIMATE_FACTOR 1.5
#define MOST_SHARE 0.5

/* The mean of a metric of the whole run; NAN if it is not kept or not measured. `word` may be NULL.
 */
static double figure_of(const struct experiment *experiment, const struct samples *samples,
                        const char *word, const char *metric)
{
    char *name = text_format("%s%s%s", word ? word : "", word ? "." : "", metric);
    size_t column = experiment_column(experiment, name);
    struct estimate mean =
        column < experiment->columns.count ? samples_mean(samples, column) : (struct estimate){ 0 };

    free(name);
    return mean.count ? mean.value : NAN;
}

/* The lowest value above the answer that was not borne. */
static const struct point *first_failure(const struct experiment *experiment)
{
    const struct point *end = experiment_search_end(experiment);

    if (!end || experiment->search.stage == SEARCH_NONE)
        return end;
    for (size_t place = 0; place < experiment->point_count; place++) {
        const struct point *point = &experiment->points[experiment->order[place]];

        if (point->value > end->value && !verdict_load_is_borne(experiment, &point->samples))
            return point;
    }
    return NULL;
}

/* The one that a limit is on or, if it names none, the slowest. NULL for a limit on an operation.
 */
static const struct known_scenario *scenario_at_fault(const struct experiment *experiment,
                                                      const struct samples *samples,
                                                      const struct require_spec *limit)
{
    const struct known_scenario *slowest = NULL;
    struct metric_name name =
        limit ? experiment_name(experiment, limit->metric) : (struct metric_name){ 0 };
    double slowest_ms = 0;

    if (*name.operation)
        return experiment_scenario(experiment, name.operation);
    for (size_t i = 0; i < experiment->scenario_count; i++) {
        const struct known_scenario *scenario = &experiment->scenarios[i];
        double mean_ms = figure_of(experiment, samples, scenario->spec->name, "service.mean");

        if (mean_ms > slowest_ms &&
            (!*name.target || metric_pattern_matches(name.target, scenario->target->name))) {
            slowest = scenario;
            slowest_ms = mean_ms;
        }
    }
    return slowest;
}

/* Operations are timed for the target and not for each scenario, so this is an estimate: each one's
 * mean, times how often the scenario issues it. OP_COUNT unless one takes most of the time. */
static enum operation main_operation(const struct experiment *experiment,
                                     const struct samples *samples,
                                     const struct known_scenario *scenario, double *share)
{
    double measured_ms = figure_of(experiment, samples, scenario->spec->name, "service.mean");
    double calls[OP_COUNT], sum_ms = 0, most_ms = 0;
    enum operation most = OP_COUNT;

    scenario_estimate_calls(scenario->target, scenario->spec, calls);
    for (enum operation op = 0; op < OP_COUNT; op++) {
        if (calls[op] == 0)
            continue;

        double own_ms = calls[op] * figure_of(experiment, samples, operations[op].name, "mean");

        sum_ms += own_ms;
        if (own_ms > most_ms) {
            most = op;
            most_ms = own_ms;
        }
    }
    *share = most_ms / fmax(sum_ms, measured_ms);
    if (sum_ms < ESTIMATE_FACTOR * measured_ms && measured_ms < ESTIMATE_FACTOR * sum_ms)
        return *share > MOST_SHARE ? most : OP_COUNT;
    return OP_COUNT;
}

static void say_scenario(char **text, const struct experiment *experiment,
                         const struct samples *samples, const struct require_spec *limit)
{
    const struct known_scenario *scenario = scenario_at_fault(experiment, samples, limit);
    bool is_named = limit && *experiment_name(experiment, limit->metric).operation;
    double share = 0;

    if (!scenario)
        return;
    if (!is_named && experiment->scenario_count > 1)
        text_append(text, " The slowest scenario was %s.", scenario->spec->name);

    enum operation op = main_operation(experiment, samples, scenario, &share);

    if (op != OP_COUNT)
        text_append(text, " About %s of the time that %s spent at the storage went to %s.",
                    phrase_percent(round(share * 20) / 20).text, scenario->spec->name,
                    operations[op].name);
}

/* Whether it was the wait for a free thread that failed the point: without a limit that is broken,
 * it fell behind. */
static bool waited_for_threads(const struct experiment *experiment, const struct samples *samples,
                               const struct require_spec *limit)
{
    if (!limit)
        return true;
    if (!samples->open_loop || limit->kind != REQUIRE_MAX)
        return false;

    struct samples cautious = samples_cautious(samples);
    char *service = experiment_service_name(limit->metric);
    double service_ms = service ? figure_of(experiment, &cautious, NULL, service) : NAN;

    free(service);
    return service_ms <= limit->limit &&
           service_ms < (1 - WAITING_SHARE) * figure_of(experiment, &cautious, NULL, limit->metric);
}

/* The least mean service time under any lighter load; NAN if there was none. */
static double unloaded_ms(const struct experiment *experiment, const struct point *failure)
{
    double least_ms = NAN;

    for (const struct point *point = experiment->points;
         point < experiment->points + experiment->point_count; point++)
        if (point->value < failure->value && point->samples.trust != CHECK_INVALID)
            least_ms = fmin(least_ms, figure_of(experiment, &point->samples, NULL, "service.mean"));
    return least_ms;
}

static bool is_beyond(const struct require_spec *limit, double figure)
{
    return limit->kind == REQUIRE_MAX ? figure > limit->limit : figure < limit->limit;
}

static void say_limit(char **text, const struct experiment *experiment,
                      const struct samples *samples, const struct require_spec *limit)
{
    if (!limit) {
        text_append(text, "%s of the scenarios were left waiting.",
                    phrase_percent(verdict_share_behind(experiment, samples)).text);
        return;
    }

    struct samples cautious = samples_cautious(samples);
    double figure = figure_of(experiment, samples, NULL, limit->metric);
    double cautious_figure = figure_of(experiment, &cautious, NULL, limit->metric);
    char *required = phrase_requirement(experiment, limit);

    /* The search went by the cautious figure, where that is what broke the limit. */
    if (!is_beyond(limit, figure) && is_beyond(limit, cautious_figure))
        figure = cautious_figure;
    text_append(text, "the limit \"%s\" %s", required,
                is_beyond(limit, figure) ? "did not hold" : "could not be shown to hold");
    if (!isnan(figure))
        text_append(text, " (%s%s)",
                    phrase_amount(experiment, limit->metric,
                                  &(struct estimate){ .count = 1, .value = figure })
                        .text,
                    phrase_unit(limit->metric));
    text_append(text, ".");
    free(required);
}

/* Returns whether the cause may be on this machine. */
static bool say_cause(char **text, const struct experiment *experiment, const struct point *failure,
                      const struct require_spec *limit)
{
    const struct samples *samples = &failure->samples;
    double loaded_ms = figure_of(experiment, samples, NULL, "service.mean");
    double light_ms = unloaded_ms(experiment, failure);
    bool waited = waited_for_threads(experiment, samples, limit);

    if (samples_raised(samples, "core-bound") || samples_raised(samples, "steal")) {
        text_append(text, " This machine was short of CPU there, so the storage may bear more. Use "
                          "more CPUs, or more hosts.");
        return true;
    }
    if (waited && isnan(light_ms)) {
        text_append(text, " Scenarios waited for a free thread, because the storage was at its "
                          "limit or the threads were too few. Raise ThreadsPerFile to tell which.");
        return true;
    }
    if (waited && loaded_ms < SLOWER_FACTOR * light_ms) {
        text_append(
            text,
            " Scenarios waited for a free thread while the storage had hardly slowed (%s ms "
            "for each, against %s ms at the least), so it may bear more. Raise "
            "ThreadsPerFile.",
            phrase_number(loaded_ms).text, phrase_number(light_ms).text);
        return true;
    }
    if (loaded_ms >= SLOWER_FACTOR * light_ms)
        text_append(text, " The storage had slowed from %s to %s ms for the mean scenario.",
                    phrase_number(light_ms).text, phrase_number(loaded_ms).text);
    say_scenario(text, experiment, samples, limit);
    return false;
}

struct bottleneck bottleneck_find(const struct experiment *experiment)
{
    const struct point *failure = experiment->scenario_count ? first_failure(experiment) : NULL;
    struct bottleneck found = { 0 };

    if (!failure)
        return found;

    const struct require_spec *limit = verdict_limit_not_borne(experiment, &failure->samples);
    char *place = phrase_point(experiment, failure, PHRASE_WHOLE);
    /* Starving lightens the load, so it is not why a ceiling was broken. Slow storage can be why
     * scenarios starve, since it keeps more files in use at once. */
    bool too_slow = limit && limit->kind == REQUIRE_MAX &&
                    is_beyond(limit, figure_of(experiment, &failure->samples, NULL, limit->metric));

    if (samples_raised(&failure->samples, "fileset") && !too_slow) {
        text_append(&found.text,
                    " At %s, scenarios found too few files, which says nothing about the storage. "
                    "Enlarge the file sets.",
                    place);
        found.is_clients = true;
    } else if (limit || verdict_falls_behind(experiment, &failure->samples)) {
        text_append(&found.text, " At %s, ", place);
        say_limit(&found.text, experiment, &failure->samples, limit);
        found.is_clients = say_cause(&found.text, experiment, failure, limit);
    }
    free(place);
    return found;
}
