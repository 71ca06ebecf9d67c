#include "unit/host/recorded_run.h"

static void begin_on(const char *number, const char *type, const char *options)
{
    tree_put("sys/fs/btrfs/ab/devices/sda1", "\n");
    recorded.queries[0] =
        tree_open_file(tree_mount(number, "/m", type, "/dev/sda1", options), "/m/t");
    recorded_begin();
}

TEST_CASES(direct_writes_to_btrfs_are_compressed_only_if_the_device_got_less, 2)
{
    recorded_set_up();
    begin_on("0:50", "btrfs", "rw,compress=zstd:3");
    recorded_count(0, OP_WRITE, GIB);
    recorded_disk(0, _i ? GIB : 32 * MIB);
    assert_check("compressible", _i ? CHECK_NOT_CHECKED : CHECK_SUSPECT, "");
    recorded.specs[0].access.disable_os_cache = false;
    assert_check("compressible", CHECK_SUSPECT, "storage that compresses");
    recorded_end()->files[0].layout.no_copy_on_write = true;
    assert_check("compressible", CHECK_NOT_CHECKED, "");
}

TEST(file_may_be_compressed_by_its_own_attribute)
{
    recorded_set_up();
    recorded.specs[0].access.disable_os_cache = false;
    begin_on("0:50", "btrfs", "rw");
    recorded_count(0, OP_WRITE, GIB);
    assert_check("compressible", CHECK_NOT_CHECKED, "");
    recorded_end()->files[0].layout.always_compresses = true;
    assert_check("compressible", CHECK_SUSPECT, "storage that compresses");
}

TEST(number_of_distinct_blocks_is_said_and_leaves_the_trust_alone)
{
    struct target_spec *spec = &recorded.specs[0];

    recorded_set_up();
    recorded_begin();
    recorded_count(0, OP_WRITE, GIB);
    recorded_disk(0, GIB);
    assert_check("compressible", CHECK_NOT_CHECKED, "the same block, the bytes 0 to 255 repeated.");
    ck_assert_int_eq(checks_trust(&recorded.checks), CHECK_OK);
    spec->data.pattern = PATTERN_ZERO;
    assert_check("compressible", CHECK_NOT_CHECKED, "the same block, all zeros.");
    spec->data.pattern = PATTERN_RANDOM;
    spec->data.source_bytes = 4 * KIB;
    assert_check("compressible", CHECK_NOT_CHECKED, "holds only one");
    spec->data.source_bytes = MIB;
    assert_check("compressible", CHECK_NOT_CHECKED, "256 blocks");
}

TEST(compressed_extents_are_named_although_the_device_was_read)
{
    recorded_set_up();
    begin_on("0:50", "btrfs", "rw");
    recorded_count(0, OP_READ, GIB);
    recorded_disk(GIB, 0);
    recorded_process(GIB, 0);
    assert_check("cache", CHECK_OK, "100%");
    recorded_end()->files[0].layout.compressed_share = 0.1;
    assert_check("cache", CHECK_SUSPECT, "10% of the range is in compressed extents");
    recorded_end()->files[0].layout.compressed_share = 1;
    assert_check("cache", CHECK_INVALID, "btrfs reads through the page cache");
    recorded.specs[0].access.disable_os_cache = false;
    assert_check("cache", CHECK_OK, "100%");
}

static const struct {
    const char *number, *type, *options, *write_cache;
    enum check_status status;
    const char *text;
} mounts[] = {
    { "8:1", "ext4", "rw", "write back", CHECK_OK, "" },
    { "8:1", "ext4", "rw,barrier=1", "write back", CHECK_OK, "" },
    { "8:1", "ext4", "rw,nobarrier", "write back", CHECK_SUSPECT, "without barriers" },
    { "8:1", "ext3", "rw,barrier=0", "write back", CHECK_SUSPECT, "without barriers" },
    { "8:1", "ext4", "rw,nobarrier", "write through", CHECK_OK, "" },
    { "0:50", "tmpfs", "rw", "", CHECK_SUSPECT, "in memory" },
    { "0:50", "overlay", "rw,upperdir=/u,volatile", "", CHECK_SUSPECT, "volatile" },
    { "0:50", "overlay", "rw,upperdir=/u,fsync=volatile", "", CHECK_SUSPECT, "volatile" },
    { "0:50", "cifs", "rw,nostrictsync", "", CHECK_SUSPECT, "nostrictsync" },
    { "0:50", "fuse.model", "rw", "", CHECK_OK, "" },
};

TEST_EACH(flush_that_makes_nothing_durable_is_named, mounts)
{
    recorded_set_up();
    tree_attribute("sda", "queue/write_cache", mounts[_i].write_cache);
    begin_on(mounts[_i].number, mounts[_i].type, mounts[_i].options);
    recorded_count(0, OP_WRITE, GIB);
    assert_check("durability", CHECK_OK, "No write");
    recorded.specs[0].block.flush_every = 1;
    recorded_count(0, OP_FLUSH, GIB);
    assert_check("durability", mounts[_i].status, mounts[_i].text);
}

TEST(write_through_to_a_ram_disk_is_not_durable)
{
    recorded_set_up();
    tree_device("virtual", "zram0", "252:0");
    begin_on("252:0", "ext4", "rw");
    recorded.specs[0].access.write_through = true;
    recorded_count(0, OP_WRITE, GIB);
    assert_check("durability", CHECK_SUSPECT, "zram0");
}

/* A degraded parity array of sda1 and sdb1 reads both for many of the reads that it serves. */
TEST(array_is_not_its_own_neighbour_but_its_other_users_are)
{
    struct device_counts member = { .read_bytes = 2 * GIB };

    recorded_set_up();
    tree_device("pci0/ata2", "sdb", "8:16");
    tree_partition("sdb", "sdb1", "8:17");
    tree_device("virtual", "md0", "9:0");
    tree_attribute("md0", "md/level", "raid5");
    tree_attribute("md0", "slaves/sda1", "");
    tree_attribute("md0", "slaves/sdb1", "");
    begin_on("9:0", "ext4", "rw");
    recorded_count(0, OP_READ, GIB);
    tree_device_counts("md0", (struct device_counts){ .read_bytes = GIB });
    recorded_disk(member.read_bytes, 0);
    tree_device_counts("sdb1", member);
    tree_device_counts("sdb", member);
    assert_check("neighbour", CHECK_OK, "md0 moved 0 bytes");

    struct device_evidence *devices = recorded_end()->devices;
    ck_assert_str_eq(recorded_end()->storage.devices[2].name, "sda");
    devices[2].total.write_bytes = GIB; /* on another partition */
    assert_check("neighbour", CHECK_SUSPECT, "50% of the 2 GiB");
    devices[0].total.read_bytes += 2 * GIB; /* another program on the array */
    assert_check("neighbour", CHECK_SUSPECT, "75% of the 4 GiB");
}
