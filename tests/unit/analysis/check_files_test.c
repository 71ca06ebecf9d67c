/* The checks, on a target with scenarios. */
#include <inttypes.h>

#include "analysis/scenarios.h"
#include "unit/analysis/file_outcome.h"
#include "unit/host/recorded_run.h"

static struct set_spec sets[2];
static struct storage_query parts[2];
static struct step_spec steps[] = { { .kind = DO_WRITE }, { .kind = DO_FLUSH } };
static struct scenario_spec scenarios[] = { { .name = "often", .weight = 199 },
                                            { .name = "rare", .weight = 1 } };
static struct outcome_target *const seen = recorded.targets;

/* With cached I/O. Its first set has these uses, and is on the first mount. */
static void set_up_files(unsigned uses)
{
    recorded_set_up();
    sets[0] = (struct set_spec){ .name = "first", .uses = uses };
    parts[0] = recorded.queries[0];
    recorded.queries[0].parts = parts;
    recorded.queries[0].part_count = 1;
    recorded.specs[0].files = (struct files_spec){ sets, 1, scenarios, .scenario_count = 2 };
    recorded.specs[0].access.disable_os_cache = false;
    recorded.specs[0].block.random_percent = 0;
    seen->depth_asked = 0;
    seen->file_count = 100000;
    ADD_WORK(seen, "often", .count = 99500, .latency_us = 100);
}

static void move_to(int mount)
{
    parts[0] = tree_open_file(mount, "/mnt/d");
    recorded.queries[0].fd = parts[0].fd;
}

static void add_second_set(int mount, unsigned uses)
{
    sets[1] = (struct set_spec){ .name = "second", .uses = uses };
    parts[1] = tree_open_file(mount, "/mnt/d");
    recorded.queries[0].part_count = recorded.specs[0].files.set_count = 2;
}

static int second_disk(void)
{
    tree_device("pci0/ata2", "sdb", "8:16");
    return tree_mount("8:16", "/mnt", "xfs", "/dev/sdb", "rw");
}

static void count(const char *op, uint64_t calls, uint64_t bytes_each)
{
    ADD_WORK(seen, op, .count = calls, .latency_us = 100, .bytes = bytes_each);
}

TEST(fileset_is_raised_above_one_percent)
{
    set_up_files(SET_PICKED);
    recorded_begin();
    ADD_WORK(seen, "rare", .count = 500);
    assert_check("fileset", CHECK_OK, "Every scenario");
    seen->starved_set = "first";
    seen->starved = 1010;
    assert_check("fileset", CHECK_OK, "1,010 of 101,010");
    seen->starved = 1011;
    assert_check("fileset", CHECK_INVALID, "in the set first");
}

TEST(passes_allow_no_starving_at_all)
{
    set_up_files(SET_PICKED);
    recorded.specs[0].block.passes = 1;
    recorded_begin();
    seen->starved = 1;
    assert_check("fileset", CHECK_INVALID, "not done in full");
}

TEST_CASES(large_files_do_not_hide_a_scenario_that_memory_answers, 2)
{
    static struct size_range size = { 4096, 4096, 1 };

    set_up_files(SET_READ);
    sets[0].count = _i ? 100000 : 5;
    sets[0].sizes = &size;
    sets[0].size_count = 1;
    scenarios[1].steps = &(struct step_spec){ .kind = DO_READ, .repeat = 1 };
    scenarios[1].step_count = 1;
    recorded_begin();
    ADD_WORK(seen, "rare", .count = 500, .bytes = 4096);
    count("read", 1024, MIB);
    recorded_disk(GIB, 0);
    recorded_process(GIB, 0);
    if (_i)
        assert_check("cache", CHECK_OK, "reached the device");
    else
        assert_check("cache", CHECK_SUSPECT, "The scenario rare read the same data");
}

TEST(a_rare_scenario_that_always_starves_is_found)
{
    set_up_files(SET_PICKED);
    recorded_begin();
    seen->starved = 500;
    assert_check("fileset", CHECK_INVALID, "The scenario rare");
}

TEST_CASES(lookups_are_held_against_what_the_process_read, 3)
{
    set_up_files(SET_PICKED);
    recorded_begin();
    count("stat", 100000, 0);
    /* Another program reads the disk. Inodes of 256 bytes are 25 MB. */
    recorded_disk(GIB, 0);
    recorded_process(_i == 0 ? 25600000 : 128000, 0);
    seen->caches_dropped = _i == 2;
    if (_i == 0)
        assert_check("cache", CHECK_OK, "Enough reached the device");
    else
        assert_check("cache", CHECK_SUSPECT, _i == 1 ? "Add --drop-caches" : "filled again");
}

TEST(cached_opens_do_not_spoil_honest_reads)
{
    set_up_files(SET_READ);
    recorded.specs[0].access.disable_os_cache = true;
    recorded_begin();
    count("open", 1024, 0);
    count("read", 1024, MIB);
    recorded_disk(GIB, 0);
    recorded_process(GIB, 0);
    assert_check("cache", CHECK_OK, "reached the device. Most of the 1,024 lookups");
    count("stat", 100000, 0);
    assert_check("cache", CHECK_SUSPECT, "from memory");
}

TEST_CASES(changes_are_held_against_what_the_device_wrote, 2)
{
    set_up_files(SET_ADDED_TO);
    recorded_begin();
    count("create", 50000, 0);
    count("delete", 50000, 0);
    recorded_disk(0, _i ? 100 * MIB : 64 * KIB);
    assert_check("cache", _i ? CHECK_OK : CHECK_SUSPECT, "100,000 changes");
}

static void put_nfs_calls(uint64_t calls)
{
    tree_put("proc/self/mountstats",
             "device nas:/a mounted on /mnt with fstype nfs4 statvers=1.1\n"
             "\tbytes:\t0 0 0 0 0 0 0 0\n\tRPC iostats version: 1.1  p/v: 100003/4 (nfs)\n"
             "\tper-op statistics\n\t        READ: %" PRIu64 " 1 0 1\n\t     GETATTR: %" PRIu64
             " 1 0 1\n\t OPEN_NOATTR: %" PRIu64 " 1 0 1\n",
             1000 * calls, calls / 2, calls / 2);
}

static void put_smb_calls(uint64_t calls)
{
    tree_put("proc/fs/cifs/Stats",
             "1) \\\\nas\\data\nSMBs: %" PRIu64 "\nBytes read: 0  Bytes written: 0\nReads: %" PRIu64
             " total 0 failed\n",
             1001 * calls, 1000 * calls);
}

TEST_CASES(a_share_is_judged_by_its_calls, 4)
{
    void (*put_calls)(uint64_t) = _i % 2 ? put_smb_calls : put_nfs_calls;

    set_up_files(SET_PICKED);
    move_to(_i % 2 ? tree_mount("0:60", "/mnt", "cifs", "//nas/data", "rw")
                   : tree_mount("0:60", "/mnt", "nfs4", "nas:/a", "rw"));
    put_calls(5000);
    recorded_begin();
    count("stat", 10000, 0);
    put_calls(_i < 2 ? 15000 : 6000);
    if (_i < 2)
        assert_check("cache", CHECK_OK, "Enough reached the server");
    else
        assert_check("cache", CHECK_SUSPECT, "At most 10% of the 10,000 lookups");
}

TEST_CASES(metadata_without_a_device_is_never_trusted, 2)
{
    set_up_files(SET_PICKED);
    move_to(tree_mount("0:60", "/mnt", _i ? "tmpfs" : "fuse.x", "none", "rw"));
    recorded_begin();
    count("stat", 10000, 0);
    assert_check("cache", _i ? CHECK_SUSPECT : CHECK_NOT_CHECKED,
                 _i ? "in memory" : "Nothing here");
}

/* Reads come from sda, and writes go to sdb. */
TEST_CASES(each_volume_answers_for_its_own_sets, 2)
{
    set_up_files(SET_READ);
    add_second_set(second_disk(), SET_WRITTEN);
    recorded_begin();
    count("read", 1024, MIB);
    count("write", 1024, MIB);
    recorded_disk(GIB, _i ? GIB : 0);
    recorded_process(GIB, GIB);
    tree_device_counts("sdb", (struct device_counts){ .writes = 1, .write_bytes = _i ? 0 : GIB });
    assert_check("cache", _i ? CHECK_SUSPECT : CHECK_OK,
                 _i ? "None of the 1 GiB written" : "100% of the 1 GiB written");
    assert_check("neighbour", _i ? CHECK_SUSPECT : CHECK_OK, "sda");
}

TEST_CASES(writes_to_two_volumes_are_held_against_both, 2)
{
    uint64_t each_bytes = _i ? GIB / 8 : GIB / 2;

    set_up_files(SET_WRITTEN);
    add_second_set(second_disk(), SET_WRITTEN);
    recorded_begin();
    count("write", 1024, MIB);
    recorded_disk(0, each_bytes);
    recorded_process(0, GIB);
    tree_device_counts("sdb", (struct device_counts){ .writes = 1, .write_bytes = each_bytes });
    assert_check("cache", _i ? CHECK_SUSPECT : CHECK_OK, _i ? "Only 25%" : "100%");
}

TEST(a_second_set_in_memory_is_found)
{
    set_up_files(SET_READ);
    add_second_set(tree_mount("0:60", "/mnt", "tmpfs", "none", "rw"), SET_WRITTEN);
    recorded_begin();
    count("read", 1024, MIB);
    count("write", 1024, MIB);
    count("flush", 1024, 0);
    recorded_disk(GIB, 0);
    recorded_process(GIB, 0);
    assert_check("cache", CHECK_SUSPECT, "A file set is on tmpfs");
    assert_check("durability", CHECK_SUSPECT, "in memory");
}

TEST_CASES(a_copy_that_moved_no_data_is_noticed, 2)
{
    uint64_t moved_bytes = _i ? 0 : GIB;

    set_up_files(SET_READ | SET_WRITTEN);
    recorded_begin();
    count("copy", 1024, MIB);
    recorded_disk(moved_bytes, moved_bytes);
    recorded_process(moved_bytes, moved_bytes);
    assert_check("cache", _i ? CHECK_SUSPECT : CHECK_OK, _i ? "reflink" : "100% of the 1 GiB");
    assert_check("neighbour", CHECK_OK, "");
}

TEST_CASES(the_machines_dirty_pages_prove_nothing_against_flushed_scenarios, 2)
{
    set_up_files(SET_WRITTEN);
    scenarios[0].ops = 1U << OP_WRITE;
    scenarios[0].steps = steps;
    scenarios[0].step_count = _i ? 2 : 1;
    recorded_begin();
    count("write", 1024, MIB);
    recorded_disk(0, GIB);
    recorded_process(0, GIB);
    tree_put("proc/meminfo", "Dirty: 500000 kB\nWriteback: 0 kB\n");
    assert_check("cache", _i ? CHECK_OK : CHECK_SUSPECT, _i ? "100%" : "add a Flush");
}

TEST_CASES(a_journal_is_no_neighbour_but_a_reader_is, 3)
{
    set_up_files(SET_ADDED_TO);
    recorded_begin();
    count("create", _i == 2 ? 10 : 50000, 0);
    recorded_disk(_i == 1 ? GIB : 0, 500 * MIB);
    assert_check("neighbour", _i ? CHECK_SUSPECT : CHECK_NOT_CHECKED, _i ? "competed" : "journal");
}

TEST(checks_of_offsets_and_queues_leave_a_file_target_alone)
{
    set_up_files(SET_READ);
    recorded_add_thread(1, 0.1);
    recorded_begin();
    count("read", 1024, MIB);
    assert_check("overlap", CHECK_OK, "No target");
    assert_check("depth", CHECK_OK, "No target");
    assert_check("unwritten", CHECK_OK, "written in full");
    sets[0].from_path = "theirs";
    assert_check("unwritten", CHECK_NOT_CHECKED, "set first");
}

TEST(a_rate_is_one_of_scenarios)
{
    set_up_files(SET_PICKED);
    recorded_begin();
    seen->iops_asked = 20000;
    assert_check("rate", CHECK_SUSPECT, "9,950 of the 20,000 scenarios/s");
    seen->starved = 100500;
    assert_check("rate", CHECK_OK, "");
}

TEST(a_scenario_that_stalled_is_found)
{
    set_up_files(SET_PICKED);
    recorded_begin();
    assert_check("idle", CHECK_OK, "");
    ADD_WORK(seen, "rare", .count = 1, .latency_us = 8000000, .late = true);
    assert_check("idle", CHECK_SUSPECT, "No rare completed");
}

/* Each target has its own copy of the settings, as in a profile. */
TEST_CASES(targets_with_equal_scenarios_are_compared, 2)
{
    static struct scenario_spec own[3];

    set_up_files(SET_PICKED);
    for (size_t i = 0; i < 3; i++) {
        if (i > 0) {
            recorded_add_target(recorded.root_mount, "/d");
            memcpy(&recorded.specs[i], recorded.specs, sizeof *recorded.specs);
            recorded.specs[i].name = recorded.targets[i].name;
            recorded.targets[i].path = "/d";
            ADD_WORK(&recorded.targets[i], "often", .count = i == 2 ? 40000 : 99000,
                     .latency_us = 100);
        }
        own[i] = (struct scenario_spec){ test_format("often"), 1, steps, .step_count = 2 };
        recorded.specs[i].files = (struct files_spec){ sets, 1, &own[i], .scenario_count = 1 };
    }
    own[2].step_count = _i ? 1 : 2;
    recorded_begin();
    assert_check("idle", CHECK_OK, "");
    ck_assert((checks_raised(&recorded.checks, "straggler") == NULL) == _i);
    if (_i == 0)
        assert_check_for("target3", "straggler", CHECK_SUSPECT, "4,000 scenarios/s");
}
