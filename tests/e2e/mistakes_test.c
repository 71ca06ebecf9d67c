/* What a newcomer types gives help or the nearest name, and what worked before still does. */
#include "e2e/safety.h"

static const char *const pleas[] = { "-h", "-H", "-help", "/h", "help", "help profiles", "'?'" };

TEST_EACH(help_is_given_however_it_is_asked_for, pleas)
{
    ck_assert_str_eq(shell_ok("diskspd %s", pleas[_i]).out, shell_ok("diskspd --help").out);
}

TEST(so_is_the_version)
{
    ck_assert_str_eq(shell_ok("diskspd version").out, shell_ok("diskspd --version").out);
    ck_assert_str_eq(shell_ok("diskspd -V").out, shell_ok("diskspd --version").out);
}

TEST(the_licence_is_inside)
{
    assert_contains(shell_ok("diskspd --licences").out, read_text(source_path("LICENSE")));
}

TEST(help_leads_with_the_survey_and_fits_a_terminal)
{
    assert_contains(shell_ok("diskspd --help | sed -n 1,3p").out, "diskspd /mnt/volume\n");
    assert_contains(shell_expect(3, "diskspd").err, "Usage: diskspd DIRECTORY\n");
    ck_assert_str_eq(shell_ok("diskspd 2>&1 | sed -n '24,$p'").out, "");
    ck_assert_str_eq(shell_ok("{ diskspd; diskspd --help; diskspd --list-profiles; } 2>&1 | "
                              "LC_ALL=C.UTF-8 sed -En '/.{81}/p'")
                         .out,
                     "");
}

/* The statuses are those of release 1.0. */
static const struct {
    const char *line;
    int status;
    const char *advice;
} mistakes[] = {
    { "quick t.dat", 1, "diskspd -X quick t.dat" },
    { "t.dat Quick.xml", 1, "diskspd -X quick t.dat" },
    { "-d5 postgres t.dat", 1, "diskspd -X postgresql t.dat" },
    { "-L quick --dry-run", 1, "diskspd -X quick TARGET" },
    { "p.xml t.dat", 1, "diskspd -X p.xml t.dat" },
    { "-b512 p.xml t.dat", 1, "diskspd -X p.xml t.dat" },
    { "p.xml", 1, "diskspd --report p.xml" },
    { "gone.xml", 1, "there is no file gone.xml" },
    { "report p.xml", 1, "did you mean --report?" },
    { "hlep", 1, "did you mean --help?" },
    { "profiles", 1, "did you mean --list-profiles?" },
    { "-X postgres", 3, "did you mean postgresql?" },
    { "-X Quick t.dat", 3, "did you mean quick?" },
    { "-X quick.xml t.dat", 3, "did you mean quick?" },
    { "-X child.xml t.dat", 3, "did you mean etcd?" },
    { "--hlep", 3, "did you mean --help?" },
    { "-hlep", 3, "did you mean --help?" },
    { "-verison", 3, "did you mean --version?" },
    { "--profile quick t.dat", 3, "did you mean -X?" },
    { "-b4K -h", 3, "no target" },
};

TEST_EACH(a_mistake_gets_the_nearest_name_and_no_advice_to_create_it, mistakes)
{
    write_profile("p.xml", span_xml(BRIEF_SPAN, "*1", ""));
    write_text("child.xml", "<Profile Extends='ectd'/>");

    struct ran ran = shell_expect(mistakes[_i].status, "diskspd %s", mistakes[_i].line);

    assert_contains(ran.err, mistakes[_i].advice);
    assert_lacks(ran.err, "create");
    ck_assert_str_eq(shell_ok("ls").out, "child.xml\np.xml\n");
}

static const char *const plain_files[] = { "test.dat", "backup.dat", "data", "./quick",
                                           "-b4K disk" };

TEST_EACH(a_missing_file_is_still_one_to_create, plain_files)
{
    assert_contains(shell_expect(1, "diskspd %s", plain_files[_i]).err, "To create it");
}

static const char *const odd_names[] = { "help", "version", "quick", "report", "r.xml" };

TEST_EACH(a_file_of_such_a_name_is_made_and_measured, odd_names)
{
    const char *name = odd_names[_i];

    shell_ok("diskspd %s -c1M " BRIEFLY, name);
    assert_contains(shell_ok("diskspd %s -W0 -d0.05", name).out, "Total IO");
    /* Alone it runs for 15 seconds, so it is stopped. */
    assert_contains(shell("timeout -s INT 1 diskspd %s", name).out, "Command Line:");
}

TEST(so_is_one_whose_name_has_the_rank_in_it)
{
    shell_ok("diskspd -c1M " BRIEFLY " 'backup{rank}' && test -f backup0");
    assert_contains(shell_ok("diskspd -W0 -d0.05 'backup{rank}'").out, "Total IO");
}

TEST(a_result_that_can_be_measured_is_measured_with_a_warning)
{
    shell_ok("cp \"$SOURCE_ROOT/tests/fixtures/format-1/result.xml\" r.xml");
    assert_contains(shell_ok("diskspd -W0 -d0.05 r.xml").err, "diskspd --report r.xml");
    assert_lacks(shell_ok("diskspd " BRIEFLY " r.xml").err, "--report");
}

TEST(beside_a_target_h_still_turns_the_caches_off)
{
    ck_assert_str_eq(shell_ok("diskspd -h t.dat -Rpxml").out,
                     shell_ok("diskspd -Sh t.dat -Rpxml").out);
    assert_contains(shell_expect(1, "diskspd -h t.dat").err, "t.dat does not exist");
}
