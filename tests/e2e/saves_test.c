/* The XML result that is saved while a run goes on, and what a crash leaves of it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/safety.h"
#include "e2e/trees.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

#define SAVING "exec diskspd -Su -b4K -r -L -W0 --save-every 0.1 "
#define WORKED "Metric[@Name='count']/@Value > 20"
#define SAVED "/Results/TimeSpan[last()]/Summary[@Provisional='true'][@End='interrupted']"

static struct model_disk start_disk(struct model_fault fault)
{
    return model_start("m", (struct model){ .service_us = 1000, .faults = { fault } });
}

/* Of the run in progress; below 0 while the file holds none. */
static double saved_seconds(const char *path)
{
    const char *xml = access(path, F_OK) == 0 ? read_saved(path) : "<none/>";

    return xpath_count(xml, SAVED) ? xpath_number(xml, SAVED "/@Seconds") : -1;
}

static struct ran crash(struct job job)
{
    kill(job.pid, SIGKILL);
    return expect_status(job_wait(job), 128 + SIGKILL);
}

/* Once the saved run's Summary meets the condition, in XPath. */
static const char *crash_when(const char *condition, const char *command)
{
    struct job job = job_start("%s", command);

    wait_until(access("r.xml", F_OK) == 0 &&
               xpath_count(read_saved("r.xml"), SAVED "[%s]", condition));
    crash(job);
    return read_text("r.xml");
}

TEST(a_killed_run_is_kept_and_never_passes)
{
    static const struct {
        const char *format, *mark;
    } reports[] = {
        { "text", "cut short" },    { "summary", "cut short" },
        { "html", "cut short" },    { "markdown", "cut short" },
        { "junit", "<error " },     { "json", "\"provisional\": true" },
        { "csv", ",interrupted," }, { "fio-json", "\"error\" : 4" },
    };
    struct model_disk disk = start_disk((struct model_fault){ 0 });
    const char *xml = crash_when(WORKED, SAVING "-d600 --require 'iops>1' --out r.xml m/disk");

    assert_valid(xml, "schema/results.xsd");
    assert_between(xpath_metric(xml, "ios"), 1, model_request_count(&disk));
    ck_assert_double_eq(xpath_metric(xml, "bytes"), 4096 * xpath_metric(xml, "ios"));
    ck_assert_double_ge(xpath_metric(xml, "mean"), 0.99);
    ck_assert_str_eq(xpath_text(xml, SAVED "/@Trust"), "not-checked");
    ck_assert_int_eq(xpath_count(xml, "//Check[@Status='ok'] | //Metric[@Name='cpu']"), 0);
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        const char *report = shell_ok("diskspd --report r.xml -R%s", reports[i].format).out;

        assert_contains(report, reports[i].mark);
        assert_lacks(report, "Passed");
    }
    ck_assert_str_eq(
        xpath_text(shell_ok("diskspd --report r.xml -Rxml").out, "//Experiment/@Verdict"),
        "inconclusive");
    shell_expect(5, "diskspd --report r.xml --require 'errors<1'");
    assert_contains(shell_expect(3, "diskspd -Su " BRIEFLY " --baseline r.xml m/disk").err,
                    "r.xml");
}

/* A process that is stopped leaves its files as one that is killed does, and can be tried again. */
TEST(the_file_is_whole_at_any_moment_and_never_goes_back)
{
    start_disk((struct model_fault){ 0 });

    struct job job = job_start(SAVING "--save-every 0.01 -d0.3 --repeat 1000 --out r.xml m/disk");
    double progress = 0;

    wait_until(saved_seconds("r.xml") > 0);
    for (unsigned look = 0; look < 200 || progress < 3; look++) {
        kill(job.pid, SIGSTOP);
        waitid(P_PID, (id_t)job.pid, &(siginfo_t){ 0 }, WSTOPPED);

        const char *xml = read_text("r.xml");
        double finished = xpath_count(xml, "//Summary[@End='complete']");

        kill(job.pid, SIGCONT);
        ck_assert_double_ge(finished, progress);
        progress = finished;
        sleep_ms(look % 7);
    }
    crash(job);
}

/* The file system drops all that is not durable, journal included. */
static void cut_power(const char *folder)
{
    enum { WITHOUT_FLUSHING = 2 };
    int fd = open(folder, O_RDONLY | O_DIRECTORY);

    ck_assert_int_eq(ioctl(fd, _IOR('X', 125, uint32_t), &(uint32_t){ WITHOUT_FLUSHING }), 0);
    close(fd);
}

TEST(a_power_cut_keeps_the_save_before_the_one_in_hand)
{
    const char *device = mount_small("ext4", 16 * MIB, "out");

    start_disk((struct model_fault){ 0 });

    struct job job = job_start(SAVING "-d600 --out out/r.xml m/disk");

    wait_until(saved_seconds("out/r.xml") > 0.2);

    double seen = saved_seconds("out/r.xml");

    wait_until(saved_seconds("out/r.xml") > seen);
    cut_power("out");
    crash(job);
    shell_ok("umount out && mount %s out", device);
    assert_valid(read_text("out/r.xml"), "schema/results.xsd");
    ck_assert_double_ge(saved_seconds("out/r.xml"), seen);
}

#define TWO_SPANS "exec diskspd -X p.xml --save-every 0.1 --out r.xml --resume"

/* The second is one pass over whatever `disk` leads to: at first a large and slow model. */
static void write_two_spans(void)
{
    const char *target = "<DisableOSCache>true</DisableOSCache>"
                         "<RequestCount>1</RequestCount><Passes>1</Passes>";

    shell_ok("head -c 64K /dev/zero >t && ln -s m/disk disk");
    write_profile("p.xml", test_format("%s%s", span_xml(BRIEF_SPAN, "t", ""),
                                       span_xml("<Warmup>0</Warmup><Duration>600</Duration>",
                                                "disk", target)));
}

TEST(resuming_keeps_the_saved_try_until_it_has_a_better_one)
{
    struct model_disk disk = model_start("m", (struct model){ GIB, .service_us = 10000 });

    write_two_spans();
    crash_when("@Span = 2 and " WORKED, TWO_SPANS);
    /* As if it had lasted for hours. */
    shell_ok("sed -i '/Provisional/s/ Seconds=\"[^\"]*\"/ Seconds=\"39600\"/' r.xml && cp r.xml x");

    for (int stop = 0; stop < 2; stop++) {
        size_t before = model_request_count(&disk);
        struct job job = job_start(TWO_SPANS);

        wait_until(model_request_count(&disk) > before + 40);
        kill(job.pid, stop ? SIGINT : SIGKILL);
        job_wait(job);
        shell_ok("cmp x %s", stop ? "r.xml.unfinished" : "r.xml");
    }
    ck_assert_str_eq(last_end(read_text("r.xml")), "interrupted");

    shell_ok("mv r.xml.unfinished r.xml && ln -sf t disk && " TWO_SPANS);

    const char *xml = read_text("r.xml");

    assert_valid(xml, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(xml, "//Summary[@End='complete']"), 2);
    ck_assert_int_eq(xpath_count(xml, "//Summary"), 2);
    ck_assert_str_eq(xpath_text(xml, "(//Summary)[1]/@Started"),
                     xpath_text(read_text("x"), "(//Summary)[1]/@Started"));
    assert_lacks(xml, "cut short");
    ck_assert_str_eq(shell_ok("ls -A").out, "disk\nm\nm.log\np.xml\nr.xml\nt\nx\n");
}

static const char *const limits[] = { "errors<1", "iops>1" };

TEST_EACH(a_second_try_hides_no_error_of_the_saved_one, limits)
{
    const char *command = test_format(SAVING "-d600 --set OnError=continue --set Passes=1 "
                                             "--require '%s' --out r.xml --resume disk",
                                      limits[_i]);

    model_start("m", (struct model){ GIB, .service_us = 1000,
                                     .faults = { { MODEL_ERROR, MODEL_READ, .nth = 5 } } });
    shell_ok("head -c 1M /dev/zero >t && ln -s m/disk disk");
    crash_when("Metric[@Name='errors']/@Value = 1", command);
    shell_expect(5, "ln -sf t disk && %s", command);
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "/Results/FailedTry"), 1);
}

TEST(neither_the_earlier_result_nor_the_saved_run_is_lost_to_the_next_batch)
{
    start_disk((struct model_fault){ 0 });
    shell_ok("diskspd -Su " BRIEFLY " --out r.xml m/disk && cp r.xml earlier");
    crash_when(WORKED, SAVING "-d600 --out r.xml m/disk");
    shell_ok("cmp earlier r.xml.diskspd-previous && cp r.xml saved");
    shell_ok("diskspd -Su " BRIEFLY " --out r.xml m/disk && cmp saved r.xml.unfinished");
}

TEST(a_finished_result_shows_nothing_of_its_saves)
{
    start_disk((struct model_fault){ 0 });

    const char *printed = shell_ok(SAVING "-d0.5 --repeat 2 -Rxml --out r.xml m/disk").out;

    ck_assert_str_eq(read_text("r.xml"), printed);
    assert_lacks(printed, "Provisional");
    assert_lacks(printed, "cut short");
    ck_assert_str_eq(shell_ok("ls -A").out, "m\nm.log\nr.xml\n");
}

TEST(a_warm_up_is_saved_as_nothing_measured)
{
    start_disk((struct model_fault){ 0 });

    const char *xml = crash_when("true()", SAVING "-W600 -d1 --out r.xml m/disk");

    assert_valid(xml, "schema/results.xsd");
    ck_assert_double_eq(saved_seconds("r.xml"), 0);
    ck_assert_int_eq(xpath_count(xml, "//Metric"), 0);
    assert_contains(shell_ok("diskspd --report r.xml").out, "before anything was measured");
}

TEST(writes_that_were_never_read_back_are_not_called_verified)
{
    const char *xml = crash_when(
        WORKED,
        "exec diskspd -c64K -b4K -r -w50 -W0 -d600 -g2000i --set Verify=true --save-every 0.1 "
        "--out r.xml t");

    ck_assert_int_eq(xpath_count(xml, "//@VerifiedBytes[. > 0]"), 0);
}

TEST(scenarios_are_saved)
{
    tree_profile("p.xml", BOX, READ_BOX, "");

    const char *xml = crash_when(
        WORKED, "exec diskspd -X p.xml d -d600 --set Rate=200 --save-every 0.1 --out r.xml");

    assert_valid(xml, "schema/results.xsd");
    ck_assert_double_gt(xpath_metric(xml, "work.count"), 0);
    assert_contains(shell_ok("diskspd --report r.xml").out, "cut short");
}

TEST(a_full_disk_ends_no_run_and_keeps_the_last_save)
{
    start_disk((struct model_fault){ 0 });
    mount_small("tmpfs", MIB, "out");

    struct job job = job_start(SAVING "-d600 --out out/r.xml m/disk");

    wait_until(saved_seconds("out/r.xml") > 0);
    /* The link keeps the spare file's room from being used again. */
    wait_until(
        (shell("ln -f out/.diskspd-* out/r.xml $(mktemp -d -p out); cat /dev/zero >>out/fill"),
         strstr(job_err(job), "No space left")));

    double kept = saved_seconds("out/r.xml");

    ck_assert_double_gt(kept, 0);
    shell_ok("rm out/fill");
    wait_until(saved_seconds("out/r.xml") > kept);
    kill(job.pid, SIGINT);
    expect_status(job_wait(job), 128 + SIGINT);
    assert_lacks(read_text("out/r.xml"), "No space left");
}

/* The thaw does not depend on the test's success, since nothing can end a frozen process. */
TEST(a_frozen_file_system_defeats_neither_the_figures_nor_the_watchdog)
{
    struct model_disk disk = start_disk((struct model_fault){ 0 });

    mount_small("ext4", 16 * MIB, "out");

    struct job job = job_start(SAVING "-d600 --set IoTimeout=3 --every 0.1 --live csv:live "
                                      "--out out/r.xml m/disk 2>err");

    wait_until(saved_seconds("out/r.xml") > 0);
    write_text("freeze", "until grep -q 'so far' err; do kill -USR1 $1; sleep 0.1; done\n"
                         "rows=$(wc -l <live)\n"
                         "until [ $(wc -l <live) -gt $((rows + 3)) ]; do sleep 0.1; done\n"
                         "kill -STOP $2\n"
                         "until grep -q hung err; do sleep 0.1; done");
    shell_ok("fsfreeze -f out; timeout 25 sh freeze %d %d; status=$?; fsfreeze -u out; "
             "kill -CONT %d; exit $status",
             job.pid, disk.server, disk.server);
    expect_status(job_wait(job), 1);
    ck_assert_str_eq(last_end(read_text("out/r.xml")), "hung");
}

TEST(the_period_is_checked)
{
    assert_contains(shell_expect(3, "diskspd --save-every soon --out r.xml t").err, "--save-every");
    assert_contains(shell_ok("diskspd --save-every 5 --out r.html --dry-run -c1M t").err,
                    "no effect");
}
