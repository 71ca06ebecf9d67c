#include "experiment/phrase.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/scenarios.h"
#include "base/arith.h"
#include "base/memory.h"
#include "plan/shape.h"
#include "profile/points.h"

/* With `digits` significant digits, but no zeros after the last of them that is not 0. */
static struct units_text significant(double value, int digits)
{
    struct units_text out = { "0" };

    if (!(value >= 1e-9))
        return out;
    value = fmin(value, 1e18);

    int decimals = digits - 1 - (int)floor(log10(value));

    if (decimals <= 0) {
        double unit = pow(10, -decimals);

        return units_count((uint64_t)(round(value / unit) * unit));
    }

    char *end = out.text + snprintf(out.text, sizeof out.text, "%.*f", decimals, value);

    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    return out;
}

struct units_text phrase_number(double value)
{
    return significant(value, 3);
}

static struct units_text percent_after(const char *sign, double share)
{
    double percent = round(fabs(share) * 1e4) / 100;
    struct units_text out;

    snprintf(out.text, sizeof out.text, "%s%.30s%%", sign,
             significant(percent, percent >= 95 ? 3 : 2).text);
    return out;
}

struct units_text phrase_percent(double share)
{
    return percent_after("", share);
}

struct units_text phrase_change(double ratio)
{
    return percent_after(ratio < 1 - 0.5e-4 ? "-" : "+", ratio - 1);
}

struct units_text phrase_margin(const struct estimate *estimate)
{
    if (!estimate_has_interval(estimate) || estimate->value <= 0)
        return (struct units_text){ "" };
    return percent_after("±", estimate->high / estimate->value - 1);
}

struct phrase_text phrase_interval(const struct estimate *estimate,
                                   struct units_text (*show)(double))
{
    struct phrase_text out = { "" };

    if (estimate_has_interval(estimate))
        snprintf(out.text, sizeof out.text, " (%s to %s)", show(estimate->low).text,
                 show(estimate->high).text);
    return out;
}

const char *phrase_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* The only scenario, if that copies files; else NULL. Its own bytes count a copy once. */
static const char *lone_copy(const struct experiment *experiment)
{
    return experiment->only_scenarios && experiment->scenario_count == 1 &&
                   scenarios_only_copy(&experiment->scenarios->target->files)
               ? experiment->scenarios->spec->name
               : NULL;
}

/* The only scenario, if each thread runs it once; else NULL. What counts is then when the last of
 * them is done. A Vary could make it more than once. */
static const char *lone_round(const struct experiment *experiment)
{
    static const enum field_id amounts[] = { F_PASSES, F_FILES_COUNT, F_THREADS };
    const struct span_spec *span = experiment->first_point;

    if (!experiment->only_scenarios || experiment->scenario_count != 1 || lone_copy(experiment) ||
        experiment->kind == KIND_SWEEP || experiment->kind == KIND_SEARCH)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (experiment_varies(&experiment->spec, amounts[i]))
            return NULL;
    for (size_t i = 0; i < span->target_count; i++)
        if (!scenarios_run_once(&span->targets[i], shape_target_threads(span, &span->targets[i])))
            return NULL;
    return experiment->scenarios->spec->name;
}

struct phrase_text phrase_metric(const struct experiment *experiment, const char *metric)
{
    struct phrase_text noun;
    struct metric_name name = experiment_name(experiment, metric);
    bool of_run = !*name.target;

    if (experiment->only_scenarios && strcmp(metric, "ops") == 0)
        snprintf(noun.text, sizeof noun.text, "scenarios/s");
    else if (of_run && lone_copy(experiment) && name.op_traits & OPS_SCENARIO &&
             name.def == metric_def_of("mibps"))
        snprintf(noun.text, sizeof noun.text, "MiB/s copied");
    else if (strcmp(metric, "seconds") == 0 && lone_round(experiment))
        snprintf(noun.text, sizeof noun.text, "seconds per %s", lone_round(experiment));
    else if (of_run && !*name.operation && name.def->noun)
        snprintf(noun.text, sizeof noun.text, "%s", name.def->noun);
    else if (of_run && op_is_other_work(name.op_traits) && name.def == metric_def_of("iops"))
        snprintf(noun.text, sizeof noun.text, "%ss/s", name.operation);
    else
        snprintf(noun.text, sizeof noun.text, "%s", metric);
    return noun;
}

struct phrase_text phrase_column(const struct experiment *experiment, size_t column)
{
    const struct target_column *of_targets = &experiment->columns.of_targets[column];
    const char *metric = experiment->columns.names[column];
    struct phrase_text noun;

    if (!of_targets->pattern)
        return phrase_metric(experiment, metric);
    snprintf(noun.text, sizeof noun.text, "worst %.200s",
             strcmp(of_targets->pattern, "*") == 0
                 ? phrase_metric(experiment, of_targets->name).text
                 : metric);
    return noun;
}

/* A name serves as a noun only where adding an s is likely to give its plural. */
static struct phrase_text counted_noun(const char *stem, size_t count)
{
    const char *last = stem && strlen(stem) > 1 ? stem + strlen(stem) - 1 : NULL;
    struct phrase_text noun;

    snprintf(noun.text, sizeof noun.text, "%s%s",
             last && strchr("bcdefgklmnprtw", *last) ? stem : "target", phrase_plural(count));
    return noun;
}

struct phrase_text phrase_targets(const struct experiment *experiment, size_t count)
{
    return counted_noun(experiment->stem, count);
}

const char *phrase_target(const struct point *point, const struct target_samples *target)
{
    for (size_t i = 0; i < point->samples.target_count; i++) {
        const struct target_samples *other = &point->samples.targets[i];

        if (other != target && strcmp(other->path, target->path) == 0)
            return target->name;
    }
    return target->path;
}

const char *phrase_unit(const char *metric)
{
    return metric_def_of(metric)->quantity == QUANTITY_MILLISECONDS ? " ms" : "";
}

char *phrase_figure(const struct experiment *experiment, const char *metric, double value)
{
    struct phrase_text noun = phrase_metric(experiment, metric);

    if (strcmp(noun.text, metric) != 0)
        return text_format("%s %s", phrase_number(value).text, noun.text);
    return text_format("%s %s%s", metric, phrase_number(value).text, phrase_unit(metric));
}

char *phrase_requirement(const struct experiment *experiment,
                         const struct require_spec *requirement)
{
    const char *metric = requirement->metric;
    struct phrase_text noun = phrase_metric(
        experiment, requirement->each ? experiment_without_target(experiment, metric) : metric);
    struct units_text limit = significant(requirement->limit, 9);
    char *text;

    if (requirement->limit >= 1000 && requirement->limit == floor(requirement->limit))
        limit = units_count((uint64_t)fmin(requirement->limit, 1e18));
    if (requirement->kind == REQUIRE_WORSE_BY)
        text = text_format("%s at most %s%% worse", noun.text, limit.text);
    else
        text = text_format("%s at %s %s%s", noun.text,
                           requirement->kind == REQUIRE_MAX ? "most" : "least", limit.text,
                           phrase_unit(metric));
    if (requirement->each && *metric == '*')
        text_append(&text, " on each target");
    else if (requirement->each)
        text_append(&text, " on each %.*s", (int)strcspn(metric, "."), metric);
    return text;
}

/* A short name does only while no other key has the same element. */
static const char *key_name(const struct experiment_spec *spec, const struct vary_key *key)
{
    static const char *const short_names[][2] = {
        { "RequestCount", "depth" },  { "ThreadsPerFile", "threads" },
        { "ThreadCount", "threads" }, { "Rate", "rate" },
        { "Users", "users" },
    };

    for (size_t vary = 0; vary < spec->vary_count; vary++)
        for (size_t i = 0; i < spec->varies[vary].key_count; i++) {
            const struct vary_key *other = &spec->varies[vary].keys[i];

            if (other != key && strcmp(other->element, key->element) == 0)
                return key->text;
        }
    for (size_t i = 0; i < COUNT_OF(short_names); i++)
        if (strcmp(key->element, short_names[i][0]) == 0)
            return short_names[i][1];
    return key->element;
}

static bool varies_only(const struct vary_spec *vary, const char *element)
{
    return vary->key_count == 1 && strcmp(vary->keys->element, element) == 0;
}

/* What a Vary of Count counts, or empty if it is of something else or that has no name. */
static struct phrase_text counted_by(const struct experiment *experiment,
                                     const struct vary_spec *vary, size_t count)
{
    struct phrase_text group = { "" };

    if (!varies_only(vary, "Count"))
        return group;
    if (experiment->stem)
        return phrase_targets(experiment, count);

    /* The key is [span.][target.]Count. */
    const char *key = vary->keys->text;
    size_t length = strcspn(key, ".");

    if (strncmp(key, experiment->name, length) == 0 && !experiment->name[length] && key[length])
        key += length + 1;
    if (strchr(key, '.'))
        snprintf(group.text, sizeof group.text, "%.*s", (int)strcspn(key, "."), key);

    struct phrase_text noun = counted_noun(group.text, count);

    /* There are other targets, so that word would give the wrong number. */
    return *group.text && text_starts_with(noun.text, group.text) ? noun
                                                                  : (struct phrase_text){ "" };
}

char *phrase_axis(const struct experiment *experiment, size_t vary)
{
    const struct vary_spec *spec = &experiment->spec.varies[vary];
    char *text = text_copy(counted_by(experiment, spec, 2).text);

    if (*text)
        return text;
    for (size_t key = 0; key < spec->key_count; key++)
        text_append(&text, "%s%s", key ? ":" : "", key_name(&experiment->spec, &spec->keys[key]));
    return text;
}

/* Leaves out the whole components with which all the paths begin and end. The same is cut from
 * each, and something is left of each, so different paths stay different. */
static void append_path(char **text, const struct vary_spec *vary, size_t key, const char *path)
{
    size_t length = strlen(path);
    size_t head = length, tail = length, shortest = length;

    for (size_t entry = 0; entry < vary->entry_count; entry++) {
        const char *other = vary->values[entry * vary->key_count + key];
        size_t other_length = strlen(other), same = 0;

        shortest = min_u64(shortest, other_length);
        while (same < head && path[same] == other[same])
            same++;
        head = same;
        for (same = 0; same < min_u64(tail, other_length); same++)
            if (path[length - 1 - same] != other[other_length - 1 - same])
                break;
        tail = same;
    }
    while (head > 0 && (head >= shortest || path[head - 1] != '/'))
        head--;
    while (tail > 0 && (head + tail >= shortest || path[length - tail] != '/'))
        tail--;
    text_append(text, "%.*s", (int)(length - head - tail), path + head);
}

/* Exact, unlike units_size: two points must never look alike. */
static void append_size(char **text, uint64_t bytes)
{
    static const char *const suffixes[] = { "", "K", "M", "G", "T" };
    size_t unit = 0;

    for (; bytes && bytes % KIB == 0 && unit + 1 < COUNT_OF(suffixes); unit++)
        bytes /= KIB;
    text_append(text, "%ju%s", (uintmax_t)bytes, suffixes[unit]);
}

char *phrase_value(const struct experiment *experiment, const struct point *point, size_t vary)
{
    const struct vary_spec *spec = &experiment->spec.varies[vary];
    char *text = text_copy("");

    for (size_t key = 0; key < spec->key_count; key++) {
        char *value = experiment_value(experiment, point, vary, key);
        bool is_whole = *value && !value[strspn(value, "0123456789")];

        text_append(&text, "%s", key ? ":" : "");
        if (is_whole && spec->keys[key].is_size)
            append_size(&text, strtoull(value, NULL, 10));
        else if (is_whole && spec->keys[key].is_load)
            text_append(&text, "%s", units_count(strtoull(value, NULL, 10)).text);
        else if (strcmp(spec->keys[key].element, "Path") == 0)
            append_path(&text, spec, key, value);
        else
            text_append(&text, "%s", value);
        free(value);
    }
    return text;
}

char *phrase_point(const struct experiment *experiment, const struct point *point,
                   enum phrase_part part)
{
    char *text = text_copy("");

    for (size_t vary = 0; vary < experiment->spec.vary_count; vary++) {
        if (part != PHRASE_WHOLE && (part == PHRASE_ALONG) != (vary == experiment->along))
            continue;

        const struct vary_spec *spec = &experiment->spec.varies[vary];
        char *axis = phrase_axis(experiment, vary);
        char *value = phrase_value(experiment, point, vary);
        struct phrase_text counted = counted_by(experiment, spec, strcmp(value, "1") == 0 ? 1 : 2);

        text_append(&text, "%s", *text ? ", " : "");
        if (*counted.text)
            text_append(&text, "%s %s", value, counted.text);
        else if (varies_only(spec, "Variant"))
            text_append(&text, "%s", value);
        else
            text_append(&text, "%s %s", axis, value);
        free(axis);
        free(value);
    }
    return text;
}

/* Whether that rate is all of the primary work, at every point. */
static bool is_all_work(const struct experiment *experiment, size_t column)
{
    for (size_t i = 0; i < experiment->point_count; i++) {
        const struct samples *samples = &experiment->points[i].samples;

        if (samples_mean(samples, column).value < samples_mean(samples, COLUMN_OPS).value)
            return false;
    }
    return true;
}

size_t phrase_lead_column(const struct experiment *experiment)
{
    const struct experiment_spec *spec = &experiment->spec;
    bool is_sweep = experiment->kind == KIND_SWEEP;
    bool in_bytes = !is_sweep && experiment_varies(spec, F_BLOCK_SIZE);

    for (size_t i = 0; i < spec->requirement_count && !is_sweep; i++)
        if (spec->requirements[i].kind == REQUIRE_WORSE_BY && !spec->requirements[i].each &&
            spec->requirements[i].higher_is_better)
            return experiment_column(experiment, spec->requirements[i].metric);
    if (!is_sweep && lone_copy(experiment))
        return experiment_column_of(experiment, lone_copy(experiment), "mibps");
    if (lone_round(experiment))
        return experiment_column(experiment, "seconds");
    if (experiment->scenario_count > 0)
        return COLUMN_OPS;
    if (is_all_work(experiment, COLUMN_IOPS))
        return in_bytes ? COLUMN_MIBPS : COLUMN_IOPS;
    for (enum operation op = 0; op < OP_COUNT; op++)
        if (op_is_other_work(operations[op].traits) &&
            is_all_work(experiment, experiment_op_column(experiment, op, "iops")))
            return experiment_op_column(experiment, op, in_bytes ? "mibps" : "iops");
    /* Bytes that were trimmed did not move, so they are never added to those that did. */
    return in_bytes ? COLUMN_MIBPS : COLUMN_OPS;
}

/* The p99, if every point that has the mean has enough samples for it. */
static size_t p99_or_mean(const struct experiment *experiment, size_t p99, size_t mean)
{
    for (size_t i = 0; i < experiment->point_count; i++) {
        const struct point *point = &experiment->points[i];

        if (experiment_point_has(experiment, point, mean) &&
            !experiment_point_has(experiment, point, p99))
            return mean;
    }
    return p99;
}

size_t phrase_scenario_latency_column(const struct experiment *experiment, const char *scenario)
{
    return p99_or_mean(experiment, experiment_column_of(experiment, scenario, "p99"),
                       experiment_column_of(experiment, scenario, "mean"));
}

size_t phrase_op_latency_column(const struct experiment *experiment, enum operation op)
{
    return phrase_scenario_latency_column(experiment, operations[op].name);
}

static bool is_timed(const struct experiment *experiment, enum operation op)
{
    return experiment_has(experiment, experiment_op_column(experiment, op, "mean"));
}

size_t phrase_latency_column(const struct experiment *experiment)
{
    const struct experiment_spec *spec = &experiment->spec;

    for (size_t i = 0; i < spec->requirement_count; i++)
        if (metric_def_of(spec->requirements[i].metric)->traits & METRIC_LATENCY)
            return experiment_column(experiment, spec->requirements[i].metric);
    if (experiment->scenario_count > 0)
        return p99_or_mean(experiment, COLUMN_P99, COLUMN_MEAN);
    /* A write that is flushed returns long before it is safe, so its own latency says little. */
    if (is_timed(experiment, OP_FLUSH) && is_timed(experiment, OP_COMMIT))
        return phrase_op_latency_column(experiment, OP_COMMIT);
    for (enum operation op = 0; op < OP_COUNT && !experiment_has(experiment, COLUMN_MEAN); op++)
        if (op_is_other_work(operations[op].traits) && is_timed(experiment, op))
            return phrase_op_latency_column(experiment, op);
    return p99_or_mean(experiment, COLUMN_P99, COLUMN_MEAN);
}
