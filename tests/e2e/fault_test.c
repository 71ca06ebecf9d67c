/* Errors, hangs and signals in a run: it ends, says why, and reports what it measured. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "e2e/safety.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

/* A run that only a fault will end within the test's time. */
#define ENDLESS "diskspd -W0 -d600 -b4K -L -Rxml --overwrite m/disk"

static struct model_disk faulty_disk(struct model_fault fault)
{
    return model_start("m", (struct model){ .service_us = 1000, .faults = { fault } });
}

static size_t count_with(const struct model_disk *disk, enum model_fault_kind kind)
{
    struct model_log log = model_only(model_log(disk), MODEL_READ | MODEL_WRITE);
    size_t count = 0;

    for (size_t i = 0; i < log.count; i++)
        count += log.requests[i].fault == kind;
    return count;
}

static const struct {
    struct model_fault fault;
    const char *flags, *operation, *cause;
} errors[] = {
    { { .kind = MODEL_ERROR, .nth = 200 }, "", "read", "Input/output error" },
    { { .kind = MODEL_ERROR, .nth = 200, .error = ENOSPC }, "-w100", "write", "No space left" },
    { { .kind = MODEL_EMPTY, .nth = 200 }, "", "read", "" },
};

TEST_CASES(io_error_ends_the_run_at_once_and_is_not_counted, 3 * COUNT_OF(errors))
{
    struct model_disk disk = faulty_disk(errors[_i / 3].fault);
    struct ran ran =
        shell_expect(1, ENDLESS " %s %s m/disk", backend_flags[_i % 3], errors[_i / 3].flags);

    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_str_eq(last_end(ran.out), "failed");
    assert_contains(ran.err, "m/disk");
    assert_contains(ran.err, errors[_i / 3].operation);
    assert_contains(ran.err, errors[_i / 3].cause);
    assert_contains(ran.err, test_format("%" PRIu64, model_log(&disk).requests[199].offset));
    assert_between(model_request_count(&disk), 200, 208);
    assert_between(xpath_metric(ran.out, "ios"), 1, count_with(&disk, MODEL_HEALTHY));
    ck_assert_double_eq(xpath_metric(ran.out, "errors"), 1);
}

TEST_EACH(failed_flush_ends_the_run, backend_flags)
{
    faulty_disk((struct model_fault){ .kind = MODEL_ERROR, .ops = MODEL_FLUSH, .nth = 10 });
    struct ran ran =
        shell_expect(1, ENDLESS " %s -w100 --set FlushEvery=4 m/disk", backend_flags[_i]);

    ck_assert_str_eq(last_end(ran.out), "failed");
    assert_contains(ran.err, "flush");
    assert_contains(ran.err, "Input/output error");
}

TEST(error_in_one_thread_stops_the_others_and_the_later_spans)
{
    faulty_disk((struct model_fault){ .kind = MODEL_ERROR, .nth = 50 });
    write_profile("p.xml", test_format("%s%s", span_xml("", "m/disk", ""),
                                       span_xml("", "later", "<FileSize>1M</FileSize>")));
    struct ran ran = shell_expect(1, "diskspd -X p.xml -W0 -d600 --set ThreadsPerFile=3 -Rxml");

    ck_assert_str_eq(xpath_text(ran.out, "/Results/TimeSpan[1]/Summary/@End"), "failed");
    shell_ok("test ! -e later");
}

TEST(error_in_the_warm_up_still_gives_a_document)
{
    faulty_disk((struct model_fault){ .kind = MODEL_ERROR, .nth = 5 });
    struct ran ran = shell_expect(1, "diskspd -W600 -Su -Rxml m/disk");

    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_str_eq(last_end(ran.out), "failed");
    ck_assert_int_eq(xpath_count(ran.out, "//ReadCount[. > 0]"), 0);
}

static const char *const cached_flags[] = { "-o4 --set Backend=io_uring",
                                            "-o4 --set Backend=libaio", "-o1 --set Backend=sync",
                                            "-Sm" };

TEST_EACH(file_truncated_under_a_run_fails_it, cached_flags)
{
    shell_ok("diskspd " BRIEFLY " -c1M t");
    const char *before = checksum("t");
    struct job job =
        job_start("exec diskspd -W0 -d600 -b4K -r -w1 -g2000i -Rxml %s t", cached_flags[_i]);

    wait_until(strcmp(checksum("t"), before) != 0);
    shell_ok("truncate -s 0 t");
    struct ran ran = expect_status(job_wait(job), 1);
    ck_assert_str_eq(last_end(ran.out), "failed");
    assert_contains(ran.err, "offset");
}

TEST_EACH(full_disk_fails_the_run, cached_flags)
{
    mount_small("tmpfs", 2 * MIB, "fs");
    struct ran ran = shell_expect(
        1, "diskspd -W0 -d600 -c64M --set Prepare=sparse -w100 -Rxml %s fs/t", cached_flags[_i]);

    ck_assert_str_eq(last_end(ran.out), "failed");
    assert_contains(ran.err, "write");
    ck_assert_int_eq(xpath_count(ran.out, "//Thread/Target/WriteBytes[. > 2097152]"), 0);
}

TEST(verification_mismatch_is_status_1)
{
    model_start("m", (struct model){ .size_bytes = 256 * KIB,
                                     .stores_data = true,
                                     .faults = { { .kind = MODEL_CORRUPT, .nth = 9 } } });
    struct ran ran = shell_expect(1, "diskspd -b4K -Su -w100 --set Passes=1 --set Verify=true "
                                     "-o1 -Rxml --overwrite m/disk m/disk");

    ck_assert_str_eq(last_end(ran.out), "failed");
    assert_contains(ran.err, "offset 34816"); /* the middle of the ninth block */
}

/* The process cannot end while the disk hangs, so its report must be complete before that. */
static struct ran report_then_release(struct job job, const struct model_disk *disk)
{
    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(disk);
    return job_wait(job);
}

TEST_EACH(request_older_than_the_timeout_ends_the_run_as_hung, backend_flags)
{
    struct model_disk disk = faulty_disk((struct model_fault){ .kind = MODEL_HANG, .nth = 100 });
    struct job job = job_start("exec " ENDLESS " %s --set IoTimeout=0.3 m/disk", backend_flags[_i]);
    struct ran ran = expect_status(report_then_release(job, &disk), 1);

    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_str_eq(last_end(ran.out), "hung");
    assert_contains(ran.err, "unfinished, the oldest for");
    assert_between(xpath_metric(ran.out, "ios"), 1, count_with(&disk, MODEL_HEALTHY));
}

TEST(page_fault_that_hangs_ends_the_run_as_hung)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .cached = true, .faults = { { .kind = MODEL_HANG, .nth = 20 } } });
    struct job job = job_start("exec " ENDLESS " -Sm -r --set IoTimeout=0.3 m/disk");

    ck_assert_str_eq(last_end(expect_status(report_then_release(job, &disk), 1).out), "hung");
}

TEST(results_of_a_hung_run_are_closed_before_teardown)
{
    faulty_disk((struct model_fault){ .kind = MODEL_HANG, .nth = 100 });
    job_start(ENDLESS " -Su -o1 --set IoTimeout=0.2 --out r.html --out r.xml m/disk | "
                      "{ cat > piped.xml; touch closed; }");
    wait_until(access("closed", F_OK) == 0);
    ck_assert_str_eq(last_end(read_text("piped.xml")), "hung");
    wait_until(access("r.html", F_OK) == 0);
    assert_contains(read_text("r.html"), "</html>");
    ck_assert_str_eq(last_end(read_text("r.xml")), "hung");
}

TEST(timeout_of_0_outlasts_a_stall)
{
    faulty_disk((struct model_fault){ .kind = MODEL_STALL, .nth = 10, .stall_ms = 500 });
    ck_assert_str_eq(last_end(shell_ok(ENDLESS " -Su -d0.2 --set IoTimeout=0 m/disk").out),
                     "complete");
}

TEST_EACH(signal_on_a_hung_disk_gives_a_report, backend_flags)
{
    struct model_disk disk =
        faulty_disk((struct model_fault){ .kind = MODEL_HANG, .nth = 100, .count = MODEL_FOREVER });
    struct job job = job_start("exec " ENDLESS " %s --set IoTimeout=0 m/disk", backend_flags[_i]);
    size_t depth = _i == 2 ? 1 : 4;

    wait_until(count_with(&disk, MODEL_HANG) == depth);
    uint64_t sent_ns = clock_now_ns();
    kill(job.pid, SIGINT);

    struct ran ran = expect_status(report_then_release(job, &disk), 1);
    ck_assert_uint_ge(clock_now_ns() - sent_ns, 1900 * NS_PER_MS);
    ck_assert_str_eq(last_end(ran.out), "hung");
    assert_contains(ran.err, test_format("%zu request", depth));
}

static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

TEST_CASES(signal_ends_the_run_with_results_for_the_time_measured, 3 * COUNT_OF(signals))
{
    struct model_disk disk = faulty_disk((struct model_fault){ 0 });
    struct job job = job_start("exec " ENDLESS " %s --out r.xml m/disk", backend_flags[_i % 3]);

    wait_until(model_request_count(&disk) > 200);
    kill(job.pid, signals[_i / 3]);

    struct ran ran = expect_status(job_wait(job), 128 + signals[_i / 3]);
    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_str_eq(last_end(ran.out), "interrupted");
    ck_assert_str_eq(last_end(read_text("r.xml")), "interrupted");
    assert_between(xpath_metric(ran.out, "ios"), 1, model_request_count(&disk));
    assert_between(xpath_number(ran.out, "//Summary/@Seconds"), 0.001, ran.seconds);
}

TEST(signal_still_prints_the_text_report)
{
    struct model_disk disk = faulty_disk((struct model_fault){ 0 });
    struct job job = job_start("exec diskspd -W0 -d600 -Su m/disk");

    wait_until(model_request_count(&disk) > 100);
    kill(job.pid, SIGINT);
    assert_contains(expect_status(job_wait(job), 128 + SIGINT).out, "\ntotal:");
}

TEST(second_signal_exits_at_once)
{
    struct model_disk disk = faulty_disk((struct model_fault){ .kind = MODEL_HANG, .nth = 10 });
    struct job job = job_start("exec " ENDLESS " -Su -o1 m/disk");

    wait_until(count_with(&disk, MODEL_HANG) == 1);
    kill(job.pid, SIGINT);
    wait_until(*job_err(job));
    sleep_ms(100); /* two signals in quick succession are one request */
    kill(job.pid, SIGINT);
    wait_until(strstr(read_text(test_format("/proc/%d/status", job.pid)), "zombie"));
    model_stop(&disk);
    assert_lacks(expect_status(job_wait(job), 128 + SIGINT).out, "</Results>");
}

TEST(stop_event_ends_the_batch_with_status_0)
{
    struct model_disk disk = faulty_disk((struct model_fault){ 0 });
    const char *event = test_format("fault-test-%d", getpid());
    struct job job = job_start("exec " ENDLESS " -Su -yp%s m/disk", event);

    wait_until(model_request_count(&disk) > 100);
    shell_ok("diskspd -ye%s", event);
    assert_between(xpath_metric(expect_status(job_wait(job), 0).out, "ios"), 1, INFINITY);
}

TEST(kill_leaves_every_finished_run_in_the_output_file)
{
    struct model_disk disk = faulty_disk((struct model_fault){ 0 });
    const char *quick = span_xml(BRIEF_SPAN, "t", "<FileSize>1M</FileSize>");

    write_profile("p.xml", test_format("%s%s%s", quick, quick,
                                       span_xml("<Duration>600</Duration>", "m/disk", "")));
    struct job job = job_start("exec diskspd -X p.xml --out r.xml");

    wait_until(model_request_count(&disk) > 0);
    kill(job.pid, SIGKILL);
    expect_status(job_wait(job), 128 + SIGKILL);
    const char *saved = read_text("r.xml");
    ck_assert_int_eq(xpath_count(saved, "/Results/TimeSpan/Summary[@End='complete']"), 2);

    shell_ok("diskspd " BRIEFLY " --out r.xml t");
    ck_assert_str_eq(read_text("r.xml.unfinished"), saved);
}

static const char *const pacings[] = { "-g100i", "-i1 -j10", "--set Rate=100",
                                       "--set Users=2 --set ThinkTime=20" };

TEST_CASES(paced_run_goes_on_after_being_suspended, 3 * COUNT_OF(pacings))
{
    struct model_disk disk = faulty_disk((struct model_fault){ 0 });
    struct job job =
        job_start("exec " ENDLESS " %s %s m/disk", backend_flags[_i % 3], pacings[_i / 3]);

    wait_until(model_request_count(&disk) > 5);
    kill(job.pid, SIGSTOP);
    sleep_ms(400);

    size_t stopped_at = model_request_count(&disk);
    uint64_t resumed_ns = clock_now_ns();
    kill(job.pid, SIGCONT);
    wait_until(model_request_count(&disk) > stopped_at + 10);
    kill(job.pid, SIGINT);
    ck_assert_str_eq(last_end(expect_status(job_wait(job), 128 + SIGINT).out), "interrupted");
    /* A worker that slept off the suspension once more would be 400 ms late. */
    assert_between(model_log(&disk).requests[stopped_at].arrival_ns - resumed_ns, 0,
                   300 * NS_PER_MS);
}

TEST_EACH(suspension_is_not_taken_for_a_hang, backend_flags)
{
    struct model_disk disk = faulty_disk((struct model_fault){ 0 });
    struct job job = job_start("exec " ENDLESS " %s --set IoTimeout=0.5 m/disk", backend_flags[_i]);

    wait_until(model_request_count(&disk) > 20);
    kill(job.pid, SIGSTOP);
    sleep_ms(700);

    size_t stopped_at = model_request_count(&disk);
    kill(job.pid, SIGCONT);
    wait_until(model_request_count(&disk) > stopped_at + 200 || !job_running(job));
    kill(job.pid, SIGINT);
    ck_assert_str_eq(last_end(job_wait(job).out), "interrupted");
}
