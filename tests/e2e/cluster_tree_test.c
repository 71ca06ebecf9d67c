/* File scenarios, and block targets in a directory, on several ranks. */
#include "e2e/network.h"
#include "e2e/trees.h"
#include "support/devices.h"

/* A rank on a host of that name. Its umask shows which files it has made. */
static const char *rank_on(const char *host, const char *umask, const char *before)
{
    if (shell("unshare --uts --mount true").status != 0)
        test_skip("this kernel has no namespaces for host names");
    return test_format("-n 1 unshare --uts --mount sh -c 'hostname %s; "
                       "umask %s; %s exec diskspd-mpi -X p.xml d -Rxml'",
                       host, umask, before);
}

/* In the order of the files' numbers. */
static const char *modes_in(const char *set)
{
    return shell_ok("find " TREE "/%s -type f -printf '%%f %%m\\n' | sort | cut -d' ' -f2", set)
        .out;
}

TEST(ranks_divide_each_set_in_one_tree_and_leave_nothing)
{
    network_isolate_for_mpi();
    tree_profile("p.xml",
                 "<FileSet Name='box' Count='50' Size='8K' PerDirectory='7'/>"
                 "<FileSet Name='own' Count='60' Size='4K' Existing='0' Private='true'/>",
                 READ_BOX "<Delete/><Create Set='own'/><Write/><Close/><Delete/>",
                 ONE_PASS "<ThreadsPerFile>2</ThreadsPerFile><Verify>true</Verify>");

    const char *xml = shell_ok("mpirun -n 3 diskspd-mpi -X p.xml d --repeat 2 -Rxml").out;
    ck_assert_int_eq(xpath_count(xml, "//Summary/Metric[@Name='read.bytes'][@Value=50*8192]"), 2);
    ck_assert_int_eq(xpath_count(xml, "//Rank/Metric[@Name='work.count'][@Value=16 or @Value=17]"),
                     6);
    ck_assert_str_eq(found("d"), "d\n");
}

/* The hosts of the first and the last rank are a and b. These are those of the two between. */
static const char *const placements[] = { "ab", "ba", "aa" };

/* Each rank runs on a quarter of either set: it reads that of one, and creates that of the other.
 */
TEST_EACH(each_rank_runs_on_files_that_another_host_made, placements)
{
    const char *hosts = test_format("a%sb", placements[_i]), *command = "mpirun", *own = "",
               *other = "";
    const char *by_a = "600\n600\n600\n", *by_b = "400\n400\n400\n";

    network_isolate_for_mpi();
    for (const char *host = hosts; *host; host++) {
        command = test_format("%s %s %s", command, host > hosts ? ":" : "",
                              *host == 'a' ? rank_on("a", "077", "") : rank_on("b", "277", ""));
        own = test_format("%s%s", own, *host == 'a' ? by_a : by_b);
        other = test_format("%s%s", other, *host == 'a' ? by_b : by_a);
    }
    tree_profile("p.xml", BOX "<FileSet Name='new' Count='12' Existing='0'/>",
                 READ_BOX "<Create Set='new'/>", ONE_PASS KEPT);
    shell_ok("%s", command);
    ck_assert_str_eq(modes_in("new"), own);
    ck_assert_str_eq(modes_in("box"), other);
}

TEST(a_directory_that_the_hosts_do_not_share_is_refused)
{
    network_isolate_for_mpi();
    tree_profile("p.xml", BOX, READ_BOX, "");

    struct ran ran = shell("mpirun %s : %s", rank_on("a", "077", ""),
                           rank_on("b", "077", "mount -t tmpfs none d;"));
    ck_assert_int_ne(ran.status, 0);
    assert_contains(ran.err, "rank 1 on b: " TREE ", which another rank has made, does not exist");
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(a_path_with_the_rank_gives_each_a_whole_tree)
{
    network_isolate_for_mpi();
    tree_profile("p.xml", BOX, READ_BOX, ONE_PASS);

    const char *xml =
        shell_ok("mkdir d/0 d/1 && mpirun -n 2 diskspd-mpi -X p.xml d/{rank} -Rxml").out;
    ck_assert_double_eq(xpath_metric(xml, "work.count"), 24);
    ck_assert_str_eq(found("d"), "d\nd/0\nd/1\n");
}

TEST(ranks_divide_the_users_own_files)
{
    network_isolate_for_mpi();
    shell_ok("mkdir train && for n in 1 10 100; do head -c $n /dev/zero > train/$n; done");
    tree_profile("p.xml", "<FileSet Name='box' From='x'/>", READ_BOX, ONE_PASS);

    const char *run = "diskspd-mpi -X p.xml d --set box.From=$PWD/train -Rxml";
    ck_assert_double_eq(xpath_metric(shell_ok("mpirun -n 2 %s", run).out, "read.bytes"), 111);
    assert_contains(shell("mpirun -n 4 %s", run).err, "has fewer files than the 4 ranks");
}

TEST(a_stranger_under_a_shared_name_stops_all_ranks_and_survives)
{
    network_isolate_for_mpi();
    tree_leave_box();
    shell_ok("ln %s backup", tree_file(TREE, 11));

    struct ran ran = shell("mpirun -n 2 diskspd-mpi -X read.xml d");
    ck_assert_int_ne(ran.status, 0);
    assert_contains(ran.err, "on several ranks: it is a file with another hard link");
    ck_assert_int_eq(count_found("backup -links 2"), 1);
}

/* 8% of 100 MiB is 8 MiB. */
TEST(in_a_directory_ranks_divide_one_file_or_have_their_own)
{
    network_isolate_for_mpi();
    mount_small("tmpfs", 100 * MIB, "fs");

    const char *run = "mpirun -n 2 diskspd-mpi " BRIEFLY " -w50 --set Verify=true -Rxml";
    const char *xml = shell_ok("%s fs --set RemoveAfter=false", run).out;

    ck_assert_str_eq(found("fs -name 'target*' -printf '%s\\n'"), "8388608\n");
    ck_assert_int_eq(xpath_count(xml, "//Thread/Target[Path='fs'][FileSize=8388608]"), 2);
    xml = shell_ok("%s fs", run).out;
    ck_assert_str_eq(xpath_text(xml, "//File/@Preparation"), "created");
    ck_assert_str_eq(found("fs"), "fs\n");

    xml = shell_ok("mkdir fs/0 fs/1 && %s 'fs/{rank}'", run).out;
    ck_assert_int_eq(xpath_count(xml, "//Thread/Target[FileSize=4194304]"), 2);
    shell_ok("mkdir fs/$(hostname) && %s 'fs/{host}'", run);
    ck_assert_int_eq(count_found("fs -mindepth 2"), 0);
}

TEST(a_directory_of_block_targets_that_the_hosts_do_not_share_is_refused)
{
    network_isolate_for_mpi();
    shell_ok("mkdir d");
    write_profile("p.xml", span_xml(BRIEF_SPAN, "*1", "<FileSize>1M</FileSize>"));

    struct ran ran = shell("mpirun %s : %s", rank_on("a", "077", ""),
                           rank_on("b", "077", "mount -t tmpfs none d;"));
    ck_assert_int_ne(ran.status, 0);
    assert_contains(ran.err, "does not exist on this host");
    ck_assert_str_eq(found("d"), "d\n");
}
