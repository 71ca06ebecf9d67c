/* Whole experiments on simulated devices: a real profile and schedule, with made-up runs. */
#include <stdlib.h>

#include "base/rng.h"
#include "experiment/answer.h"
#include "experiment/comparison.h"
#include "experiment/headline.h"
#include "experiment/phrase.h"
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
        "Knee at queue depth 8: 8,000 IOPS, p99 1 ms. Deeper adds 8% IOPS for 2 times the "
        "latency.");
}

static struct figures level(double depth, uint32_t round)
{
    (void)depth;
    (void)round;
    return (struct figures){ .iops = 1000, .p99 = 1 };
}

TEST(a_latency_that_stays_is_no_multiple)
{
    assert_contains(answer_of(simulate("<Vary Key='RequestCount'>1 2 4</Vary>", level)),
                    "Deeper adds no IOPS, at the same latency.");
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
        "still rising at queue depth 75");
    assert_contains(answer_of(simulate("<Vary Key='RequestCount'>4 7 9 10</Vary>", eight_channels)),
                    "Knee at queue depth 9");
}

TEST(a_rising_curve_has_no_knee)
{
    struct experiment *sweep = simulate("<Vary Key='RequestCount'>1 2 4</Vary>", eight_channels);
    struct table table = table_make(sweep);

    ck_assert_str_eq(
        answer_of(sweep),
        "No knee: still rising at queue depth 4: 4,000 IOPS, p99 1 ms. Go further to find it.");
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
        "Knee at queue depth 8 (could be 16): 8,000 IOPS ±6.2%");
}

TEST(each_curve_has_its_own_knee)
{
    ck_assert_str_eq(
        answer_of(simulate("<Vary Key='RequestCount'>4 8 16</Vary>"
                           "<Vary Key='BlockSize'>4K 64K</Vary>",
                           eight_channels)),
        "With 4 KiB blocks, knee at queue depth 8: 8,000 IOPS; with 64 KiB blocks, knee at "
        "queue depth 8: 8,000 IOPS.");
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
      "With 50% writes against reads: IOPS -50% (-50% to -50%)" },
    { TWO_POINTS THREE "<Require Metric='iops' WorseBy='51%'/>", VERDICT_PASS,
      "at most 51% worse" },
    { TWO_POINTS "<Require Metric='iops' Min='600'/>", VERDICT_FAIL, "with 50% writes." },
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
                     "Nothing passed, not even 5,000 requests a second: 4,000 IOPS ±0%, p99 5 "
                     "ms, with 20% of the I/O left waiting. Start lower. The range searched was "
                     "5,000 to 9,000.");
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

/* Headlines and advice */

/* The first point does 1,000 IOPS and the second 1,500, give or take 10 in turn. */
static struct figures second_is_faster(double place, uint32_t round)
{
    return (struct figures){ .iops = 500 + 500 * place + (round % 2 ? 10 : -10), .p99 = 1 };
}

/* Each is ahead in every other round. */
static struct figures neck_and_neck(double place, uint32_t round)
{
    return (struct figures){ .iops = 1000 + place + (((uint32_t)place + round) % 2 ? 50 : -50) };
}

static struct figures second_is_invalid(double place, uint32_t round)
{
    (void)round;
    return (struct figures){ .iops = 1000 * place, .p99 = 1, .invalid = place == 2 };
}

/* Any rate up to 26,068 is served in 1 ms. */
static struct figures bears_26068(double rate, uint32_t round)
{
    (void)round;
    return (struct figures){ .iops = rate, .p99 = rate <= 26068 ? 1 : 50 };
}

static struct figures barely_slow(double place, uint32_t round)
{
    (void)place, (void)round;
    return (struct figures){ .iops = 4999.6, .p99 = 2.0004 };
}

#define DEPTHS "<Vary Key='RequestCount'>1 2 4 8 16</Vary>"
#define PATHS "<Vary Key='Path'>a b</Vary>"
#define FOUR_ROUNDS "<Repeat>4</Repeat>"

static const struct {
    const char *elements;
    device *model;
    const char *sentence, *advice;
} headlines[] = {
    { DEPTHS, eight_channels, "The storage tops out at 8,640 IOPS.", "Use queue depth 8: " },
    { "<Vary Key='RequestCount'>1 2 4</Vary>", eight_channels,
      "The storage reached 4,000 IOPS, and may go higher.",
      "Test heavier loads than queue depth 4" },
    { DEPTHS "<Require Metric='p99' Max='1.5ms'/>", eight_channels,
      "Failed: p99 was 2 ms with queue depth 16, and must be at most 1.5 ms.",
      "Go no higher than queue depth 8" },
    { DEPTHS "<Require Metric='p99' Max='3ms'/>", eight_channels, "Passed: p99 at most 3 ms.",
      "Use queue depth 8" },
    { PATHS FOUR_ROUNDS, second_is_faster, "The fastest is b: 50% faster than a.", "Pick b" },
    { PATHS, second_is_faster, "In a single run, b was 50% faster than a, which may be chance.",
      "Before you choose, run again with --repeat" },
    { PATHS FOUR_ROUNDS, neck_and_neck, "No clear winner: the gap between b and a may be chance.",
      "Choose between those two on other grounds" },
    { PATHS FOUR_ROUNDS, second_is_invalid,
      "Invalid: some of the figures do not describe the storage.", "Do not use" },
    { PATHS "<Require Metric='iops' Min='1200'/>", second_is_faster,
      "Failed: IOPS was 1,010 with a, and must be at least 1,200.", "Pick b: it met every limit." },
    /* Nobody is told to give up durability because that is faster. */
    { "<Vary Key='WriteThrough'>true false</Vary>" FOUR_ROUNDS, second_is_faster,
      "From 1,000 IOPS with write-through to 1,500 IOPS with no write-through.",
      "Plan with the figure of the workload" },
    /* 490 and 510 twice: 500 with a half-width of 3.182 * 11.55 / 2 = 18.4. */
    { FOUR_ROUNDS, second_is_faster, "500 IOPS ±3.7%, p99 1 ms, the mean of 4 runs.",
      "For this workload, plan with 480 IOPS" },
    { FOUR_ROUNDS "<Require Metric='iops' Min='490'/>", second_is_faster,
      "Inconclusive: the runs do not show that IOPS is at least 490.",
      "Do not decide yet: about " },
    { "<Require Metric='iops' Min='5000'/>", barely_slow,
      "Failed: IOPS was 4,999.6, and must be at least 5,000.", "Do not accept" },
    { "<Require Metric='p99' Max='2ms'/>", barely_slow,
      "Failed: p99 was 2.0004 ms, and must be at most 2 ms.", "Do not accept" },
    { "<Vary Key='Rate' From='1000' To='26068'/><Require Metric='p99' Max='2ms'/>", bears_26068,
      "Passed: p99 at most 2 ms, up to 26,000 requests a second.",
      "Plan for at most 26,000 requests a second, or search higher" },
    { "<Vary Key='Rate' From='30000' To='40000'/><Require Metric='p99' Max='2ms'/>", bears_26068,
      "Failed: the storage did not keep within the limits with 30,000 requests a second.",
      "Do not plan for 30,000" },
};

TEST_EACH(the_headline_gives_the_verdict_and_the_advice_what_to_do, headlines)
{
    struct headline headline = headline_make(simulate(headlines[_i].elements, headlines[_i].model));

    ck_assert_str_eq(headline.sentence, headlines[_i].sentence);
    ck_assert_msg(text_starts_with(headline.advice, headlines[_i].advice), "%s", headline.advice);
    ck_assert_int_eq(headline.pick != NULL, text_starts_with(headline.sentence, "The fastest"));
    headline_free(&headline);
}

TEST(the_detail_leaves_out_what_the_headline_says)
{
    const char *limits = "<Require Metric='iops' Min='5000'/><Require Metric='p99' Max='2ms'/>";

    ck_assert_str_eq(test_keep(answer_detail(simulate(limits, barely_slow))),
                     "4,999.6 IOPS, p99 2.0004 ms, from a single run. Failed: p99 at most 2 ms.");
    ck_assert_str_eq(test_keep(answer_detail(simulate(FOUR_ROUNDS, second_is_faster))), "");
}

static const struct {
    double value, margin;
    const char *text;
} means[] = { { 104139, 0.17, "100,000" }, { 104139, 0.05, "104,000" }, { 65123, 0.1, "65,000" },
              { 65123, 0.0001, "65,100" }, { 0.3149, 0.1, "0.31" },     { 3400, 5, "3,000" } };

TEST_EACH(a_mean_has_the_digits_that_its_interval_supports, means)
{
    double value = means[_i].value, half = value * means[_i].margin;

    ck_assert_str_eq(
        phrase_mean(&(struct estimate){ .count = 3, .value = value, .high = value + half }).text,
        means[_i].text);
}

static const struct {
    const char *vary, *first, *second, *heading;
} settings[] = {
    { "WriteRatio'>0 30", "reads", "30% writes", "writes" },
    { "BlockSize'>512 4K", "512 B blocks", "4 KiB blocks", "block size" },
    { "ThreadsPerFile'>1 2", "1 thread", "2 threads", "threads" },
    { "ThreadsPerFile:RequestCount'>1:4 4:1", "1 thread, queue depth 4", "4 threads, queue depth 1",
      "threads:queue depth" },
    { "DisableOSCache'>false true", "cached I/O", "uncached I/O", "uncached" },
    { "Duration'>0.5 2", "runs of 0.5 s", "runs of 2 s", "duration" },
    { "Path'>true false", "true", "false", "path" },
    /* These have no words of their own. */
    { "CompletionDepth'>1 8", "completion depth 1", "completion depth 8", "completion depth" },
    { "RemoveAfter'>false true", "remove after off", "remove after on", "remove after" },
};

TEST_EACH(settings_are_called_what_people_call_them, settings)
{
    struct experiment *experiment =
        simulate(test_format("<Vary Key='%s</Vary>", settings[_i].vary), second_is_faster);

    ck_assert_str_eq(test_keep(phrase_point(experiment, &experiment->points[0], PHRASE_WHOLE)),
                     settings[_i].first);
    ck_assert_str_eq(test_keep(phrase_point(experiment, &experiment->points[1], PHRASE_WHOLE)),
                     settings[_i].second);
    ck_assert_str_eq(test_keep(phrase_axis(experiment, 0)), settings[_i].heading);
}
