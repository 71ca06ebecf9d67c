/* Results of file scenarios: stored, judged again, compared and resumed. */
#include "e2e/network.h"
#include "support/shell.h"
#include "support/xpath.h"

#define START "diskspd -X p.xml d -W0 --set MeasureLatency=true -Rxml "
/* However slow the disk, this gets through 60 lookups. */
#define RUN START "--set Passes=3 "
#define SETS "<FileSets><FileSet Name='box' Count='40' Existing='50' Size='4K'/></FileSets>"
#define LOOK "<Scenario Name='look'><Stat Set='box'/></Scenario>"
#define CYCLE "<Scenario Name='cycle'><Create Set='box'/><Write/><Close/><Delete/></Scenario>"

static void write_profile(const char *scenarios)
{
    shell_ok("mkdir -p d");
    write_text("p.xml", test_format("<Profile><TimeSpans><TimeSpan><Targets><Target Name='mail'>"
                                    "<Path>*1</Path>" SETS "<Scenarios>%s</Scenarios></Target>"
                                    "</Targets></TimeSpan></TimeSpans></Profile>",
                                    scenarios));
}

static const char *answer_of(struct ran ran)
{
    return xpath_text(ran.out, "//Answer");
}

TEST(a_stored_result_is_judged_by_new_limits)
{
    write_profile(LOOK CYCLE);

    struct ran fresh = shell_ok(RUN "--repeat 2 --require 'mail.cycle.max<100s' --out r.xml");
    struct ran again = shell_expect(4, "diskspd --report r.xml -Rxml --require 'stat.count>60'");

    assert_valid(fresh.out, "schema/results.xsd");
    assert_valid(again.out, "schema/results.xsd");
    assert_contains(answer_of(again), "Failed: stat.count");
    ck_assert_double_eq(xpath_number(again.out, "//Point/Metric[@Name='cycle.mean']/@Value"),
                        xpath_number(fresh.out, "//Point/Metric[@Name='cycle.mean']/@Value"));
    shell_ok("diskspd --report r.xml --require 'look.count>59' --require 'delete.errors<1'");
}

TEST(a_resumed_batch_keeps_its_first_run)
{
    static const char run_end[] = "\n  </TimeSpan>\n";

    write_profile(LOOK CYCLE);

    const char *xml = shell_ok(RUN "--repeat 3 --out r.xml").out;

    write_bytes("r.xml", xml, (size_t)(strstr(xml, run_end) - xml) + strlen(run_end));

    struct ran resumed = shell_ok(RUN "--repeat 3 --out r.xml --resume");

    assert_contains(resumed.err, "at run 2");
    assert_valid(resumed.out, "schema/results.xsd");
    ck_assert_double_eq(xpath_metric(resumed.out, "look.count"), xpath_metric(xml, "look.count"));
    assert_near(xpath_number(resumed.out, "//Point/Metric[@Name='look.ops']/@Value"),
                xpath_number(resumed.out, "sum(//Summary/Metric[@Name='look.ops']/@Value) div 3"),
                0.02);
}

/* Lookups alone are quicker than the mix, and that says nothing about the storage. */
static const struct {
    const char *scenarios;
    int status;
} against_the_mix[] = {
    { LOOK CYCLE, 0 },
    { LOOK, 5 },
    { "<Scenario Name='look' Weight='9'><Stat Set='box'/></Scenario>" CYCLE, 5 },
    { LOOK "<Scenario Name='cycle'><Create Set='box'/><Close/><Delete/></Scenario>", 5 },
};

TEST_EACH(only_a_baseline_of_the_same_work_can_be_passed, against_the_mix)
{
    write_profile(LOOK CYCLE);
    shell_ok(RUN "--repeat 3 --out base.xml");
    write_profile(against_the_mix[_i].scenarios);

    struct ran ran = shell_expect(against_the_mix[_i].status, RUN "--repeat 3 --baseline base.xml "
                                                                  "--require 'ops~100%%'");

    assert_valid(ran.out, "schema/results.xsd");
    ck_assert((strstr(ran.err, "ran other scenarios") != NULL) == (_i > 0));
}

TEST(deleting_more_files_than_there_are_passes_nothing)
{
    write_profile("<Scenario Name='expunge'><Delete Set='box'/></Scenario>");

    struct ran ran = shell_expect(5, START "-d0.2 --set box.Count=2 --set ThreadsPerFile=2 "
                                           "--require 'max<100s' --out r.xml");

    ck_assert_double_le(xpath_metric(ran.out, "count"), 1);
    ck_assert_str_eq(xpath_text(ran.out, "//Summary/Check[@Id='fileset']/@Status"), "invalid");
    ck_assert_str_eq(xpath_text(ran.out, "//Load/@StarvedSet"), "box");
    shell_expect(5, "diskspd --report r.xml --require 'delete.errors<1'");
}

static const char *const never_happened[] = { "rename.p99<100s",     "rename.errors<1",
                                              "mail.flush.max<100s", "read.mean<100s",
                                              "cycle.max<100s",      "cycle.errors<1",
                                              "cycl.max<100s" };

TEST_EACH(a_limit_on_what_never_happened_does_not_pass, never_happened)
{
    write_profile(LOOK "<Scenario Name='cycle' Weight='0'><Delete Set='box'/></Scenario>");
    shell_ok(RUN "--out r.xml");

    int fresh = shell(RUN "--require '%s'", never_happened[_i]).status;
    int stored = shell("diskspd --report r.xml --require '%s'", never_happened[_i]).status;

    /* Refused as a mistake, or inconclusive. */
    ck_assert_msg(fresh == 3 || fresh == 5, "status %d", fresh);
    ck_assert_msg(stored == 3 || stored == 5, "status %d", stored);
}

TEST(the_ranks_results_add_up)
{
    network_isolate_for_mpi();
    write_profile(LOOK);

    const char *xml = shell_ok("mpirun -n 2 diskspd-mpi -X p.xml d -W0 --set Passes=3 -Rxml "
                               "--out r.txt --out r.csv --out r.html --out r.summary")
                          .out;

    assert_valid(xml, "schema/results.xsd");
    ck_assert_double_eq(xpath_metric(xml, "look.count"), 60);
    ck_assert_double_eq(xpath_number(xml, "//Rank[2]/Metric[@Name='count']/@Value"), 30);
    assert_contains(read_text("r.txt"), "20 files of 80.0 KiB in all");
    assert_contains(read_text("r.summary"), "Ops/s");
}
