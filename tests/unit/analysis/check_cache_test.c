#include <inttypes.h>

#include "unit/host/recorded_run.h"

static void set_up_on(int mount_id, const char *path)
{
    recorded.queries[0] = tree_open_file(mount_id, path);
}

static void read_gib_of_which(uint64_t reached_bytes)
{
    recorded_begin();
    recorded_count(0, OP_READ, GIB);
    recorded_disk(reached_bytes, 0);
    recorded_process(reached_bytes, 0);
}

static const struct {
    uint64_t reached_bytes;
    bool uncached;
    enum check_status status;
    const char *text;
} reads[] = {
    { GIB, true, CHECK_OK, "100% of the 1 GiB read reached the device." },
    { 700 * MIB, true, CHECK_SUSPECT, "Only 68%" },
    { 400 * MIB, true, CHECK_INVALID, "although uncached I/O was asked for" },
    { 900 * MIB, false, CHECK_OK, "88%" },
    { 4 * KIB, false, CHECK_SUSPECT, "Almost none of the 1 GiB read reached the device" },
    { 2 * MIB, false, CHECK_SUSPECT,
      "Only 0.2% of the 1 GiB read reached the device: this measured the page cache. Add -Su "
      "(DisableOSCache)." },
};

TEST_EACH(reads_are_held_against_the_device_and_set_the_trust, reads)
{
    recorded_set_up();
    recorded.specs[0].access.disable_os_cache = reads[_i].uncached;
    read_gib_of_which(reads[_i].reached_bytes);
    assert_check("cache", reads[_i].status, reads[_i].text);
    ck_assert_int_eq(checks_trust(&recorded.checks), reads[_i].status);
}

TEST(other_programs_reads_do_not_pass_for_ours)
{
    recorded_set_up();
    read_gib_of_which(0);
    recorded_disk(2 * GIB, 0);
    assert_check("cache", CHECK_INVALID, "None of the 1 GiB read");
}

TEST(cached_target_does_not_taint_an_uncached_one_beside_it)
{
    recorded_set_up();
    recorded_add_target(recorded.root_mount, "/cached.dat");
    recorded.specs[1].access.disable_os_cache = false;
    read_gib_of_which(GIB);
    recorded_count(1, OP_READ, GIB);
    assert_check_for("target1", "cache", CHECK_OK, "100%");
    assert_check_for("target2", "cache", CHECK_SUSPECT, "None of the 1 GiB read");
}

TEST(requests_cut_off_by_the_window_raise_nothing)
{
    recorded_set_up();
    recorded.specs[0].block.block_bytes = 32 * MIB;
    recorded.targets[0].depth = 32;
    read_gib_of_which(0);
    assert_check("cache", CHECK_NOT_CHECKED, "Run for longer");
    ck_assert_int_eq(checks_trust(&recorded.checks), CHECK_NOT_CHECKED);
}

TEST(counters_read_for_part_of_the_window_raise_nothing)
{
    recorded_set_up();
    read_gib_of_which(GIB / 4);
    assert_check("cache", CHECK_INVALID, "Only 25%");
    recorded.outcome.start_wall_ns -= recorded.outcome.window_ns / 4 * 3;
    assert_check("cache", CHECK_NOT_CHECKED, "Run for longer");
    recorded.outcome.start_wall_ns = recorded.outcome.evidence->start_wall_ns;
    recorded.outcome.window_ns *= 4;
    assert_check("cache", CHECK_NOT_CHECKED, "Run for longer");
}

TEST(holes_that_were_asked_for_are_only_suspect)
{
    recorded_set_up();
    recorded.targets[0].unwritten_share = 1;
    read_gib_of_which(0);
    assert_check("cache", CHECK_INVALID, "holes");
    assert_check("unwritten", CHECK_INVALID, "100% of the range");
    recorded.specs[0].place.prepare = PREPARE_SPARSE;
    assert_check("cache", CHECK_SUSPECT, "holes");
    assert_check("unwritten", CHECK_SUSPECT, "as Prepare asked");
}

TEST(reads_of_the_runs_own_trims_are_only_suspect)
{
    recorded_set_up();
    recorded.specs[0].block.trim_percent = 50;
    read_gib_of_which(0);
    assert_check("cache", CHECK_SUSPECT, "trimmed blocks");
    assert_check("unwritten", CHECK_SUSPECT, "own trims");
}

static void write_gib_leaving_dirty(uint64_t dirty_bytes)
{
    recorded_set_up();
    recorded_begin();
    recorded_count(0, OP_WRITE, GIB);
    recorded_disk(0, GIB);
    recorded_process(0, GIB);
    tree_put("proc/meminfo", "Dirty: %" PRIu64 " kB\nWritebackTmp: 5 kB\nWriteback: 0 kB\n",
             dirty_bytes / KIB);
}

TEST(dirty_data_counts_against_cached_writes_only)
{
    write_gib_leaving_dirty(300 * MIB);
    assert_check("cache", CHECK_OK, "100% of the 1 GiB written");
    recorded.specs[0].access.disable_os_cache = false;
    assert_check("cache", CHECK_SUSPECT, "300 MiB was still dirty");
    recorded.specs[0].block.flush_every = 8;
    assert_check("cache", CHECK_OK, "100%");
}

TEST(rewriting_dirty_pages_is_seen_although_the_device_is_busy)
{
    write_gib_leaving_dirty(0);
    recorded_process(0, 16 * MIB);
    recorded.specs[0].access.disable_os_cache = false;
    assert_check("cache", CHECK_SUSPECT, "Only 1.6% of the 1 GiB written");
}

TEST(device_without_statistics_cannot_vouch_for_writes)
{
    recorded_set_up();
    tree_attribute("sda", "queue/iostats", "0");
    recorded_begin();
    recorded_count(0, OP_WRITE, GIB);
    recorded_process(0, GIB);
    assert_check("cache", CHECK_NOT_CHECKED, "iostats");
}

TEST(process_vouches_for_reads_in_a_container)
{
    recorded_set_up();
    set_up_on(tree_mount("0:50", "/", "overlay", "overlay", "rw,upperdir=/var/x"), "/t.dat");
    read_gib_of_which(GIB);
    assert_check("cache", CHECK_OK, "100%");
}

static const struct {
    const char *number, *type, *options;
    enum check_status status;
    const char *text;
} mounts[] = {
    { "0:30", "tmpfs", "rw", CHECK_INVALID, "tmpfs, in memory" },
    { "0:31", "fuse.sshfs", "rw", CHECK_NOT_CHECKED, "fuse.sshfs" },
    { "0:32", "zfs", "rw", CHECK_NOT_CHECKED, "zfs" },
    { "0:33", "nfs", "rw", CHECK_NOT_CHECKED, "nfs" },
    { "8:1", "xfs", "rw,dax=always", CHECK_NOT_CHECKED, "xfs" },
};

TEST_EACH(mounts_without_counters_are_never_ok, mounts)
{
    recorded_set_up();
    set_up_on(tree_mount(mounts[_i].number, "/m", mounts[_i].type, "x", mounts[_i].options),
              "/m/t");
    read_gib_of_which(GIB);
    assert_check("cache", mounts[_i].status, mounts[_i].text);
}

static void put_nfs_counts(uint64_t read_bytes, uint64_t write_bytes)
{
    tree_put("proc/self/mountstats",
             "device /dev/sda1 mounted on / with fstype ext4\n"
             "device nas:/a mounted on /mnt/my\\040nfs with fstype nfs4 statvers=1.1\n"
             "\topts:\trw,vers=4.2\n\tevents:\t1 2 3 4 5 6 7\n"
             "\tbytes:\t1 2 3 4 %" PRIu64 " %" PRIu64 " 7 8\n"
             "device nas:/b mounted on /mnt/my with fstype nfs4 statvers=1.1\n"
             "\tbytes:\t9 9 9 9 9 9 9 9\n",
             read_bytes, write_bytes);
}

static void put_smb_counts(uint64_t read_bytes, uint64_t write_bytes)
{
    tree_put("proc/fs/cifs/Stats",
             "Resources in use\nCIFS Session: 1\n\nMax requests in flight: 2\n"
             "1) \\\\nas\\IPC$\nSMBs: 3\nBytes read: 0  Bytes written: 0\n"
             "2) \\\\NAS\\data\nSMBs: 50\nBytes read: %" PRIu64 "  Bytes written: %" PRIu64 "\n"
             "Open files: 1 total (local), 1 open on server\nReads: 20 total 0 failed\n"
             "3) \\\\nas\\data2\nSMBs: 9\nBytes read: %" PRIu64 "  Bytes written: 0\n",
             read_bytes, write_bytes, 100 * read_bytes);
}

TEST_CASES(share_is_judged_by_its_clients_counters, 4)
{
    void (*put_counts)(uint64_t, uint64_t) = _i % 2 ? put_smb_counts : put_nfs_counts;
    bool honest = _i < 2;

    recorded_set_up();
    set_up_on(_i % 2 ? tree_mount("0:60", "/mnt/my\\040nfs", "cifs", "//nas/data", "rw,vers=3.0")
                     : tree_mount("0:60", "/mnt/my\\040nfs", "nfs4", "nas:/a", "rw,vers=4.2"),
              "/mnt/my nfs/t.dat");
    put_counts(GIB, GIB);
    recorded_begin();
    recorded_count(0, OP_READ, GIB);
    recorded_count(0, OP_WRITE, 2 * GIB);
    put_counts(honest ? 2 * GIB : GIB + GIB / 4, 3 * GIB);
    if (honest)
        assert_check("cache", CHECK_OK, "read reached the server. 100% of the 2 GiB written");
    else
        assert_check("cache", CHECK_INVALID, "Only 25% of the 1 GiB read reached the server");
}

TEST(share_that_reconnected_is_not_judged)
{
    recorded_set_up();
    set_up_on(tree_mount("0:60", "/mnt", "cifs", "//nas/data", "rw"), "/mnt/t.dat");
    put_smb_counts(GIB, 0);
    read_gib_of_which(0);
    put_smb_counts(MIB, 0);
    assert_check("cache", CHECK_NOT_CHECKED, "cifs");
}

TEST(share_whose_client_counts_no_written_bytes_is_not_judged)
{
    const char *form = "1) \\\\nas\\data\nBytes read: 0  Bytes written: 0\nWrites: ";

    recorded_set_up();
    set_up_on(tree_mount("0:60", "/mnt", "cifs", "//nas/data", "rw"), "/mnt/t.dat");
    tree_put("proc/fs/cifs/Stats", "%s0 total 0 failed\n", form);
    recorded_begin();
    recorded_count(0, OP_WRITE, GIB);
    tree_put("proc/fs/cifs/Stats", "%s262144 total 0 failed\n", form);
    assert_check("cache", CHECK_NOT_CHECKED, "cifs");
}

static const char *const smb_caching[] = { "rw,cache=strict", "rw,cache=none", "rw,sync" };

TEST_EACH(machines_dirty_pages_say_nothing_of_a_mount_that_keeps_none, smb_caching)
{
    recorded_set_up();
    set_up_on(tree_mount("0:60", "/mnt", "cifs", "//nas/data", smb_caching[_i]), "/mnt/t.dat");
    recorded.specs[0].access.disable_os_cache = false;
    put_smb_counts(0, MIB);
    recorded_begin();
    recorded_count(0, OP_WRITE, GIB);
    put_smb_counts(0, GIB + MIB);
    tree_put("proc/meminfo", "Dirty: 500000 kB\nWriteback: 0 kB\n");
    assert_check("cache", _i ? CHECK_OK : CHECK_SUSPECT, _i ? "100%" : "still dirty");
}
