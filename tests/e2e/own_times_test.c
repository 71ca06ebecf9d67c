/* Targets with times of their own, judged by what the model disks saw. */
#include "e2e/trial.h"

#define PASS "<MaxFileSize>40K</MaxFileSize><Passes>1</Passes>"
#define LONG_PASS "<Passes>100</Passes>"

static struct model_disk disks[2];

static const char *span_of(const char *settings, const char *first, const char *second)
{
    return test_format("<TimeSpan>%s<Targets><Target Name='a'><Path>a/disk</Path>%s</Target>"
                       "<Target Name='b'><Path>b/disk</Path>%s</Target></Targets></TimeSpan>",
                       settings, first, second);
}

static struct ran run(int status, const char *spans, const char *flags)
{
    write_text("p.xml", test_format("<Profile><TimeSpans>%s</TimeSpans></Profile>", spans));
    return shell_expect(status,
                        "diskspd -X p.xml --set DisableOSCache=true --set BlockSize=4K "
                        "--set RequestCount=1 %s",
                        flags);
}

static void start_disks(void)
{
    hurry();
    disks[0] = model_start("a", (struct model){ .service_us = 1000 });
    disks[1] = model_start("b", (struct model){ .service_us = 1000 });
}

static double arrival_s(size_t disk, bool last)
{
    struct model_log log = model_log(&disks[disk]);

    ck_assert_uint_gt(log.count, 0);
    return (double)log.requests[last ? log.count - 1 : 0].arrival_ns / 1e9;
}

static const char *check_of(const char *xml, const char *id, const char *target)
{
    return xpath_text(xml, "//Check[@Id='%s'][@For='%s']/@Status", id, target);
}

TEST(each_target_is_measured_over_its_own_window)
{
    start_disks();

    const char *xml =
        run(0,
            span_of("", "<RunTime>0.4</RunTime>",
                    "<StartDelay>0.6</StartDelay><RampTime>0.2</RampTime><RunTime>0.4</RunTime>"),
            "-Rxml")
            .out;
    double counted = xpath_number(xml, "//Thread[2]/Target/IOCount");

    assert_valid(xml, "schema/results.xsd");
    assert_near(xpath_number(xml, "//Summary/@Seconds"), 1.2, 1e-6);
    assert_near(xpath_number(xml, "//Load[@Name='b']/@StartSeconds"), 0.8, 1e-6);
    assert_near(xpath_metric(xml, "b.iops"), counted / 0.4, 0.1);
    assert_near(xpath_number(xml, "substring-before(//Row[@For='b']/@Iops, ' ')"), counted / 0.4,
                0.1);
    ck_assert_double_lt(counted, (double)model_request_count(&disks[1]));
    ck_assert_double_gt(arrival_s(1, false), arrival_s(0, true));
    ck_assert_double_lt(arrival_s(1, true) - arrival_s(1, false), 0.7);
}

TEST(finished_passes_wait_for_a_run_time_but_not_for_a_target_without_one)
{
    start_disks();

    const char *xml = run(0, span_of("", PASS, "<RunTime>0.5</RunTime>"), "-Rxml").out;

    assert_near(xpath_number(xml, "//Summary/@Seconds"), 0.5, 0.001);
    ck_assert_uint_eq(model_request_count(&disks[0]), 10);
    xml = run(0, span_of("", PASS, ""), "-Rxml -d30").out;
    ck_assert_double_lt(xpath_number(xml, "//Summary/@Seconds"), 10);
}

TEST(the_first_target_to_end_can_end_the_rest)
{
    start_disks();

    const char *xml = run(0, span_of("<EndWith>first</EndWith>", PASS, LONG_PASS), "-Rxml").out;

    ck_assert_double_lt(xpath_number(xml, "//Summary/@Seconds"), 10);
    ck_assert_str_eq(check_of(xml, "passes", "b"), "ok");
    xml =
        run(0,
            span_of("<EndWith>first</EndWith>", "<RunTime>30</RunTime>", "<RunTime>0.2</RunTime>"),
            "-Rxml")
            .out;
    assert_near(xpath_number(xml, "//Summary/@Seconds"), 0.2, 1e-6);
}

TEST(passes_may_be_cut_short_only_where_the_profile_says_so)
{
    start_disks();

    const char *xml = run(0,
                          span_of("<Duration>0.3</Duration>", LONG_PASS "<RunTime>0.2</RunTime>",
                                  LONG_PASS "<RunTime>9</RunTime>"),
                          "-Rxml")
                          .out;

    ck_assert_str_eq(check_of(xml, "passes", "a"), "ok");
    ck_assert_str_eq(check_of(xml, "passes", "b"), "invalid");
    xml = run(0, span_of("", LONG_PASS, LONG_PASS), "-Rxml -d0.2 --set PartialPasses=true").out;
    ck_assert_str_eq(check_of(xml, "passes", "b"), "ok");
    ck_assert_int_eq(xpath_count(xml, "//Metric[@Name='seconds'][@Value > 0]"), 0);
}

TEST(a_target_that_ends_within_its_ramp_fails_the_run)
{
    start_disks();
    assert_contains(
        run(1, span_of("", "<RunTime>0.2</RunTime>", PASS "<RampTime>30</RampTime>"), "").err,
        "b ended within its RampTime");
}

TEST(a_delay_from_the_batch_is_shortened_by_earlier_time_spans)
{
    const char *late = "<StartDelay Since='batch'>100</StartDelay>";
    const char *times = "<Warmup>0</Warmup><Duration>40</Duration>";

    start_disks();
    assert_contains(
        run(0, test_format("%s%s", span_of(times, "", ""), span_of(times, late, late)), "--dry-run")
            .out,
        "Time: 2.33 min");
    late = "<StartDelay Since='batch'>1</StartDelay>";

    const char *xml = run(0, test_format("%s%s", span_of("", PASS, PASS), span_of("", PASS, late)),
                          "-Rxml --set span2.a.StartDelay=0.2 "
                          "--set span2.b.RunTime=0.1")
                          .out;

    /* Of b's second, a's own delay and the first time span have used some. */
    assert_between(xpath_number(xml, "sum(//TimeSpan[2]//Load[@Name='b']/@StartSeconds)"), 0, 0.79);
    ck_assert_double_gt(arrival_s(1, true) - arrival_s(1, false), 0.5);
}

static const struct {
    const char *flags, *rule;
} conflicts[] = {
    { "--set Throttle.ReadIops=5 -g100i", "[X8]" },
    { "--set Throttle.ReadIops=5 --set Throttle.ReadBytes=1M", "[X8]" },
    { "--set Throttle.ReadIops=5 --set TrimRatio=10", "[X8]" },
    { "--set Throttle.Gaps=poisson", "[X8]" },
    { "--set Pause=1ms --set Pause.Spin=2ms", "[X8]" },
    { "--set RunTime=1 -F2 -O4", "[X40]" },
    { "--set RampTime=1 --set SteadyState=1", "[X40]" },
};

TEST_EACH(settings_that_cannot_work_together_are_refused, conflicts)
{
    assert_contains(shell_expect(3, "diskspd -Rpxml %s t.dat", conflicts[_i].flags).err,
                    conflicts[_i].rule);
}
