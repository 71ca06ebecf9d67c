/* Load, judged by the model disk's log and by arithmetic. */
#include <signal.h>

#include "e2e/trial.h"

#define READS "-Su -r -o4 "

/* 2 channels of 10 ms: 200 IOPS. */
static const struct model slow = { .service_us = 10000, .channels = 2 };

static double run_number(const char *xml, int load, const char *path)
{
    return xpath_number(xml, "//Summary[Setting[@Key='Load']/@Value=%d]/%s", load, path);
}

static const struct {
    const char *flags;
    int due;
} scaled[] = {
    { "--set Rate=3 --set Rate.Per=0.1 --set Load=50", 9 },
    { "--set Rate=100 --set Load=250%", 150 },
    { "--set Rate=4 --set Rate.Per=0.1 --set Rate.Arrival=burst --set Load=50", 12 },
};

TEST_EACH(a_rate_is_scaled_exactly, scaled)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });
    struct trial trial = trial_run(&disk, READS "-d0.6 %s", scaled[_i].flags);

    ck_assert_int_eq((int)xpath_number(trial.xml, "//Summary/Load/@Due"), scaled[_i].due);
    assert_between(trial.log.count, scaled[_i].due * 0.6, scaled[_i].due);
    ck_assert_int_eq(xpath_count(trial.xml, "//@MostOps"), 0);
}

TEST(scenarios_are_scaled_too)
{
    write_text("p.xml", "<Profile><TimeSpans><TimeSpan><Duration>0.5</Duration><Warmup>0</Warmup>"
                        "<Targets><Target><Path>*1</Path><Rate>100</Rate><FileSets>"
                        "<FileSet Name='s' Count='10'/></FileSets><Scenarios><Scenario Name='look'>"
                        "<Stat Set='s'/></Scenario></Scenarios></Target></Targets></TimeSpan>"
                        "</TimeSpans></Profile>");

    const char *xml = shell_ok("mkdir d; diskspd -X p.xml d -Rxml --vary Load=0,40").out;

    ck_assert_double_eq(run_number(xml, 40, "Load/@Due"), 20);
    ck_assert_double_eq(run_number(xml, 0, "Metric[@Name='count']/@Value"), 0);
    xml = shell_ok("diskspd -X p.xml d -Rxml --set Rate= --set Load=1").out;
    assert_near(xpath_number(xml, "//Load/@Due"), xpath_metric(xml, "most_ops") / 200, 1);
}

TEST(levels_are_shares_of_one_measured_maximum)
{
    struct model_disk disk = model_start("m", slow);

    hurry();

    struct trial trial = trial_run(&disk, READS "-d1 --vary Load=100,50,20,0 --out r.md");
    double most = run_number(trial.xml, 50, "Load/@MostOps");

    assert_valid(trial.xml, "schema/results.xsd");
    assert_between(most, 150, 201);
    ck_assert_double_eq(run_number(trial.xml, 20, "Load/@MostOps"), most);
    assert_near(run_number(trial.xml, 50, "Load/@Due"), most * 0.5, 1);
    assert_near(run_number(trial.xml, 20, "Load/@Due"), most * 0.2, 1);
    assert_between(run_number(trial.xml, 100, "Metric[@Name='iops']/@Value"), 150, 201);
    /* Four in flight wait for two channels. At half the load none waits. */
    assert_between(run_number(trial.xml, 100, "Metric[@Name='p50']/@Value"), 19, 30);
    assert_between(run_number(trial.xml, 50, "Metric[@Name='p50']/@Value"), 10, 15);
    assert_near(trial.log.count,
                xpath_number(trial.xml, "sum(//Summary/Metric[@Name='ios']/@Value)") + most, 30);
    assert_contains(read_text("r.md"), "full load measured as");
    assert_lacks(read_text("r.md"), "heavier");
}

TEST(each_target_and_each_other_point_has_its_own_maximum)
{
    struct model_disk a = model_start("a", slow);
    struct model_disk b = model_start("b", (struct model){ .service_us = 40000 });
    const char *command = test_format(
        "diskspd -Su -r -b4K -W0 -d0.4 --vary RequestCount=1,2 --vary Load=50,100 %s %s", a.path,
        b.path);
    const char *plan = shell_ok("%s --dry-run", command).out;
    const char *xml = shell_ok("%s -Rxml --out r.md", command).out;

    assert_contains(plan, "Runs: 4, and 2 more to measure");
    assert_contains(plan, "Time: 2.4 s");
    assert_contains(read_text("r.md"), "IOPS on target2");
    assert_between(xpath_number(xml, "//Summary[Setting/@Value=1]/Load[1]/@MostOps"), 55, 101);
    assert_between(xpath_number(xml, "//Summary[Setting/@Value=2]/Load[1]/@MostOps"), 110, 201);
    assert_between(xpath_number(xml, "//Summary[Setting/@Value=2]/Load[2]/@MostOps"), 25, 51);
}

TEST(a_resumed_batch_keeps_its_maximum)
{
    struct model_disk disk = model_start("m", slow);
    const char *command = test_format("exec diskspd -b4K " READS "-W0 -d0.4 --vary Load=30,60,90 "
                                      "--out r.xml --resume %s",
                                      disk.path);
    struct job job = job_start("%s", command);

    wait_until(shell("grep -q 'End=\"complete\"' r.xml").status == 0);
    kill(job.pid, SIGINT);
    assert_contains(expect_status(job_wait(job), 128 + SIGINT).err, "measuring the most");
    assert_lacks(shell_ok("%s", command).err, "measuring the most");

    const char *xml = read_text("r.xml");

    ck_assert_int_eq(xpath_count(xml, "//Load[@MostOps = (//@MostOps)[1]]"), 3);
}

TEST(a_maximum_with_errors_in_it_is_no_measure)
{
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 1000,
                                         .faults = { { MODEL_ERROR, MODEL_READ, .nth = 5 } } });
    struct trial trial = trial_expect(
        1, &disk, READS "-d0.3 --set Load=50 --set OnError=continue --require 'errors<9'");

    assert_contains(trial.err, "cannot measure the most");
    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/@End"), "failed");
}

static const char *const idlers[] = { "-d0.3", "-d0.3 -F2 -O4", "-d0.3 -w50 --set Verify=true",
                                      "-d0.3 --set Rate=100", "-d0.3 --set Passes=1 -o1" };

TEST_EACH(no_load_is_idle_and_passes_no_limit, idlers)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });
    struct trial trial =
        trial_expect(5, &disk,
                     "-Su -r %s --set Load=0 --require 'max<1s' --out r.json --out "
                     "r.html --out r.txt --out r.csv --live csv:l.csv",
                     idlers[_i]);

    ck_assert_uint_eq(model_only(trial.log, MODEL_READ | MODEL_WRITE).count, 0);
    assert_near(trial_seconds(trial), 0.3, 0.001);
    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/@Trust"), "ok");
    ck_assert_double_eq(xpath_metric(trial.xml, "outage"), 0);
    shell_expect(1, "grep -iwE 'nan|inf|infinity' r.json r.html r.txt r.csv l.csv");
}

static const char *const idle_rounds[] = { "", "--repeat 1", "--repeat 2" };

TEST_EACH(an_idle_run_is_not_advised_to_repeat, idle_rounds)
{
    const char *summary =
        shell_ok("diskspd -c1M -W0 -d0.1 --set Load=0 %s -Rsummary t.dat", idle_rounds[_i]).out;

    assert_contains(summary, "Advice: The Load is 0");
    assert_lacks(summary, "--repeat");
    assert_lacks(summary, "more rounds");
}

TEST(a_search_finds_the_headroom)
{
    struct model_disk disk = model_start("m", slow);
    struct trial trial = trial_run(&disk, READS "-d0.4 --set Rate=100 --vary Load=100..400 "
                                                "--require 'mean<100ms' --out r.md");

    assert_between(xpath_number(trial.xml, "(//Summary)[last()]/Setting/@Value"), 100, 215);
    assert_contains(read_text("r.md"), "% load");
}

static const char *const overloads[] = { "-d0.4", "--set TotalIos=80" };

TEST_EACH(a_load_that_is_not_delivered_never_passes, overloads)
{
    struct model_disk disk = model_start("m", slow);
    struct trial trial =
        trial_expect(5, &disk, READS "%s --set Rate=100 --set Load=500 --require 'service.max<5s'",
                     overloads[_i]);

    ck_assert_str_eq(xpath_text(trial.xml, "//Summary/Check[@Id='rate']/@Status"), "suspect");
}

TEST(the_result_tells_how_its_file_came_to_be)
{
    const char *xml = shell_ok("diskspd -c1M -W0 -d0.05 --set Load=1 -Rxml t.dat").out;

    ck_assert_str_eq(xpath_text(xml, "//Summary/File/@Preparation"), "created");
}

TEST(what_it_cannot_scale_is_said)
{
    assert_contains(shell_expect(3, "diskspd --dry-run -c1M --vary Load=10..2000 t").err,
                    "go up to 100");
    assert_contains(shell_expect(3, "diskspd --dry-run -c1M -g100 --set Load=50 t").err,
                    "nothing to scale");
    assert_contains(shell_ok("diskspd --dry-run -c1M --set target1.Rate=5 --set Load=50 t u").err,
                    "Load has no effect on target2");
}
