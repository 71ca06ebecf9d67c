/* The state in which runs find their sets, and what is refused before that. */
#include <fcntl.h>
#include <stdlib.h>

#include "e2e/trees.h"
#include "support/devices.h"
#include "support/model_fs.h"

#define FILES_OF_BOX TREE "/box -type f"
/* A file that is made anew has another time of change, even if it gets the same inode. */
#define STATES_OF_BOX FILES_OF_BOX " -printf '%p %i %C@\\n'"

static const char *preparation(const char *xml, int run)
{
    return xpath_text(xml, "/Results/TimeSpan[%d]/Summary/File/@Preparation", run);
}

static double packed_bytes(void)
{
    return strtod(shell_ok("find " FILES_OF_BOX " -exec cat {} + | gzip | wc -c").out, NULL);
}

TEST(a_set_is_made_as_stated)
{
    tree_profile("p.xml",
                 "<FileSet Name='box' Count='200' Existing='30' Size='1K..9K' PerDirectory='5'/>",
                 "<Stat Set='box'/>", KEPT);
    shell_ok("diskspd -X p.xml d");
    ck_assert_int_eq(count_found(FILES_OF_BOX), 60);
    ck_assert_int_eq(count_found(FILES_OF_BOX " -size +1023c -size -9217c"), 60);
    /* 40 leaves, 8 directories above them and 2 above those. */
    ck_assert_int_eq(count_found(TREE "/box -mindepth 1 -type d"), 50);
    ck_assert_int_eq(count_found(FILES_OF_BOX " -path '*/box/*/*/*/*'"), 60);
}

TEST(prepared_data_is_noise_without_holes_unless_zeros_are_asked_for)
{
    tree_leave_box();
    ck_assert_double_ge(packed_bytes(), 12 * 8192);
    shell_ok("diskspd -X read.xml d --set RemoveAfter=false --set WriteBufferContent.Pattern=zero");
    ck_assert_double_lt(packed_bytes(), 1000);
    shell_ok("diskspd -X read.xml d --set RemoveAfter=false --set Verify=true");
    ck_assert_double_ge(packed_bytes(), 0.95 * 12 * 8192);
}

TEST(only_what_is_wrong_is_made_again)
{
    tree_leave_box();

    const char *states = found(STATES_OF_BOX),
               *keep = "diskspd -X read.xml d -Rxml --set RemoveAfter=false";
    ck_assert_str_eq(preparation(shell_ok("%s", keep).out, 1), "reused");
    ck_assert_str_eq(found(STATES_OF_BOX), states);

    /* The last is a hole of the right size. */
    write_text("before", states);
    shell_ok("rm %s; echo more >> %s; f=%s; : > $f; truncate -s 8K $f", tree_file(TREE, 1),
             tree_file(TREE, 5), tree_file(TREE, 9));
    ck_assert_str_eq(preparation(shell_ok("%s", keep).out, 1), "rebuilt");
    write_text("after", found(STATES_OF_BOX));
    ck_assert_str_eq(shell_ok("grep -cxFf before after").out, "9\n");
    ck_assert_int_eq(count_found(FILES_OF_BOX " -size 8192c"), 12);
    ck_assert_double_ge(packed_bytes(), 12 * 8192);
}

TEST(every_run_starts_from_the_stated_state)
{
    tree_profile("p.xml", BOX, "<Delete Set='box'/>", ONE_PASS);

    const char *xml = shell_ok("diskspd -X p.xml d --vary box.Count=12,40,5 --repeat 2 -Rxml").out;
    ck_assert_double_eq(xpath_number(xml, "sum(//Summary/Metric[@Name='delete.count']/@Value)"),
                        2 * (12 + 40 + 5));
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(a_new_layout_leaves_nothing_of_the_old)
{
    tree_leave_box();
    tree_profile("p.xml", "<FileSet Name='box' Count='7' Size='1K'/>", READ_BOX, KEPT);
    ck_assert_str_eq(shell_ok("diskspd -X p.xml d").err, "");
    ck_assert_int_eq(count_found(TREE "/box -mindepth 1"), 7);
    ck_assert_int_eq(count_found(FILES_OF_BOX " -size 1024c"), 7);
}

TEST(a_time_span_reads_what_an_earlier_one_created)
{
    const char *empty = "<FileSet Name='box' Count='12' Size='8K' PerDirectory='4' Existing='0'/>";

    shell_ok("mkdir d");
    write_profile(
        "p.xml",
        test_format("%s%s",
                    tree_span(tree_target("d", empty, "<Create Set='box'/><Write/>", ONE_PASS)),
                    tree_span(tree_target("./d/", BOX, READ_BOX, ONE_PASS))));

    const char *xml = shell_ok("diskspd -X p.xml -Rxml").out;
    ck_assert_str_eq(preparation(xml, 1), "created");
    ck_assert_str_eq(preparation(xml, 2), "reused");
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(holes_that_a_run_has_made_are_not_read_by_the_next)
{
    shell_ok("mkdir d");
    write_profile(
        "p.xml",
        test_format("%s%s",
                    tree_span(tree_target(
                        "d", BOX, "<Open Set='box'/><Truncate Bytes='0'/><Truncate Bytes='8K'/>",
                        ONE_PASS)),
                    tree_span(tree_target("d", BOX, READ_BOX, ONE_PASS KEPT))));
    shell_ok("diskspd -X p.xml");
    ck_assert_double_ge(packed_bytes(), 12 * 8192);
}

TEST(stamped_files_that_were_renamed_are_not_reused_for_verify)
{
    const char *half = "<FileSet Name='box' Count='12' Size='8K' Existing='50'/>";
    const char *check =
        tree_span(tree_target("d", half, READ_BOX, ONE_PASS "<Verify>true</Verify>"));

    shell_ok("mkdir d");
    write_profile("p.xml",
                  test_format("%s%s%s%s", check, check,
                              tree_span(tree_target("d", half, "<Rename Set='box'/>", "")), check));

    const char *xml = shell_ok("diskspd -X p.xml -Rxml").out;
    ck_assert_str_eq(preparation(xml, 2), "reused");
    ck_assert_int_eq(xpath_count(xml, "//Summary[@End='complete']"), 4);
}

TEST(two_targets_in_one_directory_each_have_their_own_files)
{
    const char *target = tree_target("d", BOX, "<Delete Set='box'/>", ONE_PASS KEPT);
    const char *block = "<Target><Path>d/t.dat</Path><FileSize>1M</FileSize>" ONE_PASS "</Target>";

    shell_ok("mkdir d");
    write_profile("p.xml", tree_span(test_format("%s%s%s", target, block, target)));
    ck_assert_double_eq(xpath_metric(shell_ok("diskspd -X p.xml -Rxml").out, "delete.count"), 24);
    ck_assert_str_eq(found(TREE " -mindepth 1 -maxdepth 1 -type d"), TREE "/box\n" TREE "/box.2\n");
}

#define TWO_VOLUMES BOX "<FileSet Name='far' Count='12' Existing='0' In='*2'/>"

TEST(in_puts_a_set_on_another_volume)
{
    mount_small("tmpfs", 4 * MIB, "fs");
    tree_profile("p.xml", TWO_VOLUMES, "<Open Set='box'/><Copy To='far'/>", ONE_PASS);
    shell_ok("diskspd -X p.xml d fs --set RemoveAfter=false");
    ck_assert_int_eq(count_found("fs/diskspd-tree/far -size 8192c"), 12);
    shell_ok("diskspd -X p.xml d fs");
    ck_assert_str_eq(found("d fs"), "d\nfs\n");
}

static const struct {
    const char *steps, *reason;
} crossings[] = {
    { "<Stat Set='box'/><Rename Over='far'/>", "cannot rename a file from d to fs" },
    { "<Open Set='box'/><Copy To='far'/><Rename Over='box'/>",
      "cannot rename a file from fs to d" },
    { "<Open Set='box'/><Copy To='far' Method='kernel'/>", "cannot have the kernel copy" },
};

TEST_EACH(steps_that_cannot_cross_mounts_are_refused_first, crossings)
{
    mount_small("tmpfs", 4 * MIB, "fs");
    tree_profile("p.xml", BOX "<FileSet Name='far' Count='24' Existing='50' In='*2'/>",
                 crossings[_i].steps, "");
    shell_ok("mkdir near && diskspd -X p.xml d near");

    struct ran ran = shell("diskspd -X p.xml d fs");
    if (ran.status == 0 && strstr(crossings[_i].steps, "kernel"))
        test_skip("this kernel copies between file systems");
    assert_contains(expect_status(ran, 1).err, crossings[_i].reason);
    ck_assert_str_eq(ran.out, "");
    ck_assert_str_eq(found("d fs"), "d\nfs\n");
}

TEST(the_path_must_be_a_directory)
{
    tree_profile("p.xml", BOX, READ_BOX, "");
    assert_contains(shell_expect(1, "diskspd -X p.xml d/missing").err, "d/missing does not exist");
    write_precious("file");
    expect_refusal("-X p.xml file", "file is not a directory", "file");
    assert_contains(shell_expect(1, "diskspd -X p.xml /proc --dry-run").err, "not storage");
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(an_ordinary_user_needs_only_to_write_to_the_directory)
{
    const char *diskspd = diskspd_as_nobody();

    tree_profile("p.xml", BOX, READ_BOX, "");
    assert_contains(shell_expect(1, "%s -X p.xml d --dry-run", diskspd).err,
                    "cannot create " TREE ": Permission denied");
    shell_ok("chmod 777 d && %s -X p.xml d", diskspd);
    assert_contains(shell_expect(1, "%s -X p.xml d --drop-caches --dry-run", diskspd).err,
                    "--drop-caches needs root");
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(a_dry_run_says_what_would_be_made_and_makes_nothing)
{
    tree_profile("p.xml", "<FileSet Name='box' Count='2048' Size='64K'/>", READ_BOX, "");

    const char *before = snapshot("d"), *out = shell_ok("diskspd -X p.xml d --dry-run").out;
    assert_contains(out, TREE ": would be created, and removed at the end\n");
    assert_contains(out, TREE "/box: would hold up to 2,048 files, about 128");
    ck_assert_str_eq(snapshot("d"), before);

    tree_leave_box();
    before = snapshot("d");
    assert_contains(shell_ok("diskspd -X p.xml d --dry-run").out, "would be reused, and removed");
    ck_assert_str_eq(snapshot("d"), before);
}

TEST(a_set_that_its_shares_enlarge_gets_a_warning)
{
    tree_profile("p.xml", "<FileSet Name='box' Count='4' Existing='50' Size='1' Private='true'/>",
                 READ_BOX, "<ThreadsPerFile>4</ThreadsPerFile>");
    assert_contains(shell_ok("diskspd -X p.xml d --dry-run").err, "gets 4 names and 4 files");
    assert_lacks(shell_ok("diskspd -X p.xml d --dry-run --set box.Count=8").err, "gets");
}

TEST(too_little_space_is_refused_with_the_amounts)
{
    mount_small("tmpfs", 4 * MIB, "fs");
    tree_profile("p.xml", "<FileSet Name='box' Count='3' Size='1M'/>", READ_BOX, KEPT);
    assert_contains(shell_expect(1, "diskspd -X p.xml fs --vary box.Count=1,5").err,
                    "they need 5 MiB on its file system, and 4 MiB is free");
    write_profile(
        "both.xml",
        tree_span(test_format(
            "%s%s", tree_target("fs", "<FileSet Name='box' Count='3' Size='1M'/>", READ_BOX, ""),
            "<Target><Path>fs/t.dat</Path><FileSize>2M</FileSize></Target>")));
    assert_contains(shell_expect(1, "diskspd -X both.xml").err, "5 MiB is needed");
    ck_assert_str_eq(found("fs"), "fs\n");

    /* What a kept tree takes up is not needed a second time, even for files of another size. */
    shell_ok("diskspd -X p.xml fs && diskspd -X p.xml fs --set box.Size=1100K");
}

TEST(copies_of_the_users_files_count_towards_the_space)
{
    mount_small("tmpfs", 4 * MIB, "fs");
    shell_ok("mkdir own && truncate -s 1M own/a && truncate -s 5M own/b");
    tree_profile("p.xml",
                 "<FileSet Name='own' From='x'/><FileSet Name='box' Count='2' Existing='0'/>",
                 "<Copy Set='own' To='box'/>", ONE_PASS);
    assert_contains(shell_expect(1, "diskspd -X p.xml fs --set own.From=$PWD/own").err,
                    "they need 6 MiB on its file system, and 4 MiB is free");
}

TEST(too_few_inodes_are_refused_with_the_amounts)
{
    mount_small("tmpfs", 4 * MIB, "fs");
    shell_ok("mount -o remount,nr_inodes=101 fs");
    tree_profile("p.xml", "<FileSet Name='box' Count='98' Existing='0'/>", "<Create Set='box'/>",
                 ONE_PASS);

    /* With the tree, its mark and the set's directory. */
    assert_contains(shell_expect(1, "diskspd -X p.xml fs").err,
                    "they need 101 on its file system, and 100 are free");
    shell_ok("diskspd -X p.xml fs --set box.Count=97");
}

static const struct {
    const char *set, *steps, *elements, *amount;
} hoarders[] = {
    { "<FileSet Name='box' Count='600' PerDirectory='2'/>", "<Stat Set='box'/>", "",
      "300 for directories" },
    { "<FileSet Name='box' Count='300' Size='1' KeepOpen='true'/>", "<Read Set='box'/>", "",
      "300 for KeepOpen" },
    { "<FileSet Name='box' Count='600'/>", "<Open Set='box' Repeat='100'/><Think Ms='10'/>",
      "<ThreadsPerFile>3</ThreadsPerFile>", "300 for the files that its threads have open" },
};

TEST_EACH(too_few_descriptors_are_refused_and_the_stated_number_is_enough, hoarders)
{
    tree_profile("p.xml", hoarders[_i].set, hoarders[_i].steps, hoarders[_i].elements);

    const char *err = shell_expect(1, "ulimit -n 256; diskspd -X p.xml d").err;
    assert_contains(err, hoarders[_i].amount);
    assert_contains(err, "the limit (ulimit -n) is 256");
    ck_assert_str_eq(found("d"), "d\n");
    shell_ok("ulimit -n %ld; ulimit -Sn 64; diskspd -X p.xml d",
             strtol(strstr(err, " needs ") + strlen(" needs "), NULL, 10));
}

TEST(direct_io_rounds_sizes_up_and_refuses_a_misaligned_block)
{
    mount_device(loop_device("image", 16 * MIB, 4096), "ext4", "fs");
    tree_profile("p.xml", "<FileSet Name='box' Count='3' Size='5000'/>", READ_BOX,
                 ONE_PASS "<DisableOSCache>true</DisableOSCache>");
    ck_assert_double_eq(xpath_metric(shell_ok("diskspd -X p.xml fs -Rxml").out, "read.bytes"),
                        3 * 8192);
    assert_contains(shell_expect(1, "diskspd -X p.xml fs --set BlockSize=512 --dry-run").err,
                    "must be aligned to 4096 bytes, but BlockSize (-b) is 512");
}

TEST(direct_io_that_would_use_the_cache_is_refused)
{
    const char *device = loop_device("image", 16 * MIB, 0);

    shell_ok("mkfs.ext4 -q %s && mkdir fs && mount -o data=journal %s fs", device, device);
    if (shell("diskspd " BRIEFLY " -c1M -Su fs/t.dat").status == 0)
        test_skip("this kernel does not say which files have direct I/O");
    tree_profile("p.xml", BOX, READ_BOX, "<DisableOSCache>true</DisableOSCache>");
    assert_contains(shell_expect(1, "diskspd -X p.xml fs").err, "cannot be used without the cache");
}

TEST(kept_files_are_opened_with_the_targets_flags)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .workers_only = true });

    tree_profile("p.xml", "<FileSet Name='box' Count='2' Size='64K' KeepOpen='true'/>",
                 "<Write Set='box' Bytes='4K'/>",
                 ONE_PASS "<DisableOSCache>true</DisableOSCache><WriteThrough>true</WriteThrough>");
    shell_ok("diskspd -X p.xml %s", fs.path);

    struct model_log writes = model_only(model_fs_work(model_log(&fs)), MODEL_WRITE);
    ck_assert_uint_eq(writes.count, 2);
    ck_assert_int_eq(writes.requests[0].open_flags & (O_DIRECT | O_DSYNC), O_DIRECT | O_DSYNC);
}

/* Of two runs over 4 MiB, the first always reads from the drive, since preparing leaves nothing in
 * the cache. Whether the second does without DropCache is up to the kernel. */
TEST_CASES(drop_cache_makes_every_run_read_from_the_drive, 2)
{
    const char *device = mount_small("ext4", 32 * MIB, "fs");

    tree_profile("p.xml", "<FileSet Name='box' Count='4' Size='1M'/>", READ_BOX, ONE_PASS KEPT);

    const char *command = _i ? "diskspd -X p.xml fs" : "diskspd -c4M -b64K --set Passes=1 fs/t.dat";
    for (int run = 0; run < 2; run++) {
        double before = device_bytes(device, DEVICE_READ);

        shell_ok("%s %s", command, run ? "--set DropCache=true" : "");
        ck_assert_double_ge(device_bytes(device, DEVICE_READ) - before, 4 * MIB);
    }
}

TEST(drop_cache_says_that_memory_cannot_be_dropped)
{
    mount_small("tmpfs", 4 * MIB, "fs");
    tree_profile("p.xml", BOX, READ_BOX, "<DropCache>true</DropCache>");
    assert_contains(shell_ok("diskspd -X p.xml fs").err, "DropCache has no effect on fs");
    assert_contains(shell_ok("diskspd " BRIEFLY " -c1M --set DropCache=true fs/t.dat").err,
                    "DropCache has no effect on fs/t.dat");
}

TEST(cached_writes_reach_the_drive_before_the_batch_ends)
{
    const char *device = mount_small("ext4", 32 * MIB, "fs");

    tree_profile("p.xml", "<FileSet Name='box' Count='4' Size='1M' Existing='0'/>",
                 "<Create Set='box'/><Write/>", ONE_PASS KEPT);

    double before = device_bytes(device, DEVICE_WRITTEN);
    shell_ok("diskspd -X p.xml fs");
    ck_assert_double_ge(device_bytes(device, DEVICE_WRITTEN) - before, 4 * MIB);
}
