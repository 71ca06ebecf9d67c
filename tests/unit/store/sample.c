#include "unit/store/sample.h"

#include <stdio.h>

#include "store/document.h"
#include "support/operations.h"
#include "support/test.h"

enum { COARSE_BUCKETS = 100, COARSE_MS = 100, MOST_BUCKETS = 10000 };

static void start_series(struct io_stats *stats, uint64_t width_ms, size_t capacity)
{
    for (size_t op = 0; op < DIRECTION_COUNT; op++)
        series_init(&io_stats_op(stats, &operations[op])->series, width_ms * NS_PER_MS, capacity);
}

struct outcome sample_outcome(size_t targets, size_t threads, uint64_t window_ms,
                              uint64_t bucket_ms)
{
    struct outcome outcome = {
        .window_ns = window_ms * NS_PER_MS,
        .backend = "sync",
        .targets = memory_zeroed(targets, sizeof *outcome.targets),
        .target_count = targets,
        .threads = memory_zeroed(threads, sizeof *outcome.threads),
        .thread_count = threads,
    };

    for (size_t i = 0; i < targets; i++) {
        outcome.targets[i].name = text_format("%c", (int)('a' + i));
        outcome.targets[i].path = text_format("%c.dat", (int)('a' + i));
        outcome.targets[i].size_bytes = 5 * MIB;
        start_series(&outcome.targets[i].stats, COARSE_MS, COARSE_BUCKETS);
    }
    for (struct outcome_thread *thread = outcome.threads; thread < outcome.threads + threads;
         thread++) {
        thread->cpu = -1;
        thread->rows = memory_zeroed(targets, sizeof *thread->rows);
        thread->row_count = targets;
        for (size_t i = 0; i < targets; i++) {
            thread->rows[i].target = i;
            start_series(&thread->rows[i].stats, bucket_ms, MOST_BUCKETS);
        }
    }
    return outcome;
}

static void add_sample(struct latencies *latencies, uint64_t latency_ns)
{
    if (!latencies->histogram)
        latencies->histogram = memory_zeroed(1, sizeof *latencies->histogram);
    histogram_add(latencies->histogram, latency_ns);
    tally_add(&latencies->tally, latency_ns, 4 * KIB);
}

void sample_add(struct outcome *outcome, struct sample_ios ios)
{
    struct outcome_target *target = &outcome->targets[ios.target];
    struct outcome_row *row = &outcome->threads[ios.thread].rows[ios.target];
    struct tally tally = { 0 };

    target->open_loop |= ios.waited_us > 0;
    do {
        tally_add(&tally, ios.latency_us * NS_PER_US, 4 * KIB);
        add_sample(SERVICE_OF(target, ios.op), ios.latency_us * NS_PER_US);
        if (target->open_loop)
            add_sample(RESPONSE_OF(target, ios.op), (ios.latency_us + ios.waited_us) * NS_PER_US);
    } while (tally.count < ios.count);
    tally_merge(&SERVICE_OF(row, ios.op)->tally, &tally);
    if (ios.op == OP_READ || ios.op == OP_WRITE) {
        series_add(&OP_OF(row, ios.op)->series, ios.at_ms * NS_PER_MS, &tally);
        series_add(&OP_OF(target, ios.op)->series, ios.at_ms * NS_PER_MS, &tally);
    }
}

const char *sample_run_xml(const struct span_spec *span, const struct outcome *outcome,
                           const struct run_summary *summary)
{
    struct run_summary own = { .label = { 1, 1, 1 } };
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);

    ck_assert_ptr_nonnull(out);
    metrics_from_outcome(&own.metrics, outcome);
    document_write_run(out, &(struct profile){ .verbose_stats = true }, span, outcome,
                       summary ? summary : &own);
    ck_assert_int_eq(fclose(out), 0);
    summary_free(&own);
    return test_keep(text);
}

double sample_metric(const struct metrics *metrics, const char *name)
{
    double value = 0;

    if (!metrics_find(metrics, name, &value))
        test_fail("there is no metric %s", name);
    return value;
}
