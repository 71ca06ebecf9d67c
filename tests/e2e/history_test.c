/* --report over many results. The figures are planted in copies of one real result. */
#include <stdlib.h>
#include <sys/resource.h>

#include "base/report_format.h"
#include "support/shell.h"
#include "support/xpath.h"

/* A pass completes some I/O however busy the machine is. */
#define RUN "diskspd -c1M -W0 --set Passes=1 -L t.dat"
#define WINDOWS "$SOURCE_ROOT/tests/fixtures/windows-result.xml"
#define RELEASED "$SOURCE_ROOT/tests/fixtures/format-1"
#define IOPS "[@Metric='iops']"

/* Whatever the load did to the run, no check finds a fault in the copies. */
static void make_model(void)
{
    shell_ok("mkdir -p d && " RUN " --label a -Rxml | grep -v '<Check ' > model.xml");
}

/* `edits` are further commands for sed. */
static void plant(const char *path, int day, double iops, const char *edits)
{
    shell_ok("sed -e 's|<RunTime>[^<]*|<RunTime>2026/03/%02d 02:00:00 UTC|' "
             "-e 's|<Metric Name=\"iops\" Value=\"[^\"]*|<Metric Name=\"iops\" Value=\"%f|' -e "
             "'%s' model.xml > '%s'",
             day, iops, edits, path);
}

/* Ten nights at 1,000 IOPS and from `step` on at 800, in files whose names are in the other order.
 */
static void plant_nights(int step, const char *edits_after)
{
    for (int day = 1; day <= 10; day++)
        plant(test_format("d/%d.xml", 30 - day), day,
              (day < step ? 1000 : 800) * (day % 2 ? 1.01 : 0.99), day < step ? "" : edits_after);
}

static const char *xml_of(int status, const char *arguments)
{
    const char *xml = shell_expect(status, "diskspd -Rxml --report %s", arguments).out;

    assert_valid(xml, "schema/results.xsd");
    return xml;
}

TEST(a_step_is_placed_by_date_with_what_changed_then)
{
    make_model();
    plant_nights(7, "s|Kernel=\"[^\"]*|Kernel=\"9.9|; s|DirtyBytes=\"|&1|; s|Identity=\"|&1|; "
                    "s|<Device |&Firmware=\"x\" |");

    const char *xml = xml_of(0, "d");

    ck_assert_int_eq(xpath_count(xml, "/Results/History/Change"), 1);
    ck_assert_str_eq(xpath_text(xml, "/Results/History/Change" IOPS "/@At"), "7");
    ck_assert_str_eq(xpath_text(xml, "//Change/@File"), "d/23.xml");
    assert_near(xpath_number(xml, "//Change/@Percent"), -20, 0.01);
    ck_assert_int_eq(xpath_count(xml, "//Change/Difference"), 1);
    ck_assert_str_eq(xpath_text(xml, "//Change/Difference[@Name='kernel']/@After"), "9.9");
    ck_assert_str_eq(xml_of(0, "$(ls -r d/*)"), xml);
    write_text("all.xml", xml);
    ck_assert_str_eq(xml_of(0, "all.xml"), xml);
    ck_assert_str_eq(xml_of(0, "- < all.xml"), xml);
    assert_contains(shell_ok("diskspd --report d").out,
                    "iops fell by 20% on 2026-03-07, at result 7.");
    write_text("mine.xsl",
               "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>"
               "<xsl:output method='text'/><xsl:template match='/Results'>"
               "<xsl:value-of select=\"concat(count(TimeSpan), ' ', History/Change/@At)\"/>"
               "</xsl:template></xsl:stylesheet>");
    ck_assert_str_eq(shell_ok("diskspd --report d -Rmine.xsl").out, "10 7");
    plant_nights(7, "");
    assert_contains(shell_ok("diskspd --report d -Rtext").out,
                    "Changed in the machine: nothing that is recorded.");
}

TEST(a_difference_that_one_bad_night_blurs_is_not_called_noise)
{
    make_model();
    plant_nights(11, "");
    for (int day = 1; day <= 10; day++)
        plant(test_format("d/b%d.xml", day), day, day == 5 ? 20000 : 1170 + day % 2,
              "s|<Label>a|<Label>b|");
    ck_assert_str_eq(xpath_text(xml_of(0, "d"), "//Setup[@Against]/Figure" IOPS "/@Effect"),
                     "blurred by an unusual result");
}

static const struct {
    const char *edit, *state;
} spoiled[] = {
    { "s|End=\"complete\"|End=\"failed\"|", "failed" },
    { "s|End=\"complete\"|End=\"interrupted\"|", "interrupted" },
    { "s|End=\"complete\"|End=\"interrupted\" Provisional=\"true\"|", "unfinished" },
    { "s|errors\" Value=\"0|errors\" Value=\"5|", "failed" },
    { "s|</Summary>|<Check Id=\"unwritten\" Status=\"invalid\">Holes.</Check>&|", "invalid" },
};

TEST_EACH(bad_runs_are_shown_and_neither_make_nor_hide_a_step, spoiled)
{
    make_model();
    plant_nights(6, "");
    plant("d/24.xml", 6, 1000, spoiled[_i].edit);
    for (int day = 11; day <= 14; day++)
        plant(test_format("d/late%d.xml", day), day, 10, spoiled[_i].edit);

    const char *xml = xml_of(0, "d");

    ck_assert_int_eq(xpath_count(xml, "//Result[@State='%s']", spoiled[_i].state), 5);
    ck_assert_int_eq(xpath_count(xml, "//History/Change"), 1);
    ck_assert_str_eq(xpath_text(xml, "//History/Change/@At"), "7");
    ck_assert_int_eq(xpath_count(shell_ok("diskspd --report d -Rjunit").out, "//error"),
                     strcmp(spoiled[_i].state, "invalid") == 0 ? 0 : 5);
    assert_lacks(shell("diskspd --report d --require 'iops>1'").out, "Passed");
}

TEST(zones_count_and_a_result_without_a_date_comes_last)
{
    make_model();
    plant("d/a.xml", 1, 1, "s|<RunTime>[^<]*|<RunTime>|; s| Started=\"[^\"]*\"||");
    plant("d/b.xml", 2, 2, "");
    plant("d/c.xml", 2, 3, "");
    plant("d/d.xml", 2, 4, "s|02:00:00 UTC|03:00:00 +0200|");
    ck_assert_str_eq(
        xpath_text(xml_of(0, "d/c.xml d/a.xml d/d.xml d/b.xml"), "//Trend" IOPS "/@Values"),
        "4.0000 2.0000 3.0000 1.0000");
}

/* Welch's interval of 1,200 over 1,000, each from three samples with a deviation of 1%: the ratio
 * times or over exp(2.776 * 0.01 * sqrt(2 / 3)). */
TEST(set_ups_are_compared_only_as_far_as_the_evidence_goes)
{
    make_model();
    for (int day = 1; day <= 3; day++) {
        plant(test_format("d/a%d.xml", day), day, 980 + 10 * day, "");
        plant(test_format("d/b%d.xml", day), day, 1.2 * (980 + 10 * day),
              "s|<Label>a|<Label>b|; s|Kernel=\"[^\"]*|Kernel=\"9.9|");
    }
    plant("d/c.xml", 1, 900, "s|<Path>t.dat|<Path>u.dat|");
    shell_ok(RUN " -b4K --label e -Rxml | grep -v '<Check ' > d/e.xml");

    const char *xml = xml_of(0, "d");

    ck_assert_int_eq(xpath_count(xml, "/Results/History"), 2);
    assert_near(xpath_number(xml, "//Setup[2]/Figure" IOPS "/@PercentLow"), 17.31, 0.011);
    assert_near(xpath_number(xml, "//Setup[2]/Figure" IOPS "/@PercentHigh"), 22.75, 0.011);
    ck_assert_str_eq(xpath_text(xml, "//Setup[2]/Difference/@Name"), "kernel");
    ck_assert_str_eq(xpath_text(xml, "//Setup[3]/Figure" IOPS "/@Percent"), "-10.00");
    ck_assert_int_eq(xpath_count(xml, "//Setup[3]/Figure[@PercentLow or @Effect]"), 0);
    ck_assert_str_eq(xpath_text(xml, "//Setup[4][@Alike='false']/Difference/@Name"),
                     "target1.BlockSize");
    ck_assert_int_eq(xpath_count(xml, "//Setup[4]/Figure[@Percent]"), 0);
}

TEST(a_set_up_without_figures_is_no_reference)
{
    make_model();
    plant("d/a.xml", 1, 1, spoiled[0].edit);
    plant("d/b.xml", 1, 1000, "s|<Label>a|<Label>b|");
    plant("d/c.xml", 1, 1100, "s|<Label>a|<Label>c|");
    ck_assert_str_eq(xpath_text(xml_of(0, "d"), "//Setup[@Label='c']/Figure" IOPS "/@Percent"),
                     "10.00");
}

TEST(a_search_is_followed_by_its_capacity)
{
    shell(RUN " --vary RequestCount=1..2 --require 'mean<100s' --label "
              "a --out a.xml; "
              "sed '/<Check /d; s|<Label>a|<Label>b|' a.xml > b.xml; sed -i '/<Check /d' a.xml");

    const char *xml = xml_of(0, "a.xml b.xml");

    ck_assert_str_eq(xpath_text(xml, "//Setup[2]/Figure[@Metric='capacity'][@Percent=0]/@Value"),
                     "2.0000");
    ck_assert_int_eq(xpath_count(xml, "//Setup[2]/Figure" IOPS "[@Of='at capacity']"), 1);
}

TEST(rounds_give_an_interval_for_each_point_and_target)
{
    shell_ok("for label in a b; do " RUN
             " u.dat --vary RequestCount=1,2 --repeat 2 --label $label -Rxml "
             "| grep -v '<Check ' > $label.xml; done");

    const char *xml = xml_of(0, "a.xml b.xml");

    ck_assert_int_eq(
        xpath_count(xml, "//Setup[2]/Figure[@Metric='target2.iops'][@Samples=2][@PercentLow]"), 2);
    assert_near(xpath_number(xml, "//Setup[2]/Figure" IOPS "[@Of='RequestCount=2']/@Value") /
                    xpath_number(read_text("b.xml"), "//Point[2]/Metric[@Name='iops']/@Value"),
                1, 0.001);
}

TEST(a_copy_counts_once_and_says_so)
{
    shell_ok("cp " WINDOWS " a.xml && iconv -t UTF-16 a.xml > b.xml && diskspd --report a.xml "
             "--require 'iops>1' -Rxml > c.xml");

    struct ran ran = shell_ok("diskspd --report a.xml a.xml b.xml c.xml -Rxml");

    ck_assert_int_eq(xpath_count(ran.out, "/Results/Stored/Results"), 1);
    ck_assert_int_eq(xpath_count(ran.out, "//Skipped"), 3);
    assert_contains(ran.err, "b.xml: the same result as a.xml");
}

TEST(windows_results_make_a_history)
{
    shell_ok(
        "mkdir d; for day in 1 2 3 4 5 6 7 8; do sed \"s|2025/01/02\\(.*\\)UTC|2025/1/$day\\1GMT|; "
        "$([ $day -lt 5 ] || echo 's|<TestTimeSeconds>2.00|<TestTimeSeconds>4.00|; "
        "s|Balanced|Saver|')\" " WINDOWS " | iconv -t UTF-16 > d/$day.XML; done");

    const char *xml = xml_of(0, "d");

    ck_assert_str_eq(xpath_text(xml, "//Change" IOPS "[@At=5][@Percent=-50]/Difference/@After"),
                     "Saver");
    ck_assert_int_eq(xpath_count(xml, "//Result[@Trust='not-checked']"), 8);
}

TEST(a_history_goes_on_from_the_first_release)
{
    shell_ok("cp " RELEASED "/result.xml old.xml");

    struct ran ran = shell("diskspd -X " RELEASED "/profile.xml t.dat --out new.xml");

    ck_assert_msg(ran.status == 0 || ran.status == 4 || ran.status == 5, "%s", ran.err);
    shell_ok("sed -i 's|<ComputerName>[^<]*|<ComputerName>example|; "
             "s|<RunTime>[^<]*|<RunTime>2040/01/01 00:00:00 UTC|' new.xml");
    ck_assert_str_eq(xpath_text(xml_of(0, "new.xml old.xml"), "//Result[@Setup=1][@At=2]/@File"),
                     "new.xml");
    /* As when a strict limit is stored as the next whole number. */
    shell_ok("sed -i 's|<ProfileHash>|&0|; s|Min=\"1\"|Min=\"2\"|' new.xml");
    ck_assert_str_eq(xpath_text(xml_of(0, "old.xml new.xml"), "//Result[@Setup=1][@At=2]/@File"),
                     "new.xml");
}

TEST(every_format_names_what_cannot_be_read_and_reports_the_rest)
{
    make_model();
    plant("d/good.xml", 1, 1000, "s|<Label>a|<Label>survivor|");
    shell_ok(": > d/empty.xml; head -c -30 model.xml > d/cut.xml; echo rubbish > d/text.xml; ln -s "
             "nowhere d/link.xml");
    for (const char *const *format = report_format_names; *format; format++) {
        struct ran ran =
            shell_expect(3, "diskspd --report d missing.xml --require 'iops>1' -R%s", *format);
        static const char *const names[] = { "empty.xml", "cut.xml", "text.xml", "link.xml",
                                             "missing.xml" };

        for (size_t i = 0; i < COUNT_OF(names); i++) {
            assert_contains(ran.out, names[i]);
            assert_contains(ran.err, names[i]);
        }
        assert_contains(ran.out, text_starts_with(*format, "fio") ? "good.xml" : "survivor");
        assert_lacks(ran.out, "Passed: 1 result");
    }
    ck_assert_int_eq(
        xpath_count(shell_expect(3, "diskspd --report d -Rjunit").out, "//testcase/error"), 4);
    write_text("all.xml", xml_of(3, "d"));
    ck_assert_str_eq(xml_of(3, "all.xml"), read_text("all.xml"));
    write_text("none.xml", xml_of(3, "d/cut.xml d/empty.xml"));
    ck_assert_str_eq(xml_of(3, "none.xml"), read_text("none.xml"));
}

TEST(each_result_is_judged_and_the_worst_is_the_status)
{
    make_model();
    shell_ok("cp " WINDOWS " d/fast.xml && sed 's|<TestTimeSeconds>2.00|<TestTimeSeconds>4.00|' "
             "d/fast.xml > d/slow.xml");
    assert_contains(shell_ok("diskspd --report d --require 'iops>900'").out, "Passed: 2 results");

    const char *junit = shell_expect(4, "diskspd --report d --require 'iops>1500' -Rjunit").out;

    ck_assert_int_eq(xpath_count(junit, "//testcase[failure]"), 1);
    assert_contains(xpath_text(junit, "//testcase[failure]/@name"), "d/slow.xml");
    write_text("all.xml", xml_of(0, "d"));
    shell_expect(4, "diskspd --report all.xml --require 'iops>1500'");
    ck_assert_int_eq(xpath_count(xml_of(5, "d --baseline - --require 'iops~5%' < d/fast.xml"),
                                 "//Experiment/Baseline"),
                     2);
    ck_assert_str_eq(shell_expect(3, "diskspd --report d --baseline missing.xml").out, "");
}

TEST(a_directory_gives_its_results_and_nothing_else)
{
    make_model();
    plant("d/a.xml", 1, 1, "");
    plant("d/B.XML", 2, 2, "");
    plant("elsewhere.xml", 3, 3, "");
    shell_ok(
        "cd d && ln -s ../elsewhere.xml c.xml && mkfifo pipe.xml && mkdir sub.xml && cp " RELEASED
        "/profile.xml . && "
        "for name in sub.xml/x.xml .hidden.xml a.xml.unfinished a.xml.kept a.xml.diskspd-previous "
        "a.log; "
        "do cp ../model.xml $name; done");
    for (int night = 0; night < 2; night++) {
        struct ran ran = shell_ok(
            "diskspd --report d --out d/all.xml --out d/all.junit.xml --out d/all.html "
            "--out d/all.md --out d/all.json --out d/all.csv --out d/all.txt -Rxml > d/out.xml");

        ck_assert_str_eq(ran.err, "");
        ck_assert_str_eq(xpath_text(read_text("d/all.xml"), "//Trend" IOPS "/@Values"),
                         "1.0000 2.0000 3.0000");
        ck_assert_int_eq(xpath_count(read_text("d/all.xml"), "//Skipped"), 6);
        /* A copy has lost the mark that --out leaves, and is known by its shape. */
        shell_ok("for name in d/all.*; do cat $name > copy && mv copy $name; done");
    }
    ck_assert_str_eq(xpath_text(xml_of(0, "d"), "/Results/@Count"), "3");
    shell_expect(1, "diskspd --report d --out d/a.xml");
    shell_expect(1, "diskspd --report d --out html:elsewhere.xml");
    ck_assert_str_eq(xpath_text(xml_of(0, "d"), "/Results/@Count"), "3");
    assert_contains(shell_expect(3, "mkdir none && diskspd --report none").err,
                    "none holds no result");
}

TEST(a_label_leaves_the_hash_alone_and_survives_resuming)
{
    shell_ok(RUN " --repeat 2 --out plain.xml && " RUN " --repeat 2 --label ' a & b ' --out r.xml");
    ck_assert_str_eq(xpath_text(read_text("r.xml"), "//ProfileHash"),
                     xpath_text(read_text("plain.xml"), "//ProfileHash"));
    shell_ok("sed -i '/^  <\\/TimeSpan>/q' r.xml");
    assert_contains(shell_expect(3, RUN " --repeat 2 --label c --resume --out r.xml").err,
                    "it has the label a & b");
    shell_ok(RUN " --repeat 2 --resume --out r.xml");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "/Results[System/Label='a & b']/TimeSpan"), 2);
    assert_valid(read_text("r.xml"), "schema/results.xsd");
    assert_contains(shell_ok("diskspd --report r.xml -Rtext").out, "a & b");
}

/* Memory must follow the number of results, and not their size. */
TEST_LONG(a_thousand_results_fit_in_200_mib)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("a sanitizer takes memory of its own");
#endif
    shell_ok("mkdir d && diskspd -c1M -W0 -d0.5 -L -t6 -w30 -D t.dat --label a --out model.xml");

    const char *model = read_text("model.xml");
    const char *label = strstr(model, "</Label>");
    struct rusage usage;

    for (int i = 0; i < 1000; i++)
        write_text(test_format("d/%d.xml", i),
                   test_format("%.*s%d%s", (int)(label - model), model, i, label));
    shell_ok("diskspd --report d --out all.html --out all.csv && grep -q a999 all.html && [ $(wc "
             "-l < all.csv) = 1001 ]");
    getrusage(RUSAGE_CHILDREN, &usage);
    ck_assert_uint_lt((uint64_t)usage.ru_maxrss * KIB, 200 * MIB);
}
