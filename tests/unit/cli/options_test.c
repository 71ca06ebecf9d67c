#include <stdio.h>

#include "cli/flags.h"
#include "cli/help.h"
#include "profile/fields.h"
#include "unit/profile/loading.h"

static const struct {
    const char *line;
    enum action action;
} actions[] = {
    { "", ACTION_USAGE },
    { "-?", ACTION_HELP },
    { "/?", ACTION_HELP },
    { "-b4K --help", ACTION_HELP },
    { "--version", ACTION_VERSION },
    { "--list-profiles", ACTION_LIST_PROFILES },
    { "t.dat", ACTION_RUN },
    { "-Rp t.dat", ACTION_PRINT_PROFILE },
    { "-Rs", ACTION_PRINT_SYSTEM },
    { "-Rsxml t.dat", ACTION_PRINT_SYSTEM },
    { "-Rsummary t.dat", ACTION_RUN },
    { "-yego", ACTION_SET_EVENT },
    { "--report r.xml -Rhtml --baseline b.xml --require iops~5% --out r.md", ACTION_REPORT },
};

TEST_EACH(action_is_recognised, actions)
{
    struct loaded loaded = load_line("%s", actions[_i].line);

    ck_assert_str_eq(loaded.errors, "");
    ck_assert_int_eq(loaded.options->action, actions[_i].action);
}

TEST(options_reach_their_members)
{
    const struct options *options =
        load_line("-Rcsv --out=r.xml --out junit:ci.xml --out a:b.MD --resume --quiet --dry-run "
                  "--overwrite a --overwrite b --baseline old.xml -ys1 -yf2 -yr 3 -yp4 t.dat")
            .options;

    ck_assert_str_eq(options->format, "csv");
    ck_assert_uint_eq(options->output_count, 3);
    ck_assert_int_eq(options->outputs[0].format, REPORT_XML);
    ck_assert_int_eq(options->outputs[1].format, REPORT_JUNIT);
    ck_assert_str_eq(options->outputs[1].path, "ci.xml");
    ck_assert_int_eq(options->outputs[2].format, REPORT_MARKDOWN);
    ck_assert_str_eq(options->outputs[2].path, "a:b.MD");
    ck_assert(options->resume && options->quiet && options->dry_run);
    ck_assert_uint_eq(options->overwrite_count, 2);
    ck_assert_str_eq(options->overwrite[1], "b");
    ck_assert_str_eq(options->baseline, "old.xml");
    ck_assert_str_eq(options->events.started, "1");
    ck_assert_str_eq(options->events.finished, "2");
    ck_assert_str_eq(options->events.wait_for, "3");
    ck_assert_str_eq(options->events.stop, "4");
    ck_assert_str_eq(load_line("'-o 8'  t.dat").options->command_line, "diskspd '-o 8' t.dat");
}

TEST(extension_of_an_output_tells_its_format)
{
    const struct output_option *outputs =
        load_line("--out ci.junit.xml --out r.xml --out r.log t.dat").options->outputs;

    ck_assert_int_eq(outputs[0].format, REPORT_JUNIT);
    ck_assert_int_eq(outputs[1].format, REPORT_XML);
    ck_assert_int_eq(outputs[2].format, REPORT_TEXT);
}

static const struct {
    const char *line, *message;
} mistakes[] = {
    { "-b4K", "no target" },
    { "-w50 --overwrite t.dat", "name it again as the target" },
    { "--vry x t.dat", "did you mean --vary?" },
    { "-resume t.dat", "did you mean --resume?" },
    { "t.dat --set", "needs KEY=VALUE" },
    { "--set -L t.dat", "needs KEY=VALUE" },
    { "--set BlockSize t.dat", "KEY=VALUE" },
    { "--vary RequestCount t.dat", "a list or a range" },
    { "--require p99 t.dat", "in quotes" },
    { "--require p99< t.dat", "in quotes" },
    { "--quiet=1 t.dat", "takes no value" },
    { "--out r.pdf t.dat", "FORMAT:FILE" },
    { "--out xml: t.dat", "needs a file" },
    { "--out r.xml --out text:r.xml t.dat", "another --out" },
    { "--resume --out r.html t.dat", "--resume needs" },
    { "--baseline a --baseline b t.dat", "only once" },
    { "--report r.xml --label a", "--label a: this cannot accompany --report" },
    { "--report r.xml -d5", "-d5: this cannot accompany" },
    { "--report r.xml --resume", "--resume: this cannot accompany" },
    { "-Xa -Xb", "only once" },
    { "-b4K -Xp.xml", "use --set BlockSize=" },
    { "-Xp.xml -L", "may accompany -X" },
    { "-Xp.xml -Su", "use --set DisableOSCache=" },
    { "-Xp.xml -ysgo", "may accompany -X" },
    { "-Rhtm t.dat", "did you mean html?" },
    { "-Xmissing.xml", "cannot open missing.xml" },
    { "-Xquik", "--list-profiles names the shipped profiles" },
};

TEST_EACH(mistake_is_explained, mistakes)
{
    assert_contains(refusal(load_line("%s", mistakes[_i].line)), mistakes[_i].message);
}

static bool mentions(const char *text, const char *prefix, const char *name)
{
    const char *word = test_format("%s%s", prefix, name);

    for (const char *at = text; (at = strstr(at, word)); at++) {
        char next = at[strlen(word)];

        if (at > text && strchr(" `", at[-1]) && (next < 'a' || next > 'z'))
            return true;
    }
    return false;
}

static void expect_every_flag(const char *text)
{
    for (const struct flag *flag = flags; flag->name; flag++) {
        bool is_spelling =
            strcmp(flag->name, "rd") == 0 || (flag->name[0] == 'N' && flag->name[1] < 'a');

        ck_assert_msg(is_spelling || mentions(text, "-", flag->name), "-%s is missing", flag->name);
    }
    for (const struct long_option *option = long_options; option->name; option++)
        ck_assert_msg(mentions(text, "", option->name), "%s is missing", option->name);
}

TEST(help_names_every_flag)
{
    FILE *file = fopen("help.txt", "w");

    help_print(file);
    fclose(file);
    expect_every_flag(read_text("help.txt"));
}

TEST(reference_names_every_flag_and_element)
{
    const char *reference = read_text(source_path("docs/profiles.md"));

    expect_every_flag(reference);
    for (enum field_id id = F_PROFILE; id < FIELD_COUNT; id++) {
        ck_assert_msg(strstr(reference, test_format("`%s`", fields[id].name)), "%s is missing",
                      fields[id].name);
        for (const char *const *choice = fields[id].choices; choice && *choice; choice++)
            ck_assert_msg(!**choice || strstr(reference, test_format("`%s`", *choice)),
                          "%s is missing", *choice);
    }
}
