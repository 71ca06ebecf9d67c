/* What jobs write besides their final report: logs, and the reports of --status-interval. */
#include <signal.h>

#include "e2e/trial.h"

#define LOGS "write_bw_log\nwrite_iops_log=i\nwrite_lat_log=l\n"
#define TIMED "diskspd-fio --name=a --size=1m --time_based --output-format=json "

static const char *const jobs[] = {
    "[global]\nsize=32k\n" LOGS "[a]\nnumjobs=3\nlog_offset=1\n[b]\nrw=write\nfsync=2\n"
    "[c]\nstonewall\nnrfiles=2\nbs=8k\nnumjobs=2\n",
    "[global]\nsize=32k\nper_job_logs=0\n" LOGS "[a]\nnumjobs=2\n[b]\nstonewall\nrw=write\n",
    "[a]\nsize=32k\n[b]\nsize=32k\nloops=3\nwrite_iops_log\nlog_offset=1\nlog_entries=2048\n",
};

/* The names of the logs in a folder, each with its rows less their times and values. */
static const char *shape_of_logs(const char *folder)
{
    return shell_ok("cd %s && for f in *.log; do echo $f; cut -d, -f3- $f; done", folder).out;
}

TEST_EACH(files_and_rows_are_those_of_fio, jobs)
{
    skip_unless_installed("fio");
    write_text("j.fio", jobs[_i]);
    shell_ok("mkdir theirs ours converted && (cd theirs && fio ../j.fio)");
    for (int again = 0; again < 2; again++)
        ck_assert_str_eq(shell_ok("cd ours && diskspd-fio ../j.fio").err, "");
    shell_ok("cd converted && diskspd -X ../j.fio -Rpxml --brief >p.xml && diskspd -X p.xml");
    ck_assert_str_eq(shape_of_logs("ours"), shape_of_logs("theirs"));
    ck_assert_str_eq(shape_of_logs("converted"), shape_of_logs("theirs"));
    shell_ok("! ls ours/*.kept");
}

TEST(each_job_has_its_own_interval_and_start)
{
    write_text("j.fio", "[global]\nsize=1m\ntime_based\nrate_iops=200\nwrite_iops_log=p\n"
                        "[a]\nruntime=600ms\nlog_avg_msec=300\nnrfiles=3\n"
                        "[b]\nramp_time=200ms\nruntime=560ms\nlog_avg_msec=200\n");
    shell_ok("diskspd-fio j.fio");
    ck_assert_str_eq(shell_ok("cut -d, -f1 p_iops.1.log p_iops.2.log | xargs").out,
                     "300 600 200 400 560\n");
}

TEST(a_log_never_replaces_the_job_its_file_or_its_report)
{
    write_text("j_bw.1.log", "[j]\nsize=4k\nwrite_bw_log\n");
    assert_contains(shell_expect(1, "diskspd-fio j_bw.1.log").err, "would replace the profile");
    assert_contains(shell_expect(1, TIMED "--runtime=1 --write_bw_log --filename=a_bw.1.log").err,
                    "would replace the target");
    assert_contains(shell_expect(1, TIMED "--runtime=1 --write_bw_log --output=a_bw.1.log").err,
                    "would replace the report");
    assert_contains(shell(TIMED "--runtime=1 --write_hist_log=h").err, "write_hist_log is refused");
    ck_assert_str_eq(shell_ok("ls -A").out, "j_bw.1.log\n");
}

/* Over the reports in a file, as an array. */
static void assert_reports(const char *path, const char *condition)
{
    ck_assert_msg(
        shell("jq -es '%s' %s", condition, path).status == 0, "not %s in %s", condition,
        shell("jq -c '[.diskspd.trust, (.jobs[] | .error, .read.total_ios)]' %s | tail", path).out);
}

static size_t count_reports(const char *text)
{
    size_t count = 0;

    for (; (text = strstr(text, "\n}\n")); text++)
        count++;
    return count;
}

TEST(reports_come_during_a_stall_and_count_all_before_it)
{
    skip_unless_installed("jq");

    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 1000, .faults = { { MODEL_HANG, .nth = 21 } } });
    struct job job = job_start("exec " TIMED "--runtime=50 --direct=1 --filename=%s "
                               "--status-interval=100ms",
                               disk.path);

    trial_await(&disk, job, 21);

    size_t before = count_reports(job_out(job));

    wait_until(count_reports(job_out(job)) >= before + 3);
    model_stop(&disk);
    write_text("r.json", expect_status(job_wait(job), 1).out);
    assert_reports("r.json",
                   ".[:-1] | all(.jobs[0].error == 0 and .diskspd.trust == \"not-checked\")");
    assert_reports("r.json", ".[-3:] | all(.jobs[0].read | .total_ios > 0)");
    assert_reports(
        "r.json",
        ".[-3:] | map(.jobs[0].read | [.total_ios, .io_bytes, .clat_ns]) | unique | length == 1");
    assert_reports("r.json", ".[-2].jobs[0].read.clat_ns.percentile[\"1.000000\"] >= 1e6");
    assert_reports(
        "r.json",
        "map(.diskspd.warnings | tostring | test(\"not final\")) | .[0] and (.[-1] | not)");
    assert_reports("r.json", ".[-2].jobs[0].read.iops < .[-3].jobs[0].read.iops");
}

TEST(the_output_file_grows_and_is_replaced_by_the_next_command)
{
    skip_unless_installed("jq");

    struct job job = job_start("exec diskspd-fio --output-format=json --output=r.json --size=1m "
                               "--status-interval=300ms --name=first --name=second --stonewall "
                               "--time_based --runtime=50 --numjobs=2 --group_reporting "
                               "--rate_iops=5000");

    wait_until(
        shell("jq -es 'map(select(.jobs[1].read.iops_samples > 0)) | length > 1' r.json").status ==
        0);
    kill(job.pid, SIGINT);
    ck_assert_str_eq(job_wait(job).out, "");
    assert_reports("r.json", "map(select(.jobs[1])) | all(.jobs[0].read.total_ios == 256)");
    assert_reports("r.json", "map(.jobs[1].read.total_ios) | . == sort");
    assert_reports("r.json", "all(.jobs[].read | .io_bytes == 4096 * .total_ios)");
    shell_ok(TIMED "--runtime=10ms --status-interval=9 --output=r.json && ! ls *.kept");
    assert_reports("r.json", "length == 1");
}

TEST(a_reader_that_stalls_holds_up_neither_the_load_nor_its_logs)
{
    struct job job =
        job_start(TIMED "--runtime=2 --status-interval=1ms --numjobs=20 --rate_iops=9 "
                        "--write_iops_log | "
                        "{ until [ -e a_iops.20.log ]; do sleep 0.1; done; tail -n1; }");

    ck_assert_str_eq(expect_status(job_wait(job), 0).out, "}\n");
}
