#include <inttypes.h>

#include "base/strbuf.h"
#include "store/summary.h"
#include "store/wire.h"
#include "store/wire_fields.h"

/* libxml2 refuses a text of more than 10 MB. */
enum { BUCKETS_PER_ELEMENT = 4096 };

static void put_members(struct xml_writer *writer, const char *name, const struct wire_table *table,
                        const void *object)
{
    xml_open(writer, name);
    wire_put(writer, table, object);
    xml_close(writer);
}

/* The tally, then for each bin in use its distance from the one before and its count. */
static void put_latencies(struct xml_writer *writer, const struct latencies *latencies)
{
    size_t previous = 0;

    xml_open(writer, "Latencies");
    wire_put(writer, &wire_tally, &latencies->tally);
    for (size_t bin = 0; latencies->histogram && bin < HISTOGRAM_BINS; bin++) {
        if (latencies->histogram->counts[bin] == 0)
            continue;
        xml_text(writer, "%zu %" PRIu64 " ", bin - previous, latencies->histogram->counts[bin]);
        previous = bin;
    }
    xml_close(writer);
}

static void put_stats(struct xml_writer *writer, const struct io_stats *stats)
{
    for (size_t i = 0; i < stats->count; i++) {
        const struct op_stats *op = &stats->ops[i];

        xml_open(writer, "Operation");
        xml_attribute(writer, "Name", "%s", op->name);
        put_members(writer, "Own", &wire_op, op);
        for (size_t timing = 0; timing < TIMING_COUNT; timing++)
            put_latencies(writer, &op->by[timing]);
        xml_open(writer, "Series");
        put_members(writer, "Own", &wire_series, &op->series);
        for (size_t bucket = 0; bucket < op->series.length;) {
            xml_open(writer, "Tallies");
            do
                wire_put(writer, &wire_tally, &op->series.buckets[bucket++]);
            while (bucket < op->series.length && bucket % BUCKETS_PER_ELEMENT != 0);
            xml_close(writer);
        }
        xml_close(writer);
        xml_close(writer);
    }
}

static void put_target(struct xml_writer *writer, const struct outcome_target *target)
{
    xml_open(writer, "Load");
    xml_attribute(writer, "Name", "%s", target->name);
    xml_attribute(writer, "Path", "%s", target->path);
    if (target->identity)
        xml_attribute(writer, "Identity", "%s", target->identity);
    if (target->preparation)
        xml_attribute(writer, "Preparation", "%s", target->preparation);
    put_members(writer, "Own", &wire_target, target);
    for (size_t i = 0; i < target->range_count; i++)
        put_members(writer, "Range", &wire_range, &target->ranges[i]);
    put_stats(writer, &target->stats);
    xml_close(writer);
}

static void put_thread(struct xml_writer *writer, const struct outcome_thread *thread)
{
    xml_open(writer, "Worker");
    put_members(writer, "Own", &wire_thread, thread);
    for (size_t i = 0; i < thread->row_count; i++) {
        const struct outcome_row *row = &thread->rows[i];

        xml_open(writer, "Row");
        if (row->path)
            xml_attribute(writer, "Path", "%s", row->path);
        put_members(writer, "Own", &wire_row, row);
        put_stats(writer, &row->stats);
        xml_close(writer);
    }
    xml_close(writer);
}

static void put_outcome(struct xml_writer *writer, const struct outcome *outcome)
{
    xml_attribute(writer, "Backend", "%s", outcome->backend);
    xml_attribute(writer, "Failure", "%s", outcome->error.text);
    if (outcome->fallback)
        xml_attribute(writer, "Fallback", "%s", outcome->fallback);
    put_members(writer, "Own", &wire_outcome, outcome);
    for (size_t i = 0; i < outcome->target_count; i++)
        put_target(writer, &outcome->targets[i]);
    for (size_t i = 0; i < outcome->thread_count; i++)
        put_thread(writer, &outcome->threads[i]);
}

char *wire_pack(const struct outcome *outcome, const struct metrics *metrics,
                const struct checks *checks)
{
    struct strbuf packed;

    strbuf_open(&packed);

    struct xml_writer writer = { .out = packed.stream };

    xml_open(&writer, "Outcome");
    put_outcome(&writer, outcome);
    summary_write_findings(&writer, metrics, checks);
    xml_close(&writer);
    strbuf_close(&packed);
    return packed.text;
}
