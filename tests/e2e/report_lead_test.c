/* What the reports for people lead with, and how they fit a terminal. */
#include "e2e/trial.h"
#include "support/model.h"
#include "support/shell.h"

#define WINDOWS "\"$SOURCE_ROOT/tests/fixtures/windows-result.xml\""
#define RELEASED "\"$SOURCE_ROOT/tests/fixtures/format-1/result.xml\""
#define BRIEFLY "diskspd -c1M -b4K -r -W0 -d0.1 -L "
/* Whatever the file system of the tests is, no check finds a fault. */
#define TRUSTED                                                                                    \
    "sed -E '/<Finding /d; s/(Status|Trust)=\"[a-z-]*\"/\\1=\"ok\"/; s/ Checks=\"[^\"]*\"//'"
#define LONG_NAME                                                                                  \
    "a-name-that-is-much-longer-than-any-column-of-a-table-could-be-and-than-a-whole-line-too.dat"

static void assert_fits(const char *text)
{
    size_t column = 0;

    for (const char *at = text; *at; at++) {
        column = *at == '\n'   ? 0
                 : *at == '\t' ? column + 8 - column % 8
                               : column + ((*at & 0xc0) != 0x80);
        if (column > 80)
            test_fail("a line is over 80 columns at byte %td of:\n%s", at - text, text);
    }
}

static size_t times_in(const char *text, const char *part)
{
    size_t count = 0;

    for (const char *at = text; (at = strstr(at, part)); at++)
        count++;
    return count;
}

/* Both streams, as a terminal gets them. */
static const char *on_terminal(const char *command)
{
    skip_unless_installed("script");
    write_text("command.sh", command);
    return shell_ok("script -qc 'sh command.sh' /dev/null | tr -d '\\r'").out;
}

/* The headline and the advice, on a line each. */
static const char *lead_of(const char *path)
{
    return shell_ok("diskspd --report %s -Rmarkdown | sed -n '3p; 5p'", path).out;
}

static const char *const batches[] = {
    "t.dat",
    "-w30 --set target1.Rate=500 " LONG_NAME " b.dat",
    "--vary RequestCount=1,2 --vary WriteRatio=0,30 --repeat 2 t.dat",
    "--vary 'Path=*1,*2' --repeat 2 --require 'iops~1%' " LONG_NAME " b.dat",
    "--vary Rate=100..200 --require 'mean<9s' --require 'max<9s' t.dat",
    "--repeat 2 --require '*.iops>999M' --require 'p50<9s' --require 'p90<9s' --require 'max<9s' "
    "--require 'read.mean<9s' --require 'cpu<999' " LONG_NAME " b.dat",
};

TEST_EACH(a_summary_fits_80_columns_and_its_verdict_is_last_on_a_terminal, batches)
{
    shell(BRIEFLY "--out r.xml %s", batches[_i]);

    const char *piped = shell("diskspd --report r.xml -Rsummary").out;
    const char *lead = test_format("%.*s", (int)(strstr(piped, "\n\n") + 1 - piped), piped);
    const char *shown = on_terminal("diskspd --report r.xml -Rsummary");

    assert_fits(piped);
    assert_fits(shown);
    assert_contains(lead, "\nAdvice: ");
    ck_assert_uint_eq(times_in(shown, "Advice: "), 1);
    ck_assert_str_eq(shown + strlen(shown) - strlen(lead), lead);
    assert_lacks(piped, "  95%");
    assert_lacks(piped, "WriteRatio");
}

TEST(a_narrow_table_keeps_the_p99_and_the_whole_path)
{
    shell_ok("sed 's/D:.load.a.dat/" LONG_NAME "/' " WINDOWS " > r.xml");

    const char *summary = shell_ok("diskspd --report r.xml -Rsummary").out;

    assert_fits(summary);
    assert_contains(summary, "  4.40 ms");
    assert_contains(shell_ok("diskspd --report r.xml -Rsummary | sed -n '/^Target/,/^$/p' | "
                             "cut -d' ' -f1 | tr -d '\\n'")
                        .out,
                    LONG_NAME);
}

TEST(on_a_terminal_the_text_keeps_its_sections_and_ends_with_the_verdict)
{
    shell_ok(BRIEFLY "t.dat -Rxml | " TRUSTED " > r.xml");

    const char *piped = shell_ok("diskspd --report r.xml -Rtext").out;
    const char *shown = on_terminal("diskspd --report r.xml -Rtext");
    size_t sections = (size_t)(strstr(piped, "\nNotes on timespan") - piped);

    ck_assert_mem_eq(piped, shown, sections);
    assert_fits(shown + sections);
    assert_lacks(piped, "Advice");
    assert_contains(shown, "  IOPS: reads and writes a second\n");
    ck_assert_ptr_null(strstr(strstr(shown, "\nAdvice: "), "\n\n"));
}

TEST(a_message_is_wrapped_only_on_a_terminal)
{
    const char *command =
        "diskspd -c1M --vary NoSuchElementWithAVeryLongNameIndeed=1,2 -Xquick t.dat";
    const char *logged = shell_expect(3, "%s", command).err;

    ck_assert_uint_gt(strcspn(logged, "\n"), 80);
    assert_fits(on_terminal(command));
    assert_fits(shell_ok("diskspd --list-profiles").out);
}

TEST(what_is_wrong_comes_before_any_figure)
{
    shell_ok(BRIEFLY "'a. b.dat' -Rxml | " TRUSTED " > ok.xml");
    assert_contains(lead_of("ok.xml"), " IOPS and ");

    shell_ok("sed -E 's/Trust=\"ok\"/Trust=\"invalid\"/; /Id=\"paused\"/s/\"ok\"/\"invalid\"/' "
             "ok.xml > r.xml");
    assert_contains(lead_of("r.xml"), "** Invalid: the test itself was stopped for a while.\n"
                                      "**Advice:** Do not use these figures. Run again");

    shell_ok("sed 's/End=\"complete\"/End=\"interrupted\"/' ok.xml > r.xml");
    assert_contains(lead_of("r.xml"), "** Interrupted: the run was stopped after ");

    shell_ok(
        "sed 's/End=\"complete\"/End=\"failed\"/' ok.xml > bad.xml; cat ok.xml bad.xml > r.xml");
    assert_contains(lead_of("r.xml"), "** Failed in result 2: the run ended in an error");

    shell_expect(4, "diskspd --report ok.xml --require 'iops>999M' --out r.xml");
    assert_contains(lead_of("r.xml"), "❌ Verdict:** Failed: IOPS was ");
}

#define STEAL_IN(runs)                                                                             \
    "sed 's|</Detail>|&<Finding Id=\"steal\" Status=\"suspect\" Runs=\"" runs                      \
    "\"/>|' ok.xml > r.xml"

TEST(good_news_names_what_casts_doubt_on_most_runs)
{
    shell_ok(BRIEFLY "--repeat 3 --require 'max<99s' t.dat -Rxml | " TRUSTED " > ok.xml");
    shell_ok(STEAL_IN("1"));
    assert_contains(lead_of("r.xml"), "** Passed: max at most 99,000 ms.\n");
    shell_ok(STEAL_IN("2"));
    assert_contains(lead_of("r.xml"),
                    " ms (but other work or a quota took CPU time from the test).\n");
    assert_contains(lead_of("r.xml"), "**Advice:** Accept");

    /* Stolen time makes storage look slower, but a cache makes it look faster. */
    shell_ok("sed -i 's/Finding Id=\"steal/Finding Id=\"host-cache/' r.xml");
    assert_contains(lead_of("r.xml"), "**Advice:** Do not accept the storage yet");
}

TEST(a_batch_that_lacks_a_time_span_is_unfinished)
{
    shell_ok(BRIEFLY "t.dat -Rxml | " TRUSTED " | sed 's|</TimeSpans>|<TimeSpan/>&|' > r.xml");
    assert_contains(lead_of("r.xml"), "Unfinished: only 1 of 2 time spans ran.");
}

TEST(results_of_windows_and_of_release_1_0_have_a_verdict_and_advice)
{
    assert_contains(lead_of(WINDOWS), "** 2,000 IOPS and 1.95 GiB/s, mean latency 1.50 ms");
    assert_contains(lead_of(WINDOWS), "**Advice:** Make sure that no cache");
    assert_contains(lead_of(RELEASED), "** Inconclusive in extended: ");
    assert_contains(shell("diskspd --report " RELEASED " -Rjson").out,
                    "\"advice\": \"Do not decide yet.");
}

static const char *const for_people[] = { "summary", "markdown" };

TEST_EACH(crystaldiskmark_gives_its_table_and_the_size_that_was_run, for_people)
{
    /* 1,000 MiB/s are 1,048.576 MB/s, and 10% of that leaves two digits. */
    shell_ok(
        "diskspd -X crystaldiskmark -W0 -d0.01 --set FileSize=16M t.dat -Rxml | " TRUSTED
        " | sed -E 's/(Name=\"mibps\") Value.* High=\"[0-9.]*\"/\\1 Value=\"1100\" Low=\"990\" "
        "High=\"1210\"/; s/(Id=\"drift\" Status=)\"ok\"/\\1\"suspect\"/; "
        "s|</Detail>|&<Finding Id=\"drift\" Status=\"suspect\" Runs=\"6\"/>|' > r.xml");

    const char *report =
        shell_ok("diskspd --report r.xml -R%s | tr -d '|' | tr -s ' '", for_people[_i]).out;

    assert_contains(report, "Workload reads writes");
    assert_contains(report, "1 MiB sequential, queue depth 8 1,200 MB/s ±10% 1,200 MB/s ±10%");
    ck_assert_uint_eq(times_in(report, "1,200 MB/s ±10%"), 8);
    assert_contains(report, " 24 runs, 240 ms measured in all, on 16.0 MiB of data.");
    ck_assert_uint_eq(times_in(report, "Speed not steady"), 1);
    assert_contains(report, "(drift: suspect, all 4 time spans)");
}

TEST(the_unit_of_the_overview_is_outside_the_hash)
{
    const char *hash = "-W0 -d0.01 --repeat 1 --set FileSize=16M t.dat -Rxml | grep ProfileHash";

    shell_ok("grep -v OverviewUnit \"$SOURCE_ROOT/profiles/crystaldiskmark.xml\" > plain.xml");
    ck_assert_str_eq(shell_ok("diskspd -X plain.xml %s", hash).out,
                     shell_ok("diskspd -X crystaldiskmark %s", hash).out);
}

TEST_EACH(a_search_explains_what_only_its_other_probes_raised, for_people)
{
    shell_ok(BRIEFLY
             "--vary Rate=100..200 --require 'max<9s' t.dat -Rxml | " TRUSTED
             " | sed '0,/Id=\"steal\" Status=\"ok\"/s//Id=\"steal\" Status=\"suspect\"/' > r.xml");

    const char *report =
        shell_ok("diskspd --report r.xml -R%s | tr -s '\\n ' ' '", for_people[_i]).out;

    assert_contains(report, "The range searched was 100 to 200.");
    assert_contains(report, "CPU taken away (steal: suspect");
    assert_contains(report, "only at loads that the answer does not rest on");
    assert_contains(report, "the highest load that kept within the limits");
    assert_lacks(report, "knee");
}

TEST(a_single_run_has_three_digits_for_people_and_all_for_programs)
{
    shell_ok(BRIEFLY "t.dat -Rxml | " TRUSTED
                     " | sed -E 's/(iops\" Value=)\"[1-9][0-9.]*\"/\\1\"104139.00\"/' > r.xml");

    const char *summary = shell_ok("diskspd --report r.xml -Rsummary").out;

    assert_contains(summary, "104,000 IOPS");
    assert_lacks(summary, "104,139");
    assert_contains(shell_ok("diskspd --report r.xml -Rjson").out, "\"iops\": 104139.00");
}

TEST(every_check_has_plain_words)
{
    shell_ok(BRIEFLY
             "t.dat -Rxml | sed -n 's/.*<Check Id=\"\\([a-z-]*\\)\".*/\\1/p' > ids && test -s ids");
    ck_assert_str_eq(
        shell_ok("for id in $(cat ids) fileset straggler; do grep -q \"check id=.$id. title\" "
                 "\"$SOURCE_ROOT/xslt/lib/terms.xsl\" || echo $id; done")
            .out,
        "");
}

/* On the disks fast, of 2 ms, and slow, of 40 ms with two channels. Checks are set aside. */
static const char *lead_on_models(const char *options)
{
    hurry();
    model_start("fast", (struct model){ .service_us = 2000 });
    model_start("slow", (struct model){ .service_us = 40000, .channels = 2 });
    shell_ok(
        "diskspd -Su -b4K -r -o8 -W0.1 -d0.5 --set Rate=20 --repeat 3 fast/disk --out fast.xml");
    shell_ok("diskspd -Su -b4K -r -o8 -W0.1 -d0.5 -Rxml %s | " TRUSTED " > r.xml", options);
    return lead_of("r.xml");
}

static const struct {
    const char *options, *says;
} on_models[] = {
    { "--set Rate=20 --repeat 3 --baseline fast.xml slow/disk",
      "slower than the baseline, going by latency" },
    { "--set Rate=20 --repeat 3 --vary Path=slow/disk,fast/disk", "fastest is fast" },
    /* It carries 50 a second. */
    { "--vary Rate=10,20,200,400 slow/disk", "Plan for at most 20 requests a second" },
    { "--vary RequestCount=1,2,8 --baseline fast.xml slow/disk", "Use queue depth 2" },
    { "--vary RequestCount=1,2,8 --require 'iops>35' --require 'mean<100ms' slow/disk",
      "Pick queue depth 2" },
};

TEST_EACH(the_advice_follows_what_the_disks_can_do, on_models)
{
    assert_contains(lead_on_models(on_models[_i].options), on_models[_i].says);
}

TEST(an_invalid_baseline_is_named)
{
    shell_ok(BRIEFLY "t.dat -Rxml | sed '0,/Status=\"ok\"/s//Status=\"invalid\"/' > bad.xml");

    const char *xml = shell_ok(BRIEFLY "t.dat --baseline bad.xml -Rxml").out;

    assert_contains(xml, "No comparison: the baseline is invalid.");
    assert_contains(xml, ">not comparable<");
}
