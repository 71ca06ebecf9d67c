/* What diskspd-portable holds, what it says that it holds, and what it takes from the machine. */
#include "support/shell.h"

#define PORTABLE "\"$BUILD_ROOT/diskspd-portable\""
#define LIST "\"$SOURCE_ROOT/packaging/portable/libraries.txt\""

TEST(it_is_static_and_hardened)
{
    const char *elf = shell_ok("readelf -W -d -l " PORTABLE).out;

    assert_lacks(elf, "INTERP");
    assert_lacks(elf, "NEEDED");
    assert_contains(elf, "NOW PIE");
    assert_contains(elf, "GNU_RELRO");
}

TEST(it_loads_nothing_where_there_is_much_to_load)
{
    skip_unless_installed("strace");
    shell_ok("iconv -t UTF-16 \"$SOURCE_ROOT/profiles/quick.xml\" >p.xml");
    shell_ok("LC_ALL=C.UTF-8 strace -f -o calls -e trace=%%file " PORTABLE
             " -X p.xml -W0 -d0.05 -v --set FileSize=1M t.dat --out r.html");
    assert_contains(read_text("calls"), "\"/proc/self/mountinfo\"");
    ck_assert_str_eq(shell("grep -E '\\.so[.\"]|gconv|nsswitch|/locale' calls | grep openat").out,
                     "");
}

/* A system call for each reading of the clock would add to every latency. */
TEST(it_reads_the_clock_as_cheaply_as_the_ordinary_program)
{
    static const char calls[] = "strace -f -o calls -e trace=clock_gettime %s -c1M -b4K -L -W0 "
                                "-d0.1 t.dat >/dev/null && grep -m1 -c 'MONOTONIC,' calls";

    skip_unless_installed("strace");
    ck_assert_str_eq(shell(calls, PORTABLE).out, shell(calls, "diskspd").out);
}

TEST(it_sees_the_same_processors)
{
    static const char topology[] =
        "%s -Rsxml | sed -n '/<ProcessorTopology/,/<.ProcessorTopology/p'";
    const char *own = shell_ok(topology, PORTABLE).out;

    assert_contains(own, "<Core");
    ck_assert_str_eq(own, shell_ok(topology, "diskspd").out);
}

TEST(a_folder_of_stale_profiles_beside_it_is_ignored)
{
    shell_ok("mkdir -p bin profiles share/diskspd/profiles && cp " PORTABLE " bin && "
             "for name in share/diskspd/profiles/quick profiles/quick share/diskspd/profiles/old; "
             "do cp \"$SOURCE_ROOT/profiles/etcd.xml\" $name.xml; done");
    ck_assert_str_eq(shell_ok("bin/diskspd-portable -Rpxml -X quick").out,
                     shell_ok("diskspd -Rpxml -X quick").out);
    ck_assert_str_eq(shell_ok("bin/diskspd-portable --list-profiles").out,
                     shell_ok("diskspd --list-profiles").out);
}

/* The path in the map is as make was given it. */
static struct ran check_map(int status, const char *list, const char *map)
{
    return shell_expect(status,
                        "sh \"$SOURCE_ROOT/packaging/portable/check-map.sh\" %s %s "
                        "\"$(sed -n 's,^LOAD \\(.*\\)/src/cli/main.o,\\1,p' %s)\"",
                        list, map, map);
}

TEST(the_list_of_libraries_is_what_was_linked)
{
    shell_ok("cp \"$BUILD_ROOT/portable/link.map\" map");
    check_map(0, LIST, "map");
    /* build-libraries.sh says why. */
    assert_contains(read_text("map"), "libblkid.a(la-ext.o)");
    assert_lacks(read_text("map"), "libblkid.a(la-iso9660.o)");

    shell_ok("grep -v ^zlib " LIST " >short && cp " LIST " long && "
             "echo 'readline|libreadline.a|libreadline-dev|GPL' >>long");
    assert_contains(check_map(1, "short", "map").err, "libz.a was linked");
    assert_contains(check_map(1, "long", "map").err, "readline, which was not linked");

    shell_ok("echo '/usr/lib/libblkid.a(libcommon_la-signames.o)' >>map");
    assert_contains(check_map(1, LIST, "map").err, "signames.o was linked");
}

TEST(the_file_and_the_manual_give_each_licence_and_none_is_the_plain_gpl)
{
    const char *notices = shell_ok(PORTABLE " --licences").out;
    const char *manual = read_text(source_path("docs/install.md"));
    char *rows = test_format("%s", shell_ok("grep -v '^#' " LIST " | cut -d '|' -f 1,4").out);
    size_t count = 0;

    for (char *licence; *(licence = strsep(&rows, "\n")); count++) {
        const char *library = strsep(&licence, "|");

        assert_contains(notices, test_format("\n%-9s %s\n", library, licence));
        assert_contains(manual, test_format("\n| %s | %s |", library, licence));
        if (strcmp(licence, "GPL-3.0-or-later WITH GCC-exception-3.1") != 0)
            for (const char *at = licence; (at = strstr(at, "GPL")); at++)
                ck_assert_msg(at > licence && at[-1] == 'L', "%s is %s", library, licence);
    }
    ck_assert_uint_gt(count, 10);
    assert_contains(notices, read_text(source_path("LICENSE")));
    assert_contains(notices, read_text("/usr/share/doc/libxml2-dev/copyright"));
    assert_contains(notices, read_text("/usr/share/common-licenses/LGPL-2.1"));
    assert_contains(notices, "GCC RUNTIME LIBRARY EXCEPTION");
}
