/* Whatever is found in a tree or in its place, only generated names are changed or removed. */
#include <signal.h>
#include <unistd.h>

#include "e2e/trees.h"
#include "support/devices.h"

#define NOT_OURS "diskspd's, and"

static void make_outside(void)
{
    shell_ok("mkdir outside outside/empty");
    write_precious("outside/precious");
}

static void skip_unless_bind_mounts(void)
{
    skip_unless_root();
    if (shell("mkdir probe && mount --bind probe probe && umount probe").status != 0)
        test_skip("no bind mounts");
}

/* Shell commands that put something of the user's at $at. */
static const struct {
    const char *command;
    bool mounts;
} intruders[] = {
    { "ln -s \"$PWD/outside/precious\" $at", false },
    { "ln -s \"$PWD/outside\" $at", false },
    { "ln -s \"$PWD/outside/missing\" $at", false },
    { "ln outside/precious $at", false },
    { "mkfifo $at", false },
    { "mkdir $at && cp outside/precious $at", false },
    { "touch $at && mount --bind outside/precious $at", true },
    { "mkdir $at && mount --bind outside $at", true },
    { "mkdir $at && mount --bind outside/empty $at", true },
};

static void intrude(int number, const char *at)
{
    if (intruders[number].mounts)
        skip_unless_bind_mounts();
    shell_ok("at=%s; rm -rf $at && %s", at, intruders[number].command);
}

TEST(all_work_is_in_one_private_directory_that_is_removed)
{
    tree_leave_box();
    ck_assert_str_eq(found("d -maxdepth 1 -mindepth 1 -printf '%p %m\\n'"), TREE " 700\n");
    write_precious("d/mine");
    ck_assert_str_eq(shell_ok("diskspd -X read.xml d").err, "");
    ck_assert_str_eq(found("d"), "d\nd/mine\n");
}

TEST_EACH(what_holds_a_files_name_is_neither_used_nor_removed, intruders)
{
    make_outside();
    tree_leave_box();

    const char *at = tree_file(TREE, 5);
    intrude(_i, at);

    const char *outside = snapshot("outside"), *intruder = snapshot(at);
    tree_profile("harm.xml", BOX, "<Open Set='box'/><Write/><Truncate Bytes='1'/><Close/><Delete/>",
                 "");

    struct ran ran = shell_ok("diskspd -X harm.xml d -d0.3 -Rxml");
    assert_between(xpath_metric(ran.out, "delete.count"), 1, 11);
    assert_contains(ran.err, test_format("%s is not " NOT_OURS, at));
    ck_assert_str_eq(snapshot("outside"), outside);
    ck_assert_str_eq(snapshot(at), intruder);
    ck_assert_int_eq(count_found(TREE " -name '*-0000000?'"), 1);
}

TEST_EACH(what_holds_a_free_name_is_not_replaced, intruders)
{
    make_outside();
    tree_leave_box();

    const char *at = tree_file(TREE, 5);
    intrude(_i, at);

    const char *outside = snapshot("outside"), *intruder = snapshot(at);
    tree_profile("harm.xml",
                 "<FileSet Name='box' Count='12' Size='8K' PerDirectory='4' Existing='0'/>",
                 "<Create Set='box'/><Write/><Close/><Rename/><Delete/>", "");
    assert_contains(shell_ok("diskspd -X harm.xml d").err, NOT_OURS);
    ck_assert_str_eq(snapshot("outside"), outside);
    ck_assert_str_eq(snapshot(at), intruder);
}

/* The place of a leaf, of the set, and of the tree. The stranger's directory holds a file with a
 * generated name, which would be deleted if the way led there. */
static const int dead_ends[] = { 1, 2, 3, 4, 7 };

TEST_CASES(no_way_leads_out_of_the_tree, 3 * COUNT_OF(dead_ends))
{
    make_outside();
    tree_leave_box();

    const char *places[] = { tree_leaf_of(TREE, 5), TREE "/box", TREE }, *at = places[_i % 3];
    shell_ok("cp -a %s/. outside", at);
    intrude(dead_ends[_i / 3], at);

    const char *outside = snapshot("outside"), *intruder = snapshot(at);
    tree_profile("harm.xml", BOX, "<Delete Set='box'/>", "");

    const char *err = shell_expect(1, "diskspd -X harm.xml d").err;
    assert_contains(err, "refusing to ");
    assert_contains(err, at);
    ck_assert_str_eq(snapshot("outside"), outside);
    ck_assert_str_eq(snapshot(at), intruder);
}

TEST(strangers_at_every_level_survive_and_the_rest_goes)
{
    tree_leave_box();

    const char *file = tree_file(TREE, 5);
    const char *strangers[] = { TREE "/notes", TREE "/box/notes", test_format("%s.bak", file),
                                test_format("%s/abcdef-0000000g", tree_leaf_of(TREE, 0)) };

    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        write_text(strangers[i], "mine");
    /* Not even a generated name is touched in a directory that diskspd did not make. */
    shell_ok("mkdir " TREE "/empty " TREE "/saved && cp %s " TREE "/saved", file);
    assert_contains(shell_ok("diskspd -X read.xml d").err, "and 5 more in the same tree are not");
    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        ck_assert_str_eq(read_text(strangers[i]), "mine");
    ck_assert_int_eq(count_found(TREE " -type f"), 4 + 1 + 1);
    ck_assert_int_eq(count_found(TREE "/empty"), 1);

    /* It is still known for diskspd's own. */
    shell_ok("rm -r " TREE "/empty " TREE "/saved && find " TREE
             " -type f ! -name .diskspd -delete");
    shell_ok("diskspd -X read.xml d");
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(a_strangers_directory_does_not_become_a_set)
{
    tree_leave_box();
    shell_ok("mkdir " TREE "/other");
    tree_profile("other.xml", "<FileSet Name='other' Count='2'/>", "<Stat Set='other'/>", "");
    assert_contains(shell_expect(1, "diskspd -X other.xml d").err, "that diskspd did not make");
    ck_assert_str_eq(found(TREE "/other"), TREE "/other\n");
}

TEST(a_second_link_keeps_its_data_when_the_set_changes)
{
    tree_leave_box();
    shell_ok("ln %s backup", tree_file(TREE, 5));

    const char *before = checksum("backup");
    tree_profile("harm.xml",
                 "<FileSet Name='box' Count='12' Size='4K' PerDirectory='4' KeepOpen='true'/>",
                 "<Write Set='box' At='start'/>", "");
    assert_contains(shell_ok("diskspd -X harm.xml d").err, NOT_OURS);
    ck_assert_str_eq(checksum("backup"), before);
}

/* Each spoils the mark of a tree, or makes a directory that merely has the name. */
static const char *const impostors[] = {
    "rm -r " TREE " && mkdir " TREE,
    "rm -r " TREE " && mkdir -m 700 " TREE,
    "rm -r " TREE " && mkdir -m 1700 " TREE " && echo mine > " TREE "/notes",
    "rm " TREE "/.diskspd",
    ": > " TREE "/.diskspd",
    "echo mine > " TREE "/.diskspd",
    "sed -i 's/^format 1/format 2/' " TREE "/.diskspd",
    "sed -i 's/^user .*/user 12345/' " TREE "/.diskspd",
    "echo 'set ..' >> " TREE "/.diskspd",
    "echo 'set box/../../mine' >> " TREE "/.diskspd",
    "mv " TREE "/.diskspd d/mark && ln -s ../mark " TREE "/.diskspd",
    "ln " TREE "/.diskspd d/mark",
    "rm " TREE "/.diskspd && mkfifo " TREE "/.diskspd",
};

TEST_EACH(a_directory_without_a_true_mark_is_not_touched, impostors)
{
    tree_leave_box();
    shell_ok("%s", impostors[_i]);

    const char *before = snapshot("d");
    assert_contains(shell_expect(1, "diskspd -X read.xml d").err, "refusing to use " TREE);
    ck_assert_str_eq(snapshot("d"), before);
}

TEST(another_users_tree_is_not_touched)
{
    skip_unless_root();
    tree_leave_box();
    shell_ok("chown -R 65534 " TREE);

    const char *before = snapshot("d");
    assert_contains(shell_expect(1, "diskspd -X read.xml d").err, "belongs to another user");
    ck_assert_str_eq(snapshot("d"), before);
}

TEST(a_second_batch_is_refused_under_any_name_of_the_directory)
{
    tree_profile("read.xml", BOX, READ_BOX, "<Rate>100</Rate>");
    shell_ok("ln -s d alias");

    struct job first = job_start("exec diskspd -X read.xml d -d50 -v");
    wait_until(strstr(job_out(first), "threads ready"));

    const char *before = snapshot("d");
    assert_contains(shell_expect(1, "diskspd -X read.xml d").err, "another batch of diskspd on ");
    assert_contains(shell_expect(1, "diskspd -X read.xml alias --dry-run").err, "another batch");
    ck_assert_str_eq(snapshot("d"), before);
    kill(first.pid, SIGINT);
    expect_status(job_wait(first), 128 + SIGINT);
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(batches_that_start_together_either_run_alone_or_are_refused)
{
    struct job jobs[12];
    int finished = 0;

    tree_profile("empty.xml", BOX, "<Delete Set='box'/>", ONE_PASS);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = job_start("diskspd -X empty.xml d -Rxml");
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct ran ran = job_wait(jobs[i]);

        if (ran.status != 0) {
            assert_contains(ran.err, "another batch");
            continue;
        }
        ck_assert_double_eq(xpath_metric(ran.out, "delete.count"), 12);
        finished++;
    }
    ck_assert_int_gt(finished, 0);
    shell_ok("diskspd -X empty.xml d");
    ck_assert_str_eq(found("d"), "d\n");
}

/* Between them, these calls make every change to a tree. */
static const char *const changes[] = { "mkdirat", "fcntl",     "pwrite64", "fsync",
                                       "fchmod",  "utimensat", "syncfs",   "unlinkat" };

TEST_EACH(the_next_batch_recovers_from_a_kill_at_any_change, changes)
{
    int kills = 0;

    skip_unless_installed("strace");
    if (shell("strace true").status != 0)
        test_skip("strace cannot trace here");
    tree_profile("two.xml",
                 "<FileSet Name='box' Count='3' Size='8K' PerDirectory='2'/>"
                 "<FileSet Name='log' Count='1' Size='2M'/>",
                 READ_BOX "<Open Set='log'/><Read/>", ONE_PASS "<Verify>true</Verify>");
    for (int nth = 1; nth <= 8; nth++) {
        int status = shell("ASAN_OPTIONS=detect_leaks=0 strace -f -o /dev/null -e trace=%s -e "
                           "inject=%s:signal=KILL:when=%d diskspd -X two.xml d",
                           changes[_i], changes[_i], nth)
                         .status;

        if (status == 0)
            break;
        ck_assert_int_eq(status, 128 + SIGKILL);
        kills++;

        struct ran ran = shell_ok("diskspd -X two.xml d -Rxml");
        ck_assert_str_eq(ran.err, "");
        ck_assert_double_eq(xpath_metric(ran.out, "read.bytes"), 3 * (8 * KIB + 2 * MIB));
        ck_assert_str_eq(found("d"), "d\n");
    }
    ck_assert_int_gt(kills, 0);
}

/* What a kill leaves before the mark is made, and while a set is added to it. */
TEST(half_made_trees_are_taken_over)
{
    tree_profile("read.xml", BOX, READ_BOX, ONE_PASS);
    shell_ok("mkdir -m 1700 " TREE " && diskspd -X read.xml d");
    ck_assert_str_eq(found("d"), "d\n");

    tree_leave_box();
    shell_ok("printf 'set a-long-name-cut-sh' >> " TREE "/.diskspd");
    tree_profile("other.xml", "<FileSet Name='x' Count='2'/>", "<Stat Set='x'/>", KEPT);
    shell_ok("diskspd -X other.xml d && diskspd -X read.xml d");
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(a_tree_that_is_moved_away_ends_the_batch_and_its_successor_is_left)
{
    tree_profile("read.xml", BOX, READ_BOX, "<Rate>100</Rate>");

    struct job job = job_start("exec diskspd -X read.xml d -d0.5 --repeat 90 -v -Rtext");
    wait_until(strstr(job_out(job), "threads ready"));
    shell_ok("mv " TREE " d/moved && mkdir " TREE);
    assert_contains(expect_status(job_wait(job), 1).err,
                    "removed or replaced since the batch began");
    ck_assert_str_eq(found(TREE), TREE "\n");
    ck_assert_int_eq(count_found("d/moved/box -type f"), 12);
}

TEST(the_users_own_files_are_only_read)
{
    make_outside();
    shell_ok(
        "mkdir -p d/train/a/b d/train/none && cd d/train && head -c 1000 /dev/urandom > one && "
        "head -c 70000 /dev/urandom > a/b/two && ln one a/same && mkfifo pipe && "
        "ln -s ../../outside away && ln -s ../../outside/precious link");
    tree_profile("own.xml", "<FileSet Name='box' From='train'/>", READ_BOX,
                 ONE_PASS "<DropCache>true</DropCache>");

    const char *before = snapshot("d");
    struct ran ran = shell_ok("diskspd -X own.xml d -Rxml");
    ck_assert_double_eq(xpath_metric(ran.out, "read.bytes"), 72000);
    assert_contains(ran.err, "From leaves out symbolic links and mounts");
    assert_contains(shell_ok("diskspd -X own.xml d --dry-run").out,
                    "d/train: 3 files, 70.3 KiB; would be read, and not changed\n");
    ck_assert_str_eq(snapshot("d"), before);
}

TEST(from_reaches_neither_through_a_link_nor_into_a_tree)
{
    make_outside();
    tree_leave_box();
    shell_ok("ln -s ../outside d/train");
    tree_profile("own.xml", "<FileSet Name='own' From='train'/>", "<Stat Set='own'/>", "");
    assert_contains(shell_expect(1, "diskspd -X own.xml d").err, "a symbolic link");
    assert_contains(shell_expect(1, "diskspd -X own.xml d --set own.From=" TREE "/box").err,
                    "lies in a diskspd-tree");
    assert_contains(shell_expect(1, "diskspd -X own.xml d --set own.From=d").err,
                    "holds no regular file");
}

TEST(no_report_or_block_target_goes_into_a_tree_or_among_the_users_files)
{
    tree_profile("p.xml", "<FileSet Name='own' From='train'/>" BOX, READ_BOX "<Stat Set='own'/>",
                 "");
    write_profile("both.xml",
                  tree_span(test_format("%s<Target><Path>*2</Path><FileSize>1M</FileSize></Target>",
                                        tree_target("*1", "<FileSet Name='own' From='train'/>" BOX,
                                                    READ_BOX "<Stat Set='own'/>", ""))));
    shell_ok("mkdir d/train && : > d/train/done && ln -s d/train link");

    const char *before = snapshot("d");
    assert_contains(shell_expect(1, "diskspd -X both.xml d link/done").err,
                    "it lies among your own files in d/train");
    assert_contains(shell_expect(1, "diskspd -X p.xml d --out d/train/r.xml").err,
                    "it lies among your own files in d/train");
    assert_contains(shell_expect(1, "diskspd -X both.xml d " TREE "/box/t.dat").err,
                    "cannot lie in " TREE);
    ck_assert_str_eq(snapshot("d"), before);

    shell_ok("diskspd -X p.xml d --set RemoveAfter=false");
    assert_contains(shell_expect(1, "diskspd -X p.xml d --out " TREE "/r.xml").err,
                    "cannot lie in " TREE);
    shell_ok("diskspd -X both.xml d d/training.dat --out " TREE "-result.xml");
}
