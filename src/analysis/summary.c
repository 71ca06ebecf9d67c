#include "analysis/summary.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "host/evidence.h"

double summary_seconds(uint64_t window_ns)
{
    uint64_t microseconds = (window_ns + NS_PER_US / 2) / NS_PER_US;

    return (double)microseconds / 1e6;
}

void summary_observe(struct run_summary *summary, const struct span_spec *span,
                     const struct outcome *outcome, bool host_is_shared)
{
    summary->end = outcome->end;
    summary->seconds = summary_seconds(outcome->window_ns);
    metrics_from_outcome(&summary->metrics, outcome);
    checks_run(span, outcome, host_is_shared, &summary->checks);
}

void summary_add_setting(struct run_summary *summary, const char *key, const char *value)
{
    *ARRAY_APPEND(summary->settings, summary->setting_count) =
        (struct summary_setting){ .key = text_copy(key), .value = text_copy(value) };
}

void summary_add_volume(struct run_summary *summary, const char *file_system, const char *source)
{
    const char *gap = summary->storage ? " and " : "";

    file_system = file_system ? file_system : "";
    source = source && strcmp(source, file_system) != 0 ? source : "";
    if (*file_system || *source)
        text_append(&summary->storage, "%s%s%s%s", gap, file_system,
                    *file_system && *source ? " on " : "", source);
}

void summary_add_model(struct run_summary *summary, const char *model)
{
    if (model && *model && summary->storage && !strstr(summary->storage, model))
        text_append(&summary->storage, " (%s)", model);
}

void summary_add_file(struct run_summary *summary, const char *target, const char *path,
                      const char *identity, const char *preparation)
{
    *ARRAY_APPEND(summary->files, summary->file_count) = (struct summary_file){
        .target = text_copy(target),
        .path = text_copy(path),
        .identity = identity ? text_copy(identity) : NULL,
        .preparation = preparation ? text_copy(preparation) : NULL,
    };
}

void summary_describe_storage(struct run_summary *summary, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++) {
        const struct outcome_target *target = &outcome->targets[i];

        summary_add_file(summary, target->name, target->path, target->identity,
                         target->preparation);
    }
    if (outcome_has_error(outcome))
        summary->failure = text_copy(outcome->error.text);
    if (!outcome->evidence)
        return;

    const struct storage *storage = &outcome->evidence->storage;

    for (size_t i = 0; i < storage->volume_count; i++)
        summary_add_volume(summary, storage->volumes[i].file_system, storage->volumes[i].source);
    for (size_t i = 0; i < storage->device_count; i++)
        summary_add_model(summary, storage->devices[i].model);
}

void summary_free(struct run_summary *summary)
{
    for (size_t i = 0; i < summary->setting_count; i++) {
        free(summary->settings[i].key);
        free(summary->settings[i].value);
    }
    for (size_t i = 0; i < summary->rank_count; i++) {
        free(summary->ranks[i].host);
        metrics_free(&summary->ranks[i].metrics);
        checks_free(&summary->ranks[i].checks);
    }
    for (size_t i = 0; i < summary->file_count; i++) {
        free(summary->files[i].target);
        free(summary->files[i].path);
        free(summary->files[i].identity);
        free(summary->files[i].preparation);
        free(summary->files[i].stamped);
    }
    free(summary->files);
    free(summary->failure);
    free(summary->mount_points);
    free(summary->settings);
    free(summary->ranks);
    free(summary->storage);
    metrics_free(&summary->metrics);
    checks_free(&summary->checks);
    *summary = (struct run_summary){ 0 };
}
