/* Warnings and other messages: on the terminal, and in the result. */
#include <signal.h>

#include "e2e/safety.h"
#include "support/xpath.h"

#define RUN "diskspd " BRIEFLY " -c1M "

TEST(warning_of_many_targets_is_said_once_and_names_them)
{
    struct ran ran =
        shell_ok(RUN "-o1 -f2M --repeat 2 --overwrite idle -Rxml $(seq -f t%%g 64) 2> err");

    ck_assert_str_eq(shell_ok("grep -c MaxFileSize err").out, "1\n");
    assert_contains(read_text("err"), "warning: t1: MaxFileSize");
    assert_contains(read_text("err"), "(64 alike: also t2, t3, ");
    assert_contains(read_text("err"), ", t64)\n");
    assert_contains(read_text("err"), "--overwrite idle has no effect");
    ck_assert_int_eq(xpath_count(ran.out, "/Results/*[last()]/self::Warnings/Warning"), 2);
    assert_contains(xpath_text(ran.out, "//Warning[2]"), ", t64)");
}

TEST(warning_from_the_guarding_of_targets_is_said_once_too)
{
    assert_contains(shell_ok(RUN "t --overwrite a --overwrite b").err, "(2 alike: also b)");
}

TEST(warnings_are_kept_by_a_resumed_batch_and_by_a_report)
{
    write_text("r.csv", "mine");

    struct job job = job_start("exec " RUN "-f2M t --repeat 20 --out r.xml --out r.csv");

    wait_until(shell("grep -q '</Summary>' r.xml").status == 0);
    kill(job.pid, SIGTERM);
    job_wait(job);
    shell_ok(RUN "-f2M t --repeat 20 --out r.xml --resume");

    const char *xmls[] = { read_text("r.xml"),
                           shell_ok("diskspd --report r.xml --require 'errors<1' -Rxml").out };

    for (size_t i = 0; i < COUNT_OF(xmls); i++) {
        assert_valid(xmls[i], "schema/results.xsd");
        ck_assert_int_eq(xpath_count(xmls[i], "//Warning"), 2);
        assert_contains(xpath_text(xmls[i], "//Warning[1]"), "r.csv.kept");
        assert_contains(xpath_text(xmls[i], "//Warning[2]"), "MaxFileSize");
    }
}

static const char *const mentions[] = { "diskspd", RUN "-f2M -v", RUN "--dry-run",
                                        "diskspd --report" };

TEST_EACH(control_in_a_path_does_not_reach_the_terminal, mentions)
{
    const char *said = shell("%s 'a\302\233b' 2>&1", mentions[_i]).out;

    assert_contains(said, "a\\u009bb");
    assert_lacks(said, "\302\233");
}

TEST(recorded_command_line_is_quoted)
{
    const char *xml = shell_ok(RUN "-Rxml 'a b.dat'").out;

    ck_assert_str_eq(xpath_text(xml, "//CommandLine"), RUN "-Rxml 'a b.dat'");
}

static const struct {
    const char *environment;
    bool warns;
} launches[] = {
    { "OMPI_COMM_WORLD_SIZE=2", true }, { "PMI_SIZE=2", true },
    { "SLURM_STEP_NUM_TASKS=2", true }, { "OMPI_COMM_WORLD_SIZE=1 SLURM_STEP_NUM_TASKS=2", false },
    { "SLURM_NTASKS=2", false },
};

TEST_EACH(one_of_several_launched_copies_points_to_the_mpi_program, launches)
{
    struct ran ran = shell_ok("%s " RUN "t", launches[_i].environment);

    expect_part(ran.err, "diskspd-mpi", launches[_i].warns);
}
