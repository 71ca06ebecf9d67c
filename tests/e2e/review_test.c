/* --check, --diff and --brief, and what a result keeps of a profile that says each thing once. */
#include "support/shell.h"
#include "support/xpath.h"

static const char day[] =
    "<Profile>\n"
    "<Defaults><TimeSpan><Warmup>0</Warmup><Duration>20ms</Duration></TimeSpan>\n"
    "<Target><Path>*1</Path><FileSize>1M</FileSize><BlockSize>8K</BlockSize></Target></Defaults>\n"
    "<TimeSpans><TimeSpan Name='morning'><Targets><Target/></Targets></TimeSpan>\n"
    "<TimeSpan Name='peak'><Experiment><Require Metric='p99' Max='60s'/></Experiment><Targets>\n"
    "<Target Name='data'><Rate>4000</Rate></Target>\n"
    "<Target Name='guest' Count='3'><Path>*1.{n}</Path><Random>none</Random></Target>\n"
    "</Targets></TimeSpan></TimeSpans>\n"
    "<Variants><Variant Name='dev'><Set Key='FileSize'>2M</Set></Variant>\n"
    "<Variant Name='prod'><Set Key='peak.data.Rate'>20k</Set></Variant></Variants>\n"
    "</Profile>\n";

static void write_edited(const char *sed)
{
    write_text("a.xml", day);
    shell_ok("sed \"%s\" a.xml >b.xml", sed);
}

TEST(each_file_validates_by_itself)
{
    skip_unless_installed("xmllint");
    write_text("a.xml", day);
    write_text(
        "base.xml",
        "<Profile><Defaults><Target><Throughput>5MB/s</Throughput></Target></Defaults></Profile>");
    write_text("b.xml",
               "<Profile Extends='a.xml'><TimeSpans><TimeSpan Name='peak'><Experiment/><Defaults>"
               "<Target><Distribution/><BlockSizes/></Target></Defaults></TimeSpan></TimeSpans></"
               "Profile>");
    shell_ok("xmllint --noout --schema \"$SOURCE_ROOT/schema/profile.xsd\" a.xml base.xml b.xml");
    ck_assert_str_eq(shell_ok("diskspd --check a.xml base.xml b.xml").out, "");
}

static const struct {
    const char *sed, *finding;
} findings[] = {
    { "s/>1M</>64</", "b.xml:3: FileSize 64 is less than one block" },
    { "s,<Rate>4000</Rate>,<Random>1</Random><DisableOSCache>true</DisableOSCache>,",
      "b.xml:6: Random 1 is not a multiple of 512 bytes" },
    { "6s,</Target>,<Verify>1</Verify><WriteRatio>1</WriteRatio>&<Target><WriteRatio>1</"
      "WriteRatio>&,",
      "b.xml:6: Verify needs every target that changes the same range" },
    { "s/>2M</>4K</", "b.xml:9: FileSize 4096 is less than one block" },
    { "s/peak.data/peak.dta/", "b.xml:10: peak.dta.Rate fits no time span or target" },
    { "s/Key='FileSize'>2M/Key='Users'>2/",
      "b.xml:6: Rate 4000 cannot be combined with Users: only one of them can set the pace [X8] "
      "(with variant dev)\n" },
    { "s,</Rate>,,", "b.xml:6: the XML is not well formed" },
    { "d", "b.xml:1: the file is empty\n" },
    { "4,8d; s/>8K</>big</", "b.xml:3: BlockSize cannot be \"big\"" },
};

TEST_EACH(check_gives_one_line_for_a_finding, findings)
{
    write_edited(findings[_i].sed);

    struct ran ran = shell_expect(3, "diskspd --check a.xml b.xml a.xml");

    ck_assert_msg(text_starts_with(ran.out, findings[_i].finding), "%s", ran.out);
    ck_assert_str_eq(strchr(ran.out, '\n'), "\n");
    ck_assert_str_eq(ran.err, "");
}

TEST(check_reads_a_pipe_once_and_changes_nothing)
{
    write_edited("s/>2M</>4K</");
    assert_contains(shell_expect(3, "diskspd --check - <b.xml").out, ":9: FileSize 4096");
    assert_contains(shell_expect(3, "diskspd --check gone.xml").out, "gone.xml:1: ");
    ck_assert_str_eq(shell_ok("ls").out, "a.xml\nb.xml\n");
    assert_contains(shell_expect(3, "diskspd --check").err, "needs one or more profiles");
    assert_contains(shell_expect(3, "diskspd --check a.xml --set Rate=1").err, "cannot accompany");
}

TEST(a_warning_fails_no_check)
{
    write_edited("s,<Random>none,<Random>4K,");
    assert_contains(shell_ok("diskspd --check b.xml").out, "[W8] (warning)\n");
}

TEST(the_shipped_profiles_pass_without_a_word)
{
    ck_assert_str_eq(shell_ok("diskspd --check \"$SOURCE_ROOT\"/profiles/*.xml").out, "");
    shell_ok("for p in \"$SOURCE_ROOT\"/profiles/*.xml; do diskspd -X \"$p\" -Rpxml --brief "
             ">brief.xml && "
             "echo \"<Profile Extends='$(basename \"$p\" .xml)'/>\" >child.xml && "
             "diskspd --diff brief.xml child.xml || exit; done");
}

static const struct {
    const char *sed, *lines;
} changes[] = {
    { "s/>4000</>4k</; s/>8K</>8192</; s/60s/60000ms/; s,</Profile>,<Description>x</Description>&,",
      "" },
    { "s/>4000</>6000</", "peak.data.Rate: 4000, now 6000\n" },
    { "s/>20k</>30k</", "peak.data.Rate: 20000, now 30000 (with variant prod)\n" },
    { "s/60s/90s/", "peak.Experiment.Require: p99<60s, now p99<90s\n" },
    { "s/<Require[^>]*>/<Repeat>1<\\/Repeat>/", "peak.Experiment.Require: p99<60s, now none\n" },
    { "s/'3'/'5'/", "peak.guest.Count: 3, now 5\n" },
    { "s/>20ms</>2m</", "morning.Duration: 20ms, now 2m\npeak.Duration: 20ms, now 2m\n" },
    { "s,<Random>none</Random>,<WriteRatio>5</WriteRatio>,", "peak.guest.WriteRatio: 0, now 5\n" },
    { "s,<Target Name='data'>,<Target Name='log'/>&,", "peak.log: none, now a target\n" },
    { "4s,<TimeSpan .*,,", "morning: a time span, now none\n" },
    { "6{h;d};7G", "peak.Targets: in one order, now in another\n" },
    { "4s,<Targets>,<IoRing><UseRegBuffer>0</UseRegBuffer></IoRing>&,",
      "morning.IoRing: none, now given\n" },
};

TEST_EACH(diff_lists_what_differs_in_effect, changes)
{
    write_edited(changes[_i].sed);
    ck_assert_str_eq(shell_expect(*changes[_i].lines ? 4 : 0, "diskspd --diff a.xml b.xml").out,
                     changes[_i].lines);
}

TEST(diff_never_calls_a_bad_profile_the_same)
{
    write_edited("s,<Rate>,<Writeratio>5</Writeratio>&,");
    assert_contains(shell_expect(3, "diskspd --diff a.xml b.xml").err, "b.xml:6: unknown element");
    assert_contains(shell_expect(3, "diskspd --diff a.xml").err, "needs two profiles");
}

TEST(diff_takes_results)
{
    write_text("a.xml", day);
    shell_ok("diskspd -X a.xml t --only morning --out 1.xml && "
             "diskspd -X a.xml t --only morning --variant dev --out 2.xml && "
             "diskspd -X a.xml t --only morning -Rpxml >flat.xml && diskspd --diff flat.xml 1.xml");
    ck_assert_str_eq(shell_expect(4, "diskspd --diff 1.xml 2.xml").out,
                     "morning.target1.FileSize: 1M, now 2M\n");
}

TEST(brief_is_as_a_person_would_write_it)
{
    ck_assert_str_eq(
        shell_ok("diskspd -c1G -b8K -d120 -o2 'g{n}' --set Name=guest --set Count=16 -Rpxml "
                 "--brief | tr -d ' \\n'")
            .out,
        "<Profile><TimeSpans><TimeSpan><Duration>2m</"
        "Duration><Targets><TargetName=\"guest\"Count=\"16\">"
        "<Path>g{n}</Path><BlockSize>8K</BlockSize><FileSize>1G</FileSize></Target></Targets>"
        "</TimeSpan></TimeSpans></Profile>");
    assert_contains(shell_expect(3, "diskspd t --brief").err, "-Rpxml");
}

TEST(a_result_names_its_variants_and_every_target)
{
    write_text("a.xml", day);

    const char *result = shell("diskspd -X a.xml t --variant prod --variant dev -Rxml").out;

    ck_assert_str_eq(xpath_text(result, "concat(//System/Variant[1], ' ', //System/Variant[2])"),
                     "prod dev");
    ck_assert_int_eq(xpath_count(result, "//Defaults | //Variants"), 0);
    ck_assert_int_eq(xpath_count(result, "//Profile//Target"), 5);
    ck_assert_int_eq(xpath_count(result, "//Profile//Target[@Name = //Summary/Load/@Name]"), 5);
    ck_assert_str_eq(shell_ok("stat -c %%s t t.1 t.2 t.3 | uniq").out, "2097152\n");
}

TEST(a_batch_resumes_from_a_tidied_profile_and_from_its_result)
{
    write_text("a.xml", day);
    shell_ok("diskspd -X a.xml t --only morning -Rpxml >flat.xml && diskspd -X flat.xml --out "
             "r.xml && cp r.xml copy.xml");
    assert_contains(shell_ok("diskspd -X a.xml t --only morning --out r.xml --resume").err,
                    "is finished");
    assert_contains(shell_ok("diskspd -X copy.xml --out r.xml --resume").err, "is finished");
    assert_contains(
        shell_expect(3, "diskspd -X a.xml t --only morning --variant dev --out r.xml --resume").err,
        "different profile");
}

TEST(a_limit_on_a_stored_result_says_which_targets_it_leaves_out)
{
    write_edited("s,<Target/>,<Target Name='guest'/>,");
    shell("diskspd -X b.xml t --out r.xml");
    assert_contains(shell("diskspd --report r.xml --require 'guest.ios>0'").err,
                    "not on guest1 and its like in time span peak; guest* reaches them all");
}

TEST(a_base_is_guarded_as_the_profile_is)
{
    write_text("a.xml", day);
    write_text("b.xml", "<Profile Extends='a.xml'/>");
    ck_assert_int_ne(shell("diskspd -X b.xml t --out a.xml").status, 0);
    ck_assert_int_ne(
        shell("diskspd -X b.xml a.xml --only morning --set WriteRatio=100 --overwrite a.xml")
            .status,
        0);
    ck_assert_str_eq(read_text("a.xml"), day);
}
