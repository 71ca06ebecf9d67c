/* --check, --diff and --brief on profiles with file scenarios, and the profile in their results. */
#include "support/shell.h"

static const char mail[] =
    "<Profile><TimeSpans><TimeSpan>\n"
    "<Experiment><Require Metric='flush.p99' Max='1s'/></Experiment>\n"
    "<Targets><Target Name='mail'><Path>*1</Path><FileSets>\n"
    "<FileSet Name='box' Count='100' Existing='50' Size='4K..64K'/>\n"
    "<FileSet Name='own' From='*2/train'/>\n"
    "</FileSets><Scenarios>\n"
    "<Scenario Name='deliver'><Create Set='box'/><Write/><Flush/><Close/></Scenario>\n"
    "<Scenario Name='fetch' Weight='3'><Open Set='own'/><Read/></Scenario>\n"
    "</Scenarios></Target></Targets></TimeSpan></TimeSpans>\n"
    "<Variants><Variant Name='v'><Set Key='box.Count'>200</Set></Variant></Variants></Profile>\n";

static void write_edited(const char *sed)
{
    write_text("a.xml", mail);
    shell_ok("sed \"%s\" a.xml >b.xml", sed);
}

static const struct {
    const char *sed, *finding;
} findings[] = {
    { "s,<Write/><Flush/><Close/>,<Write/><Close/><Flush/>,",
      "b.xml:7: in step 4 of the scenario deliver, Flush acts on a file that is not open" },
    { "s,<Read/>,<Delete/>,", "b.xml:8: in step 2 of the scenario fetch, Delete would change" },
    { "s,<Flush/>,,", "b.xml:2: the limit on flush.p99 can never be met" },
    { "s,[*]2/train,/data,", "b.xml:5: From /data may lie outside the target" },
    { "s,[*]2/train,*2/../train,", "b.xml:5: From *2/../train may lie outside the target" },
    { "s,box.Count'>200,own.From'>/data,", "[X21] (in variant v)\n" },
    { "s,box.Count'>200,box.Existing'>100,", "lower its Existing (with variant v)\n" },
    { "s,box.Count,bxo.Count,", "b.xml:10: bxo.Count fits no <FileSet>" },
    { "s,<Write/>,<Wirte/>,", "did you mean Write?" },
};

TEST_EACH(check_names_the_line_of_a_fault, findings)
{
    write_edited(findings[_i].sed);
    ck_assert_str_eq(shell_ok("diskspd --check a.xml").out, "");
    assert_contains(shell_expect(3, "diskspd --check b.xml").out, findings[_i].finding);
}

TEST(a_refused_profile_leaves_the_directory_empty)
{
    write_edited("s,<Read/>,<Delete/>,");
    shell_ok("mkdir -p tree data/train && echo mine >data/train/file");
    shell_expect(3, "diskspd -X b.xml tree data");
    ck_assert_str_eq(shell_ok("ls -A tree; cat data/train/file").out, "mine\n");
}

#define READ_OWN "diskspd -X b.xml tree -W0 --out r.xml "

static void write_reader(void)
{
    write_edited("2d; 4d; 7d; 10s,.*,</Profile>,; s,[*]2/,,");
    shell_ok("mkdir tree data && echo mine >data/file");
}

TEST(a_batch_on_files_that_the_command_line_names_resumes)
{
    write_reader();
    shell_ok(READ_OWN "-d0.05 --repeat 3 --set own.From=data");
    /* As a kill after the first run would leave it. */
    shell_ok("sed -i '/^  <.TimeSpan>$/q' r.xml");
    assert_contains(shell_ok(READ_OWN "-d0.05 --repeat 3 --set own.From=data --resume").err,
                    "at run 2");
    ck_assert_str_eq(shell_ok("grep -c '<Summary' r.xml").out, "3\n");
    assert_contains(shell_expect(3, "diskspd -X r.xml").err, "[X21]");
}

TEST(a_report_refuses_a_new_limit_on_what_no_scenario_issued)
{
    write_reader();
    shell_ok(READ_OWN "-d0.05 --set own.From=data");
    shell_ok("diskspd --report r.xml --require 'fetch.count>0'");
    assert_contains(shell_expect(3, "diskspd --report r.xml --require 'write.bytes<5'").err,
                    "[X14]");
}

static const struct {
    const char *sed, *lines;
} changes[] = {
    { "s/Existing='50'/Existing='60'/", "span1.mail.box.Existing: 50, now 60\n" },
    { "s/Weight='3'//", "span1.mail.fetch.Weight: 3, now 1\n" },
    { "s, Size='4K..64K'/>,><Size Weight='2'>1M</Size></FileSet>,",
      "span1.mail.box.Size: 4K..64K, now 1M (Weight=2)\n" },
    { "s,<Flush/>,<Flush Kind='data'/>,",
      "span1.mail.deliver: step 3 <Flush/>, now step 3 <Flush Kind=\"data\"/>\n" },
    { "s,<Write/><Flush/>,<Flush/><Write/>,",
      "span1.mail.deliver: step 2 <Write/>, now step 2 <Flush/>\n" },
    { "s,<Read/>,&<Close/>,", "span1.mail.fetch: no step 3, now step 3 <Close/>\n" },
    { "7{h;d};8G", "span1.mail.Scenarios: deliver then fetch, now fetch then deliver\n" },
};

TEST_EACH(diff_names_what_changed, changes)
{
    write_edited(changes[_i].sed);
    ck_assert_str_eq(shell_expect(4, "diskspd --diff a.xml b.xml").out, changes[_i].lines);
}

TEST(every_step_survives_both_printed_forms_and_the_schema)
{
    skip_unless_installed("xmllint");
    shell_ok("cp \"$SOURCE_ROOT/tests/fuzz/scenarios.xml\" a.xml");
    ck_assert_str_eq(shell_ok("diskspd --check a.xml").out, "");
    shell_ok("diskspd -X a.xml -Rpxml >full.xml && diskspd -X a.xml -Rpxml --brief >brief.xml");
    shell_ok("diskspd -X brief.xml -Rpxml | cmp - full.xml");
    shell_ok("diskspd --diff a.xml brief.xml");
    shell_ok(
        "xmllint --noout --schema \"$SOURCE_ROOT/schema/profile.xsd\" a.xml full.xml brief.xml");
}
