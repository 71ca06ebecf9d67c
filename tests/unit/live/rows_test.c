#include "live/rows.h"

#include "support/test.h"

static struct outcome_target target = { .name = "t", .path = "t.dat" };
static struct live_account account;

static void add(enum timing timing, uint64_t latency_ns, uint64_t count)
{
    struct latencies *latencies = &io_stats_op(&target.stats, &operations[OP_READ])->by[timing];

    if (!latencies->histogram)
        latencies->histogram = memory_zeroed(1, sizeof *latencies->histogram);
    latencies_add(latencies, latency_ns, count);
    latencies->tally.bytes += 4096 * count;
}

/* The one row of a snapshot that many ms into the window. */
static const struct metrics *row_at(uint64_t ms)
{
    static struct live_rows rows;
    struct snapshot snapshot = { STAGE_MEASURE,
                                 .stages[STAGE_MEASURE] = { .window_ns = ms * NS_PER_MS,
                                                            .targets = &target,
                                                            .target_count = 1 } };

    target.active_ns = ms * NS_PER_MS;
    live_rows_free(&rows);
    rows = live_rows_take(&account, &snapshot);
    ck_assert_uint_eq(rows.count, 1);
    return &rows.items->metrics;
}

TEST(an_interval_has_only_its_own_requests)
{
    add(TIMING_SERVICE, 90 * NS_PER_MS, 10);
    ck_assert_double_eq(metrics_value(row_at(1000), "max"), 90);
    add(TIMING_SERVICE, NS_PER_MS, 196);
    add(TIMING_SERVICE, 6 * NS_PER_MS, 4);

    const struct metrics *row = row_at(1500);

    ck_assert_double_eq(metrics_value(row, "ios"), 200);
    ck_assert_double_eq(metrics_value(row, "read.bytes"), 819200);
    ck_assert_double_eq(metrics_value(row, "iops"), 400);
    assert_near(metrics_value(row, "mean"), 1.1, 1e-9);
    assert_near(metrics_value(row, "p95"), 1, 0.004);
    assert_near(metrics_value(row, "p99"), 6, 0.024);
    assert_between(metrics_value(row, "max"), 6, 6.048);
    ck_assert_double_eq(metrics_value(row, "p99.9"), metrics_value(row, "max"));
    ck_assert(isnan(metrics_value(row, "sustained")) && isnan(metrics_value(row, "write.max")));
}

TEST(the_maximum_is_never_too_low)
{
    add(TIMING_SERVICE, 1000 * NS_PER_S, 1);
    row_at(1);
    for (uint64_t ms = 2, latency_ns = 1; latency_ns < 100 * NS_PER_S;
         ms++, latency_ns += latency_ns / 7 + 1) {
        add(TIMING_SERVICE, latency_ns, 1);
        assert_between(round(metrics_value(row_at(ms), "max") * 1e6), latency_ns,
                       (double)latency_ns * 1.008);
    }
}

TEST(a_request_in_flight_is_timed_alone_only_once_it_outlasts_the_interval)
{
    add(TIMING_LATE_SERVICE, 300 * NS_PER_MS, 1);

    const struct metrics *row = row_at(1000);

    ck_assert(isnan(metrics_value(row, "max")) && isnan(metrics_value(row, "mean")));
    ck_assert_double_eq(metrics_value(row, LIVE_OLDEST), 300);
    ck_assert_double_eq(metrics_value(row_at(1200), "p99"), 300);
    add(TIMING_SERVICE, NS_PER_MS, 500);
    row = row_at(2200);
    ck_assert_double_eq(metrics_value(row, "max"), 300);
    ck_assert_double_eq(metrics_value(row, "ios"), 500);
}
