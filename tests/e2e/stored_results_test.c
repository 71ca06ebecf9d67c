/* Results as people keep them: appended to one another, wrapped, reformatted, and large. */
#include "support/shell.h"
#include "support/xpath.h"

#define RUN "diskspd -c1M -W0 -d0.05 -L -Rxml t.dat"
#define WINDOWS "$SOURCE_ROOT/tests/fixtures/windows-result.xml"

/* DiskSpd's result has 2,000 IOPS, and the one that takes twice as long has half of that. */
static void make_fast_and_slow(void)
{
    shell_ok("cp " WINDOWS " fast.xml && "
             "sed 's|<TestTimeSeconds>2.00|<TestTimeSeconds>4.00|' fast.xml > slow.xml");
}

static const char *const joinings[] = {
    "cat fast.xml slow.xml",
    "cat slow.xml fast.xml",
    "cat fast.xml; echo 'Error: a < b & c'; cat slow.xml; echo done",
    "cat fast.xml; printf '\\357\\273\\277<?xml version=\"1.0\"?>'; cat slow.xml",
    "echo '<All>'; cat fast.xml slow.xml; echo '</All>'",
    "echo '<Results>'; cat fast.xml slow.xml; echo '</Results>'",
    ("echo '<Results><Run n=\"1\">'; cat fast.xml; echo '</Run><Run>'; cat slow.xml; "
     "echo '</Run></Results>'"),
    "echo '<A>'; cat fast.xml; echo '</A><!-- <Results> --><A>'; cat slow.xml; echo '</A>'",
    "cat fast.xml slow.xml | iconv -t UTF-16",
};

TEST_EACH(every_result_in_a_file_is_judged_and_reported, joinings)
{
    make_fast_and_slow();
    shell_ok("{ %s; } > all.xml", joinings[_i]);
    shell_ok("diskspd --report all.xml --require 'iops>900'");

    const char *xml =
        shell_expect(4, "diskspd --report - --require 'iops>1500' -Rxml < all.xml").out;

    ck_assert_int_eq(xpath_count(xml, "/AllResults/Results/Experiment[@Verdict='pass']"), 1);
    ck_assert_int_eq(xpath_count(xml, "/AllResults/Results/Experiment[@Verdict='fail']"), 1);
    assert_contains(shell_ok("diskspd --report all.xml -Rsummary").out,
                    "2 time spans, from 1,000 to 2,000 IOPS.");
    ck_assert_str_eq(shell_ok("diskspd --report all.xml -Rtext | grep -c '^Total IO'").out, "2\n");
}

TEST(our_results_and_those_of_windows_share_a_report)
{
    shell_ok(RUN " > all.xml && cat " WINDOWS " >> all.xml && " RUN " --repeat 2 >> all.xml");
    ck_assert_str_eq(shell_ok("diskspd --report all.xml -Rcsv | cut -d, -f2,4 | sort -u").out,
                     "1,1\n2,1\n3,1\n3,2\nspan,round\n");
    assert_contains(shell_ok("diskspd --report all.xml -Rhtml").out, "result 2 on ");
}

static const struct {
    const char *joining, *message;
} unreadable[] = {
    { "head -n 60 fast.xml; cat slow.xml", "another begins inside it" },
    { "cat fast.xml; tail -n 60 slow.xml", "beginning is missing" },
    { "cat fast.xml; head -n 200 slow.xml", "result 2 of all.xml is cut short" },
    { "cat fast.xml; iconv -t UTF-16 slow.xml", "UTF-16" },
    { "true", "all.xml is empty" },
    { "echo '<All/>'", "holds <All>, not <Results>" },
};

TEST_EACH(no_result_is_passed_over_in_silence, unreadable)
{
    make_fast_and_slow();
    shell_ok("{ %s; } > all.xml", unreadable[_i].joining);
    assert_contains(shell_expect(3, "diskspd --report all.xml --require 'iops>1500'").err,
                    unreadable[_i].message);
}

TEST(a_baseline_gives_every_result_of_the_nearest_profile)
{
    make_fast_and_slow();
    shell_ok("sed 's|<RandSeed>0|<RandSeed>7|' slow.xml | cat - fast.xml slow.xml > base.xml");

    struct ran ran = shell_ok("diskspd --report fast.xml --baseline base.xml -Rxml");

    ck_assert_int_eq((int)xpath_number(ran.out, "//Baseline/@Runs"), 2);
    ck_assert_int_eq(xpath_count(ran.out, "//Difference"), 0);
    assert_contains(ran.err, "not compared: number 1");
}

static const char *const reformattings[] = {
    "xmllint --c14n r.xml",
    "xmllint --format r.xml",
    "xmllint --noblanks r.xml",
    "xmllint --encode UTF-16 r.xml",
    "sed \"/<Experiment Span/y/\\\"/'/\" r.xml",
    "sed 's/$/\\r/; s|<Totals|<!-- <Experiment Span=\"1\"/></Results> -->&|' r.xml",
};

TEST_EACH(a_reformatted_result_is_judged_the_same, reformattings)
{
    skip_unless_installed("xmllint");
    shell_expect(4, RUN " --repeat 2 --require 'errors>1' > r.xml");
    shell_ok("%s > again.xml", reformattings[_i]);
    ck_assert_str_eq(shell_expect(4, "diskspd --report again.xml --require 'iops>1' -Rjson").out,
                     shell_expect(4, "diskspd --report r.xml --require 'iops>1' -Rjson").out);
    ck_assert_str_eq(shell_ok("diskspd --report again.xml").out,
                     shell_ok("diskspd --report r.xml").out);
}

#define SPAN                                                                                       \
    "<TimeSpan><Duration>0.05</Duration><Warmup>0</Warmup><Targets><Target><Path>t.dat</Path>"     \
    "<FileSize>1M</FileSize><WriteRatio>100</WriteRatio></Target></Targets></TimeSpan>"

static const char *const spoilings[] = {
    "/<Summary Span=\"2\"/s/End=\"complete\"/End=\"failed\"/",
    "/<Summary Span=\"2\"/s/End=\"complete\"/End=\"interrupted\"/",
    "/<Summary Span=\"2\"/,$d",
};

TEST_EACH(a_batch_that_did_not_finish_does_not_pass, spoilings)
{
    write_text("p.xml", "<Profile><TimeSpans>" SPAN SPAN "</TimeSpans></Profile>");
    shell_ok("diskspd -X p.xml -Rxml | sed 's/\"invalid\"/\"ok\"/' > r.xml");
    shell_ok("diskspd --report r.xml --require 'errors<1'");
    shell_ok("sed '%s' r.xml > spoilt.xml", spoilings[_i]);
    assert_between(shell("diskspd --report spoilt.xml --require 'errors<1'").status, 4, 5);
}

TEST(a_result_larger_than_the_memory_allowed_is_read)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("a sanitizer needs more address space than the limit");
#endif
    assert_contains(shell_ok("{ sed '/<CpuUtilization>/,$d' " WINDOWS "; echo '<Iops>'; "
                             "yes \"<Bucket Total='$(printf %%01000d 1)'/>\" | head -n 200000; "
                             "echo '</Iops>'; sed -n '/<CpuUtilization>/,$p' " WINDOWS "; } | "
                             "(ulimit -v 150000; diskspd --report - --require 'iops>1')")
                        .out,
                    "2,000 IOPS");
}

TEST(characters_survive_wherever_the_pieces_of_a_file_end)
{
    for (int shift = 0; shift < 3; shift++) {
        shell_ok("{ printf '<Results><System>%*s<A>'; yes '€€€€€€€€€' | head -n 80000; "
                 "printf '</A></System></Results>'; } > r.xml",
                 shift, "");
        shell_ok("diskspd --report r.xml -Rxml 2>&1 | cmp - r.xml");
        shell_ok("iconv -f UTF-8 -t UTF-16 r.xml | diskspd --report - -Rxml | cmp - r.xml");
    }
}

/* The file is read in pieces of 1 MiB. */
TEST_CASES(windows_1252_is_recognised_wherever_it_first_shows, 5)
{
    shell_ok("{ printf '<Results><A>'; yes '' | head -n %zu; printf '\\351t\\351</A></Results>'; } "
             "> r.xml",
             (size_t)MIB - strlen("<Results><A>") - (size_t)_i);
    assert_contains(shell_ok("diskspd --report r.xml -Rxml | tail -n 1").out, "été</A>");
}

TEST(a_profile_of_the_greatest_size_is_read)
{
    const char *tail = "<TimeSpans>" SPAN "</TimeSpans></Profile>";

    shell_ok("{ printf '<Profile>'; yes '' | head -n %zu; printf '%s'; } > p.xml",
             (size_t)(16 * MIB) - strlen("<Profile>") - strlen(tail), tail);
    assert_contains(shell_ok("diskspd -X p.xml -Rpxml").out, "<Path>t.dat</Path>");
    assert_contains(shell_expect(3, "echo >> p.xml; diskspd -X p.xml -Rpxml").err, "16 MiB");
}

static const char *const endless[] = {
    RUN " --baseline /dev/urandom",       RUN " --baseline /dev/zero",
    "diskspd --report /dev/urandom",      "diskspd -X /dev/urandom",
    "cat /dev/zero | diskspd --report -",
};

TEST_EACH(endless_input_is_refused, endless)
{
    assert_contains(shell_expect(3, "%s", endless[_i]).err, "is not an XML file");
}

TEST(a_result_in_utf8_after_one_in_utf16_is_not_passed_over)
{
    shell_ok("diskspd -c1M -W0 -d0.1 --out r.xml t.dat && "
             "iconv -f UTF-8 -t UTF-16 r.xml | cat - r.xml > both.xml");
    assert_contains(shell_expect(3, "diskspd --report both.xml --require 'ios>0'").err,
                    "one encoding");
}
