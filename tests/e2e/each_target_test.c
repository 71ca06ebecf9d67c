/* Groups of targets on model disks: each is judged by itself, and the worst is named. The expected
 * values follow from the disks' service times. */
#include "e2e/trial.h"

#define RANDOM_READS "diskspd -Su -b4K -r -o1 -W0 -d0.5"
#define ANSWER(xml) xpath_text((xml), "/Results/Experiment[1]/Answer")

/* Disks PREFIX1/disk and so on, of which number `slow` takes `slow_us`. Gives their paths. */
static const char *start_disks(const char *prefix, int count, unsigned service_us, int slow,
                               unsigned slow_us)
{
    const char *paths = "";

    hurry();
    for (int i = 1; i <= count; i++) {
        model_start(test_format("%s%d", prefix, i),
                    (struct model){ .service_us = i == slow ? slow_us : service_us });
        paths = test_format("%s %s%d/disk", paths, prefix, i);
    }
    return paths;
}

/* One disk does 100 a second, and each of the four 50. */
TEST(four_disks_at_half_speed_pass_in_sum_and_fail_singly)
{
    shell_ok(RANDOM_READS " --repeat 4 --out one.xml %s", start_disks("a", 1, 10000, 0, 0));

    const char *xml = shell_ok(RANDOM_READS " --repeat 4 --baseline one.xml --require 'iops~10%%' "
                                            "--out four.xml -Rxml %s",
                               start_disks("b", 4, 20000, 0, 0))
                          .out;

    assert_contains(ANSWER(xml), "the total of 4 targets against the baseline's 1");
    assert_contains(ANSWER(xml), "require '*.iops~10%'");
    xml = shell_expect(4,
                       "diskspd --report four.xml --baseline one.xml --require '*.iops~10%%' -Rxml")
              .out;
    assert_valid(xml, "schema/results.xsd");
    assert_contains(ANSWER(xml), "0 of 4 targets pass");
    ck_assert_int_eq(xpath_count(xml, "//Point/Target[@Verdict='fail']"), 4);
    for (int i = 1; i <= 4; i++)
        assert_near(xpath_number(xml, "//Point/Target[%d]/Change[@Name='iops']/@Percent", i), -50,
                    10);
}

/* The slow disk does 1 in 101 of the I/Os, so the p95 of them all cannot show it. */
TEST(a_slow_target_cannot_hide_in_the_percentile_of_all)
{
    const char *xml = shell_expect(4,
                                   "diskspd -Su -b4K -r -o1 -W0 -d1.5 --require 'p95<50ms' "
                                   "--require '*.p50<50ms' --out r.xml -Rxml %s",
                                   start_disks("m", 3, 2000, 2, 100000))
                          .out;

    ck_assert_str_eq(xpath_text(xml, "//Requirement[1]/@Verdict"), "pass");
    assert_contains(ANSWER(xml), "2 of 3 targets pass; m2/disk has p50 10");
    assert_between(xpath_number(xml, "//Point/Metric[@Name='*.p50']/@Value"), 100, 110);
    ck_assert_str_eq(xpath_text(xml, "//TargetTable/Row[1]/@Target"), "target2");
}

static const struct {
    const char *flags;
    unsigned slow_us;
    const char *said;
} groups[] = {
    { "", 10000, NULL },
    { "--set Rate=50 --set Rate.Arrival=poisson", 10000, NULL },
    { "", 40000, "m3/disk did" },
    { "--set Rate=50", 40000, "m3/disk had a mean latency of 4" },
};

TEST_EACH(a_straggler_is_found_by_its_rate_or_its_latency, groups)
{
    const char *xml = shell_ok("diskspd -Su -b4K -r -o8 -W0.2 -d1.5 -Rxml %s %s", groups[_i].flags,
                               start_disks("m", 4, 10000, 3, groups[_i].slow_us))
                          .out;

    ck_assert_int_eq(xpath_count(xml, "//Check[@Id='straggler'][@Status='ok']"),
                     groups[_i].said ? 3 : 4);
    if (groups[_i].said)
        assert_contains(
            xpath_text(xml, "//Check[@Id='straggler'][@Status='suspect'][@For='target3']"),
            groups[_i].said);
}

/* Its one target does 2,000 IOPS. The second file has moved the writing thread, which did nothing,
 * to a target of its own. */
TEST(a_result_of_windows_is_judged_target_by_target)
{
    shell_ok("cp $SOURCE_ROOT/tests/fixtures/windows-result.xml one.xml");
    shell_ok("diskspd --report one.xml --require '*.iops>1900'");
    shell_expect(4, "diskspd --report one.xml --require '*.iops>2100'");
    shell_ok("sed -e '213s/a.dat/b.dat/' -e 's|</Targets>|<Target><Path>D:\\\\load\\\\b.dat</Path>"
             "</Target>&|' one.xml > two.xml");
    shell_ok("diskspd --report two.xml --require 'iops>1900'");
    assert_contains(
        ANSWER(shell_expect(4, "diskspd --report two.xml --require '*.iops>1' -Rxml").out),
        "1 of 2 targets passes; D:\\load\\b.dat has 0 IOPS");
    shell_expect(5, "diskspd --report two.xml --require '*.mean<10s'");
}

/* Its target `data` did 580 and 410 IOPS at one point, and 830 and 890 at the other. */
TEST(a_result_of_release_1_0_is_judged_target_by_target)
{
    const char *xml = shell("diskspd --report $SOURCE_ROOT/tests/fixtures/format-1/result.xml "
                            "--require 'd*.iops<5000' -Rxml")
                          .out;

    assert_near(xpath_number(xml, "//Point[@Id=1]/Metric[@Name='d*.iops']/@Value"), 495, 0);
    assert_near(xpath_number(xml, "//Point[@Id=2]/Metric[@Name='d*.iops']/@Value"), 860, 0);
}

TEST(points_that_vary_the_path_are_labelled_by_what_differs)
{
    const char *xml = shell_ok("mkdir ext4 xfs && diskspd -c1M -W0 -d0.02 -Rxml "
                               "--vary Path=$PWD/ext4/t.dat,$PWD/xfs/t.dat")
                          .out;

    ck_assert_str_eq(xpath_text(xml, "//Point[1]/@XLabel"), "ext4");
    ck_assert_str_eq(xpath_text(xml, "//Point[2]/@XLabel"), "xfs");
    assert_contains(xpath_text(xml, "//Point[2]/Setting/@Value"), "/xfs/t.dat");
}
