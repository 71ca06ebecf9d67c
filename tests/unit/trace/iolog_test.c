#include "support/shell.h"
#include "unit/trace/listing.h"

#define SAMPLE source_path("tests/fixtures/traces/fio.iolog")

TEST(a_log_of_fios_is_read)
{
    struct listing listing = listing_of_file(SAMPLE);

    ck_assert_str_eq(listing.events, "open g.dat\nwrite g.dat 4096\nwrite g.dat @4096 4096\n"
                                     "flush range g.dat\nwrite g.dat @8192 4096\n"
                                     "write g.dat @12288 4096\nflush g.dat\nclose g.dat\n");
    ck_assert_str_eq(listing.times, "0+0 3+0 36+0 44+0 99+0 106+0 112+0 734+0 ");
    ck_assert_int_eq(listing.facts.format, TRACE_FIO_LOG);
    ck_assert(listing.facts.has_times && !listing.facts.has_disks && !listing.facts.has_durations);
}

/* The bounds only tell microseconds from the units next to them. */
TEST(fios_times_are_microseconds)
{
    skip_unless_installed("fio");
    shell_ok("fio --name=a --filename='a 1' --size=12k --bs=4k --thinktime=50ms --write_iolog=log");

    struct listing listing = listing_of_file("log");

    if (!listing.facts.has_times)
        test_skip("this fio writes version 2");
    assert_contains(listing.events, "read a 1 4096\nread a 1 @4096 4096\nread a 1 @8192 4096\n");
    assert_between(listing.facts.span_ns, 90 * NS_PER_MS, 50 * NS_PER_S);
}

TEST(version_2_has_no_times)
{
    struct listing listing = listing_of_text("fio version 2 iolog\n/dev/sdb add\n"
                                             "/dev/sdb trim 512 1024\n/dev/sdb wait 500 0\n"
                                             "/dev/sdb datasync 512 0\n/dev/sdb close");

    ck_assert_str_eq(listing.events, "trim /dev/sdb @512 1024 device\nflush data /dev/sdb device\n"
                                     "close /dev/sdb device\n");
    ck_assert(!listing.facts.has_times);
    ck_assert_uint_eq(listing.facts.caveats, 0);
}

/* Only a cut between two of the ten lines, or before the last newline, cannot be seen. */
TEST(a_cut_line_gives_no_event)
{
    const char *text = read_text(SAMPLE);

    ck_assert_uint_eq(listing_check_cuts(text, strlen("fio version 3 iolog\n"), strlen(text)), 10);
}

static const char *const mistakes[][2] = {
    { "secret read 0 512", "line 2: the line does not start with a time" },
    { "1 a secret 0 512", "line 2: the line has no action" },
    { "1 secret read", "line 2: the line has no action" },
    { "1 secret read 512", "does not end with an offset and a length" },
    { "1 secret read -1 512", "does not end with an offset and a length" },
    { "1 read 0 512", "the file's name is missing" },
    { "1 secret read 9223372036854775807 1", "the offset is too large" },
    { "fio version 3 iolog", "line 2: another log starts here" },
};

TEST_EACH(a_bad_line_is_named_and_not_quoted, mistakes)
{
    const char *error =
        listing_of_text(test_format("fio version 3 iolog\n%s\n", mistakes[_i][0])).error;

    assert_contains(error, mistakes[_i][1]);
    assert_lacks(error, "secret");
}

TEST(another_version_is_named)
{
    assert_contains(listing_of_text("fio version 4 iolog\n").error, "of version 4");
}
