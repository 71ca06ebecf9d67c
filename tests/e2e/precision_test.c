/* --precision through the binary. Short runs never agree within 0.0001%, and those on a slow model
 * disk do within 99% even on a busy machine. */
#include "e2e/network.h"
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define SMALL "diskspd -c4M -b4K -r -W0 -d0.2 t.dat "
#define NEVER "--precision 0.0001% "
/* Each run reads the same 4 blocks of 100 ms, one at a time. */
#define STEADY "-Su -b512K -o1 --set Passes=1 --precision 99% "

/* Without jitter, three rates can be equal in all the digits that a result keeps. */
static const char *steady_disk(void)
{
    return model_start(
               "m",
               (struct model){ .size_bytes = 2 * MIB, .service_us = 100000, .jitter_us = 8000 })
        .path;
}

static void assert_stopped(const char *xml, const char *why, int runs)
{
    assert_valid(xml, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(xml, "/Results/TimeSpan"), runs);
    ck_assert_str_eq(xpath_text(xml, "/Results/Experiment[last()]/@Stopped"), why);
    ck_assert_str_eq(xpath_text(xml, "/Results/TimeSpan[last()]/Summary/@Stopped"), why);
    ck_assert_int_eq(xpath_count(xml, "//Experiment[@Complete='false']"), 0);
}

TEST(steady_storage_stops_early_and_every_report_says_why)
{
    static const char *const formats[] = { "summary", "text", "markdown", "html", "json", "junit" };

    shell_ok("diskspd %s %s --out r.xml", STEADY, steady_disk());
    assert_stopped(read_text("r.xml"), "precision", 3);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        assert_contains(shell_ok("diskspd --report r.xml -R%s", formats[i]).out,
                        "Stopped after 3 rounds");
    assert_contains(shell_ok("diskspd --report r.xml -Rjson").out, "\"stopped\": \"precision\"");
}

TEST(repeat_is_the_most_rounds)
{
    const char *xml = shell_ok("%s", SMALL NEVER "--repeat 4 --vary RequestCount=1,2 -Rxml").out;

    assert_stopped(xml, "maximum", 8);
    assert_contains(xpath_text(xml, "//Experiment/Note"), "wider than the 0.0001% asked for");
}

#define GATE SMALL NEVER "--require 'errors<1' --out r.xml "

TEST(a_batch_that_stopped_early_is_finished)
{
    shell_ok("%s", GATE);
    assert_stopped(read_text("r.xml"), "decided", 3);
    assert_contains(shell_ok("%s --resume", GATE).err, "nothing is left to run");
    assert_stopped(read_text("r.xml"), "decided", 3);
    assert_lacks(shell_ok("%s --dry-run", GATE).out, "moved aside");

    const char *judged = shell_expect(4, "diskspd --report r.xml --require 'errors>1' -Rxml").out;

    assert_stopped(judged, "decided", 3);
    assert_contains(xpath_text(judged, "//Experiment/Note"), "the limits that applied then");
}

/* Cuts the result after so many runs, as a kill would leave it. */
static void keep_runs(int count)
{
    shell_ok("awk '{ print } /^  <\\/TimeSpan>/ && ++n == %d { exit }' r.xml >cut && mv cut r.xml",
             count);
}

TEST(each_time_span_stops_by_itself_also_when_resumed)
{
    write_text("p.xml",
               "<Profile><Defaults><TimeSpan><Duration>200ms</Duration><Warmup>0</Warmup>"
               "<Experiment><Precision> 0.0001 % </Precision><Repeat>5</Repeat>"
               "<Require Metric='errors' Max='0'/></Experiment></TimeSpan>"
               "<Target><Path>t.dat</Path><FileSize>4M</FileSize></Target></Defaults>"
               "<TimeSpans><TimeSpan><Targets><Target/></Targets></TimeSpan>"
               "<TimeSpan><Experiment><Precision>0.0001%</Precision><Repeat>4</Repeat>"
               "</Experiment><Targets><Target/></Targets></TimeSpan></TimeSpans></Profile>");
    shell_ok("diskspd -X p.xml --out r.xml");
    assert_stopped(read_text("r.xml"), "maximum", 7);
    keep_runs(3);
    assert_contains(shell_ok("diskspd -X p.xml --out r.xml --resume --dry-run").out,
                    "Runs: 3 to 4, after the 3");
    keep_runs(2);
    assert_contains(shell_ok("diskspd --report r.xml -Rsummary").out, "2 of up to 5 runs");
    shell_ok("diskspd -X p.xml --out r.xml --resume");
    assert_stopped(read_text("r.xml"), "maximum", 7);
}

/* The baseline decided when it stopped, and is not at hand when the result is read back. */
TEST(a_gate_that_its_baseline_decided_stays_finished_without_it)
{
    const char *disk = steady_disk();

    shell_ok("diskspd %s %s --out base.xml", STEADY, disk);
    shell_ok("diskspd %s %s --baseline base.xml --require 'iops~95%%' --out r.xml", STEADY NEVER,
             disk);
    assert_stopped(read_text("r.xml"), "decided", 3);
    assert_stopped(shell_expect(5, "diskspd --report r.xml --require 'errors<1' -Rxml").out,
                   "decided", 3);
}

TEST(all_ranks_stop_together)
{
    network_isolate_for_mpi();
    assert_stopped(shell_ok("mpirun -n 2 diskspd-mpi -c4M -b4K -r -W0 -d0.2 't{rank}.dat' -Rxml %s",
                            NEVER "--require 'errors<1'")
                       .out,
                   "decided", 3);
}

TEST(the_number_of_runs_is_shown_as_a_range)
{
    const char *plan = shell_ok("%s", SMALL "-d1 --precision 2% --dry-run").out;

    assert_contains(plan, "Runs: 3 to 20\nTime: 3 s to 20 s");
    skip_unless_installed("script");
    assert_contains(shell_ok("script -qec \"%s -d0.4 >out.txt\" /dev/null", GATE).out,
                    "run 2 of 3 to 20: ");
}

static const struct {
    const char *options;
    int status;
    const char *says;
} inputs[] = {
    { "--precision 2", 0, "<Precision>2%</Precision>" },
    { "--precision ' 2 %'", 0, "<Precision>2%</Precision>" },
    { "--set Experiment.Precision=.5% --brief", 0, "<Precision>0.5%</Precision>" },
    { "--precision 2%", 0, "<Repeat>20</Repeat>" },
    { "--precision 0.02", 0, "if you meant 2%" },
    { "--precision 2% --repeat 3", 0, "Precision can add no round" },
    { "--precision 2% --repeat 2", 3, "Repeat cannot be 2 with Precision" },
    { "--precision 0%", 3, "above 0, up to 99%" },
    { "--precision=-2%", 3, "above 0, up to 99%" },
    { "--precision 100", 3, "above 0, up to 99%" },
    { "--precision high", 3, "above 0, up to 99%" },
    { "--precision 2% --vary RandSeed=$(seq -s, 5001)", 3, "100,020 runs" },
};

TEST_EACH(a_precision_is_read_or_refused, inputs)
{
    assert_contains(
        shell_expect(inputs[_i].status, "diskspd t.dat -Rpxml %s 2>&1", inputs[_i].options).out,
        inputs[_i].says);
}
