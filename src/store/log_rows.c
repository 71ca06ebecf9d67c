#include "store/log_rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"

/* A request that the end of the window cut off is a stall from this latency on. */
#define STALL_NS NS_PER_S

/* What is left of one thread's rows. */
struct cursor {
    const struct log_row *row, *end;
};

struct printer {
    FILE *out;
    enum log_figure figure;
    const struct log_spec *spec;
    uint64_t epoch_ns;
    uint64_t window_ns;
    uint64_t full_ns;    /* from when some thread's rows are missing, or TIME_NEVER */
    struct cursor *heap; /* with the earliest row on top */
    size_t heap_count;
};

static void sift_down(struct printer *printer, size_t at)
{
    struct cursor *heap = printer->heap;

    for (size_t child; (child = 2 * at + 1) < printer->heap_count; at = child) {
        struct cursor parent = heap[at];

        child +=
            child + 1 < printer->heap_count && heap[child + 1].row->at_ns < heap[child].row->at_ns;
        if (parent.row->at_ns <= heap[child].row->at_ns)
            return;
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* The earliest row of any thread, if it lies before that time; else NULL. */
static const struct log_row *take_row(struct printer *printer, uint64_t before_ns)
{
    struct cursor *top = printer->heap;

    if (printer->heap_count == 0 || top->row->at_ns >= before_ns)
        return NULL;

    const struct log_row *row = top->row++;

    if (top->row == top->end)
        *top = printer->heap[--printer->heap_count];
    sift_down(printer, 0);
    return row;
}

static void print_row(const struct printer *printer, uint64_t at_ns, double value,
                      unsigned direction, uint64_t bytes, uint64_t offset)
{
    fprintf(printer->out, "%" PRIu64 ", %lld, %u, %" PRIu64 ", ",
            (printer->epoch_ns + at_ns) / NS_PER_MS, llround(value), direction, bytes);
    if (printer->spec->offsets)
        fprintf(printer->out, "%" PRIu64 ", ", offset);
    fputs("0\n", printer->out);
}

static double per_second(uint64_t amount, uint64_t ns)
{
    return (double)amount * 1e9 / (double)max_u64(ns, 1);
}

static double latency_ns(const struct printer *printer, const struct log_row *row)
{
    return (double)(printer->figure == FIGURE_RESPONSE ? row->response_ns : row->service_ns);
}

static void print_each(struct printer *printer)
{
    for (const struct log_row *row; (row = take_row(printer, printer->full_ns));)
        print_row(printer, row->at_ns,
                  printer->figure == FIGURE_BANDWIDTH
                      ? per_second(row->bytes, row->service_ns) / KIB
                  : printer->figure == FIGURE_IOPS ? 1
                                                   : latency_ns(printer, row),
                  row->direction, row->bytes, row->offset);
}

/* An interval in which nothing completed has a rate of 0, and no latency. */
static void print_interval(const struct printer *printer, const struct log_row *sum,
                           unsigned direction, uint64_t from_ns, uint64_t to_ns)
{
    double value;

    if (printer->figure == FIGURE_BANDWIDTH)
        value = per_second(sum->bytes, to_ns - from_ns) / KIB;
    else if (printer->figure == FIGURE_IOPS)
        value = per_second(sum->count, to_ns - from_ns);
    else if (sum->count > 0)
        value = latency_ns(printer, sum) / (printer->spec->peaks ? 1 : (double)sum->count);
    else
        return;
    print_row(printer, to_ns, value, direction, 0, 0);
}

/* The last interval takes in a remainder of less than half its length, whose rate alone would be
 * mere chance. */
static void print_intervals(struct printer *printer, const bool issued[LOG_DIRECTIONS])
{
    uint64_t interval_ns = printer->spec->interval_ms * NS_PER_MS;

    for (uint64_t from_ns = 0, to_ns; from_ns < printer->window_ns; from_ns = to_ns) {
        bool is_last = printer->window_ns - from_ns < interval_ns + interval_ns / 2;
        struct log_row sums[LOG_DIRECTIONS] = { 0 };

        to_ns = is_last ? printer->window_ns : from_ns + interval_ns;
        if (to_ns > printer->full_ns)
            return;
        for (const struct log_row *row; (row = take_row(printer, is_last ? TIME_NEVER : to_ns));)
            log_row_merge(&sums[row->direction], row, printer->spec->peaks);
        for (unsigned direction = 0; direction < LOG_DIRECTIONS; direction++)
            if (issued[direction])
                print_interval(printer, &sums[direction], direction, from_ns, to_ns);
    }
}

/* A stall that outlasts the window completes nothing, and so would leave no trace in a latency. */
static void print_last_stall(const struct printer *printer, const struct log_source *source)
{
    uint64_t longest_ns[LOG_DIRECTIONS + 1] = { 0 };

    for (size_t i = 0; i < source->target_count; i++) {
        const struct outcome_target *target = source->targets[i];
        enum timing timing = printer->figure == FIGURE_RESPONSE && target->open_loop
                                 ? TIMING_LATE_RESPONSE
                                 : TIMING_LATE_SERVICE;

        for (size_t k = 0; k < target->stats.count; k++) {
            uint64_t *longest = &longest_ns[log_direction_of(target->stats.ops[k].traits)];

            *longest = max_u64(*longest, target->stats.ops[k].by[timing].tally.max_ns);
        }
    }
    for (unsigned direction = 0; direction < LOG_DIRECTIONS; direction++)
        if (longest_ns[direction] >= STALL_NS)
            print_row(printer, printer->window_ns, (double)longest_ns[direction], direction, 0, 0);
}

uint64_t log_rows_print(FILE *out, enum log_figure figure, const struct log_source *source)
{
    struct printer printer = { .out = out,
                               .figure = figure,
                               .spec = source->spec,
                               .epoch_ns = source->spec->unix_time ? source->start_wall_ns : 0,
                               .full_ns = TIME_NEVER };
    bool issued[LOG_DIRECTIONS + 1] = { 0 };

    if (figure == FIGURE_SUBMISSION)
        return TIME_NEVER;
    for (size_t i = 0; i < source->target_count; i++) {
        const struct outcome_target *target = source->targets[i];

        printer.window_ns = max_u64(printer.window_ns, target->active_ns);
        for (size_t k = 0; k < target->stats.count; k++)
            issued[log_direction_of(target->stats.ops[k].traits)] = true;
        for (size_t k = 0; k < target->log_count; k++) {
            const struct io_log *log = &target->logs[k];

            if (log->count > 0)
                *ARRAY_APPEND(printer.heap, printer.heap_count) =
                    (struct cursor){ log->rows, log->rows + log->count };
            if (log->overflowed)
                printer.full_ns = min_u64(printer.full_ns, log->full_ns);
        }
    }
    for (size_t i = printer.heap_count; i-- > 0;)
        sift_down(&printer, i);
    if (source->spec->interval_ms > 0)
        print_intervals(&printer, issued);
    else
        print_each(&printer);
    if (figure >= FIGURE_RESPONSE && printer.full_ns == TIME_NEVER)
        print_last_stall(&printer, source);
    free(printer.heap);
    return printer.full_ns;
}
