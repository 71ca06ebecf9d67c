/* What a run leaves in the page cache is flushed after it, and the flush is watched. */
#include <errno.h>
#include <signal.h>

#include "e2e/trial.h"
#include "support/devices.h"

static const char *const cached_writes[] = { "-o1", "-o8", "-Sm" };

/* The loop device's file lies on a file system that has room for a quarter of it. */
TEST_EACH(writes_that_the_disk_fails_later_fail_the_run, cached_writes)
{
    mount_small("tmpfs", 4 * MIB, "small");

    const char *device = loop_device("small/image", 16 * MIB, 0);

    if (_i == 2) {
        mount_device(device, "ext4", "fs");
        shell_ok("truncate -s 8M fs/t.dat");
        device = "fs/t.dat";
    }

    struct ran ran =
        shell_expect(1, "diskspd -Rxml -b64K -w100 -W0 --set Passes=1 %s --overwrite %s %s",
                     cached_writes[_i], device, device);

    assert_contains(ran.err, "cached writes were lost");
    ck_assert_str_eq(xpath_text(ran.out, "//Summary/@End"), "failed");
}

TEST(each_cached_run_is_flushed_before_the_next_begins)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 4 * BLOCK });
    struct model_log log = model_only(trial_run(&disk, "-w100 -o1 --set Passes=1 --repeat 2").log,
                                      MODEL_WRITE | MODEL_FLUSH);

    ck_assert_uint_eq(log.count, 10);
    ck_assert_int_eq(log.requests[4].op, MODEL_FLUSH);
    ck_assert_int_eq(log.requests[9].op, MODEL_FLUSH);
}

TEST(a_file_system_without_a_flush_is_warned_of_and_cannot_be_verified)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .size_bytes = 4 * BLOCK,
                             .stores_data = true,
                             .faults = { { MODEL_ERROR, MODEL_FLUSH, .nth = 1,
                                           .count = MODEL_FOREVER, .error = EINVAL } } });

    assert_contains(trial_expect(0, &disk, "-w100 -o1 --set Passes=1").err,
                    "its file system cannot flush");
    assert_contains(trial_expect(1, &disk, "-w100 -o1 -Su --set Passes=1 --set Verify=true").err,
                    "flush before verifying failed: Invalid argument");
}

TEST(a_slow_flush_gets_its_two_seconds_from_the_signal_on)
{
    struct model_disk disk = model_start(
        "m",
        (struct model){ .size_bytes = 4 * BLOCK,
                        .faults = { { MODEL_STALL, MODEL_FLUSH, .nth = 1, .stall_ms = 3500 } } });
    struct job job = trial_start(&disk, "-w100 -o1 --set Passes=1");

    wait_until(model_only(model_log(&disk), MODEL_FLUSH).count > 0);
    sleep_ms(2500);
    kill(job.pid, SIGTERM);
    assert_lacks(job_wait(job).err, "hung");
}

TEST_CASES(a_flush_that_hangs_defeats_neither_the_timeout_nor_a_signal, 2)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 4 * BLOCK,
                                         .faults = { { MODEL_HANG, MODEL_FLUSH, .nth = 1 } } });
    struct job job =
        trial_start(&disk, "-w100 -o1 --set Passes=1 --set IoTimeout=%d", _i ? 100 : 1);

    wait_until(model_only(model_log(&disk), MODEL_FLUSH).count > 0);
    if (_i)
        kill(job.pid, SIGTERM);
    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(&disk);

    struct ran ran = expect_status(job_wait(job), 1);

    assert_contains(ran.err, _i ? "after the run was stopped" : "IoTimeout is 1 s");
    ck_assert_str_eq(xpath_text(ran.out, "//Summary/@End"), "hung");
}
