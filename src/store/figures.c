#include "store/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "plan/shape.h"

#define LEAST_SAMPLE_NS (500 * NS_PER_MS)

enum { OPS_DATA = OPS_TRANSFER | OPS_TRIMMING };

static const struct op_desc works[] = {
    { "read", OPS_READING },   { "write", OPS_WRITING }, { "trim", OPS_TRIMMING },
    { "flush", OPS_FLUSHING }, { "total", OPS_DATA },
};

static const uint64_t usual_percentiles[] = {
    10000000,  50000000,  100000000, 200000000, 300000000, 400000000,
    500000000, 600000000, 700000000, 800000000, 900000000, 950000000,
    990000000, 995000000, 999000000, 999500000, 999900000,
};

/* Some targets, and the threads that served them. It borrows from the span and the outcome. */
struct group {
    const char *name;
    const struct target_spec *first;
    struct outcome_target *targets; /* shallow copies, like the rows */
    size_t target_count;
    struct outcome_row *rows;
    size_t row_count;
    uint64_t start_ns, end_ns; /* within the run's window */
    uint64_t drained_ns;       /* when the requests that were out at the end had completed too */

    const struct outcome_thread *last_thread;
    uint64_t last_thread_ns;
    uint64_t threads, thread_ns;
    struct thread_usage usage;
    struct outcome_queue queue;

    uint64_t *percentiles; /* ascending */
    size_t percentile_count;
};

/* Gathering */

static void add_target(struct group *group, const struct outcome *outcome,
                       const struct outcome_target *target)
{
    uint64_t start_ns = target->opens_ns;

    group->start_ns = group->target_count ? min_u64(group->start_ns, start_ns) : start_ns;
    group->end_ns = max_u64(group->end_ns, start_ns + outcome_window_ns(outcome, target));
    /* A flush at the end has waited for them, and is in the window. */
    group->drained_ns =
        max_u64(group->drained_ns, start_ns + outcome_window_ns(outcome, target) +
                                       (target->end_flush_ns ? 0 : target->last_late_ns));
    *ARRAY_APPEND(group->targets, group->target_count) = *target;
}

static void add_thread(struct group *group, const struct outcome_thread *thread)
{
    group->last_thread = thread;
    group->last_thread_ns = 0;
    group->threads += thread->folded + UINT64_C(1);
    group->usage.time_ns += thread->usage.time_ns;
    group->usage.cpu_ns += thread->usage.cpu_ns;
    group->usage.user_ns += thread->usage.user_ns;
    group->usage.switches += thread->usage.switches;
    group->usage.major_faults += thread->usage.major_faults;
    group->usage.minor_faults += thread->usage.minor_faults;
    for (size_t i = 0; i < QUEUE_CLASSES; i++) {
        group->queue.depths[i] += thread->queue.depths[i];
        group->queue.submitted[i] += thread->queue.submitted[i];
        group->queue.collected[i] += thread->queue.collected[i];
    }
}

/* A thread's rows come one after another. Its window is the longest of theirs. */
static void add_row(struct group *group, const struct outcome_thread *thread,
                    const struct outcome_row *row, uint64_t window_ns)
{
    if (group->last_thread != thread)
        add_thread(group, thread);
    if (window_ns > group->last_thread_ns) {
        group->thread_ns += (window_ns - group->last_thread_ns) * (thread->folded + UINT64_C(1));
        group->last_thread_ns = window_ns;
    }
    if (thread->waits.submissions == 0) {
        /* Without a queue, each request is a call of its own. */
        uint64_t count = io_stats_tally(&row->stats, OPS_REQUEST, TIMING_SERVICE).count;

        group->queue.depths[0] += count;
        group->queue.submitted[0] += count;
        group->queue.collected[0] += count;
    }
    *ARRAY_APPEND(group->rows, group->row_count) = *row;
}

/* Looks from the last, since the targets of a group mostly follow one another. */
static size_t find_group(const struct group *groups, size_t count, const char *name)
{
    for (size_t i = count; name && i-- > 0;)
        if (groups[i].first->reporting.group && strcmp(groups[i].name, name) == 0)
            return i;
    return count;
}

static struct group *gather(const struct span_spec *span, const struct outcome *outcome,
                            size_t *count)
{
    size_t *group_of = memory_zeroed(span->target_count, sizeof *group_of);
    struct group *groups = memory_zeroed(span->target_count, sizeof *groups);
    size_t measured = outcome->window_ns ? min_u64(outcome->target_count, span->target_count) : 0;

    for (size_t i = 0; i < span->target_count; i++) {
        const struct target_spec *spec = &span->targets[i];
        const char *name = spec->reporting.group;

        group_of[i] = find_group(groups, *count, name);
        if (group_of[i] == *count)
            groups[(*count)++] = (struct group){ .name = name ? name : spec->name, .first = spec };
        if (i < measured)
            add_target(&groups[group_of[i]], outcome, &outcome->targets[i]);
    }
    for (size_t i = 0; i < outcome->thread_count; i++) {
        const struct outcome_thread *thread = &outcome->threads[i];

        for (size_t k = 0; k < thread->row_count; k++) {
            size_t target = thread->rows[k].target;

            if (target < measured)
                add_row(&groups[group_of[target]], thread, &thread->rows[k],
                        outcome_window_ns(outcome, &outcome->targets[target]));
        }
    }
    free(group_of);
    return groups;
}

static int compare_parts(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

static void choose_percentiles(struct group *group)
{
    const struct reporting_spec *asked = &group->first->reporting;
    size_t count = asked->percentile_count ? asked->percentile_count : COUNT_OF(usual_percentiles);
    uint64_t *parts = memory_copy(asked->percentile_count ? asked->percentiles : usual_percentiles,
                                  count, sizeof *parts);

    qsort(parts, count, sizeof *parts, compare_parts);
    group->percentiles = parts;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || parts[i] != parts[i - 1])
            parts[group->percentile_count++] = parts[i];
}

/* Rates over time */

/* Adds those of a target's intervals that lie whole in the group's window. One that straddles two
 * samples is shared between them. */
static void add_series(struct tally *samples, size_t count, uint64_t width_ns,
                       const struct series *series, uint64_t offset_ns)
{
    for (size_t i = 0; i < series->length; i++) {
        const struct tally *bucket = &series->buckets[i];
        uint64_t from_ns = offset_ns + i * series->width_ns;
        size_t at = from_ns / width_ns;
        uint64_t part_ns = min_u64((at + 1) * width_ns - from_ns, series->width_ns);
        uint64_t ios = multiply_divide(bucket->count, part_ns, series->width_ns);
        uint64_t bytes = multiply_divide(bucket->bytes, part_ns, series->width_ns);

        if (at < count) {
            samples[at].count += ios;
            samples[at].bytes += bytes;
        }
        if (at + 1 < count) {
            samples[at + 1].count += bucket->count - ios;
            samples[at + 1].bytes += bucket->bytes - bytes;
        }
    }
}

struct placed_series {
    const struct series *series;
    uint64_t offset_ns;
};

struct series_list {
    struct placed_series *items;
    size_t count;
    uint64_t width_ns; /* the widest */
};

/* Returns whether each of the chosen operations that was done has a series. */
static bool list_series(struct series_list *list, const struct io_stats *stats, unsigned traits,
                        uint64_t offset_ns)
{
    for (const struct op_stats *op = stats->ops; op < stats->ops + stats->count; op++) {
        if (!(op->traits & traits) || op->by[TIMING_SERVICE].tally.count == 0)
            continue;
        if (op->series.width_ns == 0)
            return false;
        *ARRAY_APPEND(list->items, list->count) = (struct placed_series){ &op->series, offset_ns };
        list->width_ns = max_u64(list->width_ns, op->series.width_ns);
    }
    return true;
}

/* The threads' series if the time span asked for them, and else the targets' coarse ones. */
static struct series_list choose_series(const struct group *group, const struct outcome *outcome,
                                        unsigned traits)
{
    struct series_list list = { 0 };
    bool fine = true;

    for (size_t i = 0; fine && i < group->row_count; i++)
        fine = list_series(&list, &group->rows[i].stats, traits,
                           outcome->targets[group->rows[i].target].opens_ns - group->start_ns);
    if (fine)
        return list;
    free(list.items);
    list = (struct series_list){ 0 };
    for (size_t i = 0; i < group->target_count; i++)
        list_series(&list, &group->targets[i].stats, traits,
                    group->targets[i].opens_ns - group->start_ns);
    if (list.width_ns > 0)
        list.width_ns *= divide_up(LEAST_SAMPLE_NS, list.width_ns);
    return list;
}

static void write_samples_of(struct xml_writer *writer, const struct tally *samples, size_t count,
                             uint64_t width_ns, bool of_bytes)
{
    double least = INFINITY, most = 0, mean = 0, squares = 0;

    for (size_t i = 0; i < count; i++) {
        double amount = of_bytes ? (double)samples[i].bytes / KIB : (double)samples[i].count;
        double rate = amount * (double)NS_PER_S / (double)width_ns;
        double step = rate - mean;

        least = fmin(least, rate);
        most = fmax(most, rate);
        mean += step / (double)(i + 1);
        squares += step * (rate - mean);
    }
    xml_open(writer, "Samples");
    xml_attribute(writer, "Of", "%s", of_bytes ? "kibps" : "iops");
    xml_attribute(writer, "IntervalMilliseconds", "%" PRIu64, width_ns / NS_PER_MS);
    xml_attribute(writer, "Count", "%zu", count);
    xml_attribute(writer, "Min", "%.0f", floor(least));
    xml_attribute(writer, "Max", "%.0f", ceil(most));
    xml_attribute(writer, "Mean", "%.6f", mean);
    xml_attribute(writer, "Deviation", "%.6f", count > 1 ? sqrt(squares / (double)(count - 1)) : 0);
    xml_close(writer);
}

static void write_samples(struct xml_writer *writer, const struct group *group,
                          const struct outcome *outcome, unsigned traits)
{
    struct series_list list = choose_series(group, outcome, traits);
    size_t count = list.width_ns ? (group->end_ns - group->start_ns) / list.width_ns : 0;
    struct tally *samples = memory_zeroed(count, sizeof *samples);

    if (count > 0) {
        for (size_t i = 0; i < list.count; i++)
            add_series(samples, count, list.width_ns, list.items[i].series,
                       list.items[i].offset_ns);
        write_samples_of(writer, samples, count, list.width_ns, true);
        write_samples_of(writer, samples, count, list.width_ns, false);
    }
    free(samples);
    free(list.items);
}

/* Latencies */

/* A request that outlasted the window may be the slowest of all. Free the histogram. */
static struct latencies service_times(const struct group *group, unsigned traits)
{
    struct latencies sum = { 0 };

    for (size_t i = 0; i < group->target_count; i++) {
        const struct io_stats *stats = &group->targets[i].stats;

        for (const struct op_stats *op = stats->ops; op < stats->ops + stats->count; op++) {
            if (op->traits & traits) {
                latencies_merge(&sum, &op->by[TIMING_SERVICE]);
                latencies_merge(&sum, &op->by[TIMING_LATE_SERVICE]);
            }
        }
    }
    return sum;
}

static void write_latency(struct xml_writer *writer, const struct group *group,
                          const struct latencies *times)
{
    const struct tally *tally = &times->tally;
    struct strbuf list;

    xml_open(writer, "Latency");
    xml_attribute(writer, "Count", "%" PRIu64, tally->count);
    xml_attribute(writer, "Min", "%" PRIu64, tally->min_ns);
    xml_attribute(writer, "Max", "%" PRIu64, tally->max_ns);
    xml_attribute(writer, "Mean", "%.6f", tally_mean_ns(tally));
    xml_attribute(writer, "Deviation", "%.6f", tally_deviation_ns(tally));
    strbuf_open(&list);
    for (size_t i = 0; i < group->percentile_count; i++)
        fprintf(list.stream, " %" PRIu64, latencies_percentile_ns(times, group->percentiles[i]));
    xml_attribute_list(writer, "Percentiles", &list);
    if (group->first->reporting.bins) {
        strbuf_open(&list);
        for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
            if (times->histogram->counts[bin] > 0)
                fprintf(list.stream, " %" PRIu64 ":%" PRIu64, histogram_bin_ns(bin),
                        times->histogram->counts[bin]);
        xml_attribute_list(writer, "Bins", &list);
    }
    xml_close(writer);
}

/* Percentages of the classes. Those up to `first` are joined, and so are those from `last`. */
static void write_shares(struct xml_writer *writer, const char *name, const uint64_t *counts,
                         size_t classes, size_t first, size_t last)
{
    uint64_t total = 0, count = 0;
    struct strbuf list;

    for (size_t i = 0; i < classes; i++)
        total += counts[i];
    if (total == 0)
        return;
    strbuf_open(&list);
    for (size_t i = 0; i < classes; i++) {
        count += counts[i];
        if (i < first || (i >= last && i + 1 < classes))
            continue;
        fprintf(list.stream, " %.*f", count ? 6 : 0, 100 * (double)count / (double)total);
        count = 0;
    }
    xml_attribute_list(writer, name, &list);
}

static void write_latency_shares(struct xml_writer *writer, const struct latencies *times)
{
    static const uint64_t steps[] = { 2, 4, 10, 20, 50, 100, 250, 500, 750, 1000 };
    static const uint64_t units_ns[] = { 1, NS_PER_US, NS_PER_MS, NS_PER_S };
    uint64_t counts[3 * COUNT_OF(steps) + 2] = { 0 };
    size_t class = 0;

    for (size_t bin = histogram_bin(times->tally.min_ns);
         times->histogram && bin <= histogram_bin(times->tally.max_ns); bin++) {
        while (class + 1 < COUNT_OF(counts) &&
               histogram_bin_ns(bin) >=
                   steps[class % COUNT_OF(steps)] * units_ns[class / COUNT_OF(steps)])
            class ++;
        counts[class] += times->histogram->counts[bin];
    }
    write_shares(writer, "Latencies", counts, COUNT_OF(counts), 0, COUNT_OF(counts));
}

/* The elements */

/* Unless the run went wrong, those that were out at the end did complete. */
static struct tally completed(const struct group *group, const struct outcome *outcome,
                              unsigned traits)
{
    struct tally sum = { 0 };

    for (size_t i = 0; i < group->target_count; i++) {
        struct tally tally = outcome_completed(&group->targets[i], traits);
        struct tally late = io_stats_tally(&group->targets[i].stats, traits, TIMING_LATE_SERVICE);

        tally_merge(&sum, &tally);
        if (outcome->end == END_COMPLETE)
            tally_merge(&sum, &late);
    }
    return sum;
}

/* Returns whether any was done. */
static bool write_work(struct xml_writer *writer, const struct group *group,
                       const struct outcome *outcome, const struct op_desc *work)
{
    struct tally done = completed(group, outcome, work->traits);
    struct latencies times = service_times(group, work->traits);
    uint64_t window_ns = max_u64(group->drained_ns - group->start_ns, 1);

    if (times.tally.count == 0)
        return false;
    xml_open(writer, "Work");
    xml_attribute(writer, "Op", "%s", work->name);
    xml_attribute(writer, "Ios", "%" PRIu64, done.count);
    xml_attribute(writer, "Bytes", "%" PRIu64, done.bytes);
    xml_attribute(writer, "Iops", "%.6f",
                  (double)done.count * (double)NS_PER_S / (double)window_ns);
    xml_attribute(writer, "BytesPerSecond", "%" PRIu64,
                  multiply_divide(done.bytes, NS_PER_S, window_ns));
    if (times.histogram)
        write_latency(writer, group, &times);
    if (work->traits & OPS_DATA)
        write_samples(writer, group, outcome, work->traits);
    xml_close(writer);
    free(times.histogram);
    return true;
}

static void write_costs(struct xml_writer *writer, const struct group *group)
{
    const struct thread_usage *usage = &group->usage;
    /* The readings may lie a little outside the window, or on a crowded machine well inside it. */
    uint64_t covered_ns = max_u64(min_u64(group->thread_ns, usage->time_ns), usage->cpu_ns);
    double percent_ns = (double)max_u64(covered_ns, 1) / 100;
    uint64_t errors = 0, short_transfers = 0;

    for (size_t i = 0; i < group->target_count; i++) {
        errors += io_stats_errors(&group->targets[i].stats);
        short_transfers += group->targets[i].short_transfers;
    }
    xml_attribute(writer, "Errors", "%" PRIu64, errors);
    xml_attribute(writer, "ShortTransfers", "%" PRIu64, short_transfers);
    xml_attribute(writer, "UserPercent", "%.6f", (double)usage->user_ns / percent_ns);
    xml_attribute(writer, "KernelPercent", "%.6f",
                  (double)(usage->cpu_ns - min_u64(usage->user_ns, usage->cpu_ns)) / percent_ns);
    xml_attribute(writer, "Switches", "%" PRIu64, usage->switches);
    xml_attribute(writer, "MajorFaults", "%" PRIu64, usage->major_faults);
    xml_attribute(writer, "MinorFaults", "%" PRIu64, usage->minor_faults);
    write_shares(writer, "Depths", group->queue.depths, QUEUE_CLASSES, 0, 6);
    write_shares(writer, "Submitted", group->queue.submitted, QUEUE_CLASSES, 2, QUEUE_CLASSES);
    write_shares(writer, "Collected", group->queue.collected, QUEUE_CLASSES, 2, QUEUE_CLASSES);
}

static void write_measured(struct xml_writer *writer, const struct group *group,
                           const struct outcome *outcome)
{
    struct latencies times = service_times(group, OPS_DATA);
    unsigned kinds = 0;

    xml_attribute(writer, "StartMilliseconds", "%" PRIu64, group->start_ns / NS_PER_MS);
    xml_attribute(writer, "Milliseconds", "%" PRIu64,
                  divide_up(group->drained_ns - group->start_ns, NS_PER_MS));
    xml_attribute(writer, "ThreadMilliseconds", "%" PRIu64, divide_up(group->thread_ns, NS_PER_MS));
    write_costs(writer, group);
    write_latency_shares(writer, &times);
    free(times.histogram);
    for (const struct op_desc *work = works; work < works + COUNT_OF(works); work++)
        if ((work->traits != OPS_DATA || kinds > 1) && write_work(writer, group, outcome, work))
            kinds += (work->traits & OPS_DATA) != 0;
}

void figures_write(struct xml_writer *writer, const struct span_spec *span,
                   const struct outcome *outcome)
{
    size_t count = 0;
    struct group *groups = gather(span, outcome, &count);

    for (struct group *group = groups; group < groups + count; group++) {
        struct strbuf list;

        choose_percentiles(group);
        xml_open(writer, "Figures");
        xml_attribute(writer, "Name", "%s", group->name);
        xml_attribute(writer, "First", "%s", group->first->name);
        xml_attribute(writer, "Path", "%s", group->first->place.path);
        xml_attribute(writer, "Threads", "%" PRIu64, group->threads);
        xml_attribute(writer, "RequestCount", "%" PRIu32,
                      shape_is_pooled(span) ? span->request_count
                                            : group->first->threads.request_count);
        strbuf_open(&list);
        for (size_t i = 0; i < group->percentile_count; i++)
            fprintf(list.stream, " %.6f", (double)group->percentiles[i] * 100 / PERCENTILE_WHOLE);
        xml_attribute_list(writer, "Percentiles", &list);
        if (group->target_count > 0)
            write_measured(writer, group, outcome);
        xml_close(writer);
        free(group->targets);
        free(group->rows);
        free(group->percentiles);
    }
    free(groups);
}
