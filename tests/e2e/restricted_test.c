/* Running with less than root has: no io_uring, little locked memory, one CPU, few descriptors. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "e2e/safety.h"
#include "support/model.h"
#include "support/xpath.h"

/* For this test's process and all that it starts, as a container's default filter does. */
static void deny(unsigned call, unsigned errnum)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | errnum),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = { .len = COUNT_OF(steps), .filter = steps };

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        test_skip("no seccomp filters: %s", strerror(errno));
}

TEST_CASES(denied_io_uring_falls_back_to_libaio_at_full_depth, 2)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000 });

    deny(SYS_io_uring_setup, _i ? ENOSYS : EPERM);
    struct ran ran = shell_ok("diskspd -W0 -d0.2 -b4K -Su -o8 -Rxml m/disk");

    ck_assert_str_eq(xpath_text(ran.out, "//Summary/@Backend"), "libaio");
    assert_contains(xpath_text(ran.out, "//Summary"), "io_uring");
    assert_contains(ran.err, "libaio");
    ck_assert_uint_eq(model_peak_depth(model_log(&disk)), 8);
}

static const char *const explicit_rings[] = { "--set Backend=io_uring", "-u" };

TEST_EACH(denied_io_uring_fails_when_it_was_asked_for, explicit_rings)
{
    deny(SYS_io_uring_setup, EPERM);
    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -c1M -o8 %s t", explicit_rings[_i]).err,
                    "io_uring");
}

TEST(a_job_that_names_io_uring_fails_where_that_is_denied)
{
    deny(SYS_io_uring_setup, EPERM);
    assert_contains(shell_expect(1, "diskspd-fio --name=j --size=64k --ioengine=io_uring").err,
                    "io_uring is not available");
    shell_ok("test ! -e j.0.0 && diskspd-fio --name=j --size=64k --ioengine=libaio --iodepth=2");
}

TEST(depth_is_not_silently_lost_when_both_queues_are_denied)
{
    model_start("m", (struct model){ 0 });
    deny(SYS_io_uring_setup, EPERM);
    deny(SYS_io_setup, EPERM);
    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -Su -o8 m/disk").err, "libaio");
}

TEST(unprivileged_user_with_little_locked_memory_gets_unregistered_buffers)
{
    struct ran ran = shell_ok("ulimit -l 64; %s -W0 -d0.1 -b64K -o16 -t2 -r -w30 -c8M -Rxml t",
                              diskspd_as_nobody());

    ck_assert_str_eq(last_end(ran.out), "complete");
    assert_contains(ran.err, "ulimit -l");
    assert_contains(xpath_text(ran.out, "//Summary"), "ulimit -l");
    assert_between(xpath_metric(ran.out, "ios"), 1, INFINITY);
}

TEST(read_only_file_is_read_but_not_written)
{
    const char *diskspd = diskspd_as_nobody();

    write_precious("data");
    shell_ok("chmod 444 data && %s " BRIEFLY " -c1M data", diskspd);
    struct ran ran = shell_expect(1, "%s " BRIEFLY " -c1M -w1 --overwrite data new data", diskspd);

    assert_contains(ran.err, "cannot open data for writing: Permission denied");
    assert_contains(shell_expect(1, "mkdir -m 555 d && %s -c1M d/t", diskspd).err,
                    "Permission denied");
    shell_ok("test ! -e new");
}

static int last_allowed_cpu(void)
{
    cpu_set_t allowed;
    size_t cpu = CPU_SETSIZE - 1;

    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    while (!CPU_ISSET(cpu, &allowed))
        cpu--;
    return (int)cpu;
}

TEST(workers_stay_on_the_one_cpu_that_is_allowed)
{
    int cpu = last_allowed_cpu();
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    struct job job =
        job_start("exec taskset -c %d diskspd -W0 -d600 -Su -r -t3 -o1 -Rxml m/disk", cpu);

    wait_until(model_request_count(&disk) > 100);
    ck_assert_str_eq(
        shell_ok("grep -h Cpus_allowed_list /proc/%d/task/*/status | sort -u", job.pid).out,
        test_format("Cpus_allowed_list:\t%d\n", cpu));
    kill(job.pid, SIGINT);
    ck_assert_int_eq(xpath_count(job_wait(job).out, "/Results/TimeSpan/Thread"), 3);
}

static void expect_shortage(const char *command, const char *limit)
{
    struct ran ran = shell("%s", command);

    ck_assert_msg(ran.status == 1 || ran.status == 3, "status %d: %s", ran.status, ran.err);
    assert_contains(ran.err, limit);
    ck_assert_str_eq(shell_ok("ls").out, "");
}

TEST(too_little_memory_is_refused_before_anything_is_made)
{
    expect_shortage("diskspd -b1G -c1G -o1024 -t1024 -r t", "1 PiB");
}

TEST(too_few_descriptors_are_refused_before_anything_is_made)
{
    expect_shortage("ulimit -n 64; diskspd " BRIEFLY " -c64K $(seq 100)", "64");
}

TEST(soft_descriptor_limit_is_no_obstacle)
{
    shell_ok("ulimit -Sn 64; diskspd " BRIEFLY " -c64K -F2 $(seq 100)");
}

TEST(too_few_aio_slots_are_refused_before_anything_is_made)
{
    long slots = strtol(read_text("/proc/sys/fs/aio-max-nr"), NULL, 10);

    if (slots > 1L << 20)
        test_skip("the machine has more AIO slots than a small run can ask for");
    expect_shortage(test_format("diskspd -b512 -r -c1M -o65536 -t%ld --set Backend=libaio t",
                                slots / 65536 + 1),
                    "aio-max-nr");
}
