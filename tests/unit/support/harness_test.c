/* The helpers that the other tests trust. */
#include <signal.h>

#include "support/devices.h"
#include "support/shell.h"
#include "support/xpath.h"

TEST(shell_captures_status_and_both_streams)
{
    struct ran ran = shell_expect(7, "echo %s; echo two >&2; exit 7", "one");

    ck_assert_str_eq(ran.out, "one\n");
    ck_assert_str_eq(ran.err, "two\n");
}

TEST(a_background_job_takes_signals)
{
    struct job job = job_start("echo ready; exec sleep 100");

    wait_until(strstr(job_out(job), "ready"));
    ck_assert(job_running(job));
    kill(job.pid, SIGINT);
    ck_assert_int_eq(job_wait(job).status, 130);
}

TEST(xpath_gives_numbers_text_and_counts)
{
    const char *xml = "<a><b n='21990232555520'>x &amp; y</b><b n='2'/></a>";

    ck_assert_double_eq(xpath_number(xml, "sum(//b/@%s)", "n"), 21990232555522.0);
    ck_assert_str_eq(xpath_text(xml, "//b"), "x & y");
    ck_assert_int_eq(xpath_count(xml, "//b"), 2);
}

TEST(a_loop_device_has_the_size_and_sectors_asked_for)
{
    const char *device = loop_device("image", 8 * MIB, 4096);

    ck_assert_str_eq(shell_ok("blockdev --getsize64 --getss %s", device).out, "8388608\n4096\n");
}

TEST(a_partition_can_be_mounted)
{
    const char *device = loop_device("image", 16 * MIB, 0);

    skip_unless_installed("sfdisk");
    shell_ok("echo , | sfdisk -q --no-reread --no-tell-kernel %s", device);
    mount_device(loop_partition(device, 1), "ext4", "mounted");
    assert_contains(shell_ok("findmnt -no SOURCE mounted").out, test_format("%sp1", device));
}

static const char *const file_systems[] = { "ext4", "tmpfs" };

TEST_EACH(a_small_file_system_fills_up, file_systems)
{
    mount_small(file_systems[_i], 4 * MIB, "small");
    assert_contains(shell_expect(1, "LC_ALL=C head -c 5M /dev/zero > small/file").err, "No space");
}
