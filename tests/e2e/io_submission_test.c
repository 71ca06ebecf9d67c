/* What `auto` does to save system calls while latency is measured, and where it must not. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>

#include "e2e/trial.h"

#define CACHED "diskspd -Rxml -W0 -d0.3 -c1M -b4K -r -L -o32"

static const struct {
    const char *flags;
    bool batches;
} loads[] = {
    { "-r -Su", true },
    { "-r -Su -w30 --set Backend=libaio", true },
    { "-Su", false }, /* the kernel would merge them */
    { "-rs50 -Su", false },
    { "-r", false },
    { "-r -Su --set Rate=1500", false },
    { "-r -Su --set SubmitBatch=1", false },
    { "-r -Su -x", false },
    { "-r -Su -w40 --set FlushEvery=100", false },
    { "-r -Su -w40 --set FlushEvery=100 --set Backend=libaio", false },
    { "-r -Su --set TrimRatio=1", false },
};

TEST_EACH(batches_grow_only_for_direct_random_io_and_leave_the_latency_true, loads)
{
    hurry();
    struct model_disk disk = model_start("m", (struct model){ .service_us = 20000 });
    struct trial trial = trial_until(1200, &disk, "-o32 -L %s", loads[_i].flags);

    ck_assert((xpath_number(trial.xml, "//Summary/@SubmitBatch") > 1) == loads[_i].batches);
    if (!loads[_i].batches)
        return;

    double held = samples_quantile(held_ms(trial.log), 0.5);
    assert_between(xpath_metric(trial.xml, "p50"), 0.995 * held, 1.05 * held);
}

static void skip_unless_cache_answers(void)
{
    char byte;

    write_text("probe", "x");
    if (preadv2(open("probe", O_RDONLY), &(struct iovec){ &byte, 1 }, 1, 0, RWF_NOWAIT) != 1)
        test_skip("this file system cannot be asked for only what is cached");
}

static const struct {
    const char *flags;
    bool unqueued;
} cached[] = {
    { "", true },
    { "--set Backend=io_uring", false },
    { "--set Backend=libaio", false },
    { "--set SubmitBatch=1", false },
    { "-w1", false },
    { "-Su", false },
    { "-g1000i", false },
    { "--set Verify=true", false },
};

TEST_EACH(only_plain_cached_reads_bypass_the_queue_and_the_report_says_so, cached)
{
    skip_unless_cache_answers();
    const char *xml = shell_ok(CACHED " %s t.dat --out text:r.txt", cached[_i].flags).out;

    assert_valid(xml, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(xml, "//Summary[@UnqueuedReads='true']"), cached[_i].unqueued);
    ck_assert((strstr(read_text("r.txt"), "preadv2") != NULL) == cached[_i].unqueued);
}

/* strace gives the attempts the answers of a cache that lacks the data. */
static const char *tampered(const char *injection)
{
    skip_unless_cache_answers();
    skip_unless_installed("strace");
    if (shell("strace true").status != 0)
        test_skip("this process may not trace another");
    return shell_ok("ASAN_OPTIONS=detect_leaks=0 strace -f -s0 -o calls -e "
                    "trace=preadv2,io_uring_enter -e inject=preadv2:%s " CACHED " -d1 t.dat",
                    injection)
        .out;
}

static double calls(const char *pattern)
{
    return strtod(shell("grep -Ec '%s' calls", pattern).out, NULL);
}

static const char *const misses[] = { "error=EAGAIN:when=3+3", "retval=512:when=3+3",
                                      "retval=0:when=3+3", "error=EOPNOTSUPP" };

TEST_EACH(a_read_that_the_cache_does_not_answer_whole_is_queued_and_counts_once, misses)
{
    const char *xml = tampered(misses[_i]);
    double queued = calls("io_uring_enter\\([0-9]+, 1,"), answered = calls("preadv2.* = 4096$");

    assert_between(calls("INJECTED"), 1, queued / 64 + 1);
    /* The last one can begin just after the window. */
    assert_between(queued + answered - xpath_metric(xml, "ios") - xpath_metric(xml, "outstanding"),
                   0, 1);
    assert_near(xpath_metric(xml, "bytes"), xpath_metric(xml, "ios") * BLOCK, 0);
}

TEST(the_attempt_is_part_of_the_latency)
{
    ck_assert_double_ge(xpath_metric(tampered("error=EAGAIN:delay_exit=300ms:when=1"), "max"), 300);
}

TEST(a_latency_log_is_a_measurement_of_latency)
{
    const char *run = "diskspd -Rxml -W0 -d0.05 -c1M -b4K -o32 t.dat --set Log.Interval=10";

    assert_near(xpath_number(shell_ok("%s --set Log.Latency=l", run).out, "//@SubmitBatch"), 1, 0);
    assert_near(xpath_number(shell_ok("%s --set Log.Iops=i", run).out, "//@SubmitBatch"), 32, 0);
}

static const struct {
    const char *flags;
    bool warns;
} watched[] = { { "-o32", true },
                { "-o32 -L", false },
                { "-o32 -L -Su -r", false },
                { "-o1", false },
                { "-o32 --set SubmitBatch=8", false },
                { "-o32 --set Queue.SubmitBatch=8", false } };

TEST_EACH(live_latencies_of_automatic_batches_come_with_a_warning, watched)
{
    const char *err =
        shell_ok("diskspd -W0 -d0.05 -c1M -b4K %s t.dat --live csv:l.csv", watched[_i].flags).err;

    ck_assert((strstr(err, "live latencies are too long") != NULL) == watched[_i].warns);
}
