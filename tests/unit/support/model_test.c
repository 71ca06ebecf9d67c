/* The model disk is the yardstick of the end-to-end tests, so other tools measure it here. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "support/model.h"
#include "support/shell.h"

enum { BLOCK_BYTES = 4096 };

static const struct {
    const char *fio_options;
    unsigned depth;
} loads[] = {
    { "--ioengine=libaio --rw=randread --iodepth=64", 64 },
    { "--ioengine=libaio --rw=randwrite --iodepth=64", 64 },
    { "--ioengine=io_uring --rw=randread --iodepth=64", 64 },
    { "--ioengine=io_uring --rw=randwrite --iodepth=64", 64 },
    { "--ioengine=psync --rw=randread --numjobs=4", 4 },
    { "--ioengine=psync --rw=randwrite --numjobs=4", 4 },
};

static void run_fio(const struct model_disk *disk, const char *options)
{
    skip_unless_installed("fio");
    shell_ok("fio --name=load --filename=%s --thread --direct=1 --time_based --runtime=300ms %s",
             disk->path, options);
}

TEST_EACH(requests_arrive_at_the_depth_that_fio_keeps, loads)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 50000 });

    run_fio(&disk, loads[_i].fio_options);
    ck_assert_uint_eq(model_peak_depth(model_log(&disk)), loads[_i].depth);
}

/* Each gives 200 requests of 4 KiB a second. 30 saved ones, spent at 400, make 60 in 0.15 s. */
static const struct model capped[] = {
    { .iops_cap = { 200, 30, 400 } },
    { .bytes_cap = { UINT64_C(200) * BLOCK_BYTES, UINT64_C(30) * BLOCK_BYTES,
                     UINT64_C(400) * BLOCK_BYTES } },
};

TEST_EACH(a_cap_lets_a_burst_through_and_then_holds, capped)
{
    struct model_disk disk = model_start("m", capped[_i]);

    run_fio(&disk, "--ioengine=libaio --rw=randread --iodepth=128");
    struct model_log log = model_log(&disk);

    ck_assert_uint_ge(log.count, 128);
    for (uint64_t i = 0; i < log.count; i++)
        ck_assert_uint_ge(log.requests[i].reply_ns - log.requests[0].arrival_ns + NS_PER_US,
                          i <= 60 ? i * 2500 * NS_PER_US : (i - 30) * 5 * NS_PER_MS);
    /* Without the allowance, this one would have been answered after 635 ms. */
    ck_assert_uint_lt(log.requests[127].reply_ns - log.requests[0].arrival_ns, 635 * NS_PER_MS);
}

TEST(channels_limit_the_rate)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000, .channels = 4 });

    run_fio(&disk, "--ioengine=libaio --rw=randread --iodepth=32");
    struct model_log log = model_log(&disk);

    ck_assert_uint_gt(log.count, 32);
    for (size_t i = 0; i < log.count; i++)
        ck_assert_uint_ge(log.requests[i].reply_ns - log.requests[0].arrival_ns,
                          (i / 4 + 1) * 5 * NS_PER_MS);
}

TEST(the_log_holds_each_operation_even_far_into_a_huge_disk)
{
    struct model model = { .size_bytes = 20 * TIB, .stores_data = true };
    struct model_disk disk = model_start("m", model);
    int fd = open(disk.path, O_RDWR);
    off_t far = (off_t)(19 * TIB);
    char text[6] = "";

    ck_assert_int_eq(pwrite(fd, "hello", 5, far), 5);
    ck_assert_int_eq(fdatasync(fd), 0);
    ck_assert_int_eq(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, far + 4, 1), 0);
    ck_assert_int_eq(pread(fd, text, 5, far), 5);
    ck_assert_str_eq(text, "hell");
    ck_assert_uint_eq(model_request_count(&disk), 4);
    ck_assert_str_eq(shell_ok("model-disk --print m.log | cut -d ' ' -f 3-5").out,
                     "write 20890720927744 5\nflush 0 0\n"
                     "trim 20890720927748 1\nread 20890720927744 5\n");
}

TEST(faults_strike_the_requests_named)
{
    struct model model = { .faults = {
                               { MODEL_SHORT, MODEL_READ, .nth = 2 },
                               { MODEL_EMPTY, MODEL_READ, .nth = 3 },
                               { MODEL_ERROR, MODEL_READ, .nth = 4, .count = 2 },
                               { MODEL_ERROR, MODEL_FLUSH, .error = ENOSPC },
                           } };
    static const ssize_t expected[] = { BLOCK_BYTES, BLOCK_BYTES / 2, 0, -1, -1, BLOCK_BYTES };
    static _Alignas(BLOCK_BYTES) char block[BLOCK_BYTES];
    int fd = open(model_start("m", model).path, O_RDWR | O_DIRECT);

    ck_assert(fsync(fd) == -1 && errno == ENOSPC);
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_int_eq(pread(fd, block, sizeof block, 0), expected[i]);
}

TEST(writes_are_lost_misplaced_and_corrupted_in_silence)
{
    struct model model = { .stores_data = true,
                           .faults = {
                               { MODEL_LOSE, MODEL_WRITE, .nth = 2 },
                               { MODEL_MISPLACE, MODEL_WRITE, .nth = 3, .landing_offset = 9 },
                               { MODEL_CORRUPT, MODEL_WRITE, .nth = 4 },
                           } };
    int fd = open(model_start("m", model).path, O_RDWR);
    char text[13] = "";

    ck_assert_int_eq(pwrite(fd, "............", 12, 0), 12);
    ck_assert_int_eq(pwrite(fd, "aaa", 3, 0), 3);
    ck_assert_int_eq(pwrite(fd, "bbb", 3, 3), 3);
    ck_assert_int_eq(pwrite(fd, "ddd", 3, 6), 3);
    ck_assert_int_eq(pread(fd, text, 12, 0), 12);
    ck_assert_str_eq(text, "......dedbbb");
}

TEST(a_stall_ends_by_itself_and_a_hang_when_the_disk_stops)
{
    struct model model = { .faults = { { MODEL_STALL, .stall_ms = 100 },
                                       { MODEL_HANG, .nth = 2 } } };
    struct model_disk disk = model_start("m", model);
    struct job job = job_start("dd if=%s of=/dev/null", disk.path);

    wait_until(model_request_count(&disk) == 2);
    const struct model_request *requests = model_log(&disk).requests;

    ck_assert_uint_ge(requests[0].reply_ns - requests[0].arrival_ns, 100 * NS_PER_MS);
    sleep_ms(50);
    ck_assert(job_running(job) && !requests[1].reply_ns);
    model_stop(&disk);
    ck_assert_int_eq(job_wait(job).status, 1);
}

TEST(the_command_serves_until_a_signal)
{
    model_start("possible", (struct model){ 0 });
    struct job server = job_start("exec model-disk --size 2T --fault error:read:2 m");

    wait_until(strstr(job_out(server), "ready"));
    ck_assert_str_eq(shell_ok("stat -c '%%n %%s' m/*").out, "m/disk 2199023255552\n");
    assert_contains(shell_expect(1, "LC_ALL=C dd if=m/disk of=/dev/null").err, "1+0 records in");
    kill(server.pid, SIGTERM);
    expect_status(job_wait(server), 0);
    ck_assert_str_eq(shell_ok("ls m").out, "");
}

TEST(a_fault_with_a_period_strikes_only_then)
{
    struct model_fault slow = { .kind = MODEL_SLOW,
                                .from_ms = 100,
                                .until_ms = 200,
                                .count = MODEL_FOREVER,
                                .slow_us = 20000 };
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 1000, .faults = { slow } });

    run_fio(&disk, "--ioengine=psync --rw=read");
    struct model_log log = model_log(&disk);

    ck_assert_uint_gt(log.count, 0);
    for (const struct model_request *at = log.requests; at < log.requests + log.count; at++) {
        bool inside = (at->arrival_ns - log.requests[0].arrival_ns) / (100 * NS_PER_MS) == 1;

        ck_assert_int_eq(at->fault, inside ? MODEL_SLOW : MODEL_HEALTHY);
        ck_assert_uint_ge(at->reply_ns - at->arrival_ns, (inside ? 20 : 1) * NS_PER_MS);
    }
}

TEST(a_request_tells_when_its_descriptor_was_opened)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });
    int first = open(disk.path, O_RDWR);
    uint64_t between_ns = clock_now_ns();
    int second = open(disk.path, O_RDWR);

    ck_assert_int_eq(fdatasync(first), 0);
    ck_assert_int_eq(pwrite(second, "x", 1, 0), 1);
    struct model_log log = model_log(&disk);

    assert_between(log.requests[0].opened_ns, 1, between_ns);
    assert_between(log.requests[1].opened_ns, between_ns, log.requests[0].arrival_ns);
}

TEST(making_data_durable_costs_the_same_either_way)
{
    struct model_disk disk = model_start("m", (struct model){ .durable_us = 30000 });
    int fd = open(disk.path, O_RDWR | O_DSYNC);

    ck_assert_int_eq(pwrite(fd, "x", 1, 0), 1);
    ck_assert_int_eq(fdatasync(fd), 0);
    struct model_log log = model_log(&disk);

    ck_assert_uint_ge(log.count, 2);
    for (size_t i = 0; i < log.count; i++)
        ck_assert_uint_ge(log.requests[i].reply_ns - log.requests[i].arrival_ns, 30 * NS_PER_MS);
}
