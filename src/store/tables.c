#include "store/tables.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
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

void tables_open_sum(struct xml_writer *writer, const char *op, const struct tally *tally,
                     double seconds)
{
    xml_open(writer, "Sum");
    xml_attribute(writer, "Op", "%s", op);
    xml_attribute(writer, "Bytes", "%" PRIu64, tally->bytes);
    xml_attribute(writer, "Ios", "%" PRIu64, tally->count);
    xml_attribute(writer, "MiBps", "%.2f", mibps(tally, seconds));
    xml_attribute(writer, "Iops", "%.2f", per_second((double)tally->count, seconds));
}

static void write_sums(struct xml_writer *writer, const struct span_spec *span,
                       const struct outcome *outcome, double seconds)
{
    struct io_stats rows = classic_sum_rows(outcome);

    for (const struct op_desc *class = classic_classes; class < classic_classes + CLASS_COUNT;
         class ++) {
        struct tally tally = io_stats_tally(&rows, class->traits, TIMING_SERVICE);

        tables_open_sum(writer, class->name, &tally, seconds);
        if (span->measure_series)
            xml_attribute(writer, "IopsStdDev", "%.2f",
                          classic_iops_deviation(&rows, class->traits));
        xml_close(writer);
    }
    io_stats_free(&rows);
}

static void write_row(struct xml_writer *writer, const struct span_spec *span,
                      const struct outcome_target *target, const struct outcome_row *row,
                      double seconds)
{
    char *throughputs = NULL;
    char *rates = NULL;
    char *deviations = NULL;

    for (size_t i = 0; i < CLASS_COUNT; i++) {
        struct tally tally = io_stats_tally(&row->stats, classic_classes[i].traits, TIMING_SERVICE);

        list_add(&throughputs, 2, mibps(&tally, seconds));
        list_add(&rates, 2, per_second((double)tally.count, seconds));
        if (span->measure_series)
            list_add(&deviations, 2,
                     classic_iops_deviation(&row->stats, classic_classes[i].traits));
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

static void write_chart_column(struct xml_writer *writer, const struct io_stats *stats,
                               unsigned traits, const char *name)
{
    struct op_stats sum = io_stats_sum(stats, OPS_WITH(traits));
    const struct latencies *service = &sum.by[TIMING_SERVICE];
    char *column = NULL;

    for (size_t i = 0;
         (service->tally.count > 0 || traits == OPS_TRANSFER) && i < COUNT_OF(chart_parts); i++)
        list_add(&column, 3,
                 (double)latencies_percentile_ns(service, chart_parts[i]) / (double)NS_PER_MS);
    list_write(writer, name, &column);
    op_stats_free(&sum);
}

static void write_charts(struct xml_writer *writer, const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->target_count; i++) {
        const char *path = outcome->targets[i].path;
        struct io_stats stats = { 0 };

        if (!is_first_of_path(outcome, i))
            continue;
        for (size_t k = i; k < outcome->target_count; k++)
            if (strcmp(outcome->targets[k].path, path) == 0)
                io_stats_merge(&stats, &outcome->targets[k].stats);
        xml_open(writer, "Chart");
        xml_attribute(writer, "Path", "%s", path);
        write_chart_column(writer, &stats, OPS_READING, "Read");
        write_chart_column(writer, &stats, OPS_WRITING, "Write");
        write_chart_column(writer, &stats, OPS_TRANSFER, "Total");
        io_stats_free(&stats);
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
