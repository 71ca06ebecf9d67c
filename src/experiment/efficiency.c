#include "experiment/efficiency.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "experiment/phrase.h"
#include "host/power_source.h"

bool efficiency_is_idle(const struct experiment *experiment, const struct point *point)
{
    if (experiment->kind != KIND_SWEEP || point->x != 0)
        return false;

    const struct vary_spec *along = &experiment->spec.varies[experiment->along];

    return along->key_count == 1 && strcmp(along->keys->element, "Load") == 0;
}

static bool is_scored(const struct experiment *experiment)
{
    return experiment->point_count > 0 &&
           efficiency_is_idle(experiment, experiment_point_at(experiment, 0, 0));
}

static double score(const struct experiment *experiment, size_t curve, bool of_baseline)
{
    double rates = 0, watts = 0;

    if (!is_scored(experiment) || !experiment_is_over(experiment))
        return NAN;
    for (size_t place = 0; place < experiment_curve_length(experiment); place++) {
        const struct point *point = experiment_point_at(experiment, curve, place);
        const struct samples *samples = of_baseline ? &point->baseline : &point->samples;
        struct estimate power = samples_mean(samples, experiment_column(experiment, "watts"));

        if (power.count == 0 || samples->trust == CHECK_INVALID ||
            samples->power_sources != experiment->power_sources)
            return NAN;
        rates += samples_mean(samples, COLUMN_OPS).value;
        watts += power.value;
    }
    return watts > 0 ? rates / watts : NAN;
}

double efficiency_score(const struct experiment *experiment, size_t curve)
{
    return score(experiment, curve, false);
}

double efficiency_baseline_score(const struct experiment *experiment, size_t curve)
{
    return score(experiment, curve, true);
}

static void append_scores(char **text, const struct experiment *experiment)
{
    enum { MOST_NAMED = 8 };
    bool lacks = false;

    for (size_t curve = 0; curve < experiment->curve_count; curve++) {
        double own = efficiency_score(experiment, curve);

        lacks |= isnan(own);
        /* The headline has it, unless that is taken by a verdict. */
        if (!isnan(own) && experiment->curve_count == 1 && experiment->spec.requirement_count > 0)
            text_append(text, " The score is %s operations per joule.", phrase_number(own).text);
        if (isnan(own) || experiment->curve_count == 1 || curve >= MOST_NAMED)
            continue;

        char *name =
            phrase_point(experiment, experiment_point_at(experiment, curve, 0), PHRASE_ACROSS);

        text_append(text, " With %s, the score is %s operations per joule.", name,
                    phrase_number(own).text);
        free(name);
    }
    if (lacks)
        text_append(text, " There is no score unless every load is valid and has watts from the "
                          "same source.");
}

char *efficiency_remark(const struct experiment *experiment)
{
    uint32_t sources = experiment->power_sources, theirs = experiment->baseline.power_sources;

    if (!sources && is_scored(experiment) && experiment->runs > 0)
        return text_copy("Power was not measured, so there is no score for work per joule. That "
                         "takes --power-meter COMMAND, ACPI's meter, or RAPL as root.");
    if (!sources)
        return NULL;

    char *words = power_source_words(sources);
    char *text = text_format("Power was measured by %s.", words);

    free(words);
    if (experiment->mixes_power)
        text_append(&text, " Some runs had another source, so their watts cannot be compared.");
    if (theirs && theirs != sources)
        text_append(&text, " The baseline had another source, so power is not compared with it.");
    if (is_scored(experiment))
        append_scores(&text, experiment);
    return text;
}
