/* --help, the manual pages and bash completion name all that the parsers' own tables hold, and the
 * manual page names every shipped file. tests/release/check.sh looks at what is installed. */
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/report_format.h"
#include "cli/flags.h"
#include "cli/options.h"
#include "live/lines.h"
#include "support/shell.h"

/* The harness has a struct job too. */
#define job fio_job
#include "fio/job.h"
#undef job

static const char *const programs[] = { "diskspd", "diskspd-fio", "diskspd-record" };

static bool is_in_names(char letter)
{
    return isalnum((unsigned char)letter) || letter == '-' || letter == '_';
}

/* So --check-journal does not stand for --check. */
static bool has_name(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if ((at == text || !is_in_names(at[-1])) && !is_in_names(at[strlen(name)]))
            return true;
    return false;
}

#define assert_names(text, name)                                                                   \
    ck_assert_msg(has_name(text, name), "%s lacks %s", #text, (const char *)(name))

static const char *help_of(const char *program)
{
    if (access(build_path(program), X_OK) != 0)
        test_skip("%s is not built", program);
    return shell_ok("%s --help", program).out;
}

/* As its reader sees it, but with each paragraph on one line. */
static const char *page_of(const char *program)
{
    skip_unless_installed("groff");

    struct ran ran =
        shell_ok("groff -man -ww -Tascii -P-cbou -rLL=5000n \"$BUILD_ROOT/%s.1\"", program);

    ck_assert_str_eq(ran.err, "");
    return ran.out;
}

/* The arguments are those that bash gives: the word so far, and the one before it. */
static const char *offered(const char *function, const char *word, const char *previous)
{
    return shell_ok("bash -c '. \"$BUILD_ROOT/completion.bash\"; %s x \"%s\" \"%s\"; "
                    "echo \"${COMPREPLY[*]}\"'",
                    function, word, previous)
        .out;
}

/* The names at the start of the rows that describe options, as against those in their sentences. */
static const char *row_heads(const char *program)
{
    return shell_ok("%s --help | sed -En 's/^  (-([^ ]| [^ a-z])*).*/\\1/p'", program).out;
}

/* The next line of a list that a command has printed, or NULL. */
static const char *next_line(const char **list)
{
    size_t length = strcspn(*list, "\n");
    const char *line = length ? test_format("%.*s", (int)length, *list) : NULL;

    *list += length + (length > 0);
    return line;
}

TEST(each_long_option_is_described_and_completed)
{
    const char *help = row_heads("diskspd"), *page = page_of("diskspd");
    const char *completion = offered("_diskspd", "--", "x");

    for (const struct long_option *option = long_options; option->name; option++) {
        assert_names(help, option->name);
        assert_names(page, option->name);
        assert_names(completion, option->name);
    }
}

/* -rd only answers for a missing pct or abs, and -NV is -Nv in another case. */
static bool is_second_spelling(const struct flag *flag)
{
    return strcmp(flag->name, "rd") == 0 ||
           (flag->name[0] == 'N' && isupper((unsigned char)flag->name[1]));
}

TEST(each_flag_is_described_and_the_long_ones_are_completed)
{
    const char *page = page_of("diskspd"), *completion = offered("_diskspd", "-", "x");
    const char *heads = row_heads("diskspd");
    const char *help = "";

    /* The parser itself says which flag a word such as -cSIZE is. */
    for (const char *at = heads; *(at += strspn(at, ", \n")); at += strcspn(at, ", \n")) {
        const char *word = test_format("%.*s", (int)strcspn(at, ", \n"), at);
        const struct flag *flag = word[0] == '-' ? flag_find(word + 1) : NULL;

        assert_contains(page, word);
        if (flag)
            help = test_format("%s -%s", help, flag->name);
    }
    for (const struct flag *flag = flags; flag->name; flag++) {
        const char *name = test_format("-%s", flag->name);

        if (!is_second_spelling(flag))
            assert_names(help, name);
        if (strlen(flag->name) > 3)
            assert_names(completion, name);
    }
}

TEST(each_format_is_described_and_completed)
{
    const char *reports = shell_ok("diskspd --help | sed '/^  -RFORMAT/,/\\[/!d'").out;
    const char *live = shell_ok("diskspd --help | grep -A2 '^  --live'").out;
    const char *after_r = offered("_diskspd", "", "-R"),
               *after_out = offered("_diskspd", "", "--out");
    const char *after_live = offered("_diskspd", "", "--live"), *page = page_of("diskspd");

    for (const char *const *name = report_format_names; *name; name++) {
        assert_names(reports, *name);
        assert_names(page, *name);
        assert_names(after_r, *name);
        assert_names(after_out, test_format("%s:", *name));
    }
    for (size_t i = 0; i < LIVE_FORMAT_COUNT; i++) {
        assert_names(live, live_format_names[i]);
        assert_names(after_live, test_format("%s:", live_format_names[i]));
    }
}

TEST(each_shipped_file_is_in_the_manual_page_and_each_profile_is_completed)
{
    const char *page = strstr(page_of("diskspd"), "\nFILES\n");
    const char *completion = offered("_diskspd", "", "-X");
    const char *profiles = shell_ok("basename -s .xml \"$SOURCE_ROOT\"/profiles/*.xml").out;
    const char *others =
        shell_ok("cd \"$SOURCE_ROOT\" && basename -a schema/*.xsd xslt/*.xsl docs/*.md").out;

    ck_assert_ptr_nonnull(page);
    for (const char *name; (name = next_line(&profiles));) {
        assert_names(page, name);
        assert_names(completion, name);
    }
    for (const char *name; (name = next_line(&others));)
        assert_names(page, name);
}

/* These two tables are private to their parsers, so their rows are read from the source. Those of
 * fio's options that are refused begin with `.name`. */
static const struct {
    const char *program, *function, *source;
} parsers[] = {
    { "diskspd-fio", "_diskspd_fio", "src/fio/arguments.c" },
    { "diskspd-record", "_diskspd_record", "src/record/request.c" },
};

TEST_EACH(each_option_of_the_other_programs_is_described_and_completed, parsers)
{
    const char *program = parsers[_i].program;
    const char *names =
        shell_ok("sed -En '/options\\[\\] = \\{/,/\\};/s/^ *\\{ \"([^\"]+)\".*/--\\1/p' '%s'",
                 source_path(parsers[_i].source))
            .out;
    const char *help = help_of(program), *page = page_of(program);
    const char *completion = offered(parsers[_i].function, "--", "x");

    assert_names(names, "--version");
    for (const char *name; (name = next_line(&names));) {
        assert_names(help, name);
        assert_names(page, name);
        assert_names(completion, name);
    }
}

TEST(the_options_of_jobs_are_listed_and_completed_unless_they_are_refused)
{
    const char *page = strstr(page_of("diskspd-fio"), "\nJOB OPTIONS\n");
    const char *completion = offered("_diskspd_fio", "--", "x");

    ck_assert_ptr_nonnull(page);
    for (size_t i = 0; i < JOB_OPTION_COUNT; i++) {
        const char *names[] = { job_options[i].name, job_options[i].alias };

        for (size_t k = 0; k < COUNT_OF(names) && names[k]; k++) {
            const char *option = test_format("--%s", names[k]);

            if (job_options[i].treatment == TREAT_REFUSE) {
                ck_assert_msg(!has_name(completion, option), "%s is offered", option);
                continue;
            }
            assert_names(page, names[k]);
            assert_names(completion, option);
        }
    }
}

TEST(the_options_that_diskspd_fio_passes_on_are_completed)
{
    const char *completion = offered("_diskspd_fio", "--diskspd-", "x");

    for (const struct long_option *option = long_options; option->name; option++) {
        const char *name = test_format("--diskspd%s", option->name + 1);
        bool is_of_a_run = option->action == ACTION_RUN && strcmp(option->name, "--report") != 0;

        ck_assert_msg(has_name(completion, name) == is_of_a_run, "%s is wrong in: %s", name,
                      completion);
    }
}

TEST_EACH(the_help_fits_80_columns, programs)
{
    write_text("help", help_of(programs[_i]));
    ck_assert_str_eq(shell_ok("awk 'length > 80' help").out, "");
}
