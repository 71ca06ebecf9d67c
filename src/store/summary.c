#include "store/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "host/power_source.h"
#include "store/classic.h"
#include "store/codec.h"
#include "store/evidence.h"
#include "store/figures.h"
#include "store/outages.h"
#include "store/tables.h"
#include "xml/parse.h"

#define TIME_FORMAT "%Y-%m-%dT%H:%M:%S"

/* Writing */

static void write_findings(struct xml_writer *writer, const struct metrics *metrics,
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
        xml_attribute_if(writer, "For", check->target);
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
    write_findings(writer, &rank->metrics, &rank->checks);
    xml_close(writer);
}

static void write_file(struct xml_writer *writer, const struct outcome_target *target)
{
    xml_open(writer, "File");
    xml_attribute(writer, "For", "%s", target->name);
    xml_attribute(writer, "Path", "%s", target->path);
    xml_attribute_if(writer, "Identity", target->identity);
    xml_attribute_if(writer, "Stamped", target->stamped);
    if (target->preparation) {
        xml_attribute(writer, "Preparation", "%s", target->preparation);
        xml_attribute(writer, "PreparationSeconds", "%.6f",
                      summary_seconds(target->preparation_ns));
    }
    xml_close(writer);
}

const char *summary_stop_name(enum rounds_end end)
{
    static const char *const names[] = {
        [ROUNDS_PRECISE] = "precision", [ROUNDS_DECIDED] = "decided", [ROUNDS_USED_UP] = "maximum"
    };

    return names[end];
}

static void write_attributes(struct xml_writer *writer, const struct span_spec *span,
                             const struct outcome *outcome, const struct run_summary *summary)
{
    xml_attribute(writer, "Span", "%" PRIu32, summary->label.span);
    xml_attribute(writer, "Point", "%" PRIu32, summary->label.point);
    xml_attribute(writer, "Round", "%" PRIu32, summary->label.round);
    xml_attribute(writer, "End", "%s", run_end_name(outcome->end));
    xml_attribute(writer, "Seconds", "%.6f", summary_seconds(outcome->window_ns));
    if (outcome_has_error(outcome) && outcome->error.errnum > 0)
        xml_attribute(writer, "Errno", "%d", outcome->error.errnum);
    if (outcome->backend[0])
        xml_attribute(writer, "Backend", "%s", outcome->backend);
    xml_attribute(writer, "Trust", "%s",
                  check_status_name(outcome->window_ns > 0 ? checks_trust(&summary->checks)
                                                           : CHECK_NOT_CHECKED));
    xml_attribute_if(writer, "Provisional", outcome->provisional ? "true" : NULL);
    xml_attribute_if(writer, "Name", span->name);
    xml_attribute_if(writer, "Stopped", summary_stop_name(summary->rounds_end));
    if (outcome->steady != STEADY_NOT_ASKED) {
        xml_attribute(writer, "SteadyState", "%s",
                      outcome->steady == STEADY_REACHED ? "reached" : "not-reached");
        xml_attribute(writer, "SteadyRounds", "%" PRIu32, outcome->steady_rounds);
    }
    if (outcome->window_ns == 0)
        return;
    xml_attribute(writer, "Started", "%s", units_utc(outcome->start_wall_ns).text);
    xml_attribute(writer, "SubmitBatch", "%" PRIu32, outcome->submit_batch);
    xml_attribute_if(writer, "UnqueuedReads", outcome->unqueued_reads ? "true" : NULL);
    xml_attribute(writer, "RegisteredBuffers", "%s",
                  outcome->registered_buffers ? "true" : "false");
    if (summary->rank_count > 0)
        xml_attribute(writer, "StartSkewMilliseconds", "%.3f", summary->start_skew_ms);
}

/* The part that is both stored and sent between hosts. */
static void open_summary(struct xml_writer *writer, const struct span_spec *span,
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
    write_findings(writer, &summary->metrics, &summary->checks);
}

static void write_power(struct xml_writer *writer, const struct outcome *outcome,
                        const struct metrics *metrics)
{
    double watts = metrics_value(metrics, "watts");
    double work = metrics_value(metrics, "ops_per_joule");

    if (isnan(watts))
        return;

    char *names = power_source_names(outcome->power.sources);
    char *words = power_source_words(outcome->power.sources);

    xml_open(writer, "Power");
    xml_attribute(writer, "Source", "%s", names);
    xml_text(writer, "%.*f W, or %.*f operations per joule, measured by %s",
             units_decimals(watts, 3, 0), watts, units_decimals(work, 3, 0), work, words);
    xml_close(writer);
    free(words);
    free(names);
}

void summary_write(struct xml_writer *writer, const struct span_spec *span,
                   const struct outcome *outcome, const struct run_summary *summary)
{
    open_summary(writer, span, outcome, summary);
    write_power(writer, outcome, &summary->metrics);
    for (size_t i = 0; i < summary->rank_count; i++)
        write_rank(writer, &summary->ranks[i], i);
    for (size_t i = 0; i < outcome->target_count; i++)
        write_file(writer, &outcome->targets[i]);
    if (outcome->window_ns > 0) {
        outages_write(writer, outcome, summary->rank_count > 0);
        tables_write(writer, span, outcome, summary->rank_count > 0);
        evidence_write_summary(writer, outcome);
    }
    figures_write(writer, span, outcome);
    if (outcome->target_count > 0)
        codec_write(writer, outcome, CODEC_STORED);
    xml_close(writer);
}

/* Reading */

static bool read_index(const xmlNode *node, const char *name, uint32_t *index, struct error *err)
{
    double value = 0;

    if (!node_parse_number(node_attribute(node, name), &value) || value < 1 || value > UINT32_MAX ||
        value != floor(value))
        return node_refuse_attribute(node, name, err);
    *index = (uint32_t)value;
    return true;
}

static bool read_check(const xmlNode *node, struct checks *checks, struct error *err)
{
    const char *id = node_attribute(node, "Id");
    const char *name = node_attribute(node, "Status");

    if (!id)
        return node_refuse_attribute(node, "Id", err);
    for (enum check_status status = CHECK_OK; name && status <= CHECK_INVALID; status++) {
        if (strcmp(name, check_status_name(status)) == 0) {
            checks_add(checks, id, status, node_attribute(node, "For"), node_text(node));
            return true;
        }
    }
    return node_refuse_attribute(node, "Status", err);
}

static bool read_findings(const xmlNode *parent, struct metrics *metrics, struct checks *checks,
                          struct error *err)
{
    FOR_EACH_CHILD (metric, parent, "Metric") {
        const char *name = node_attribute(metric, "Name");
        double value = 0;

        if (!name || !node_parse_number(node_attribute(metric, "Value"), &value))
            return node_refuse_attribute(metric, name ? "Value" : "Name", err);
        metrics_add(metrics, name, value);
    }
    FOR_EACH_CHILD (check, parent, "Check")
        if (!read_check(check, checks, err))
            return false;
    return true;
}

static void read_storage(const xmlNode *storage, struct run_summary *summary)
{
    FOR_EACH_CHILD (volume, storage, "Volume") {
        const char *mount_point = node_attribute(volume, "MountPoint");

        summary_add_volume(summary, node_attribute(volume, "FileSystem"),
                           node_attribute(volume, "Source"));
        if (mount_point)
            text_append(&summary->mount_points, "%s\n", mount_point);
    }
    FOR_EACH_CHILD (device, storage, "Device")
        summary_add_model(summary, node_attribute(device, "Model"));
}

static bool read_stop(const xmlNode *element, enum rounds_end *end, struct error *err)
{
    const char *name = node_attribute(element, "Stopped");

    for (enum rounds_end each = ROUNDS_PRECISE; name && each <= ROUNDS_USED_UP; each++)
        if (strcmp(name, summary_stop_name(each)) == 0)
            *end = each;
    return !name || *end || node_refuse_attribute(element, "Stopped", err);
}

static bool read_summary(const xmlNode *element, struct run_summary *summary, struct error *err)
{
    const char *end = node_attribute(element, "End");

    if (!read_index(element, "Span", &summary->label.span, err) ||
        !read_index(element, "Point", &summary->label.point, err) ||
        !read_index(element, "Round", &summary->label.round, err) ||
        !read_stop(element, &summary->rounds_end, err))
        return false;
    if (!node_parse_number(node_attribute(element, "Seconds"), &summary->seconds))
        return node_refuse_attribute(element, "Seconds", err);
    if (!end || !run_end_parse(end, &summary->end))
        return node_refuse_attribute(element, "End", err);
    FOR_EACH_CHILD (setting, element, "Setting") {
        const char *key = node_attribute(setting, "Key");
        const char *value = node_attribute(setting, "Value");

        if (!key || !value)
            return node_refuse_attribute(setting, key ? "Value" : "Key", err);
        summary_add_setting(summary, key, value);
    }

    const xmlNode *load = node_child(element, "Load");

    FOR_EACH_CHILD (file, element, "File") {
        const char *target = node_attribute(file, "For");
        const char *path = node_attribute(file, "Path");

        if (!target || !path)
            return node_refuse_attribute(file, target ? "Path" : "For", err);
        summary_add_file(summary, target, path, node_attribute(file, "Identity"),
                         node_attribute(file, "Preparation"));
        if (node_attribute(load, "Bytes"))
            summary->files[summary->file_count - 1].size_bytes =
                strtoull(node_attribute(load, "Bytes"), NULL, 10);
        load = node_sibling(load, "Load");
        if (node_attribute(file, "Stamped"))
            summary->files[summary->file_count - 1].stamped =
                text_copy(node_attribute(file, "Stamped"));
    }
    if (node_child(element, "Failure"))
        summary->failure = text_copy(node_text(node_child(element, "Failure")));
    read_storage(node_child(element, "Storage"), summary);
    return read_findings(element, &summary->metrics, &summary->checks, err);
}

/* Takes only what the Summary's own attributes and texts say, rounded as they are. */
static bool read_run(const xmlNode *element, const struct run_summary *summary,
                     struct outcome *outcome, struct error *err)
{
    const char *backend = node_attribute(element, "Backend");
    const char *steady = node_attribute(element, "SteadyState");
    const char *started = node_attribute(element, "Started");
    const xmlNode *fallback = node_child(element, "Fallback");
    struct tm utc = { 0 };
    const char *fraction = started ? strptime(started, TIME_FORMAT, &utc) : NULL;

    outcome->end = summary->end;
    outcome->provisional = node_attribute(element, "Provisional") != NULL;
    outcome->window_ns = classic_seconds_to_ns(summary->seconds);
    if (summary->failure)
        error_note(&outcome->error, STATUS_FAILED, "%s", summary->failure);
    if (fallback)
        outcome->fallback = text_copy(node_text(fallback));
    if (backend)
        snprintf(outcome->backend, sizeof outcome->backend, "%s", backend);
    if (steady)
        outcome->steady = strcmp(steady, "reached") == 0 ? STEADY_REACHED : STEADY_NOT_REACHED;
    if (fraction)
        outcome->start_wall_ns =
            (uint64_t)timegm(&utc) * NS_PER_S + classic_seconds_to_ns(strtod(fraction, NULL));
    return codec_read_members(element, run_members, outcome, err);
}

static uint64_t attribute_ns(const xmlNode *element, const char *name)
{
    double seconds = 0;

    node_parse_number(node_attribute(element, name), &seconds);
    return classic_seconds_to_ns(seconds);
}

/* For a run without an Outcome. A run that measured nothing has no Load, and the earliest results
 * have no File. Their attributes have the same names as those of the Outcome. */
static bool read_rounded_targets(const xmlNode *element, struct outcome *outcome, struct error *err)
{
    const xmlNode *load = node_child(element, "Load");
    const xmlNode *file = node_child(element, "File");

    for (; load || file; load = node_sibling(load, "Load"), file = node_sibling(file, "File")) {
        if (!codec_add_target(load, outcome, err))
            return false;

        struct outcome_target *target = &outcome->targets[outcome->target_count - 1];

        if (!codec_read_members(file, target_members, target, err))
            return false;
        if (!load)
            target->name = target->name ? target->name : text_copy(node_attribute(file, "For"));
        if (!target->name || !target->path)
            return node_refuse_attribute(load, target->name ? "Path" : "Name", err);
        target->opens_ns = attribute_ns(load, "StartSeconds");
        target->active_ns = attribute_ns(load, "Seconds");
        target->preparation_ns = attribute_ns(file, "PreparationSeconds");
        target->unwritten_share = -1;
    }
    return true;
}

/* Looks from *index on, round the list, since elements name the targets mostly in their order. */
static bool find_target(const struct outcome *outcome, const char *name, size_t *index)
{
    for (size_t i = 0; name && i < outcome->target_count; i++) {
        if (strcmp(outcome->targets[*index].name, name) == 0)
            return true;
        *index = (*index + 1) % outcome->target_count;
    }
    return false;
}

/* Which targets each thread worked on. DiskSpd's Thread elements have only their paths. */
static bool read_workers(const xmlNode *element, struct outcome *outcome, struct error *err)
{
    size_t target = 0;

    FOR_EACH_CHILD (worker, element, "Worker") {
        struct outcome_thread *thread = ARRAY_APPEND(outcome->threads, outcome->thread_count);
        uint32_t threads = 1;

        thread->cpu = -1;
        if (!codec_read_members(worker, thread_members, thread, err) ||
            (node_attribute(worker, "Threads") && !read_index(worker, "Threads", &threads, err)))
            return false;
        thread->folded = threads - 1;
        node_parse_number(node_attribute(worker, "BusyPercent"), &thread->busy_share);
        thread->busy_share /= 100;
        FOR_EACH_CHILD (row, worker, "Row") {
            if (!find_target(outcome, node_attribute(row, "For"), &target))
                return node_refuse_attribute(row, "For", err);
            ARRAY_APPEND(thread->rows, thread->row_count)->target = target;
        }
    }
    return true;
}

/* Without an Outcome, only metrics tell of the operations that DiskSpd's elements do not know. This
 * takes those named TARGET.OPERATION.ios, .bytes and .mean, which are stored in that order. Such a
 * result is older than scenarios and their operations. */
static void take_metric(struct outcome *outcome, const struct metric *metric, size_t *target)
{
    char *name = text_copy(metric->name);
    char *base = strrchr(name, '.');
    char *op = NULL;

    /* "service.mean" comes after "mean", and so has the last word. */
    for (char *dot = base; dot && (!op || strcmp(op, "service") == 0); dot = strrchr(name, '.')) {
        op = dot == base ? NULL : dot + 1;
        *dot = '\0';
    }

    enum operation known = op ? operation_find(op) : OP_COUNT;

    if ((int)known < BLOCK_OP_COUNT && !(operations[known].traits & OPS_TRANSFER) &&
        metric->value < 0x1p63 && find_target(outcome, name, target)) {
        struct op_stats *stats = io_stats_op(&outcome->targets[*target].stats, &operations[known]);
        struct tally *tally = &stats->by[TIMING_SERVICE].tally;

        if (strcmp(base + 1, "ios") == 0)
            tally->count = (uint64_t)metric->value;
        else if (strcmp(base + 1, "bytes") == 0)
            tally->bytes = (uint64_t)metric->value;
        else if (strcmp(base + 1, "mean") == 0)
            tally->sum_ns = metric->value * (double)NS_PER_MS * (double)tally->count;
    }
    free(name);
}

bool summary_read(const xmlNode *element, struct run_summary *summary, struct outcome *outcome,
                  struct error *err)
{
    const xmlNode *exact = node_child(element, "Outcome");

    if (!read_summary(element, summary, err) || !read_run(element, summary, outcome, err) ||
        !(exact ? codec_read(exact, outcome, err) : read_rounded_targets(element, outcome, err)) ||
        !read_workers(element, outcome, err) ||
        !classic_read_threads(element->parent, outcome, err))
        return false;
    summary->power_sources = isnan(outcome_watts(outcome)) ? 0 : outcome->power.sources;
    if (exact)
        return true;
    classic_add_rows_to_targets(outcome);
    for (size_t i = 0, target = 0; i < summary->metrics.count; i++)
        take_metric(outcome, &summary->metrics.items[i], &target);
    return true;
}

/* Between hosts */

char *summary_pack(const struct outcome *outcome, const struct metrics *metrics,
                   const struct checks *checks)
{
    const struct run_summary summary = { .label = { 1, 1, 1 },
                                         .metrics = *metrics,
                                         .checks = *checks };
    struct strbuf packed;

    strbuf_open(&packed);

    struct xml_writer writer = { .out = packed.stream };

    open_summary(&writer, &(struct span_spec){ 0 }, outcome, &summary);
    codec_write(&writer, outcome, CODEC_WHOLE);
    xml_close(&writer);
    strbuf_close(&packed);
    return packed.text;
}

bool summary_unpack(const char *text, struct outcome *outcome, struct metrics *metrics,
                    struct checks *checks, struct error *err)
{
    struct run_summary summary = { 0 };
    struct xml_source source;

    if (!xml_source_from_bytes("the outcome", text, strlen(text), &source, err))
        return false;

    xmlDoc *document = xml_parse(&source, &(struct xml_filter){ .drop_blanks = true }, err);
    const xmlNode *root = document ? xmlDocGetRootElement(document) : NULL;
    bool ok = root &&
              (node_child(root, "Outcome") || error_set(err, "the outcome is incomplete")) &&
              summary_read(root, &summary, outcome, err);

    *metrics = summary.metrics;
    *checks = summary.checks;
    summary.metrics = (struct metrics){ 0 };
    summary.checks = (struct checks){ 0 };
    summary_free(&summary);
    xmlFreeDoc(document);
    xml_source_free(&source);
    return ok;
}
