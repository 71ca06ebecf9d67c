/* Whole experiments on simulated devices: a real profile and schedule, with made-up runs. */
#include <stdlib.h>

#include "base/rng.h"
#include "experiment/answer.h"
#include "experiment/comparison.h"
#include "experiment/schedule.h"
#include "experiment/table.h"
#include "experiment/verdict.h"
#include "profile/read.h"
#include "support/test.h"

struct figures {
    double iops, p99, backlog; /* a p99 of 0 does not exist */
    bool invalid;
};

/* `x` is the load, or in a comparison the position from 1. */
typedef struct figures device(double x, uint32_t round);

static struct rng rng;

static double noisy(double value, double spread)
{
    double radius = sqrt(-2 * log(rng_unit(&rng)));

    return value * (1 + spread * radius * cos(2 * M_PI * rng_unit(&rng)));
}

static const struct span_spec *span_with(const char *experiment)
{
    struct diagnostics list = { 0 };
    struct profile *profile = profile_read(
        &(struct profile_request){
            .text = test_format("<Profile><TimeSpans><TimeSpan><Experiment>%s</Experiment><Targets>"
                                "<Target><Path>t</Path><Random>4K</Random></Target></Targets>"
                                "</TimeSpan></TimeSpans></Profile>",
                                experiment) },
        &list);

    if (!profile)
        test_fail("%s", list.items[0].text);
    diagnostics_free(&list);
    return ((struct profile *)test_keep(profile))->spans;
}

static struct run_summary summary_of(struct run_label label, struct figures figures)
{
    struct run_summary summary = { .label = label, .seconds = 1 };

    metrics_add(&summary.metrics, "iops", figures.iops);
    metrics_add(&summary.metrics, "ios", figures.iops);
    metrics_add(&summary.metrics, "backlog", figures.backlog);
    if (figures.p99 > 0)
        metrics_add(&summary.metrics, "p99", figures.p99);
    checks_add(&summary.checks, "cache", figures.invalid ? CHECK_INVALID : CHECK_OK, NULL, "");
    return summary;
}

static void measure(struct experiment *experiment, device *model)
{
    struct scheduled_run run;

    while (schedule_next(experiment, &run)) {
        double x = run.value ? (double)run.value : experiment->points[run.label.point - 1].x;
        struct run_summary summary = summary_of(run.label, model(x, run.label.round));

        if (run.value)
            summary_add_setting(&summary, "Rate", test_format("%.0f", x));
        if (!schedule_add_run(experiment, &summary))
            test_fail("the scheduled run was refused");
        summary_free(&summary);
    }
}

static struct experiment *simulate(const char *elements, device *model)
{
    struct experiment *experiment = test_keep(memory_zeroed(1, sizeof *experiment));

    experiment_init(experiment, span_with(elements), 1);
    measure(experiment, model);
    return experiment;
}

static const char *answer_of(const struct experiment *experiment)
{
    return test_keep(answer_sentence(experiment));
}

static struct figures eight_channels(double depth, uint32_t round)
{
    (void)round;
    return (struct figures){ .iops = 1000 * fmin(depth, 8) + (depth > 8 ? 640 : 0),
                             .p99 = fmax(1, depth / 8) };
}

TEST(a_sweep_names_its_knee)
{
    ck_assert_str_eq(
        answer_of(simulate("<Vary Key='RequestCount'>16 1 2 4 8</Vary>", eight_channels)),
        "Knee at depth 8: 8,000 IOPS, p99 1 ms. Deeper adds 8% IOPS for 2 times the latency.");
}

static struct figures proportional(double load, uint32_t round)
{
    (void)round;
    return (struct figures){ .iops = 100 * load, .p99 = 1 };
}

TEST(loads_that_lie_close_together_make_no_knee)
{
    assert_contains(
        answer_of(simulate("<Vary Key='RequestCount'>40 70 72 75</Vary>", proportional)),
        "still rising at depth 75");
    assert_contains(answer_of(simulate("<Vary Key='RequestCount'>4 7 9 10</Vary>", eight_channels)),
                    "Knee at depth 9");
}

TEST(a_rising_curve_has_no_knee)
{
    struct experiment *sweep = simulate("<Vary Key='RequestCount'>1 2 4</Vary>", eight_channels);
    struct table table = table_make(sweep);

    ck_assert_str_eq(
        answer_of(sweep),
        "No knee: still rising at depth 4: 4,000 IOPS, p99 1 ms. Go further to find it.");
    ck_assert_int_eq(table.rows[2].mark, MARK_NONE);
    table_free(&table);
}

static struct figures unsteady_channels(double depth, uint32_t round)
{
    struct figures figures = eight_channels(depth, round);

    figures.iops += 200 * ((double)round - 2); /* a margin of 497 */
    return figures;
}

TEST(a_neighbour_that_the_intervals_allow_is_named)
{
    assert_contains(
        answer_of(simulate("<Vary Key='RequestCount'>2 4 8 16 32</Vary><Repeat>3</Repeat>",
                           unsteady_channels)),
        "Knee at depth 8 (could be 16): 8,000 IOPS ±6.2%");
}

TEST(each_curve_has_its_own_knee)
{
    ck_assert_str_eq(answer_of(simulate("<Vary Key='RequestCount'>4 8 16</Vary>"
                                        "<Vary Key='BlockSize'>4K 64K</Vary>",
                                        eight_channels)),
                     "With BlockSize 4K, knee at depth 8: 8,000 IOPS; with BlockSize 64K, knee at "
                     "depth 8: 8,000 IOPS.");
}

TEST(a_constant_total_is_a_comparison)
{
    ck_assert_int_eq(
        simulate("<Vary Key='ThreadsPerFile:RequestCount'>1:8 2:4</Vary>", eight_channels)->kind,
        KIND_COMPARISON);
    ck_assert_int_eq(
        simulate("<Vary Key='ThreadsPerFile:RequestCount'>1:8 2:8</Vary>", eight_channels)->kind,
        KIND_SWEEP);
}

TEST(each_round_visits_every_point_in_a_new_order)
{
    struct experiment sweep;
    struct scheduled_run run;
    char orders[3][9] = { 0 };
    bool stream_used[25] = { 0 };

    experiment_init(
        &sweep, span_with("<Vary Key='RequestCount'>1 2 3 4 5 6 7 8</Vary><Repeat>3</Repeat>"), 1);
    for (unsigned i = 0; schedule_next(&sweep, &run); i++) {
        struct run_summary summary = summary_of(run.label, eight_channels(1, 1));
        char point = (char)('0' + run.label.point);

        ck_assert_uint_eq(run.label.round, i / 8 + 1);
        ck_assert(!strchr(orders[i / 8], point) && !stream_used[run.sequence]);
        orders[i / 8][i % 8] = point;
        stream_used[run.sequence] = true;
        ck_assert(schedule_add_run(&sweep, &summary));
        ck_assert_msg(!schedule_add_run(&sweep, &summary), "a run was taken twice");
        summary_free(&summary);
    }
    ck_assert_uint_eq(sweep.runs, 24);
    ck_assert(strcmp(orders[0], orders[1]) != 0 && strcmp(orders[1], orders[2]) != 0);
    experiment_release(&sweep);
}

/* Three rounds give p99 10 (5.03 to 14.97) and IOPS that halve at the second point. */
static struct figures spread_latency(double x, uint32_t round)
{
    return (struct figures){ .iops = 1000 * round / fmax(1, x), .p99 = 6 + 2 * round };
}

static const struct {
    const char *elements;
    enum verdict verdict;
    const char *said;
} gates[] = {
#define THREE "<Repeat>3</Repeat>"
#define TWO_POINTS "<Vary Key='WriteRatio'>0 50</Vary>"
    { THREE, VERDICT_NONE, "the mean of 3 runs." },
    { THREE "<Require Metric='p99' Max='15ms'/>", VERDICT_PASS, "Passed: p99 at most 15 ms." },
    { THREE "<Require Metric='p99' Max='5ms'/>", VERDICT_FAIL, "Failed: p99 at most 5 ms." },
    { THREE "<Require Metric='p99' Max='5ms'/><Require Metric='p99' Max='4ms'/>", VERDICT_FAIL,
      "Failed: p99 at most 5 ms. Failed: p99 at most 4 ms." },
    { THREE "<Require Metric='p99' Max='11ms'/>", VERDICT_INCONCLUSIVE, "about 18 rounds" },
    { THREE "<Require Metric='p99' Min='15ms'/>", VERDICT_FAIL, "p99 at least 15 ms" },
    { "<Require Metric='p99' Max='8ms'/>", VERDICT_PASS, "from a single run" },
    { "<Require Metric='p99.9' Max='8ms'/>", VERDICT_INCONCLUSIVE,
      "not every run has this metric" },
    { THREE "<Require Metric='iops' WorseBy='5%'/>", VERDICT_INCONCLUSIVE, "nothing to compare" },
    { TWO_POINTS "<Require Metric='iops' WorseBy='5%'/>", VERDICT_INCONCLUSIVE, "no interval" },
    { TWO_POINTS THREE "<Require Metric='iops' WorseBy='49%'/>", VERDICT_FAIL,
      "With WriteRatio 50 against 0: IOPS -50% (-50% to -50%)" },
    { TWO_POINTS THREE "<Require Metric='iops' WorseBy='51%'/>", VERDICT_PASS,
      "at most 51% worse" },
    { TWO_POINTS "<Require Metric='iops' Min='600'/>", VERDICT_FAIL, "at WriteRatio 50." },
};

TEST_EACH(requirements_go_by_the_whole_interval, gates)
{
    struct experiment *experiment = simulate(gates[_i].elements, spread_latency);

    assert_contains(answer_of(experiment), gates[_i].said);
    ck_assert_int_eq(verdict_of_experiment(experiment), gates[_i].verdict);
}

static struct figures cached_once(double x, uint32_t round)
{
    (void)x;
    return (struct figures){ .iops = 1000, .invalid = round == 2 };
}

TEST(one_invalid_run_decides_nothing)
{
    struct experiment *experiment = simulate(THREE "<Require Metric='iops' Min='1'/>", cached_once);

    ck_assert_int_eq(verdict_status(verdict_of_experiment(experiment)), STATUS_INCONCLUSIVE);
    assert_contains(answer_of(experiment), "rests on an invalid run");
}

static double true_iops;

static struct figures noisy_device(double x, uint32_t round)
{
    (void)x;
    (void)round;
    return (struct figures){ .iops = noisy(true_iops, 0.05) };
}

/* The share of trials in which five runs fail a gate against a baseline of five at 1,000 IOPS. */
static double failing_share(const char *worse_by)
{
    enum { TRIALS = 2000 };
    const struct span_spec *span =
        span_with(test_format("<Repeat>5</Repeat><Require Metric='iops' WorseBy='%s'/>", worse_by));
    double failures = 0;

    rng = rng_seeded(3);
    for (int trial = 0; trial < TRIALS; trial++) {
        struct experiment gate;

        experiment_init(&gate, span, 1);
        gate.baseline.path = text_copy("baseline");
        for (uint32_t round = 1; round <= 5; round++) {
            struct run_summary summary = summary_of((struct run_label){ 1, 1, round },
                                                    (struct figures){ .iops = noisy(1000, 0.05) });

            comparison_add_baseline_run(&gate, &summary);
            summary_free(&summary);
        }
        measure(&gate, noisy_device);
        failures += verdict_of_experiment(&gate) == VERDICT_FAIL;
        experiment_release(&gate);
    }
    return failures / TRIALS;
}

TEST(identical_configurations_seldom_fail_a_gate)
{
    true_iops = 1000;
    assert_between(failing_share("5%"), 0, 0.005);
    /* With next to no slack, only the interval's own 2.5% is left. */
    assert_between(failing_share("0.01%"), 0.01, 0.04);
}

TEST(a_real_regression_fails_the_gate)
{
    true_iops = 800;
    assert_between(failing_share("5%"), 0.98, 1);
}

/* Serves 4,000 a second. Below 100 it has too few samples for p99. */
static struct figures saturating(double rate, uint32_t round)
{
    (void)round;
    return (struct figures){ .iops = fmin(rate, 4000),
                             .p99 = rate < 100 ? 0 : rate / 1000,
                             .backlog = fmax(0, rate - 4000) };
}

static const struct {
    const char *require;
    double capacity;
    enum verdict verdict;
} searches[] = {
    { "", 4040, VERDICT_NONE },
    { "<Require Metric='p99' Max='2ms'/>", 2000, VERDICT_PASS },
    { "<Require Metric='p99' Max='2ms'/><Require Metric='iops' Min='1500'/>", 2000, VERDICT_PASS },
    { "<Require Metric='p99' Max='2ms'/><Require Metric='iops' Min='3000'/>", 2000, VERDICT_FAIL },
    { "<Require Metric='p99' Max='1us'/>", 99, VERDICT_INCONCLUSIVE },
};

TEST_EACH(a_search_ends_on_fresh_runs_of_its_answer, searches)
{
    struct experiment *search = simulate(
        test_format("<Vary Key='Rate' From='1' To='9000'/>" THREE "%s", searches[_i].require),
        saturating);
    const struct point *end = experiment_search_end(search);

    assert_between(end->value, searches[_i].capacity / 1.02, searches[_i].capacity);
    ck_assert(end->confirming && end->samples.runs == 3);
    ck_assert_int_eq(verdict_of_experiment(search), searches[_i].verdict);
}

TEST(a_search_in_which_nothing_passes_fails)
{
    struct experiment *search = simulate("<Vary Key='Rate' From='5000' To='9000'/>", saturating);

    ck_assert_str_eq(answer_of(search),
                     "Nothing passed, not even rate 5,000: 4,000 IOPS ±0%, p99 5 "
                     "ms, with 20% of the I/O left waiting. Start lower.");
    ck_assert_int_eq(verdict_of_experiment(search), VERDICT_FAIL);
}

static struct figures always_slow(double rate, uint32_t round)
{
    return (struct figures){ .iops = rate, .p99 = 3 * round };
}

TEST(two_probes_over_the_limit_fail_however_wide_their_interval)
{
    struct experiment *search = simulate(
        "<Vary Key='Rate' From='10' To='20'/><Require Metric='p99' Max='2ms'/>", always_slow);

    ck_assert_int_eq(verdict_of_requirement(search, search->spec.requirements), VERDICT_FAIL);
    ck_assert_int_eq(verdict_of_point(search, experiment_search_end(search)), VERDICT_FAIL);
}

TEST(a_stored_probe_of_another_value_is_refused)
{
    struct run_summary summary = summary_of((struct run_label){ 1, 1, 1 }, always_slow(10, 1));
    struct experiment search;

    experiment_init(&search, span_with("<Vary Key='Rate' From='10' To='1000'/>"), 1);
    summary_add_setting(&summary, "Rate", "11");
    ck_assert(!schedule_add_run(&search, &summary));
    summary_free(&summary);
    experiment_release(&search);
}

TEST(a_long_table_is_cut_to_a_screen_that_keeps_the_knee)
{
    char *loads = NULL;

    for (int depth = 1; depth <= 200; depth++)
        text_append(&loads, "%d ", depth);

    struct table table = table_make(
        simulate(test_format("<Vary Key='RequestCount'>%s</Vary>", loads), eight_channels));

    ck_assert_uint_eq(table.row_count, 200);
    assert_between(table.brief_count, 10, 16);
    ck_assert(table.rows[7].mark == MARK_KNEE && table.rows[7].brief && table.rows[199].brief);
    table_free(&table);
    free(loads);
}
