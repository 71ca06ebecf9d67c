/* Saving, stopping and resuming a batch; its memory; its progress line. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/rng.h"
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define SMALL "diskspd -c4M -Su -b4K -r -W0 -d0.02 t.dat "
#define SWEEP SMALL "--vary RequestCount=1,2,4,8 --repeat 6 --out r.xml "

static const char run_end[] = "\n  </TimeSpan>\n";

/* The text up to the end of its last whole run. */
static const char *whole_runs(const char *path)
{
    if (access(path, F_OK) != 0)
        return "";

    char *text = read_text(path);
    char *end = text;

    for (char *next = strstr(text, run_end); next; next = strstr(end, run_end))
        end = next + strlen(run_end);
    *end = '\0';
    return text;
}

static void assert_sweep_is_whole(const char *kept)
{
    const char *xml = read_text("r.xml");

    assert_valid(xml, "schema/results.xsd");
    ck_assert_msg(strncmp(xml, kept, strlen(kept)) == 0, "a finished run was lost or changed");
    ck_assert_int_eq(xpath_count(xml, "/Results/TimeSpan"), 24);
    for (int i = 0; i < 24; i++)
        ck_assert_int_eq(xpath_count(xml, "//Summary[@End='complete' and @Point=%d and @Round=%d]",
                                     i % 4 + 1, i / 4 + 1),
                         1);
    ck_assert_str_eq(xpath_text(xml, "/Results/Experiment/@Runs"), "24");
    assert_lacks(xml, "unfinished");
}

TEST(a_batch_killed_again_and_again_loses_and_repeats_nothing)
{
    struct rng rng = rng_seeded(5);
    const char *kept = "";

    for (int kills = 0; kills < 10; kills++) {
        struct job job = job_start("exec " SWEEP "--resume");

        sleep_ms(20 + (unsigned)rng_below(&rng, 100));
        kill(job.pid, SIGKILL);
        job_wait(job);

        const char *now = whole_runs("r.xml");

        ck_assert_msg(strncmp(now, kept, strlen(kept)) == 0, "kill %d lost a run", kills);
        kept = now;
    }
    shell_ok(SWEEP "--resume");
    assert_sweep_is_whole(kept);
}

/* In an early run, in a late one, and in the last tag. The head is written in one step. */
TEST_CASES(a_file_cut_anywhere_resumes, 3)
{
    shell_ok(SWEEP);

    const char *xml = read_text("r.xml");

    write_bytes("r.xml", xml, _i == 2 ? strlen(xml) - 3 : strlen(xml) * (size_t)(_i * 4 + 3) / 10);

    const char *kept = whole_runs("r.xml");

    assert_contains(shell_ok("diskspd --report r.xml").err, "cut short");
    shell_ok(SWEEP "--resume");
    assert_sweep_is_whole(kept);
}

static struct ran stop_after_a_run(const char *options, int signal)
{
    struct job job = job_start("exec " SWEEP "%s", options);

    wait_until(*whole_runs("r.xml"));
    kill(job.pid, signal);
    return job_wait(job);
}

TEST(an_interrupted_batch_reports_and_resumes)
{
    struct ran ran = expect_status(stop_after_a_run("", SIGTERM), 128 + SIGTERM);

    assert_contains(ran.out, "Unfinished: ");
    ck_assert_str_eq(ran.out, shell_ok("xsltproc $SOURCE_ROOT/xslt/summary.xsl r.xml").out);
    assert_valid(read_text("r.xml"), "schema/results.xsd");
    assert_contains(shell_ok(SWEEP "--resume").err, "resuming r.xml");
    assert_sweep_is_whole("");
}

TEST(a_search_resumes_on_the_same_path)
{
    const char *search =
        SMALL "--vary RequestCount=1..64 --require 'mean<1s' --repeat 2 --out r.xml";

    shell("%s", search);

    const char *first = read_text("r.xml");

    write_bytes("r.xml", first, strlen(first) / 2);

    const char *kept = whole_runs("r.xml");

    shell("%s --resume", search);

    const char *second = read_text("r.xml");

    ck_assert(*kept && strncmp(second, kept, strlen(kept)) == 0);
    ck_assert_str_eq(xpath_text(second, "/Results/Experiment/@Complete"), "true");
    ck_assert_int_eq(xpath_count(second, "//Probe"), xpath_count(second, "/Results/TimeSpan"));
}

TEST(a_finished_batch_does_no_more_io)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    const char *command =
        test_format("diskspd -Su -W0 -d0.05 --repeat 2 --out r.xml %s", disk.path);
    const char *summary = shell_ok("%s", command).out;
    const char *xml = read_text("r.xml");
    size_t requests = model_request_count(&disk);

    ck_assert_str_eq(shell_ok("%s --resume", command).out, summary);
    ck_assert_str_eq(read_text("r.xml"), xml);
    ck_assert_uint_eq(model_request_count(&disk), requests);
}

TEST(another_profile_is_not_resumed)
{
    stop_after_a_run("", SIGKILL);

    const char *before = read_text("r.xml");

    assert_contains(shell_expect(3, SWEEP "-b8K --resume").err, "BlockSize was 4096, is 8192");
    ck_assert_str_eq(read_text("r.xml"), before);
    write_text("r.xml", "my notes");
    shell_expect(3, SWEEP "--resume");
    ck_assert_str_eq(read_text("r.xml"), "my notes");
}

TEST(an_unfinished_batch_is_set_aside)
{
    stop_after_a_run("", SIGKILL);
    write_text("r.xml.unfinished", "older");

    const char *unfinished = read_text("r.xml");

    assert_contains(shell_ok(SMALL "--out r.xml").err, "r.xml.unfinished");
    ck_assert_str_eq(read_text("r.xml.unfinished"), unfinished);
    ck_assert_str_eq(read_text("r.xml.unfinished.1"), "older");
    assert_contains(shell_ok("diskspd --report r.xml.unfinished").out, "of 24 runs are done");

    /* A finished result is simply replaced. */
    ck_assert_str_eq(shell_ok(SMALL "--out r.xml >/dev/null 2>&1 && ls -A | wc -l").out, "4\n");
}

TEST(an_output_keeps_its_link_and_permissions)
{
    shell_ok("echo old >real.csv && chmod 640 real.csv && ln -s real.csv link.csv");
    shell_ok(SMALL "--out link.csv --out json:/dev/null && test -L link.csv && test -c /dev/null");
    assert_contains(read_text("real.csv"), "iops");
    ck_assert_str_eq(shell_ok("stat -c %%a real.csv").out, "640\n");
    assert_contains(shell_expect(3, SMALL "--out real.csv --out link.csv").err, "twice");
}

TEST(an_output_is_created_where_its_links_lead)
{
    shell_ok("mkdir sub && ln -s next sub/link.csv && ln -s ../real.csv sub/next");
    shell_ok(SMALL "--out sub/link.csv && test -L sub/link.csv && test -L sub/next");
    assert_contains(read_text("real.csv"), "iops");

    shell_ok("ln -s missing/../real.csv astray.csv && echo kept >real.csv");
    assert_contains(shell_expect(1, SMALL "--out astray.csv").err, "cannot write astray.csv");
    ck_assert_str_eq(read_text("real.csv"), "kept\n");

    shell_ok("ln -s new.dat target.csv");
    assert_contains(shell_expect(1, SMALL "--out target.csv new.dat").err, "new.dat");
    shell_ok("test ! -e new.dat");
}

TEST(a_missing_temporary_folder_does_no_harm)
{
    assert_valid(shell_ok("TMPDIR=/nowhere " SMALL "--repeat 2 -Rxml").out, "schema/results.xsd");
}

static double peak_kib_after(int runs)
{
    struct rusage usage;

    shell_ok("diskspd -c4M -b4K -r -W0 -d0.001 --repeat %d --out r.xml t.dat", runs);
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)usage.ru_maxrss;
}

/* One run's histogram alone is 41 KiB, and its XML about 28 KiB. */
TEST(a_thousand_runs_keep_only_summaries)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("a sanitizer holds on to freed memory");
#endif
    /* Enough to fill the window through which a result is read, which then grows no more. */
    double few_kib = peak_kib_after(100);

    assert_between(peak_kib_after(1100), 0, few_kib + 1536);
}

TEST(progress_shows_only_on_a_terminal)
{
    const char *command = "diskspd -c4M -Su -b4K -W0.4 -d0.6 --repeat 2 t.dat";

    skip_unless_installed("script");

    const char *screen = shell_ok("script -qec '%s >out.txt' /dev/null", command).out;

    assert_contains(screen, "run 1 of 2: warming up");
    assert_contains(screen, "run 2 of 2: measuring");
    assert_contains(screen, " IOPS, ");
    assert_contains(screen, "2 s left");
    assert_lacks(read_text("out.txt"), "run 1 of");
    assert_lacks(shell_ok("script -qec '%s -W0 -d0.3 --quiet' /dev/null", command).out, "run 1 of");
    ck_assert_str_eq(shell_ok("%s -W0 -d0.3", command).err, "");
}
