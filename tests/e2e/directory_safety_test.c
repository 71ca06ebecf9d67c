/* Block targets whose Path is a directory: strangers' files, faults, kills and resuming. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/trees.h"
#include "support/devices.h"
#include "support/model_fs.h"

#define OWN_FILE TREE "/target1.diskspd"
#define WRITE "diskspd " BRIEFLY " -c1M -w100"

static void leave_file(void)
{
    shell_ok("mkdir -p d && " WRITE " --set RemoveAfter=false d");
}

/* Returns once its window is open. */
static struct job start_long_run(const char *arguments)
{
    struct job job = job_start("exec diskspd -b4K -W0 -d60 -g10i -P1 %s", arguments);

    wait_until(strstr(job_out(job), "."));
    return job;
}

static void end_with(struct job job, int signal_number)
{
    kill(job.pid, signal_number);
    expect_status(job_wait(job), 128 + signal_number);
}

static const struct {
    const char *command, *reason;
} intruders[] = {
    { "rm " OWN_FILE " && ln -s ../../mine " OWN_FILE, "it is a symbolic link" },
    { "rm " OWN_FILE " && ln mine " OWN_FILE, "it is a file with another hard link" },
    { "rm " OWN_FILE " && mkfifo " OWN_FILE, "it is a special file" },
    { "cp mine " TREE "/target2.diskspd", "it is a file that diskspd did not make" },
    { "mv " TREE " elsewhere && ln -s ../elsewhere " TREE, "it is a symbolic link" },
    { "rm " TREE "/.diskspd", "diskspd did not make it" },
};

TEST_EACH(what_is_not_its_own_is_refused_even_with_consent, intruders)
{
    leave_file();
    write_precious("mine");
    shell_ok("%s", intruders[_i].command);

    const char *before = snapshot(".");

    assert_contains(shell_expect(1, "DISKSPD_OVERWRITE=files " WRITE " d d").err,
                    intruders[_i].reason);
    ck_assert_str_eq(snapshot("."), before);
}

TEST_CASES(a_link_that_comes_between_two_runs_is_not_written_or_removed, 2)
{
    shell_ok("mkdir d");
    write_precious("mine");
    write_profile("p.xml",
                  test_format("%s%s",
                              span_xml("<Warmup>0</Warmup><Duration>1</Duration>", "d",
                                       "<FileSize>1M</FileSize><Rate>10</Rate>"),
                              span_xml(BRIEF_SPAN, "d",
                                       "<FileSize>1M</FileSize><WriteRatio>100</WriteRatio>")));

    const char *before = checksum("mine");
    struct job job = job_start("DISKSPD_OVERWRITE=files exec diskspd -X p.xml -v 2>&1");

    wait_until(strstr(job_out(job), "threads ready"));
    shell_ok(_i ? "ln -f mine " OWN_FILE : "ln -sf ../../mine " OWN_FILE);

    struct ran ran = expect_status(job_wait(job), 1);
    assert_contains(ran.out, "refusing to use " OWN_FILE);
    assert_contains(ran.out, OWN_FILE " is not diskspd's, and is left as it is");
    ck_assert_str_eq(checksum("mine"), before);
    ck_assert_str_eq(checksum(OWN_FILE), before);
}

TEST(a_strangers_file_in_the_tree_survives_with_a_warning)
{
    leave_file();
    write_precious(TREE "/other.diskspd");

    const char *before = snapshot(TREE "/other.diskspd");

    assert_contains(shell_ok(WRITE " d").err, "other.diskspd is not diskspd's, and is left");
    ck_assert_str_eq(found("d -type f"), TREE "/.diskspd\n" TREE "/other.diskspd\n");
    ck_assert_str_eq(snapshot(TREE "/other.diskspd"), before);
}

TEST(no_report_and_no_other_target_lies_in_the_tree)
{
    leave_file();

    const char *before = snapshot("d");

    assert_contains(shell_expect(1, WRITE " d --out " TREE "/r.xml").err, "cannot lie in " TREE);
    assert_contains(shell_expect(1, WRITE " d " OWN_FILE).err, "cannot lie in " TREE);
    assert_contains(shell_expect(1, WRITE " d -Z1M," OWN_FILE).err, "cannot lie in " TREE);
    ck_assert_str_eq(snapshot("d"), before);
    assert_contains(shell_ok(WRITE " d --out d/r.xml --overwrite d").err,
                    "--overwrite d has no effect: that is a directory");
    ck_assert_str_eq(found("d"), "d\nd/r.xml\n");
}

TEST(a_second_batch_is_refused_and_a_signal_leaves_nothing)
{
    tree_profile("p.xml", BOX, READ_BOX, "");

    struct job job = start_long_run("-c1M d");

    assert_contains(shell_expect(1, WRITE " d").err, "another batch of diskspd");
    assert_contains(shell_expect(1, "diskspd -X p.xml d").err, "another batch of diskspd");
    ck_assert_int_eq(count_found(OWN_FILE), 1);
    end_with(job, SIGTERM);
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(a_batch_of_scenarios_clears_the_file_of_a_killed_batch)
{
    tree_profile("p.xml", BOX, READ_BOX, "");
    end_with(start_long_run("-c1M d"), SIGKILL);
    ck_assert_int_eq(count_found(OWN_FILE), 1);
    ck_assert_str_eq(shell_ok("diskspd -X p.xml d").err, "");
    ck_assert_str_eq(found("d"), "d\n");
}

/* The zeros of the killed batch would flatter storage that compresses. */
TEST_CASES(remains_count_as_free_space_and_are_not_measured, 2)
{
    mount_small("tmpfs", 101 * MIB, "fs");
    tree_profile("p.xml", "<FileSet Name='box' Count='96' Size='1M'/>", "<Stat Set='box'/>", KEPT);
    if (_i)
        shell_ok("diskspd -X p.xml fs");
    else
        end_with(start_long_run("-Z -c96M fs"), SIGKILL);

    const char *xml = shell_ok("diskspd " BRIEFLY " fs -Rxml").out;
    ck_assert_int_eq(xpath_count(xml, "//Summary/Load[@Bytes=8388608]"), 1);
    ck_assert_str_eq(xpath_text(xml, "//File/@Preparation"), "created");
    ck_assert_str_eq(found("fs"), "fs\n");
}

TEST(space_that_comes_back_late_is_waited_for)
{
    mount_small("tmpfs", 10 * MIB, "fs");
    shell_ok("diskspd " BRIEFLY " -c8M --set RemoveAfter=false fs");

    int fd = open("fs/diskspd-tree/target1.diskspd", O_RDONLY | O_CLOEXEC);
    struct job job = job_start("exec diskspd " BRIEFLY " -c8M fs");
    struct stat held;

    wait_until(fstat(fd, &held) == 0 && held.st_nlink == 0);
    sleep_ms(200);
    close(fd);
    expect_status(job_wait(job), 0);
}

TEST(a_directory_that_cannot_be_written_is_refused)
{
    mount_small("tmpfs", 100 * MIB, "fs");
    assert_contains(shell_expect(1, "chmod 755 fs && %s -b4K fs", diskspd_as_nobody()).err,
                    "cannot create fs/diskspd-tree: Permission denied");
    assert_contains(shell_expect(1, "mount -o remount,ro fs && diskspd -b4K fs --dry-run").err,
                    "cannot create fs/diskspd-tree: Read-only file system");
    assert_contains(shell_expect(1, "diskspd -b4K /dev --dry-run").err, "not storage");
}

TEST(a_file_system_without_direct_io_is_refused)
{
    skip_unless_root();
    if (shell("mkdir fs && mount -t ramfs none fs").status != 0)
        test_skip("this kernel has no ramfs");
    assert_contains(shell_expect(1, WRITE " -Su fs").err, "direct I/O");
    ck_assert_str_eq(found("fs"), "fs\n");
}

static const struct model_fault errors[] = {
    { MODEL_ERROR, MODEL_CREATE, "target1", .error = ENOSPC },
    { MODEL_ERROR, MODEL_WRITE, "target1", .error = ENOSPC },
    { MODEL_ERROR, MODEL_READ, "target1", .nth = 2 },
};

TEST_EACH(an_error_leaves_nothing, errors)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .faults = { errors[_i] } });
    struct ran ran = shell_expect(1, "diskspd -b4K -W0 -d20 -Su -c1M %s -Rxml", fs.path);

    ck_assert_str_eq(last_end(ran.out), "failed");
    ck_assert_int_eq(count_found(fs.path), 1);
}

static const unsigned hangs[] = { MODEL_CREATE, MODEL_WRITE, MODEL_DELETE };

/* The process cannot end until the file system answers, but it has said everything by then. */
TEST_EACH(a_hang_ends_at_the_timeout, hangs)
{
    struct model_disk fs = model_fs_start(
        "m", (struct model){ .faults = { { MODEL_HANG, hangs[_i], .path_part = "target1" } } });
    struct job job = job_start("exec " WRITE " %s --set IoTimeout=1", fs.path);

    wait_until(strstr(job_err(job), "(IoTimeout)"));
    model_stop(&fs);
    expect_status(job_wait(job), hangs[_i] == MODEL_DELETE ? 0 : 1);
}

#define RESUMABLE "diskspd -X p.xml fs --out r.xml"

/* Stops in the second time span. Each has the targets a and b. */
static void stop_after_a_run(const char *first, const char *second, int signal_number)
{
    const char *spans = "";

    mount_small("tmpfs", 100 * MIB, "fs");
    for (int i = 0; i < 2; i++)
        spans = test_format("%s<TimeSpan><Warmup>0</Warmup><Duration>%s</Duration><Targets>"
                            "<Target Name='a'><Path>*1</Path>%s</Target>"
                            "<Target Name='b'><Path>*1</Path>%s</Target></Targets></TimeSpan>",
                            spans, i ? "1" : "0.2", i ? second : first, i ? second : first);
    write_profile("p.xml", spans);

    struct job job = job_start("exec " RESUMABLE);
    wait_until(shell("grep -q 'End=\"complete\"' r.xml").status == 0);
    end_with(job, signal_number);
}

TEST_CASES(a_resumed_batch_keeps_its_sizes_though_the_free_space_has_changed, 2)
{
    stop_after_a_run("", "<Rate>100</Rate>", _i ? SIGKILL : SIGINT);
    shell_ok("head -c 50M /dev/zero >fs/mine");

    const char *err = shell_ok(RESUMABLE " --resume").err, *xml = read_text("r.xml");

    assert_contains(err, "gets 4 MiB, as in the finished runs");
    assert_lacks(err, "warning");
    ck_assert_int_eq(xpath_count(xml, "//Summary[@End='complete']/Load[@Bytes=4194304]"), 4);
    ck_assert_int_eq(xpath_count(xml, "//File[@Preparation='reused']"), _i ? 2 : 0);
    ck_assert_str_eq(found("fs"), "fs\nfs/mine\n");
}

#define FILL "<WriteRatio>100</WriteRatio><Passes>1</Passes><Verify>true</Verify>"
#define CHECK "<Rate>100</Rate><Verify>true</Verify>"

TEST_CASES(a_resumed_batch_still_misses_what_was_written_before_the_kill, 2)
{
    stop_after_a_run(FILL, CHECK, SIGKILL);
    shell_ok("dd if=/dev/zero of=fs/diskspd-tree/%s.diskspd bs=64K count=1 conv=notrunc",
             _i ? "a" : "b");
    assert_contains(shell_expect(1, RESUMABLE " --resume").err, "verification failed");
}

TEST(a_batch_whose_filled_file_was_removed_is_not_resumed)
{
    stop_after_a_run(FILL, CHECK, SIGINT);
    assert_contains(shell_expect(3, RESUMABLE " --resume").err,
                    "is gone (in a directory, only RemoveAfter=false keeps it through a stop)");
}

TEST(a_batch_with_kept_files_is_resumed_after_a_signal)
{
    stop_after_a_run(FILL KEPT, CHECK, SIGINT);
    assert_lacks(shell_ok(RESUMABLE " --resume").err, "warning");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//File[@Preparation='reused']"), 2);
}

TEST(a_batch_is_not_resumed_on_another_volume)
{
    stop_after_a_run("", "<Rate>100</Rate>", SIGINT);
    shell_ok("umount fs");
    assert_contains(shell_expect(3, RESUMABLE " --resume").err, "is on another volume");
}
