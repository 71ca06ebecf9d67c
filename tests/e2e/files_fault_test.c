/* Errors, hangs and signals under scenarios, and batches of them: the run ends, says why, and
 * claims no more than the model's log holds. */
#include <errno.h>
#include <signal.h>

#include "e2e/files_trial.h"
#include "support/devices.h"

#define EVERY_CALL_SETS                                                                            \
    SET("box", "Count='40' Existing='0' Size='4K'") SET("dirs", "Count='8' Existing='0'")
#define EVERY_CALL                                                                                 \
    SCENARIO("life", "<Create Set='box'/><Write/><Flush/><Truncate Bytes='1K'/><Close/><Stat/>"    \
                     "<Touch/><Rename/><List/><FlushDirectory/><Open File='a' Set='box'/><Read/>"  \
                     "<Copy To='box' Method='kernel'/><Close/><Delete/><Close File='a'/><Delete/>" \
                     "<MakeDirectory Set='dirs'/><RemoveDirectory/>")

static struct model_disk faulty(struct model_fault fault)
{
    return files_stage((struct model){ .faults = { fault } }, EVERY_CALL_SETS, EVERY_CALL);
}

static bool was_struck(const struct model_request *request, const void *unused)
{
    (void)unused;
    return request->fault != MODEL_HEALTHY;
}

static struct model_log struck(const struct model_disk *fs)
{
    return model_where(model_log(fs), was_struck, NULL);
}

/* The last part of the path that met the fault. */
static const char *struck_name(const struct model_disk *fs)
{
    return strrchr(struck(fs).requests->path, '/') + 1;
}

static const struct {
    enum model_op op;
    const char *name, *verb;
    int error;
} errors[] = {
    { MODEL_CREATE, "create", "box: creating", ENOSPC },
    { MODEL_CREATE, "create", "box: creating", EEXIST },
    { MODEL_OPEN, "open", "box: opening", EACCES },
    { MODEL_OPEN, "open", "box: opening", ENOENT },
    { MODEL_CLOSE, "close", "box: closing", EIO },
    { MODEL_READ, "read", "box: reading", EIO },
    { MODEL_WRITE, "write", "box: writing", EDQUOT },
    { MODEL_FLUSH, "flush", "box: flushing", EIO },
    { MODEL_COPY, "copy", "box: copying", EIO },
    { MODEL_FLUSH_DIRECTORY, "flush", "box: flushing the directory", EIO },
    { MODEL_STAT, "stat", "box: the stat of", EIO },
    { MODEL_TOUCH, "touch", "box: touching", EPERM },
    { MODEL_TRUNCATE, "truncate", "box: truncating", EIO },
    { MODEL_RENAME, "rename", "box: renaming", EIO },
    { MODEL_DELETE, "delete", "box: deleting", EBUSY },
    { MODEL_LIST, "list", "box: listing", EIO },
    { MODEL_MKDIR, "mkdir", "dirs: making the directory", EMLINK },
    { MODEL_RMDIR, "rmdir", "dirs: removing the directory", EIO },
};

TEST_EACH(an_error_ends_the_run_and_names_the_call_the_file_and_the_cause, errors)
{
    struct model_disk fs = faulty((struct model_fault){
        .kind = MODEL_ERROR, .ops = errors[_i].op, .nth = 7, .error = errors[_i].error });
    struct trial trial = files_expect(1, &fs, "-d600");
    const char *name = errors[_i].name;

    assert_valid(trial.xml, "schema/results.xsd");
    ck_assert_str_eq(last_end(trial.xml), "failed");
    assert_contains(trial.err, errors[_i].verb);
    assert_contains(trial.err, strerror(errors[_i].error));
    if (errors[_i].error == EEXIST)
        assert_contains(trial.err, "another host");
    if (!(errors[_i].op & (MODEL_LIST | MODEL_FLUSH_DIRECTORY | MODEL_COPY)))
        assert_contains(trial.err, struck_name(&fs));
    ck_assert_double_eq(files_figure(trial, "errors"), 1);
    ck_assert_double_eq(files_figure(trial, test_format("%s.errors", name)), 1);
    ck_assert_double_eq(files_figure(trial, "life.errors"), 1);
    assert_between(files_figure(trial, "life.count"), 1, 6);
    ck_assert_str_eq(shell_ok("ls -A m").out, "");
}

TEST(an_error_in_one_thread_stops_the_others)
{
    struct model_disk fs = files_stage(
        (struct model){ .service_us = 500, .faults = { { .kind = MODEL_ERROR, .nth = 100 } } },
        SET("box", "Count='20'"), SCENARIO("s", "<Stat Set='box'/>"));
    struct trial trial = files_expect(1, &fs, "-d600 --set ThreadsPerFile=8");

    assert_between(files_figure(trial, "count"), 1, trial.log.count - 1);
    ck_assert_double_eq(files_figure(trial, "errors"), 1);
}

TEST(an_error_in_looking_for_a_missing_name_is_an_error)
{
    struct model_disk fs = files_stage(
        (struct model){ .faults = { { .kind = MODEL_ERROR, .ops = MODEL_LOOKUP, .nth = 5 } } },
        SET("box", "Count='4'"), SCENARIO("s", "<Stat Set='box' Missing='true'/>"));

    assert_contains(files_expect(1, &fs, "-d600").err, strerror(EIO));
}

static const struct model_fault preparation_errors[] = {
    { .ops = MODEL_CREATE, .error = EDQUOT },
    { .ops = MODEL_WRITE, .error = EIO },
    { .ops = MODEL_CLOSE, .error = ENOSPC },
};

TEST_EACH(an_error_in_the_preparation_measures_nothing, preparation_errors)
{
    struct model_fault fault = preparation_errors[_i];

    fault.kind = MODEL_ERROR, fault.in_background = true, fault.path_part = "-00000007";
    struct model_disk fs =
        files_stage((struct model){ .faults = { fault } }, SET("box", "Count='20' Size='4K'"),
                    SCENARIO("s", "<Open Set='box'/><Read/>"));
    struct trial trial = files_expect(1, &fs, ONE_PASS);

    assert_contains(trial.err, strerror(fault.error));
    ck_assert_uint_eq(trial.log.count, 0);
}

static const struct {
    enum model_op op;
    const char *steps, *bytes;
} transfers[] = {
    { MODEL_READ, "<Open Set='box'/><Read/>", "read.bytes" },
    { MODEL_WRITE, "<Open Set='box'/><Write/>", "write.bytes" },
    { MODEL_COPY, "<Copy Set='box' To='spare' Method='kernel'/>", "copy.bytes" },
    { MODEL_READ, "<Copy Set='box' To='spare'/>", "write.bytes" },
    { MODEL_WRITE, "<Copy Set='box' To='spare'/>", "write.bytes" },
};

static struct model_disk faulty_transfer(int row, enum model_fault_kind kind)
{
    return files_stage(
        (struct model){ .faults = { { .kind = kind, .ops = transfers[row].op, .nth = 3 } } },
        SET("box", "Count='5' Size='8K'") SET("spare", "Count='5' Existing='0'"),
        test_format(SCENARIO("s", "%s"), transfers[row].steps));
}

/* A scenario that moved less than its files hold would be timed for less work than it claims. */
TEST_EACH(a_short_transfer_is_completed, transfers)
{
    struct model_disk fs = faulty_transfer(_i, MODEL_SHORT);
    struct trial trial = files_run(&fs, ONE_PASS);
    struct model_log moves = model_only(trial.log, transfers[_i].op);

    ck_assert_uint_eq(moves.count, 6);
    ck_assert(moves.requests[3].offset == 4 * KIB && moves.requests[3].length == 4 * KIB);
    ck_assert_double_eq(files_figure(trial, transfers[_i].bytes), 40 * KIB);
}

TEST_EACH(a_transfer_of_nothing_fails_the_run, transfers)
{
    struct model_disk fs = faulty_transfer(_i, MODEL_EMPTY);
    struct trial trial = files_expect(1, &fs, ONE_PASS);

    ck_assert_str_eq(last_end(trial.xml), "failed");
    ck_assert_double_eq(files_figure(trial, "count"), 2);
}

TEST_CASES(a_file_that_shrinks_fails_the_run, 2)
{
    struct model_disk fs = faulty_transfer(_i ? 2 : 0, MODEL_SHRINK);
    struct trial trial = files_expect(1, &fs, ONE_PASS);

    assert_contains(trial.err, "ends before the data that it held");
    if (!_i)
        assert_contains(trial.err, struck_name(&fs));
    ck_assert_double_eq(files_figure(trial, "count"), 2);
}

TEST(appends_that_fill_the_disk_fail_the_run_and_the_space_is_given_back)
{
    struct model_disk fs =
        files_stage((struct model){ .size_bytes = 64 * MIB }, SET("log", "Count='2'"),
                    SCENARIO("s", "<Open Set='log'/><Write At='end' Bytes='1M' BlockSize='1M'/>"));
    struct trial trial = files_expect(1, &fs, "-d600");

    assert_contains(trial.err, strerror(ENOSPC));
    assert_contains(trial.err, "the scenarios append");
    assert_between(files_figure(trial, "count"), 60, 64);
    ck_assert_double_eq(files_figure(trial, "write.bytes"), files_figure(trial, "count") * MIB);
    ck_assert_str_eq(shell_ok("ls -A m").out, "");
}

/* The loop device's file lies on a file system that has room for only part of it. */
TEST_CASES(writes_that_the_disk_fails_after_the_run_fail_it, 2)
{
    mount_small("tmpfs", 16 * MIB, "small");
    mount_device(loop_device("small/image", 128 * MIB, 0), "ext4", "fs");
    files_profile(SET("box", "Count='8' Existing='0' Size='4M'"),
                  SCENARIO("s", "<Create Set='box'/><Write/>"));
    struct ran ran = shell_expect(1, "diskspd -X p.xml -Rxml -W0 " ONE_PASS " --set Verify=%s fs",
                                  _i ? "true" : "false");

    assert_contains(ran.err, "cached writes were lost");
    ck_assert_str_eq(last_end(ran.out), "failed");
}

/* FUSE, like some servers, tells of lost writes only to a flush of the file itself. */
TEST(a_failed_flush_of_a_file_that_was_kept_open_fails_the_run)
{
    struct model_fault fault = { MODEL_ERROR, MODEL_FLUSH, "/db/", .in_background = true,
                                 .nth = 2 }; /* the first is the preparation's */
    struct model_disk fs = files_stage((struct model){ .faults = { fault } },
                                       SET("db", "Count='1' Size='8K' KeepOpen='true'"),
                                       SCENARIO("s", "<Write Set='db' Bytes='4K'/>"));
    struct trial trial = files_expect(1, &fs, ONE_PASS);

    assert_contains(trial.err, "cached writes were lost");
    ck_assert_str_eq(last_end(trial.xml), "failed");
    ck_assert_uint_eq(trial.log.count, 1);
}

/* The process cannot end while the model hangs, so its report must be complete before that. */
static struct trial report_then_release(const struct model_disk *fs, struct job job)
{
    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(fs);
    return files_end(fs, job, 1);
}

static const enum model_op hanging[] = { MODEL_CREATE, MODEL_READ, MODEL_CLOSE, MODEL_RENAME };

TEST_EACH(a_call_older_than_the_timeout_ends_the_run_as_hung, hanging)
{
    struct model_disk fs =
        faulty((struct model_fault){ .kind = MODEL_HANG, .ops = hanging[_i], .nth = 7 });
    struct trial trial = report_then_release(&fs, files_start(&fs, "-d600 --set IoTimeout=1"));

    assert_valid(trial.xml, "schema/results.xsd");
    ck_assert_str_eq(last_end(trial.xml), "hung");
    assert_contains(trial.err, "m: hung: 1 request is unfinished");
    assert_between(files_figure(trial, "life.count"), 1, 6);
    assert_between(files_figure(trial, "max"), 1000, INFINITY);
}

TEST(a_scenario_may_outlast_the_timeout_if_none_of_its_calls_does)
{
    struct model_disk fs = files_stage(
        (struct model){ .service_us = 50000 }, SET("box", "Count='1'"),
        SCENARIO("s", "<Stat Set='box'/><Stat Repeat='24'/><Think Ms='1200'/><Touch/>"));

    ck_assert_double_eq(files_figure(files_run(&fs, ONE_PASS " --set IoTimeout=1"), "count"), 1);
}

TEST(a_stall_that_the_window_cuts_off_is_in_the_latencies)
{
    struct model_disk fs = files_stage(
        (struct model){
            .faults = { { .kind = MODEL_STALL, .ops = MODEL_STAT, .nth = 3, .stall_ms = 900 } } },
        SET("box", "Count='4'"), SCENARIO("s", "<Stat Set='box'/><Touch/>"));
    struct trial trial = files_run(&fs, "-d0.7");

    ck_assert_double_eq(files_figure(trial, "count"), 2);
    assert_between(files_figure(trial, "s.max"), 900, INFINITY);
    assert_between(files_figure(trial, "stat.max"), 900, INFINITY);
}

TEST(a_signal_on_a_hung_file_system_gives_a_report)
{
    struct model_disk fs = faulty((struct model_fault){ .kind = MODEL_HANG, .nth = 100 });
    struct job job = files_start(&fs, "-d600 --set IoTimeout=0");

    files_await(&fs, job, 100);
    kill(job.pid, SIGINT);
    ck_assert_str_eq(last_end(report_then_release(&fs, job).xml), "hung");
}

static const char *const long_scenarios[] = {
    "<Stat Set='box'/>",
    "<Stat Set='box'/><Think Ms='600000'/><Touch/>",
    "<Stat Set='box'/><Touch Repeat='1000000000'/>",
    "<Open Set='box'/><Write At='end' Bytes='1G' BlockSize='1'/>",
};

TEST_EACH(a_signal_ends_the_run_promptly_and_the_tree_is_removed, long_scenarios)
{
    struct model_disk fs = files_stage((struct model){ .service_us = 200 }, SET("box", "Count='9'"),
                                       test_format(SCENARIO("s", "%s"), long_scenarios[_i]));
    struct job job = files_start(&fs, "-d600 --set ThreadsPerFile=3");

    files_await(&fs, job, 3);
    kill(job.pid, _i % 2 ? SIGTERM : SIGINT);
    struct trial trial = files_end(&fs, job, 128 + (_i % 2 ? SIGTERM : SIGINT));

    ck_assert_str_eq(last_end(trial.xml), "interrupted");
    assert_between(files_figure(trial, "count"), 0, _i ? 0 : trial.log.count);
    ck_assert_str_eq(shell_ok("ls -A m").out, "");
}

/* Batches */

#define CHURN SCENARIO("s", "<Delete Set='box'/><Create Set='spare'/><Write/>")
#define CHURN_SETS SET("box", "Count='10'") SET("spare", "Count='10' Existing='0' Size='1K'")

TEST(a_killed_batch_resumes_and_every_run_starts_from_the_stated_sets)
{
    struct model_disk fs = files_stage((struct model){ .faults = { { .kind = MODEL_STALL,
                                                                     .ops = MODEL_WRITE,
                                                                     .nth = 15,
                                                                     .stall_ms = 1000 } } },
                                       CHURN_SETS, CHURN);
    struct job job = files_start(&fs, ONE_PASS " --repeat 3 --out r.xml");

    wait_until(struck(&fs).count == 1);
    kill(job.pid, SIGKILL);
    expect_status(job_wait(job), 128 + SIGKILL);
    struct trial trial = files_run(&fs, ONE_PASS " --repeat 3 --out r.xml --resume");

    assert_contains(trial.err, "at run 2");
    ck_assert_int_eq(xpath_count(read_text("r.xml"),
                                 "//Summary[@End='complete']/Metric[@Name='count'][@Value=10]"),
                     3);
    ck_assert_uint_eq(model_only(trial.log, MODEL_WRITE).count, 15 + 20);
    ck_assert_str_eq(shell_ok("ls -A m").out, "");
}

TEST(a_baseline_tells_which_operation_became_slower)
{
    struct model_disk fs =
        files_stage((struct model){ .times = { { MODEL_DELETE, 1000 } } }, CHURN_SETS, CHURN);
    struct model_disk slow = model_fs_start(
        "slow", (struct model){ .workers_only = true, .times = { { MODEL_DELETE, 30000 } } });

    files_run(&fs, ONE_PASS " --repeat 3 --out fast.xml");
    files_expect(4, &slow,
                 ONE_PASS " --repeat 3 --out slow.xml --baseline fast.xml "
                          "--require 'delete.min~50%%'");
    shell_ok("diskspd --report fast.xml --baseline slow.xml --require 'delete.min~50%%' "
             "--require 's.count~1%%'");
}
