/* What a result says of the machine (-Rs, device counters, -e), and how long an event lives. */
#include <signal.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "support/devices.h"
#include "support/shell.h"
#include "support/xpath.h"

TEST(system_is_printed_alone_and_nothing_is_created)
{
    const char *xml = shell_ok("diskspd -Rsxml").out;
    struct utsname names;

    uname(&names);
    assert_valid(xml, "schema/results.xsd");
    ck_assert_int_eq(xpath_count(xml, "/Results/*"), 1);
    ck_assert_str_eq(xpath_text(xml, "//Machine/@Kernel"), names.release);
    assert_near(xpath_number(xml, "sum(//ProcessorTopology/Group/@ActiveProcessors)"),
                sysconf(_SC_NPROCESSORS_ONLN), 0);

    const char *text = shell_ok("diskspd -Rs not-yet.dat").out;
    assert_contains(text, names.release);
    assert_contains(text, "not-yet.dat");
    ck_assert_int_ne(access("not-yet.dat", F_OK), 0);
    assert_contains(shell_expect(1, "diskspd -Rs no/folder.dat").err, "no/folder.dat");
}

TEST(target_is_followed_through_overlay_partition_and_loop)
{
    const char *device = loop_device("disk.img", 64 * MIB, 0);

    shell_ok("echo ,32M | sfdisk -q %s", device);

    const char *partition = loop_partition(device, 1);
    mount_device(partition, "ext4", "fs");
    shell_ok("mkdir fs/lower fs/upper fs/work merged");
    if (shell("mount -t overlay overlay merged -o "
              "lowerdir=$PWD/fs/lower,upperdir=$PWD/fs/upper,workdir=$PWD/fs/work")
            .status != 0)
        test_skip("cannot mount an overlay");

    const char *xml = shell_ok("diskspd -Rsxml fs/t.dat merged/t.dat %s", device).out;
    const char *stack = test_format("%s %s", partition + strlen("/dev/"), device + strlen("/dev/"));
    assert_valid(xml, "schema/results.xsd");
    assert_contains(xpath_text(xml, "//Volume[@FileSystem='ext4']/@Devices"), stack);
    assert_contains(xpath_text(xml, "//Volume[@FileSystem='overlay']/@Devices"), stack);
    ck_assert_str_eq(xpath_text(xml, "//Volume[@Kind='device']/Holds/@Path"), device);
    assert_near(xpath_number(xml, "//Device[@Kind='partition']/@SizeBytes"), 32 * MIB, 0);
    assert_contains(xpath_text(xml, "//Device[@Kind='loop']/@Detail"), "disk.img");
}

TEST(btrfs_on_two_devices_shows_both)
{
    const char *first = loop_device("a.img", 256 * MIB, 0);
    const char *second = loop_device("b.img", 256 * MIB, 0);

    mount_device(first, "btrfs", "fs");
    shell_ok("btrfs device add %s fs", second);

    const char *xml = shell_ok("diskspd -Rsxml fs").out;
    ck_assert_int_eq(xpath_count(xml, "//Device[@Name='%s' or @Name='%s']", first + strlen("/dev/"),
                                 second + strlen("/dev/")),
                     2);
}

TEST(device_counts_agree_with_ours_and_leave_out_the_warm_up)
{
    const char *device = loop_device("disk.img", 8 * MIB, 0);
    const char *xml =
        shell_ok("diskspd -Rxml -W0.5 -d1 -C0.5 -Su -r -b8K -w25 -o2 -g400i %s", device).out;
    const char *activity = "//Device[@Kind='loop']/Activity";

    assert_valid(xml, "schema/results.xsd");
    assert_between(xpath_number(xml, "%s/@BytesRead", activity) / xpath_metric(xml, "read.bytes"),
                   0.8, 1.3);
    assert_between(xpath_number(xml, "%s/@Writes", activity) / xpath_metric(xml, "write.ios"), 0.7,
                   1.4);
    assert_between(xpath_number(xml, "//Counters/@ProcessBytesRead") /
                       xpath_metric(xml, "read.bytes"),
                   0.8, 1.3);
    assert_contains(xpath_text(xml, "%s/ReadIopsSeries", activity), " ");
}

TEST(events_of_other_processes_are_counted)
{
    struct job forks = job_start("while :; do sleep 0.01; done");
    struct ran ran = shell_ok("diskspd -Rxml -W0 -d0.5 -c1M -g10i -eTHREAD -eNETWORK "
                              "-eMEMORY_HARD_FAULTS t.dat");

    kill(forks.pid, SIGKILL);
    job_wait(forks);
    assert_valid(ran.out, "schema/results.xsd");
    ck_assert(xpath_number(ran.out, "//TimeSpan/ETW/Thread/Start") >= 2);
    ck_assert(xpath_number(ran.out, "//TimeSpan/ETW/Thread/End") >= 1);
    ck_assert_int_eq(xpath_count(ran.out, "//TimeSpan/ETW/HardPageFault"), 1);
    ck_assert_int_eq(xpath_count(ran.out, "//TimeSpan/ETW/Network/Reconnect"), 0);
    assert_contains(ran.err, "Reconnect");
}

TEST(what_linux_cannot_count_is_left_out_with_a_warning)
{
    const char *command = "diskspd -W0 -d0.05 -c1M -eREGISTRY -eIMAGE_LOAD -ePROCESS t.dat";
    struct ran ran = shell_ok("%s -Rxml", command);

    ck_assert_int_eq(xpath_count(ran.out, "//TimeSpan/ETW/*"), 0);
    assert_contains(ran.err, "-eREGISTRY is left out");
    assert_contains(ran.err, "-eIMAGE_LOAD is left out");
    assert_contains(ran.err, "-ePROCESS is left out");
    assert_lacks(shell_ok("%s", command).out, "NtOpenKey");
}

TEST(stop_event_of_a_killed_run_does_not_stop_the_next)
{
    const char *name = scratch_path("stop");
    struct job holder = job_start("exec diskspd -W0 -d50 -c1M -g10i -ys%s t.dat", name);

    wait_until(shell("diskspd -ye%s", name).status == 0);
    kill(holder.pid, SIGKILL);
    job_wait(holder);

    const char *xml = shell_ok("diskspd -Rxml -W0 -d0.3 -c1M -g10i -yp%s t.dat", name).out;
    ck_assert_str_eq(xpath_text(xml, "//Summary/@End"), "complete");
}
