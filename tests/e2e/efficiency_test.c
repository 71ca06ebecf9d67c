/* Power, with scripted meters, judged by arithmetic. */
#include <signal.h>

#include "e2e/network.h"
#include "e2e/trial.h"

#define READS "-Su -r -o4 "
#define STEADY(watts) "--power-meter 'while echo " #watts "; do sleep 0.02; done' "
#define ON_FILE "-c1M -b4K -W0 -Su -r --set Rate=100 t.dat "

/* 2 channels of 10 ms: 200 IOPS. */
static const struct model slow = { .service_us = 10000, .channels = 2 };

static double at_load(const char *xml, int load, const char *metric)
{
    return xpath_number(xml, "//Point[@X=%d]/Metric[@Name='%s']/@Value", load, metric);
}

TEST(each_level_and_the_score_are_those_of_arithmetic)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 20000, .channels = 8 });

    hurry();
    /* It is started once for each run, and reads 10 W more each time. */
    write_text("meter", "echo >> starts; watts=$((50 + 10 * $(wc -l < starts)))\n"
                        "while echo $watts W; do sleep 0.02; done\n");

    const char *xml =
        shell_ok("diskspd -X efficiency --set FileSize= --set WriteRatio=0 -W0.3 -d1.5 -Rxml "
                 "--power-meter 'sh meter' --out r.html --out r.csv --out r.json "
                 "--out summary:r.txt %s",
                 disk.path)
            .out;
    double watts = 0;

    assert_valid(xml, "schema/results.xsd");
    for (int load = 0; load <= 100; load += 10) {
        assert_near(at_load(xml, load, "ops"), 4 * load, 0.05 * 4 * load);
        assert_near(at_load(xml, load, "ops_per_joule") * at_load(xml, load, "watts"), 4 * load,
                    0.05 * 4 * load);
        watts += at_load(xml, load, "watts");
    }
    /* One run, at 60 W, measured the most. The levels had 70 to 170 W, and 0 to 400 IOPS. */
    assert_near(watts, 1320, 0.01);
    assert_near(xpath_number(xml, "//Experiment/@OpsPerJoule"), 2200.0 / 1320, 0.05 * 2200 / 1320);
    assert_near(xpath_metric(xml, "joules"), 1.5 * xpath_metric(xml, "watts"), 0.01);
    assert_contains(read_text("r.txt"), "The score is 1.");
    assert_contains(read_text("r.txt"), "Power was measured by the command");
    assert_contains(read_text("r.html"), "curve:watts");
    assert_contains(read_text("r.html"), "curve:ops_per_joule");
    assert_contains(read_text("r.csv"), "result_label,watts,joules,ops_per_joule,power_source\n");
    assert_contains(read_text("r.json"), "\"power_source\": \"command\"");
}

TEST(without_watts_at_every_level_there_is_a_curve_and_no_score)
{
    struct model_disk disk = model_start("m", slow);
    struct trial trial =
        trial_expect(5, &disk,
                     READS "-d0.8 --vary Load=100,0 --require 'watts<500' --out r.html "
                           "--power-meter 'mkdir once && while echo 80; do sleep 0.02; done'");

    ck_assert_int_eq(xpath_count(trial.xml, "//Summary/Metric[@Name='watts']"), 1);
    ck_assert_int_eq(xpath_count(trial.xml, "//@OpsPerJoule"), 0);
    assert_contains(trial.xml, "There is no score");
    assert_contains(trial.xml, "not every run has a figure for power");
    assert_between(at_load(trial.xml, 100, "mean"), 15, 60);
    assert_contains(read_text("r.html"),
                    test_format("curve:%s", xpath_text(trial.xml, "//@LatencyMetric")));
}

static const struct {
    const char *command, *warning;
} broken[] = {
    { "no-such-meter", "status 127: sh: " },
    { "echo 90; exit 3", "status 3" },
    { "printf \"no \" >&2; sleep 0.1; echo answer >&2; exit 2", "status 2: no answer" },
    { "for i in 1 2 3; do echo 90; sleep 0.1; done; kill -9 $$", "status 137" },
    { "true", "without a reading" },
    { "read line; echo $line", "without a reading" },
    { "sleep 60", "it hangs" },
    { "echo 90; sleep 0.1; echo 90; sleep 60", "it hangs" },
    { "while echo 90; do sleep 0.02; done | sed s/9/8/", "buffers its output" },
    { "echo 90; sleep 0.1; echo ERROR; sleep 60", "printed \"ERROR\"" },
    { "echo -90", "printed \"-90\"" },
    { "printf \"120\\n130\\n\"", "print their sum" },
    { "while printf \"120\\n130\\n\"; do sleep 0.06; done", "print their sum" },
    { "cat /dev/zero", "without a reading" },
};

TEST_EACH(a_broken_meter_gives_a_warning_and_no_figure, broken)
{
    struct ran ran =
        shell_ok("echo 90 | diskspd -Rxml -d0.7 " ON_FILE "--power-meter '%s'", broken[_i].command);

    assert_contains(ran.err, "no figure for power");
    assert_contains(ran.err, broken[_i].warning);
    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(ran.out, "//Power | //Metric[@Name='watts' or @Name='joules']"),
                     0);
    assert_near(xpath_number(ran.out, "//Summary[@End='complete']/Load/@Due"), 70, 1);
}

static const char *const working[] = { "printf 0,09kW", "sleep 0.1; echo 90", "yes 90" };

TEST_EACH(a_meter_may_exit_or_go_on, working)
{
    const char *out =
        shell_ok("diskspd -Rsummary -d1.5 " ON_FILE "--power-meter '%s'", working[_i]).out;

    assert_contains(out, "Power: 90.0 W");
}

TEST(a_run_of_unknown_length_is_read_often_enough)
{
    assert_contains(
        shell_ok("diskspd -Rsummary " ON_FILE "--set Passes=1 --power-meter 'echo 90'").out,
        "Power: 90.0 W");
}

TEST(a_search_takes_no_missing_figure_for_a_good_one)
{
    hurry();
    /* The real disk, which other suites share, might not keep up even with this rate. */
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    assert_lacks(
        shell_expect(5,
                     "diskspd -b4K -W0 -Su -r -d0.2 --vary Rate=100..104 --require 'watts<250' "
                     "--power-meter false %s",
                     disk.path)
            .out,
        "within limits");
}

TEST(the_warm_up_and_the_cool_down_do_not_count)
{
    hurry();

    /* 10 W for the first 0.6 s, 200 W for 2 s, and then 10 W again. */
    write_text("meter", "say() { timeout $1 sh -c \"while echo $2; do sleep 0.02; done\"; }\n"
                        "say 0.6 10; say 2 200; say 60 10\n");

    const char *xml =
        shell_ok("diskspd -Rxml " ON_FILE "-W1.1 -d1 -C1 --power-meter 'sh meter'").out;

    assert_near(xpath_metric(xml, "watts"), 200, 0.01);
}

static bool is_alive(const char *pid_file)
{
    return shell("grep -qs '^State:.[^Z]' /proc/$(cat %s)/status", pid_file).status == 0;
}

static const int endings[] = { 0, SIGINT, SIGKILL };

TEST_EACH(no_process_of_the_meter_outlives_the_run, endings)
{
    write_text("meter", "trap '' TERM HUP PIPE; echo $$ > own\n"
                        "setsid sh -c 'echo $$ > child; exec sleep 100' & sleep 100\n");

    struct job job =
        job_start("exec diskspd " ON_FILE "-d%d --power-meter 'sh meter'", endings[_i] ? 50 : 1);

    wait_until(shell("test -s child").status == 0);
    kill(job.pid, endings[_i]);
    expect_status(job_wait(job), endings[_i] ? 128 + endings[_i] : 0);
    if (endings[_i] == SIGKILL)
        wait_until(!is_alive("own") && !is_alive("child"));
    ck_assert(!is_alive("own") && !is_alive("child"));
}

TEST(only_the_command_line_names_a_meter)
{
    struct job job = job_start("exec diskspd " ON_FILE "-d1 --repeat 2 --out r.xml --resume "
                               "--power-meter 'touch ran; echo 90'");

    wait_until(shell("grep -q 'End=\"complete\"' r.xml").status == 0);
    kill(job.pid, SIGINT);
    job_wait(job);
    assert_contains(shell_ok("rm ran; diskspd " ON_FILE "-d1 --repeat 2 --out r.xml --resume").err,
                    "give it again");
    shell_ok("diskspd --report r.xml --baseline r.xml");
    shell_ok("diskspd " ON_FILE "--dry-run --power-meter 'touch ran'");
    shell_expect(3, "diskspd " ON_FILE "--set 'PowerMeter=touch ran'");
    shell_expect(3, "diskspd " ON_FILE "--power-meter ' '");
    shell_ok("test ! -e ran");
    assert_near(xpath_metric(read_text("r.xml"), "watts"), 90, 0);
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//Point/Metric[@Name='watts']"), 0);
}

TEST(limits_and_baselines_know_which_way_is_better)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    hurry();
    trial_run(&disk,
              READS "-d0.8 --set Rate=100 --vary Load=100,0 --repeat 2 --out a.xml " STEADY(50));
    trial_run(&disk,
              READS "-d0.8 --set Rate=100 --vary Load=100,0 --repeat 2 --out b.xml " STEADY(200));
    shell_ok("diskspd --report a.xml --require 'watts<0.06kW' --require 'ops_per_joule>1'");
    assert_contains(
        shell_ok("diskspd --report a.xml --require 'iops>50' -Rsummary | tr -s '\\n ' ' '").out,
        "The score is ");
    shell_expect(4, "diskspd --report b.xml --require 'joules<100J'");
    assert_contains(shell_ok("diskspd --report a.xml --baseline b.xml -Rsummary").out,
                    "against 0.2");
    for (int i = 0; i < 2; i++) {
        const char *limit = i ? "--require watts~20%" : "--require ops_per_joule~20%";

        shell_ok("diskspd --report a.xml --baseline b.xml %s", limit);
        shell_expect(4, "diskspd --report b.xml --baseline a.xml %s", limit);

        const char *xml =
            shell_expect(5,
                         "sed 's/PowerSources=\"1\"/PowerSources=\"4\"/' b.xml > c.xml; "
                         "diskspd --report a.xml --baseline c.xml -Rxml %s",
                         limit)
                .out;

        ck_assert_str_eq(xpath_text(xml, "//Difference[@Name='source of power']/@Baseline"),
                         "rapl");
        ck_assert_int_eq(xpath_count(xml, "//Change[@Name='watts' or @Name='ops_per_joule']"), 0);
        assert_lacks(xpath_text(xml, "//Experiment/Headline"), "against");
    }
}

TEST(ranks_on_one_host_count_its_power_once)
{
    network_isolate_for_mpi();

    const char *xml = shell_ok("mpirun -n 3 diskspd-mpi -Rxml -d1.5 " ON_FILE STEADY(70)).out;

    assert_valid(xml, "schema/results.xsd");
    assert_near(xpath_metric(xml, "watts"), 70, 0);
    assert_near(xpath_metric(xml, "ops_per_joule"), xpath_metric(xml, "ops") / 70, 0.001);
    ck_assert_int_eq(xpath_count(xml, "//Rank/Metric[@Name='ops_per_joule']"), 0);
}

TEST(hosts_add_up_unless_one_has_no_figure)
{
    network_isolate_for_mpi();

    const char *command = test_format("mpirun %s diskspd-mpi -Rxml -d1.5 " ON_FILE "--power-meter "
                                      "'while cat $(hostname); do sleep 0.02; done'",
                                      network_add_hosts(2));

    write_text("node1", "100\n");
    write_text("node2", "30\n");
    assert_near(xpath_metric(shell_ok("%s", command).out, "watts"), 130, 0);

    struct ran ran = shell_ok("rm node2; %s", command);

    assert_contains(ran.err, "no figure for power");
    ck_assert_int_eq(xpath_count(ran.out, "//Summary/Metric[@Name='watts']"), 0);
}
