/* A target that stops answering before its run has begun. */
#include <signal.h>

#include "e2e/safety.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

static struct model_disk hanging_disk(void)
{
    return model_start(
        "m", (struct model){ .faults = { { .kind = MODEL_HANG, .ops = MODEL_READ, .nth = 2 } } });
}

/* The disk is still hung when these two wait for the process. */
TEST(sample_of_a_hung_disk_ends_at_the_timeout)
{
    struct model_disk disk = hanging_disk();

    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -w100 --set IoTimeout=1 m/disk").err,
                    "m/disk has not answered for 1 s (IoTimeout)");
    ck_assert_uint_eq(model_only(model_log(&disk), MODEL_WRITE).count, 0);
}

TEST(sample_of_a_hung_disk_ends_at_a_signal)
{
    struct model_disk disk = hanging_disk();
    struct job job = job_start("exec diskspd " BRIEFLY " -w100 --set IoTimeout=0 m/disk");

    wait_until(model_request_count(&disk) == 2);
    kill(job.pid, SIGTERM);
    expect_status(job_wait(job), 128 + SIGTERM);
}

/* Any loop device that is attached makes the guard ask whether the target is its file. */
TEST(probe_of_a_hung_disk_ends_at_the_timeout)
{
    loop_device("image", 16 * MIB, 0);
    model_start(
        "m", (struct model){ .logs_probes = true,
                             .faults = { { .kind = MODEL_HANG, .ops = MODEL_READ, .nth = 2 } } });
    assert_contains(
        shell_expect(1, "diskspd " BRIEFLY " -w100 --overwrite m/disk --set IoTimeout=1 m/disk")
            .err,
        "m/disk has not answered for 1 s (IoTimeout)");
}

static size_t probes_of_a_new_disk(const char *folder)
{
    struct model_disk disk = model_start(folder, (struct model){ .logs_probes = true });

    shell_ok("diskspd " BRIEFLY " -w100 --overwrite %s %s", disk.path, disk.path);
    return model_only(model_log(&disk), MODEL_READ).count;
}

TEST(more_loop_devices_mean_no_more_probes)
{
    loop_device("image", MIB, 0);

    size_t with_one = probes_of_a_new_disk("m");

    for (int i = 0; i < 15; i++)
        loop_device("image", 0, 0);
    ck_assert_uint_gt(with_one, 0);
    ck_assert_uint_lt(probes_of_a_new_disk("n"), 8 * with_one);
}

TEST(slow_sample_is_no_hang)
{
    model_start("m", (struct model){ .size_bytes = 16 * MIB, .service_us = 100000 });
    shell_ok("diskspd " BRIEFLY " -Su -w100 --set IoTimeout=1 m/disk");
}

TEST(server_that_answers_nothing_is_named_at_the_timeout)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    kill(disk.server, SIGSTOP);
    struct job job = job_start("exec diskspd " BRIEFLY " --set IoTimeout=1 m/disk");

    wait_until(strstr(job_err(job), "m/disk has not answered"));
    kill(disk.server, SIGCONT);
    expect_status(job_wait(job), 1);
}

TEST_CASES(preparation_that_hangs_is_given_up_and_reported, 2)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .size_bytes = MIB,
                             .faults = { { .kind = MODEL_HANG, .ops = MODEL_FLUSH, .nth = 1 } } });
    struct job job =
        job_start("exec diskspd " BRIEFLY " -c2M --set IoTimeout=%d -Rxml m/disk", _i ? 0 : 1);

    wait_until(model_only(model_log(&disk), MODEL_FLUSH).count == 1);
    if (_i)
        kill(job.pid, SIGTERM);
    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(&disk);
    expect_status(job_wait(job), _i ? 128 + SIGTERM : 1);
}
