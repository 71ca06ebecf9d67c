#include "experiment/phrase.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/scenarios.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "experiment/setting_words.h"
#include "plan/shape.h"
#include "profile/points.h"

enum { MOST_DIGITS = 3, EXACT_DIGITS = 9 };

static int magnitude(double value)
{
    return (int)floor(log10(value) + 1e-9);
}

/* A tie such as 1.235 goes up, also where its binary form is a little less, as in the stylesheets'
 * f:significant. Passing through text makes 3 * 0.1 equal to a limit of 0.3. */
static double rounded(double value, int digits)
{
    if (!(value >= 1e-9) || !isfinite(value))
        return value;

    double unit = pow(10, magnitude(value) + 1 - digits);
    char text[32];

    snprintf(text, sizeof text, "%.*e", digits - 1, round(value / unit * (1 + 1e-13)) * unit);
    return strtod(text, NULL);
}

struct units_text phrase_rounded(double value, int digits)
{
    struct units_text out = { "0" };

    if (!(value >= 1e-9))
        return out;
    value = rounded(fmin(value, 1e18), digits);

    int decimals = digits - 1 - magnitude(value);

    if (decimals <= 0)
        return units_count((uint64_t)value);

    char *end = out.text + snprintf(out.text, sizeof out.text, "%.*f", decimals, value);

    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';

    char *fraction;
    struct units_text marked = units_count(strtoull(out.text, &fraction, 10));
    size_t length = strlen(marked.text);

    snprintf(marked.text + length, sizeof marked.text - length, "%s", fraction);
    return marked;
}

struct units_text phrase_number(double value)
{
    return phrase_rounded(value, MOST_DIGITS);
}

/* Down to the first digit of the interval's half-width. */
static int supported_digits(const struct estimate *estimate)
{
    double half_width = estimate->high - estimate->value;

    if (!estimate_has_interval(estimate) || !(estimate->value > 0 && half_width > 0) ||
        !isfinite(half_width))
        return MOST_DIGITS;

    int digits = magnitude(estimate->value) - magnitude(half_width) + 1;

    return digits < 1 ? 1 : digits > MOST_DIGITS ? MOST_DIGITS : digits;
}

struct units_text phrase_mean(const struct estimate *estimate)
{
    return phrase_rounded(estimate->value, supported_digits(estimate));
}

/* At least `digits`, and enough that the value does not seem to be on the limit or across it. */
static int digits_beside(double value, double limit, int digits)
{
    while (digits < EXACT_DIGITS && ((rounded(value, digits) < limit) != (value < limit) ||
                                     (rounded(value, digits) > limit) != (value > limit)))
        digits++;
    return digits;
}

struct units_text phrase_amount(const struct experiment *experiment, const char *metric,
                                const struct estimate *estimate)
{
    const struct experiment_spec *spec = &experiment->spec;
    int digits = supported_digits(estimate);

    for (size_t i = 0; i < spec->requirement_count; i++)
        if (spec->requirements[i].kind != REQUIRE_WORSE_BY &&
            metric_def_of(spec->requirements[i].metric) == metric_def_of(metric))
            digits = digits_beside(estimate->value, spec->requirements[i].limit, digits);
    return phrase_rounded(estimate->value, digits);
}

static struct units_text percent_after(const char *sign, double share)
{
    double percent = round(fabs(share) * 1e4) / 100;
    struct units_text out;

    snprintf(out.text, sizeof out.text, "%s%.30s%%", sign,
             phrase_rounded(percent, percent >= 95 ? 3 : 2).text);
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

struct units_text phrase_gap(const struct estimate *ratio)
{
    double percent = round(100 * (ratio->value - 1));
    bool is_coarse = !estimate_has_interval(ratio) || ratio->high - ratio->value >= 0.01;

    return phrase_change(is_coarse && percent != 0 ? 1 + percent / 100 : ratio->value);
}

struct units_text phrase_judged_gap(const struct experiment *experiment, const char *metric,
                                    const struct estimate *ratio)
{
    const struct experiment_spec *spec = &experiment->spec;
    struct units_text out = phrase_gap(ratio);
    double percent = 100 * fabs(ratio->value - 1);

    for (size_t i = 0; i < spec->requirement_count; i++) {
        const struct require_spec *limit = &spec->requirements[i];

        /* A change is rounded by a twentieth at most, or by half a point. */
        if (limit->kind == REQUIRE_WORSE_BY &&
            metric_def_of(limit->metric) == metric_def_of(metric) &&
            fabs(percent - limit->limit) <= fmax(0.5, percent / 20))
            snprintf(out.text, sizeof out.text, "%c%.30s%%", ratio->value < 1 ? '-' : '+',
                     phrase_rounded(percent, digits_beside(percent, limit->limit, 2)).text);
    }
    return out;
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

char *phrase_figure(const struct experiment *experiment, const char *metric,
                    const struct estimate *estimate)
{
    struct phrase_text noun = phrase_metric(experiment, metric);
    struct units_text amount = phrase_amount(experiment, metric, estimate);

    if (strcmp(noun.text, metric) != 0)
        return text_format("%s %s", amount.text, noun.text);
    return text_format("%s %s%s", metric, amount.text, phrase_unit(metric));
}

struct phrase_text phrase_limited(const struct experiment *experiment,
                                  const struct require_spec *requirement)
{
    const char *metric = requirement->metric;

    return phrase_metric(
        experiment, requirement->each ? experiment_without_target(experiment, metric) : metric);
}

struct phrase_text phrase_bound(const struct require_spec *requirement)
{
    struct units_text limit = phrase_rounded(requirement->limit, EXACT_DIGITS);
    struct phrase_text bound;

    if (requirement->limit >= 1000 && requirement->limit == floor(requirement->limit))
        limit = units_count((uint64_t)fmin(requirement->limit, 1e18));
    snprintf(bound.text, sizeof bound.text, "at %s %s%s",
             requirement->kind == REQUIRE_MIN ? "least" : "most", limit.text,
             requirement->kind == REQUIRE_WORSE_BY ? "% worse" : phrase_unit(requirement->metric));
    return bound;
}

char *phrase_requirement(const struct experiment *experiment,
                         const struct require_spec *requirement)
{
    const char *metric = requirement->metric;
    char *text = text_format("%s %s", phrase_limited(experiment, requirement).text,
                             phrase_bound(requirement).text);

    if (requirement->each && *metric == '*')
        text_append(&text, " on each target");
    else if (requirement->each)
        text_append(&text, " on each %.*s", (int)strcspn(metric, "."), metric);
    return text;
}

/* Appends whose setting it is, as " for data", where another key has the same element or the
 * element alone says too little. */
static void append_owner(char **text, const struct experiment_spec *spec,
                         const struct vary_key *key)
{
    int length = (int)(strlen(key->text) - strlen(key->element)) - 1;
    bool is_vague = strcmp(key->element, "Weight") == 0 || strcmp(key->element, "Size") == 0 ||
                    strcmp(key->element, "Count") == 0;

    for (size_t vary = 0; vary < spec->vary_count; vary++)
        for (size_t i = 0; i < spec->varies[vary].key_count; i++) {
            const struct vary_key *other = &spec->varies[vary].keys[i];

            is_vague = is_vague || (other != key && strcmp(other->element, key->element) == 0);
        }
    if (is_vague && length > 0)
        text_append(text, " for %.*s", length, key->text);
}

static void append_owned(char **text, const char *before, char *phrase)
{
    text_append(text, "%s%s", before, phrase);
    free(phrase);
}

/* The Count of a file set; that of a target is a load. */
static bool counts_files(const struct vary_key *key)
{
    return !key->is_load && strcmp(key->element, "Count") == 0;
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

    if (!varies_only(vary, "Count") || counts_files(vary->keys))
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
    for (const struct vary_key *key = spec->keys; key < spec->keys + spec->key_count; key++) {
        append_owned(&text, *text ? ":" : "",
                     counts_files(key) ? text_copy("files") : setting_noun(key->element));
        append_owner(&text, &experiment->spec, key);
    }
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
    static const char *const suffixes[] = { "B", "KiB", "MiB", "GiB", "TiB" };
    size_t unit = 0;

    for (; bytes && bytes % KIB == 0 && unit + 1 < COUNT_OF(suffixes); unit++)
        bytes /= KIB;
    text_append(text, "%s %s", units_count(bytes).text, suffixes[unit]);
}

/* With its size in units, its thousands marked or its path shortened. */
static char *key_value(const struct experiment *experiment, const struct point *point, size_t vary,
                       size_t key)
{
    const struct vary_spec *spec = &experiment->spec.varies[vary];
    char *value = experiment_value(experiment, point, vary, key);
    bool is_whole = *value && !value[strspn(value, "0123456789")];
    char *text = text_copy("");

    if (is_whole && spec->keys[key].is_size)
        append_size(&text, strtoull(value, NULL, 10));
    else if (is_whole && (spec->keys[key].is_load || counts_files(&spec->keys[key])))
        text_append(&text, "%s", units_count(strtoull(value, NULL, 10)).text);
    else if (strcmp(spec->keys[key].element, "Path") == 0)
        append_path(&text, spec, key, value);
    else
        text_append(&text, "%s", value);
    free(value);
    return text;
}

char *phrase_value(const struct experiment *experiment, const struct point *point, size_t vary)
{
    const struct vary_spec *spec = &experiment->spec.varies[vary];
    char *text = text_copy("");

    for (size_t key = 0; key < spec->key_count; key++) {
        char *value = key_value(experiment, point, vary, key);

        append_owned(&text, key ? ":" : "", setting_value(spec->keys[key].element, value));
        free(value);
    }
    return text;
}

/* What a Rate counts, if every Rate of the time span is for one second and of one kind; or NULL. */
static const char *rate_words(const struct experiment *experiment)
{
    const struct span_spec *span = experiment->first_point;

    for (size_t i = 0; i < span->target_count; i++)
        if (span->targets[i].pace.rate_count && span->targets[i].pace.rate_period_ns != NS_PER_S)
            return NULL;
    if (experiment_varies(&experiment->spec, F_RATE_PER) || span->has_load)
        return NULL;
    if (experiment->scenario_count == 0)
        return "requests a second";
    return experiment->only_scenarios ? "scenarios a second" : NULL;
}

static void append_setting(char **text, const struct experiment *experiment,
                           const struct point *point, size_t vary, size_t index)
{
    const struct vary_spec *spec = &experiment->spec.varies[vary];
    const struct vary_key *key = &spec->keys[index];
    char *value = key_value(experiment, point, vary, index);
    size_t count = strcmp(value, "1") == 0 ? 1 : 2;
    struct phrase_text counted = counted_by(experiment, spec, count);

    text_append(text, "%s", **text ? ", " : "");
    if (*counted.text)
        text_append(text, "%s %s", value, counted.text);
    else if (counts_files(key))
        text_append(text, "%s file%s", value, phrase_plural(count));
    else if (strcmp(key->element, "Rate") == 0 && rate_words(experiment))
        text_append(text, "%s %s", value, rate_words(experiment));
    else
        append_owned(text, "", setting_phrase(key->element, value));
    if (!*counted.text)
        append_owner(text, &experiment->spec, key);
    free(value);
}

char *phrase_point(const struct experiment *experiment, const struct point *point,
                   enum phrase_part part)
{
    char *text = text_copy("");

    for (size_t vary = 0; vary < experiment->spec.vary_count; vary++) {
        if (part != PHRASE_WHOLE && (part == PHRASE_ALONG) != (vary == experiment->along))
            continue;
        for (size_t key = 0; key < experiment->spec.varies[vary].key_count; key++)
            append_setting(&text, experiment, point, vary, key);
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
            spec->requirements[i].higher_is_better &&
            !metric_is_of_power(spec->requirements[i].metric))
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
