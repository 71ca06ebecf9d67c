/* Every shipped profile keeps the library's conventions and runs, shrunk by --set. */
#include <glob.h>

#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

enum { PARTS = 4 };

static glob_t all_profiles(void)
{
    static glob_t found;

    ck_assert_int_eq(glob(source_path("profiles/*.xml"), 0, NULL, &found), 0);
    return found;
}

static double completed(const char *result)
{
    return xpath_number(result, "sum(//Thread/Target/IOCount)");
}

static void check_profile(const char *path)
{
    const char *text = read_text(path);
    const char *targets = strstr(text, "*2") ? "a.dat b.dat" : "a.dat";
    const char *steady = strstr(text, "<SteadyState>") ? "--set settle.SteadyState=0.02" : "";
    const char *guests =
        strstr(text, "guest.Count") ? "--vary guest.Count=1..4 --set Rate=500" : "";
    const char *rounds = strstr(text, "<Repeat>") ? "--repeat 2" : "";

    shell_ok("xmllint --noout --schema \"$SOURCE_ROOT/schema/profile.xsd\" '%s'", path);
    ck_assert_msg(strstr(text, "*1") || strstr(text, "<Path>*</Path>"), "%s has no template", path);
    assert_contains(xpath_text(text, "/Profile/Description"), "akes");
    ck_assert_msg(xpath_count(shell_ok("diskspd -X '%s' -Rpxml", path).out,
                              "//Target[WriteRatio > 0 or Scenarios//Write or Scenarios//Copy]"
                              "[not(WriteBufferContent/Pattern = 'unique')]") == 0,
                  "%s writes data that repeats", path);
    /* Each needs shrinking in its own way, which file_profiles_test.c does. */
    if (strstr(text, "<Scenarios>"))
        return;

    struct ran ran;
    double seconds = 0.03;

    /* A disk that other suites keep busy can answer nothing in so short a time. */
    do
        ran = shell("diskspd -X '%s' %s --set FileSize=20M -W0 -d%g %s %s %s -Rxml >r.xml", path,
                    targets, seconds, steady, guests, rounds);
    while (ran.status != 3 && completed(read_text("r.xml")) == 0 && (seconds *= 10) < 4);
    /* Whether this machine meets a profile's requirements is not the question. */
    if (!strstr(text, "<Require") || (ran.status != 4 && ran.status != 5))
        expect_status(ran, 0);

    const char *result = read_text("r.xml");
    shell_ok("xmllint --noout --schema \"$SOURCE_ROOT/schema/results.xsd\" r.xml && rm -f ?.dat");
    ck_assert_msg(xpath_number(result, "count(//Summary[@End != 'complete'])") == 0, "%s", path);
    ck_assert_msg(completed(result) > 0, "%s", path);
}

TEST_CASES(every_profile_runs, PARTS)
{
    glob_t profiles = all_profiles();

    for (size_t i = (size_t)_i; i < profiles.gl_pathc; i += PARTS)
        check_profile(profiles.gl_pathv[i]);
}

TEST(the_docs_mention_every_profile)
{
    glob_t profiles = all_profiles();
    const char *docs = test_format("%s%s", read_text(source_path("docs/workloads.md")),
                                   read_text(source_path("docs/experiments.md")));

    for (size_t i = 0; i < profiles.gl_pathc; i++) {
        const char *name = strrchr(profiles.gl_pathv[i], '/') + 1;

        assert_contains(docs, test_format("%.*s", (int)(strlen(name) - strlen(".xml")), name));
    }
}

TEST(the_etcd_check_flushes_after_each_write_of_22_mib)
{
    struct ran ran = shell("diskspd -X etcd wal.dat -Rxml");

    ck_assert(ran.status == 0 || ran.status == 4);
    assert_near(xpath_number(ran.out, "//Thread/Target/WriteBytes"), 22 * MIB, 0);
    assert_near(xpath_number(ran.out, "//Summary/Metric[@Name='flush.ios']/@Value"),
                ceil(22.0 * MIB / 2300), 0);
    ck_assert_str_eq(xpath_text(ran.out, "/Results/Experiment/@Verdict"),
                     ran.status ? "fail" : "pass");
}

TEST(no_profile_earns_a_warning)
{
    glob_t profiles = all_profiles();

    for (size_t i = 0; i < profiles.gl_pathc; i++)
        ck_assert_str_eq(shell_ok("diskspd -Rp -X '%s'", profiles.gl_pathv[i]).err, "");
}

/* Eight channels of 1 ms carry 8,000 IOPS, and 64 other requests make each wait 4 to 8 ms. A log
 * that wrote one block at a time would fall behind its 300 a second. */
TEST(sql_oltp_keeps_up_with_its_log_and_checkpoints_within_a_short_window)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000, .channels = 8 });
    const char *xml =
        shell_ok("diskspd -X sql-oltp -W1 -d2 --set FileSize=0 -Rxml %s", disk.path).out;

    assert_between(xpath_metric(xml, "log.ios"), 500, 700);
    ck_assert_double_ge(xpath_metric(xml, "checkpoint.ios"), 133);
}

/* The hashes are those that release 1.0.0 stores for these profiles on t.dat. */
static const struct {
    const char *name, *options, *hash;
} older_forms[] = {
    { "sql-oltp",
      "--set log.RequestCount=1 --set checkpoint.Rate=4000 --set checkpoint.Rate.Per=30",
      "a6fbc63d2612bebb" },
    { "backup", "--set merge.RandSeed=0", "eff7add7b1048d17" },
};

TEST_EACH(a_mended_profile_says_how_to_get_its_older_form, older_forms)
{
    const char *name = older_forms[_i].name;
    const char *options = older_forms[_i].options;
    const char *xml =
        shell_ok("diskspd -X %s %s --set FileSize=20M -W0 -d0.02 -Rxml t.dat", name, options).out;

    ck_assert_str_eq(xpath_text(xml, "//ProfileHash"), older_forms[_i].hash);
    assert_contains(xpath_text(xml, "//Profile/Description"), options);
}
