#include "analysis/fleet.h"

#include "support/operations.h"
#include "support/test.h"
#include "unit/analysis/file_outcome.h"
#include "unit/store/sample.h"

static struct run_summary summary;

static struct summary_rank *add_rank(double iops, double mean_ms)
{
    struct summary_rank *rank = ARRAY_APPEND(summary.ranks, summary.rank_count);

    rank->host = text_format("h%zu", summary.rank_count - 1);
    rank->seconds = 1;
    metrics_add(&rank->metrics, "ios", iops);
    metrics_add(&rank->metrics, "iops", iops);
    metrics_add(&rank->metrics, "mean", mean_ms);
    return rank;
}

/* Gives the last check, which is `straggler`. */
static const struct check *conclude(bool open_loop, enum run_end end)
{
    struct outcome merged = sample_outcome(1, 1, 1000, 1000);

    merged.targets[0].open_loop = open_loop;
    merged.end = end;
    fleet_conclude(&summary, &merged);
    outcome_free(&merged);
    return &summary.checks.items[summary.checks.count - 1];
}

static const struct {
    double iops[2], mean_ms[2];
    bool open_loop;
    enum run_end end;
    enum check_status status;
} pairs[] = {
    { { 1000, 760 }, { 1, 1.3 }, false, END_COMPLETE, CHECK_OK },
    { { 1000, 740 }, { NAN, NAN }, false, END_COMPLETE, CHECK_SUSPECT },
    { { 1000, 1000 }, { 1, 2.1 }, false, END_COMPLETE, CHECK_SUSPECT },
    { { 1000, 500 }, { 1, 1 }, true, END_COMPLETE, CHECK_OK },
    { { 1000, 1000 }, { 1, 2.1 }, true, END_COMPLETE, CHECK_SUSPECT },
    { { 1000, 1000 }, { NAN, NAN }, true, END_COMPLETE, CHECK_NOT_CHECKED },
    { { 4, 1 }, { 1, 4 }, false, END_COMPLETE, CHECK_NOT_CHECKED },
    { { 1000, 10 }, { 1, 1 }, false, END_FAILED, CHECK_NOT_CHECKED },
};

TEST_EACH(one_of_two_ranks_can_be_the_straggler, pairs)
{
    for (size_t i = 0; i < 2; i++)
        add_rank(pairs[_i].iops[i], pairs[_i].mean_ms[i]);
    ck_assert_int_eq(conclude(pairs[_i].open_loop, pairs[_i].end)->status, pairs[_i].status);
    ck_assert(!summary.ranks[0].straggler);
    ck_assert(summary.ranks[1].straggler == (pairs[_i].status == CHECK_SUSPECT));
}

TEST(one_fast_rank_makes_no_stragglers_of_the_rest)
{
    for (size_t i = 0; i < 8; i++)
        add_rank(i == 2 ? 90000 : i == 5 ? 250 : 1000, NAN);

    const char *text = conclude(false, END_COMPLETE)->text;
    assert_contains(text, "Rank 5 on h5 did 250 IOPS, 25% of the median rank's 1,000. Check its");
    assert_lacks(text, "Rank 0");
}

static const struct {
    enum operation op;
    double count, slow_count, slow_ms;
    bool open_loop;
    const char *said;
} other_operations[] = {
    { OP_TRIM, 1000, 500, 1, false, "did 500 ops/s, 50% of" },
    { OP_TRIM, 1000, 1000, 3, true, "had a mean trim latency of 3" },
    { OP_FLUSH, 1000, 1000, 3, true, "had a mean flush latency of 3" },
    { OP_FLUSH, 5, 5, 3, true, "No rank fell far behind" },
};

TEST_EACH(any_operation_can_make_a_straggler, other_operations)
{
    enum operation op = other_operations[_i].op;
    struct outcome merged = sample_outcome(1, 1, 1000, 1000);

    sample_add(&merged, (struct sample_ios){ .op = op });
    merged.targets[0].open_loop = other_operations[_i].open_loop;
    for (size_t i = 0; i < 2; i++) {
        struct metrics *own = &(op == OP_TRIM ? add_rank(0, NAN) : add_rank(1000, 1))->metrics;
        const char *prefix = test_format("%s.", operations[op].name);
        double count = i ? other_operations[_i].slow_count : other_operations[_i].count;

        metrics_add_under(own, prefix, "ios", count);
        metrics_add_under(own, prefix, "iops", count);
        metrics_add_under(own, prefix, "mean", i ? other_operations[_i].slow_ms : 1);
    }
    fleet_conclude(&summary, &merged);
    outcome_free(&merged);
    assert_contains(summary.checks.items[0].text, other_operations[_i].said);
}

TEST(a_check_is_the_worst_of_any_rank)
{
    static const enum check_status cache[] = { CHECK_OK, CHECK_INVALID, CHECK_SUSPECT,
                                               CHECK_INVALID };

    for (size_t i = 0; i < COUNT_OF(cache); i++) {
        struct summary_rank *rank = add_rank(1000, 1);

        checks_add(&rank->checks, "cache", CHECK_OK, "other", "Fine.");
        checks_add(&rank->checks, "cache", cache[i], "a", "Seen.");
    }
    conclude(false, END_COMPLETE);
    ck_assert_uint_eq(summary.checks.count, 3);
    ck_assert_int_eq(summary.checks.items[0].status, CHECK_OK);
    ck_assert_int_eq(summary.checks.items[1].status, CHECK_INVALID);
    ck_assert_str_eq(summary.checks.items[1].text, "Rank 1 on h1, like 1 more: Seen.");
}

TEST(skew_and_cpu_cost_cover_all_ranks)
{
    for (size_t i = 0; i < 2; i++) {
        struct summary_rank *rank = add_rank(i ? 3000 : 1000, 1);

        rank->start_ms = i ? -2.5 : 0.5;
        metrics_add(&rank->metrics, "cpu", i ? 30 : 10);
        metrics_add(&rank->metrics, "cpu_us_per_io", i ? 2 : 6);
    }
    conclude(false, END_COMPLETE);
    ck_assert_double_eq(summary.start_skew_ms, 3);
    ck_assert_double_eq(summary.ranks[1].start_ms, 0);
    ck_assert_double_eq(sample_metric(&summary.metrics, "cpu"), 20);
    ck_assert_double_eq(sample_metric(&summary.metrics, "cpu_us_per_io"), 3);
}

TEST(a_rank_whose_rate_does_not_last_lowers_the_fleets)
{
    struct outcome merged = sample_outcome(1, 1, 1000, 1000);
    double iops = 0, sustained = 0;

    SERVICE_OF(&merged.targets[0], OP_READ)->tally.count = 100000;
    metrics_add(&add_rank(500, 1)->metrics, "sustained", 500);
    metrics_add(&add_rank(500, 1)->metrics, "sustained", 400);
    fleet_conclude(&summary, &merged);
    outcome_free(&merged);
    ck_assert(metrics_find(&summary.metrics, "iops", &iops));
    ck_assert(metrics_find(&summary.metrics, "sustained", &sustained));
    assert_near(sustained, iops - 100, 0.01);
}

static const struct {
    double count, stat_ms;
    const char *said;
} of_scenarios[] = {
    { 500, 0.001, "did 500 scenarios/s, 50% of" },
    { 1000, 0.003, "No rank fell far behind" },
};

TEST_EACH(ranks_that_move_no_data_are_compared_by_their_scenarios, of_scenarios)
{
    struct outcome merged = sample_outcome(1, 1, 1000, 1000);

    ADD_WORK(merged.targets, "look", .count = 1);
    ADD_WORK(merged.targets, "stat", .count = 1);
    for (size_t i = 0; i < 2; i++) {
        struct metrics *own = &add_rank(0, 1)->metrics;
        double count = i ? of_scenarios[_i].count : 1000;

        metrics_add(own, "count", count);
        metrics_add(own, "ops", count);
        metrics_add(own, "stat.count", count);
        metrics_add(own, "stat.mean", i ? of_scenarios[_i].stat_ms : 0.001);
    }
    fleet_conclude(&summary, &merged);
    outcome_free(&merged);
    assert_contains(summary.checks.items[0].text, of_scenarios[_i].said);
}
