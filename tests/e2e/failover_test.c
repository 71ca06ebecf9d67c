/* OnError and outages, on the model disk and the model file system. Faults are planted by the
 * number of requests, and runs end by their amount of work, so a slow machine changes only the
 * times, which are taken from the model's log. */
#include <errno.h>
#include <signal.h>

#include "base/arith.h"
#include "e2e/files_trial.h"
#include "e2e/network.h"

#define GO_ON "--set OnError=continue "
#define LIMITED "--require 'outage<30s' "
#define BLOCKS "-Su -L " ONE_PASS " "

static struct model_disk disk_with(const char *folder, struct model_fault fault)
{
    return model_start(folder, (struct model){ .size_bytes = 2 * MIB,
                                               .service_us = 200,
                                               .stores_data = true,
                                               .faults = { fault } });
}

static struct model_fault errors(unsigned ops, uint64_t count)
{
    return (struct model_fault){ MODEL_ERROR, ops, .nth = 20, .count = count };
}

static bool has_failed(const struct model_request *request, const void *failed)
{
    return (request->fault == MODEL_ERROR) == *(const bool *)failed;
}

static struct model_log failures(struct model_log log)
{
    return model_where(log, has_failed, &(bool){ true });
}

static struct model_log successes(struct model_log log)
{
    return model_where(log, has_failed, &(bool){ false });
}

/* The longest time between two good replies. */
static double longest_gap_ms(struct model_log log)
{
    struct model_log good = successes(log);
    double longest_ms = 0;

    for (size_t i = 0; i < good.count; i++) {
        uint64_t before_ns = 0, reply_ns = good.requests[i].reply_ns;

        for (size_t k = 0; k < good.count; k++)
            if (k != i && good.requests[k].reply_ns <= reply_ns)
                before_ns = max_u64(before_ns, good.requests[k].reply_ns);
        if (before_ns > 0)
            longest_ms = fmax(longest_ms, (double)(reply_ns - before_ns) / 1e6);
    }
    return longest_ms;
}

static void assert_timed(const char *xml, struct model_log log)
{
    double expected_ms = longest_gap_ms(log);

    assert_near(xpath_metric(xml, "outage"), expected_ms, expected_ms / 10);
    assert_near(xpath_number(xml, "//Outage[not(../Outage/@Seconds > @Seconds)]/@Seconds") * 1000,
                xpath_metric(xml, "outage"), 0.001);
}

TEST_EACH(errors_are_timed_and_not_counted_as_io, backend_flags)
{
    hurry();

    struct model_disk disk = disk_with("m", errors(0, 130));
    struct trial trial = trial_run(&disk, GO_ON LIMITED ONE_PASS " %s", backend_flags[_i]);

    assert_valid(trial.xml, "schema/results.xsd");
    assert_timed(trial.xml, trial.log);
    ck_assert_double_eq(xpath_metric(trial.xml, "errors"), 130);
    ck_assert_double_eq(xpath_metric(trial.xml, "ios"), 512 - 130);
    ck_assert_int_eq(xpath_count(trial.xml, "//Metric[@Name = 'seconds']"), 0);
    assert_contains(trial.err, "Input/output error");
    /* No spinning: but for those that were out at first, the failures come 10 ms apart. */
    ck_assert_double_ge(longest_gap_ms(trial.log), (130 - 16) * 10);
    ck_assert_double_lt(xpath_number(trial.xml, "//Summary/Worker/@BusyPercent"), 25);
}

TEST_EACH(a_stall_is_an_outage_of_all_threads_without_onerror, backend_flags)
{
    hurry();

    struct model_disk disk =
        disk_with("m", (struct model_fault){ MODEL_STALL, .nth = 50, .stall_ms = 1300 });
    struct trial trial =
        trial_expect(4, &disk, ONE_PASS " -t3 -si --require 'outage<1s' %s", backend_flags[_i]);

    assert_timed(trial.xml, trial.log);
    ck_assert_int_eq(xpath_count(trial.xml, "//Outage[@Seconds > 1.2][@Cause = 'stall']"), 1);
}

TEST(reads_and_a_healthy_target_do_not_hide_failing_writes)
{
    hurry();

    struct model_disk good = disk_with("good", (struct model_fault){ 0 });
    struct model_disk disk = disk_with("m", errors(MODEL_WRITE, 130));
    struct trial trial =
        trial_expect(4, &disk, BLOCKS GO_ON "-o1 -w50 --require 'outage<1s' --overwrite %s %s",
                     good.path, good.path);

    assert_timed(trial.xml, model_only(trial.log, MODEL_WRITE));
    ck_assert_int_eq(xpath_count(trial.xml, "//Outage[@For = 'target2'][@Cause = 'errors']"), 1);
    ck_assert_double_eq(xpath_metric(trial.xml, "target1.errors"), 0);
}

static const struct {
    const char *limits;
    int status;
} verdicts[] = {
    { "", 1 },
    { "--require 'iops>1'", 1 },
    { "--require 'write.errors<99'", 1 },
    { "--require 'read.errors<99'", 0 },
    { "--require 'errors<3'", 4 },
    { LIMITED "--repeat 2", 0 },
    { LIMITED "--require 'p90<30s'", 0 },
    { LIMITED "--require 'p99<30s'", 5 }, /* 10 of 512 have no latency */
    { LIMITED "--require 'max<30s'", 5 },
    { LIMITED "--require 'max<30s' --set Rate=5000", 0 },
};

TEST_EACH(errors_need_a_limit_and_flatter_no_other, verdicts)
{
    struct model_disk disk = disk_with("m", errors(0, 10));
    struct trial trial =
        trial_expect(verdicts[_i].status, &disk, BLOCKS GO_ON "-o1 %s", verdicts[_i].limits);

    ck_assert_str_eq(last_end(trial.xml), "complete");
    ck_assert_int_eq(strstr(trial.err, "no limit on errors or outage") != NULL,
                     verdicts[_i].status == 1);
    write_text("r.xml", trial.xml);
    ck_assert_int_eq(
        xpath_count(shell_ok("diskspd --report r.xml -Rjunit").out, "//error | //failure") > 0,
        verdicts[_i].status != 0);
}

TEST(an_outage_that_is_not_over_never_passes)
{
    struct model_disk disk = disk_with("m", errors(0, MODEL_FOREVER));
    struct trial trial = trial_expect(5, &disk, BLOCKS GO_ON LIMITED "-o1 -f128K");

    ck_assert_int_eq(xpath_count(trial.xml, "//Outage[@Open = 'true']"), 1);
    write_text("r.xml", trial.xml);
    assert_contains(shell_expect(5, "diskspd --report r.xml -Rsummary --require 'outage<99s'").out,
                    "not over");
    shell_expect(4, "diskspd --report r.xml --require 'outage<50ms'");
    shell_expect(5, "diskspd --report r.xml --require 'errors<1000'");
}

TEST(a_search_does_not_pass_over_a_probe_whose_outage_was_not_over)
{
    /* The first probe has 32 requests, and ends with the errors. */
    struct model_disk disk = disk_with("m", errors(0, 13));
    struct trial trial =
        trial_expect(5, &disk, BLOCKS GO_ON LIMITED "-o1 -f128K --vary SubmitBatch=1..4");

    ck_assert_int_eq(xpath_count(trial.xml, "//Outage[@Open = 'true']"), 1);
    ck_assert_int_gt(xpath_count(trial.xml, "//Summary[not(Outage)]"), 0);
}

TEST(resuming_does_not_erase_an_outage_that_was_within_its_limit_so_far)
{
    struct model_disk disk = disk_with("m", errors(0, 200));
    const char *command = "exec diskspd -W0 -b4K -o1 " BLOCKS GO_ON LIMITED "--out r.xml";
    struct job job = job_start("%s %s", command, disk.path);

    wait_until(model_request_count(&disk) > 25);
    kill(job.pid, SIGINT);
    job_wait(job);
    shell_expect(5, "%s --resume %s", command, disk.path);
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//FailedTry"), 1);
}

TEST(every_report_tells_of_outages_and_a_resumed_batch_of_its_errors)
{
    static const char *const formats[] = { "text", "summary", "html", "markdown", "junit" };
    struct model_disk disk = disk_with("m", errors(0, 10));

    shell_expect(1, "diskspd -W0 -b4K -o1 " BLOCKS GO_ON "--repeat 2 --out r.xml %s", disk.path);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *out = shell_ok("diskspd --report r.xml -R%s | tr '\\n' ' '", formats[i]).out;

        assert_contains(out, "one outage");
        assert_contains(out, "10 requests failed");
    }
    assert_contains(shell_ok("diskspd --report r.xml -Rjson").out, "\"cause\": \"errors\"");
    assert_contains(
        shell_ok("diskspd --report r.xml -Rcsv").out,
        test_format(",%s,", xpath_text(read_text("r.xml"), "//Metric[@Name = 'outage']/@Value")));
    shell_ok("diskspd --report r.xml " LIMITED);
    shell_expect(1, "diskspd -W0 -b4K -o1 " BLOCKS GO_ON "--repeat 2 --out r.xml --resume %s",
                 disk.path);
    ck_assert_uint_eq(model_request_count(&disk), 1024);
}

TEST(a_healthy_run_has_an_outage_of_zero_and_an_old_result_has_none)
{
    shell_ok("diskspd -W0 -c64K -b4K -Su -o1 -i1 -j1200 --set TotalIos=2 --out r.xml t");
    ck_assert_double_eq(xpath_metric(read_text("r.xml"), "outage"), 0);
    shell_ok("sed -i '/<Metric Name=\"[a-z0-9.]*outage\"/d' r.xml");
    shell_expect(5, "diskspd --report r.xml " LIMITED);
}

TEST(a_request_may_outlast_the_timeout_until_the_time_is_up)
{
    struct model_disk disk = disk_with("m", (struct model_fault){ MODEL_HANG, .nth = 1 });
    struct job job = job_start(
        "exec diskspd -Rxml -W0 -d1.5 -b4K -Su -o1 --set IoTimeout=0.5 " GO_ON LIMITED "%s",
        disk.path);

    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(&disk);

    struct ran ran = expect_status(job_wait(job), 1);

    ck_assert_str_eq(last_end(ran.out), "hung");
    ck_assert_double_eq(xpath_number(ran.out, "//Summary/@Seconds"), 1.5);
    ck_assert_int_eq(xpath_count(ran.out, "//Outage[@Open = 'true'][@Cause = 'stall']"), 1);
}

TEST(a_run_without_an_end_gives_up_on_errors_after_the_timeout)
{
    struct model_disk disk =
        model_start("m", (struct model){ .faults = { errors(0, MODEL_FOREVER) } });

    assert_contains(trial_expect(1, &disk, BLOCKS GO_ON LIMITED "--set IoTimeout=0.5").err,
                    "IoTimeout");
}

TEST(outages_show_while_the_run_goes_on)
{
    struct model_disk disk = disk_with("m", errors(0, 5));
    struct job job = trial_start(&disk, GO_ON "-Su -o1 -d600 --save-every 1 --out r.xml");

    wait_until(shell("grep -q '<Outage .*Cause=\"errors\"/>' r.xml").status == 0);
    kill(job.pid, SIGUSR1);
    wait_until(strstr(job_err(job), "5 requests failed"));
    kill(job.pid, SIGINT);
    expect_status(job_wait(job), 128 + SIGINT);
}

TEST(a_paused_process_passes_no_limit)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 2000 });
    struct job job = trial_start(&disk, BLOCKS LIMITED "-o1 -f2M");

    trial_await(&disk, job, 5);
    kill(job.pid, SIGSTOP);
    sleep_ms(1100);
    kill(job.pid, SIGCONT);
    trial_end(&disk, job, 5);
}

static const struct {
    struct model_fault second;
    const char *flags, *said;
    int status;
} verified[] = {
    { { 0 }, "-Su", "", 0 },
    { { MODEL_LOSE, MODEL_WRITE, .nth = 100 }, "-Su", "verification failed", 1 },
    { { MODEL_ERROR, MODEL_FLUSH, .nth = 2 }, "-Su --set FlushEvery=8", "", 0 },
    { { MODEL_ERROR, MODEL_FLUSH, .nth = 2 }, "--set FlushEvery=8", "Verify cannot go on", 1 },
};

TEST_EACH(verify_accuses_no_failed_write_and_misses_no_lost_one, verified)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .size_bytes = MIB,
                             .stores_data = true,
                             .faults = { errors(MODEL_WRITE, 5), verified[_i].second } });
    struct trial trial =
        trial_expect(verified[_i].status, &disk,
                     GO_ON LIMITED ONE_PASS " -o1 -w100 --set Verify=true %s", verified[_i].flags);

    assert_contains(trial.err, verified[_i].said);
}

TEST(a_healthy_rank_hides_no_outage)
{
    network_isolate_for_mpi();
    disk_with("m0", (struct model_fault){ 0 });
    disk_with("m1", errors(0, 30));

    struct ran ran = shell_expect(4, "mpirun -n 2 diskspd-mpi -Rxml -W0 -b4K -o1 " BLOCKS GO_ON
                                     "--require 'outage<250ms' 'm{rank}/disk'");

    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(ran.out, "//Outage[@Rank = 1][@Seconds >= 0.3]"), 1);
}

/* ---- Scenarios ---- */

TEST(a_scenario_is_down_until_it_succeeds_as_a_whole)
{
    hurry();

    struct model_disk fs =
        files_stage((struct model){ .faults = { errors(MODEL_FLUSH, 130) } },
                    SET("box", "Count='200' Existing='0' Size='4K'"),
                    SCENARIO("add", "<Create Set='box'/><Write/><Flush/><Close/>"));
    struct trial trial = files_run(&fs, GO_ON LIMITED ONE_PASS);

    assert_timed(trial.xml, model_only(trial.log, MODEL_FLUSH));
    ck_assert_double_eq(xpath_metric(trial.xml, "add.count"), 70);
    ck_assert_uint_eq(model_only(trial.log, MODEL_CLOSE).count, 200);
}

static const unsigned failing_calls[] = {
    MODEL_CREATE | MODEL_OPEN | MODEL_STAT | MODEL_LIST | MODEL_READ,
    MODEL_WRITE | MODEL_COPY | MODEL_TRUNCATE,
    MODEL_FLUSH | MODEL_CLOSE,
    MODEL_RENAME | MODEL_DELETE | MODEL_MKDIR | MODEL_RMDIR,
};

/* Any wrong idea of a file would show as an error that the model did not plant, or to Verify. */
TEST_EACH(files_are_in_order_after_any_failed_step, failing_calls)
{
    struct model_fault fault = { MODEL_ERROR, failing_calls[_i], .until_ms = 400,
                                 .count = MODEL_FOREVER };
    struct model_disk fs = files_stage(
        (struct model){ .faults = { fault } },
        SET("box", "Count='60' Existing='50' Size='1K..9K'") CROWD_SETS, CROWD_SCENARIOS);
    struct trial trial =
        files_expect(1, &fs, GO_ON "-d1.5 --set ThreadsPerFile=3 --set Verify=true");

    ck_assert_msg(strcmp(last_end(trial.xml), "complete") == 0, "%s", trial.err);
    assert_between(xpath_metric(trial.xml, "errors"), 1, failures(trial.log).count);
}

/* The first call fails, and the second finds that it took effect all the same. */
TEST_CASES(a_name_that_is_not_what_it_should_be_is_left_alone, 2)
{
    enum model_op op = _i ? MODEL_CREATE : MODEL_DELETE;
    struct model_disk fs = files_stage(
        (struct model){
            .faults = { { MODEL_ERROR, op, .nth = 1 },
                        { MODEL_ERROR, op, .nth = 2, .error = _i ? EEXIST : ENOENT } } },
        SET("box", "Count='1' Existing='0' Size='4K'"),
        SCENARIO("add", "<Create Set='box'/><Write/>") SCENARIO("drop", "<Delete Set='box'/>"));
    struct job job = files_start(&fs, GO_ON "-d600 --set Verify=true");

    wait_until(failures(model_log(&fs)).count == 2);
    sleep_ms(200);
    kill(job.pid, SIGINT);

    struct trial trial = files_end(&fs, job, 128 + SIGINT);

    ck_assert_uint_eq(model_only(trial.log, op).count, 2);
}

TEST(with_verify_a_file_that_is_gone_ends_the_run)
{
    struct model_disk fs = files_stage(
        (struct model){ .faults = { { MODEL_ERROR, MODEL_OPEN, .nth = 5, .error = ENOENT } } },
        SET("box", "Count='20' Size='4K'"), SCENARIO("get", "<Open Set='box'/><Read/>"));

    ck_assert_str_eq(
        last_end(files_expect(1, &fs, GO_ON LIMITED ONE_PASS " --set Verify=true").xml), "failed");
}

/* ---- fio ---- */

static const struct {
    const char *options, *refusal;
} jobs[] = {
    { "--continue_on_error=io", NULL },
    { "--continue_on_error=all", NULL },
    { "--continue_on_error=read", NULL },
    { "--continue_on_error=write", "all its requests" },
    { "--continue_on_error=verify", "wrong data" },
    { "--continue_on_error=all --rw=write --verify=crc32c", "wrong data" },
    { "--continue_on_error=io --name=b --filename=m/disk", "all go on" },
};

TEST_EACH(fio_goes_on_where_it_means_the_same, jobs)
{
    struct model_disk disk = disk_with("m", errors(0, 3));
    struct ran ran =
        shell_expect(jobs[_i].refusal ? 3 : 1,
                     "diskspd-fio --name=a --filename=m/disk --direct=1 %s", jobs[_i].options);

    if (jobs[_i].refusal) {
        assert_contains(ran.err, jobs[_i].refusal);
        return;
    }
    assert_contains(ran.out, "3 requests failed");
    ck_assert_uint_eq(model_request_count(&disk), 512);
}
