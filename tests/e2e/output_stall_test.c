/* Readers that stall hold up neither a signal nor the watchdog, and slow ones lose nothing. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/safety.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

/* A FIFO that is open for reading and full. */
static int full_fifo(const char *path)
{
    char page[4096] = { 0 };

    ck_assert_int_eq(mkfifo(path, 0600), 0);

    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

    while (write(fd, page, sizeof page) > 0)
        continue;
    return fd;
}

static const char *const stalls[] = {
    "> full",       "-P1 > full",         "-v > full",       "-P1 -v -Rxml 2> full",
    "-f2G 2> full", "-P1 > full 2> full", "--out text:full", "--out text:unopened",
};

TEST_EACH(signal_ends_the_batch_and_the_files_are_written, stalls)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    full_fifo("full");
    mkfifo("unopened", 0600);

    struct job job = job_start("exec diskspd -Su -W0 -d600 %s %s --out r.xml --out r.csv",
                               disk.path, stalls[_i]);

    wait_until(model_request_count(&disk) > 400);
    kill(job.pid, SIGTERM);
    wait_until(!job_running(job));
    expect_status(job_wait(job), 128 + SIGTERM);
    ck_assert_str_eq(last_end(read_text("r.xml")), "interrupted");
    assert_contains(read_text("r.csv"), "interrupted");
}

TEST_EACH(watchdog_ends_the_batch_and_the_files_are_written, stalls)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 1000, .faults = { { MODEL_HANG, .nth = 300 } } });

    full_fifo("full");
    mkfifo("unopened", 0600);

    struct job job =
        job_start("exec diskspd -Su -W0 -d600 --set IoTimeout=1 %s %s --out r.xml --out r.csv",
                  disk.path, stalls[_i]);

    wait_until(access("r.csv", F_OK) == 0);
    model_stop(&disk);
    wait_until(!job_running(job));
    expect_status(job_wait(job), 1);
    ck_assert_str_eq(last_end(read_text("r.xml")), "hung");
}

/* The thaw does not depend on the test's success, since nothing can end a frozen process. */
TEST(result_is_saved_elsewhere_if_its_file_system_does_not_answer)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    mount_small("ext4", 16 * MIB, "out");

    struct job job =
        job_start("TMPDIR=. exec diskspd -Su -W0 -d600 %s --out out/r.xml 2> err", disk.path);

    wait_until(model_request_count(&disk) > 400);
    shell(
        "fsfreeze -f out; kill %d; timeout 25 sh -c 'until grep -q saved err; do sleep 0.1; done';"
        "fsfreeze -u out",
        job.pid);
    expect_status(job_wait(job), 128 + SIGTERM);
    assert_contains(read_text("err"), "the result is saved as ./diskspd-result-");
    ck_assert_str_eq(last_end(shell("diskspd --report diskspd-result-*.xml -Rxml").out),
                     "interrupted");
}

TEST(fifo_is_waited_for_after_the_regular_files)
{
    mkfifo("late", 0600);

    struct job job = job_start("exec diskspd " BRIEFLY " -c1M t --out csv:late --out r.csv");

    wait_until(access("r.csv", F_OK) == 0 && strstr(job_out(job), "Total IO"));
    ck_assert_str_eq(shell_ok("sleep 2; cat late").out, read_text("r.csv"));
    expect_status(job_wait(job), 0);
}

/* dd makes the pipe non-blocking for all who share it. */
TEST(non_blocking_pipe_gets_the_whole_report)
{
    shell_ok("{ dd oflag=nonblock count=0 status=none; diskspd " BRIEFLY " -c1M t --repeat 8 -Rxml "
             "--out r.xml; echo $? > status; } | { until [ -e r.xml ]; do sleep 0.1; done; sleep "
             "2; cat > got; }");
    ck_assert_str_eq(read_text("status"), "0\n");
    shell_ok("cmp got r.xml && test $(wc -c < got) -gt 65536");
}

TEST(report_to_standard_output_by_name_comes_first_and_is_not_overwritten)
{
    shell_ok("diskspd " BRIEFLY " -c1M t --out csv:/dev/stdout --out r.csv --out r.txt > both");
    shell_ok("cat r.csv r.txt | cmp - both");
}
