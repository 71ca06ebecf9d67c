/* The real worker loop against a simulated disk. Every expected value is arithmetic. */
#include "support/operations.h"
#include "support/test.h"
#include "unit/engine/simulation.h"

#define US NS_PER_US
#define MS NS_PER_MS
#define S NS_PER_S

static struct outcome outcome;

static const struct outcome_target *run(struct simulation *simulation)
{
    outcome = simulate(simulation);
    return outcome.targets;
}

static double percentile_ms(const struct latencies *latencies, double percent)
{
    return (double)histogram_percentile_ns(latencies->histogram, &latencies->tally,
                                           (uint64_t)(percent * 1e7)) /
           1e6;
}

static struct pace per_second(enum pace_kind kind, uint64_t count)
{
    return (struct pace){ .kind = kind, .count = count, .period_ns = S };
}

TEST(an_io_counts_if_it_is_collected_in_the_window)
{
    /* Completions at 300, 600 ... ms; the window is [1000, 2000). */
    struct simulation simulation = { .service_ns = 300 * MS,
                                     .warmup_ns = S,
                                     .duration_ns = S,
                                     .cooldown_ns = S,
                                     .target.slots = 1 };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(outcome.window_ns, S);
    ck_assert_uint_eq(SERVICE_OF(target, OP_READ)->tally.count, 3);
    ck_assert_uint_eq(SERVICE_OF(target, OP_READ)->tally.min_ns, 300 * MS);
    ck_assert_uint_eq(simulation.requests[OP_READ], 10);
    assert_near(target->depth, 1, 1e-9);
}

TEST(a_deep_queue_waits_for_the_channels)
{
    struct simulation simulation = {
        .service_ns = MS, .channels = 4, .warmup_ns = S, .duration_ns = 2 * S, .target.slots = 32
    };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(SERVICE_OF(target, OP_READ)->tally.count, 8000);
    ck_assert_uint_eq(SERVICE_OF(target, OP_READ)->tally.bytes, UINT64_C(8000) * 4096);
    assert_near(percentile_ms(SERVICE_OF(target, OP_READ), 50), 8, 0);
    assert_near(target->depth, 32, 1e-9);
    ck_assert_uint_eq(simulation.most_in_flight, 32);
}

TEST(a_batch_is_a_limit_and_is_never_waited_for)
{
    struct simulation simulation = { .service_ns = MS,
                                     .channels = 1,
                                     .warmup_ns = S,
                                     .duration_ns = S,
                                     .batch = 8,
                                     .target.slots = 32 };

    assert_near(run(&simulation)->depth, 32, 1e-9);
    ck_assert_uint_eq(simulation.largest_batch, 8);
}

TEST(a_partial_last_bucket_is_not_scaled_up)
{
    struct simulation simulation = {
        .service_ns = MS, .warmup_ns = S, .duration_ns = 2 * S, .target.slots = 1
    };
    const struct series *coarse = &OP_OF(run(&simulation), OP_READ)->series;
    const struct series *series = &OP_OF(&outcome.threads[0].rows[0], OP_READ)->series;

    ck_assert_uint_eq(series->length, 3);
    assert_near(series_rate(series, 0), 1000, 0);
    assert_near(series_rate(series, 1), 1000, 0);
    assert_near(series_rate(series, 2), 666.67, 0.01);
    ck_assert_uint_eq(coarse->length, 20);
    assert_near(series_rate_deviation(coarse), 0, 1e-9);
}

static const uint64_t rates[] = { 100, 1000, 30001, 100000 };

TEST_CASES(throttles_and_rates_are_exact_even_and_free_of_waiting, 16)
{
    uint64_t rate = rates[_i % 4];
    struct simulation simulation = { .service_ns = 5 * US,
                                     .warmup_ns = S,
                                     .duration_ns = 2 * S,
                                     .target = { .slots = _i & 4 ? 32 : 1,
                                                 .pace = per_second(
                                                     _i & 8 ? PACE_EVEN : PACE_LIMIT_IOS, rate) } };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(SERVICE_OF(target, OP_READ)->tally.count, 2 * rate);
    ck_assert_uint_eq(SERVICE_OF(target, OP_READ)->tally.max_ns, 5 * US);
    ck_assert_uint_eq(simulation.least_gap_ns, S / rate);
    ck_assert_uint_le(simulation.most_gap_ns, S / rate + 1);
    ck_assert_uint_eq(target->backlog, 0);
}

TEST(a_stall_is_charged_to_every_io_that_it_delayed)
{
    /* The I/O due at 1000 ms ends at 2000 ms, and each later one is 0.8 ms less late. p99 of 3000
     * is the 31st largest: 1000 - 30 * 0.8. */
    struct simulation simulation = { .service_ns = 200 * US,
                                     .stall_from_ns = S,
                                     .stall_until_ns = 2 * S,
                                     .duration_ns = 3 * S,
                                     .target = { .slots = 1,
                                                 .pace = per_second(PACE_EVEN, 1000) } };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(RESPONSE_OF(target, OP_READ)->tally.count, 3000);
    assert_near(percentile_ms(RESPONSE_OF(target, OP_READ), 99), 976, 976 * 0.004);
    assert_near(percentile_ms(SERVICE_OF(target, OP_READ), 99), 0.2, 0.001);
}

TEST_CASES(what_the_disk_cannot_take_is_backlog_with_or_without_a_cooldown, 2)
{
    struct simulation simulation = { .service_ns = 2 * MS,
                                     .duration_ns = S,
                                     .cooldown_ns = _i ? S : 0,
                                     .target = { .slots = 1,
                                                 .pace = per_second(PACE_EVEN, 1000) } };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(target->due, 1000);
    ck_assert_uint_eq(target->backlog, 500);
}

TEST(the_backlog_ends_where_the_passes_do)
{
    struct simulation simulation = { .service_ns = 10 * MS,
                                     .duration_ns = S,
                                     .target = { .slots = 1, .pace = per_second(PACE_EVEN, 1000) },
                                     .block = {
                                         .pattern = { .length_bytes = 440 * KIB, .passes = 1 } } };

    ck_assert_uint_eq(run(&simulation)->backlog, 110 - 100);
}

TEST(ten_thousand_users_obey_the_response_time_law)
{
    struct simulation simulation = { .service_ns = MS,
                                     .warmup_ns = S,
                                     .duration_ns = 20 * S,
                                     .target = { .slots = 256,
                                                 .pace = per_second(PACE_USERS, 10000) } };

    assert_near(RESPONSE_OF(run(&simulation), OP_READ)->tally.count, 20 * 10000 / 1.001, 2000);
}

TEST(users_who_wait_for_a_slot_feel_it)
{
    struct simulation simulation = { .service_ns = MS,
                                     .warmup_ns = S,
                                     .duration_ns = S,
                                     .target = { .slots = 2,
                                                 .pace = { .kind = PACE_USERS, .count = 10 } } };
    const struct outcome_target *target = run(&simulation);

    assert_near(tally_mean_ns(&RESPONSE_OF(target, OP_READ)->tally), 5 * MS, 0);
    assert_near(tally_mean_ns(&SERVICE_OF(target, OP_READ)->tally), MS, 0);
}

TEST(bursts_pause_from_their_last_issue)
{
    /* 19 ms to send 20 I/Os, then 100 ms. */
    struct simulation simulation = {
        .service_ns = MS,
        .duration_ns = 1190 * MS,
        .target = { .slots = 1,
                    .pace = { .kind = PACE_BURSTS, .count = 20, .period_ns = 100 * MS } }
    };

    ck_assert_uint_eq(SERVICE_OF(run(&simulation), OP_READ)->tally.count, 200);
    ck_assert_uint_eq(simulation.most_gap_ns, 100 * MS);
}

TEST(passes_close_the_window_after_the_last_flush)
{
    struct simulation simulation = {
        .service_ns = MS,
        .duration_ns = TIME_NEVER,
        .target = { .slots = 1 },
        .block = { .flush_every = 4,
                   .pattern = { .length_bytes = 400 * KIB, .passes = 2, .write_percent = 100 } }
    };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(SERVICE_OF(target, OP_WRITE)->tally.count, 200);
    ck_assert_uint_eq(SERVICE_OF(target, OP_FLUSH)->tally.count, 50);
    assert_near(outcome.window_ns, 250 * MS, 1);
}

TEST(a_failed_request_ends_the_run_and_is_not_counted)
{
    struct simulation simulation = {
        .service_ns = MS, .duration_ns = S, .fail_request = 11, .target.slots = 1
    };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(SERVICE_OF(target, OP_READ)->tally.count, 10);
    ck_assert_uint_eq(io_stats_errors(&target->stats), 1);
    ck_assert_uint_eq(simulation.requests[OP_READ], 11);
    assert_contains(outcome.error.text, "disk: read of 4096 bytes at offset 40960 failed");
}

TEST(a_synchronous_back_end_runs_on_the_same_clock)
{
    /* A write of 2 ms and its flush of 2 ms, due every 10 ms. */
    struct simulation simulation = { .service_ns = 2 * MS,
                                     .synchronous = true,
                                     .duration_ns = S,
                                     .target = { .slots = 1, .pace = per_second(PACE_EVEN, 100) },
                                     .block = { .flush_every = 1, .pattern.write_percent = 100 } };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(RESPONSE_OF(target, OP_COMMIT)->tally.count, 100);
    ck_assert_uint_eq(RESPONSE_OF(target, OP_COMMIT)->tally.max_ns, 4 * MS);
    ck_assert_uint_eq(OP_OF(target, OP_COMMIT)->series.length, 10);
    assert_near(series_rate(&OP_OF(target, OP_FLUSH)->series, 9), 100, 0);
    assert_near(target->depth, 0.4, 1e-9);
}

TEST(a_run_lists_only_the_operations_that_it_issues)
{
    struct simulation simulation = { .service_ns = MS, .duration_ns = S, .target.slots = 1 };

    ck_assert_uint_eq(run(&simulation)->stats.count, 1);
    ck_assert_str_eq(outcome.targets->stats.ops->name, "read");
}

TEST_CASES(errors_that_a_run_outlasts_are_counted_and_paused_after, 2)
{
    /* Five failures cost 1 ms and a pause of 10 ms each. The last read ends at 999 ms. */
    struct simulation simulation = { .service_ns = MS,
                                     .synchronous = _i,
                                     .duration_ns = S,
                                     .fail_request = 11,
                                     .more_failures = 4,
                                     .target = { .slots = 1, .on_error = ON_ERROR_CONTINUE } };
    const struct outcome_target *target = run(&simulation);

    ck_assert_str_eq(outcome.error.text, "");
    ck_assert_uint_eq(OP_OF(target, OP_READ)->errors, 5);
    ck_assert_uint_eq(SERVICE_OF(target, OP_READ)->tally.count, 999 - 5 * 11);
}

TEST(a_user_whose_flush_failed_has_no_commit_and_goes_on)
{
    /* The first cycle of 2 ms fails, and the next starts at 12 ms. They end at 14, 16 ... 998. */
    struct simulation simulation = { .service_ns = MS,
                                     .duration_ns = S,
                                     .fail_request = 2,
                                     .target = { .slots = 1,
                                                 .on_error = ON_ERROR_CONTINUE,
                                                 .pace = { .kind = PACE_USERS, .count = 1 } },
                                     .block = { .flush_every = 1, .pattern.write_percent = 100 } };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(OP_OF(target, OP_FLUSH)->errors, 1);
    ck_assert_uint_eq(io_stats_errors(&target->stats), 1);
    ck_assert_uint_eq(SERVICE_OF(target, OP_COMMIT)->tally.count, 493);
    /* The failure is no excuse: the user was waiting from the start. */
    ck_assert_uint_eq(RESPONSE_OF(target, OP_COMMIT)->tally.max_ns, 14 * MS);
}

TEST(passes_end_although_some_of_their_requests_failed)
{
    struct simulation simulation = { .service_ns = MS,
                                     .duration_ns = TIME_NEVER,
                                     .fail_request = 100,
                                     .target = { .slots = 1, .on_error = ON_ERROR_CONTINUE },
                                     .block.pattern = { .length_bytes = 400 * KIB, .passes = 1 } };

    ck_assert_uint_eq(SERVICE_OF(run(&simulation), OP_READ)->tally.count, 99);
    assert_near(outcome.window_ns, 100 * MS, 1);
}

TEST(a_target_has_a_window_of_its_own)
{
    /* The run measures [1000, 4000) ms. The second target starts at 500 and measures [1500, 2500).
     */
    struct simulation simulation = {
        .service_ns = 10 * MS,
        .warmup_ns = S,
        .duration_ns = 3 * S,
        .target.slots = 1,
        .second = { .slots = 2, .delay_ns = 500 * MS, .opens_ns = 500 * MS, .duration_ns = S }
    };
    const struct outcome_target *first = run(&simulation), *second = first + 1;

    ck_assert_uint_eq(SERVICE_OF(first, OP_READ)->tally.count, 300);
    ck_assert_uint_eq(outcome_window_ns(&outcome, first), 3 * S);
    ck_assert_uint_eq(SERVICE_OF(second, OP_READ)->tally.count, 200);
    ck_assert_uint_eq(outcome_window_ns(&outcome, second), S);
    ck_assert_uint_eq(outcome_outstanding(second).count, 2);
    ck_assert_uint_eq(OP_OF(second, OP_READ)->series.length, 10);
    assert_near(outcome_depth(&outcome, second), 2, 1e-9);
    ck_assert_uint_eq(simulation.requests[OP_READ], 400 + 2 * 200);
}

TEST(a_backlog_is_taken_at_the_end_of_the_targets_own_window)
{
    struct simulation simulation = { .service_ns = 2 * MS,
                                     .duration_ns = 5 * S,
                                     .target = { .slots = 1,
                                                 .pace = per_second(PACE_EVEN, 1000),
                                                 .delay_ns = S,
                                                 .opens_ns = S,
                                                 .duration_ns = S } };
    const struct outcome_target *target = run(&simulation);

    ck_assert_uint_eq(target->due, 1000);
    ck_assert_uint_eq(target->backlog, 500);
    ck_assert_uint_eq(OP_OF(target, OP_READ)->by[TIMING_LATE_RESPONSE].tally.max_ns, 501 * MS);
}

TEST(passes_that_their_own_time_cuts_short_still_end_the_run)
{
    struct simulation simulation = { .service_ns = MS,
                                     .duration_ns = TIME_NEVER,
                                     .target = { .slots = 1, .duration_ns = 25 * MS },
                                     .block.pattern = { .length_bytes = 400 * KIB, .passes = 1 } };

    assert_near(run(&simulation)->passes_left, 0.75, 1e-9);
    assert_near(outcome.window_ns, 25 * MS, 1);
}
