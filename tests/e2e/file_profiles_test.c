/* The shipped profiles of file scenarios state the figures of what they model, and issue its
 * operations. Passes end the runs wherever something is counted, so no count depends on speed. */
#include "support/model_fs.h"
#include "support/shell.h"
#include "support/xpath.h"

#define SET "//FileSet"
#define MEAN_SIZE "(substring-before(@Size, '..') + substring-after(@Size, '..')) div 2"
#define SHRUNK "-W0 --set FileSets.FileSet.Count=32 --set FileSets.FileSet.Size=8K"

/* The flat profile leaves out the defaults: all files exist, and 1,000 go in a directory. */
static const struct {
    const char *profile, *truth;
} facts[] = {
    { "file-server", SET "[@Count=10000][@Existing=80][@PerDirectory=20][" MEAN_SIZE "=131072]" },
    { "file-server", "//ThreadsPerFile=50 and //Write[@At='end']/@Bytes='1024..31744'" },
    { "mail-server", SET "[@Count=1000][@Existing=80][not(@PerDirectory)][" MEAN_SIZE "=16384]" },
    { "mail-server", "//ThreadsPerFile=16" },
    { "web-server", SET "[@Count=1000][not(@Existing)][" MEAN_SIZE "=16384]" },
    { "web-server", "//ThreadsPerFile=100 and //Write[@Set='log']/@Bytes='1024..31744'" },
    { "metadata", "count(" SET "[@Private='true'])=4 and not(" SET "[@PerDirectory < @Count])" },
    { "home-folders", "//Vary[@Key='Users'][@To] and contains(//Description, 'our own')" },
    { "ai-training", SET "[@Size=2828486][@Order='shuffled'] and //ThreadsPerFile=4" },
    { "ai-training", "//Rate[. = 1][@Per=0.0035] and //DropCache='true'" },
    { "etcd-server", "//Target[@Name='backend']/Rate[. = 1][@Per=0.12]" },
    { "etcd-server", "//Require[@Metric='wal.flush.p99']/@Max='10ms'" },
    { "postgresql-server", "//Scenario[@Weight=57]/Read[@Bytes=8192][@At='random']" },
    { "postgresql-server", "//Scenario[@Weight=43]/Write[@Bytes=8192][@At='random']" },
    { "postgresql-server", "//TimeSpan[1][sum(.//@Weight)=100]//*[@Weight=96]/Write/@Bytes=8192" },
    { "postgresql-server", "//TimeSpan[2]//Target[@Name='wal'][sum(.//@Weight)=100]/Scenarios"
                           "[*[@Weight=36]/Write/@Bytes=8192][*[@Weight=19]/Write/@Bytes=16384]"
                           "[*[@Weight=22]/Write/@Bytes=24576][*[@Weight=9]/Write/@Bytes=32768]" },
};

TEST_EACH(a_profile_states_its_figures, facts)
{
    const char *flat = shell_ok("diskspd -X %s -Rpxml", facts[_i].profile).out;

    ck_assert_msg(xpath_number(flat, "boolean(%s)", facts[_i].truth) == 1, "%s lacks %s",
                  facts[_i].profile, facts[_i].truth);
}

/* Gives the result. Whether this machine meets a profile's limits is not the question. */
static const char *run_in(const char *directories, const char *arguments)
{
    struct ran ran = shell("diskspd -X %s %s -Rxml >r.xml", arguments, directories);
    const char *xml = read_text("r.xml");

    if (!strstr(xml, "<Require") || (ran.status != 4 && ran.status != 5))
        expect_status(ran, 0);
    assert_valid(xml, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(xml, "//Summary[@End != 'complete']"), 0);
    ck_assert_int_eq(xpath_count(xml, "//Summary[not(Check[@Id='fileset']/@Status = 'ok')]"), 0);
    ck_assert_str_eq(shell_ok("find %s -mindepth 1", directories).out, "");
    return xml;
}

static const char *run(const char *arguments)
{
    shell_ok("mkdir -p a");
    return run_in("a", arguments);
}

static double metric_of(const char *xml, int run_number, const char *name)
{
    return xpath_number(xml, "/Results/TimeSpan[%d]/Summary/Metric[@Name='%s']/@Value", run_number,
                        name);
}

static const char *summary(void)
{
    return shell("diskspd --report r.xml -Rsummary").out;
}

static struct model_log run_on_model(const char *arguments)
{
    struct model_disk fs = model_fs_start("m", (struct model){ .workers_only = true });

    run_in(fs.path, arguments);
    return model_fs_work(model_log(&fs));
}

#define FETCH "open read close "
#define FIVE_FETCHES FETCH FETCH FETCH FETCH FETCH

static const struct {
    const char *arguments, *story;
} stories[] = {
    { "file-server --set files.Count=20",
      "create write close open write close open read close delete stat" },
    { "mail-server --set messages.Count=20",
      "delete create write flush close open read write flush close open read close" },
    { "web-server --set pages.Count=20 --set log.Size=1M", FIVE_FETCHES FIVE_FETCHES "write" },
};

TEST_EACH(a_filebench_profile_issues_its_steps_in_order, stories)
{
    const char *story = stories[_i].story;
    struct model_log log = run_on_model(
        test_format("%s -W0 --set Passes=1 --set ThreadsPerFile=1", stories[_i].arguments));
    size_t steps = 1;

    for (const char *at = story; *at; at++)
        steps += *at == ' ';
    ck_assert_str_eq(model_fs_story(log, steps), story);
}

/* The first requests, with the size of each write in place of its name. */
static const char *sized_story(struct model_log log, size_t count)
{
    const char *story = "";

    ck_assert_uint_ge(log.count, count);
    for (const struct model_request *at = log.requests; at < log.requests + count; at++)
        story = test_format("%s%s ", story,
                            at->op == MODEL_WRITE ? test_format("%ju", (uintmax_t)at->length)
                            : at->op == MODEL_FLUSH && at->data_only ? "fdatasync"
                                                                     : model_op_name(at->op));
    return story;
}

TEST(sqlite_commits_two_frames_to_its_log)
{
    ck_assert_str_eq(sized_story(run_on_model("sqlite --only wal -W0 --set Passes=1"), 5),
                     "24 4096 24 4096 fdatasync ");
}

TEST(sqlite_makes_its_journal_durable_before_it_changes_the_database)
{
    struct model_log log =
        run_on_model("sqlite --only rollback -W0 --set Passes=1 --set database.Size=1M");

    ck_assert_str_eq(sized_story(log, 21),
                     test_format("create 512 4 4096 4 4 4096 4 4 4096 4 fdatasync %s 12 fdatasync "
                                 "4096 4096 4096 fdatasync close delete ",
                                 model_op_name(MODEL_FLUSH_DIRECTORY)));
    ck_assert_uint_eq(log.requests[13].offset, 0);
    ck_assert_uint_eq(model_fs_under(log, "database/").count, 4);
}

TEST(etcd_server_flushes_each_put_and_commits_its_database_in_two_stages)
{
    struct model_log log = run_on_model("etcd-server -W0 --set Passes=2 --set database.Size=1M "
                                        "--set medium.Weight=0 --set large.Weight=0");
    struct model_log puts = model_fs_under(log, "log/"), commits = model_fs_under(log, "database/");

    ck_assert_str_eq(sized_story(puts, 4), "1128 fdatasync 1128 fdatasync ");
    ck_assert_uint_eq(puts.requests[2].offset, 1024 + 104);
    ck_assert_str_eq(sized_story(commits, 6), "4096 8192 12288 fdatasync 4096 fdatasync ");
    ck_assert_uint_eq(commits.requests[4].offset, 0);
}

TEST(postgresql_server_flushes_each_commit_and_checkpoints_as_traced)
{
    /* One pass over the 16 relations is one checkpoint. */
    const char *xml = run("postgresql-server -W0 --set Passes=1 --set wal.Passes=5 "
                          "--set tables.Size=1M --set relations.Size=64K");

    ck_assert_double_eq(metric_of(xml, 1, "write.count"), 5);
    ck_assert_double_eq(metric_of(xml, 1, "flush.count"), 5);
    ck_assert_double_eq(metric_of(xml, 2, "wal.flush.count"), 5);
    ck_assert_double_eq(metric_of(xml, 2, "checkpointer.write.bytes"), 3686 * 8192);
    ck_assert_double_eq(metric_of(xml, 2, "checkpointer.flush.count"), 16);
    ck_assert_double_eq(metric_of(xml, 3, "read.count"), 4 * 128);
}

TEST(metadata_visits_each_file_once_in_each_phase_and_has_a_row_for_it)
{
    static const char *const phases[] = { "create", "stat", "read", "delete" };
    const char *xml = run("metadata " SHRUNK);
    const char *table = summary();

    for (int i = 0; i < 8; i++) {
        ck_assert_double_eq(metric_of(xml, i + 1, test_format("%s.count", phases[i % 4])), 32);
        assert_contains(table,
                        test_format("\n%s-%s ", phases[i % 4], i < 4 ? "private" : "shared"));
    }
}

static const char *const copy_methods[][2] = { { "", "write.bytes" },
                                               { "--variant kernel", "copy.bytes" } };

TEST_EACH(copy_leads_with_the_bytes_counted_once_and_the_time, copy_methods)
{
    shell_ok("mkdir a b");

    const char *xml = run_in(
        "a b", test_format("copy --set large-original.Size=3M --set small-originals.Count=128 "
                           "--set small-originals.Size=16K --set small-copies.Count=128 %s",
                           copy_methods[_i][0]));

    write_text("summary", summary());

    const char *headline = shell_ok("sed '/^Advice: /,$d' summary | tr -s '\\n ' ' '").out;

    ck_assert_double_eq(metric_of(xml, 1, copy_methods[_i][1]), 3 * MIB);
    ck_assert_double_eq(metric_of(xml, 2, "flush.count"), 128);
    assert_contains(headline, "/s copied, 3.00 MiB in ");
    assert_contains(headline, "/s copied, 2.00 MiB in ");
}

TEST(ai_checkpoint_has_each_rank_save_and_load_one_file)
{
    const char *xml = run("ai-checkpoint --repeat 1 --set FileSets.FileSet.Size=64K");

    ck_assert_double_eq(metric_of(xml, 1, "write.bytes"), 8 * 65536);
    ck_assert_double_eq(metric_of(xml, 1, "rename.count"), 8);
    ck_assert_double_eq(metric_of(xml, 1, "flush.count"), 2 * 8);
    ck_assert_double_eq(metric_of(xml, 2, "read.bytes"), 8 * 65536);
    assert_contains(summary(), " seconds per store");
}

TEST(ai_training_searches_for_the_most_accelerators)
{
    const char *xml = run("ai-training -d0.1 --repeat 1 --vary accelerator.Count=1..2 " SHRUNK);

    ck_assert_str_eq(xpath_text(xml, "/Results/Experiment/@Kind"), "search");
    assert_contains(xpath_text(xml, "/Results/Experiment/Answer"), "accelerator");
}

/* Every flush takes longer than a document may, so the load does not matter. */
TEST(home_folders_names_the_limit_that_slow_flushes_break)
{
    struct model_disk fs = model_fs_start(
        "m", (struct model){ .workers_only = true, .times = { { MODEL_FLUSH, 510000 } } });
    const char *xml =
        run_in(fs.path, "home-folders -W0 -d2 --vary Users=50..51 --set ThinkTime=50ms "
                        "--set ThreadsPerFile=64 --set FileSets.FileSet.Count=500 "
                        "--set FileSets.FileSet.Size=8K");

    ck_assert_str_eq(xpath_text(xml, "/Results/Experiment/@Kind"), "search");
    ck_assert_str_ne(xpath_text(xml, "/Results/Experiment/@Verdict"), "pass");
    assert_contains(xpath_text(xml, "/Results/Experiment/Answer"), "50 users");
}
