#include "stats/io_stats.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/memory.h"

void latencies_merge(struct latencies *into, const struct latencies *from)
{
    tally_merge(&into->tally, &from->tally);
    if (!from->histogram || from->tally.count == 0)
        return;
    if (!into->histogram)
        into->histogram = memory_zeroed(1, sizeof *into->histogram);
    histogram_merge(into->histogram, from->histogram, &from->tally);
}

void latencies_add(struct latencies *into, uint64_t latency_ns, uint64_t count)
{
    double sum_ns = (double)latency_ns * (double)count;

    tally_merge(&into->tally, &(struct tally){ .count = count,
                                               .min_ns = latency_ns,
                                               .max_ns = latency_ns,
                                               .sum_ns = sum_ns,
                                               .sum_squares = sum_ns * (double)latency_ns });
    if (into->histogram)
        histogram_add_many(into->histogram, latency_ns, count);
}

uint64_t latencies_percentile_ns(const struct latencies *latencies, uint64_t parts)
{
    return latencies->histogram
               ? histogram_percentile_ns(latencies->histogram, &latencies->tally, parts)
               : 0;
}

bool latencies_have_percentile(const struct latencies *latencies, uint64_t parts)
{
    return multiply_capped(latencies->tally.count, PERCENTILE_WHOLE - parts) >= PERCENTILE_WHOLE;
}

void op_stats_merge(struct op_stats *into, const struct op_stats *from)
{
    into->errors += from->errors;
    for (size_t timing = 0; timing < TIMING_COUNT; timing++)
        latencies_merge(&into->by[timing], &from->by[timing]);
    series_merge(&into->series, &from->series);
}

void op_stats_free(struct op_stats *op)
{
    free(op->name);
    for (size_t timing = 0; timing < TIMING_COUNT; timing++)
        free(op->by[timing].histogram);
    series_free(&op->series);
    *op = (struct op_stats){ 0 };
}

struct op_stats *io_stats_op(struct io_stats *stats, const struct op_desc *op)
{
    for (size_t i = 0; i < stats->count; i++)
        if (strcmp(stats->ops[i].name, op->name) == 0)
            return &stats->ops[i];

    struct op_stats *at = ARRAY_APPEND(stats->ops, stats->count);

    for (; at > stats->ops && operation_find(at[-1].name) > operation_find(op->name); at--)
        *at = at[-1];
    *at = (struct op_stats){ .name = text_copy(op->name), .traits = op->traits };
    return at;
}

void io_stats_merge(struct io_stats *into, const struct io_stats *from)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct op_stats *op = &from->ops[i];

        op_stats_merge(io_stats_op(into, &(struct op_desc){ op->name, op->traits }), op);
    }
}

struct op_stats io_stats_sum(const struct io_stats *stats, struct op_filter filter)
{
    struct op_stats sum = { 0 };

    for (size_t i = 0; i < stats->count; i++) {
        if (op_matches(filter, stats->ops[i].name, stats->ops[i].traits)) {
            sum.traits |= stats->ops[i].traits;
            op_stats_merge(&sum, &stats->ops[i]);
        }
    }
    return sum;
}

struct tally io_stats_tally(const struct io_stats *stats, unsigned traits, enum timing timing)
{
    struct tally sum = { 0 };

    for (size_t i = 0; i < stats->count; i++)
        if (stats->ops[i].traits & traits)
            tally_merge(&sum, &stats->ops[i].by[timing].tally);
    return sum;
}

uint64_t io_stats_errors(const struct io_stats *stats)
{
    uint64_t errors = 0;

    for (size_t i = 0; i < stats->count; i++)
        if (!(stats->ops[i].traits & OPS_SCENARIO))
            errors += stats->ops[i].errors;
    return errors;
}

void io_stats_free(struct io_stats *stats)
{
    for (size_t i = 0; i < stats->count; i++)
        op_stats_free(&stats->ops[i]);
    free(stats->ops);
    *stats = (struct io_stats){ 0 };
}
