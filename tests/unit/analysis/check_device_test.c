#include "unit/host/recorded_run.h"

static const struct {
    const char *schedulers;
    uint32_t priority;
    enum check_status status;
    const char *text;
} schedulers[] = {
    { "none mq-deadline [bfq]", 1, CHECK_OK, "heeds -I1" },
    { "none mq-deadline [bfq]", 2, CHECK_OK, "heeds -I2" },
    { "none [mq-deadline] bfq", 1, CHECK_OK, "heeds -I1" },
    { "none [mq-deadline] bfq", 2, CHECK_SUSPECT, "-I2 had no effect on sda: mq-deadline" },
    { "[none] mq-deadline bfq", 1, CHECK_SUSPECT, "its scheduler is none" },
    { "none [kyber]", 1, CHECK_SUSPECT, "its scheduler is kyber" },
    { "[none]", 3, CHECK_OK, "No I/O priority" },
};

TEST_EACH(priority_needs_a_scheduler_that_heeds_it, schedulers)
{
    recorded_set_up();
    tree_attribute("sda", "queue/scheduler", schedulers[_i].schedulers);
    recorded.specs[0].access.io_priority = schedulers[_i].priority;
    recorded_begin();
    assert_check("priority", schedulers[_i].status, schedulers[_i].text);
}

TEST(priority_misses_cached_writes_unless_they_are_flushed)
{
    recorded_set_up();
    tree_attribute("sda", "queue/scheduler", "[bfq]");
    recorded.specs[0].access.io_priority = 1;
    recorded_begin();
    recorded_count(0, OP_WRITE, GIB);
    assert_check("priority", CHECK_OK, "");
    recorded.specs[0].access.disable_os_cache = false;
    assert_check("priority", CHECK_SUSPECT, "cached writes");
    recorded.specs[0].block.flush_every = 1;
    assert_check("priority", CHECK_OK, "");
}

static void set_up_on(const char *number, const char *type, const char *options)
{
    recorded.queries[0] =
        tree_open_file(tree_mount(number, "/m", type, "/dev/sda1", options), "/m/t");
}

static const char *const without_device[] = { "nfs4", "cifs", "fuse.sshfs", "tmpfs", "zfs" };

TEST_EACH(priority_has_no_effect_without_a_block_device, without_device)
{
    recorded_set_up();
    set_up_on("0:50", without_device[_i], "rw");
    recorded.specs[0].access.io_priority = 1;
    recorded_begin();
    assert_check("priority", CHECK_SUSPECT, test_format("%s passes none", without_device[_i]));
}

/* XFS on LVM on a mirror of sda and sdb. */
static void set_up_on_a_mirror(void)
{
    recorded_set_up();
    tree_device("pci0/ata2", "sdb", "8:16");
    tree_device("virtual", "md0", "9:0");
    tree_attribute("md0", "md/level", "raid1");
    tree_attribute("md0", "md/degraded", "0");
    tree_attribute("md0", "md/sync_action", "idle");
    tree_attribute("md0", "slaves/sda", "");
    tree_attribute("md0", "slaves/sdb", "");
    tree_device("virtual", "dm-0", "253:0");
    tree_attribute("dm-0", "dm/name", "vg-data");
    tree_attribute("dm-0", "slaves/md0", "");
    set_up_on("253:0", "xfs", "rw");
}

TEST_CASES(priority_must_be_heeded_by_every_member, 2)
{
    set_up_on_a_mirror();
    tree_attribute("sda", "queue/scheduler", "[bfq]");
    tree_attribute("sdb", "queue/scheduler", _i ? "[bfq]" : "[none]");
    recorded.specs[0].access.io_priority = 2;
    recorded_begin();
    assert_check("priority", _i ? CHECK_OK : CHECK_SUSPECT, _i ? "heeds" : "no effect on sdb");
}

TEST(whole_array_at_rest_is_ok)
{
    set_up_on_a_mirror();
    recorded_begin();
    assert_check("array", CHECK_OK, "md0 is whole");
}

TEST(resync_that_ends_and_member_that_fails_in_the_window_are_both_named)
{
    set_up_on_a_mirror();
    tree_attribute("md0", "md/sync_action", "resync");
    recorded_begin();
    tree_attribute("md0", "md/sync_action", "idle");
    tree_attribute("md0", "md/degraded", "1");
    assert_check("array", CHECK_SUSPECT, "md0 is degraded, with 1 member missing");
    assert_check("array", CHECK_SUSPECT, "(resync)");
}

TEST(btrfs_is_an_array_too)
{
    recorded_set_up();
    tree_put("sys/fs/btrfs/ab/devices/sda1", "\n");
    tree_put("sys/fs/btrfs/ab/devinfo/1/missing", "0\n");
    tree_put("sys/fs/btrfs/ab/devinfo/2/missing", "1\n");
    tree_put("sys/fs/btrfs/ab/exclusive_operation", "device replace\n");
    set_up_on("0:50", "btrfs", "rw,degraded");
    recorded_begin();
    assert_check("array", CHECK_SUSPECT, "1 member missing");
    assert_check("array", CHECK_SUSPECT, "(device replace)");
}
