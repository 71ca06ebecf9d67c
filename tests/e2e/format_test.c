/* Files of format version 1, which every later release must open. The fixtures are never edited or
 * made again; a new format version gets a folder of its own. */
#include "support/shell.h"
#include "support/xpath.h"

#define FOLDER "\"$SOURCE_ROOT\"/tests/fixtures/format-1"

static const char *stored(void)
{
    return read_text(source_path("tests/fixtures/format-1/result.xml"));
}

TEST(both_are_valid_against_the_schemas)
{
    assert_valid(read_text(source_path("tests/fixtures/format-1/profile.xml")),
                 "schema/profile.xsd");
    assert_valid(stored(), "schema/results.xsd");
}

static const char *const inputs[] = { "profile.xml t.dat", "result.xml" };

TEST_EACH(the_profile_runs_and_keeps_its_hash, inputs)
{
    struct ran ran = shell("diskspd -X " FOLDER "/%s -Rxml", inputs[_i]);

    ck_assert_msg(ran.status == 0 || ran.status == 5, "%s",
                  ran.err); /* two short rounds may not decide */
    ck_assert_int_eq(xpath_count(ran.out, "//Summary[@End='complete']"), 5);
    ck_assert_str_eq(xpath_text(ran.out, "//ProfileHash"), xpath_text(stored(), "//ProfileHash"));
}

/* Each with the first run's 192,920 IOPS, or the 860 of the second point. */
static const struct {
    const char *format, *figure;
} reports[] = {
    { "text", "192920.00" },   { "summary", "193,000" }, { "html", "193,000" },
    { "markdown", "193,000" }, { "csv", "192920.00" },   { "json", "192920.00" },
    { "junit", "860" },
};

TEST_EACH(the_result_renders, reports)
{
    const char *format = reports[_i].format;

    assert_contains(shell_ok("diskspd --report " FOLDER "/result.xml -R%s", format).out,
                    reports[_i].figure);
    assert_contains(
        shell_ok("xsltproc \"$SOURCE_ROOT/xslt/%s.xsl\" " FOLDER "/result.xml", format).out,
        reports[_i].figure);
}

TEST(the_result_serves_as_a_baseline)
{
    struct ran ran = shell_expect(5, "diskspd --report " FOLDER "/result.xml --baseline " FOLDER
                                     "/result.xml -Rxml");

    assert_near(
        xpath_number(ran.out, "//Experiment[@Span=2]/Point[2]/Change[@Name='iops']/@Percent"), 0,
        0);
}

TEST(a_limit_added_afterwards_is_no_difference_from_the_baseline)
{
    struct ran ran = shell_expect(5, "diskspd --report " FOLDER "/result.xml --baseline " FOLDER
                                     "/result.xml --require 'iops~5%%' -Rxml");

    ck_assert_int_eq(xpath_count(ran.out, "//Baseline"), 2);
    ck_assert_int_eq(xpath_count(ran.out, "//Difference"), 0);
}

TEST(resuming_the_result_finds_every_run_done)
{
    shell_expect(5, "cp " FOLDER "/result.xml r.xml && diskspd -X " FOLDER
                    "/profile.xml t.dat --out r.xml --resume");
    assert_near(xpath_number(read_text("r.xml"), "sum(//Thread/Target/IOCount)"),
                xpath_number(stored(), "sum(//Thread/Target/IOCount)"), 0);
}
