#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "store/recover.h"
#include "store/wire.h"
#include "store/wire_fields.h"
#include "xml/parse.h"

static const char *own_text(const xmlNode *node)
{
    return node_text(node_child(node, "Own"));
}

static bool get_own(const xmlNode *node, const struct wire_table *table, void *object)
{
    const char *text = own_text(node);

    return wire_get(&text, table, object);
}

static char *copy_attribute(const xmlNode *node, const char *name)
{
    const char *value = node_attribute(node, name);

    return value ? text_copy(value) : NULL;
}

static bool at_end(const char *text)
{
    return text[strspn(text, " ")] == '\0';
}

static bool get_bins(const char *text, struct latencies *latencies)
{
    for (uint64_t bin = 0; !at_end(text);) {
        char *end = NULL;

        bin += strtoull(text, &end, 10);
        if (end == text || bin >= HISTOGRAM_BINS)
            return false;
        if (!latencies->histogram)
            latencies->histogram = memory_zeroed(1, sizeof *latencies->histogram);
        latencies->histogram->counts[bin] = strtoull(end, &end, 10);
        text = end;
    }
    return true;
}

static bool get_one_series(const xmlNode *node, struct series *series)
{
    if (!get_own(node, &wire_series, series))
        return false;
    FOR_EACH_CHILD (tallies, node, "Tallies")
        for (const char *text = node_text(tallies); !at_end(text);)
            if (!wire_get(&text, &wire_tally, ARRAY_APPEND(series->buckets, series->length)))
                return false;
    series->capacity = series->length;
    return series->length == 0 || series->width_ns > 0;
}

static bool get_stats(const xmlNode *parent, struct io_stats *stats)
{
    FOR_EACH_CHILD (node, parent, "Operation") {
        struct op_stats *op = ARRAY_APPEND(stats->ops, stats->count);
        const xmlNode *timed = node_child(node, "Latencies");

        op->name = copy_attribute(node, "Name");
        for (size_t timing = 0; timing < TIMING_COUNT;
             timing++, timed = node_sibling(timed, "Latencies")) {
            const char *text = node_text(timed);

            if (!wire_get(&text, &wire_tally, &op->by[timing].tally) ||
                !get_bins(text, &op->by[timing]))
                return false;
        }
        if (!op->name || !get_own(node, &wire_op, op) ||
            !get_one_series(node_child(node, "Series"), &op->series))
            return false;
    }
    return true;
}

static bool get_target(const xmlNode *node, struct outcome_target *target)
{
    target->name = copy_attribute(node, "Name");
    target->path = copy_attribute(node, "Path");
    target->identity = copy_attribute(node, "Identity");
    target->preparation = copy_attribute(node, "Preparation");
    FOR_EACH_CHILD (range, node, "Range") {
        const char *text = node_text(range);

        if (!wire_get(&text, &wire_range, ARRAY_APPEND(target->ranges, target->range_count)))
            return false;
    }
    return target->name && target->path && get_own(node, &wire_target, target) &&
           get_stats(node, &target->stats);
}

static bool get_row(const xmlNode *node, size_t target_count, struct outcome_row *row)
{
    row->path = copy_attribute(node, "Path");
    return get_own(node, &wire_row, row) && row->target < target_count &&
           get_stats(node, &row->stats);
}

static bool get_thread(const xmlNode *node, size_t target_count, struct outcome_thread *thread)
{
    FOR_EACH_CHILD (row, node, "Row")
        if (!get_row(row, target_count, ARRAY_APPEND(thread->rows, thread->row_count)))
            return false;
    return get_own(node, &wire_thread, thread);
}

static bool get_outcome(const xmlNode *node, struct outcome *outcome)
{
    const char *backend = node_attribute(node, "Backend");
    const char *failure = node_attribute(node, "Failure");

    if (!backend || !failure || !get_own(node, &wire_outcome, outcome) || outcome->end > END_HUNG)
        return false;
    snprintf(outcome->backend, sizeof outcome->backend, "%s", backend);
    snprintf(outcome->error.text, sizeof outcome->error.text, "%s", failure);
    outcome->fallback = copy_attribute(node, "Fallback");
    FOR_EACH_CHILD (load, node, "Load")
        if (!get_target(load, ARRAY_APPEND(outcome->targets, outcome->target_count)))
            return false;
    FOR_EACH_CHILD (worker, node, "Worker")
        if (!get_thread(worker, outcome->target_count,
                        ARRAY_APPEND(outcome->threads, outcome->thread_count)))
            return false;
    return true;
}

bool wire_unpack(const char *text, struct outcome *outcome, struct metrics *metrics,
                 struct checks *checks, struct error *err)
{
    struct xml_source source;

    if (!xml_source_from_bytes("the outcome", text, strlen(text), &source, err))
        return false;

    xmlDoc *document = xml_parse(&source, &(struct xml_filter){ .drop_blanks = true }, err);
    const xmlNode *root = document ? xmlDocGetRootElement(document) : NULL;
    bool ok = root && (get_outcome(root, outcome) || error_set(err, "the outcome is incomplete")) &&
              recover_findings(root, metrics, checks, err);

    xmlFreeDoc(document);
    xml_source_free(&source);
    return ok;
}
