/* Each check against a fault that is really there, and against a run without it. Where a busy
 * machine could raise a check by itself, only the planted fault is tested here. */
#include <signal.h>

#include "e2e/trial.h"
#include "support/devices.h"

#define run(...) shell_ok("diskspd -Rxml -W0 -d0.3 -b4K %s", test_format(__VA_ARGS__)).out
#define assert_check(xml, id, status, part) (mark_point(), expect_check(xml, id, status, part))
#define assert_trust(xml, trust) ck_assert_str_eq(xpath_text(xml, "//Summary/@Trust"), trust)

static void expect_check(const char *xml, const char *id, const char *status, const char *part)
{
    const char *found = xpath_text(xml, "//Check[@Id='%s']/@Status", id);
    const char *text = xpath_text(xml, "//Check[@Id='%s']", id);

    if (strcmp(found, status) != 0 || !strstr(text, part))
        test_fail("expected %s with \"%s\", but %s is %s: %s", status, part, id, found, text);
}

static void skip_unless_on_a_disk(void)
{
    if (xpath_count(shell_ok("diskspd -Rsxml .").out, "//Device[@Kind='disk']") == 0)
        test_skip("no disk can be seen behind the scratch folder");
}

/* A loop device that passes its I/O on to the disk. */
static const char *direct_loop(const char *image, uint64_t size_bytes)
{
    skip_unless_on_a_disk();

    const char *device = loop_device(image, size_bytes, 4096);
    if (shell("losetup --direct-io=on %s", device).status != 0)
        test_skip("the scratch folder does not allow direct I/O by a loop device");
    return device;
}

TEST(fifty_honest_runs_are_never_invalid)
{
    static const char *const loads[] = { "-r -o1", "-r -o32 -w30", "-b1M -o8", "-r -t2 -o4 -w100",
                                         "-r -o2 -g200i" };

    skip_unless_on_a_disk();
    for (size_t i = 0; i < 50; i++) {
        const char *xml = run("-c16M -d0.05 -Su %s t.dat", loads[i % COUNT_OF(loads)]);

        ck_assert_msg(xpath_count(xml, "//Check[@Status='invalid']") == 0, "%s",
                      xpath_text(xml, "//Check[@Status='invalid']"));
    }
}

static const char *const file_systems[] = { "ext4", "xfs", "btrfs" };

TEST_EACH(cache_holes_and_honest_reads_are_told_apart, file_systems)
{
    mount_device(direct_loop("fs.img", 320 * MIB), file_systems[_i], "fs");

    const char *xml = run("-c8M -r -Su -w50 fs/t.dat");
    assert_check(xml, "cache", "ok", "written reached the device");
    assert_check(xml, "unwritten", "ok", "whole range");

    shell_ok("cat fs/t.dat >/dev/null && truncate -s8M fs/sparse && fallocate -l8M fs/allocated");
    xml = run("-r fs/t.dat");
    assert_check(xml, "cache", "suspect",
                 "this measured the page cache. Add -Su (DisableOSCache).");
    assert_trust(xml, "suspect");

    xml = run("-r -Su fs/sparse");
    assert_check(xml, "unwritten", "invalid", "100% of the range");
    assert_check(xml, "cache", "invalid", "holes");
    assert_trust(xml, "invalid");
    assert_check(run("-r -Su fs/allocated"), "unwritten", "invalid", "100% of the range");
}

TEST(holes_that_were_asked_for_are_only_suspect)
{
    skip_unless_on_a_disk();

    const char *xml = run("-c8M -r -Su --set Prepare=sparse t.dat");
    assert_check(xml, "unwritten", "suspect", "as Prepare asked");
    assert_trust(xml, "suspect");
}

TEST(cached_writes_are_named_and_flushed_ones_are_not)
{
    skip_unless_on_a_disk();
    assert_check(run("-c8M -r -w100 t.dat"), "cache", "suspect", "page cache");
    assert_check(run("-c8M -r -w100 -Sw -b64K t.dat"), "cache", "ok", "written reached");
}

TEST(loop_device_that_caches_its_file_is_named)
{
    skip_unless_on_a_disk();
    mount_small("ext4", 32 * MIB, "fs");
    assert_check(run("-c4M -r -Su -o8 -b64K -d1 fs/t.dat"), "cache", "invalid", "--direct-io=on");
}

TEST(memory_is_called_memory_and_fuse_is_not_checked)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    assert_check(run("-Su %s", disk.path), "cache", "not-checked", "fuse");
    mount_small("tmpfs", 16 * MIB, "fs");
    assert_check(run("-c4M fs/t.dat"), "cache", "suspect", "tmpfs, in memory");
}

TEST(cached_reads_are_core_bound_and_a_slow_disk_is_not)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000 });

    hurry();
    assert_check(run("-c1M -r -o1 t.dat"), "core-bound", "suspect", "busy");
    assert_between(xpath_number(run("-Su -o1 %s", disk.path), "//Worker/@BusyPercent"), 0, 20);
}

TEST(depth_that_was_not_held_is_named)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 20000 });

    hurry();
    assert_check(run("-Su -o8 %s", disk.path), "depth", "ok", "of the 8");
    assert_check(run("-c1M -r -o32 -L t.dat"), "depth", "suspect", "of the 32");
}

TEST(rate_beyond_the_disk_is_named)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 5000, .channels = 1 });

    hurry();
    assert_check(run("-Su -o1 -g1000i %s", disk.path), "rate", "suspect", "of the 1,000 IOPS");
    assert_check(run("-Su -o1 --set Rate=1000 %s", disk.path), "rate", "suspect", "still waiting");
    assert_check(run("-Su -o1 -g20i %s", disk.path), "rate", "ok", "20 IOPS");
    assert_check(run("-Su -o1 --set Rate=20 %s", disk.path), "rate", "ok", "fell due");
}

TEST(cpu_quota_is_named)
{
    const char *script = "own=$(sed -n -E 's/^[0-9]+:cpu(,cpuacct)?://p' /proc/self/cgroup)\n"
                         "group=/sys/fs/cgroup/cpu$own/diskspd-test-$$\n"
                         "[ -n \"$own\" ] && mkdir $group || exit 77\n"
                         "trap 'rmdir $group' EXIT\n"
                         "echo 10000 >$group/cpu.cfs_quota_us || exit 77\n"
                         "sh -c \"echo 0 >$group/cgroup.procs && exec $*\"\n";

    write_text("quota.sh", script);

    struct ran ran = shell("sh quota.sh diskspd -Rxml -W0 -d0.5 -c1M -b4K -r t.dat");
    if (ran.status == 77)
        test_skip("cannot make a version 1 cgroup with a CPU quota");
    assert_check(expect_status(ran, 0).out, "steal", "suspect", "CPU quota stopped");
}

TEST(neighbour_is_named)
{
    skip_unless_on_a_disk();
    shell_ok("diskspd -W0 -d0.01 -c16M t.dat other.dat");

    struct job other = job_start("exec diskspd -v -W0 -d50 -Su -b1M -o2 -g100i other.dat");
    wait_until(
        xpath_count(run("-Su -r -g100i t.dat"), "//Check[@Id='neighbour'][@Status='suspect']"));
    kill(other.pid, SIGINT);
    job_wait(other);
}

TEST(device_of_our_own_has_no_neighbour_and_counts_what_we_count)
{
    mount_small("tmpfs", 16 * MIB, "fs");

    const char *xml = run("-r -Su -o4 -g2000i %s", loop_device("fs/disk.img", 8 * MIB, 0));
    assert_check(xml, "neighbour", "ok", "");
    assert_check(xml, "cache", "suspect", "keeps its data in memory");
    assert_check(xml, "unwritten", "not-checked", "thinly provisioned");
}

TEST(disk_that_stops_halfway_is_drift)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 2000,
                             .faults = { { MODEL_STALL, .nth = 300, .stall_ms = 1500 } } });

    hurry();
    assert_check(run("-Su -o1 -d1.5 %s", disk.path), "drift", "suspect", "nothing completed");
    assert_check(run("-Su -o4 -d1 -g400i %s", disk.path), "drift", "ok", "");
}

TEST(sequential_threads_overlap_unless_kept_apart)
{
    assert_check(run("-c1M -d0.05 -t2 t.dat"), "overlap", "suspect", "same offsets");
    assert_check(run("-c1M -d0.05 -t2 -si t.dat"), "overlap", "ok", "");
    assert_check(run("-c1M -d0.05 -t2 -T4K -s8K t.dat"), "overlap", "ok", "own offsets");
}

TEST(repetitive_data_on_compressing_btrfs_is_named)
{
    mount_small("btrfs", 256 * MIB, "fs");
    shell_ok("mount -o remount,compress=zlib fs");
    assert_check(run("-c4M -d0.1 -w100 fs/t.dat"), "compressible", "suspect", "compresses");
    assert_check(run("-c4M -d0.1 -w100 -Zr fs/t.dat"), "compressible", "ok", "");
}

TEST(busy_threads_on_one_core_are_named)
{
    const char *cpus = xpath_text(shell_ok("diskspd -Rsxml").out, "//Machine/@AllowedCpus");

    hurry();
    /* Other work on that CPU may leave them less than half of it for a while. */
    wait_until(
        strstr(xpath_text(run("-c1M -r -t2 -a%.*s t.dat", (int)strspn(cpus, "0123456789"), cpus),
                          "//Check[@Id='cpu-scaling'][@Status='suspect']"),
               "2 threads share core"));
}

TEST(text_report_ends_with_the_verdict_and_the_status_stays_0)
{
    skip_unless_on_a_disk();
    shell_ok("truncate -s8M sparse");

    const char *text = shell_ok("diskspd -W0 -d0.1 -r -Su -L sparse").out;
    const char *after_tables = strstr(text, "Total latency distribution");
    ck_assert_ptr_nonnull(after_tables);
    assert_contains(after_tables, "invalid");
    assert_contains(after_tables, "holes or unwritten extents");
    assert_lacks(after_tables, "No rate was asked for");
}

TEST(trims_that_free_nothing_are_named_and_discards_are_counted)
{
    const char *device = mount_small("xfs", 320 * MIB, "fs");
    const char *once = "-c8M -d30 --set TrimRatio=100 --set Passes=1";

    const char *xml = run("%s -b2K fs/small.dat", once);
    ck_assert_str_eq(xpath_text(xml, "//Volume/@BlockBytes"), "4096");
    assert_check(xml, "trim", "invalid", "no whole file system block of 4 KiB");
    assert_check(run("%s -B512 fs/askew.dat", once), "trim", "invalid", "100% of the trims");
    assert_check(run("%s fs/whole.dat", once), "trim", "not-checked", "discarded nothing");
    assert_check(run("-c64K -W0.3 --set TrimRatio=100 fs/holes.dat"), "trim", "suspect",
                 "met holes");

    shell_ok("umount fs");
    xml = run("-d30 -f8M -b64K -o1 --set TrimRatio=100 --set Passes=1 --overwrite %s %s", device,
              device);
    ck_assert_str_eq(xpath_text(xml, "//Device[@Kind='loop']/Activity/@Discards"), "128");
    ck_assert_str_eq(xpath_text(xml, "//Device[@Kind='loop']/Activity/@BytesDiscarded"), "8388608");
}

TEST(priority_without_effect_is_named)
{
    const char *device = loop_device("disk.img", 8 * MIB, 0);
    const char *file = test_format("/sys/block/%s/queue/scheduler", strrchr(device, '/') + 1);

    if (shell("echo mq-deadline >%s", file).status != 0)
        test_skip("mq-deadline cannot be selected");

    const char *idle = run("-Su -I1 %s", device);
    const char *low = run("-Su -I2 %s", device);
    shell_ok("echo none >%s", file);
    assert_check(idle, "priority", "ok", "heeds -I1");
    assert_check(low, "priority", "suspect", "not levels");
    assert_check(run("-Su -I1 %s", device), "priority", "suspect", "scheduler is none");
    assert_check(run("-c1M -w100 -I1 t.dat"), "priority", "suspect", "cached writes");
}

TEST(kernel_workers_are_counted_as_ours)
{
    /* No kernel flushes without handing the request to a worker. */
    struct ran ran = shell("diskspd -Rxml -W0 -d0.3 -c1M -b4K -o4 -w100 --set FlushEvery=1 "
                           "--set Backend=io_uring t.dat");

    if (ran.status != 0 && strstr(ran.err, "io_uring"))
        test_skip("io_uring cannot be used");

    const char *xml = expect_status(ran, 0).out;
    assert_between(xpath_number(xml, "//Counters/@KernelWorkerCpuSeconds"), 1e-6,
                   xpath_number(xml, "//Counters/@ProcessCpuSeconds"));
}

TEST(compressed_extents_and_copy_on_write_are_recorded)
{
    mount_device(direct_loop("fs.img", 256 * MIB), "btrfs", "fs");
    shell_ok("mount -o remount,compress=zlib fs && yes | head -c 4M >fs/half && "
             "head -c 4M /dev/urandom >>fs/half && sync fs/half");

    const char *xml = run("-r -Su fs/half");
    assert_near(xpath_number(xml, "//Holds/@CompressedPercent"), 50, 7);
    ck_assert_str_eq(xpath_text(xml, "//Holds/@CopyOnWrite"), "true");
    assert_contains(xpath_text(xml, "//Check[@Id='cache']"), "compressed extents");
    assert_check(run("-r -Su -B5M fs/half"), "cache", "ok", "reached the device");

    shell_ok("mkdir fs/plain && chattr +C fs/plain");
    xml = run("-c4M -Su -w100 fs/plain/t.dat");
    ck_assert_str_eq(xpath_text(xml, "//Holds/@CopyOnWrite"), "false");
    assert_check(xml, "compressible", "not-checked", "the same block");
}

TEST(flushes_in_memory_are_not_durable)
{
    mount_small("tmpfs", 16 * MIB, "fs");
    assert_check(run("-c1M -w100 --set FlushEvery=1 fs/t.dat"), "durability", "suspect", "memory");
}
