/* Input as people type, paste and save it gives the same result as the clean form. */
#include <unistd.h>

#include "support/devices.h"
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define BRIEF "-d0.3 -W0 -Rxml"

static const struct {
    const char *typed, *clean, *warning;
} command_lines[] = {
    { "–b8K –d30 t.dat", "-b8K -d30 t.dat", "dash" },
    { "—b8K −L t.dat", "-b8K -L t.dat", "dash" },
    { "—set Duration=3 –-repeat 2 t.dat", "-d3 --repeat 2 t.dat", "dash" },
    { "'-o 8' t.dat", "-o8 t.dat", "" },
    { "-W10s -d12h t.dat", "-W10 -d43200 t.dat", "" },
    { "-o8x t.dat", "-o8 t.dat", "\"x\" after it is ignored" },
    { "-b 4K -w 30 -d 30 -r 4K -a 0,1 -Z 1M,x -rdpct 90/10 -e DISK_IO t.dat",
      "-b4K -w30 -d30 -r4K -a0,1 -Z1M,x -rdpct90/10 -eDISK_IO t.dat", "" },
    { "-r t.dat", "-r64K t.dat", "" },
    { "-D 4K.dat", "-D1000 4K.dat", "" },
    { "-d ./30", "-d0 ./30", "" },
    { "t.dat -b4K -L", "-b4K -L t.dat", "" },
    { "-L -- -b4K", "-L --set Path=-b4K", "" },
    { "/b4K /Sh t.dat", "-b4K -Sh t.dat", "" },
    { "-b8kb -c1.5GiB t.dat", "-b8192 -c1536M t.dat", "" },
    { "-Sd -Ss t.dat", "-Sh t.dat", "" },
    { "t.dat '-L\r'", "-L t.dat", "" },
    { "--set=BlockSize=4K t.dat", "-b4K t.dat", "" },
};

TEST_EACH(command_line_as_typed, command_lines)
{
    struct ran ran = shell_ok("diskspd -Rpxml %s", command_lines[_i].typed);

    ck_assert_str_eq(ran.out, shell_ok("diskspd -Rpxml %s", command_lines[_i].clean).out);
    assert_contains(ran.err, command_lines[_i].warning);
    ck_assert_int_eq(*ran.err != '\0', *command_lines[_i].warning != '\0');
}

static const char clean_profile[] =
    "<Profile>\n<TimeSpans><TimeSpan>\n<Duration>0.25</Duration>\n<MeasureLatency>true</"
    "MeasureLatency>\n"
    "<Targets><Target>\n<Path>données.dat</Path>\n<BlockSize>8192</BlockSize>\n"
    "<Verify>false</Verify>\n</Target></Targets>\n</TimeSpan></TimeSpans>\n</Profile>\n";

#define DECLARED(encoding) "{ echo '<?xml version=\"1.0\" encoding=\"" encoding "\"?>'; cat; }"

/* Each is a filter from the clean file to the saved one. */
static const struct {
    const char *filter, *warning;
} savings[] = {
    { "{ printf '\\357\\273\\277'; cat; }", "" },
    { "iconv -f UTF-8 -t UTF-16", "" },
    { "iconv -f UTF-8 -t UTF-16BE", "" },
    { DECLARED("utf-8") " | iconv -f UTF-8 -t UTF-16LE", "" },
    { DECLARED("utf-16"), "" },
    { DECLARED("windows-1252") " | iconv -f UTF-8 -t WINDOWS-1252", "" },
    { "iconv -f UTF-8 -t WINDOWS-1252", "Windows-1252" },
    { "sed 's/$/\\r/'", "" },
    { "{ echo; echo; " DECLARED("utf-8") "; }", "" },
    { "sed 's/8192/81<!-- c -->92/; 1i<!-- a <b> -->'", "" },
    { "sed 's/don.*dat/<![CDATA[&]]>/'", "" },
    { "sed 's|<Profile|& xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" "
      "xsi:noNamespaceSchemaLocation=\"profile.xsd\"|'",
      "" },
    { "sed 's/>\\([^<]\\+\\)</>\\n\\t \\1 \\n</'", "" },
    { "sed 's/^/\u00a0/; 1s/^[^<]*//; $s/^[^<]*//; s/8192/&\u00a0/'", "" },
    { "sed 's/true/True/; s/false/FALSE/'", "" },
    { "sed 's/8192/8KiB/; s/0.25/.250/'", "" },
    { "sed 's|<Targets>|<Warmup></Warmup>&|'", "p.xml:5: Warmup is empty" },
    { "{ echo 'Error opening file'; echo '<Results><System/>'; cat; echo '</Results>'; echo Error; "
      "}",
      "" },
};

TEST_EACH(profile_as_saved, savings)
{
    write_text("clean.xml", clean_profile);

    struct ran ran =
        shell_ok("cat clean.xml | %s > p.xml && diskspd -Rpxml -X p.xml", savings[_i].filter);
    ck_assert_str_eq(ran.out, shell_ok("diskspd -Rpxml -Xclean.xml").out);
    ck_assert_str_eq(ran.out, shell_ok("cat p.xml | diskspd -X - -Rpxml").out);
    assert_contains(ran.err, savings[_i].warning);
    ck_assert_int_eq(*ran.err != '\0', *savings[_i].warning != '\0');
}

TEST(misspelt_element_gets_its_line_and_a_suggestion_and_touches_nothing)
{
    write_text("clean.xml", clean_profile);

    struct ran ran = shell_expect(
        3, "sed s/BlockSize/BlokSize/g clean.xml > p.xml; diskspd -X p.xml --set FileSize=1M");
    assert_contains(ran.err,
                    "p.xml:7: unknown element <BlokSize> in <Target>; did you mean BlockSize?");
    ck_assert_str_eq(ran.out, "");
    ck_assert_int_ne(access("données.dat", F_OK), 0);
}

TEST(result_is_run_again_and_rendered_however_it_was_saved)
{
    shell_ok("diskspd -c1M -b4K -r -o3 " BRIEF " t.dat > r.xml");
    shell_ok(
        "{ echo Warning; cat r.xml; echo; echo Done; } | sed 's/$/\\r/' | iconv -t UTF-16 > w.xml");

    const char *again = shell_ok("diskspd -X w.xml").out;
    ck_assert_str_eq(xpath_text(again, "/Results/Profile"),
                     xpath_text(read_text("r.xml"), "/Results/Profile"));
    ck_assert_double_gt(xpath_metric(again, "ios"), 0);
    ck_assert_str_eq(shell_ok("diskspd --report w.xml -Rtext").out,
                     shell_ok("diskspd --report r.xml -Rtext").out);
}

TEST(odd_name_leaves_the_xml_well_formed)
{
    const char *result =
        shell_ok("diskspd -c1M " BRIEF " 'a&<b.dat' \"$(printf 'c\\377\\001.dat')\"").out;

    ck_assert_str_eq(xpath_text(result, "//Thread[1]/Target/Path"), "a&<b.dat");
    ck_assert_str_eq(xpath_text(result, "//Profile//Target[1]/Path"), "a&<b.dat");
    ck_assert_int_eq(access("a&<b.dat", F_OK) | access("c\377\001.dat", F_OK), 0);
}

TEST(target_on_tmpfs_runs)
{
    mount_small("tmpfs", 16 * MIB, "m");
    ck_assert_double_gt(xpath_metric(shell_ok("diskspd -c1M -w50 " BRIEF " m/t.dat").out, "ios"),
                        0);
}

TEST(target_on_fuse_runs)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    shell_ok("diskspd " BRIEF " %s", disk.path);
    ck_assert_uint_gt(model_request_count(&disk), 0);
}

TEST(missing_cpu_is_refused_with_those_that_exist)
{
    struct ran ran = shell_expect(3, "diskspd -a9999 -c1M " BRIEF " t.dat");

    assert_contains(ran.err, "no CPU 9999");
    assert_contains(ran.err, "has CPUs");
    ck_assert_int_ne(access("t.dat", F_OK), 0);
    shell_ok("diskspd -a9999 -Rp t.dat");
}

TEST(printing_a_profile_touches_no_target)
{
    assert_contains(shell_ok("diskspd -Rp -c1M -w100 t.dat 'X:\\f' '#1'").out, "path: 'X:\\f'");
    ck_assert_str_eq(shell_ok("ls").out, "");
}

TEST(help_succeeds_and_no_arguments_fail)
{
    ck_assert_str_eq(shell_ok("diskspd '-?'").out, shell_ok("diskspd --help").out);
    assert_contains(shell_ok("diskspd --help").out, "--vary");
    assert_contains(shell_expect(3, "diskspd 2>&1").out, "Usage");
}

TEST(examples_of_the_help_are_valid)
{
    struct ran ran = shell_ok("diskspd --help | sed -n 's/^  diskspd .*/& -Rpxml/p' | sh -e");

    assert_contains(ran.out, "<Vary Key=\"Rate\"");
    ck_assert_str_eq(ran.err, "");
}

TEST(shipped_profile_is_found_by_name_unless_a_file_has_it)
{
    assert_contains(shell_ok("diskspd --list-profiles").out, "quick ");
    ck_assert_str_eq(shell_ok("diskspd -Rpxml -X quick").out,
                     shell_ok("diskspd -Rpxml -X \"$SOURCE_ROOT/profiles/quick.xml\"").out);
    write_text("quick", clean_profile);
    assert_contains(shell_ok("diskspd -Rpxml -X quick").out, "données.dat");
}

TEST(a_copy_of_the_program_has_the_shipped_profiles_inside)
{
    shell_ok("mkdir -p a/b/bin && cp \"$BUILD_ROOT/diskspd\" a/b/bin");
    write_text("mine.xml", "<Profile Extends='quick'/>");
    ck_assert_str_eq(shell_ok("a/b/bin/diskspd --list-profiles").out,
                     shell_ok("diskspd --list-profiles").out);
    ck_assert_str_eq(shell_ok("a/b/bin/diskspd -Rpxml -X mine.xml").out,
                     shell_ok("diskspd -Rpxml -X \"$SOURCE_ROOT/profiles/quick.xml\"").out);
}

TEST(installed_profiles_may_be_edited_or_added_and_are_no_targets)
{
    shell_ok("mkdir -p bin share/diskspd/profiles && cp \"$BUILD_ROOT/diskspd\" bin");
    write_text("share/diskspd/profiles/quick.xml", clean_profile);
    write_text("share/diskspd/profiles/mine.xml", "<Profile Extends='etcd'/>");
    assert_contains(shell_ok("bin/diskspd -Rpxml -X quick").out, "données.dat");
    ck_assert_str_eq(shell_ok("bin/diskspd --list-profiles | grep -Eo '^(etcd|mine|quick) '").out,
                     "etcd \nmine \nquick \n");
    assert_contains(shell_expect(1, "bin/diskspd -X mine share/diskspd/profiles/mine.xml 2>&1").out,
                    "it is the profile");
}

TEST(printed_profile_satisfies_plain_xmllint)
{
    skip_unless_installed("xmllint");
    shell_ok("diskspd -Rpxml -r -rdpct90/10 -a0-1 -ub -g5i -Z1M,x -eDISK_IO --vary BlockSize=4K,8K "
             "--require 'p99<2ms' t.dat"
             " | xmllint --noout --schema \"$SOURCE_ROOT/schema/profile.xsd\" -");
}
