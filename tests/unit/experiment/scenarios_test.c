/* Experiments on file targets, from outcomes that follow a formula. */
#include <stdlib.h>

#include "experiment/answer.h"
#include "experiment/comparison.h"
#include "experiment/schedule.h"
#include "experiment/table.h"
#include "unit/analysis/file_outcome.h"
#include "unit/experiment/from_profile.h"
#include "unit/store/sample.h"

#define SETS "<FileSets><FileSet Name='s' Count='100' Existing='50' Size='4K'/></FileSets>"
#define HOME                                                                                       \
    "<Target Name='a'><Path>d</Path><Users>10</Users><ThinkTime>1s</ThinkTime>" SETS "<Scenarios>" \
    "<Scenario Name='save'><Create Set='s'/><Write/><Flush/><Delete/></Scenario>"                  \
    "<Scenario Name='look'><Stat Set='s'/></Scenario></Scenarios></Target>"
#define SEARCH "<Vary Key='Users' From='10' To='1000'/><Repeat>2</Repeat>"

static struct experiment *experiment;

/* One run of HOME. A save is a flush and four calls of 10 µs. */
struct home_run {
    uint64_t flush_us, waited_us;
    uint64_t backlog;
    bool never_saves;
    const char *raised;
    enum check_status status;
};

static struct run_summary summary_of(struct home_run run)
{
    struct outcome outcome = sample_outcome(1, 1, 10000, 1000);
    struct outcome_target *target = outcome.targets;
    struct run_summary summary = { .seconds = 10 };
    uint64_t saves = run.never_saves ? 0 : 1000;

    target->open_loop = true;
    target->backlog = run.backlog;
    ADD_WORK(target, "save", .count = saves, .latency_us = run.flush_us + 40,
             .waited_us = run.waited_us, .bytes = 4 * KIB);
    ADD_WORK(target, "look", .count = 1000, .latency_us = 10, .waited_us = run.waited_us);
    ADD_WORK(target, "stat", .count = 1000, .latency_us = 10);
    ADD_WORK(target, "flush", .count = saves, .latency_us = run.flush_us);
    ADD_WORK(target, "write", .count = saves, .latency_us = 10, .bytes = 4 * KIB);
    ADD_WORK(target, "create", .count = saves, .latency_us = 10);
    ADD_WORK(target, "close", .count = saves, .latency_us = 10);
    ADD_WORK(target, "delete", .count = saves, .latency_us = 10);
    metrics_from_outcome(&summary.metrics, &outcome);
    summary_list_targets(&summary, &outcome);
    checks_add(&summary.checks, "cache", CHECK_OK, NULL, "");
    if (run.raised)
        checks_add(&summary.checks, run.raised, run.status, NULL, "");
    outcome_free(&outcome);
    return summary;
}

static void add_run(const struct scheduled_run *next, struct run_summary summary)
{
    summary.label = next->label;
    if (experiment->kind == KIND_SEARCH)
        summary_add_setting(&summary, "Users", test_format("%ju", (uintmax_t)next->value));
    ck_assert(schedule_add_run(experiment, &summary));
    summary_free(&summary);
}

/* Up to 100 users every run is `light`, and above that `heavy`. Gives the answer. */
static const char *run_home(const char *elements, struct home_run light, struct home_run heavy)
{
    experiment = experiment_on(HOME, elements);
    for (struct scheduled_run next; schedule_next(experiment, &next);)
        add_run(&next, summary_of(next.value <= 100 ? light : heavy));
    return test_keep(answer_sentence(experiment));
}

static const char *headings(void)
{
    struct table table = table_make(experiment);
    const char *text = "|";

    for (size_t i = 0; i < table.column_count; i++)
        text = test_format("%s%s|", text, table.columns[i].heading);
    table_free(&table);
    return text;
}

#define LIGHT ((struct home_run){ .flush_us = 1000 })
#define LIMITS "<Require Metric='look.p99' Max='50ms'/><Require Metric='save.p99' Max='20ms'/>"

static void assert_capacity(const char *answer, const char *start)
{
    ck_assert_msg(text_starts_with(answer, start), "%s", answer);
    ck_assert_uint_le(experiment_search_end(experiment)->value, 100);
    ck_assert_uint_ge(experiment_search_end(experiment)->value, 90);
}

TEST(a_search_names_the_limit_the_scenario_and_its_slow_operation)
{
    const char *answer = run_home(SEARCH LIMITS, LIGHT, (struct home_run){ .flush_us = 29960 });

    assert_capacity(answer, "Capacity at 100 users");
    assert_contains(answer, "200 scenarios/s");
    assert_contains(answer, "the limit \"save.p99 at most 20 ms\" did not hold (30 ms).");
    assert_contains(answer, "slowed from 0.525 to 15 ms");
    assert_contains(answer, "that save spent at the storage went to flush.");
    ck_assert(!strstr(answer, "IOPS") && !strstr(answer, "ThreadsPerFile"));
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_PASS);
}

TEST(a_limit_on_all_scenarios_is_put_down_to_the_slowest)
{
    assert_contains(run_home(SEARCH "<Require Metric='p99' Max='20ms'/>", LIGHT,
                             (struct home_run){ .flush_us = 30000 }),
                    "The slowest scenario was save.");
}

TEST(too_few_threads_are_not_the_servers_fault)
{
    const char *answer =
        run_home(SEARCH LIMITS, LIGHT, (struct home_run){ .flush_us = 1100, .waited_us = 30000 });

    assert_capacity(answer, "Capacity at or above 100 users");
    assert_contains(answer, "Raise ThreadsPerFile.");
    ck_assert(!strstr(answer, "flush"));
}

TEST(threads_that_a_slowed_server_holds_up_are_its_fault)
{
    const char *answer =
        run_home(SEARCH LIMITS, LIGHT, (struct home_run){ .flush_us = 8000, .waited_us = 30000 });

    assert_capacity(answer, "Capacity at 100 users");
    assert_contains(answer, "The storage had slowed");
}

TEST(busy_cpus_are_not_the_servers_fault)
{
    const char *answer = run_home(
        SEARCH LIMITS, LIGHT,
        (struct home_run){ .flush_us = 30000, .raised = "core-bound", .status = CHECK_SUSPECT });

    assert_capacity(answer, "Capacity at or above 100 users");
    assert_contains(answer, "short of CPU");
    ck_assert(!strstr(answer, "had slowed"));
}

static const struct home_run starved = { .flush_us = 1000,
                                         .raised = "fileset",
                                         .status = CHECK_INVALID };

TEST(a_search_does_not_climb_on_starved_scenarios)
{
    const char *answer = run_home(SEARCH LIMITS, LIGHT, starved);

    assert_capacity(answer, "Capacity at or above 100 users");
    assert_contains(answer, "too few files");
}

TEST(starving_does_not_excuse_a_slow_server)
{
    struct home_run slow = starved;

    slow.flush_us = 30000;
    assert_capacity(run_home(SEARCH LIMITS, LIGHT, slow), "Capacity at 100 users");
}

TEST(a_search_finds_no_capacity_where_a_scenario_never_ran)
{
    assert_contains(run_home(SEARCH LIMITS, LIGHT, (struct home_run){ .never_saves = true }),
                    "No capacity can be told");
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_INCONCLUSIVE);
}

/* Saves take 12 and 18 ms in turn. */
TEST(a_limit_in_doubt_is_not_said_to_be_broken)
{
    experiment = experiment_on(HOME, SEARCH "<Require Metric='save.mean' Max='20ms'/>");
    for (struct scheduled_run next; schedule_next(experiment, &next);)
        add_run(&next,
                summary_of((struct home_run){ .flush_us = 11960 + experiment->runs % 2 * 6000 }));
    assert_contains(test_keep(answer_sentence(experiment)), "could not be shown to hold (15 ms).");
}

TEST_CASES(a_starved_mix_never_passes, 2)
{
    run_home(_i ? SEARCH LIMITS : LIMITS, starved, starved);
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_INCONCLUSIVE);
}

/* A step does not fall due, so its latency leaves out the users who are waiting for a thread. */
TEST(a_limit_on_an_operation_does_not_hide_a_backlog)
{
    const char *answer = run_home(SEARCH "<Require Metric='stat.p99' Max='5ms'/>", LIGHT,
                                  (struct home_run){ .flush_us = 1000, .backlog = 500 });

    assert_capacity(answer, "Capacity at or above 100 users");
    assert_contains(answer, "20% of the scenarios were left waiting");
}

static const char *const ceilings[] = { "p99", "save.p99", "a.save.max", "save.errors",
                                        "look.p99" };

TEST_EACH(no_limit_passes_while_a_scenario_never_ran, ceilings)
{
    const char *limit = test_format("<Require Metric='%s' Max='50'/>", ceilings[_i]);
    struct home_run without = { .never_saves = true };

    run_home(limit, LIGHT, LIGHT);
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_PASS);
    run_home(limit, without, without);
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_INCONCLUSIVE);
}

/* The last of 500 would wait 2.5 s at 200 a second. */
TEST(a_backlog_counts_against_a_scenarios_latency)
{
    struct home_run behind = { .flush_us = 1000, .backlog = 500 };

    assert_contains(run_home("<Require Metric='save.p99' Max='2s'/>", behind, behind),
                    "scenarios still waiting");
}

TEST(a_flush_that_does_nothing_casts_doubt_on_its_scenario_only)
{
    struct home_run in_memory = { .flush_us = 1, .raised = "durability", .status = CHECK_SUSPECT };

    run_home("<Require Metric='look.p99' Max='1s'/>", in_memory, in_memory);
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_PASS);
    run_home("<Require Metric='save.p99' Max='1s'/>", in_memory, in_memory);
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_INCONCLUSIVE);
}

TEST(the_table_has_a_latency_for_each_scenario_and_no_iops)
{
    run_home("<Repeat>2</Repeat>", LIGHT, LIGHT);
    ck_assert_str_eq(headings(),
                     "|runs|scenarios/s||MiB/s|mean ms|p99 ms|save.p99 ms|look.p99 ms|");
}

TEST(a_copy_leads_with_its_bytes_counted_once_and_its_time)
{
    experiment = experiment_on("<Target Name='a'><Path>d</Path><Passes>1</Passes>" SETS
                               "<Scenarios><Scenario Name='move'><Copy Set='s' To='s'/></Scenario>"
                               "</Scenarios></Target>",
                               "<Require Metric='seconds' Max='3s'/>");

    struct outcome outcome = sample_outcome(1, 1, 2000, 1000);
    struct run_summary summary = { .seconds = 2 };
    struct scheduled_run next;

    outcome.targets->passes_ns = 2 * NS_PER_S;
    ADD_WORK(outcome.targets, "move", .count = 50, .latency_us = 40000, .bytes = 4 * MIB);
    ADD_WORK(outcome.targets, "read", .count = 50, .latency_us = 20000, .bytes = 4 * MIB);
    ADD_WORK(outcome.targets, "write", .count = 50, .latency_us = 20000, .bytes = 4 * MIB);
    metrics_from_outcome(&summary.metrics, &outcome);
    outcome_free(&outcome);
    ck_assert(schedule_next(experiment, &next));
    add_run(&next, summary);
    ck_assert_str_eq(test_keep(answer_sentence(experiment)),
                     "100 MiB/s copied, mean 40 ms, in 2 s, from a single run. Passed: seconds at "
                     "most 3.");
    ck_assert_str_eq(headings(), "|runs|scenarios/s|mean ms|seconds|MiB/s copied||");
}

TEST(a_word_means_the_target_wherever_there_is_one)
{
    const char *block = "<Target Name='stat'><Path>f</Path></Target>";

    experiment = experiment_on(block, "");
    ck_assert_str_eq(experiment_name(experiment, "stat.p99").target, "stat");
    ck_assert_str_eq(experiment_without_target(experiment, "stat.p99"), "p99");
    experiment = experiment_on(test_format(HOME "%s", block), "");
    ck_assert_str_eq(experiment_name(experiment, "stat.p99").target, "stat");
    ck_assert_str_eq(experiment_without_target(experiment, "a.stat.p99"), "stat.p99");
    ck_assert_str_eq(experiment_without_target(experiment, "create.p99"), "create.p99");
    ck_assert_str_eq(experiment_without_target(experiment, "save.p99"), "save.p99");
}

#define CHECKPOINT(count)                                                                          \
    "<Target Name='a'><Path>d</Path><Passes>1</Passes><ThreadsPerFile>4</ThreadsPerFile>"          \
    "<FileSets><FileSet Name='s' Count='" count "' Existing='0' Size='100M'/></FileSets>"          \
    "<Scenarios><Scenario Name='checkpoint'><Create Set='s'/><Write/></Scenario></Scenarios>"      \
    "</Target>"

/* Three of the four ranks take 1 s. The last takes 4 s, and at the second point 2 s. */
static const char *run_checkpoints(const char *target, const char *elements)
{
    experiment = experiment_on(target, elements);
    for (struct scheduled_run next; schedule_next(experiment, &next);) {
        uint64_t ms = next.label.point == 1 ? 4000 : 2000;
        struct outcome outcome = sample_outcome(1, 1, ms, 1000);
        struct run_summary summary = { .seconds = (double)ms / 1000 };

        outcome.targets->passes_ns = ms * NS_PER_MS;
        ADD_WORK(outcome.targets, "checkpoint", .count = 3, .latency_us = 1000000);
        ADD_WORK(outcome.targets, "checkpoint", .count = 1, .latency_us = ms * 1000);
        ADD_WORK(outcome.targets, "write", .count = 400, .latency_us = 1000, .bytes = MIB);
        metrics_from_outcome(&summary.metrics, &outcome);
        outcome_free(&outcome);
        add_run(&next, summary);
    }
    return test_keep(answer_sentence(experiment));
}

TEST(a_checkpoint_lasts_until_its_slowest_rank_is_done)
{
    ck_assert_str_eq(run_checkpoints(CHECKPOINT("4"), ""),
                     "4 seconds per checkpoint, 100 MiB/s, mean 1,750 ms, from a single run.");
    ck_assert_str_eq(run_checkpoints(CHECKPOINT("5"), ""),
                     "1 scenarios/s, mean 1,750 ms, in 4 s, from a single run.");
}

TEST(the_best_checkpoint_is_the_shortest)
{
    assert_contains(run_checkpoints(CHECKPOINT("4"), "<Vary Key='BlockSize'>1M 2M 4M</Vary>"),
                    "Quickest with 2 MiB blocks: 2 seconds per checkpoint");
}

TEST(bytes_written_beside_a_copy_are_not_called_copied)
{
    experiment = experiment_on("<Target><Path>d</Path>" SETS "<Scenarios><Scenario Name='move'>"
                               "<Copy Set='s' To='s'/><Write/></Scenario></Scenarios></Target>",
                               "");
    assert_lacks(headings(), "copied");
}

/* Every thread adds 100 lookups a second, up to four. Nothing is read or written. */
TEST(a_knee_goes_by_scenarios)
{
    experiment = experiment_on("<Target><Path>d</Path>" SETS "<Scenarios><Scenario Name='look'>"
                               "<Stat Set='s'/></Scenario></Scenarios></Target>",
                               "<Vary Key='ThreadsPerFile'>1 2 4 8 16</Vary>");
    for (struct scheduled_run next; schedule_next(experiment, &next);) {
        struct outcome outcome = sample_outcome(1, 1, 1000, 1000);
        struct run_summary summary = { .seconds = 1 };

        ADD_WORK(outcome.targets, "look", .count = 50U << min_u64(next.label.point, 3),
                 .latency_us = 10000);
        metrics_from_outcome(&summary.metrics, &outcome);
        outcome_free(&outcome);
        add_run(&next, summary);
    }
    assert_contains(test_keep(answer_sentence(experiment)), "Knee at 4 threads: 400 scenarios/s");
}
