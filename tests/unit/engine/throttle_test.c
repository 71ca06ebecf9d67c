/* Throttles and pauses in the real worker loop, against a simulated disk. */
#include "support/operations.h"
#include "support/test.h"
#include "unit/engine/simulation.h"

#define MS NS_PER_MS
#define S NS_PER_S
#define READS (1U << OP_READ)
#define BOTH (1U << OP_READ | 1U << OP_WRITE)

static struct outcome outcome;

static uint64_t counted(enum operation op)
{
    return SERVICE_OF(outcome.targets, op)->tally.count;
}

TEST(a_limit_on_each_operation_overrides_the_mix)
{
    struct simulation simulation = {
        .service_ns = MS / 10,
        .duration_ns = 10 * S,
        .block.pattern.write_percent = 10,
        .target = { .slots = 4,
                    .mixed_ops = BOTH,
                    .throttle.caps = { [OP_READ].ios = 100, [OP_WRITE].ios = 300 } }
    };

    outcome = simulate(&simulation);
    ck_assert_uint_eq(counted(OP_READ), 1000);
    ck_assert_uint_eq(counted(OP_WRITE), 3000);
}

TEST(an_operation_without_a_limit_takes_up_the_slack)
{
    struct simulation simulation = {
        .service_ns = MS,
        .duration_ns = 10 * S + 1,
        .block.pattern.write_percent = 50,
        .target = { .slots = 1, .mixed_ops = BOTH, .throttle.caps[OP_READ].ios = 10 }
    };

    outcome = simulate(&simulation);
    ck_assert_uint_eq(counted(OP_READ), 100);
    ck_assert_uint_eq(counted(OP_WRITE), 9900);
}

TEST(a_limit_in_bytes_does_not_drift)
{
    /* 4 KiB blocks at 12 KiB/s: a gap of a third of a second, which is no whole nanosecond. */
    struct simulation simulation = {
        .service_ns = 10,
        .duration_ns = 1000 * S,
        .target = { .slots = 1, .mixed_ops = READS, .throttle.caps[OP_READ].bytes = 12 * KIB }
    };

    outcome = simulate(&simulation);
    ck_assert_uint_eq(counted(OP_READ), 3000);
}

TEST(random_gaps_keep_the_mean_and_add_nothing_to_latency)
{
    struct simulation simulation = { .service_ns = MS,
                                     .duration_ns = 20 * S,
                                     .target = { .slots = 1,
                                                 .mixed_ops = READS,
                                                 .throttle = { .caps[OP_READ].ios = 500,
                                                               .poisson = true } } };

    outcome = simulate(&simulation);
    assert_near(counted(OP_READ), 10000, 400); /* four standard deviations */
    ck_assert_uint_gt(simulation.most_gap_ns, 10 * MS);
    ck_assert_uint_eq(SERVICE_OF(outcome.targets, OP_READ)->tally.max_ns, MS);
    ck_assert(!outcome.targets->open_loop);
}

TEST(what_the_warm_up_missed_is_not_made_up_in_the_window)
{
    struct simulation simulation = {
        .service_ns = MS,
        .stall_until_ns = S,
        .warmup_ns = S,
        .duration_ns = S,
        .target = { .slots = 1, .mixed_ops = READS, .throttle.caps[OP_READ].ios = 100 }
    };

    outcome = simulate(&simulation);
    ck_assert_uint_eq(counted(OP_READ), 1 + 100); /* with the one that stalled */
}

TEST(a_pause_begins_when_its_requests_have_completed)
{
    /* Three requests take 6 ms on one channel, so a cycle takes 10 ms. */
    struct simulation simulation = { .service_ns = 2 * MS,
                                     .channels = 1,
                                     .duration_ns = S,
                                     .target = {
                                         .slots = 8,
                                         .mixed_ops = READS,
                                         .throttle = { .pause_ns = 4 * MS, .pause_every = 3 } } };

    outcome = simulate(&simulation);
    ck_assert_uint_eq(counted(OP_READ), 300);
    ck_assert_uint_eq(simulation.most_in_flight, 3);
}

TEST(a_long_gap_does_not_outlast_the_targets_own_time)
{
    struct simulation simulation = { .service_ns = MS,
                                     .duration_ns = TIME_NEVER,
                                     .block.pattern = { .length_bytes = 400 * KIB, .passes = 1 },
                                     .target = { .slots = 1,
                                                 .mixed_ops = READS,
                                                 .throttle.caps[OP_READ].ios = 1,
                                                 .duration_ns = 1200 * MS } };

    outcome = simulate(&simulation);
    ck_assert_uint_eq(counted(OP_READ), 2);
    assert_near(outcome.window_ns, 1200 * MS, 1);
}
