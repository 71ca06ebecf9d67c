/* When an experiment with a Precision stops, and whether its intervals can be believed then. */
#include "unit/experiment/from_profile.h"
#include "unit/experiment/stopping.h"

#define TARGET "<Target><Path>t</Path></Target>"

enum { MOST_RUNS = 400 };

struct figures {
    double ops, p99; /* a p99 of 0 does not exist */
};

/* `x` is the value of a search, or else the point's number. */
typedef struct figures device(double x, uint32_t round);

/* The runs as a result would hold them. */
static struct run_summary stored[MOST_RUNS];
static size_t stored_count;

static bool make_run(struct experiment *experiment, device *model)
{
    struct scheduled_run run;

    if (!schedule_next(experiment, &run))
        return false;
    ck_assert_uint_lt(stored_count, MOST_RUNS);

    struct run_summary *summary = &stored[stored_count++];
    double x = run.value ? (double)run.value : run.label.point;
    struct figures figures = model(x, run.label.round);

    *summary = (struct run_summary){ .label = run.label, .seconds = 1 };
    metrics_add(&summary->metrics, "ops", figures.ops);
    if (figures.p99 > 0)
        metrics_add(&summary->metrics, "p99", figures.p99);
    if (run.value)
        summary_add_setting(summary, "Rate", test_format("%.0f", x));
    ck_assert(schedule_add_run(experiment, summary));
    summary->rounds_end = experiment->rounds_end;
    return true;
}

static struct experiment *measured(const char *elements, device *model)
{
    struct experiment *experiment = experiment_on(TARGET, elements);

    while (make_run(experiment, model))
        continue;
    return experiment;
}

static const char *remark_of(const struct experiment *experiment)
{
    return test_keep(precision_remark(experiment));
}

/* 0, +1, -1, 0, +1, -1 and so on. */
static double swing(uint32_t round)
{
    return (double)(round % 3 == 2) - (double)(round % 3 == 0);
}

static struct figures steady(double x, uint32_t round)
{
    (void)x;
    return (struct figures){ 1000 + swing(round), 10 + swing(round) };
}

static struct figures wavering(double x, uint32_t round)
{
    (void)x;
    return (struct figures){ 1000 + 5 * swing(round), 0 };
}

static struct figures wild(double x, uint32_t round)
{
    (void)x;
    return (struct figures){ 1000 + 200 * swing(round), 0 };
}

static struct figures dead(double x, uint32_t round)
{
    (void)x;
    (void)round;
    return (struct figures){ 0 };
}

static struct figures second_wavers(double x, uint32_t round)
{
    return (x == 2 ? wavering : steady)(x, round);
}

static struct figures second_is_wild(double x, uint32_t round)
{
    return (x == 2 ? wild : steady)(x, round);
}

static const struct {
    const char *elements;
    device *model;
    size_t runs;
    enum rounds_end end;
    enum verdict verdict;
    const char *remark;
} cases[] = {
    { PRECISE, steady, 3, ROUNDS_PRECISE, VERDICT_NONE,
      "Stopped after 3 rounds, as the rate was known within 2%." },
    { PRECISE, wild, 20, ROUNDS_USED_UP, VERDICT_NONE, "20 rounds, the most allowed. The rate's" },
    { PRECISE "<Repeat>4</Repeat>", dead, 4, ROUNDS_USED_UP, VERDICT_NONE, "Nothing completed" },
    { PRECISE TWO_POINTS, second_wavers, 8, ROUNDS_PRECISE, VERDICT_NONE, "2% at every point." },
    { PRECISE "<Require Metric='ops' Max='9000'/>", wild, 3, ROUNDS_DECIDED, VERDICT_PASS,
      "as the limits were decided. The rate's interval is ±" },
    { PRECISE "<Require Metric='ops' Min='9000'/>", wild, 3, ROUNDS_DECIDED, VERDICT_FAIL, "" },
    /* One limit that is decided does not speak for another. */
    { PRECISE
      "<Repeat>6</Repeat><Require Metric='ops' Min='9000'/><Require Metric='ops' Max='1001'/>",
      wild, 6, ROUNDS_USED_UP, VERDICT_FAIL, "with a limit undecided" },
    /* A failure at one point does speak for the others. */
    { PRECISE TWO_POINTS "<Require Metric='ops' Min='1100'/>", second_is_wild, 6, ROUNDS_DECIDED,
      VERDICT_FAIL, " at one point, wider than the 2% asked for." },
    /* The rate is precise from the start. Three runs give 1,000 ±7.7, and four ±2.9. */
    { PRECISE "<Require Metric='ops' Min='996'/>", steady, 4, ROUNDS_PRECISE, VERDICT_PASS, "" },
    { PRECISE "<Require Metric='p99' Max='13'/>", steady, 4, ROUNDS_PRECISE, VERDICT_PASS, "" },
    { PRECISE "<Require Metric='ops' Min='1000'/>", steady, 3, ROUNDS_PRECISE, VERDICT_INCONCLUSIVE,
      "too close to call" },
    /* A precise rate says nothing of a latency that is not. */
    { PRECISE "<Require Metric='p99' Max='10'/>", steady, 20, ROUNDS_USED_UP, VERDICT_INCONCLUSIVE,
      "the most allowed, with a limit undecided." },
    /* No number of rounds supplies a missing metric or baseline. */
    { PRECISE "<Require Metric='p99' Max='10'/>", wavering, 4, ROUNDS_PRECISE, VERDICT_INCONCLUSIVE,
      "" },
    { PRECISE JUST_WORSE, steady, 3, ROUNDS_PRECISE, VERDICT_INCONCLUSIVE, "" },
    { PRECISE JUST_WORSE, wild, 20, ROUNDS_USED_UP, VERDICT_INCONCLUSIVE, "" },
};

TEST_EACH(it_stops_when_more_rounds_would_tell_nothing_that_was_asked, cases)
{
    struct experiment *experiment = measured(cases[_i].elements, cases[_i].model);

    ck_assert_uint_eq(experiment->runs, cases[_i].runs);
    ck_assert_int_eq(experiment->rounds_end, cases[_i].end);
    ck_assert_int_eq(verdict_of_experiment(experiment), cases[_i].verdict);
    ck_assert_uint_eq(schedule_runs_left(experiment), 0);
    assert_contains(remark_of(experiment), cases[_i].remark);
}

/* 1,000, 1,005 and 995 deviate by 5. Student's 95% would give ±12.4 and stop, but the t of 98% is
 * 6.965 and gives ±20.1. With another 1,000 the deviation is 4.082, and t is 4.541. */
TEST(the_interval_that_stops_it_is_the_one_reported)
{
    struct experiment *experiment = measured(PRECISE, wavering);

    ck_assert_uint_eq(experiment->runs, 4);
    assert_near(judged_rate(experiment).high, 1000 + 4.541 * 4.082 / 2, 0.01);
}

TEST(a_fixed_number_of_rounds_keeps_students_interval)
{
    struct experiment *experiment = measured("<Repeat>4</Repeat>", wavering);

    assert_near(judged_rate(experiment).high, 1000 + 3.182 * 4.082 / 2, 0.01);
    ck_assert_ptr_null(precision_remark(experiment));
}

TEST(the_runs_left_are_whole_rounds)
{
    static const size_t least[] = { 6, 5, 4, 3, 2, 1, 2, 1, 0 };
    struct experiment *experiment = experiment_on(TARGET, PRECISE TWO_POINTS);

    for (size_t done = 0; done < COUNT_OF(least); done++) {
        ck_assert_uint_eq(schedule_least_runs_left(experiment), least[done]);
        ck_assert_uint_eq(schedule_runs_left(experiment), least[done] ? 40 - done : 0);
        make_run(experiment, second_wavers);
    }
}

/* The limit of 10 ms is reached at a Rate of 1,000. */
static struct figures queueing(double rate, uint32_t round)
{
    return (struct figures){ rate, rate / 100 + 0.3 * swing(round) };
}

#define SEARCH(to)                                                                                 \
    PRECISE "<Vary Key='Rate' From='100' To='" #to "'/><Require Metric='p99' Max='10'/>"

TEST(a_search_confirms_with_as_many_rounds_as_its_limit_needs)
{
    struct experiment *easy = measured(SEARCH(200), queueing);
    struct experiment *close = measured(SEARCH(5000), queueing);

    ck_assert(verdict_has_capacity(easy) && verdict_has_capacity(close));
    ck_assert_uint_eq(experiment_search_end(easy)->samples.runs, 3);
    assert_between(experiment_search_end(close)->samples.runs, 4, 20);
    assert_between(close->search.value, 940, 999);
}

static const struct {
    const char *elements;
    device *model;
} replays[] = {
    { PRECISE TWO_POINTS, second_wavers },
    { SEARCH(5000), queueing },
};

TEST_EACH(a_batch_resumed_after_any_run_ends_as_it_would_have, replays)
{
    const struct experiment *whole = measured(replays[_i].elements, replays[_i].model);

    for (size_t kept = 0; kept <= whole->runs; kept++) {
        struct experiment *resumed = experiment_on(TARGET, replays[_i].elements);

        for (size_t i = 0; i < kept; i++)
            ck_assert(schedule_add_run(resumed, &stored[i]));
        ck_assert(experiment_is_over(resumed) == (kept == whole->runs));
        ck_assert_uint_le(schedule_least_runs_left(resumed), schedule_runs_left(resumed));
        while (make_run(resumed, replays[_i].model))
            summary_free(&stored[--stored_count]);
        ck_assert_uint_eq(resumed->runs, whole->runs);
        ck_assert_int_eq(resumed->rounds_end, whole->rounds_end);
    }
}

TEST(stored_runs_are_taken_as_they_are_under_other_limits)
{
    measured(PRECISE "<Require Metric='ops' Min='996'/>", steady);

    struct experiment *easier = experiment_on(TARGET, PRECISE "<Require Metric='ops' Min='1'/>");
    struct experiment *harder = experiment_on(TARGET, PRECISE "<Require Metric='p99' Max='10'/>");

    for (size_t i = 0; i < stored_count; i++)
        ck_assert(schedule_add_run(easier, &stored[i]) && schedule_add_run(harder, &stored[i]));
    ck_assert(easier->runs == 4 && experiment_is_over(easier) && experiment_is_over(harder));

    stored[0].label.round = 5;
    ck_assert_msg(!schedule_add_run(easier, &stored[0]), "a run was taken after the last");
}

/* Where stopping hurts most; `make trial-precision` has the whole grid. */
static const struct stopping_case hardest[] = {
    { NO_LIMIT, 30, 2, false },
    { NO_LIMIT, 10, 1, true },
    { LIMIT_MISSED, 20, 5, false },
    { LIMIT_MISSED, 5, 2, false },
    { PAIR_MISSED, 10, 2, true },
    { BASELINE_MISSED, 10, 2, true },
    { STOPPED_BASELINE_MISSED, 20, 2, false },
};

TEST_EACH(stopping_early_does_not_spoil_the_intervals, hardest)
{
    struct stopping_result result = stopping_simulate(hardest[_i], 1000);

    assert_between(result.covered, 0.94, 1);
    assert_between(result.passed, 0, 0.03);
}

TEST(steady_storage_stops_after_three_or_four_rounds)
{
    assert_between(
        stopping_simulate((struct stopping_case){ NO_LIMIT, 20, 0.2, false }, 200).rounds, 3, 3.5);
}
