#include "analysis/record.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "host/evidence.h"

double record_seconds(uint64_t window_ns)
{
    uint64_t microseconds = (window_ns + NS_PER_US / 2) / NS_PER_US;

    return (double)microseconds / 1e6;
}

void record_observe(struct run_record *record, const struct span_spec *span,
                    const struct outcome *outcome, bool host_is_shared)
{
    record->end = outcome->end;
    record->seconds = record_seconds(outcome->window_ns);
    metrics_from_outcome(&record->metrics, outcome);
    checks_run(span, outcome, host_is_shared, &record->checks);
}

void record_add_setting(struct run_record *record, const char *key, const char *value)
{
    *ARRAY_APPEND(record->settings, record->setting_count) =
        (struct record_setting){ .key = text_copy(key), .value = text_copy(value) };
}

void record_add_volume(struct run_record *record, const char *file_system, const char *source)
{
    const char *gap = record->storage ? " and " : "";

    file_system = file_system ? file_system : "";
    source = source && strcmp(source, file_system) != 0 ? source : "";
    if (*file_system || *source)
        text_append(&record->storage, "%s%s%s%s", gap, file_system,
                    *file_system && *source ? " on " : "", source);
}

void record_add_model(struct run_record *record, const char *model)
{
    if (model && *model && record->storage && !strstr(record->storage, model))
        text_append(&record->storage, " (%s)", model);
}

void record_add_file(struct run_record *record, const char *target, const char *path,
                     const char *identity, const char *preparation)
{
    *ARRAY_APPEND(record->files, record->file_count) = (struct record_file){
        .target = text_copy(target),
        .path = text_copy(path),
        .identity = identity ? text_copy(identity) : NULL,
        .preparation = preparation ? text_copy(preparation) : NULL,
    };
}

void record_describe_storage(struct run_record *record, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++) {
        const struct outcome_target *target = &outcome->targets[i];

        record_add_file(record, target->name, target->path, target->identity, target->preparation);
    }
    if (outcome_has_error(outcome))
        record->failure = text_copy(outcome->error.text);
    if (!outcome->evidence)
        return;

    const struct storage *storage = &outcome->evidence->storage;

    for (size_t i = 0; i < storage->volume_count; i++)
        record_add_volume(record, storage->volumes[i].file_system, storage->volumes[i].source);
    for (size_t i = 0; i < storage->device_count; i++)
        record_add_model(record, storage->devices[i].model);
}

static void record_rank_free(struct record_rank *rank)
{
    free(rank->host);
    metrics_free(&rank->metrics);
    checks_free(&rank->checks);
    *rank = (struct record_rank){ 0 };
}

void record_free(struct run_record *record)
{
    for (size_t i = 0; i < record->setting_count; i++) {
        free(record->settings[i].key);
        free(record->settings[i].value);
    }
    for (size_t i = 0; i < record->rank_count; i++)
        record_rank_free(&record->ranks[i]);
    for (size_t i = 0; i < record->file_count; i++) {
        free(record->files[i].target);
        free(record->files[i].path);
        free(record->files[i].identity);
        free(record->files[i].preparation);
        free(record->files[i].stamped);
    }
    free(record->files);
    free(record->failure);
    free(record->mount_points);
    free(record->settings);
    free(record->ranks);
    free(record->storage);
    metrics_free(&record->metrics);
    checks_free(&record->checks);
    *record = (struct run_record){ 0 };
}
