/* Settings that change how I/O is issued or told of, rather than which. */
#include <regex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "e2e/trial.h"

enum { CLASS_SHIFT = 13, CLASS_BEST_EFFORT = 2, CLASS_IDLE = 3, WHO_THREAD = 1 };

static const struct {
    const char *flags;
    long priority; /* -1: as inherited */
} priorities[] = {
    { "-I1", CLASS_IDLE << CLASS_SHIFT },
    { "-I2", CLASS_BEST_EFFORT << CLASS_SHIFT | 7 },
    { "-I3", -1 },
};

TEST_EACH(a_worker_has_the_io_priority_asked_for, priorities)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    long expected = priorities[_i].priority;

    trial_await(&disk, trial_start(&disk, "-d50 -o1 %s", priorities[_i].flags), 1);
    ck_assert_int_eq(syscall(SYS_ioprio_get, WHO_THREAD, model_log(&disk).requests[0].thread),
                     expected < 0 ? syscall(SYS_ioprio_get, WHO_THREAD, 0) : expected);
}

/* The leak checker cannot work under a tracer. */
static const char *traced(const char *calls, const char *flags)
{
    skip_unless_installed("strace");
    if (shell("strace true").status != 0)
        test_skip("tracing is not permitted");
    shell_ok("diskspd -c1M -W0 -d0.01 t.dat");
    shell_ok(
        "ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e trace=%s diskspd -W0 -d0.2 %s t.dat",
        calls, flags);
    return read_text("trace");
}

static const struct {
    const char *calls, *flags, *expected;
} calls[] = {
    { "/fadvise", "-fr", "POSIX_FADV_RANDOM" },
    { "/fadvise", "-fs", "POSIX_FADV_SEQUENTIAL" },
    { "mmap", "-l", "MAP_HUGETLB" },
    { "msync", "-Sm -Nv -w100", "MS_SYNC" },
    { "io_uring_register", "-o8", "IORING_REGISTER_BUFFERS" },
    { "io_uring_register", "-o8", "IORING_REGISTER_FILES" },
    { "io_submit", "-o8 -Su -I1 --set Backend=libaio", "IOPRIO_CLASS_IDLE" },
};

TEST_EACH(the_kernel_is_told, calls)
{
    assert_contains(traced(calls[_i].calls, calls[_i].flags), calls[_i].expected);
}

static const struct {
    const char *flags;
    long most;
} batches[] = { { "--set SubmitBatch=4", 4 }, { "-x", 1 }, { "-u25", 8 } };

TEST_EACH(a_submission_holds_no_more_than_the_batch, batches)
{
    const char *call = "io_uring_enter(";
    const char *at = traced("io_uring_enter", test_format("-b4K -o32 %s", batches[_i].flags));
    long most = 0;

    while ((at = strstr(at, call)) && (at = strchr(at, ','))) {
        long submitted = strtol(at + 1, NULL, 10);

        most = submitted > most ? submitted : most;
    }
    ck_assert_int_eq(most, batches[_i].most);
}

TEST(large_pages_are_used_or_their_absence_is_told)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    struct job job = trial_start(&disk, "-d50 -l -o4 -Su");

    trial_await(&disk, job, 8);
    if (shell("grep -q '^HugetlbPages:[[:space:]]*0 ' /proc/%d/status", job.pid).status == 0)
        assert_contains(trial_interrupt(&disk, job, 8).err, "huge pages");
    else
        assert_lacks(trial_interrupt(&disk, job, 8).err, "huge pages");
}

static double waits(struct trial trial, const char *name)
{
    return xpath_number(trial.xml, "//Thread/WaitStatistics/%s", name);
}

TEST_EACH(wait_statistics_tell_a_full_queue_from_a_throttle, queued_backends)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000 });
    struct trial full = trial_until(40, &disk, "-vs -o4 -Su %s", queued_backends[_i]);
    struct trial paced =
        trial_until(full.log.count + 10, &disk, "-vs -o4 -Su -g50i %s", queued_backends[_i]);

    assert_between(waits(full, "CompletionWait"), 1, full.log.count);
    assert_near(waits(full, "ThrottleWait") + waits(full, "ThrottleSleep"), 0, 0);
    assert_near(waits(full, "Lookaside"), 0, 0);
    ck_assert_double_gt(waits(paced, "ThrottleWait"), 0);
    ck_assert_double_gt(waits(paced, "ThrottleSleep"), 0);
}

TEST(lookasides_add_up)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    struct trial trial = trial_until(200, &disk, "-vs -L -o16 -Su --set SubmitBatch=2");
    char *counts = test_format("%s", xpath_text(trial.xml, "//LookasideCompletion"));
    double sum = 0;

    for (int i = 0; i < 8; i++)
        sum += strtod(counts, &counts);
    ck_assert_str_eq(counts, "");
    assert_between(waits(trial, "Lookaside"), fmax(sum, 1), sum);
}

TEST(synchronous_threads_count_only_sleeps_and_completion_routines_nothing)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    struct trial single = trial_until(10, &disk, "-vs -L -o1 -g50i");
    struct trial routines = trial_until(40, &disk, "-vs -L -o4 -x -Su");

    ck_assert_double_gt(waits(single, "ThrottleSleep"), 0);
    assert_near(waits(single, "CompletionWait") + waits(single, "ThrottleWait") +
                    waits(single, "Lookaside"),
                0, 0);
    assert_near(waits(routines, "CompletionWait") + waits(routines, "Lookaside"), 0, 0);
}

TEST(a_dot_stands_for_so_many_completions_in_any_phase)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    const char *report = shell_ok("diskspd -P10 -o1 -W0.1 -d0.1 -C0.1 %s", disk.path).out;

    assert_near(strspn(report, "."), (double)model_request_count(&disk) / 10 - 0.5, 0.6);
}

TEST(dots_and_the_verbose_log_stay_out_of_xml)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    struct trial trial = trial_until(50, &disk, "-v -P1");
    const char *text = shell_ok("diskspd -v -W0 -d0.05 %s", disk.path).out;
    regex_t stamped;

    regcomp(&stamped,
            "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}: ", REG_EXTENDED | REG_NEWLINE);
    ck_assert_int_eq(strncmp(trial.xml, "<Results>\n", 10), 0);
    assert_contains(trial.err, "..........");
    ck_assert_int_eq(regexec(&stamped, trial.err, 0, NULL, 0), 0);
    ck_assert_int_eq(regexec(&stamped, text, 0, NULL, 0), 0);
    regfree(&stamped);
}
