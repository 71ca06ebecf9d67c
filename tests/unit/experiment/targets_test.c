/* Limits on each of several targets, their order and their wording, on runs that are made up. */
#include <stdlib.h>

#include "experiment/answer.h"
#include "experiment/comparison.h"
#include "experiment/phrase.h"
#include "experiment/schedule.h"
#include "experiment/table.h"
#include "unit/experiment/from_profile.h"

#define REQUIRE(metric, limit) "<Require Metric='" metric "' " limit "/>"
#define TARGET(name)                                                                               \
    "<Target Name='" name "'><Path>" name "</Path><WriteRatio>50</WriteRatio></Target>"
#define THRICE "<Repeat>3</Repeat>"

static struct experiment *experiment_of(const char *elements)
{
    return experiment_on(TARGET("disk1") TARGET("disk2") TARGET("disk3"), elements);
}

/* "NAME:" begins a target, whose path is /dev/NAME. The other words are "metric=value", a check
 * that is suspect, or a check with "!" that is invalid. The totals always look well. */
static struct run_summary summary_of(struct run_label label, const char *words)
{
    struct run_summary summary = { .label = label, .seconds = 1 };
    char *rest = test_format("%s", words);
    const char *target = NULL;

    checks_add(&summary.checks, "cache", CHECK_OK, NULL, "");
    metrics_add(&summary.metrics, "iops", 5000);
    metrics_add(&summary.metrics, "p99", 1);
    metrics_add(&summary.metrics, "outstanding", 0);
    for (char *word; (word = strsep(&rest, " "));) {
        bool begins = strchr(word, ':');
        const char *name = strsep(&word, "=:");

        if (begins) {
            target = name;
            summary_add_target(&summary, name, test_format("/dev/%s", name));
        } else if (word) {
            metrics_add(&summary.metrics, test_format("%s.%s", target, name), strtod(word, NULL));
        } else {
            checks_add(&summary.checks, name + (*name == '!'),
                       *name == '!' ? CHECK_INVALID : CHECK_SUSPECT, target, "");
        }
    }
    return summary;
}

static void take(struct experiment *experiment, const struct scheduled_run *run, const char *words)
{
    struct run_summary summary = summary_of(run->label, words);

    if (run->value)
        summary_add_setting(&summary, "key", test_format("%ju", (uintmax_t)run->value));
    ck_assert(schedule_add_run(experiment, &summary));
    summary_free(&summary);
}

static struct experiment *measured(const char *elements, const char *words, const char *baseline)
{
    struct experiment *experiment = experiment_of(elements);
    struct scheduled_run run;

    while (schedule_next(experiment, &run))
        take(experiment, &run, words);
    for (uint32_t round = 1; baseline && round <= 3; round++) {
        struct run_summary summary = summary_of((struct run_label){ 1, 1, round }, baseline);

        comparison_add_baseline_run(experiment, &summary);
        summary_free(&summary);
    }
    experiment->baseline.path = baseline ? text_copy("b.xml") : NULL;
    return experiment;
}

static const char *answer_of(const struct experiment *experiment)
{
    return test_keep(answer_sentence(experiment));
}

#define WELL "iops=1000 count=1000 p99=2 max=3 errors=0 outstanding=0"
#define TWO_WELL "disk1: " WELL " disk2: " WELL
#define P99 REQUIRE("*.p99", "Max='5'")
#define LOSS THRICE REQUIRE("disk.iops", "WorseBy='10%'")

static const struct {
    const char *elements, *run, *baseline;
    enum verdict verdict;
    const char *said;
} gates[] = {
    { P99, TWO_WELL " disk3: iops=9 p99=4", NULL, VERDICT_PASS,
      "Passed: p99 at most 5 ms on each target. 3 of 3 disks pass; the worst, /dev/disk3, has p99 "
      "4 ms." },
    { P99, TWO_WELL " disk3: iops=9 p99=6", NULL, VERDICT_FAIL,
      "2 of 3 disks pass; /dev/disk3 has p99 6 ms." },
    { REQUIRE("disk1*.p99", "Max='5'"), TWO_WELL " disk3: iops=9 p99=6", NULL, VERDICT_PASS,
      "1 of 1 disk passes" },
    { REQUIRE("*.read.p99", "Max='5'"), "disk1: read.p99=1 p99=9 disk2: read.p99=7 p99=1", NULL,
      VERDICT_FAIL, "/dev/disk2 has read.p99 7 ms" },
    { P99, TWO_WELL " disk3: iops=9 max=1", NULL, VERDICT_INCONCLUSIVE,
      "for /dev/disk3; not every run has this metric" },
    { P99, "disk1: iops=9 disk2: iops=9 p99=6", NULL, VERDICT_FAIL, "/dev/disk2 has p99 6" },
    { REQUIRE("*.errors", "Max='0'"), TWO_WELL " disk3: count=0 errors=0", NULL,
      VERDICT_INCONCLUSIVE, "for /dev/disk3; a target completed no I/O" },
    { P99, TWO_WELL " disk3: " WELL " !cache", NULL, VERDICT_INCONCLUSIVE, "2 of 3 disks pass" },
    /* The load on the first was not the one asked for. */
    { REQUIRE("disk1*.p99", "Max='5'"), TWO_WELL " disk3: count=0 idle", NULL, VERDICT_INCONCLUSIVE,
      "completed no I/O" },
    { REQUIRE("disk.p99", "Max='5'"), "other: " WELL, NULL, VERDICT_INCONCLUSIVE, "no target" },
    { REQUIRE("*.iops", "Min='600'"), TWO_WELL " disk3: iops=900 sustained=300", NULL, VERDICT_FAIL,
      "/dev/disk3 has 300 IOPS at the end of the window" },
    { P99, TWO_WELL " disk3: " WELL " backlog=0 shortfall=200 rate", NULL, VERDICT_INCONCLUSIVE,
      "for /dev/disk3; the storage did not keep up" },
    /* 50 wait, and at 1,000 a second the last would do so for 50 ms. */
    { P99, TWO_WELL " disk3: " WELL " backlog=50 shortfall=0", NULL, VERDICT_INCONCLUSIVE,
      "for /dev/disk3; the I/Os still waiting" },
    { LOSS, TWO_WELL " disk3: iops=410", "other: iops=1000", VERDICT_FAIL,
      "2 of 3 disks pass; /dev/disk3 has 41% of the baseline's IOPS." },
    { LOSS, "disk1: iops=100 disk2: iops=900", "disk2: iops=900 disk1: iops=100", VERDICT_PASS,
      "2 of 2" },
    { LOSS, "disk1: iops=900 disk2: iops=100", "disk2: iops=900 disk1: iops=100", VERDICT_FAIL,
      "/dev/disk2 has 11%" },
    { LOSS, TWO_WELL " disk3: " WELL, TWO_WELL, VERDICT_INCONCLUSIVE,
      "no target that corresponds" },
    { LOSS, TWO_WELL, TWO_WELL " disk3: " WELL, VERDICT_INCONCLUSIVE,
      "the baseline also has /dev/disk3 (disk3), which did not run" },
    { LOSS, TWO_WELL, "other: iops=10 !cache", VERDICT_INCONCLUSIVE, "an invalid run" },
    { LOSS, TWO_WELL, NULL, VERDICT_INCONCLUSIVE, "on each disk; there is nothing to compare" },
    { THRICE REQUIRE("iops", "WorseBy='10%'"), TWO_WELL, "other: " WELL, VERDICT_PASS,
      "to judge each target, require '*.iops~10%'" },
    { THRICE, "disk1: iops=9 mean=1 disk2: iops=9 mean=8 p99=20 disk3: iops=9 mean=2", NULL,
      VERDICT_NONE, "The slowest of 3 disks is /dev/disk2: 9 IOPS, p99 20 ms." },
};

TEST_EACH(every_target_is_judged_by_itself, gates)
{
    struct experiment *experiment = measured(gates[_i].elements, gates[_i].run, gates[_i].baseline);

    assert_contains(answer_of(experiment), gates[_i].said);
    ck_assert_int_eq(verdict_of_experiment(experiment), gates[_i].verdict);
}

TEST_CASES(a_target_that_one_run_lacks_cannot_pass, 3)
{
    struct experiment *experiment = experiment_of(THRICE P99);
    struct scheduled_run run;

    while (schedule_next(experiment, &run))
        take(experiment, &run,
             (int)run.label.round == _i + 1 ? TWO_WELL : TWO_WELL " disk3: " WELL);
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_INCONCLUSIVE);
}

TEST(without_a_baseline_a_target_is_held_against_itself_at_the_first_point)
{
    struct experiment *experiment = experiment_of("<Vary Key='BlockSize'>4K 8K</Vary>" LOSS);
    struct scheduled_run run;

    while (schedule_next(experiment, &run))
        take(experiment, &run,
             run.label.point == 1 ? "disk1: iops=100 disk2: iops=900"
                                  : "disk1: iops=600 disk2: iops=450");
    assert_contains(
        answer_of(experiment),
        "With 8 KiB blocks, 1 of 2 disks passes; /dev/disk2 has 50% of the first point's");
    ck_assert_int_eq(verdict_of_experiment(experiment), VERDICT_FAIL);
}

/* The second disk's p99 is a tenth of the depth, in ms. */
TEST(the_worst_target_steers_a_search)
{
    struct experiment *experiment = experiment_of(
        "<Vary Key='RequestCount' From='1' To='40'/>" REQUIRE("disk.p99", "Max='2.35'"));
    struct scheduled_run run;

    while (schedule_next(experiment, &run))
        take(experiment, &run,
             test_format("disk1: iops=9 p99=0.1 disk2: iops=9 p99=%f", (double)run.value / 10));
    assert_contains(answer_of(experiment),
                    "Capacity at queue depth 23: 5,000 IOPS, worst disk.p99 2.3 ms");
}

TEST(a_stopped_run_in_which_one_target_broke_its_limit_is_not_forgotten)
{
    struct experiment *experiment = experiment_of(REQUIRE("*.max", "Max='5'"));
    struct run_summary well = summary_of((struct run_label){ 1, 1, 1 }, TWO_WELL);
    struct run_summary broken = summary_of(well.label, "disk1: max=6 disk2: max=1");

    ck_assert_ptr_null(verdict_broken_by(experiment, &well));
    ck_assert_ptr_nonnull(verdict_broken_by(experiment, &broken));
    summary_free(&well);
    summary_free(&broken);
}

TEST(rows_come_worst_first_and_the_brief_ones_hold_the_failures)
{
    const char *words = "disk0: iops=9";

    for (int i = 1; i < 1000; i++)
        words = test_format("%s disk%d: iops=9 p99=%f", words, i, i % 400 ? i / 1000.0 : i / 10.0);

    struct table table = table_of_targets(measured(P99, words, NULL));
    static const char *const first[] = { "disk800", "disk400", "disk0", "disk999", "disk998" };

    ck_assert_uint_eq(table.row_count, 1000);
    for (size_t i = 0; i < COUNT_OF(first); i++) {
        ck_assert_str_eq(table.rows[i].target->name, first[i]);
        ck_assert(table.rows[i].brief);
    }
    ck_assert_uint_eq(table.brief_count, 16);
    table_free(&table);
}

static const char *const path_labels[][2] = {
    { "/mnt/ext4/t.dat /mnt/xfs/t.dat", "ext4 xfs" },
    { "/dev/sda /dev/sdb", "sda sdb" },
    { "/mnt/ab/t.dat /mnt/abc/t.dat /mnt/cab/t.dat", "ab abc cab" },
    { "/mnt/t.dat /mnt/xfs/t.dat", "t.dat xfs/t.dat" },
    { "/a/x/t /b/x/u", "a/x/t b/x/u" },
    { "/a/t a/t", "/a a" },
    { "a/a a/a/a", "a a/a" },
    { "t.dat xt.dat", "t.dat xt.dat" },
};

TEST_EACH(paths_are_labelled_by_the_components_that_differ, path_labels)
{
    struct experiment *experiment =
        experiment_of(test_format("<Vary Key='disk1.Path'>%s</Vary>", path_labels[_i][0]));
    const char *labels = "";

    for (size_t i = 0; i < experiment->point_count; i++)
        labels =
            test_format("%s%s%s", labels, i ? " " : "",
                        (char *)test_keep(phrase_value(experiment, &experiment->points[i], 0)));
    ck_assert_str_eq(labels, path_labels[_i][1]);
}
