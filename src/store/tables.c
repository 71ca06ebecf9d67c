#include "store/tables.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "outcome/pool.h"
#include "store/classic.h"
#include "store/list.h"

static const uint64_t chart_parts[] = {
    0,         250000000, 500000000, 750000000, 900000000, 950000000, 990000000,        999000000,
    999900000, 999990000, 999999000, 999999900, 999999990, 999999999, PERCENTILE_WHOLE,
};

struct units_text tables_size(uint64_t bytes)
{
    static const char *const names[] = { "", "KiB", "MiB", "GiB", "TiB" };
    struct units_text size;
    uint64_t unit = 1;
    size_t power = 0;

    for (; power + 1 < COUNT_OF(names) && bytes / KIB >= unit; power++)
        unit *= KIB;
    snprintf(size.text, sizeof size.text, "%.*f%s", bytes % unit ? 2 : 0,
             (double)bytes / (double)unit, names[power]);
    return size;
}

static double per_second(double amount, double seconds)
{
    return seconds > 0 ? amount / seconds : 0;
}

static double mibps(const struct tally *tally, double seconds)
{
    return per_second((double)tally->bytes / (double)MIB, seconds);
}

void tables_open_sum(struct xml_writer *writer, enum operation op, const struct tally *tally,
                     double seconds)
{
    xml_open(writer, "Sum");
    xml_attribute(writer, "Op", "%s", pool_operation_name(op));
    xml_attribute(writer, "Bytes", "%" PRIu64, tally->bytes);
    xml_attribute(writer, "Ios", "%" PRIu64, tally->count);
    xml_attribute(writer, "MiBps", "%.2f", mibps(tally, seconds));
    xml_attribute(writer, "Iops", "%.2f", per_second((double)tally->count, seconds));
}

static void write_sums(struct xml_writer *writer, const struct span_spec *span,
                       const struct outcome *outcome, double seconds)
{
    struct series series[DIRECTION_COUNT] = { 0 };
    struct tally tallies[OP_COUNT] = { 0 };

    classic_pool_series(outcome, series);
    for (size_t i = 0; i < outcome->target_count; i++)
        for (size_t op = 0; op < DIRECTION_COUNT; op++)
            tally_merge(&tallies[op], &outcome->targets[i].service[op].tally);
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        struct tally tally = pool_tally(tallies, pool_operations[i]);

        tables_open_sum(writer, pool_operations[i], &tally, seconds);
        if (span->measure_series)
            xml_attribute(writer, "IopsStdDev", "%.2f",
                          classic_iops_deviation(series, pool_operations[i]));
        xml_close(writer);
    }
    for (size_t op = 0; op < DIRECTION_COUNT; op++)
        series_free(&series[op]);
}

static void write_row(struct xml_writer *writer, const struct span_spec *span,
                      const struct outcome_target *target, const struct outcome_row *row,
                      double seconds)
{
    char *throughputs = NULL;
    char *rates = NULL;
    char *deviations = NULL;

    for (size_t i = 0; i < CLASS_COUNT; i++) {
        struct tally tally = pool_tally(row->service, pool_operations[i]);

        list_add(&throughputs, 2, mibps(&tally, seconds));
        list_add(&rates, 2, per_second((double)tally.count, seconds));
        if (span->measure_series)
            list_add(&deviations, 2, classic_iops_deviation(row->series, pool_operations[i]));
    }
    xml_open(writer, "Row");
    xml_attribute(writer, "For", "%s", target->name);
    xml_attribute(writer, "Size", "%s",
                  tables_size(row->path ? row->size_bytes : target->size_bytes).text);
    list_write(writer, "MiBps", &throughputs);
    list_write(writer, "Iops", &rates);
    list_write(writer, "IopsStdDev", &deviations);
    xml_close(writer);
}

static void open_worker(struct xml_writer *writer, const struct outcome_thread *thread, size_t id,
                        bool by_rank)
{
    xml_open(writer, "Worker");
    xml_attribute(writer, "Id", "%zu", id);
    if (by_rank)
        xml_attribute(writer, "Rank", "%" PRIu32, thread->rank);
    if (thread->folded > 0)
        xml_attribute(writer, "Threads", "%" PRIu32, thread->folded + 1);
    if (thread->cpu >= 0)
        xml_attribute(writer, "Cpu", "%d", thread->cpu);
    xml_attribute(writer, "BusyPercent", "%.1f", thread->busy_share * 100);
    xml_attribute(writer, "Submissions", "%" PRIu64, thread->waits.submissions);
}

static bool is_first_of_path(const struct outcome *outcome, size_t target)
{
    for (size_t i = 0; i < target; i++)
        if (strcmp(outcome->targets[i].path, outcome->targets[target].path) == 0)
            return false;
    return true;
}

static bool has_several_paths(const struct outcome *outcome)
{
    for (size_t i = 1; i < outcome->target_count; i++)
        if (strcmp(outcome->targets[i].path, outcome->targets[0].path) != 0)
            return true;
    return false;
}

static void write_chart_column(struct xml_writer *writer, const struct outcome *outcome,
                               const char *path, enum operation op, const char *name)
{
    struct latencies pool = { 0 };
    char *column = NULL;

    for (size_t i = 0; i < outcome->target_count; i++)
        if (strcmp(outcome->targets[i].path, path) == 0)
            pool_add_targets(&pool, &outcome->targets[i], 1, op, BASIS_SERVICE);
    for (size_t i = 0; (pool.tally.count > 0 || op == OP_TOTAL) && i < COUNT_OF(chart_parts); i++)
        list_add(&column, 3, (double)pool_percentile_ns(&pool, chart_parts[i]) / (double)NS_PER_MS);
    list_write(writer, name, &column);
    free(pool.histogram);
}

static void write_charts(struct xml_writer *writer, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++) {
        const char *path = outcome->targets[i].path;

        if (!is_first_of_path(outcome, i))
            continue;
        xml_open(writer, "Chart");
        xml_attribute(writer, "Path", "%s", path);
        write_chart_column(writer, outcome, path, OP_READ, "Read");
        write_chart_column(writer, outcome, path, OP_WRITE, "Write");
        write_chart_column(writer, outcome, path, OP_TOTAL, "Total");
        xml_close(writer);
    }
}

void tables_write(struct xml_writer *writer, const struct span_spec *span,
                  const struct outcome *outcome, bool by_rank)
{
    double seconds = (double)outcome->window_ns / (double)NS_PER_S;

    write_sums(writer, span, outcome, seconds);
    for (size_t id = 0; id < outcome->thread_count; id++) {
        const struct outcome_thread *thread = &outcome->threads[id];

        open_worker(writer, thread, id, by_rank);
        for (size_t i = 0; i < thread->row_count; i++)
            write_row(writer, span, &outcome->targets[thread->rows[i].target], &thread->rows[i],
                      seconds);
        xml_close(writer);
    }
    if (span->measure_latency && has_several_paths(outcome))
        write_charts(writer, outcome);
}
