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

void summary_glance(struct run_summary *summary, const struct outcome *so_far)
{
    summary->seconds = summary_seconds(so_far->window_ns);
    metrics_from_outcome(&summary->metrics, so_far);
    checks_add(&summary->checks, "cache", CHECK_NOT_CHECKED, NULL,
               "The run is still going on, and is checked when it ends.");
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

void summary_add_target(struct run_summary *summary, const char *name, const char *path)
{
    *ARRAY_APPEND(summary->targets, summary->target_count) =
        (struct summary_target){ text_copy(name), text_copy(path) };
}

void summary_list_targets(struct run_summary *summary, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++)
        summary_add_target(summary, outcome->targets[i].name, outcome->targets[i].path);
}

void summary_describe_storage(struct run_summary *summary, const struct outcome *outcome)
{
    summary_list_targets(summary, outcome);
    for (size_t i = 0; i < outcome->target_count; i++) {
        const struct outcome_target *target = &outcome->targets[i];

        summary_add_file(summary, target->name, target->path, target->identity,
                         target->preparation);
    }
    summary->power_sources = isnan(outcome_watts(outcome)) ? 0 : outcome->power.sources;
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
    for (size_t i = 0; i < summary->target_count; i++) {
        free(summary->targets[i].name);
        free(summary->targets[i].path);
    }
    free(summary->targets);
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

/* Looks from *index on, round the list, since metrics and checks come in the targets' order. */
static bool find_target(const struct run_summary *summary, const char *name, size_t length,
                        size_t *index)
{
    for (size_t i = 0; i < summary->target_count; i++) {
        const char *own = summary->targets[*index].name;

        if (strncmp(own, name, length) == 0 && !own[length])
            return true;
        *index = (*index + 1) % summary->target_count;
    }
    return false;
}

static void deal_metrics(const struct run_summary *summary, struct run_summary *parts)
{
    for (size_t i = 0, at = 0; i < summary->metrics.count; i++) {
        const struct metric *metric = &summary->metrics.items[i];
        size_t length = strcspn(metric->name, ".");

        if (metric->name[length] && find_target(summary, metric->name, length, &at))
            *ARRAY_APPEND(parts[at].metrics.items, parts[at].metrics.count) =
                (struct metric){ metric->name + length + 1, metric->value };
    }
}

static void deal_checks(const struct run_summary *summary, struct run_summary *parts)
{
    for (size_t i = 0, at = 0; i < summary->checks.count; i++) {
        const struct check *check = &summary->checks.items[i];

        if (check->target && find_target(summary, check->target, strlen(check->target), &at))
            *ARRAY_APPEND(parts[at].checks.items, parts[at].checks.count) = *check;
        else
            for (struct run_summary *part = parts; part < parts + summary->target_count; part++)
                *ARRAY_APPEND(part->checks.items, part->checks.count) = *check;
    }
}

struct run_summary *summary_split(const struct run_summary *summary)
{
    struct run_summary *parts = memory_zeroed(summary->target_count, sizeof *parts);

    for (size_t i = 0; i < summary->target_count; i++) {
        parts[i] = *summary;
        parts[i].metrics = (struct metrics){ 0 };
        parts[i].checks = (struct checks){ 0 };
        parts[i].targets = &summary->targets[i];
        parts[i].target_count = 1;
    }
    deal_metrics(summary, parts);
    deal_checks(summary, parts);
    return parts;
}

void summary_free_parts(struct run_summary *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(parts[i].metrics.items);
        free(parts[i].checks.items);
    }
    free(parts);
}
