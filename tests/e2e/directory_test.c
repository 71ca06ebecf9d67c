/* Block targets whose Path is a directory: their files, sizes and results. */
#include "e2e/trees.h"
#include "support/devices.h"
#include "support/model_fs.h"

#define SMALL "<FileSize>1M</FileSize>"

static const char *named(const char *name, const char *elements)
{
    return test_format("<Target Name='%s'><Path>*1</Path><BlockSize>4K</BlockSize>%s</Target>",
                       name, elements);
}

static const char *span_of(const char *first, const char *second)
{
    return test_format("<TimeSpan>" BRIEF_SPAN "<Targets>%s%s</Targets></TimeSpan>", first, second);
}

static const char *files_in(const char *directory)
{
    return found(test_format("%s -name '*?.diskspd' -printf '%%f %%s\\n'", directory));
}

static const char *const flags[] = { "-c2M -r -Su", "-c2M -w100", "-c2M -Sm -w30",
                                     "-c2M -w50 --set Verify=true", "-c2M --set Prepare=sparse" };

TEST_EACH(a_run_leaves_the_directory_as_it_was, flags)
{
    shell_ok("mkdir d d/sub && ln -s d link");
    write_precious("d/target1.diskspd");
    write_precious("d/sub/mine");

    const char *before = test_format("%s%s", snapshot("d/target1.diskspd"), snapshot("d/sub"));
    struct ran ran = shell_ok("diskspd " BRIEFLY " %s link -Rxml", flags[_i]);

    ck_assert_str_eq(ran.err, "");
    assert_valid(ran.out, "schema/results.xsd");
    ck_assert_str_eq(xpath_text(ran.out, "//Thread/Target/Path"), "link");
    ck_assert_int_eq(xpath_count(ran.out, "//Summary/Load[@Path='link'][@Bytes=2097152]"), 1);
    ck_assert_str_eq(found("d -maxdepth 1"), "d\nd/sub\nd/target1.diskspd\n");
    ck_assert_str_eq(test_format("%s%s", snapshot("d/target1.diskspd"), snapshot("d/sub")), before);
}

TEST(each_name_has_one_file_that_is_filled_once)
{
    struct model_disk fs = model_fs_start("m", (struct model){ 0 });

    write_profile("p.xml", test_format("%s%s", span_of(named("data", SMALL), named("log", SMALL)),
                                       span_of(named("log", ""), "")));

    const char *xml = shell_ok("diskspd -X p.xml %s --repeat 2 -Rxml", fs.path).out;
    struct model_log log = model_fs_under(model_log(&fs), "log.diskspd");
    struct model_log writes = model_only(log, MODEL_WRITE);
    uint64_t bytes = 0;

    for (size_t i = 0; i < writes.count; i++)
        bytes += writes.requests[i].length;
    ck_assert_uint_eq(bytes, MIB);
    ck_assert_uint_eq(model_only(log, MODEL_CREATE).count, 1);
    ck_assert_int_eq(xpath_count(xml, "//File[@Preparation='created']"), 2);
    ck_assert_int_eq(xpath_count(xml, "//File[@Preparation='reused']"), 4);
    ck_assert_int_eq(xpath_count(xml, "//Summary/Load[@Bytes=1048576]"), 6);
    ck_assert_int_eq(count_found(fs.path), 1);
}

/* 8% of 100 MiB is 8 MiB. */
static const struct {
    const char *arguments, *files;
} picks[] = {
    { "fs", "target1.diskspd 8388608\n" },
    { "fs fs/sub", "target1.diskspd 4194304\ntarget2.diskspd 4194304\n" },
    { "fs --set Count=3", "target1.diskspd 2097152\ntarget2.diskspd 2097152\n"
                          "target3.diskspd 2097152\n" },
    { "--vary Path=fs,fs/sub,./fs/ fs", "target1.diskspd 4194304\ntarget1.diskspd 4194304\n" },
    { "--vary BlockSize=4K,7M fs", "target1.diskspd 8388608\n" },
};

TEST_EACH(picked_sizes_together_stay_within_their_share, picks)
{
    mount_small("tmpfs", 100 * MIB, "fs");
    shell_ok("mkdir fs/sub");

    struct ran ran =
        shell_ok("diskspd " BRIEFLY " --set RemoveAfter=false %s", picks[_i].arguments);

    assert_contains(ran.err, " MiB, to stay within 8% of the free space");
    assert_lacks(ran.err, "warning");
    ck_assert_str_eq(files_in("fs"), picks[_i].files);
}

TEST(a_picked_size_is_told_and_stored)
{
    mount_small("tmpfs", 100 * MIB, "fs");
    assert_contains(shell_ok("diskspd " BRIEFLY " fs").err, "the test file gets 8 MiB");

    struct ran ran = shell_ok("diskspd " BRIEFLY " fs --quiet -Rxml");
    ck_assert_str_eq(ran.err, "");
    ck_assert_int_eq(xpath_count(ran.out, "//Summary/Load[@Bytes=8388608]"), 1);
}

static const struct {
    const char *flags, *size;
} needs[] = { { "-b4K", "1 GiB" },          { "-B2G", "3 GiB" },
              { "-f5G", "5 GiB" },          { "-t4 -T1G", "4 GiB" },
              { "-b1536M -o1", "1.5 GiB" }, { "-r -rdabs90/2G:10/4G", "6 GiB" } };

TEST_EACH(a_dry_run_tells_the_size_and_creates_nothing, needs)
{
    mount_small("tmpfs", TIB, "fs");

    const char *before = snapshot("fs");
    const char *out = shell_ok("diskspd --dry-run %s fs", needs[_i].flags).out;

    assert_contains(out, "fs/diskspd-tree: would be created, and removed at the end");
    assert_contains(out, test_format("the test file gets %s\n", needs[_i].size));
    ck_assert_str_eq(snapshot("fs"), before);
}

static const struct {
    const char *arguments, *reason;
} too_much[] = {
    { "-f9M fs", "needs at least 9 MiB, and without a FileSize it takes at most 8 MiB, which is 8% "
                 "of the 100 MiB free" },
    { "-c60M fs fs", "they need 120 MiB on its file system, and 100 MiB is free" },
    { "-c60M fs fs/beside", "120 MiB is needed on its file system so far" },
};

TEST_EACH(too_little_room_is_refused_before_anything_is_made, too_much)
{
    mount_small("tmpfs", 100 * MIB, "fs");

    const char *before = snapshot("fs");

    assert_contains(shell_expect(1, "diskspd " BRIEFLY " %s", too_much[_i].arguments).err,
                    too_much[_i].reason);
    ck_assert_str_eq(snapshot("fs"), before);
}

TEST(precreation_makes_the_files_of_later_time_spans_first)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .size_bytes = 50 * MIB });

    write_profile("p.xml", test_format("%s%s", span_of(named("early", ""), ""),
                                       span_of(named("late", ""), "")));
    shell_ok("diskspd -X p.xml %s --set PrecreateFiles=CreateOnlyFilesWithConstantSizes "
             "--set DisableOSCache=true",
             fs.path);

    struct model_log log = model_log(&fs);
    struct model_log fill = model_only(model_fs_under(log, "late.diskspd"), MODEL_WRITE);
    struct model_log run = model_only(model_fs_under(log, "early.diskspd"), MODEL_READ);

    ck_assert_uint_gt(fill.count, 0);
    ck_assert_uint_lt(fill.requests[fill.count - 1].arrival_ns,
                      run.requests[run.count - 1].opened_ns);
}

TEST(a_kept_file_is_reused_unless_it_is_too_large)
{
    const char *keep = "mkdir -p d && diskspd " BRIEFLY " --set RemoveAfter=false -Rxml d";

    shell_ok("%s -c2M", keep);
    ck_assert_str_eq(xpath_text(shell_ok("%s -c2M", keep).out, "//File/@Preparation"), "reused");
    ck_assert_str_eq(xpath_text(shell_ok("%s -c1M", keep).out, "//File/@Preparation"), "created");
    ck_assert_str_eq(files_in("d"), "target1.diskspd 1048576\n");
    shell_ok("diskspd " BRIEFLY " -c1M d");
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(files_and_sets_share_one_tree)
{
    shell_ok("mkdir d");
    write_profile("p.xml",
                  span_of(named("data", SMALL KEPT), tree_target("*1", BOX, READ_BOX, "")));
    shell_ok("diskspd -X p.xml d");
    ck_assert_str_eq(found(TREE " -maxdepth 1 -mindepth 1 -printf '%f\\n'"),
                     ".diskspd\nbox\ndata.diskspd\n");
    shell_ok("diskspd -X p.xml d --set RemoveAfter=true");
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(targets_with_files_of_their_own_are_not_warned_of_each_other)
{
    const char *writer = named("writer", SMALL "<WriteRatio>100</WriteRatio>");
    const char *checker =
        named("checker", SMALL "<WriteRatio>50</WriteRatio><Verify>true</Verify>");

    shell_ok("mkdir d");
    write_profile("p.xml", span_of(writer, checker));
    assert_contains(shell_expect(3, "sed s/[*]1/file/g p.xml >q.xml; diskspd --check q.xml").out,
                    "[X18]");
    shell_ok("sed s/[*]1/d/g p.xml >q.xml; diskspd --check q.xml");
    shell_ok("diskspd -X p.xml d");
    write_profile("p.xml", test_format("%s%s", span_of(named("a", SMALL "<Random>4K</Random>"), ""),
                                       span_of(named("b", SMALL "<Random>4K</Random>"), "")));
    assert_contains(shell_ok("diskspd -X p.xml file").err, "[W13]");
    ck_assert_str_eq(shell_ok("diskspd -X p.xml d").err, "");
}

TEST(templates_still_name_files_in_the_directory)
{
    shell_ok("mkdir d");
    write_profile("p.xml", span_xml(BRIEF_SPAN, "*1/log.dat", SMALL));
    shell_ok("diskspd -X p.xml d");
    write_profile("p.xml", span_xml(BRIEF_SPAN, "*1.{n}", SMALL));
    shell_ok("diskspd -X p.xml d --set Count=2");
    ck_assert_str_eq(found("d"), "d\nd/log.dat\nd/target.1\nd/target.2\n");
}

TEST_CASES(a_missing_directory_is_never_made_a_file, 2)
{
    assert_contains(shell_expect(1, "diskspd %s $PWD/d/", _i ? "-c1M" : "-b4K").err,
                    "/d/ does not exist. Make or mount it first");
    ck_assert_int_eq(count_found(". -name d"), 0);
}

TEST(a_baseline_on_the_same_directory_differs_in_nothing)
{
    const char *run = "diskspd -X sql-oltp --set FileSize=2M --set log.MaxFileSize=1M -W0 -d0.1 "
                      "--repeat 2 d";

    shell_ok("mkdir d && %s --out a.xml", run);

    struct ran ran = shell_ok("%s --baseline a.xml -Rxml", run);
    ck_assert_str_eq(ran.err, "");
    ck_assert_int_eq(xpath_count(ran.out, "//Baseline"), 1);
    ck_assert_int_eq(xpath_count(ran.out, "//Baseline//Difference"), 0);
    assert_lacks(ran.out, "diskspd-tree");
}

static const char *const profiles[] = { "quick -W0 -d0.1", "etcd -W0 -d0.1",
                                        "burn-in --set churn.Duration=0.1",
                                        "sparse-or-written -W0 -d0.05 --repeat 2" };

TEST_EACH(shipped_profiles_run_on_a_directory, profiles)
{
    const char *xml = shell_ok("mkdir d && diskspd -X %s --set FileSize=4M d -Rxml 2>&1 >r.xml "
                               "|| test $? -ge 4; cat r.xml",
                               profiles[_i])
                          .out;

    xml = strstr(xml, "<Results");
    ck_assert_int_gt(xpath_count(xml, "//Summary[@End='complete']"), 0);
    ck_assert_int_eq(xpath_count(xml, "//Summary[@End!='complete']"), 0);
    ck_assert_str_eq(found("d"), "d\n");
}

TEST(the_checks_see_the_file_in_the_tree)
{
    const char *xml =
        shell_ok("mkdir d && diskspd " BRIEFLY " -Su -c4M --set Prepare=sparse d -Rxml").out;

    ck_assert_int_eq(xpath_count(xml, "//Summary/Check[@Id='unwritten']"), 1);
}
