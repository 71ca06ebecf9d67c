#include "analysis/metrics.h"

#include <stdlib.h>

#include "support/operations.h"
#include "support/test.h"
#include "unit/analysis/file_outcome.h"
#include "unit/store/sample.h"

static struct metrics metrics;

static void derive(struct outcome *outcome)
{
    metrics_free(&metrics);
    metrics_from_outcome(&metrics, outcome);
    outcome_free(outcome);
}

static double value(const char *name)
{
    return sample_metric(&metrics, name);
}

static bool exists(const char *name)
{
    double unused = 0;

    return metrics_find(&metrics, name, &unused);
}

TEST(scopes_add_up_their_samples)
{
    struct outcome outcome = sample_outcome(2, 1, 2000, 1000);

    sample_add(&outcome, (struct sample_ios){ .count = 900, .latency_us = 1000 });
    sample_add(&outcome, (struct sample_ios){
                             .target = 1, .op = OP_WRITE, .count = 100, .latency_us = 11000 });
    outcome.targets[0].depth = 0.5;
    outcome.targets[1].depth = 2;
    derive(&outcome);

    ck_assert_double_eq(value("ios"), 1000);
    ck_assert_double_eq(value("iops"), 500);
    ck_assert_double_eq(value("bytes"), 4096000);
    ck_assert_double_eq(value("mibps"), 1.953);
    ck_assert_double_eq(value("mean"), 2); /* the mean of the two means would be 6 */
    assert_near(value("p90"), 1, 0.004);
    assert_near(value("p95"), 11, 0.044);
    ck_assert_double_eq(value("depth"), 2.5);
    ck_assert_double_eq(value("read.iops"), 450);
    ck_assert_double_eq(value("b.write.max"), 11);
    ck_assert_double_eq(value("b.read.iops"), 0);
    ck_assert_double_eq(value("b.write.errors"), 0);
    ck_assert(!exists("b.read.mean"));
    ck_assert(!exists("flush.ios"));
}

/* 2 I/Os of 4 KiB in 30 s are 273.07 bytes a second. */
TEST(slow_rates_keep_their_digits)
{
    struct outcome outcome = sample_outcome(1, 1, 30000, 1000);

    sample_add(&outcome, (struct sample_ios){ .count = 2, .latency_us = 1000 });
    derive(&outcome);

    ck_assert_double_eq(value("iops"), 0.0667);
    ck_assert_double_eq(value("mibps"), 0.0002604);
}

static const struct {
    const char *name;
    uint64_t samples;
} thresholds[] = { { "p50", 2 }, { "p90", 10 }, { "p95", 20 }, { "p99", 100 }, { "p99.9", 1000 } };

TEST_EACH(a_percentile_needs_its_samples, thresholds)
{
    for (uint64_t missing = 0; missing <= 1; missing++) {
        struct outcome outcome = sample_outcome(1, 1, 1000, 1000);

        sample_add(&outcome, (struct sample_ios){ .count = thresholds[_i].samples - missing,
                                                  .latency_us = 5 });
        derive(&outcome);
        ck_assert(exists(thresholds[_i].name) == !missing);
    }
}

TEST(flushes_stay_out_of_the_totals)
{
    struct outcome outcome = sample_outcome(1, 1, 1000, 1000);

    sample_add(&outcome, (struct sample_ios){ .op = OP_WRITE, .count = 8, .latency_us = 100 });
    sample_add(&outcome, (struct sample_ios){ .op = OP_FLUSH, .count = 2, .latency_us = 9000 });
    derive(&outcome);
    ck_assert_double_eq(value("iops"), 8);
    ck_assert_double_eq(value("max"), 0.1);
    ck_assert_double_eq(value("a.flush.mean"), 9);
}

TEST(primary_work_adds_the_trims_and_not_the_flushes)
{
    struct outcome outcome = sample_outcome(1, 1, 2000, 1000);

    sample_add(&outcome, (struct sample_ios){ .op = OP_WRITE, .count = 8 });
    sample_add(&outcome, (struct sample_ios){ .op = OP_FLUSH, .count = 4 });
    sample_add(&outcome, (struct sample_ios){ .op = OP_TRIM, .count = 2 });
    derive(&outcome);
    ck_assert_double_eq(value("ios"), 8);
    ck_assert_double_eq(value("count"), 10);
    ck_assert_double_eq(value("a.ops"), 5);
    ck_assert_double_eq(value("flush.ops"), 2);
}

TEST(waiting_counts_except_under_service)
{
    struct outcome outcome = sample_outcome(2, 1, 1000, 1000);

    sample_add(&outcome, (struct sample_ios){ .latency_us = 1000, .waited_us = 6000 });
    sample_add(&outcome, (struct sample_ios){ .target = 1, .latency_us = 3000 });
    outcome.targets[0].backlog = 7;
    derive(&outcome);
    ck_assert_double_eq(value("a.mean"), 7);
    ck_assert_double_eq(value("a.read.service.mean"), 1);
    ck_assert_double_eq(value("b.read.service.mean"), 3);
    ck_assert_double_eq(value("mean"), 5);
    ck_assert_double_eq(value("service.mean"), 2);
    ck_assert_double_eq(value("backlog"), 7);
}

TEST(nothing_measured_gives_no_metric)
{
    struct outcome outcome = sample_outcome(1, 1, 0, 1000);

    derive(&outcome);
    ck_assert_uint_eq(metrics.count, 0);
}

/* 1,000 take 2 ms each after waiting 1 ms, evenly through the first half of 2 s, and 100 more in
 * the second half. */
TEST(an_operation_of_any_name_has_every_metric)
{
    struct outcome outcome = sample_outcome(1, 1, 2000, 1000);
    struct outcome_target *target = outcome.targets;
    struct op_stats *op = io_stats_op(&target->stats, &(struct op_desc){ "polish", OPS_REQUEST });

    target->open_loop = true;
    series_init(&op->series, 100 * NS_PER_MS, 100);
    for (uint64_t i = 0; i < 20; i++)
        series_add(&op->series, i * 100 * NS_PER_MS, &(struct tally){ .count = i < 10 ? 100 : 10 });
    for (enum timing timing = TIMING_SERVICE; timing <= TIMING_RESPONSE; timing++) {
        op->by[timing].histogram = memory_zeroed(1, sizeof(struct histogram));
        latencies_add(&op->by[timing], (timing == TIMING_SERVICE ? 2 : 3) * NS_PER_MS, 1100);
    }
    op->by[TIMING_SERVICE].tally.bytes = 3 * MIB;
    derive(&outcome);

    for (const struct metric_def *def = metric_defs; def->name; def++) {
        bool expected = def->scope == SCOPE_OPERATION && def->percentile <= 999000000;

        ck_assert(exists(test_format("polish.%s", def->name)) == expected);
        ck_assert(exists(test_format("a.polish.%s", def->name)) == expected);
    }
    ck_assert_double_eq(value("polish.iops"), 550);
    ck_assert_double_eq(value("polish.sustained"), 100);
    ck_assert_double_eq(value("a.polish.mibps"), 1.5);
    ck_assert_double_eq(value("a.polish.p99"), 3);
    ck_assert_double_eq(value("a.polish.service.max"), 2);
    ck_assert_int_eq(metric_decimals("a.polish.ios", 1100), 0);
    ck_assert_double_eq(value("iops"), 0);
}

TEST(each_operation_has_its_own_errors_and_a_commit_those_of_its_parts)
{
    struct outcome outcome = sample_outcome(2, 1, 1000, 1000);

    OP_OF(&outcome.targets[0], OP_READ)->errors = 1;
    OP_OF(&outcome.targets[0], OP_WRITE)->errors = 2;
    OP_OF(&outcome.targets[0], OP_FLUSH)->errors = 4;
    OP_OF(&outcome.targets[1], OP_WRITE)->errors = 8;
    OP_OF(&outcome.targets[0], OP_COMMIT);
    derive(&outcome);
    ck_assert_double_eq(value("errors"), 15);
    ck_assert_double_eq(value("read.errors"), 1);
    ck_assert_double_eq(value("write.errors"), 10);
    ck_assert_double_eq(value("flush.errors"), 4);
    ck_assert_double_eq(value("commit.errors"), 6);
    ck_assert_double_eq(value("b.read.errors"), 0);
    ck_assert(!exists("b.commit.errors"));
}

TEST(a_slow_write_counts_against_commits_but_does_not_stand_in_for_them)
{
    struct outcome outcome = sample_outcome(3, 1, 1000, 1000);

    sample_add(&outcome, (struct sample_ios){ .op = OP_COMMIT, .latency_us = 2000 });
    sample_add(&outcome, (struct sample_ios){ .target = 1, .op = OP_WRITE, .latency_us = 7000 });
    sample_add(&outcome, (struct sample_ios){ .target = 2, .op = OP_WRITE, .latency_us = 9000 });
    OP_OF(&outcome.targets[1], OP_COMMIT); /* the last target does not flush */
    derive(&outcome);
    ck_assert_double_eq(value("commit.ios"), 1);
    ck_assert_double_eq(value("commit.max"), 7);
    ck_assert_double_eq(value("a.commit.max"), 2);
    ck_assert(!exists("b.commit.max"));
}

/* In 2 s: 100 deliveries of 8 ms and 300 lookups of 2 ms. */
static void add_mail(struct outcome_target *target)
{
    ADD_WORK(target, "deliver", .count = 100, .latency_us = 8000, .bytes = MIB);
    ADD_WORK(target, "lookup", .count = 300, .latency_us = 2000);
    ADD_WORK(target, "write", .count = 1600, .latency_us = 10, .bytes = 64 * KIB);
    ADD_WORK(target, "stat", .count = 600, .latency_us = 1000);
}

TEST(the_bare_names_of_a_file_target_are_about_its_scenarios)
{
    struct outcome outcome = sample_outcome(1, 1, 2000, 1000);

    add_mail(outcome.targets);
    derive(&outcome);
    ck_assert_double_eq(value("count"), 400);
    ck_assert_double_eq(value("a.ops"), 200);
    ck_assert_double_eq(value("mean"), 3.5);
    ck_assert_double_eq(value("a.max"), 8);
    ck_assert_double_eq(value("iops"), 800);
    ck_assert_double_eq(value("mibps"), 50);
    ck_assert_double_eq(value("write.max"), 0.01);
}

TEST(scenarios_and_metadata_are_counted_but_are_no_ios)
{
    struct outcome outcome = sample_outcome(1, 1, 2000, 1000);

    add_mail(outcome.targets);
    ADD_WORK(outcome.targets, "copy", .count = 2, .latency_us = 5, .bytes = MIB);
    derive(&outcome);
    ck_assert_double_eq(value("deliver.count"), 100);
    ck_assert_double_eq(value("a.deliver.mibps"), 50);
    ck_assert_double_eq(value("a.deliver.p99"), 8);
    ck_assert_double_eq(value("stat.ops"), 300);
    ck_assert_double_eq(value("copy.mibps"), 1);
    ck_assert_double_eq(value("mibps"), 50);
    for (const char *const *name =
             (const char *const[]){ "deliver.iops", "deliver.ios", "deliver.sustained", "stat.iops",
                                    "a.stat.bytes", "lookup.mibps", "copy.ios", NULL };
         *name; name++)
        ck_assert_msg(!exists(*name), "%s exists", *name);
}

/* Pooled, the 400 scenarios would be under 1% of the samples. */
TEST(fast_reads_do_not_hide_slow_scenarios_nor_the_reverse)
{
    struct outcome outcome = sample_outcome(2, 1, 2000, 1000);

    add_mail(outcome.targets);
    sample_add(&outcome, (struct sample_ios){ .target = 1, .count = 99999, .latency_us = 100 });
    sample_add(&outcome, (struct sample_ios){ .target = 1, .latency_us = 50000 });
    derive(&outcome);
    ck_assert_double_eq(value("mean"), 3.5);
    ck_assert_double_eq(value("p99"), 8);
    ck_assert_double_eq(value("max"), 50);
    ck_assert(!exists("p99.9"));
    ck_assert(exists("b.p99.9"));
    ck_assert_double_eq(value("count"), 100400);
}

TEST(a_scenario_that_never_ran_has_nothing_that_could_pass_a_ceiling)
{
    struct outcome outcome = sample_outcome(2, 1, 2000, 1000);

    ADD_WORK(outcome.targets, "rare");
    ADD_WORK(outcome.targets, "read", .count = 10, .latency_us = 5);
    sample_add(&outcome, (struct sample_ios){ .target = 1, .count = 10, .latency_us = 100 });
    derive(&outcome);
    ck_assert_double_eq(value("rare.ops"), 0);
    ck_assert(!exists("rare.max") && !exists("rare.errors"));
    ck_assert(!exists("a.max") && !exists("max"));
}

TEST(a_failed_operation_fails_a_scenario_and_is_one_error)
{
    for (uint64_t is_known = 0; is_known <= 1; is_known++) {
        struct outcome outcome = sample_outcome(1, 1, 2000, 1000);

        add_mail(outcome.targets);
        ADD_WORK(outcome.targets, "stat")->errors = 1;
        ADD_WORK(outcome.targets, "lookup")->errors = is_known;
        derive(&outcome);
        ck_assert_double_eq(value("errors"), 1);
        ck_assert_double_eq(value("lookup.errors"), 1);
        ck_assert_double_eq(value("deliver.errors"), is_known ? 0 : 1);
    }
}

TEST(a_target_keeps_its_name_from_an_operation)
{
    struct outcome outcome = sample_outcome(2, 1, 2000, 1000);

    add_mail(outcome.targets);
    free(outcome.targets[1].name);
    outcome.targets[1].name = text_copy("stat");
    sample_add(&outcome, (struct sample_ios){ .target = 1, .count = 10, .latency_us = 100 });
    derive(&outcome);
    ck_assert_double_eq(value("stat.count"), 10);
    ck_assert_double_eq(value("a.stat.count"), 600);
}

enum { FINISHED, SOME_LEFT, LAST_ONE_LATE, INTERRUPTED, NO_PASSES };
static const int endings[] = { FINISHED, SOME_LEFT, LAST_ONE_LATE, INTERRUPTED, NO_PASSES };

TEST_EACH(only_finished_passes_have_seconds, endings)
{
    struct outcome outcome = sample_outcome(2, 1, 2000, 1000);
    struct outcome_target *second = &outcome.targets[1];

    add_mail(outcome.targets);
    add_mail(second);
    outcome.targets[0].passes_ns = endings[_i] == NO_PASSES ? 0 : 1500 * NS_PER_MS;
    second->passes_ns = endings[_i] == NO_PASSES || endings[_i] == SOME_LEFT ? 0 : 2 * NS_PER_S;
    second->passes_left = endings[_i] == SOME_LEFT ? 0.1 : 0;
    ADD_WORK(second, "deliver", .count = endings[_i] == LAST_ONE_LATE, .late = true);
    outcome.end = endings[_i] == INTERRUPTED ? END_INTERRUPTED : END_COMPLETE;
    derive(&outcome);
    ck_assert(exists("seconds") == (endings[_i] == FINISHED));
    ck_assert(exists("b.seconds") == (endings[_i] == FINISHED));
    if (endings[_i] == FINISHED)
        ck_assert_double_eq(value("seconds"), 2);
    if (endings[_i] < INTERRUPTED)
        ck_assert_double_eq(value("a.seconds"), 1.5);
}
