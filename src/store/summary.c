#include "store/summary.h"

#include <inttypes.h>
#include <time.h>

#include "base/clock.h"
#include "store/evidence.h"
#include "store/tables.h"

void summary_write_findings(struct xml_writer *writer, const struct metrics *metrics,
                            const struct checks *checks)
{
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = &metrics->items[i];

        xml_open(writer, "Metric");
        xml_attribute(writer, "Name", "%s", metric->name);
        xml_attribute(writer, "Value", "%.*f", metric_decimals(metric->name, metric->value),
                      metric->value);
        xml_close(writer);
    }
    for (size_t i = 0; i < checks->count; i++) {
        const struct check *check = &checks->items[i];

        xml_open(writer, "Check");
        xml_attribute(writer, "Id", "%s", check->id);
        xml_attribute(writer, "Status", "%s", check_status_name(check->status));
        if (check->target)
            xml_attribute(writer, "For", "%s", check->target);
        xml_text(writer, "%s", check->text);
        xml_close(writer);
    }
}

static void write_rank(struct xml_writer *writer, const struct summary_rank *rank, size_t id)
{
    xml_open(writer, "Rank");
    xml_attribute(writer, "Id", "%zu", id);
    xml_attribute(writer, "Host", "%s", rank->host);
    xml_attribute(writer, "End", "%s", run_end_name(rank->end));
    xml_attribute(writer, "Seconds", "%.6f", rank->seconds);
    xml_attribute(writer, "Trust", "%s", check_status_name(checks_trust(&rank->checks)));
    if (rank->seconds > 0)
        xml_attribute(writer, "StartMilliseconds", "%.3f", rank->start_ms);
    if (rank->straggler)
        xml_attribute(writer, "Straggler", "true");
    xml_attribute(writer, "GatheredBytes", "%" PRIu64, rank->gathered_bytes);
    summary_write_findings(writer, &rank->metrics, &rank->checks);
    xml_close(writer);
}

static void write_file(struct xml_writer *writer, const struct outcome_target *target)
{
    xml_open(writer, "File");
    xml_attribute(writer, "For", "%s", target->name);
    xml_attribute(writer, "Path", "%s", target->path);
    if (target->identity)
        xml_attribute(writer, "Identity", "%s", target->identity);
    if (target->stamped)
        xml_attribute(writer, "Stamped", "%s", target->stamped);
    if (target->preparation) {
        xml_attribute(writer, "Preparation", "%s", target->preparation);
        xml_attribute(writer, "PreparationSeconds", "%.6f",
                      summary_seconds(target->preparation_ns));
    }
    xml_close(writer);
}

static void write_start_time(struct xml_writer *writer, uint64_t wall_ns)
{
    time_t seconds = (time_t)(wall_ns / NS_PER_S);
    struct tm utc;
    char text[32];

    if (gmtime_r(&seconds, &utc) && strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &utc))
        xml_attribute(writer, "Started", "%s.%03" PRIu64 "Z", text, wall_ns % NS_PER_S / NS_PER_MS);
}

static void write_attributes(struct xml_writer *writer, const struct span_spec *span,
                             const struct outcome *outcome, const struct run_summary *summary)
{
    xml_attribute(writer, "Span", "%" PRIu32, summary->label.span);
    xml_attribute(writer, "Point", "%" PRIu32, summary->label.point);
    xml_attribute(writer, "Round", "%" PRIu32, summary->label.round);
    xml_attribute(writer, "End", "%s", run_end_name(outcome->end));
    xml_attribute(writer, "Seconds", "%.6f", summary_seconds(outcome->window_ns));
    if (outcome->backend[0])
        xml_attribute(writer, "Backend", "%s", outcome->backend);
    xml_attribute(writer, "Trust", "%s",
                  check_status_name(outcome->window_ns > 0 ? checks_trust(&summary->checks)
                                                           : CHECK_NOT_CHECKED));
    if (span->name)
        xml_attribute(writer, "Name", "%s", span->name);
    if (outcome->steady != STEADY_NOT_ASKED) {
        xml_attribute(writer, "SteadyState", "%s",
                      outcome->steady == STEADY_REACHED ? "reached" : "not-reached");
        xml_attribute(writer, "SteadyRounds", "%" PRIu32, outcome->steady_rounds);
    }
    if (outcome->window_ns == 0)
        return;
    write_start_time(writer, outcome->start_wall_ns);
    xml_attribute(writer, "SubmitBatch", "%" PRIu32, outcome->submit_batch);
    xml_attribute(writer, "RegisteredBuffers", "%s",
                  outcome->registered_buffers ? "true" : "false");
    if (summary->rank_count > 0)
        xml_attribute(writer, "StartSkewMilliseconds", "%.3f", summary->start_skew_ms);
}

void summary_write(struct xml_writer *writer, const struct span_spec *span,
                   const struct outcome *outcome, const struct run_summary *summary)
{
    xml_open(writer, "Summary");
    write_attributes(writer, span, outcome, summary);
    if (outcome_has_error(outcome))
        xml_element(writer, "Failure", "%s", outcome->error.text);
    if (outcome->fallback)
        xml_element(writer, "Fallback", "%s", outcome->fallback);
    for (size_t i = 0; i < summary->setting_count; i++) {
        xml_open(writer, "Setting");
        xml_attribute(writer, "Key", "%s", summary->settings[i].key);
        xml_attribute(writer, "Value", "%s", summary->settings[i].value);
        xml_close(writer);
    }
    summary_write_findings(writer, &summary->metrics, &summary->checks);
    for (size_t i = 0; i < summary->rank_count; i++)
        write_rank(writer, &summary->ranks[i], i);
    for (size_t i = 0; i < outcome->target_count; i++)
        write_file(writer, &outcome->targets[i]);
    if (outcome->window_ns > 0) {
        tables_write(writer, span, outcome, summary->rank_count > 0);
        evidence_write_summary(writer, outcome);
    }
    xml_close(writer);
}
