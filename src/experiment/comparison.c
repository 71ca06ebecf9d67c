#include "experiment/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "experiment/precision.h"
#include "experiment/verdict.h"
#include "host/power_source.h"

static const char *setting_of(const struct run_summary *summary, const char *key)
{
    for (size_t i = 0; i < summary->setting_count; i++)
        if (strcmp(summary->settings[i].key, key) == 0)
            return summary->settings[i].value;
    return NULL;
}

static bool has_entry(const struct run_summary *summary, const struct vary_spec *vary, size_t entry)
{
    for (size_t key = 0; key < vary->key_count; key++) {
        const char *value = setting_of(summary, vary->keys[key].text);

        if (!value || strcmp(value, vary->values[entry * vary->key_count + key]) != 0)
            return false;
    }
    return true;
}

/* The point that has exactly the run's settings, or NULL. */
static struct point *point_like(const struct experiment *experiment,
                                const struct run_summary *summary)
{
    size_t index = 0;
    size_t key_count = 0;

    for (size_t i = 0; i < experiment->spec.vary_count; i++) {
        const struct vary_spec *vary = &experiment->spec.varies[i];
        size_t entry = 0;

        while (entry < vary->entry_count && !has_entry(summary, vary, entry))
            entry++;
        if (entry == vary->entry_count)
            return NULL;
        index = index * vary->entry_count + entry;
        key_count += vary->key_count;
    }
    return key_count == summary->setting_count ? &experiment->points[index] : NULL;
}

/* One point stands for all: where they are on different storage, their paths say so. */
static bool keep_storage(char **storage, const struct run_summary *summary)
{
    if (*storage || !summary->storage || summary->label.point != 1)
        return false;
    *storage = text_copy(summary->storage);
    return true;
}

void comparison_note_storage(struct experiment *experiment)
{
    const char *was = experiment->baseline.storage;

    if (was && experiment->storage && strcmp(was, experiment->storage) != 0)
        comparison_add_difference(experiment, true, "storage", was, experiment->storage);
}

void comparison_note_power(struct experiment *experiment)
{
    uint32_t was = experiment->baseline.power_sources, is = experiment->power_sources;

    if (!was || !is || was == is)
        return;

    char *before = power_source_names(was), *now = power_source_names(is);

    comparison_add_difference(experiment, true, "source of power", before, now);
    free(before);
    free(now);
}

void comparison_add_own_run(struct experiment *experiment, const struct run_summary *summary)
{
    if (!experiment->power_sources) {
        experiment->power_sources = summary->power_sources;
        comparison_note_power(experiment);
    }
    experiment->mixes_power |=
        summary->power_sources && summary->power_sources != experiment->power_sources;
    if (keep_storage(&experiment->storage, summary))
        comparison_note_storage(experiment);
}

void comparison_add_baseline_run(struct experiment *experiment, const struct run_summary *summary)
{
    struct baseline *baseline = &experiment->baseline;

    if (summary->end != END_COMPLETE)
        return;
    keep_storage(&baseline->storage, summary);
    if (!baseline->power_sources)
        baseline->power_sources = summary->power_sources;
    if (summary->setting_count == 0) {
        samples_add(&baseline->general, &experiment->columns, summary);
    } else if (experiment->kind == KIND_SEARCH) {
        /* A search ends on its answer, so each new point replaces the one before. */
        if (summary->label.point != baseline->general_point)
            samples_free(&baseline->last_point);
        baseline->general_point = summary->label.point;
        samples_add(&baseline->last_point, &experiment->columns, summary);
    } else {
        struct point *point = point_like(experiment, summary);

        if (point)
            samples_add(&point->baseline, &experiment->columns, summary);
    }
}

void comparison_take_answer(struct experiment *experiment, const struct experiment *stored)
{
    struct baseline *baseline = &experiment->baseline;
    double confidence = precision_confidence(stored);

    if (experiment->kind == KIND_SEARCH && verdict_has_capacity(stored)) {
        samples_free(&baseline->general);
        baseline->general = baseline->last_point;
        baseline->last_point = (struct samples){ 0 };
    }
    samples_widen(&baseline->general, confidence);
    for (size_t i = 0; i < experiment->point_count; i++)
        samples_widen(&experiment->points[i].baseline, confidence);
}

void comparison_add_difference(struct experiment *experiment, bool in_machine, const char *name,
                               const char *baseline, const char *current)
{
    *ARRAY_APPEND(experiment->baseline.differences, experiment->baseline.difference_count) =
        (struct difference){ in_machine, text_copy(name), text_copy(baseline), text_copy(current) };
}

size_t comparison_baseline_runs(const struct experiment *experiment)
{
    size_t runs = experiment->baseline.general.runs;

    for (size_t i = 0; i < experiment->point_count; i++)
        runs += experiment->points[i].baseline.runs;
    return runs;
}
