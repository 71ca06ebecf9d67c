#include "unit/host/recorded_run.h"

static struct file_evidence *file;

/* The target is a file of 1 GiB on blocks of 4 KiB, which lost `lost_bytes` in the window. */
static void trim_file(uint64_t trimmed_bytes, uint64_t lost_bytes, uint64_t discarded_bytes)
{
    struct device_counts counts = { .discards = 1, .discard_bytes = discarded_bytes };

    recorded.specs[0].block.trim_percent = 100;
    recorded_begin();
    recorded_count(0, OP_TRIM, trimmed_bytes);
    tree_device_counts("sda1", counts);
    tree_device_counts("sda", counts);
    recorded_end()->storage.volumes[0].block_bytes = 4 * KIB;
    file = &recorded_end()->files[0];
    file->held_before_bytes = GIB;
    file->held_after_bytes = GIB - lost_bytes;
}

static const struct {
    uint64_t block_bytes, align_bytes, base_offset;
    enum check_status status;
    const char *text;
} shapes[] = {
    { 4096, 4096, 0, CHECK_OK, "the device discarded 1 GiB" },
    { 2048, 2048, 0, CHECK_INVALID,
      "100% of the trims covered no whole file system block of 4 KiB" },
    { 4096, 4096, 512, CHECK_INVALID, "100% of the trims" },
    { 4096, 4096, 8192, CHECK_OK, "" },
    { 4096, 1024, 0, CHECK_SUSPECT, "75% of the trims" }, /* one start in four is a boundary */
    { 6144, 1024, 0, CHECK_SUSPECT, "25% of the trims" }, /* only 1K past one is too far */
    { 6144, 2048, 0, CHECK_OK, "" },
    { 6144, 2048, 1024, CHECK_SUSPECT, "50% of the trims" },
    { 8192, 512, 512, CHECK_OK, "" },
};

TEST_EACH(trim_must_cover_a_whole_block, shapes)
{
    recorded_set_up();
    recorded.specs[0].block.block_bytes = shapes[_i].block_bytes;
    recorded.specs[0].block.align_bytes = shapes[_i].align_bytes;
    recorded.specs[0].block.base_offset = shapes[_i].base_offset;
    trim_file(GIB, GIB, GIB);
    assert_check("trim", shapes[_i].status, shapes[_i].text);
}

TEST(small_sizes_of_a_mix_count_by_their_weight)
{
    struct weighted_size sizes[] = { { .bytes = 512, .weight = 3 },
                                     { .bytes = 64 * KIB, .weight = 7 } };

    recorded_set_up();
    recorded.specs[0].block.sizes = sizes;
    recorded.specs[0].block.size_count = 2;
    trim_file(GIB, GIB, GIB);
    assert_check("trim", CHECK_SUSPECT, "30% of the trims");
}

TEST(trims_of_holes_are_named_unless_writes_to_that_file_filled_them)
{
    recorded_set_up();
    recorded_add_target(recorded.root_mount, "/other.dat");
    trim_file(4 * GIB, GIB, GIB);
    assert_check("trim", CHECK_SUSPECT, "At most 25% of the 4 GiB trimmed held data");
    recorded_count(1, OP_WRITE, 3 * GIB);
    assert_check("trim", CHECK_OK, "");
    file->inode = 12;
    assert_check("trim", CHECK_SUSPECT, "At most 25%");
}

TEST_CASES(file_system_that_sent_no_discard_is_named, 2)
{
    recorded_set_up();
    recorded.queries[0] = tree_open_file(
        tree_mount("8:1", "/m", "ext4", "/dev/sda1", _i ? "rw,discard" : "rw"), "/m/t");
    trim_file(GIB, GIB, 0);
    assert_check("trim", CHECK_NOT_CHECKED, _i ? "next commit" : "Mount with the option discard");
}

TEST(device_under_a_file_may_have_larger_units)
{
    recorded_set_up();
    tree_attribute("sda", "queue/discard_granularity", "65536");
    trim_file(GIB, GIB, GIB);
    assert_check("trim", CHECK_SUSPECT, "sda1 frees only whole units of 64 KiB");
}

TEST(device_is_judged_by_its_granularity_and_alignment)
{
    recorded_set_up();
    tree_attribute("sda", "queue/discard_granularity", "65536");
    tree_attribute("sda1", "discard_alignment", "33280");
    recorded.specs[0].block.block_bytes = recorded.specs[0].block.align_bytes = 64 * KIB;
    trim_file(GIB, 0, GIB);
    recorded_end()->storage.volumes[0].kind = VOLUME_DEVICE;
    file->held_before_bytes = file->held_after_bytes = NOT_COUNTED;
    assert_check("trim", CHECK_SUSPECT,
                 "100% of the trims covered no whole discard unit of 64 KiB");
    recorded.specs[0].block.base_offset = 33280;
    assert_check("trim", CHECK_NOT_CHECKED, "The device discarded 1 GiB");
    recorded_count(0, OP_TRIM, 10 * GIB);
    assert_check("trim", CHECK_SUSPECT, "At most 10%");
}

TEST(discards_on_another_partition_are_not_ours)
{
    recorded_set_up();
    trim_file(GIB, GIB, GIB);
    recorded_end()->devices[0].total.discard_bytes = 0;
    assert_check("trim", CHECK_NOT_CHECKED, "discarded nothing");
}
