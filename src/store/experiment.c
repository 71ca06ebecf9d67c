#include "store/experiment.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "experiment/answer.h"
#include "experiment/comparison.h"
#include "experiment/efficiency.h"
#include "experiment/headline.h"
#include "experiment/label.h"
#include "experiment/phrase.h"
#include "experiment/precision.h"
#include "experiment/ranking.h"
#include "experiment/reference.h"
#include "experiment/table.h"
#include "experiment/verdict.h"
#include "metric/metric.h"
#include "store/summary.h"
#include "xml/writer.h"

static void flag_attribute(struct xml_writer *writer, const char *name, bool value)
{
    xml_attribute(writer, name, "%s", value ? "true" : "false");
}

/* Within what a validator's decimals can hold, and never "-0.00". */
static void number_attribute(struct xml_writer *writer, const char *name, double value,
                             int decimals)
{
    if (fabs(value) < 0.5 * pow(10, -decimals))
        value = 0;
    xml_attribute(writer, name, "%.*f", decimals, fmax(-1e17, fmin(value, 1e17)));
}

/* These two free the text. */
static void owned_attribute(struct xml_writer *writer, const char *name, char *text)
{
    xml_attribute(writer, name, "%s", text);
    free(text);
}

static void name_point(struct xml_writer *writer, const struct experiment *experiment,
                       const struct point *point, enum phrase_part part)
{
    owned_attribute(writer, "Label", label_point(experiment, point, part));
    owned_attribute(writer, "Title", phrase_point(experiment, point, part));
}

static void close_with_owned(struct xml_writer *writer, char *text)
{
    xml_text(writer, "%s", text);
    xml_close(writer);
    free(text);
}

/* The mean of whole numbers has a fraction. */
static void metric_attribute(struct xml_writer *writer, const char *name, const char *metric,
                             double value)
{
    int decimals = metric_decimals(metric, value);

    number_attribute(writer, name, value, decimals > 2 ? decimals : 2);
}

static void write_headline(struct xml_writer *writer, const struct experiment *experiment)
{
    struct headline headline = headline_make(experiment);

    xml_element(writer, "Headline", "%s", headline.sentence);
    xml_open(writer, "Advice");
    if (headline.pick)
        xml_attribute(writer, "Pick", "%zu", experiment_point_id(experiment, headline.pick));
    xml_text(writer, "%s", headline.advice);
    xml_close(writer);
    xml_open(writer, "Detail");
    close_with_owned(writer, answer_detail(experiment));
    headline_free(&headline);
}

static void write_sentences(struct xml_writer *writer, const struct experiment *experiment)
{
    char *caveats[REMARK_CAVEAT_KINDS];
    size_t caveat_count = remark_caveats(experiment, caveats);
    char *why_stopped = precision_remark(experiment);
    struct raised_checks raised = verdict_raised_checks(experiment);

    xml_open(writer, "Answer");
    close_with_owned(writer, answer_sentence(experiment));
    xml_open(writer, "Confidence");
    close_with_owned(writer, remark_on_trust(experiment));
    write_headline(writer, experiment);
    if (why_stopped) {
        xml_open(writer, "Note");
        close_with_owned(writer, why_stopped);
    }
    for (size_t i = 0; i < caveat_count; i++) {
        xml_open(writer, "Note");
        close_with_owned(writer, caveats[i]);
    }
    for (size_t i = 0; i < raised.count; i++) {
        xml_open(writer, "Finding");
        xml_attribute(writer, "Id", "%s", raised.items[i].id);
        xml_attribute(writer, "Status", "%s", check_status_name(raised.items[i].status));
        xml_attribute(writer, "Runs", "%zu", raised.items[i].runs);
        xml_text(writer, "%s", raised.items[i].text);
        xml_close(writer);
    }
    raised_checks_free(&raised);
}

static void write_axes(struct xml_writer *writer, const struct experiment *experiment)
{
    for (size_t i = 0; i < experiment->spec.vary_count; i++) {
        const struct vary_spec *vary = &experiment->spec.varies[i];

        xml_open(writer, "Axis");
        xml_attribute(writer, "Key", "%s", vary->key);
        owned_attribute(writer, "Label", label_axis(experiment, i));
        owned_attribute(writer, "Title", phrase_axis(experiment, i));
        xml_attribute(writer, "Values", "%zu",
                      vary->search ? experiment->point_count : vary->entry_count);
        flag_attribute(writer, "Along", i == experiment->along);
        xml_close(writer);
    }
}

static void write_baseline(struct xml_writer *writer, const struct experiment *experiment)
{
    const struct baseline *baseline = &experiment->baseline;

    xml_open(writer, "Baseline");
    xml_attribute(writer, "Path", "%s", baseline->path);
    xml_attribute(writer, "Runs", "%zu", comparison_baseline_runs(experiment));
    for (size_t i = 0; i < baseline->difference_count; i++) {
        const struct difference *difference = &baseline->differences[i];

        xml_open(writer, "Difference");
        xml_attribute(writer, "In", "%s", difference->in_machine ? "machine" : "profile");
        xml_attribute(writer, "Name", "%s", difference->name);
        xml_attribute(writer, "Baseline", "%s", difference->baseline);
        xml_attribute(writer, "Current", "%s", difference->current);
        xml_close(writer);
    }
    xml_close(writer);
}

static void write_requirements(struct xml_writer *writer, const struct experiment *experiment)
{
    static const char *const bounds[] = {
        [REQUIRE_MAX] = "Max", [REQUIRE_MIN] = "Min", [REQUIRE_WORSE_BY] = "WorseBy"
    };

    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];

        xml_open(writer, "Requirement");
        xml_attribute(writer, "Id", "%zu", i + 1);
        xml_attribute(writer, "Metric", "%s", requirement->metric);
        xml_attribute(writer, "Bound", "%s", bounds[requirement->kind]);
        if (requirement->kind == REQUIRE_WORSE_BY)
            number_attribute(writer, "Limit", requirement->limit, 2);
        else
            metric_attribute(writer, "Limit", requirement->metric, requirement->limit);
        xml_attribute(writer, "Verdict", "%s",
                      verdict_name(verdict_of_requirement(experiment, requirement)));
        close_with_owned(writer, phrase_requirement(experiment, requirement));
    }
}

static void place_attribute(struct xml_writer *writer, const char *name,
                            const struct experiment *experiment, size_t curve, size_t place)
{
    xml_attribute(writer, name, "%zu",
                  experiment_point_id(experiment, experiment_point_at(experiment, curve, place)));
}

static void score_attribute(struct xml_writer *writer, const char *name, double score)
{
    if (!isnan(score))
        metric_attribute(writer, name, "ops_per_joule", score);
}

static void write_curve(struct xml_writer *writer, const struct experiment *experiment,
                        size_t curve)
{
    struct knee knee;

    xml_open(writer, "Curve");
    xml_attribute(writer, "Id", "%zu", curve + 1);
    if (experiment->point_count)
        name_point(writer, experiment, experiment_point_at(experiment, curve, 0), PHRASE_ACROSS);
    else
        xml_attribute_if(writer, "Label", "");
    score_attribute(writer, "OpsPerJoule", efficiency_score(experiment, curve));
    if (experiment_knee(experiment, curve, &knee)) {
        if (!knee.rising) {
            place_attribute(writer, "Knee", experiment, curve, knee.at);
            place_attribute(writer, "KneeLow", experiment, curve, knee.lightest);
            place_attribute(writer, "KneeHigh", experiment, curve, knee.heaviest);
        }
        flag_attribute(writer, "Rising", knee.rising);
    }
    xml_close(writer);
}

static void write_settings(struct xml_writer *writer, const struct experiment *experiment,
                           const struct point *point)
{
    for (size_t vary = 0; vary < experiment->spec.vary_count; vary++) {
        for (size_t key = 0; key < experiment->spec.varies[vary].key_count; key++) {
            xml_open(writer, "Setting");
            xml_attribute(writer, "Key", "%s", experiment->spec.varies[vary].keys[key].text);
            owned_attribute(writer, "Value", experiment_value(experiment, point, vary, key));
            xml_close(writer);
        }
    }
}

static void write_metric(struct xml_writer *writer, const char *name, const struct samples *samples,
                         size_t column)
{
    struct estimate mean = samples_mean(samples, column);

    if (mean.count == 0)
        return;
    xml_open(writer, "Metric");
    xml_attribute(writer, "Name", "%s", name);
    metric_attribute(writer, "Value", name, mean.value);
    if (estimate_has_interval(&mean)) {
        metric_attribute(writer, "Low", name, fmax(0, mean.low));
        metric_attribute(writer, "High", name, mean.high);
    }
    xml_close(writer);
}

static void write_change(struct xml_writer *writer, const char *name, struct estimate ratio,
                         const struct samples *reference, size_t column)
{
    if (ratio.count == 0)
        return;
    xml_open(writer, "Change");
    xml_attribute(writer, "Name", "%s", name);
    number_attribute(writer, "Percent", 100 * (ratio.value - 1), 2);
    if (estimate_has_interval(&ratio)) {
        number_attribute(writer, "Low", 100 * (ratio.low - 1), 2);
        number_attribute(writer, "High", 100 * (ratio.high - 1), 2);
    }
    metric_attribute(writer, "Reference", name, samples_mean(reference, column).value);
    xml_close(writer);
}

/* Those of the point, or of one of its targets. */
static void write_judgements(struct xml_writer *writer, const struct experiment *experiment,
                             const struct point *point, const struct target_samples *target)
{
    for (size_t i = 0; i < experiment->spec.requirement_count; i++) {
        const struct require_spec *requirement = &experiment->spec.requirements[i];
        struct judgement judgement =
            target ? verdict_judge_target(experiment, point, target, requirement)
                   : verdict_judge(experiment, point, requirement);
        const char *whose =
            !target && judgement.target ? phrase_target(point, judgement.target) : NULL;
        size_t rounds = verdict_rounds_needed(&judgement);

        if (judgement.verdict == VERDICT_NONE)
            continue;
        xml_open(writer, "Judgement");
        xml_attribute(writer, "Requirement", "%zu", i + 1);
        xml_attribute(writer, "Verdict", "%s", verdict_name(judgement.verdict));
        if (rounds)
            xml_attribute(writer, "RoundsNeeded", "%zu", rounds);
        flag_attribute(writer, "Counts", experiment_point_counts(experiment, point));
        close_with_owned(writer, remark_on_judgement(experiment, requirement, &judgement, whose));
    }
}

static void trust_attributes(struct xml_writer *writer, const struct samples *samples)
{
    char *checks = NULL;

    xml_attribute(writer, "Trust", "%s",
                  check_status_name(samples->runs ? samples->trust : CHECK_NOT_CHECKED));
    for (size_t i = 0; i < samples->raised.count; i++)
        text_append(&checks, "%s%s", i ? " " : "", samples->raised.items[i].id);
    if (checks)
        owned_attribute(writer, "Checks", checks);
}

static void write_target(struct xml_writer *writer, const struct experiment *experiment,
                         const struct point *point, const struct standing *standing)
{
    const struct target_samples *target = standing->target;
    const struct target_column *columns = experiment->columns.of_targets;
    const struct samples *reference = reference_of_target(experiment, point, target);

    xml_open(writer, "Target");
    xml_attribute(writer, "Name", "%s", target->name);
    xml_attribute(writer, "Path", "%s", target->path);
    xml_attribute(writer, "Verdict", "%s", verdict_name(standing->judgement.verdict));
    trust_attributes(writer, &target->samples);
    for (size_t i = 0; i < experiment->columns.count; i++)
        if (experiment_target_column(experiment, i) == i)
            write_metric(writer, columns[i].name, &target->samples, i);
    for (size_t i = 0; reference && i < experiment->columns.count; i++)
        if (experiment_target_column(experiment, i) == i)
            write_change(writer, columns[i].name,
                         reference_target_ratio(experiment, point, target, i), reference, i);
    write_judgements(writer, experiment, point, target);
    xml_close(writer);
}

static void write_targets(struct xml_writer *writer, const struct experiment *experiment,
                          const struct point *point)
{
    struct ranking ranking = ranking_make(experiment, point);

    for (size_t i = 0; i < ranking.count; i++)
        write_target(writer, experiment, point, &ranking.standings[i]);
    ranking_free(&ranking);
}

static void write_point(struct xml_writer *writer, const struct experiment *experiment,
                        const struct table_row *row, bool with_targets)
{
    const struct point *point = row->point;
    const struct samples *samples = &point->samples;
    const struct point *other = reference_point(experiment, point);
    char *const *metrics = experiment->columns.names;

    xml_open(writer, "Point");
    xml_attribute(writer, "Id", "%zu", experiment_point_id(experiment, point));
    xml_attribute(writer, "Runs", "%zu", samples->runs);
    if (row->mark != MARK_NONE)
        xml_attribute(writer, "Mark", "%s", point_mark_name(row->mark));
    name_point(writer, experiment, point, PHRASE_WHOLE);
    if (experiment->spec.vary_count) {
        xml_attribute(writer, "Curve", "%zu", point->curve + 1);
        number_attribute(writer, "X", point->x, 0);
        owned_attribute(writer, "XLabel", label_value(experiment, point, experiment->along));
        owned_attribute(writer, "XTitle", phrase_value(experiment, point, experiment->along));
    }
    if (reference_samples(experiment, point))
        owned_attribute(writer, "Against",
                        other ? text_format("%zu", experiment_point_id(experiment, other))
                              : text_copy("baseline"));
    xml_attribute(writer, "Verdict", "%s", verdict_name(verdict_of_point(experiment, point)));
    trust_attributes(writer, samples);
    write_settings(writer, experiment, point);
    for (size_t i = 0; i < experiment->columns.count; i++)
        write_metric(writer, metrics[i], samples, i);
    for (size_t i = 0; i < experiment->columns.count; i++)
        write_change(writer, metrics[i], reference_ratio(experiment, point, i),
                     reference_samples(experiment, point), i);
    write_judgements(writer, experiment, point, NULL);
    if (with_targets)
        write_targets(writer, experiment, point);
    xml_close(writer);
}

static void write_probe(struct xml_writer *writer, const struct experiment *experiment, size_t step)
{
    const struct probe *probe = &experiment->probes[step];
    const struct point *point = &experiment->points[probe->point];
    double iops = samples_value(&point->samples, probe->round - 1, COLUMN_IOPS);
    double ops = samples_value(&point->samples, probe->round - 1, COLUMN_OPS);
    double latency =
        samples_value(&point->samples, probe->round - 1, phrase_latency_column(experiment));

    xml_open(writer, "Probe");
    xml_attribute(writer, "Step", "%zu", step + 1);
    xml_attribute(writer, "Point", "%zu", probe->point + 1);
    xml_attribute(writer, "Round", "%" PRIu32, probe->round);
    xml_attribute(writer, "Value", "%" PRIu64, point->value);
    flag_attribute(writer, "Passed", probe->passed);
    flag_attribute(writer, "Confirming", point->confirming);
    if (!isnan(iops))
        metric_attribute(writer, "Iops", "iops", iops);
    if (!isnan(latency))
        metric_attribute(writer, "Latency", "mean", latency);
    if (!isnan(ops))
        metric_attribute(writer, "Ops", "ops", ops);
    xml_close(writer);
}

static void write_table(struct xml_writer *writer, const struct experiment *experiment,
                        const char *element, const struct table *table)
{
    xml_open(writer, element);
    xml_attribute(writer, "Omitted", "%zu", table->row_count - table->brief_count);
    for (size_t i = 0; i < table->column_count; i++) {
        xml_open(writer, "Column");
        xml_attribute(writer, "Width", "%zu", table->columns[i].width);
        flag_attribute(writer, "Numeric", table->columns[i].numeric);
        xml_attribute(writer, "Role", "%s", table->columns[i].role);
        xml_text(writer, "%s", table->columns[i].heading);
        xml_close(writer);
    }
    for (size_t row = 0; row < table->row_count; row++) {
        xml_open(writer, "Row");
        xml_attribute(writer, "Point", "%zu",
                      experiment_point_id(experiment, table->rows[row].point));
        if (table->rows[row].target) {
            xml_attribute(writer, "Target", "%s", table->rows[row].target->name);
            xml_attribute(writer, "Verdict", "%s", verdict_name(table->rows[row].verdict));
        }
        if (table->rows[row].mark != MARK_NONE)
            xml_attribute(writer, "Mark", "%s", point_mark_name(table->rows[row].mark));
        flag_attribute(writer, "Brief", table->rows[row].brief);
        for (size_t i = 0; i < table->column_count; i++)
            xml_element(writer, "Cell", "%s", table->columns[i].cells[row]);
        xml_close(writer);
    }
    xml_close(writer);
}

void experiment_write(FILE *out, const struct experiment *experiment)
{
    static const char *const kinds[] = { [KIND_REPEAT] = "repeat",
                                         [KIND_SWEEP] = "sweep",
                                         [KIND_COMPARISON] = "comparison",
                                         [KIND_SEARCH] = "search" };
    struct xml_writer writer = { .out = out, .indent = 1 };
    char *const *metrics = experiment->columns.names;
    struct table table = table_make(experiment);
    struct table targets = table_of_targets(experiment);
    bool with_targets = experiment_has_several_targets(experiment);

    xml_open(&writer, "Experiment");
    xml_attribute(&writer, "Span", "%" PRIu32, experiment->span);
    xml_attribute(&writer, "Verdict", "%s", verdict_name(verdict_of_experiment(experiment)));
    xml_attribute(&writer, "Name", "%s", experiment->name);
    xml_attribute(&writer, "Kind", "%s", kinds[experiment->kind]);
    xml_attribute(&writer, "Trust", "%s", check_status_name(verdict_trust(experiment)));
    xml_attribute(&writer, "Rounds", "%" PRIu32, experiment->spec.repeat);
    xml_attribute(&writer, "Runs", "%zu", experiment->runs);
    number_attribute(&writer, "MeasuredSeconds", experiment->seconds, 6);
    flag_attribute(&writer, "Complete", experiment_is_over(experiment));
    if (experiment->has_unlimited_errors)
        flag_attribute(&writer, "UnlimitedErrors", true);
    if (experiment_is_over(experiment))
        xml_attribute_if(&writer, "Stopped", summary_stop_name(experiment->rounds_end));
    xml_attribute(&writer, "Metric", "%s", metrics[phrase_lead_column(experiment)]);
    xml_attribute(&writer, "LatencyMetric", "%s", metrics[phrase_latency_column(experiment)]);
    if (experiment->curve_count == 1)
        score_attribute(&writer, "OpsPerJoule", efficiency_score(experiment, 0));

    write_sentences(&writer, experiment);
    write_axes(&writer, experiment);
    if (experiment->baseline.path)
        write_baseline(&writer, experiment);
    write_requirements(&writer, experiment);
    for (size_t i = 0; experiment->spec.vary_count && i < experiment->curve_count; i++)
        write_curve(&writer, experiment, i);
    for (size_t i = 0; i < table.row_count; i++)
        write_point(&writer, experiment, &table.rows[i], with_targets);
    for (size_t i = 0; i < experiment->probe_count; i++)
        write_probe(&writer, experiment, i);
    write_table(&writer, experiment, "Table", &table);
    if (targets.row_count > 0)
        write_table(&writer, experiment, "TargetTable", &targets);
    xml_close(&writer);
    table_free(&targets);
    table_free(&table);
}
