/* What the end of the window cuts off, on a simulated disk. Every expected value is arithmetic. */
#include "analysis/metrics.h"
#include "support/operations.h"
#include "support/test.h"
#include "unit/engine/simulation.h"

#define MS NS_PER_MS
#define S NS_PER_S

static struct outcome outcome;
static struct metrics metrics;

static void run(struct simulation *simulation)
{
    outcome = simulate(simulation);
    outcome.targets->name = "t";
    metrics_from_outcome(&metrics, &outcome);
}

static double metric(const char *name)
{
    double value = 0;

    if (!metrics_find(&metrics, name, &value))
        test_fail("there is no %s", name);
    return value;
}

static struct pace per_second(uint64_t count)
{
    return (struct pace){ .kind = PACE_EVEN, .count = count, .period_ns = S };
}

TEST_CASES(requests_that_a_stall_holds_past_the_end_keep_their_latency, 2)
{
    /* Four requests go out at 2890 ms and come back at 5900 ms, with or without a cool-down. */
    struct simulation simulation = { .service_ns = 10 * MS,
                                     .stall_from_ns = 2900 * MS,
                                     .stall_until_ns = 5900 * MS,
                                     .duration_ns = 3 * S,
                                     .cooldown_ns = _i ? 5 * S : 0,
                                     .target.slots = 4 };

    run(&simulation);
    assert_near(metric("ios"), 4 * 289, 0);
    assert_near(metric("outstanding"), 4, 0);
    assert_near(metric("max"), 3010, 0);
    assert_near(metric("p99"), 10, 0.04);
    assert_near(metric("sustained"), 0, 0);
    ck_assert_uint_eq(SERVICE_OF(outcome.targets, OP_READ)->tally.max_ns, 10 * MS);
}

static const uint32_t depths[] = { 512, 1 };

TEST_EACH(overdue_requests_count_whether_or_not_they_were_issued, depths)
{
    /* Those due at 1000, 1010 ... 1990 ms wait until 3000 ms. Of the 200, the 198th is due at 1020.
     */
    struct simulation simulation = { .service_ns = MS,
                                     .stall_from_ns = S,
                                     .stall_until_ns = 3 * S,
                                     .duration_ns = 2 * S,
                                     .target = { .slots = depths[_i], .pace = per_second(100) } };

    run(&simulation);
    assert_near(metric("ios"), 100, 0);
    assert_near(metric("outstanding") + metric("backlog"), 100, 0);
    assert_near(metric("max"), 2000, 0);
    assert_near(metric("p99"), 1980, 8);
    assert_near(metric("mean"), (100 * 1 + 100 * 1505) / 200.0, 0.001);
}

TEST(a_least_latency_never_lowers_a_figure)
{
    /* The third request is due at 20 ms and could go out at 22 ms: all that is known is "2 ms or
     * more". */
    struct simulation simulation = { .service_ns = 11 * MS,
                                     .duration_ns = 21 * MS,
                                     .target = { .slots = 1, .pace = per_second(100) } };

    run(&simulation);
    assert_near(metric("backlog"), 1, 0);
    assert_near(metric("min"), 11, 0);
    assert_near(metric("mean"), 11, 0);
}

TEST(the_backlog_is_a_part_of_what_fell_due_in_the_window)
{
    struct simulation simulation = { .service_ns = MS,
                                     .warmup_ns = S,
                                     .duration_ns = 200 * MS,
                                     .target = { .slots = 1, .pace = per_second(10000000) } };

    run(&simulation);
    assert_near(metric("backlog"), 2000000, 0);
    ck_assert_uint_eq(outcome.targets->due, 2000000);
    /* The twelve million that wait were due evenly over 1200 ms. */
    assert_near(metric("max"), 1200, 1);
}

TEST(a_commit_lasts_from_the_write_to_the_end_of_its_flush)
{
    /* Three writes of 2 ms and a flush of 2 ms make a cycle of 8 ms. */
    struct simulation simulation = { .service_ns = 2 * MS,
                                     .warmup_ns = S,
                                     .duration_ns = 800 * MS,
                                     .target = { .slots = 1 },
                                     .block = { .flush_every = 3, .pattern.write_percent = 100 } };

    run(&simulation);
    assert_near(metric("commit.ios"), 100, 0);
    assert_near(metric("commit.bytes"), 300 * 4096, 0);
    assert_near(metric("commit.max"), 4, 0);
    assert_near(metric("write.max"), 2, 0);
    assert_near(metric("depth"), 1, 0.001);
}

TEST(a_write_that_is_out_at_the_end_still_gets_its_flush_and_its_commit)
{
    struct simulation simulation = { .service_ns = 10 * MS,
                                     .stall_from_ns = 985 * MS,
                                     .stall_until_ns = 2 * S,
                                     .duration_ns = S,
                                     .target = { .slots = 1 },
                                     .block = { .flush_every = 1, .pattern.write_percent = 100 } };

    run(&simulation);
    ck_assert_uint_eq(simulation.requests[OP_FLUSH], simulation.requests[OP_WRITE]);
    assert_near(metric("commit.max"), 2010 - 980, 0);
}

TEST(a_write_through_is_its_own_commit)
{
    struct simulation simulation = { .service_ns = 4 * MS,
                                     .duration_ns = S,
                                     .target = { .slots = 1 },
                                     .block = { .writes_through = true,
                                                .pattern.write_percent = 100 } };

    run(&simulation);
    assert_near(metric("commit.ios"), metric("write.ios"), 0);
    assert_near(metric("commit.p99"), 4, 0);
}

TEST(passes_that_the_duration_cuts_short_tell_their_share)
{
    struct simulation simulation = { .service_ns = MS,
                                     .duration_ns = 250 * MS,
                                     .target = { .slots = 1 },
                                     .block = { .pattern = { .passes = 1,
                                                             .length_bytes = 1000 * 4096UL } } };

    run(&simulation);
    assert_near(outcome.targets->passes_left, 0.75, 1e-9);
}

TEST(a_commit_holds_the_slowest_write_that_its_flush_covers)
{
    /* Of the first four writes, the second is held from 10 to 500 ms, and a flush takes 10 ms. */
    struct simulation simulation = { .service_ns = 10 * MS,
                                     .stall_from_ns = 15 * MS,
                                     .stall_until_ns = 500 * MS,
                                     .duration_ns = S,
                                     .target = { .slots = 1 },
                                     .block = { .flush_every = 4, .pattern.write_percent = 100 } };

    run(&simulation);
    assert_near(metric("commit.max"), 490 + 10, 0);
}
