/* SIGUSR1 prints the figures so far, and does nothing else. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "e2e/trees.h"
#include "e2e/trial.h"

static struct model_disk start_disk(struct model_fault fault)
{
    return model_start("m", (struct model){ .service_us = 1000, .faults = { fault } });
}

/* Gives what it has printed from `sign` on. */
static const char *ask_until(struct job job, const char *sign)
{
    wait_until((kill(job.pid, SIGUSR1), strstr(job_err(job), sign)));
    return strstr(job_err(job), sign);
}

static struct ran interrupt(struct job job)
{
    kill(job.pid, SIGINT);
    return expect_status(job_wait(job), 128 + SIGINT);
}

/* Until it has got that far, the signal would end the process. */
static void await_main(struct job job)
{
    const char *path = test_format("/proc/%d/status", job.pid);

    wait_until(strstr(read_text(path), "Name:\tdiskspd") &&
               strtoull(strstr(read_text(path), "SigBlk:") + strlen("SigBlk:"), NULL, 16) &
                   1U << (SIGUSR1 - 1));
}

TEST(a_stalled_run_tells_what_it_has_done_and_how_long_it_has_waited)
{
    struct model_disk disk =
        start_disk((struct model_fault){ MODEL_HANG, MODEL_READ, .nth = 51, .count = 1 });
    struct job job = job_start("exec diskspd -Su -b4K -o1 -L -W0 -d600 -Rxml --quiet m/disk");

    wait_until(model_request_count(&disk) == 51);
    sleep_ms(1000);

    const char *line = ask_until(job, "m/disk read: ");

    assert_contains(job_err(job), "run 1 of 1: measuring, 0 IOPS");
    assert_contains(line, "read: 50 done, ");
    assert_contains(line, " s, errors 0");
    ck_assert_str_eq(job_out(job), "");
    model_stop(&disk);
    job_wait(job);
}

TEST(a_warm_up_has_no_figures)
{
    struct model_disk disk = start_disk((struct model_fault){ 0 });
    struct job job = job_start("exec diskspd -Su -b4K -W600 -d1 m/disk");

    wait_until(model_request_count(&disk) > 0);
    ask_until(job, "no figures so far");
    assert_contains(interrupt(job).err, "warming up");
}

TEST(scenarios_are_counted)
{
    tree_profile("p.xml", BOX, READ_BOX, "");

    struct job job = job_start("exec diskspd -X p.xml d -d600 --set Rate=200");

    await_main(job);
    assert_contains(ask_until(job, " work: "), " a second, ");
    interrupt(job);
}

TEST(a_read_back_has_the_figures_of_its_run)
{
    struct model_disk disk =
        model_start("m", (struct model){ .stores_data = true,
                                         .faults = { { MODEL_HANG, MODEL_READ, .nth = 1 } } });
    struct job job =
        job_start("exec diskspd -Su -b4K -w100 -f400K -W0 -d600 --set Passes=1 --set "
                  "Verify=true --overwrite m/disk --save-every 0.1 --out r.xml m/disk");

    wait_until(model_only(model_log(&disk), MODEL_READ).count > 0);
    ask_until(job, "write: 100 done");
    assert_contains(job_err(job), "verifying");
    wait_until(strstr(read_text("r.xml"), "<Metric Name=\"write.ios\" Value=\"100\"/>"));
    model_stop(&disk);
    job_wait(job);
}

TEST(diskspd_fio_gives_fios_report_and_keeps_its_output_clean)
{
    struct model_disk disk = start_disk((struct model_fault){ 0 });
    struct job job = job_start("exec diskspd-fio --name=reader --filename=m/disk --direct=1 "
                               "--time_based --runtime=600 --minimal");

    wait_until(model_request_count(&disk) > 0);
    ask_until(job, ";reader;");
    ck_assert_str_eq(job_out(job), "");
    interrupt(job);
}

static struct ran under_a_storm(struct job job)
{
    while (job_running(job)) {
        kill(job.pid, SIGUSR1);
        usleep(200);
    }
    return expect_status(job_wait(job), 0);
}

TEST_EACH(a_storm_changes_nothing, all_backends)
{
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 1000, .stores_data = true });
    struct job job =
        job_start("exec diskspd %s -b4K -f400K -w50 -W0 -d0.4 --repeat 2 --set Verify=true -Rxml "
                  "--overwrite m/disk --out r.xml m/disk",
                  all_backends[_i]);

    await_main(job);

    struct ran ran = under_a_storm(job);

    ck_assert_int_eq(xpath_count(ran.out, "//Summary[@End='complete'][@Seconds=0.4]"), 2);
    ck_assert_double_eq(xpath_number(ran.out, "sum(//Summary/Metric[@Name='errors']/@Value)"), 0);
    assert_between(xpath_number(ran.out, "sum(//Summary/Metric[@Name='write.ios']/@Value)"), 1,
                   model_only(model_log(&disk), MODEL_WRITE).count);
    assert_contains(ran.err, " of 2: ");
}

/* The command reads `input` from a pipe, and gets it only after the first signal. */
static struct ran fed_under_a_storm(const char *arguments, const char *input)
{
    shell_ok("rm -f pipe && mkfifo pipe");

    struct job job = job_start("exec diskspd %s", arguments);

    await_main(job);
    kill(job.pid, SIGUSR1);
    job_start("cat %s >pipe", input);
    return under_a_storm(job);
}

TEST(a_storm_ends_neither_a_fill_nor_a_report)
{
    write_profile("p.xml", span_xml(BRIEF_SPAN, "t", "<FileSize>32M</FileSize>"));
    assert_contains(fed_under_a_storm("-X pipe --out r.xml", "p.xml").err, "preparing");
    ck_assert_str_eq(fed_under_a_storm("--report pipe -Rxml", "r.xml").out, read_text("r.xml"));
}
