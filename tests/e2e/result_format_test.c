/* Real results against the schema, and against what programs written for DiskSpd rely on. */
#include <signal.h>

#include "store/stored.h"
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define SHORT "diskspd -Rxml -W0 -d0.2 -b4K "

/* The names that such programs search the whole document for, outside their own places. */
static const char misplaced[] =
    "//TimeSpan[not(parent::Results or parent::TimeSpans)]"
    " | //Target[not(parent::Thread or parent::Targets)] | //Version[not(parent::Tool)]"
    " | //Bucket[not(parent::Latency or parent::Iops)]"
    " | //*[self::ReadBytes or self::WriteBytes or self::ReadCount or self::WriteCount]"
    "[not(parent::Target)] | /Results/@* | /Results/TimeSpan/@*";

static void assert_sound(const char *xml)
{
    assert_valid(xml, "schema/results.xsd");
    ck_assert_int_eq(strncmp(xml, "<Results>\n  <System>\n", 21), 0);
    ck_assert_str_eq(xml + strlen(xml) - 11, "\n</Results>");
    ck_assert_int_eq(xpath_count(xml, "%s", misplaced), 0);
    ck_assert_int_eq(xpath_count(xml, "/Results/TimeSpan/*[last()][not(self::Summary)]"), 0);
    ck_assert_int_eq(xpath_count(xml, "//Thread/Target/*[not(self::Path or self::Iops or "
                                      "self::Distribution)][number(.) != number(.)]"),
                     0);
}

static const char *const command_lines[] = {
    "-c1M a.dat",
    "-c5M -L -D50 -vs -t2 -o4 -w30 -r -rdabs70/1M:0/2M:20/3M -ePROCESS -eDISK_IO a.dat 'a&<b.dat'",
    "-c1M -F2 -O4 -L -w50 a.dat b.dat a.dat",
    "-c1M -Sm -w100 -Nv -D a.dat",
    "-c1M -L -w50 -r --set Rate=2000 --set FlushEvery=8 --set TrimRatio=10 a.dat",
    "-c1M -w50 -r -o4 --set Verify=true --set Users=8 --set ThinkTime=1 a.dat",
    "-c1M -d1 -L -w100 -Sh -t2 -i4 -j20 a.dat",
    "-c1M -d0.05 --vary RequestCount=1,2 --repeat 2 a.dat",
};

TEST_EACH(a_result_is_sound, command_lines)
{
    assert_sound(shell_ok(SHORT "%s", command_lines[_i]).out);
}

/* The machine's counters, from which the metrics of the CPUs come, are not read back. */
static bool compare_metrics(void *runs, struct stored_run *run, struct error *err)
{
    struct metrics again = { 0 };
    size_t next = 0;

    (void)err;
    metrics_from_outcome(&again, &run->outcome);
    for (size_t i = 0; i < run->summary.metrics.count; i++) {
        const struct metric *stored = &run->summary.metrics.items[i];

        if (strncmp(stored->name, "cpu", 3) == 0)
            continue;
        ck_assert_uint_lt(next, again.count);
        ck_assert_str_eq(again.items[next].name, stored->name);
        ck_assert_msg(again.items[next].value == stored->value, "%s is %f, and was %f",
                      stored->name, again.items[next].value, stored->value);
        next++;
    }
    ck_assert(next > 0 && next == again.count);
    metrics_free(&again);
    ++*(int *)runs;
    return true;
}

TEST_EACH(the_stored_outcome_gives_the_stored_metrics, command_lines)
{
    int runs = 0;
    const struct stored_options options = { .take_run = compare_metrics, .context = &runs };
    struct stored_result result;
    struct error err;

    shell_ok(SHORT "%s > r.xml", command_lines[_i]);
    ck_assert_msg(stored_read_file("r.xml", &options, &result, &err), "%s", err.text);
    ck_assert_int_gt(runs, 0);
    stored_free(&result);
}

TEST(a_damaged_histogram_is_refused)
{
    shell_ok(SHORT "-c1M -L a.dat | sed '/<Service /s/Bins=\"[^ ]* /&1 /' > r.xml");
    assert_contains(shell_expect(3, "diskspd --report r.xml --require 'iops>1'").err,
                    "the operation \"read\" of target1 is damaged: the histogram of <Service>");
}

TEST(a_target_that_only_trims_has_a_series_of_them)
{
    const char *xml = shell_ok(SHORT "-c1M -r --set TrimRatio=100 a.dat").out;

    assert_sound(xml);
    ck_assert_str_eq(xpath_text(xml, "//Series[1]/@Op"), "total");
    ck_assert_int_eq(xpath_count(xml, "//Series[@Op='trim'][translate(@Iops, '0 ', '')]"), 1);
}

TEST(latency_buckets_keep_their_places_and_spellings)
{
    static const char *const tail[] = { "99.9",     "99.99",     "99.999",     "99.9999",
                                        "99.99999", "99.999999", "99.9999999", "100" };
    const char *xml = shell_ok(SHORT "-c1M -L a.dat").out;

    for (int i = 0; i < 108; i++)
        ck_assert_str_eq(xpath_text(xml, "/Results/TimeSpan/Latency/Bucket[%d]/Percentile", i + 1),
                         i < 100 ? test_format("%d", i) : tail[i - 100]);
    ck_assert_int_eq(
        xpath_count(xml, "//Latency/Bucket[TotalMilliseconds < preceding-sibling::Bucket[1]/"
                         "TotalMilliseconds]"),
        0);
}

TEST(the_summary_agrees_with_the_threads)
{
    const char *xml = shell_ok(SHORT "-c1M -L -D100 -t2 -o2 -w30 a.dat b.dat").out;
    double ios = xpath_number(xml, "sum(//Thread/Target/IOCount)");

    ck_assert_double_eq(xpath_metric(xml, "ios"), ios);
    ck_assert_double_eq(xpath_number(xml, "//Summary/Sum[@Op='total']/@Ios"), ios);
    ck_assert_double_eq(xpath_metric(xml, "target2.write.bytes"),
                        xpath_number(xml, "sum(//Thread/Target[Path='b.dat']/WriteBytes)"));
    assert_near(xpath_metric(xml, "iops") * xpath_number(xml, "//Summary/@Seconds"), ios,
                ios * 1e-5);

    double mean = xpath_metric(xml, "mean");
    double completed_mean = xpath_number(xml, "//AverageTotalMilliseconds");

    /* Requests that the end cut off count if they raise the mean by over 1%, as under load. */
    if (xpath_metric(xml, "outstanding") == 0 || mean <= 1.01 * (completed_mean - 0.00051))
        assert_near(mean, completed_mean, 0.00051);
    ck_assert_int_eq(xpath_count(xml, "//Summary/Chart"), 2);
}

static const char *span_xml(const char *seconds, const char *path, const char *more)
{
    return test_format("<TimeSpan><Warmup>0</Warmup><Duration>%s</Duration><Targets><Target><Path>"
                       "%s</Path>%s<BlockSize>4K</BlockSize></Target></Targets></TimeSpan>",
                       seconds, path, more);
}

static void write_three_spans(const char *second_path, const char *second_seconds)
{
    write_text("p.xml", test_format("<Profile><TimeSpans>%s%s%s</TimeSpans></Profile>",
                                    span_xml("0.1", "a.dat", "<FileSize>1M</FileSize>"),
                                    span_xml(second_seconds, second_path, ""),
                                    span_xml("0.1", "a.dat", "")));
}

TEST(several_time_spans_are_totalled)
{
    write_three_spans("a.dat", "0.1");

    const char *xml = shell_ok("diskspd -X p.xml -Rxml").out;
    assert_sound(xml);
    ck_assert_double_eq(xpath_number(xml, "/Results/TimeSpan[3]/Summary/@Span"), 3);
    ck_assert_double_eq(xpath_number(xml, "/Results/Totals/Sum[@Op='read']/@Bytes"),
                        xpath_number(xml, "sum(//Thread/Target/ReadBytes)"));
    assert_near(xpath_number(xml, "/Results/Totals/@Seconds"),
                xpath_number(xml, "sum(//Summary/@Seconds)"), 0.0051);
}

TEST(a_failed_run_gives_its_cause_and_status_1)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 1000, .faults = { { MODEL_ERROR, .nth = 50 } } });

    write_three_spans(disk.path, "30");

    const char *xml = shell_expect(1, "diskspd -X p.xml -Rxml").out;
    assert_sound(xml);
    ck_assert_str_eq(xpath_text(xml, "/Results/TimeSpan[1]/Summary/@End"), "complete");
    assert_contains(xpath_text(xml, "/Results/TimeSpan[2]/Summary[@End='failed']/Failure"),
                    "Input/output error");
    assert_contains(xpath_text(xml, "/Results/TimeSpan[3]/Error"), "interrupted");
}

TEST(an_interrupted_run_reports_the_time_it_measured)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    write_three_spans(disk.path, "30");

    struct job job = job_start("exec diskspd -X p.xml -Rxml");
    wait_until(model_request_count(&disk) > 200);
    kill(job.pid, SIGINT);

    const char *xml = expect_status(job_wait(job), 128 + SIGINT).out;
    assert_sound(xml);
    assert_between(xpath_number(xml, "/Results/TimeSpan[2]/Summary[@End='interrupted']/@Seconds"),
                   0.01, 29);
    ck_assert_int_eq(xpath_count(xml, "/Results/TimeSpan[3]/Error"), 1);
}

TEST(a_run_takes_little_room)
{
    const char *xml = shell_ok(SHORT "-c1M -L -D a.dat").out;

    assert_between(strlen(strstr(xml, "<Summary")), 1000, 16 * KIB);
}
