/* Errors, hangs and signals while a tree is prepared, flushed or removed, and resuming after them.
 */
#include <errno.h>
#include <signal.h>

#include "e2e/trees.h"
#include "support/devices.h"
#include "support/model_fs.h"

#define MANY "<FileSet Name='box' Count='2000' Size='1'/>"

static struct model_disk start_with(struct model_fault fault)
{
    fault.path_part = "box/";
    return model_fs_start("m", (struct model){ .faults = { fault } });
}

static size_t count_of(const struct model_disk *fs, unsigned ops)
{
    return model_only(model_fs_under(model_log(fs), "box/"), ops).count;
}

TEST(files_are_prepared_in_parallel)
{
    struct model_disk fs =
        model_fs_start("m", (struct model){ .times = { { MODEL_WRITE, 50000 } } });

    tree_profile("p.xml", "<FileSet Name='box' Count='64' Size='1'/>", "<Stat Set='box'/>", "");
    shell_ok("diskspd -X p.xml %s", fs.path);
    ck_assert_uint_gt(model_peak_depth(model_only(model_log(&fs), MODEL_WRITE)), 1);
}

TEST(a_terminal_shows_the_progress_of_preparing_and_removing)
{
    skip_unless_installed("script");

    struct model_disk fs =
        model_fs_start("m", (struct model){ .times = { { MODEL_CREATE | MODEL_DELETE, 40000 } } });

    tree_profile("p.xml", "<FileSet Name='box' Count='20' Size='1K'/>", "<Stat Set='box'/>", "");

    const char *out = shell_ok("script -qec 'diskspd -X p.xml %s' /dev/null", fs.path).out;
    assert_contains(out, "preparing box, ");
    assert_contains(out, " of 20 files");
    assert_contains(out, "removing diskspd-tree, ");
}

static const struct {
    unsigned op;
    const char *verb;
} failures[] = { { MODEL_CREATE, "cannot create " },
                 { MODEL_WRITE, "cannot write " },
                 { MODEL_FLUSH, "cannot flush " },
                 { MODEL_CLOSE, "cannot write " } };

TEST_EACH(an_error_in_preparing_names_the_file_and_leaves_nothing, failures)
{
    struct model_disk fs =
        start_with((struct model_fault){ MODEL_ERROR, failures[_i].op, .nth = 5, .error = ENOSPC });

    tree_profile("p.xml", BOX, READ_BOX, "");

    struct ran ran = shell_expect(1, "diskspd -X p.xml %s -Rxml", fs.path);
    assert_contains(ran.err, test_format("%s%s/diskspd-tree/box/", failures[_i].verb, fs.path));
    assert_contains(ran.err, "No space left on device");
    ck_assert_str_eq(last_end(ran.out), "failed");
    ck_assert_int_eq(count_found(fs.path), 1);
}

TEST(an_error_in_removing_is_a_warning_and_the_next_batch_tidies_up)
{
    struct model_disk fs = start_with((struct model_fault){ MODEL_ERROR, MODEL_DELETE, .nth = 5 });

    tree_profile("p.xml", BOX, READ_BOX, "");
    assert_contains(shell_ok("diskspd -X p.xml %s", fs.path).err, "diskspd-tree is left behind");
    shell_ok("diskspd -X p.xml %s", fs.path);
    ck_assert_int_eq(count_found(fs.path), 1);
}

/* The process cannot end until the file system answers, but it has said everything by then. */
TEST_CASES(a_hang_ends_at_the_timeout, 2)
{
    struct model_disk fs =
        start_with((struct model_fault){ MODEL_HANG, _i ? MODEL_DELETE : MODEL_WRITE, .nth = 5 });

    tree_profile("p.xml", BOX, READ_BOX, "");

    struct job job = job_start("exec diskspd -X p.xml %s --set IoTimeout=1", fs.path);
    wait_until(strstr(job_err(job), "has not answered for 1 s (IoTimeout)"));
    model_stop(&fs);
    expect_status(job_wait(job), _i ? 0 : 1);
}

TEST_CASES(a_hang_ends_at_a_signal, 2)
{
    unsigned op = _i ? MODEL_DELETE : MODEL_WRITE;
    struct model_disk fs = start_with((struct model_fault){ MODEL_HANG, op, .nth = 1 });

    tree_profile("p.xml", BOX, READ_BOX, "");

    struct job job = job_start("exec diskspd -X p.xml %s --set IoTimeout=0", fs.path);
    wait_until(count_of(&fs, op) > 0);
    kill(job.pid, SIGINT);
    wait_until(strstr(job_err(job), "does not answer, and is left as it is"));
    model_stop(&fs);
    expect_status(job_wait(job), _i ? 0 : 128 + SIGINT);
}

TEST(a_signal_stops_the_preparation_and_the_tree_is_removed)
{
    struct model_disk fs =
        model_fs_start("m", (struct model){ .times = { { MODEL_CREATE, 20000 } } });

    tree_profile("p.xml", MANY, READ_BOX, "");

    struct job job = job_start("exec diskspd -X p.xml %s -Rxml", fs.path);
    wait_until(count_of(&fs, MODEL_CREATE) > 0);
    kill(job.pid, SIGINT);
    ck_assert_str_eq(last_end(expect_status(job_wait(job), 128 + SIGINT).out), "interrupted");
    ck_assert_uint_lt(count_of(&fs, MODEL_CREATE), 2000);
    ck_assert_int_eq(count_found(fs.path), 1);
}

TEST(a_signal_stops_the_removal_and_the_result_stands)
{
    struct model_disk fs =
        model_fs_start("m", (struct model){ .times = { { MODEL_DELETE, 100000 } } });

    tree_profile("p.xml", "<FileSet Name='box' Count='300'/>", "<Stat Set='box'/>", "");

    struct job job = job_start("exec diskspd -X p.xml %s -Rxml", fs.path);
    wait_until(count_of(&fs, MODEL_DELETE) > 0);
    kill(job.pid, SIGINT);

    struct ran ran = expect_status(job_wait(job), 0);
    ck_assert_str_eq(last_end(ran.out), "complete");
    assert_contains(ran.err, "its removal was interrupted");
    ck_assert_uint_lt(count_of(&fs, MODEL_DELETE), 300);
}

/* The locks of a FUSE file system may be known to this host alone. */
TEST(another_hosts_tree_is_taken_over_only_where_locks_would_show_its_batch)
{
    struct model_disk fs = model_fs_start("m", (struct model){ 0 });

    tree_leave_box();
    shell_ok("sed -i 's/^host     /host node/' " TREE "/.diskspd && cp -r " TREE " %s", fs.path);
    assert_contains(shell_expect(1, "diskspd -X read.xml %s", fs.path).err,
                    "a batch of diskspd on node has it");
    shell_ok("diskspd -X read.xml d");
}

/* The drive is a sparse file that has no room for what the run writes. */
TEST(cached_writes_that_are_lost_fail_the_run)
{
    mount_small("tmpfs", 8 * MIB, "under");
    shell_ok("mkfs.ext4 -q -O ^has_journal under/image 64M && mkdir fs");
    shell_ok("mount %s fs", loop_device("under/image", 0, 0));
    tree_profile("p.xml", "<FileSet Name='box' Count='16' Size='1M' Existing='0'/>",
                 "<Create Set='box'/><Write/>", ONE_PASS);
    assert_contains(shell_expect(1, "diskspd -X p.xml fs").err, "cached writes were lost");
}

#define RESUMABLE "diskspd -X p.xml d fs -d0.5 --repeat 4 --out r.xml"

static void stop_after_a_run(int signal_number)
{
    mount_small("tmpfs", 4 * MIB, "fs");
    tree_profile("p.xml", BOX "<FileSet Name='far' Count='3' In='*2'/>",
                 READ_BOX "<Stat Set='far'/>", "<Rate>100</Rate>");

    struct job job = job_start("exec " RESUMABLE);
    wait_until(shell("grep -q 'End=\"complete\"' r.xml").status == 0);
    kill(job.pid, signal_number);
    expect_status(job_wait(job), 128 + signal_number);
}

TEST_CASES(a_batch_is_resumed_with_its_tree_or_without, 2)
{
    stop_after_a_run(_i ? SIGKILL : SIGINT);
    ck_assert_int_eq(count_found("d -name diskspd-tree"), _i);
    assert_lacks(shell_ok(RESUMABLE " --resume").err, "warning");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//Summary[@End='complete']"), 4);
    ck_assert_str_eq(found("d fs"), "d\nfs\n");
}

TEST(a_batch_is_not_resumed_with_a_set_on_another_volume)
{
    stop_after_a_run(SIGINT);
    shell_ok("umount fs && rmdir fs");
    mount_small("ext4", 16 * MIB, "fs");
    assert_contains(shell_expect(3, RESUMABLE " --resume").err, "fs is on another volume");
}

TEST(a_scenario_that_outlasts_the_run_is_explained)
{
    tree_profile("p.xml", BOX, "<Stat Set='box' Repeat='1000000000'/>", "");

    struct job job = job_start("exec diskspd -X p.xml d -d0.5");
    wait_until(strstr(job_err(job), "waits for the scenarios that were under way"));
    kill(job.pid, SIGTERM);
    job_wait(job);
    ck_assert_str_eq(found("d"), "d\n");
}
