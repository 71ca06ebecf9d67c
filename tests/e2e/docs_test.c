/* The commands that the README and the docs show in `sh` blocks work, page by page and in order. */
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/shell.h"

enum { PARTS = 3 };

/* Runs are shrunk, but less so where a Load needs something to complete. Mount points become
 * folders here, and a verdict is no failure. `make` is left to CI and the release check, which run
 * it for real. */
static const char prelude[] =
    "set -e\n"
    "mkdir -p mnt/a mnt/b\n"
    "ln -s \"$SOURCE_ROOT/xslt\" \"$SOURCE_ROOT/profiles\" \"$SOURCE_ROOT/schema\" .\n"
    "cp schema/profile.xsd .\n"
    "make() { :; }\n"
    "sudo() { :; }\n"
    "diskspd() {\n"
    "    for word; do shift; set -- \"$@\" \"$(printf %s \"$word\" | sed 's,/mnt/,mnt/,g')\"; "
    "done\n"
    "    case \"$*\" in\n"
    "    *--report* | *--list-profiles* | *-Rp* | --check* | --diff*) ;;\n"
    "    *efficiency* | *Load=*) set -- \"$@\" -W0 -d0.1 --set FileSize=20M ;;\n"
    "    *) set -- \"$@\" -W0 -d0.02 --set FileSize=20M ;;\n"
    "    esac\n"
    "    command diskspd \"$@\" && return\n"
    "    case \"$? $*\" in [45]*--require* | [45]*database.xml* | [45]*guests.xml*) ;;\n"
    "    *) echo \"failed: $*\" >&2; exit 1 ;; esac\n"
    "}\n";

/* Saves each block of XML that names itself in a comment on its first line. */
static void save_profiles(const char *page, const char *folder)
{
    static const char opening[] = "```xml\n<!-- ";

    for (const char *at = read_text(page); (at = strstr(at, opening));) {
        const char *name = at + strlen(opening);

        at += strlen("```xml\n");
        write_text(test_format("%s/%.*s", folder, (int)strcspn(name, " "), name),
                   test_format("%.*s", (int)(strstr(at, "```") - at), at));
    }
}

/* Returns the number of blocks. */
static int run_page(const char *path, size_t number)
{
    const char *script = prelude;
    int blocks = 0;

    for (const char *at = read_text(path); (at = strstr(at, "```sh\n")); blocks++) {
        at += strlen("```sh\n");
        script = test_format("%s%.*s", script, (int)(strstr(at, "```") - at), at);
    }
    write_text("page.sh", script);
    shell_ok("mkdir %zu", number);
    save_profiles(path, test_format("%zu", number));
    shell_ok("cd %zu && sh ../page.sh >/dev/null # %s", number, path);
    return blocks;
}

static glob_t all_pages(void)
{
    static glob_t found;

    ck_assert_int_eq(glob(source_path("README.md"), 0, NULL, &found), 0);
    ck_assert_int_eq(glob(source_path("docs/*.md"), GLOB_APPEND, NULL, &found), 0);
    return found;
}

TEST_CASES(the_commands_shown_work, PARTS)
{
    glob_t pages = all_pages();
    int blocks = 0;

    for (size_t i = 0, with_commands = 0; i < pages.gl_pathc; i++)
        if (strstr(read_text(pages.gl_pathv[i]), "```sh\n") &&
            with_commands++ % PARTS == (size_t)_i)
            blocks += run_page(pages.gl_pathv[i], i);
    ck_assert_int_gt(blocks, 0);
}

TEST(the_readme_lists_every_page_and_no_link_is_dead)
{
    glob_t pages = all_pages();
    const char *readme = read_text(pages.gl_pathv[0]);

    for (size_t i = 0; i < pages.gl_pathc; i++) {
        const char *path = pages.gl_pathv[i];
        const char *name = strrchr(path, '/') + 1;

        if (i > 0)
            assert_contains(readme, test_format("(docs/%s)", name));
        for (const char *at = read_text(path); (at = strstr(at, "]("));) {
            at += strlen("](");
            if (!text_starts_with(at, "https://"))
                shell_ok("test -e '%.*s%.*s'", (int)(name - path), path, (int)strcspn(at, "#)"),
                         at);
        }
    }
}

TEST(the_manual_page_has_every_option_of_the_help)
{
    struct ran ran =
        shell_ok("diskspd --help | grep -Eo '^  -[-A-Za-z?]+' | while read -r flag; do "
                 "sed 's/\\\\-/-/g' \"$BUILD_ROOT/diskspd.1\" | grep -cF -e \"\\\\fB\\\\&$flag\"; "
                 "done; true");

    assert_lacks(test_format("\n%s", ran.out), "\n0\n");
    ck_assert_uint_gt(strlen(ran.out), 100);
}

/* The block of the guide to git that starts so. */
static const char *guide_block(const char *start)
{
    const char *block = strstr(read_text(source_path("docs/git.md")), start);

    ck_assert_ptr_nonnull(block);
    return test_format("%.*s", (int)(strstr(block, "```") - block), block);
}

#define COMMIT "git add -A && git -c user.name=test -c user.email= commit -qm test"
#define SPOIL "sed -i 's/>8G</>64</' storage/database.xml"

static void start_repository(void)
{
    skip_unless_installed("git");
    shell_ok("git init -q . && mkdir -p storage .git/hooks");
    save_profiles(source_path("docs/git.md"), "storage");
}

TEST(three_time_spans_of_three_targets_and_five_variants_fit_in_60_lines)
{
    save_profiles(source_path("docs/git.md"), ".");
    assert_between(atoi(shell_ok("wc -l <database.xml").out), 20, 59);
    ck_assert_str_eq(shell_ok("grep -c '<Variant ' database.xml").out, "5\n");
    ck_assert_str_eq(shell_ok("diskspd -X database.xml -Rpxml | grep -c '<Target '").out, "9\n");
    ck_assert_str_eq(shell_ok("diskspd --check *.xml").out, "");
}

TEST(the_guide_shows_what_check_and_diff_print)
{
    start_repository();
    ck_assert_str_eq(
        shell_expect(4, "cd storage && diskspd --diff database.xml with-backup.xml").out,
        guide_block("night.backup:"));
    assert_contains(shell_expect(3, SPOIL " && cd storage && diskspd --check database.xml").out,
                    guide_block("database.xml:9:"));
}

TEST(the_plain_hook_judges_what_is_staged)
{
    start_repository();
    write_text(".git/hooks/pre-commit", guide_block("#!/bin/sh"));
    shell_ok("chmod +x .git/hooks/pre-commit && " COMMIT);
    assert_contains(shell_expect(1, SPOIL " && " COMMIT).err,
                    "storage/database.xml:9: FileSize 64");
    shell_ok("git show HEAD:storage/database.xml >storage/database.xml");
    shell_expect(1, "git -c user.name=test -c user.email= commit -qm test");
}

TEST(the_hook_works_in_the_pre_commit_framework)
{
    skip_unless_installed("pre-commit");
    skip_unless_installed("git");
    shell_ok(
        "git init -q tool && cd tool && cp \"$SOURCE_ROOT/.pre-commit-hooks.yaml\" . && " COMMIT);
    shell_ok("mkdir team");
    ck_assert_int_eq(chdir("team"), 0);
    start_repository();
    write_text(".pre-commit-config.yaml", guide_block("repos:"));
    shell_ok("sed -i \"s,DISKSPD_REPOSITORY,$(cd ../tool && pwd),; "
             "s,DISKSPD_COMMIT,'$(git -C ../tool rev-parse HEAD)',\" .pre-commit-config.yaml");
    setenv("PRE_COMMIT_HOME", scratch_path("cache"), true);
    shell_ok("pre-commit install && echo '<project/>' >pom.xml && " COMMIT);
    assert_contains(shell_expect(1, SPOIL " && " COMMIT).err,
                    "storage/database.xml:9: FileSize 64");
}

TEST(git_shows_a_change_through_diff)
{
    start_repository();
    shell_ok(COMMIT " && sed -i 's/>4k</>6k</' storage/database.xml");
    ck_assert_str_eq(shell_ok("%s", guide_block("git config difftool")).out,
                     "storage/database.xml:\npeak.data.Rate: 4000, now 6000\n");
    ck_assert_str_eq(shell_expect(4, "export TMPDIR=$PWD; %s", guide_block("before=$(mktemp")).out,
                     "peak.data.Rate: 4000, now 6000\n");
}
