/* Past a limit the refusal is immediate, cheap and names it; at the limit the input is accepted. */
#include "e2e/safety.h"

/* A second of CPU time, which a busy machine does not shorten, and 1 GiB. A sanitizer needs more
 * of both. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define CAPPED "ulimit -t 20; "
#else
#define CAPPED "ulimit -t 1; ulimit -v 1048576; "
#endif

#define SPAN "<TimeSpan><Targets><Target><Path>t</Path></Target></Targets></TimeSpan>"
#define NESTED(root) "{ printf '<" root ">'; yes '<a>' | head -n 500000; } > in.xml"

static const struct {
    const char *set_up, *arguments, *limit;
} excesses[] = {
    { "{ echo '<Profile>'; head -c 17M /dev/zero | tr '\\0' ' '; } > in.xml", "-X in.xml",
      "16 MiB" },
    { "mkfifo in.xml; { echo '<Profile>'; yes ' '; } > in.xml 2> /dev/null &", "-X - < in.xml",
      "16 MiB" },
    { "echo '<!DOCTYPE Profile [<!ENTITY a \"b\">]><Profile>&a;</Profile>' > in.xml", "-X in.xml",
      "DOCTYPE" },
    { "echo '<!DOCTYPE Results><Results/>' > in.xml", "--report in.xml", "DOCTYPE" },
    { "mkfifo in.xml; yes > in.xml 2> /dev/null &", "--report in.xml", "64 MiB" },
    { NESTED("Profile"), "-X in.xml", "64" },
    { NESTED("Results"), "--report in.xml", "64" },
    { "true", "-c1M --repeat 100001 t", "100,000" },
    { "true",
      "-c1M --vary RequestCount=$(seq -s, 1000) --vary ThreadsPerFile=$(seq -s, 1000) "
      "--vary Duration=$(seq -s, 1000) t",
      "100,000" },
    { "{ echo '<Profile><TimeSpans>'; yes '" SPAN "' | head -n 100001; "
      "echo '</TimeSpans></Profile>'; } > in.xml",
      "-X in.xml", "100,000" },
    { "true", "-c1M -r -t4097 t", "4,096" },
    { "true", "-c1M -r -F2000000000 t", "4,096" },
    { "true", "-c1M -r -t2049 a b", "4,096" },
    { "true", "-c1M -F1 $(seq 4097)", "4,096" },
    { "true", "-c1M -o65537 t", "65,536" },
    { "true", "-c1M -F1 -O65537 t", "65,536" },
    { "true", "-c1M -F1 -o40000 a b", "65,536" },
    { "true", "-c1M --set Users=1000001 --set ThinkTime=1 t", "1,000,000" },
};

static const char *without_commas(const char *text)
{
    char *plain = test_keep(text_copy(text)), *end = plain;

    for (; *text; text++)
        if (*text != ',')
            *end++ = *text;
    *end = '\0';
    return plain;
}

TEST_EACH(excess_is_refused_at_once_by_name, excesses)
{
    shell_ok("%s", excesses[_i].set_up);
    struct ran ran = shell_expect(3, CAPPED "diskspd %s", excesses[_i].arguments);

    assert_contains(without_commas(ran.err), without_commas(excesses[_i].limit));
    ck_assert_str_eq(ran.out, "");
    ck_assert_str_eq(shell_ok("rm -f in.xml; ls").out, "");
}

static const char *const at_the_limit[] = {
    "--repeat 100000 t",
    "-r -t4096 -o1 t",
    "-F1 -o1 $(seq 4096)",
    "-o65536 t",
    "--set Users=1000000 --set ThinkTime=1 t",
};

TEST_EACH(limit_itself_is_allowed, at_the_limit)
{
    assert_contains(shell_ok("diskspd --dry-run -b512 -c64K %s", at_the_limit[_i]).out,
                    "would be created");
}

static const char *const bad_inputs[] = {
    "", "-Q t", "-b0 t", "-X missing.xml", "-X bad.xml", "-c1M -w101 t", "--report bad.xml"
};

TEST_EACH(bad_input_is_status_3_and_touches_nothing, bad_inputs)
{
    write_profile("bad.xml", span_xml("", "t", "<FileSize>1M</FileSize><Random>x</Random>"));
    ck_assert_str_ne(shell_expect(3, "diskspd %s", bad_inputs[_i]).err, "");
    ck_assert_str_eq(shell_ok("ls").out, "bad.xml\n");
}
