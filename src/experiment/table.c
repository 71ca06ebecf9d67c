#include "experiment/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/wrap.h"
#include "experiment/phrase.h"
#include "experiment/ranking.h"
#include "experiment/reference.h"

enum { BRIEF_ROWS = 16, NO_INDEX = 0 };
/* With more, a table would be too wide for a screen. */
enum { MOST_SCENARIOS_SHOWN = 4, MOST_LIMITS_WITH_MARGINS = 2 };

/* What a column shows. A setting is that of a Vary, and the next four are of a metric. */
enum content {
    CELL_SETTING,
    CELL_MEAN,
    CELL_BACKGROUND, /* a mean that the answer does not rest on */
    CELL_MARGIN,
    CELL_CHANGE,
    CELL_NAME,
    CELL_PATH,
    CELL_RUNS,
    CELL_BASIS,
    CELL_REMARKS
};

const char *point_mark_name(enum point_mark mark)
{
    static const char *const names[] = { "", "knee", "capacity" };

    return names[mark];
}

static void add_word(char **text, const char *word)
{
    if (*word)
        text_append(text, "%s%s", **text ? ", " : "", word);
}

/* A probe is shown as the search took it: a second run that passes outweighs a first that fails. */
static const char *probe_word(const struct experiment *experiment, const struct point *point)
{
    bool passed = false;

    if (point->confirming)
        return "not confirmed";
    for (size_t i = 0; i < experiment->probe_count; i++)
        if (&experiment->points[experiment->probes[i].point] == point)
            passed = experiment->probes[i].passed;
    if (passed)
        return "within limits";
    if (samples_raised(&point->samples, "fileset"))
        return "too few files";
    return verdict_falls_behind(experiment, &point->samples) ? "falls behind" : "over the limit";
}

static bool mixes_bases(const struct experiment *experiment)
{
    bool seen[2] = { false, false };

    for (size_t i = 0; i < experiment->point_count; i++)
        if (experiment->points[i].samples.runs)
            seen[experiment->points[i].samples.open_loop] = true;
    return seen[false] && seen[true];
}

static const struct samples *samples_of(const struct table_row *row)
{
    return row->target ? &row->target->samples : &row->point->samples;
}

/* If so, the findings say it once for all of them. */
static bool every_point_is_suspect(const struct experiment *experiment)
{
    for (size_t i = 0; i < experiment->point_count; i++)
        if (experiment_point_counts(experiment, &experiment->points[i]) &&
            experiment->points[i].samples.runs &&
            experiment->points[i].samples.trust != CHECK_SUSPECT)
            return false;
    return true;
}

static char *remarks_cell(const struct experiment *experiment, const struct table_row *row)
{
    const struct samples *samples = samples_of(row);
    enum verdict verdict = row->target ? row->verdict : verdict_of_point(experiment, row->point);
    char *text = text_copy(point_mark_name(row->mark));

    if (!experiment_point_counts(experiment, row->point)) {
        add_word(&text, probe_word(experiment, row->point));
        return text;
    }
    if (samples->runs == 0)
        add_word(&text, experiment->runs_failed ? "no result" : "not run");
    else if (verdict != VERDICT_NONE)
        add_word(&text, verdict_name(verdict));
    if (samples->trust == CHECK_INVALID)
        add_word(&text, "invalid");
    else if (row->target && samples_raised(samples, "straggler"))
        add_word(&text, "straggler");
    else if (!row->target && samples->trust == CHECK_SUSPECT && !every_point_is_suspect(experiment))
        add_word(&text, "suspect");
    return text;
}

/* `index` is that of the Vary, or the metric's column. */
static char *make_cell(const struct experiment *experiment, const struct table_row *row,
                       enum content content, size_t index)
{
    const struct samples *samples = samples_of(row);
    struct estimate figure;

    switch (content) {
    case CELL_SETTING:
        return phrase_value(experiment, row->point, index);
    case CELL_MEAN:
    case CELL_BACKGROUND:
        figure = samples_mean(samples, index);
        return text_copy(
            figure.count ? phrase_amount(experiment, experiment->columns.names[index], &figure).text
                         : "");
    case CELL_MARGIN:
        figure = samples_mean(samples, index);
        return text_copy(phrase_margin(&figure).text);
    case CELL_CHANGE:
        figure = row->target ? reference_target_ratio(experiment, row->point, row->target, index)
                             : reference_ratio(experiment, row->point, index);
        if (figure.count && !row->target &&
            (samples->trust == CHECK_INVALID ||
             reference_samples(experiment, row->point)->trust == CHECK_INVALID))
            return text_copy("not comparable");
        return text_format(
            "%s%s",
            figure.count
                ? phrase_judged_gap(experiment, experiment->columns.names[index], &figure).text
                : "",
            phrase_interval(&figure, phrase_change).text);
    case CELL_NAME:
        return text_copy(row->target ? row->target->name : "");
    case CELL_PATH:
        return text_copy(row->target ? row->target->path : "");
    case CELL_RUNS:
        return text_format("%zu", samples->runs);
    case CELL_BASIS: /* what the row's latencies count from */
        return text_copy(samples->runs == 0 ? "" : samples->open_loop ? "response" : "service");
    default:
        return remarks_cell(experiment, row);
    }
}

static void column_free(struct table_column *column, size_t row_count)
{
    for (size_t i = 0; i < row_count; i++)
        free(column->cells[i]);
    free(column->cells);
    free(column->heading);
}

/* Takes the heading. A column with nothing in it is left out. */
static void add_column(struct table *table, const struct experiment *experiment, char *heading,
                       enum content content, size_t index)
{
    static const char *const roles[] = {
        [CELL_SETTING] = "setting",       [CELL_MEAN] = "figure",     [CELL_MARGIN] = "margin",
        [CELL_BACKGROUND] = "background", [CELL_CHANGE] = "change",   [CELL_NAME] = "setting",
        [CELL_PATH] = "setting",          [CELL_RUNS] = "background", [CELL_BASIS] = "remarks",
        [CELL_REMARKS] = "remarks",
    };
    struct table_column column = { .heading = heading,
                                   .role = roles[content],
                                   .numeric = content != CELL_REMARKS && content != CELL_NAME &&
                                              content != CELL_PATH,
                                   .cells = memory_zeroed(table->row_count, sizeof(char *)) };

    for (size_t i = 0; i < table->row_count; i++) {
        column.cells[i] = make_cell(experiment, &table->rows[i], content, index);
        column.width = max_u64(column.width, wrap_width(column.cells[i], strlen(column.cells[i])));
    }
    if (column.width == 0) {
        column_free(&column, table->row_count);
        return;
    }
    column.width = max_u64(column.width, wrap_width(heading, strlen(heading)));
    *ARRAY_APPEND(table->columns, table->column_count) = column;
}

static bool is_required(const struct experiment *experiment, size_t column)
{
    for (size_t i = 0; i < experiment->spec.requirement_count; i++)
        if (experiment_column(experiment, experiment->spec.requirements[i].metric) == column)
            return true;
    return false;
}

static bool is_ever_above_zero(const struct experiment *experiment, size_t column)
{
    for (size_t i = 0; i < experiment->point_count; i++)
        if (samples_mean(&experiment->points[i].samples, column).value > 0)
            return true;
    return false;
}

static bool has_only_other_work(const struct experiment *experiment)
{
    return !is_ever_above_zero(experiment, COLUMN_IOPS) &&
           is_ever_above_zero(experiment, COLUMN_OPS);
}

static bool some_point_lacks(const struct experiment *experiment, size_t column)
{
    for (size_t i = 0; i < experiment->point_count; i++)
        if (experiment->points[i].samples.runs &&
            !experiment_point_has(experiment, &experiment->points[i], column))
            return true;
    return false;
}

static bool has_limit_on_latency(const struct experiment *experiment, const char *scenario)
{
    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        struct metric_name name =
            experiment_name(experiment, experiment->spec.requirements[i].metric);

        if (name.def->traits & METRIC_LATENCY && strcmp(name.operation, scenario) == 0)
            return true;
    }
    return false;
}

/* As is_background, in a time span with scenarios. */
static bool is_background_of_scenarios(const struct experiment *experiment, size_t column)
{
    struct metric_name name = experiment_name(experiment, experiment->columns.names[column]);
    size_t lead = phrase_lead_column(experiment);

    if (column == COLUMN_IOPS)
        return !experiment->only_scenarios;
    if (column == COLUMN_MIBPS)
        return is_ever_above_zero(experiment, column) &&
               metric_def_of(experiment->columns.names[lead]) != name.def;
    if (name.op_traits & OPS_SCENARIO)
        return experiment->scenario_count > 1 &&
               experiment->scenario_count <= MOST_SCENARIOS_SHOWN &&
               column == phrase_scenario_latency_column(experiment, name.operation) &&
               !has_limit_on_latency(experiment, name.operation);
    return column == COLUMN_OPS || column == COLUMN_MEAN ||
           column == experiment_column(experiment, "seconds");
}

/* Whether a column is shown although the answer does not rest on it. */
static bool is_background(const struct experiment *experiment, size_t column, size_t latency)
{
    if (metric_is_of_power(experiment->columns.names[column]))
        return column != experiment_column(experiment, "joules");
    if (experiment->scenario_count > 0)
        return is_background_of_scenarios(experiment, column);

    struct metric_name name = experiment_name(experiment, experiment->columns.names[column]);
    struct metric_name shown = experiment_name(experiment, experiment->columns.names[latency]);
    bool is_mean = name.def == metric_def_of("mean");
    bool by_commit = !*shown.target && operation_find(shown.operation) == OP_COMMIT;

    if (column == COLUMN_IOPS || column == COLUMN_MIBPS)
        return !has_only_other_work(experiment);
    /* The mean of writes leaves out their flushes, so it is shown only if some point has none. */
    if (column == COLUMN_MEAN)
        return !by_commit ||
               some_point_lacks(experiment, experiment_op_column(experiment, OP_COMMIT, "mean"));
    if (op_is_other_work(name.op_traits))
        return is_mean || name.def == metric_def_of("iops") ||
               (name.def == metric_def_of("mibps") && has_only_other_work(experiment));
    /* Without flushes a commit is only a write. */
    return is_mean && (name.op_traits & OPS_REQUEST || by_commit);
}

static void add_settings(struct table *table, const struct experiment *experiment)
{
    for (size_t vary = 0; vary < experiment->spec.vary_count; vary++)
        if (vary != experiment->along)
            add_column(table, experiment, phrase_axis(experiment, vary), CELL_SETTING, vary);
    if (experiment->spec.vary_count)
        add_column(table, experiment, phrase_axis(experiment, experiment->along), CELL_SETTING,
                   experiment->along);
}

static void add_change(struct table *table, const struct experiment *experiment, const char *metric,
                       size_t column)
{
    add_column(table, experiment,
               text_format("%s against %s", phrase_metric(experiment, metric).text,
                           experiment->baseline.path ? "baseline" : "first"),
               CELL_CHANGE, column);
}

static void add_columns(struct table *table, const struct experiment *experiment)
{
    size_t lead = phrase_lead_column(experiment);
    size_t latency = phrase_latency_column(experiment);
    bool has_room = experiment->scenario_count == 0 ||
                    experiment->spec.requirement_count <= MOST_LIMITS_WITH_MARGINS;

    add_settings(table, experiment);
    if (experiment->kind == KIND_SEARCH || experiment->kind == KIND_REPEAT)
        add_column(table, experiment, text_copy("runs"), CELL_RUNS, NO_INDEX);
    for (size_t column = 0; column < experiment->columns.count; column++) {
        const char *metric = experiment->columns.names[column];
        bool matters = column == lead || is_required(experiment, column);
        bool is_result = matters || column == latency ||
                         (experiment->first_point->has_load && metric_is_of_power(metric));

        if (matters || column == latency || is_background(experiment, column, latency))
            add_column(
                table, experiment,
                text_format("%s%s", phrase_column(experiment, column).text, phrase_unit(metric)),
                is_result ? CELL_MEAN : CELL_BACKGROUND, column);
        if (column == lead || (matters && has_room))
            add_column(table, experiment, text_copy(""), CELL_MARGIN, column);
    }
    if (mixes_bases(experiment))
        add_column(table, experiment, text_copy("latency is"), CELL_BASIS, NO_INDEX);
    add_change(table, experiment, experiment->columns.names[lead], lead);
    add_column(table, experiment, text_copy(""), CELL_REMARKS, NO_INDEX);
}

static void mark_rows(struct table *table, const struct experiment *experiment)
{
    struct knee knee;

    for (size_t i = 0; i < table->row_count; i++) {
        table->rows[i].point = &experiment->points[experiment->order[i]];
        if (table->rows[i].point == experiment_search_end(experiment) &&
            verdict_has_capacity(experiment))
            table->rows[i].mark = MARK_CAPACITY;
    }
    for (size_t curve = 0; curve < experiment->curve_count; curve++)
        if (experiment_knee(experiment, curve, &knee) && !knee.rising)
            table->rows[curve * experiment_curve_length(experiment) + knee.at].mark = MARK_KNEE;
}

static void make_brief(struct table *table, size_t row)
{
    if (table->brief_count < BRIEF_ROWS && !table->rows[row].brief) {
        table->rows[row].brief = true;
        table->brief_count++;
    }
}

/* The marked rows, then the first few that fail, then a spread of the rest from end to end. */
static void choose_brief_rows(struct table *table, const struct experiment *experiment)
{
    size_t last = table->row_count - 1;

    for (size_t i = 0; i <= last; i++)
        if (table->rows[i].mark != MARK_NONE || table->row_count <= BRIEF_ROWS)
            make_brief(table, i);
    for (size_t i = 0; i <= last && table->brief_count < BRIEF_ROWS / 2; i++)
        if (verdict_of_point(experiment, table->rows[i].point) == VERDICT_FAIL)
            make_brief(table, i);

    size_t room = BRIEF_ROWS - table->brief_count;

    for (size_t i = 0; i < room; i++)
        make_brief(table, room > 1 ? i * last / (room - 1) : 0);
}

struct table table_make(const struct experiment *experiment)
{
    struct table table = { .rows = memory_zeroed(experiment->point_count, sizeof *table.rows),
                           .row_count = experiment->point_count };

    if (table.row_count == 0)
        return table;
    mark_rows(&table, experiment);
    choose_brief_rows(&table, experiment);
    add_columns(&table, experiment);
    return table;
}

/* Whether a limit, or with `changes` a WorseBy, is on what this column holds for a target. */
static bool is_required_of_targets(const struct experiment *experiment, size_t column, bool changes)
{
    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];
        size_t own = experiment_column(experiment, requirement->metric);

        if (experiment_target_column(experiment, own) == column &&
            (!changes || requirement->kind == REQUIRE_WORSE_BY))
            return true;
    }
    return false;
}

static void add_target_columns(struct table *table, const struct experiment *experiment)
{
    size_t lead = experiment_target_column(experiment, phrase_lead_column(experiment));
    size_t latency = experiment_target_column(experiment, phrase_latency_column(experiment));

    add_settings(table, experiment);
    add_column(table, experiment, text_copy("target"), CELL_NAME, NO_INDEX);
    add_column(table, experiment, text_copy("path"), CELL_PATH, NO_INDEX);
    for (size_t column = 0; column < experiment->columns.count; column++) {
        const char *metric = experiment->columns.of_targets[column].name;
        bool matters = column == lead || is_required_of_targets(experiment, column, false);

        if (experiment_target_column(experiment, column) != column)
            continue;
        if (matters || column == latency || is_background(experiment, column, latency))
            add_column(
                table, experiment,
                text_format("%s%s", phrase_metric(experiment, metric).text, phrase_unit(metric)),
                matters || column == latency ? CELL_MEAN : CELL_BACKGROUND, column);
        if (matters)
            add_column(table, experiment, text_copy(""), CELL_MARGIN, column);
    }
    for (size_t column = 0; column < experiment->columns.count; column++)
        if (column == lead || is_required_of_targets(experiment, column, true))
            add_change(table, experiment, experiment->columns.of_targets[column].name, column);
    add_column(table, experiment, text_copy(""), CELL_REMARKS, NO_INDEX);
}

/* Those that fail, then those in doubt, then the rest; of each, every point's worst first. */
static int by_urgency(const void *left, const void *right, void *context)
{
    const struct table_row *rows = context;
    const struct table_row *a = &rows[*(const size_t *)left], *b = &rows[*(const size_t *)right];

    if (a->verdict != b->verdict)
        return a->verdict > b->verdict ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a > b) - (a < b);
}

static void choose_brief_targets(struct table *table)
{
    size_t *order = memory_zeroed(table->row_count, sizeof *order);

    for (size_t i = 0; i < table->row_count; i++)
        order[i] = i;
    qsort_r(order, table->row_count, sizeof *order, by_urgency, table->rows);
    for (size_t i = 0; i < table->row_count; i++)
        make_brief(table, order[i]);
    free(order);
}

struct table table_of_targets(const struct experiment *experiment)
{
    struct table table = { 0 };

    if (!experiment_has_several_targets(experiment))
        return table;
    for (size_t place = 0; place < experiment->point_count; place++) {
        const struct point *point = &experiment->points[experiment->order[place]];

        if (!experiment_point_counts(experiment, point))
            continue;

        struct ranking ranking = ranking_make(experiment, point);

        for (size_t i = 0; i < ranking.count; i++)
            *ARRAY_APPEND(table.rows, table.row_count) =
                (struct table_row){ .point = point,
                                    .target = ranking.standings[i].target,
                                    .verdict = ranking.standings[i].judgement.verdict,
                                    .rank = i };
        ranking_free(&ranking);
    }
    if (table.row_count == 0)
        return table;
    choose_brief_targets(&table);
    add_target_columns(&table, experiment);
    return table;
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        column_free(&table->columns[i], table->row_count);
    free(table->columns);
    free(table->rows);
}
