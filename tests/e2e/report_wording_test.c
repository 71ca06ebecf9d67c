/* What the reports say of results that are incomplete, repetitive or hostile. */
#include "base/report_format.h"
#include "support/shell.h"
#include "support/xpath.h"

#define WINDOWS "$SOURCE_ROOT/tests/fixtures/windows-result.xml"

TEST_CASES(a_path_cannot_steer_the_terminal, REPORT_FORMAT_COUNT)
{
    struct ran ran = shell_ok("diskspd -c1M -W0 -d0.01 -R%s --out r.xml 'a\xc2\x9b"
                              "2J\x7f\x1b.dat'",
                              report_formats[_i].name);
    const char *texts[] = { ran.out,
                            shell_ok("sed 's/&#155;/\xc2\x9b/g' r.xml | diskspd --report - -R%s",
                                     report_formats[_i].name)
                                .out };

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_contains(texts[i], "2J");
        assert_lacks(texts[i], "\xc2\x9b");
        assert_lacks(texts[i], "\x7f");
        assert_lacks(texts[i], "\x1b");
    }
}

/* -X refuses the flags of a workload. */
TEST(advice_can_be_followed_with_flags_and_with_a_profile)
{
    static const char *const runs[] = { "-c4M -b4K -W0 -d0.2 t.dat", "-X p.xml" };
    static const char *const remedies[] = { "-Su", "--set DisableOSCache=true" };

    shell_ok("diskspd %s -Rpxml > p.xml", runs[0]);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        const char *text = shell_ok("diskspd %s -Rsummary | tr -s '\\n ' ' '", runs[i]).out;

        if (!strstr(text, "this measured the page cache"))
            test_skip("the scratch folder is on no device that shows what reaches it");
        assert_contains(text, "Add -Su (DisableOSCache).");
        assert_contains(text, test_format("Run again with %s.", remedies[i]));
        shell_ok("diskspd %s %s", runs[i], remedies[i]);
    }
}

TEST(a_latency_that_is_missing_is_not_zero)
{
    shell_ok("sed -E 's|<(Average[A-Za-z]*Milliseconds)>[^<]*</\\1>||g' " WINDOWS " > r.xml");

    const char *summary = shell_ok("diskspd --report r.xml -Rsummary").out;

    assert_contains(summary, "p99 4.10 ms");
    assert_lacks(summary, "mean latency");
    assert_lacks(shell_ok("diskspd --report r.xml -Rjson | sed 's/\"series\".*//'").out, "mean\"");
    assert_lacks(shell_ok("diskspd --report r.xml -Rhtml").out, "under 1");
    assert_contains(
        shell_ok("diskspd --report r.xml -Rtext | grep -m1 ^total: | cut -d'|' -f5").out, "N/A");
    shell_expect(5, "diskspd --report r.xml --require 'mean<1s'");
}

#define ROW(path, reads)                                                                           \
    "<Thread><Target><Path>" path "</Path><IOCount>" reads "</IOCount><ReadCount>" reads           \
    "</ReadCount><ReadBytes>0</ReadBytes><WriteCount>0</WriteCount><WriteBytes>0</WriteBytes>"     \
    "</Target></Thread>"
#define TARGET(path) "<Target><Path>" path "</Path></Target>"

TEST(targets_of_a_windows_result_have_one_numbering)
{
    /* clang-format off */
    write_text("r.xml", "<Results><Profile><TimeSpans><TimeSpan><Targets>"
               TARGET("a") TARGET("a") TARGET("b") "</Targets></TimeSpan></TimeSpans></Profile>"
               "<TimeSpan><TestTimeSeconds>1.00</TestTimeSeconds>"
               ROW("a", "10") ROW("a", "20") ROW("b", "700") "</TimeSpan></Results>");
    /* clang-format on */

    const char *json = shell_ok("diskspd --report r.xml --require 'target3.iops>699' -Rjson").out;

    assert_contains(json, "\"name\": \"target3\", \"path\": \"b\"");
    assert_contains(json, "\"target3.iops\": 700.00");
}

static const char *const worded[] = { "text", "summary", "markdown", "junit" };

TEST_EACH(a_finding_on_many_targets_is_said_once, worded)
{
    shell_ok("diskspd -c64K -b4K -W0 -d0.05 -F1 -Rxml $(seq -f t%%g.dat 64) | sed -E "
             "'/Id=\"unwritten\"/s/Status=\"[a-z-]*\"/Status=\"invalid\"/' > r.xml");

    const char *lines = shell_ok("diskspd --report r.xml -R%s | grep 'unwritten:'", worded[_i]).out;

    assert_contains(lines, "unwritten: invalid");
    assert_contains(lines, "all 64 targets).");
    ck_assert_str_eq(strchr(lines, '\n'), "\n");
}

TEST(service_and_response_times_are_labelled)
{
    shell_ok("diskspd -c1M -b4K -W0 -d0.2 -L --set target1.Rate=500 a.dat b.dat -Rxml > r.xml");
    ck_assert_str_eq(
        shell_ok("diskspd --report r.xml -Rsummary | awk '/^(a.dat|b.dat|all) / { print $NF }'")
            .out,
        "response\nservice\nmixed\n");
    ck_assert_str_eq(shell_ok("diskspd --report r.xml -Rcsv | rev | cut -d, -f12 | rev").out,
                     "latency\nresponse\nservice\n");
}

TEST(flushed_writes_lead_with_their_commits)
{
    const char *summary =
        shell_ok("diskspd -c1M -b4K -w100 -o1 -W0 -d0.5 -L --set FlushEvery=1 t.dat -Rsummary").out;

    assert_contains(summary, "mean commit latency");
    assert_contains(summary, "t.dat   commit");
}

/* Two targets and two ranks, each with 50 trims a second of 1 MiB. */
#define TRIMS(prefix, rate)                                                                        \
    "<Metric Name='" prefix "ios' Value='0'/><Metric Name='" prefix "iops' Value='0'/>"            \
    "<Metric Name='" prefix "trim.ios' Value='" rate "'/>"                                         \
    "<Metric Name='" prefix "trim.iops' Value='" rate "'/>"                                        \
    "<Metric Name='" prefix "trim.mibps' Value='" rate "'/>"
#define TRIMMING_RANK(id) "<Rank Id='" id "' Host='h' End='complete'>" TRIMS("", "50") "</Rank>"

TEST(runs_that_only_trim_are_never_summed_up_as_zero_iops)
{
    /* clang-format off */
    write_text("r.xml", "<Results><System><Tool><ResultSchema>1</ResultSchema></Tool></System>"
               "<TimeSpan><Summary Span='1' Point='1' Round='1' End='complete' Seconds='1' "
               "Trust='ok'>" TRIMS("", "100") TRIMS("a.", "50") TRIMS("b.", "50")
               TRIMMING_RANK("0") TRIMMING_RANK("1")
               "<Load Name='a'/><Load Name='b'/></Summary></TimeSpan></Results>");
    /* clang-format on */

    const char *one = shell_ok("diskspd --report r.xml -Rsummary | tr -s ' '").out;

    assert_contains(one, "100 trims a second and 100 MiB/s.\n");
    assert_contains(one, "\nall trim 100 100 MiB/s\n");
    assert_contains(one, " 1 h 50.0 100% 50.0 MiB/s\n");

    const char *two = shell_ok("cat r.xml r.xml | diskspd --report - -Rhtml").out;

    assert_contains(two, "2 time spans, from 100 to 100 trims a second");
    assert_contains(two, "IOPS (trim)");
}

TEST(a_stored_warning_is_shown_and_kept)
{
    shell_ok("sed 's|</Results>|<Warnings><Warning>mind this</Warning></Warnings>&|' " WINDOWS
             " > r.xml");
    for (size_t i = 0; i < REPORT_FORMAT_COUNT; i++)
        if (i != REPORT_CSV && i != REPORT_SERIES && i != REPORT_FIO_TERSE)
            assert_contains(
                shell_ok("diskspd --report r.xml --require 'iops>1' -R%s", report_formats[i].name)
                    .out,
                "mind this");
}

TEST(the_shell_completes_every_format)
{
    const char *offered = shell_ok("bash -c '. \"$SOURCE_ROOT/packaging/completion.bash\"; "
                                   "_diskspd diskspd \"\" -R; echo \"${COMPREPLY[*]}\"'")
                              .out;

    for (const char *const *name = report_format_names; *name; name++) {
        ck_assert_str_eq(test_format("%.*s", (int)strcspn(offered, " "), offered), *name);
        offered += strlen(*name) + 1;
    }
    ck_assert_str_eq(offered, "p ptext pxml s stext sxml\n");
}
