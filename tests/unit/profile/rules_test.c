#include "unit/profile/loading.h"

#define UNIQUE "--set WriteBufferContent.Pattern=unique "
#define COMPRESS "--set WriteBufferContent.CompressPercent=50 "
#define DEDUPE "--set WriteBufferContent.DedupePercent=50 "
#define THREAD "--set ThreadTargets.ThreadTarget.Thread="
#define MIX "--set BlockSizes.Size=4K "

/* Each line breaks its rule, and its neighbour, which differs in one thing, breaks none. */
static const struct {
    const char *rule, *broken, *sound;
} cases[] = {
    { "V2", "-n -a0", "-n -a" },
    { "V3", "-r -F2 -t2", "-r -F2 -t1" },
    { "V4", "-g1 -x", "-x" },
    { "V5", "-i1", "-i1 -j1" },
    { "V5", "-j1", "-j1 --set Users=5" },
    { "V6", "-F1 -O2 -g1", "-F1 -g1" },
    { "V6", "-F1 -O2 -i1 -j1", "-F1 -i1 -j1" },
    { "V6", "-F1 -O2 -p", "-F1 -p" },
    { "V7", "-F1 -O2 --set Weight=0", "-F1 --set Weight=0" },
    { "V8", "-F1 -O2 " THREAD "1", "-F1 -O2 " THREAD "0" },
    { "V9", "-F1 " THREAD "0", "-F1" },
    { "V10", "-r -t2 -T4K", "-t2 -T4K" },
    { "V10", "-rs5 -p", "-p" },
    { "V10", "-r --set InterlockedSequential=1", "-r --set InterlockedSequential=0" },
    { "V11", "-rdpct90/10", "-rs50 -rdpct90/10" },
    { "V11", "--set Distribution.Zipf=1.2", "-r --set Distribution.Zipf=1.2" },
    { "V12", "-t2 -si -T4K", "-t2 -si" },
    { "V12", "-t2 -si -p", "-F2 -si" },
    { "V13", "-F1 -T4K", "-F2 -T4K" },
    { "V14", "-r -rdabs0/63K", "-r -rdabs0/64K" },
    { "V15", "-r -rdpct60/50:41/50", "-r -rdpct60/50:40/50" },
    { "V16", "-r -rdpct50/60:50/41", "-r -rdpct50/60:50/40" },
    { "V17", "-r -rdpct99/100", "-r -rdpct100/100" },
    { "V18", "-r -rdpct100/30", "-r -rdpct100/30:0/70" },
    { "V19", "-Z63K", "-Z64K" },
    { "V20", "-Sm -x", "-Sm" },
    { "V20", "-Smu", "-Smw" },
    { "V20", "-Sm -h", "-Smr" },
    { "V21", "-Nv", "-Sm -Nv" },
    { "V22", "-B1M -f1M", "-B1M -f1025K" },
    { "V23", "*1", "-Rp *1" },
    { "V24", "-r -F2 -O2 " THREAD "1", "-r -F2 -O2" },
    { "X1", "-r --set StrideSize=4K", "-s64K --set Random=4K" },
    { "X2", "--set RequestCount=0", "-F1 -O1 --set RequestCount=0" },
    { "X2", "--set ThreadsPerFile=0", "-F1 --set ThreadsPerFile=0" },
    { "X2", "-D --set IoBucketDuration=0", "--set IoBucketDuration=0" },
    { "X3", "-r -F4097", "-r -F4096" },
    { "X3", "-r -t2049 b", "-r -t2048 b" },
    { "X3", "-o65537", "-o65536" },
    { "X3", "-F1 -O65537", "-F1 -O65536" },
    { "X3", "-F1 -o32769 b", "-F1 -o32768 b" },
    { "X3", "--set Users=1000001", "--set Users=1000000" },
    { "X4", "-n -ap", "-ap" },
    { "X5", "-u -x", "-u" },
    { "X5", "-u -Sm", "-ub" },
    { "X5", "-u --set Backend=libaio", "-u --set Backend=io_uring" },
    { "X5", "-u --set SubmitBatch=4", "-u --set SubmitBatch=auto" },
    { "X5", "-u101", "-u100" },
    { "X5", "-x --set SubmitBatch=2", "-x --set SubmitBatch=1" },
    { "X6", "-oc4 -x", "-oc4" },
    { "X6", "-oc4 -Sm", "-oc4 --set target1.MemoryMappedIo=true b" },
    { "X7", "-Sy", "-Su" },
    { "X7", "-Suy -w1", "-Su -w1" },
    { "X8", "--set Rate=1 --set Users=1", "--set Rate=1" },
    { "X8", "--set Rate=1 -g1", "-g1" },
    { "X8", "--set Rate=1 -i1 -j1", "--set Rate=1 -x" },
    { "X8", "--set Rate=1 -F1 -O1", "--set Rate=1 -F1" },
    { "X8", "--set Users=1 -g1", "--set Users=1" },
    { "X8", "--set Users=1 -i1 -j1", "--set Users=1 -j1" },
    { "X8", "--set Users=1 -F1 -O1", "--set Users=1 -F1" },
    { "X9", MIX "-s8K", MIX "-s" },
    { "X9", MIX "-p", MIX "-si -t2" },
    { "X10", "--set Passes=1 -t2 -T4K", "--set Passes=1 -t2" },
    { "X10", "--set Passes=1 -p", "--set Passes=1 -r4K" },
    { "X10", "--set Passes=1 -s4K", "--set Passes=1 -s64K" },
    { "X10", "--set Passes=1 --set SteadyState=1", "--set SteadyState=1" },
    { "X11", COMPRESS "--set WriteBufferContent.Pattern=zero", COMPRESS UNIQUE },
    { "X11", DEDUPE "-Z1M", DEDUPE UNIQUE },
    { "X12", "--set Verify=1 --set TrimRatio=1", "-Sm --set TrimRatio=1" },
    { "X12", "--set Verify=1 " UNIQUE COMPRESS, "--set Verify=1 " UNIQUE },
    { "X12", "--set Verify=1 " UNIQUE DEDUPE, "--set Verify=1 -w0" },
    { "X12", "--set Verify=1 -Z", "--set Verify=1 -Zr" },
    { "X12", "--set Verify=1 -Z1M", "-Z1M" },
    { "X12", "--set Verify=1 -b2300", "--set Verify=1 -b512" },
    { "X12", "--set Verify=1 -r100", "--set Verify=1 -r512" },
    { "X12", "--set Verify=1 -B1", "--set Verify=1 -B512" },
    { "X12", "--set Verify=1 -t2 -T1", "--set Verify=1 -t2 -T512" },
    { "X13", "--set FlushEvery=1", "-w1 -Sm --set FlushEvery=1" },
    { "W1", "-p -o1", "-p -o2" },
    { "W2", "-si", "-si -t2" },
    { "W3", "-t2", "-t2 -r" },
    { "W3", "-F2", "-F2 -T1M" },
    { "W4", "-fr", "-fr -r" },
    { "W5", "-g1 -i1 -j1", "-i1 -j1" },
    { "W6", "--set Backend=sync", "-o1 --set Backend=sync" },
    { "W7", "-O4", "-F1 -O4" },
    { "W7", "--set Weight=2", "-F1 -O4 --set Weight=2" },
    { "W7", "-F1 -O4 --vary RequestCount=1,2", "-F1 -O4 --vary span.RequestCount=1,2" },
    { "W8", "-r64K --set BlockSize=4K", "-r --set BlockSize=4K" },
    { "W8", "-s64K --set BlockSize=4K", "-s64K --set BlockSize=4K --set StrideSize=64K" },
    { "W11", "-w50 -Z -Zr", "-w50 -Zr" },
    { "N1", "-ft", "-fs" },
    { "N1", "-Suy", "-Su" },
    { "N1", "-bsn", "" },
    { "N1", "-bsp -l", "-l" },
    { "N1", "-:1", "-:0" },
    { "N1", "-eq", "-eDISK_IO" },
};

TEST_EACH(rule_holds_on_both_sides, cases)
{
    struct loaded broken = load_line("%s t.dat", cases[_i].broken);
    struct loaded sound = load_line("%s t.dat", cases[_i].sound);
    const char *tag = test_format("[%s]", cases[_i].rule);

    if (strchr("VX", cases[_i].rule[0])) {
        assert_contains(refusal(broken), tag);
    } else {
        accepted(broken);
        assert_contains(broken.warnings, tag);
    }
    accepted(sound);
    ck_assert_str_eq(sound.warnings, "");
}

TEST(every_violation_is_told_with_its_line_and_value)
{
    const char *errors = refusal(load_xml(
        small_profile("<ThreadCount>2</ThreadCount><CompletionRoutines>1</CompletionRoutines>",
                      "<ThreadsPerFile>3</ThreadsPerFile>\n<Throughput>60</Throughput>"),
        "-Rp"));

    assert_contains(errors, "p.xml:4: ThreadsPerFile 3 cannot");
    assert_contains(errors, "p.xml:5: Throughput 60 cannot");
}

TEST(open_range_must_be_the_last)
{
    assert_contains(
        refusal(load_xml(small_profile("", "<Random>0</Random><Distribution><Absolute><Range "
                                           "IO='90'>0</Range></Absolute></Distribution>"),
                         "")),
        "[V14]");
}

TEST(idle_setting_is_noted_once)
{
    const char *span = "<TimeSpan><Targets><Target><Path>a</Path><TemporaryFile>1</TemporaryFile></"
                       "Target></Targets></TimeSpan>\n";
    struct loaded loaded =
        load_xml(test_format("<Profile><TimeSpans>%s%s</TimeSpans></Profile>", span, span), "");

    ck_assert_str_eq(loaded.warnings, "p.xml:1: TemporaryFile has no effect on Linux [N1]\n");
}

TEST(an_unfinished_template_loads_with_a_warning_but_does_not_run)
{
    const char *distribution = "-rdpct90/10";
    struct loaded unbound = load_line("%s -Rp *1", distribution);

    accepted(unbound);
    assert_contains(unbound.warnings, "[W9]");
    assert_contains(refusal(load_line("%s -Rp t.dat", distribution)), "[V11]");
}

TEST(a_path_that_xml_would_trim_is_kept_and_pointed_out)
{
    struct loaded padded = load_line("\u00a0t.dat");

    ck_assert_str_eq(accepted(padded)->spans[0].targets[0].place.path, "\u00a0t.dat");
    assert_contains(padded.warnings, "[W10]");
}

TEST(a_warning_about_a_whole_target_gives_its_line)
{
    struct loaded loaded = load_xml(small_profile("", "<ThreadsPerFile>2</ThreadsPerFile>"), "");

    assert_contains(loaded.warnings, "p.xml:3: the target has sequential threads");
}
