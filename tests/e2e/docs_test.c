/* The commands that the README and the docs show in `sh` blocks work, page by page and in order. */
#include <glob.h>

#include "support/shell.h"

enum { PARTS = 3 };

/* Runs are shrunk, mount points become folders here, and a verdict is no failure. `make` is left to
 * CI and the release check, which run it for real. */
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
    "    *--report* | *--list-profiles* | *-Rp*) ;;\n"
    "    *) set -- \"$@\" -W0 -d0.02 --set FileSize=20M ;;\n"
    "    esac\n"
    "    command diskspd \"$@\" && return\n"
    "    case \"$? $*\" in [45]*--require*) ;; *) echo \"failed: $*\" >&2; exit 1 ;; esac\n"
    "}\n";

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
    shell_ok("mkdir %zu && cd %zu && sh ../page.sh >/dev/null # %s", number, number, path);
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
            shell_ok("test -e '%.*s%.*s'", (int)(name - path), path, (int)strcspn(at, "#)"), at);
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

TEST(the_pre_commit_hook_refuses_only_a_bad_profile)
{
    const char *hook = strstr(read_text(source_path("docs/git.md")), "#!/bin/sh");
    const char *commit = "git add storage && git -c user.name=test -c user.email= commit -qm test";

    skip_unless_installed("git");
    ck_assert_ptr_nonnull(hook);
    shell_ok(
        "git init -q . && mkdir -p storage .git/hooks && diskspd -b4K '*1' -Rpxml >storage/a.xml");
    write_text(".git/hooks/pre-commit",
               test_format("%.*s", (int)(strstr(hook, "```") - hook), hook));
    shell_ok("chmod +x .git/hooks/pre-commit && %s", commit);
    assert_contains(
        shell_expect(1, "sed -i s/BlockSize/BlokSize/g storage/a.xml && %s", commit).err,
        "in storage/a.xml");
}
