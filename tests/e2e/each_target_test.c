/* Groups of targets on model disks: each is judged by itself, and the worst is named. The expected
 * values follow from the disks' service times. */
#include <fcntl.h>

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

    ck_assert_str_eq(xpath_text(xml, "//Point[1]/@XTitle"), "ext4");
    ck_assert_str_eq(xpath_text(xml, "//Point[2]/@XTitle"), "xfs");
    assert_contains(xpath_text(xml, "//Point[2]/Setting/@Value"), "/xfs/t.dat");
}

/* Fifteen disks serve each request in 20 ms, like the baseline's, and one in 50 ms. */
TEST(one_slow_disk_among_sixteen_fails_the_group_and_is_named)
{
    const char *command = "diskspd -X disk-group --only random -W0.1 -d0.6 --set RequestCount=2";

    shell_expect(5, "%s --out one.xml %s", command, start_disks("good", 1, 20000, 0, 0));

    const char *xml = shell_expect(4, "%s --baseline one.xml -Rxml %s", command,
                                   start_disks("m", 16, 20000, 11, 50000))
                          .out;

    assert_valid(xml, "schema/results.xsd");
    assert_contains(ANSWER(xml), "15 of 16 disks pass; m11/disk has ");
    ck_assert_int_eq(xpath_count(xml, "//TargetTable/Row"), 16);
    ck_assert_str_eq(xpath_text(xml, "//Point/Target[1]/@Name"), "disk11");
    assert_near(xpath_number(xml, "//Point/Target[1]/Change[@Name='iops']/@Percent"), -60, 5);
    ck_assert_int_eq(xpath_count(xml, "//Point/Target[contains(@Checks, 'straggler')]"), 1);
    assert_contains(xpath_text(xml, "//Point/Target[1]/@Checks"), "straggler");
}

TEST(a_group_of_disks_is_only_read)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    shell_expect(5, "diskspd -X disk-group -W0 -d0.05 --repeat 2 %s", disk.path);

    struct model_log log = model_log(&disk);

    ck_assert_uint_gt(log.count, 0);
    for (size_t i = 0; i < log.count; i++)
        ck_assert(log.requests[i].op == MODEL_READ &&
                  (log.requests[i].open_flags & O_ACCMODE) == O_RDONLY);
}

#define GUESTS "diskspd -Su -b4K -r -o1 -W0.1 -d0.8 --vary Count=1..20 --repeat 3 --out r.xml -Rxml"

/* One channel of 10 ms serves N guests in turn: each waits N times 10 ms, and gets 100/N IOPS. */
static const char *const limits_for_four[] = { "*.mean<47ms", "*.iops>21.3" };

TEST_EACH(the_most_guests_agree_with_arithmetic_also_when_resumed_or_reported, limits_for_four)
{
    hurry();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000, .channels = 1 });
    const char *command = test_format(GUESTS " --require '%s' %s", limits_for_four[_i], disk.path);
    const char *xml = shell_ok("%s", command).out;
    const char *conclusions = xpath_text(xml, "/Results/Experiment");

    ck_assert_int_eq((int)xpath_number(xml, "//Point[@Mark='capacity']/@X"), 4);
    ck_assert_int_eq(xpath_count(xml, "//TargetTable/Row[@Verdict='pass']"), 4);
    ck_assert_int_eq(xpath_count(xml, "//Point[count(Target) != @X]"), 0);

    /* Without their conclusions, both must work them out again from the runs. */
    write_bytes("r.xml", xml, (size_t)(strstr(xml, "  <Totals") - xml));
    ck_assert_str_eq(
        xpath_text(shell_ok("diskspd --report r.xml -Rxml").out, "/Results/Experiment"),
        conclusions);
    ck_assert_str_eq(xpath_text(shell_ok("%s --resume", command).out, "/Results/Experiment"),
                     conclusions);
}

/* Two channels of 4 ms carry 500 I/Os a second: three guests of 140, but not four. */
TEST(consolidation_finds_the_guests_that_a_disk_carries)
{
    hurry();

    struct model_disk disk = model_start("m", (struct model){ .service_us = 4000, .channels = 2 });
    const char *xml =
        shell_ok("diskspd -X consolidation -W0.1 -d1 --repeat 3 --vary guest.Count=1..12 "
                 "--set Path=%s --overwrite %s --set FileSize=0 --set RemoveAfter=false "
                 "--set WriteThrough=false --set Rate=140 --set Rate.Arrival=even "
                 "--set Experiment.Require= --require 'guest.p99<100ms' -Rxml",
                 disk.path, disk.path)
            .out;

    assert_contains(ANSWER(xml), "Capacity at 3 guests: ");
    assert_contains(ANSWER(xml), "3 of 3 guests pass");
}

/* No guest can meet the limit, so the search goes down from its first probe: 20, the root of 401.
 */
TEST(the_files_of_guests_that_are_never_tried_are_never_made)
{
    shell_expect(4,
                 "mkdir d && diskspd -X consolidation d -W0 -d0.1 --set FileSize=1M --set Rate=200 "
                 "--set RemoveAfter=false --vary guest.Count=1..400 --require 'guest.max<1ns'");
    ck_assert_str_eq(shell_ok("ls d | wc -l").out, "20\n");
}

TEST(points_that_vary_the_variant_have_its_name)
{
    write_text("p.xml", "<Profile><TimeSpans><TimeSpan><Targets><Target><Path>t.dat</Path></Target>"
                        "</Targets></TimeSpan></TimeSpans><Variants><Variant Name='plain'/>"
                        "<Variant Name='deep'><Set Key='RequestCount'>8</Set></Variant></Variants>"
                        "</Profile>");

    const char *xml = shell_ok("diskspd -X p.xml --set FileSize=1M -W0 -d0.02 -Rxml "
                               "--vary Variant=plain,deep")
                          .out;

    ck_assert_str_eq(xpath_text(xml, "//Point[1]/@Title"), "plain");
    ck_assert_str_eq(xpath_text(xml, "//Point[2]/@Title"), "deep");
}

#define GROUP "diskspd -X disk-group -W0 -d0.4 --repeat 4 --set RequestCount=1 -Rxml "
#define LENIENT "--only random --set Experiment.Require.WorseBy=60%% "

/* m2 is four times slower than the others, so a drive that is paired with it wrongly shows. */
TEST(drives_are_paired_by_path_and_one_that_is_gone_is_missed)
{
    start_disks("m", 3, 5000, 2, 20000);
    shell_expect(5, GROUP LENIENT "m1/disk m2/disk m3/disk --out base.xml");
    assert_contains(
        ANSWER(shell_ok(GROUP LENIENT "m2/disk m3/disk m1/disk --baseline base.xml").out),
        "3 of 3 disks pass");

    const char *xml = shell_expect(5, GROUP LENIENT "m1/disk m3/disk --baseline base.xml").out;

    assert_contains(ANSWER(xml), "the baseline also has m2/disk (disk2), which did not run");
    assert_near(xpath_number(xml, "//Point/Target[@Name='disk2']/Change[@Name='iops']/@Percent"), 0,
                40);
}

TEST(a_drive_that_is_named_twice_is_not_two_drives)
{
    shell_ok("touch a b && ln -s a alias");
    assert_contains(shell_expect(3, GROUP "a b alias").err,
                    "a and alias are the same file or device");
    shell_expect(3, GROUP "new new");
}

TEST(another_time_span_is_no_baseline_for_standing_in_the_same_place)
{
    start_disks("m", 1, 5000, 0, 0);
    shell_expect(5, GROUP "--only sequential m1/disk --out base.xml");
    assert_contains(shell_expect(5, GROUP "--only random m1/disk --baseline base.xml").err,
                    "has no run to compare with time span random");
    assert_lacks(shell_ok(GROUP "--set sequential.span.Name=renamed --only renamed m1/disk "
                                "--baseline base.xml --dry-run")
                     .err,
                 "no run to compare with");
}

TEST(a_lone_target_stands_only_for_those_that_do_the_same)
{
    const char *paths = start_disks("m", 2, 5000, 0, 0);

    shell_ok(RANDOM_READS " --repeat 3 --set Name=log --set Rate=20 m1/disk --out base.xml");

    const char *xml =
        shell_expect(5,
                     RANDOM_READS
                     " --repeat 3 --set target1.Name=data --set target2.Name=log "
                     "--set log.Rate=20 --baseline base.xml --require '*.iops~60%%' -Rxml %s",
                     paths)
            .out;

    ck_assert_str_eq(xpath_text(xml, "//Point/Target[@Name='log']/@Verdict"), "pass");
    ck_assert_str_eq(xpath_text(xml, "//Point/Target[@Name='data']/@Verdict"), "inconclusive");
}
