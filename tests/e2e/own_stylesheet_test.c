/* -Racme.xsl and --out acme.xsl:FILE. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "e2e/network.h"
#include "e2e/safety.h"

#define RUN "diskspd " BRIEFLY " -c1M t "
#define STORED "$SOURCE_ROOT/tests/fixtures/format-1/result.xml"
#define AS_TEXT "<xsl:output method='text'/>"
#define ROOT(body) AS_TEXT "<xsl:template match='/'>" body "</xsl:template>"
#define COUNTS_RUNS ROOT("runs: <xsl:value-of select='count(Results/TimeSpan)'/>")

static const char *sheet_text(const char *content)
{
    return test_format("<xsl:stylesheet version='1.0' xmlns:r='urn:diskspd:result' "
                       "xmlns:xsl='http://www.w3.org/1999/XSL/Transform' "
                       "xmlns:exsl='http://exslt.org/common' extension-element-prefixes='exsl'>\n"
                       "%s</xsl:stylesheet>",
                       content);
}

static void write_sheet(const char *path, const char *content)
{
    write_text(path, sheet_text(content));
}

static const char *const names[] = { "acme.xsl", "ptext.xsl", "s.xsl",
                                     "A.XSLT",   "a:b.xsl",   "50% #1 \u00e9?.xsl" };

TEST_EACH(stylesheet_makes_the_report_of_a_run_and_of_a_stored_result, names)
{
    write_sheet(names[_i], COUNTS_RUNS);
    ck_assert_str_eq(
        shell_ok(RUN "--repeat 3 '-R%s' --out '%s:a:b.txt' --out r.xml", names[_i], names[_i]).out,
        "runs: 3");
    ck_assert_str_eq(read_text("a:b.txt"), "runs: 3");
    ck_assert_str_eq(shell_ok("diskspd --report r.xml -R '%s'", names[_i]).out, "runs: 3");
}

TEST(last_format_wins_and_the_others_keep_their_meaning)
{
    write_sheet("a.xsl", COUNTS_RUNS);
    shell_ok("cp a.xsl p && cp a.xsl xml");
    ck_assert_str_eq(shell_ok(RUN "-Rxml -Ra.xsl").out, "runs: 1");
    assert_contains(shell_ok(RUN "-Ra.xsl -Rxml").out, "<Results>");
    assert_contains(shell_ok(RUN "-Rp").out, "Input parameters");
    assert_contains(shell_expect(3, RUN "-Rp -Ra.xsl").err, "not a stylesheet");
    shell_ok(RUN "--out json:a.xsl:r && grep -q profile_hash a.xsl:r");
}

TEST(only_the_command_line_names_one)
{
    write_sheet("a.xsl", COUNTS_RUNS);
    shell_ok(RUN "-Rpxml | sed 's|<ResultFormat>xml|<ResultFormat>a.xsl|' > p.xml");
    assert_contains(shell_expect(3, "diskspd -Xp.xml").err, "ResultFormat");
    assert_contains(shell_expect(3, RUN "--set ResultFormat=a.xsl").err, "ResultFormat");
    shell_ok(RUN "-Ra.xsl --out r.xml");
    assert_contains(shell_ok("diskspd -Xr.xml").out, "Input parameters");
}

static const char *const like_xsltproc[] = {
    "<xsl:template match='/'><xsl:copy-of select='.'/></xsl:template>",
    AS_TEXT,
    "<xsl:output method='xml' encoding='UTF-16'/><xsl:template "
    "match='/'><a>\u9bc2</a></xsl:template>",
    "<xsl:template match='/'><html><p><![CDATA[<\u00e9>]]></p><br/></html></xsl:template>",
    "<r:word>own</r:word>" ROOT("<xsl:value-of select=\"concat(document('')/*/r:word, "
                                "document('words.xml'), count(document('absent.xml')))\"/>"),
    "<xsl:import href='parts/more.xsl'/><xsl:include href='lib/mine.xsl'/>" ROOT(
        "<xsl:call-template name='each'/><xsl:value-of select='$mine'/>"),
    ROOT("<xsl:if test=\"function-available('r:new')\"><xsl:value-of select='r:new()'/></xsl:if>"
         "<xsl:value-of select=\"concat('$a b(', 1 div (2), count(child::node()))\"/>"),
};

/* xsltproc gets the library as files, once diskspd has done without them. */
TEST_EACH(bytes_are_those_of_xsltproc, like_xsltproc)
{
    skip_unless_installed("xsltproc");
    shell_ok("mkdir -p 'my sheets/parts' 'my sheets/lib'");
    write_sheet("my sheets/a.xsl", like_xsltproc[_i]);
    write_text("my sheets/words.xml", "<w>beside</w>");
    write_sheet("my sheets/lib/mine.xsl", "<xsl:variable name='mine' select='7'/>");
    write_sheet("my sheets/parts/more.xsl",
                "<xsl:include href='../lib/format.xsl'/><xsl:include href='../lib/result.xsl'/>"
                "<xsl:include href='../lib/summaries.xsl'/><xsl:template name='each'>"
                "<xsl:value-of select=\"r:shown($summaries, 'iops')\"/></xsl:template>");
    shell_ok(RUN "--repeat 2 '-Rmy sheets/a.xsl' --out r.xml > ours && test -s ours");
    shell_ok("cp $SOURCE_ROOT/xslt/lib/* 'my sheets/lib' && cd 'my sheets' && "
             "xsltproc a.xsl ../r.xml | cmp - ../ours");
}

TEST(copy_of_a_built_in_stylesheet_gives_the_built_in_report)
{
    shell_ok("for sheet in $SOURCE_ROOT/xslt/*.xsl; do cp $sheet a.xsl && "
             "diskspd --report " STORED " -R$(basename $sheet .xsl) > built-in; "
             "diskspd --report " STORED " -Ra.xsl | cmp - built-in && test -s built-in || exit 1; "
             "done");
}

TEST(internal_entities_work_and_a_path_cannot_steer_the_terminal)
{
    write_text("a.xsl", test_format("<!DOCTYPE x [<!ENTITY at 'on '>]>%s",
                                    sheet_text(ROOT("&at;<xsl:value-of select='//Load/@Path'/>"))));
    ck_assert_str_eq(shell_ok("diskspd " BRIEFLY " -c1M -Ra.xsl 't\xc2\x9b'").out, "on t\\u009b");
}

static const struct {
    const char *content, *reason;
} broken[] = {
    { "<xsl:template>", "a.xsl:2: " },
    { ROOT("<xsl:value-of select='1 +'/>"), "1 +" },
    { "<xsl:include href='lib/absent.xsl'/>", "cannot read lib/absent.xsl" },
    { "<xsl:include href='a.xsl'/>", "recursion" },
    { "<xsl:import href='a.xsl'/>", "recursion" },
    { "<xsl:include href='pipe'/>", "not a regular file" },
    { "<xsl:include href='notes'/>", "notes is not well-formed" },
    { ROOT("<xsl:call-template name='row'/>"), "a.xsl:2: there is no template row" },
    { ROOT("<xsl:for-each select='$summaries'/>"), "no variable summaries" },
    { ROOT("<xsl:if test='r:value (., 1)'/>"), "no function r:value" },
    { ROOT("<xsl:value-of select='upper-case(.)'/>"), "no function upper-case" },
    { ROOT("<xsl:for-each-group select='*'/>"), "no instruction for-each-group" },
    { "<needs xmlns='urn:diskspd:needs'><Profile iff='1'/></needs>", "bad attribute" },
};

TEST_EACH(broken_stylesheet_is_refused_before_anything_is_made, broken)
{
    shell_ok("mkfifo pipe && echo words > notes");
    write_sheet("a.xsl", broken[_i].content);
    assert_contains(shell_expect(3, RUN "-Ra.xsl --out r.xml").err, broken[_i].reason);
    assert_contains(shell_expect(3, RUN "--out a.xsl:r").err, "cannot use the stylesheet a.xsl");
    shell_expect(3, "diskspd --report " STORED " --out r.html --out a.xsl:r");
    ck_assert_str_eq(shell_ok("ls -A").out, "a.xsl\nnotes\npipe\n");
}

TEST(without_the_stylesheet_a_name_with_a_colon_is_a_file_as_in_release_1_0)
{
    assert_contains(shell_ok(RUN "--out a.xsl:r.json && grep -q profile_hash a.xsl:r.json").err,
                    "there is no stylesheet a.xsl");
}

TEST(missing_file_and_other_xml_are_refused)
{
    assert_contains(shell_expect(3, RUN "-Rsales.xsl").err, "cannot read sales.xsl");
    assert_contains(shell_expect(3, RUN "--out a.xsl:r --dry-run").err, "cannot read a.xsl");
    write_text("a.xsl", "<Profile/>");
    assert_contains(shell_expect(3, RUN "-Ra.xsl").err, "not a stylesheet");
    ck_assert_str_eq(shell_ok("ls -A").out, "a.xsl\n");
}

static const struct {
    const char *content, *reason;
} failing[] = {
    { ROOT("half<xsl:message terminate='yes'>no thanks</xsl:message>"), "no thanks" },
    { ROOT("<xsl:apply-templates select='.'/>"), "recursion" },
    { ROOT("<exsl:document href='made' method='text'>x</exsl:document>"), "refused" },
    { ROOT("<exsl:document href='new/made' method='text'>x</exsl:document>"), "refused" },
    { ROOT("<xsl:document href='t' method='text'>x</xsl:document>"), "refused" },
};

TEST_EACH(failure_while_rendering_loses_nothing_and_writes_nothing, failing)
{
    write_sheet("a.xsl", failing[_i].content);
    shell_ok("mkdir saved && " RUN "--out json:r && cp r before");

    struct ran ran = shell_expect(1, "TMPDIR=saved " RUN "--out a.xsl:r --out r.csv");

    assert_contains(ran.err, failing[_i].reason);
    assert_contains(ran.out, "Results for timespan 1");
    shell_ok("cmp r before && diskspd --report saved/*.xml -Rcsv | cmp - r.csv");
    ck_assert_str_eq(shell_expect(1, "diskspd --report saved/*.xml -Ra.xsl").out, "");
    ck_assert_str_eq(shell_ok("ls -A; stat -c%%s t").out,
                     "a.xsl\nbefore\nr\nr.csv\nsaved\nt\n1048576\n");
}

TEST(message_is_a_warning_and_the_verdict_is_the_status)
{
    write_sheet("a.xsl", ROOT("<xsl:message>mind this</xsl:message>done"));

    struct ran ran = shell_expect(4, RUN "-Ra.xsl --require 'ios<1'");

    ck_assert_str_eq(ran.out, "done");
    assert_contains(ran.err, "a.xsl says: mind this");
}

static const struct {
    const char *before, *content;
    int status;
} remote[] = {
    { "", "<xsl:include href='URL/lib/format.xsl'/>", 3 },
    { "", "<xsl:import href='URL'/>", 3 },
    { "<!DOCTYPE x SYSTEM 'URL'>", COUNTS_RUNS, 3 },
    { "<!DOCTYPE x [<!ENTITY e SYSTEM 'URL'>]>", ROOT("&e;"), 3 },
    { "<!DOCTYPE x [<!ENTITY % e SYSTEM 'URL'> %e;]>", COUNTS_RUNS, 3 },
    { "<!DOCTYPE x [<!ENTITY e SYSTEM 'notes'>]>", ROOT("&e;"), 3 },
    { "", ROOT("<xsl:copy-of select=\"document('URL')\"/>"), 1 },
    { "", ROOT("<exsl:document href='URL'>x</exsl:document>"), 1 },
};

TEST_EACH(no_server_is_called_and_no_entity_is_read, remote)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t bytes = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    ck_assert(bind(server, (struct sockaddr *)&address, bytes) == 0 && listen(server, 8) == 0 &&
              getsockname(server, (struct sockaddr *)&address, &bytes) == 0);
    write_text("notes", "private");
    write_text("a.xsl", test_format("%s%s", remote[_i].before, sheet_text(remote[_i].content)));
    shell_ok("sed -i 's|URL|http://127.0.0.1:%d/x|' a.xsl", ntohs(address.sin_port));

    struct ran ran = shell_expect(remote[_i].status, "diskspd --report " STORED " -Ra.xsl");

    ck_assert_str_eq(ran.out, "");
    assert_lacks(ran.err, "private");
    ck_assert_int_eq(accept(server, NULL, NULL), -1);
}

TEST(stylesheet_and_its_includes_are_neither_targets_nor_outputs)
{
    write_sheet("a.xsl", "<xsl:include href='b.xsl'/>");
    write_sheet("b.xsl", COUNTS_RUNS);
    shell_ok("ln -s a.xsl link");
    expect_refusal(BRIEFLY " -c1M -w100 -Ra.xsl a.xsl --overwrite a.xsl", "stylesheet", "a.xsl");
    expect_refusal(BRIEFLY " -c1M -w100 --out a.xsl:r b.xsl", "stylesheet", "b.xsl");
    expect_refusal(BRIEFLY " -c1M t --out a.xsl:link", "stylesheet", "a.xsl");
    expect_refusal("--report " STORED " -Ra.xsl --out text:b.xsl", "stylesheet", "b.xsl");
}

TEST(second_run_replaces_the_report_unless_it_was_changed)
{
    write_sheet("a.xsl", COUNTS_RUNS);
    if (setxattr("a.xsl", "user.test", "1", 1, 0) != 0)
        test_skip("this file system has no extended attributes");
    shell_ok(RUN "--out a.xsl:r");
    ck_assert_str_eq(shell_ok(RUN "--out a.xsl:r --repeat 2").err, "");
    shell_ok("echo ', my note' >> r");
    assert_contains(shell_ok(RUN "--out a.xsl:r").err, "moved to r.kept");
    ck_assert_str_eq(read_text("r.kept"), "runs: 2, my note\n");
    ck_assert_str_eq(read_text("r"), "runs: 1");
}

TEST(stylesheet_is_read_before_the_run)
{
    write_sheet("a.xsl", "<xsl:include href='b.xsl'/>");
    write_sheet("b.xsl", COUNTS_RUNS);

    struct job job = job_start("exec diskspd -W0 -d600 -g100i -c1M -v t -Ra.xsl");

    wait_until(strstr(job_err(job), "threads ready"));
    shell_ok("rm a.xsl b.xsl && kill -INT %d", job.pid);
    ck_assert_str_eq(job_wait(job).out, "runs: 1");
}

TEST(many_ranks_make_one_report)
{
    network_isolate_for_mpi();
    write_sheet("a.xsl", ROOT("ranks: <xsl:value-of select='count(//Summary/Rank)'/>"));
    shell_ok(RUN);
    ck_assert_str_eq(shell_ok("mpirun -n 2 diskspd-mpi " BRIEFLY " t -Ra.xsl").out, "ranks: 2");
    assert_contains(shell_expect(3, "mpirun -n 2 diskspd-mpi " BRIEFLY " t -Rb.xsl").err, "b.xsl");
}
