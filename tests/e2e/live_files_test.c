/* --live: the files that it may write, and readers that fail it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "e2e/live_trial.h"
#include "e2e/trial.h"
#include "support/devices.h"
#include "support/model_fs.h"

#define RUN "diskspd -c1M -b4K -W0 -d0.05 -Rxml a.dat"
/* Some 40 KiB of rows at each interval. */
#define FLOOD "diskspd -c64K -b4K -F1 -o1 -x -W0 -Rxml --every 0.02 $(seq -f t%%g.dat 60)"

static const struct {
    const char *flags;
    int status;
    const char *message;
} refusals[] = {
    { "--live l.csv", 3, "FORMAT:FILE" },
    { "--live json:l", 3, "text, jsonl, csv or prometheus" },
    { "--live csv:", 3, "FORMAT:FILE" },
    { "--live csv:l --every 0", 3, "at least 0.01" },
    { "--live csv:l --every soon", 3, "at least 0.01" },
    { "--every 5", 3, "add --live" },
    { "--live csv:l --live text:./l", 3, "another output" },
    { "--live csv:r.xml --out r.xml", 3, "another output" },
    { "--live csv:a.dat", 1, "--live a.dat would replace the target a.dat" },
    { "--live csv:kept.xml --baseline kept.xml", 1, "the baseline" },
    { "--live csv:p_bw.log --set Log.Bandwidth=p", 1, "p_bw.log" },
    { "--live csv:l --live csv:missing/l", 1, "cannot write missing/l" },
    { "--live prometheus:.", 1, "cannot write ." },
};

TEST_EACH(what_cannot_be_written_is_refused_before_anything_is, refusals)
{
    write_text("kept.xml", "mine");

    struct ran ran = shell(RUN " %s", refusals[_i].flags);

    assert_contains(ran.err, refusals[_i].message);
    expect_status(ran, refusals[_i].status);
    ck_assert_str_eq(shell_ok("ls -A; cat kept.xml").out, "kept.xml\nmine");
}

TEST(a_block_device_is_refused)
{
    const char *device = loop_device("image", MIB, 0);

    assert_contains(shell_expect(1, RUN " --live text:%s", device).err, "device");
    shell_ok("cmp -n 1048576 %s /dev/zero", device);
}

TEST(a_dry_run_or_a_report_writes_nothing)
{
    assert_contains(shell_ok(RUN " --dry-run --live csv:l.csv --live text:-").out,
                    "l.csv: would be written as live csv\n");
    assert_contains(shell_expect(STATUS_BAD_INPUT, "diskspd --report r.xml --live csv:l.csv").err,
                    "cannot accompany --report");
    ck_assert_str_eq(shell_ok("ls -A").out, "");
}

static const char *const formats[] = { "text", "jsonl", "csv", "prometheus" };

TEST_EACH(a_users_file_is_kept_and_earlier_output_is_replaced, formats)
{
    write_text("l", "notes\n");
    assert_contains(shell_ok(RUN " --live %s:l --resume --out r.xml", formats[_i]).err,
                    "moved to l.kept");
    ck_assert_str_eq(read_text("l.kept"), "notes\n");
    assert_lacks(read_text("l"), "notes");
    if (getxattr("l", "user.diskspd.report", NULL, 0) < 0)
        test_skip("this file system has no extended attributes");
    shell_ok(RUN " --live %s:l && ! test -e l.kept.1", formats[_i]);
    shell_ok("echo more notes >>l && " RUN " --live %s:l && grep -q 'more notes' l.kept.1",
             formats[_i]);
}

TEST(resuming_continues_the_files)
{
    const char *command = "exec diskspd -c1M -b4K -W0 -d0.3 --repeat 5 a.dat --out r.xml --resume "
                          "--every 0.1 --live jsonl:l.jsonl --live csv:l.csv";
    struct job job = job_start("%s", command);

    wait_until(shell("grep -q '\"run\": 2' l.jsonl").status == 0);
    kill(job.pid, SIGKILL);
    job_wait(job);
    shell_ok("flock l.jsonl flock l.csv cp l.jsonl before && printf 2027-01 >>l.csv");
    shell_ok("%s", command);
    shell_ok("cmp -n $(wc -c <before) before l.jsonl && ! ls *.kept && grep -qx 2027-01 l.csv");
    assert_rows("l.jsonl", "map(.run) | unique == [1, 2, 3, 4, 5]");
    ck_assert_str_eq(shell_ok("grep -c ^time, l.csv").out, "1\n");
}

TEST(a_fifo_that_nobody_opens_holds_nothing_up)
{
    struct ran ran = shell_ok("mkfifo f && " RUN " --every 100 --live jsonl:f");

    assert_contains(ran.err, "1 of 1 lines of live output to f were dropped");
    assert_lacks(ran.out, "dropped");
}

TEST(a_reader_that_comes_late_gets_all_rows)
{
    struct job job = job_start("mkfifo f && exec " RUN
                               " -d50 -g100i --every 0.05 --live jsonl:l.jsonl --live jsonl:f");

    wait_until(rows_hold("l.jsonl", "length > 2"));

    struct job reader = job_start("exec cat f");

    wait_until(*job_out(reader));
    kill(job.pid, SIGINT);
    assert_lacks(job_wait(job).err, "dropped");
    ck_assert_str_eq(job_wait(reader).out, read_text("l.jsonl"));
}

static const char *const deaf_outputs[] = { "--live jsonl:f", "--live jsonl:- 2>f" };

TEST_EACH(a_reader_that_takes_nothing_holds_nothing_up_and_gets_whole_lines, deaf_outputs)
{
    shell_ok("mkfifo f");

    int fd = open("f", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char taken[BLOCK + 1] = "";

    ck_assert_int_eq(fcntl(fd, F_SETPIPE_SZ, BLOCK), BLOCK);

    struct ran ran = shell_ok(FLOOD " -d0.1 %s", deaf_outputs[_i]);

    if (_i == 0)
        assert_contains(ran.err, "were dropped: nothing takes it in time");
    ck_assert_int_gt(read(fd, taken, BLOCK), 0);
    assert_contains(taken, "\"phase\"");
    ck_assert_int_eq(taken[strlen(taken) - 1], '\n');
}

TEST(a_closed_pipe_is_said_and_changes_no_status)
{
    struct job reader = job_start("mkfifo f && exec head -n1 f");

    wait_until(access("f", F_OK) == 0);

    struct job job =
        job_start("exec " RUN " -d50 -g100i --every 0.02 --live csv:f -ypstop%d", getpid());

    wait_until(strstr(job_err(job), "live output to f is being dropped: Broken pipe"));
    shell_ok("diskspd -yestop%d", getpid());
    assert_contains(expect_status(job_wait(job), 0).err, "lines of live output to f were dropped");
    assert_contains(job_wait(reader).out, "time,run,");
}

TEST(a_full_disk_keeps_whole_lines)
{
    mount_small("tmpfs", 16 * KIB, "small");

    struct ran ran = shell_ok(FLOOD " -d0.1 --live jsonl:small/l.jsonl");

    assert_contains(ran.err, "were dropped: No space left on device");
    assert_rows("small/l.jsonl", "all(.path)");
    shell_ok("test -z \"$(tail -c1 small/l.jsonl)\"");
}

TEST(a_hung_file_system_does_not_hold_up_the_exit)
{
    /* The first write of each is the trial of whether there is room. */
    struct model_disk fs =
        model_fs_start("m", (struct model){ .faults = { { MODEL_HANG, MODEL_WRITE, .nth = 3,
                                                          .count = MODEL_FOREVER } } });
    struct ran ran = shell_ok(RUN " -d0.3 --every 0.05 --live jsonl:m/l.jsonl --live "
                                  "prometheus:m/x.prom --live jsonl:l.jsonl");

    assert_contains(ran.err, "lines of live output to m/l.jsonl were dropped");
    assert_contains(ran.err, "m/x.prom may not be up to date");
    assert_adds_up(ran.out, "l.jsonl");
    model_stop(&fs);
}

TEST(prometheus_knows_its_own_page_without_extended_attributes)
{
    model_fs_start("m", (struct model){ 0 });
    shell_ok(RUN " -d0.2 --every 0.02 --live prometheus:m/x.prom");
    wait_until(strcmp(shell_ok("ls -A m").out, "x.prom\n") == 0);
}
