/* What may and may not pass, on runs that are made up. */
#include <stdlib.h>

#include "experiment/answer.h"
#include "experiment/comparison.h"
#include "experiment/schedule.h"
#include "experiment/verdict.h"
#include "unit/experiment/from_profile.h"

static struct experiment *experiment_of(const char *elements)
{
    return experiment_on("<Target><Path>t</Path><Random>4K</Random><WriteRatio>50</WriteRatio>"
                         "<FlushEvery>1</FlushEvery><TrimRatio>1</TrimRatio></Target>",
                         elements);
}

/* The words are "metric=value", a check that is suspect, or a check with "!" that is invalid. */
static struct run_summary summary_of(const struct scheduled_run *run, const char *words)
{
    struct run_summary summary = { .label = run->label, .seconds = 1 };
    char *rest = test_format("%s", words);

    checks_add(&summary.checks, "cache", CHECK_OK, NULL, "");
    for (char *word; (word = strsep(&rest, " "));) {
        const char *name = strsep(&word, "=");

        if (word)
            metrics_add(&summary.metrics, name, strtod(word, NULL));
        else
            checks_add(&summary.checks, name + (*name == '!'),
                       *name == '!' ? CHECK_INVALID : CHECK_SUSPECT, NULL, "IOPS fell steadily");
    }
    if (run->value)
        summary_add_setting(&summary, "Rate", test_format("%ju", (uintmax_t)run->value));
    return summary;
}

static bool take(struct experiment *experiment, const struct scheduled_run *run, const char *words)
{
    struct run_summary summary = summary_of(run, words);
    bool fits = schedule_add_run(experiment, &summary);

    summary_free(&summary);
    return fits;
}

/* Every run is `usual`, but for those of the first point in the first round. */
static struct experiment *measured(const char *elements, const char *first, const char *usual)
{
    struct experiment *experiment = experiment_of(elements);
    struct scheduled_run run;

    while (schedule_next(experiment, &run))
        ck_assert(
            take(experiment, &run, run.label.point == 1 && run.label.round == 1 ? first : usual));
    return experiment;
}

static const char *answer_of(const struct experiment *experiment)
{
    return test_keep(answer_sentence(experiment));
}

#define REQUIRE(metric, limit) "<Require Metric='" metric "' " limit "/>"
#define TWENTY "<Repeat>20</Repeat>"

static const struct {
    const char *elements, *first, *usual;
    enum verdict verdict;
    const char *said;
} gates[] = {
    { REQUIRE("iops", "Min='600'"), "iops=650 sustained=650", NULL, VERDICT_PASS, "Passed" },
    { REQUIRE("iops", "Min='600'"), "iops=650 sustained=300 drift", NULL, VERDICT_FAIL,
      "at the end of the window" },
    { REQUIRE("ops", "Min='600'"), "iops=50 trim.iops=600", NULL, VERDICT_PASS, "650 ops/s" },
    { REQUIRE("ops", "Min='600'"), "iops=50 sustained=50 trim.iops=600 trim.sustained=90", NULL,
      VERDICT_FAIL, "at the end of the window (140)" },
    { REQUIRE("ops", "Min='600'"), "iops=50 trim.iops=600 drift", NULL, VERDICT_INCONCLUSIVE,
      "the rate fell" },
    { REQUIRE("trim.ops", "Min='601'"), "iops=50 trim.iops=600", NULL, VERDICT_FAIL, "Failed" },
    { REQUIRE("iops", "Min='200'"), "iops=650 sustained=300 drift", NULL, VERDICT_PASS, "Passed" },
    { REQUIRE("iops", "Min='700'"), "iops=650 sustained=1000 drift", NULL, VERDICT_FAIL, "Failed" },
    { REQUIRE("iops", "Min='600'"), "iops=650 drift", NULL, VERDICT_INCONCLUSIVE, "the rate fell" },
    { REQUIRE("read.mibps", "Min='60'"), "iops=1 read.mibps=100 read.iops=100 read.sustained=50",
      NULL, VERDICT_FAIL, "Failed" },
    { TWENTY REQUIRE("max", "Max='500'"), "iops=9 max=600", "iops=9 max=10", VERDICT_FAIL,
      "in the worst run (600 ms)" },
    { TWENTY REQUIRE("p99", "Max='400'"), "iops=9 p99=2000", "iops=9 p99=8", VERDICT_INCONCLUSIVE,
      "one run missed" },
    { TWENTY REQUIRE("p99", "Max='10'"), "iops=9 p99=11", "iops=9 p99=8", VERDICT_PASS, "Passed" },
    { TWENTY REQUIRE("iops", "Min='500'"), "iops=100", "iops=1000", VERDICT_INCONCLUSIVE,
      "one run missed" },
    { REQUIRE("errors", "Max='0'"), "iops=0 ios=0 errors=0", NULL, VERDICT_INCONCLUSIVE,
      "completed no I/O" },
    { REQUIRE("p99", "Max='10'"), "iops=9 p99=1 idle", NULL, VERDICT_INCONCLUSIVE,
      "completed no I/O" },
    { REQUIRE("iops", "Min='1'"), "iops=0 ios=0 idle", NULL, VERDICT_FAIL, "Failed" },
    { REQUIRE("p99", "Max='500'"), "iops=9 p99=100 ios=1900 backlog=100 rate", NULL,
      VERDICT_INCONCLUSIVE, "did not keep up" },
    { REQUIRE("p99", "Max='500'"), "iops=9 p99=100 ios=196 backlog=4 rate", NULL, VERDICT_PASS,
      "Passed" },
    { REQUIRE("p99", "Max='1500'"),
      "iops=9 p99=999 ios=796 backlog=0 shortfall=390 outstanding=404 rate", NULL,
      VERDICT_INCONCLUSIVE, "did not keep up" },
    /* Release 1.0: four requests were always out, and those that it counted fill 0.9 s of 1 s. */
    { REQUIRE("max", "Max='500'"), "iops=900 ios=900 mean=4 max=6 depth=4", NULL,
      VERDICT_INCONCLUSIVE, "did not time those" },
    { REQUIRE("p99", "Max='800'"), "iops=200 ios=200 mean=170 p99=330 max=333 depth=50", NULL,
      VERDICT_INCONCLUSIVE, "did not time those" },
    { REQUIRE("max", "Max='500'"), "iops=996 ios=996 mean=4 max=6 depth=4", NULL, VERDICT_PASS,
      "Passed" },
    { REQUIRE("flush.p99", "Max='10'"), "iops=9 flush.p99=1 durability", NULL, VERDICT_INCONCLUSIVE,
      "nothing is durable" },
    { REQUIRE("commit.p99", "Max='10'"), "iops=9 commit.p99=1 durability", NULL,
      VERDICT_INCONCLUSIVE, "nothing is durable" },
    { REQUIRE("read.p99", "Max='10'"), "iops=9 read.p99=1 durability", NULL, VERDICT_PASS,
      "Passed" },
    { "<Repeat>3</Repeat><Vary Key='Path'>a b</Vary>" REQUIRE("iops", "WorseBy='5%'"), "iops=0",
      "iops=0", VERDICT_INCONCLUSIVE, "compared with zero" },
};

TEST_EACH(a_pass_needs_evidence, gates)
{
    struct experiment *experiment = measured(gates[_i].elements, gates[_i].first, gates[_i].usual);

    ck_assert_str_eq(verdict_name(verdict_of_experiment(experiment)),
                     verdict_name(gates[_i].verdict));
    assert_contains(answer_of(experiment), gates[_i].said);
}

TEST(a_rate_that_does_not_last_is_worse_than_a_baseline_that_does)
{
    struct experiment *experiment = measured("<Repeat>3</Repeat>" REQUIRE("iops", "WorseBy='5%'"),
                                             "iops=650 sustained=300", "iops=650 sustained=300");
    struct run_summary steady =
        summary_of(&(struct scheduled_run){ .label = { 1, 1, 1 } }, "iops=650 sustained=650");

    experiment->baseline.path = text_copy("old.xml");
    comparison_add_baseline_run(experiment, &steady);
    summary_free(&steady);
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_FAIL);
}

TEST(an_invalid_point_is_never_the_headline)
{
    const char *paths = "<Vary Key='Path'>memory a b</Vary>";
    const char *depths = "<Vary Key='RequestCount'>8 1 2 4</Vary>";

    assert_contains(answer_of(measured(paths, "iops=9000 !cache", "iops=100")),
                    "highest with a: 100 IOPS");
    assert_contains(answer_of(measured(depths, "iops=9000 !cache", "iops=100")),
                    "Knee at queue depth 1: 100 IOPS");
    assert_lacks(answer_of(measured(paths, "iops=9000 !cache", "iops=9000 !cache")), "9,000");
}

TEST(trims_have_a_knee_and_flushed_writes_lead_with_their_commits)
{
    assert_contains(answer_of(measured("<Vary Key='RequestCount'>1 4 16</Vary>",
                                       "iops=0 trim.iops=100", "iops=0 trim.iops=400")),
                    "Knee at queue depth 4: 400 trims/s");
    assert_contains(
        answer_of(measured("<Repeat>1</Repeat>",
                           "iops=9 mean=1 p99=1 flush.mean=6 commit.mean=7 commit.p99=8", NULL)),
        "commit.p99 8 ms");
}

#define SEARCH "<Vary Key='Rate' From='500' To='20000'/>" REQUIRE("p99", "Max='1'")

TEST(probes_without_the_percentile_give_no_capacity)
{
    struct experiment *slow = measured(SEARCH, "iops=9 max=5", "iops=9 max=5");
    struct experiment *fast = measured(SEARCH, "iops=9 max=0.5", "iops=9 max=0.5");

    ck_assert_int_eq(verdict_of_experiment(slow), VERDICT_INCONCLUSIVE);
    assert_contains(answer_of(slow), "not every run has this metric");
    assert_contains(answer_of(slow), "Nothing passed");
    ck_assert_int_eq(verdict_of_experiment(fast), VERDICT_INCONCLUSIVE);
    assert_contains(answer_of(fast), "No capacity can be told");
}

/* The stored search took every probe for a pass, as release 1.0 did without the percentile. */
TEST(a_stored_search_is_followed_where_it_was_more_lenient)
{
    struct experiment *lenient = experiment_of(SEARCH);
    struct experiment *replayed = experiment_of(SEARCH);
    struct scheduled_run run;

    while (schedule_next(lenient, &run)) {
        ck_assert(take(lenient, &run, "iops=9 p99=0.5"));
        ck_assert(take(replayed, &run, "iops=9 max=5"));
    }
    ck_assert_uint_eq(replayed->runs, lenient->runs);
    ck_assert_int_eq(verdict_of_experiment(replayed), VERDICT_INCONCLUSIVE);
    schedule_end_stored(replayed);
    assert_contains(answer_of(replayed), "No capacity can be told");
}

/* Half of the users wait for a slot, at every load. */
static const struct {
    const char *limit, *said;
} user_searches[] = {
    { REQUIRE("p99", "Max='10'"), "Capacity at or above" },
    { REQUIRE("service.p99", "Max='10'"), "Nothing passed" },
};

TEST_EACH(waiting_users_fail_a_probe_only_if_no_limit_covers_their_wait, user_searches)
{
    const char *figures = "iops=100 ios=100 p99=5 service.p99=1 backlog=8 outstanding=8";
    const char *search =
        test_format("<Vary Key='Users' From='16' To='20'/>%s", user_searches[_i].limit);

    assert_contains(answer_of(measured(search, figures, figures)), user_searches[_i].said);
}

static const struct {
    const char *figures;
    size_t runs; /* that stand for the baseline */
} stored_searches[] = { { "iops=9 p99=0.5", 1 },
                        { "iops=9 p99=5", 0 },
                        { "iops=9 p99=0.5 !cache", 0 } };

TEST_EACH(only_a_search_that_found_a_capacity_is_a_baseline, stored_searches)
{
    struct experiment *ours = experiment_of(SEARCH);
    struct experiment *stored = experiment_of(SEARCH);
    struct scheduled_run run;

    while (schedule_next(stored, &run)) {
        struct run_summary summary = summary_of(&run, stored_searches[_i].figures);

        comparison_take_answer(ours, stored);
        ck_assert_uint_eq(comparison_baseline_runs(ours), 0);
        comparison_add_baseline_run(ours, &summary);
        ck_assert(schedule_add_run(stored, &summary));
        summary_free(&summary);
    }
    comparison_take_answer(ours, stored);
    ck_assert_uint_eq(comparison_baseline_runs(ours), stored_searches[_i].runs);
}
