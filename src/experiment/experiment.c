#include "experiment/experiment.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/name.h"
#include "base/names.h"
#include "profile/load.h"
#include "profile/points.h"

static const char *const usual_metrics[] = {
    [COLUMN_OPS] = "ops",
    [COLUMN_IOPS] = "iops",
    [COLUMN_MIBPS] = "mibps",
    [COLUMN_MEAN] = "mean",
    [COLUMN_P50] = "p50",
    [COLUMN_P99] = "p99",
    "p99.9",
    "max",
    "depth",
    "cpu",
    "cpu_us_per_io",
};

size_t experiment_column(const struct experiment *experiment, const char *metric)
{
    size_t column = 0;

    while (column < experiment->columns.count &&
           strcmp(experiment->columns.names[column], metric) != 0)
        column++;
    return column;
}

size_t experiment_column_of(const struct experiment *experiment, const char *word,
                            const char *metric)
{
    char *name = text_format("%s.%s", word, metric);
    size_t column = experiment_column(experiment, name);

    free(name);
    return column;
}

size_t experiment_op_column(const struct experiment *experiment, enum operation op,
                            const char *metric)
{
    return experiment_column_of(experiment, operations[op].name, metric);
}

const struct known_scenario *experiment_scenario(const struct experiment *experiment,
                                                 const char *name)
{
    for (size_t i = 0; i < experiment->scenario_count; i++)
        if (strcmp(experiment->scenarios[i].spec->name, name) == 0)
            return &experiment->scenarios[i];
    return NULL;
}

/* Whether the word is a target's name, or stands for several. */
static bool names_a_target(const struct experiment *experiment, const char *word)
{
    for (size_t i = 0; i < experiment->first_point->target_count; i++)
        if (metric_pattern_matches(word, experiment->first_point->targets[i].name))
            return true;
    return false;
}

static bool has_scenario(const struct span_spec *span, const char *name)
{
    for (const struct target_spec *target = span->targets;
         target < span->targets + span->target_count; target++)
        for (size_t i = 0; i < target->files.scenario_count; i++)
            if (strcmp(target->files.scenarios[i].name, name) == 0)
                return true;
    return false;
}

struct metric_name experiment_name(const struct experiment *experiment, const char *metric)
{
    struct metric_name name;

    metric_name_parse(metric, &name);

    enum operation op = operation_find(name.operation);

    if (!*name.target && op >= (enum operation)BLOCK_OP_COUNT && op < OP_COUNT &&
        (experiment->scenario_count == 0 || names_a_target(experiment, name.operation))) {
        memcpy(name.target, name.operation, sizeof name.target);
        *name.operation = '\0';
        name.op_traits = 0;
    } else if (experiment->scenario_count > 0 && *name.target && !*name.operation &&
               has_scenario(experiment->first_point, name.target) &&
               !names_a_target(experiment, name.target)) {
        memcpy(name.operation, name.target, sizeof name.operation);
        *name.target = '\0';
    }
    if (*name.operation && op == OP_COUNT)
        name.op_traits = OPS_PRIMARY | OPS_SCENARIO;
    return name;
}

const char *experiment_without_target(const struct experiment *experiment, const char *metric)
{
    return *experiment_name(experiment, metric).target ? strchr(metric, '.') + 1 : metric;
}

/* A flush falls due only when its write is done, and a step when the one before it is. A
 * trace has times for its flushes. */
bool experiment_name_queues(const struct experiment *experiment, const struct metric_name *name)
{
    const struct span_spec *span = experiment->first_point;

    if (!(name->op_traits & OPS_REQUEST))
        return true;
    if (!(name->op_traits & OPS_PRIMARY))
        return span_replays(span);
    for (size_t i = 0; experiment->scenario_count > 0 && i < span->target_count; i++)
        if (target_has_scenarios(&span->targets[i]) &&
            (!*name->target || metric_pattern_matches(name->target, span->targets[i].name)))
            return !*name->target && !experiment->only_scenarios;
    return true;
}

char *experiment_service_name(const char *metric)
{
    struct metric_name name;

    if (!metric_name_parse(metric, &name) || name.service || !(name.def->traits & METRIC_LATENCY))
        return NULL;
    return text_format("%.*sservice.%s", (int)(strlen(metric) - strlen(name.def->name)), metric,
                       name.def->name);
}

/* Takes the name. */
static void keep_metric(struct experiment *experiment, char *metric)
{
    struct columns *columns = &experiment->columns;

    if (experiment_column(experiment, metric) < columns->count) {
        free(metric);
        return;
    }

    struct metric_name name = experiment_name(experiment, metric);

    columns->of_targets =
        memory_grow(columns->of_targets, columns->count, sizeof *columns->of_targets);
    columns->of_targets[columns->count] = (struct target_column){
        .name = experiment_without_target(experiment, metric),
        .target = text_copy(name.target),
        .queues = experiment_name_queues(experiment, &name),
    };
    *ARRAY_APPEND(columns->names, columns->count) = metric;
}

static void keep_required(struct experiment *experiment, const struct require_spec *requirement)
{
    const char *metric = requirement->metric;

    keep_metric(experiment, text_copy(metric));

    struct target_column *column =
        &experiment->columns.of_targets[experiment_column(experiment, metric)];

    if (requirement->each && !column->pattern) {
        column->pattern = text_format("%.*s", (int)strcspn(metric, "."), metric);
        column->highest_is_worst = requirement_is_ceiling(requirement);
    }
}

size_t experiment_target_column(const struct experiment *experiment, size_t column)
{
    const struct target_column *columns = experiment->columns.of_targets;
    size_t first = 0;

    while (strcmp(columns[first].name, columns[column].name) != 0)
        first++;
    return first;
}

bool experiment_has_several_targets(const struct experiment *experiment)
{
    for (size_t i = 0; i < experiment->point_count; i++)
        if (experiment->points[i].samples.target_count > 1)
            return true;
    return false;
}

/* Which operations there are shows in the runs: a column that they lack is never reported. */
static void keep_operations(struct experiment *experiment)
{
    for (const struct op_desc *op = operations; op < operations + BLOCK_OP_COUNT; op++) {
        if (op->traits & OPS_TRANSFER)
            continue;
        keep_metric(experiment, text_format("%s.iops", op->name));
        if (op->traits & OPS_PRIMARY)
            keep_metric(experiment, text_format("%s.mibps", op->name));
        keep_metric(experiment, text_format("%s.mean", op->name));
        keep_metric(experiment, text_format("%s.p99", op->name));
    }
}

static void list_scenarios(struct experiment *experiment, const struct span_spec *span)
{
    experiment->only_scenarios = span->target_count > 0;
    for (const struct target_spec *target = span->targets;
         target < span->targets + span->target_count; target++) {
        experiment->only_scenarios &= target_has_scenarios(target);
        for (size_t i = 0; i < target->files.scenario_count; i++)
            if (experiment->scenario_count < LIMIT_SCENARIOS &&
                !experiment_scenario(experiment, target->files.scenarios[i].name))
                *ARRAY_APPEND(experiment->scenarios, experiment->scenario_count) =
                    (struct known_scenario){ target, &target->files.scenarios[i] };
    }
}

/* The service times tell the wait for a thread from the storage's own time. */
static void keep_scenarios(struct experiment *experiment)
{
    static const char *const of_scenarios[] = { "ops", "mibps", "mean", "p99", "service.mean" };
    static const char *const of_operations[] = { "ops", "mean", "p99" };

    keep_metric(experiment, text_copy("service.mean"));
    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        struct require_spec service = experiment->spec.requirements[i];

        service.metric = experiment_service_name(service.metric);
        if (service.metric)
            keep_required(experiment, &service);
        free(service.metric);
    }
    for (size_t i = 0; i < experiment->scenario_count; i++)
        for (size_t k = 0; k < COUNT_OF(of_scenarios); k++)
            keep_metric(experiment,
                        text_format("%s.%s", experiment->scenarios[i].spec->name, of_scenarios[k]));
    for (const struct op_desc *op = operations; op < operations + OP_COUNT; op++)
        for (size_t k = 0; k < COUNT_OF(of_operations) && !names_a_target(experiment, op->name);
             k++)
            keep_metric(experiment, text_format("%s.%s", op->name, of_operations[k]));
}

bool experiment_point_has(const struct experiment *experiment, const struct point *point,
                          size_t column)
{
    return column < experiment->columns.count && samples_mean(&point->samples, column).count > 0;
}

bool experiment_has(const struct experiment *experiment, size_t column)
{
    for (size_t i = 0; i < experiment->point_count; i++)
        if (experiment_point_has(experiment, &experiment->points[i], column))
            return true;
    return false;
}

/* Threads and depth multiply; the same element on several targets adds up. */
static double load_of(const struct vary_spec *vary, size_t entry)
{
    double load = 1;

    for (size_t key = 0; key < vary->key_count; key++) {
        double value = strtod(vary->values[entry * vary->key_count + key], NULL);
        bool adds = key > 0 && strcmp(vary->keys[key].element, vary->keys[key - 1].element) == 0;

        load = adds ? load + value : load * value;
    }
    return load;
}

/* Entries of equal load, such as threads against depth at a constant total, make no curve. Nor
 * does a load of 0, which means "unlimited" or "off" everywhere but in Load. */
static bool is_load_axis(const struct vary_spec *vary)
{
    bool is_load = vary->entry_count > 1;

    for (size_t key = 0; key < vary->key_count; key++)
        is_load = is_load && vary->keys[key].is_load;
    if (!is_load)
        return false;

    double *loads = memory_zeroed(vary->entry_count, sizeof *loads);

    for (size_t entry = 0; entry < vary->entry_count; entry++)
        loads[entry] = load_of(vary, entry);
    qsort(loads, vary->entry_count, sizeof *loads, compare_doubles);
    is_load = loads[0] > 0 || strcmp(vary->keys->element, "Load") == 0;
    for (size_t entry = 1; entry < vary->entry_count; entry++)
        is_load = is_load && loads[entry] > loads[entry - 1];
    free(loads);
    return is_load;
}

/* Curves run along the load with the most values; without a load, along the last Vary that has
 * more than one. */
static void choose_kind(struct experiment *experiment)
{
    const struct vary_spec *varies = experiment->spec.varies;

    for (size_t i = 0; i < experiment->spec.vary_count; i++) {
        bool has_load = experiment->kind == KIND_SWEEP;

        if (varies[i].search) {
            experiment->kind = KIND_SEARCH;
        } else if (is_load_axis(&varies[i])) {
            if (!has_load || varies[i].entry_count >= varies[experiment->along].entry_count)
                experiment->along = i;
            experiment->kind = KIND_SWEEP;
        } else if (!has_load && varies[i].entry_count > 1) {
            experiment->along = i;
            experiment->kind = KIND_COMPARISON;
        }
    }
}

static void place_point(struct experiment *experiment, size_t index)
{
    const struct experiment_spec *spec = &experiment->spec;
    struct point *point = &experiment->points[index];

    for (size_t i = 0; i < spec->vary_count; i++) {
        size_t entry = experiment_entry_of(spec, index, i);

        if (i != experiment->along)
            point->curve = point->curve * spec->varies[i].entry_count + entry;
        else if (experiment->kind == KIND_SWEEP)
            point->x = load_of(&spec->varies[i], entry);
        else
            point->x = (double)entry + 1;
    }
}

static int by_place(const void *left, const void *right, void *context)
{
    const struct point *points = context;
    const struct point *a = &points[*(const size_t *)left];
    const struct point *b = &points[*(const size_t *)right];

    if (a->curve != b->curve)
        return a->curve < b->curve ? -1 : 1;
    return a->x != b->x ? compare_doubles(&a->x, &b->x) : (a > b) - (a < b);
}

static void sort_points(struct experiment *experiment)
{
    experiment->order = memory_resize(experiment->order, experiment->point_count, sizeof(size_t));
    for (size_t i = 0; i < experiment->point_count; i++)
        experiment->order[i] = i;
    qsort_r(experiment->order, experiment->point_count, sizeof(size_t), by_place,
            experiment->points);
}

void experiment_add_point(struct experiment *experiment, uint64_t value, bool confirming)
{
    *ARRAY_APPEND(experiment->points, experiment->point_count) =
        (struct point){ .x = (double)value, .value = value, .confirming = confirming };
    sort_points(experiment);
}

static void lay_out_grid(struct experiment *experiment)
{
    const struct experiment_spec *spec = &experiment->spec;

    experiment->point_count = spec->point_count;
    experiment->points = memory_zeroed(spec->point_count, sizeof *experiment->points);
    for (size_t i = 0; i < spec->point_count; i++)
        place_point(experiment, i);
    if (spec->vary_count)
        experiment->curve_count = spec->point_count / spec->varies[experiment->along].entry_count;
    sort_points(experiment);
}

/* NULL unless all the targets have one stem, which is not that of the default names. */
static char *common_stem(const struct span_spec *span)
{
    char *stem = text_copy(span->target_count ? span->targets->name : "");

    for (size_t end = strlen(stem); end > 0 && isdigit((unsigned char)stem[end - 1]); end--)
        stem[end - 1] = '\0';

    bool is_common = *stem && strcmp(stem, "target") != 0;

    for (size_t i = 0; i < span->target_count; i++)
        is_common = is_common && name_is_member(span->targets[i].name, stem);
    if (is_common)
        return stem;
    free(stem);
    return NULL;
}

void experiment_init(struct experiment *experiment, const struct span_spec *span, uint32_t number)
{
    static const struct experiment_spec single_run = { .point_count = 1, .repeat = 1 };

    *experiment = (struct experiment){
        .span = number,
        .name = span->name,
        .stem = common_stem(span),
        .asked = span->experiment != NULL,
        .spec = span->experiment ? *span->experiment : single_run,
        .first_point = span,
        .curve_count = 1,
        .seed = span->seed,
    };
    experiment->steering_count = experiment->spec.requirement_count;
    list_scenarios(experiment, span);
    for (size_t i = 0; i < COUNT_OF(usual_metrics); i++)
        keep_metric(experiment, text_copy(usual_metrics[i]));
    if (experiment->scenario_count > 0)
        keep_metric(experiment, text_copy("seconds"));
    for (size_t i = 0; i < experiment->spec.requirement_count; i++)
        keep_required(experiment, &experiment->spec.requirements[i]);
    keep_operations(experiment);
    for (const struct metric_def *def = metric_defs; def->name; def++)
        if (def->traits & METRIC_OF_POWER)
            keep_metric(experiment, text_copy(def->name));
    if (experiment->scenario_count > 0)
        keep_scenarios(experiment);

    choose_kind(experiment);
    if (experiment->kind == KIND_SEARCH) {
        const struct vary_spec *range = experiment->spec.varies;

        experiment->search = search_start(range->from, range->to, range->step);
    } else {
        lay_out_grid(experiment);
    }
}

void experiment_release(struct experiment *experiment)
{
    struct baseline *baseline = &experiment->baseline;

    for (size_t i = 0; i < experiment->point_count; i++) {
        samples_free(&experiment->points[i].samples);
        samples_free(&experiment->points[i].baseline);
    }
    for (size_t i = 0; i < baseline->difference_count; i++) {
        free(baseline->differences[i].name);
        free(baseline->differences[i].baseline);
        free(baseline->differences[i].current);
    }
    free(baseline->differences);
    names_free(&baseline->unlike);
    samples_free(&baseline->general);
    samples_free(&baseline->last_point);
    free(baseline->path);
    free(baseline->storage);
    free(experiment->storage);
    free(experiment->points);
    free(experiment->order);
    free(experiment->visits);
    free(experiment->probes);
    for (size_t i = 0; i < experiment->columns.count; i++) {
        free(experiment->columns.names[i]);
        free(experiment->columns.of_targets[i].pattern);
        free(experiment->columns.of_targets[i].target);
    }
    free(experiment->scenarios);
    free(experiment->columns.of_targets);
    free(experiment->stem);
    free(experiment->columns.names);
    *experiment = (struct experiment){ 0 };
}

bool experiment_is_reported(const struct experiment *experiment)
{
    return experiment->asked || experiment->baseline.path;
}

bool experiment_is_over(const struct experiment *experiment)
{
    return experiment->kind == KIND_SEARCH
               ? search_is_over(&experiment->search)
               : experiment->rounds_end ||
                     experiment->runs == experiment->point_count * experiment->spec.repeat;
}

char *experiment_value(const struct experiment *experiment, const struct point *point, size_t vary,
                       size_t key)
{
    if (experiment->kind == KIND_SEARCH)
        return text_format("%" PRIu64, point->value);

    const struct vary_spec *spec = &experiment->spec.varies[vary];
    size_t index = experiment_point_id(experiment, point) - 1;
    size_t entry = experiment_entry_of(&experiment->spec, index, vary);

    return text_copy(spec->values[entry * spec->key_count + key]);
}

bool experiment_sweeps_shares(const struct experiment *experiment)
{
    if (experiment->kind != KIND_SWEEP)
        return false;

    const struct vary_spec *along = &experiment->spec.varies[experiment->along];

    return along->key_count == 1 && strcmp(along->keys->element, "Load") == 0 &&
           load_is_share(experiment->first_point);
}

bool experiment_knee(const struct experiment *experiment, size_t curve, struct knee *knee)
{
    if (experiment->kind != KIND_SWEEP || experiment_sweeps_shares(experiment))
        return false;

    size_t length = experiment_curve_length(experiment);
    struct estimate *rates = memory_zeroed(length, sizeof *rates);
    double *loads = memory_zeroed(length, sizeof *loads);
    size_t *places = memory_zeroed(length, sizeof *places);
    size_t count = 0;
    bool measured = true;

    for (size_t place = 0; place < length; place++) {
        const struct point *point = experiment_point_at(experiment, curve, place);

        rates[count] = samples_mean(&point->samples, COLUMN_OPS);
        loads[count] = point->x;
        measured = measured && rates[count].count > 0;
        if (point->samples.trust != CHECK_INVALID && rates[count].value > 0)
            places[count++] = place;
    }
    if (measured && count > 1) {
        *knee = knee_find(loads, rates, count);
        knee->at = places[knee->at];
        knee->lightest = places[knee->lightest];
        knee->heaviest = places[knee->heaviest];
        knee->best = places[knee->best];
    }
    free(places);
    free(loads);
    free(rates);
    return measured && count > 1;
}

const struct point *experiment_search_end(const struct experiment *experiment)
{
    if (experiment->kind != KIND_SEARCH || !search_is_over(&experiment->search))
        return NULL;
    return &experiment->points[experiment->point_count - 1];
}

bool experiment_point_counts(const struct experiment *experiment, const struct point *point)
{
    return experiment->kind != KIND_SEARCH || point == experiment_search_end(experiment);
}
