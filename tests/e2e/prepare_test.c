/* Creating, reusing and removing files, and what happens when that goes wrong. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "e2e/safety.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

/* The leak checker cannot work under a tracer. */
#define TRACED "env ASAN_OPTIONS=detect_leaks=0 strace -f -o /dev/null -e trace=pwrite64 "

static const char *const types[] = { "ext4", "xfs", "tmpfs" };

static size_t zero_blocks(const char *path)
{
    static const char zeros[4096];
    size_t bytes = 0, count = 0;
    const char *data = read_bytes(path, &bytes);

    for (size_t at = 0; at + sizeof zeros <= bytes; at += sizeof zeros)
        count += memcmp(data + at, zeros, sizeof zeros) == 0;
    return count;
}

TEST(new_file_is_marked_filled_and_kept)
{
    skip_unless_installed("getfattr");
    mount_small("ext4", 32 * MIB, "fs");
    shell_ok("diskspd " BRIEFLY " -c5000001 \"$PWD/fs/a/b/t\"");
    shell_ok("getfattr -n user.diskspd fs/a/b/t && test $(stat -c %%s fs/a/b/t) = 5000001");
    shell_ok("test $(gzip -1 < fs/a/b/t | wc -c) -ge 5000001");
    shell_ok("diskspd " BRIEFLY " -c1M -Z fs/z && head -c 1M /dev/zero | cmp - fs/z");
    shell_ok("test $(stat -c %%b fs/z) -ge 2048");
}

TEST(fill_is_large_direct_writes)
{
    struct model_disk disk = model_start("m", (struct model){ .stores_data = true });

    shell_ok("truncate -s 0 m/disk && diskspd " BRIEFLY " -c8M m/disk");
    struct model_log writes = model_only(model_log(&disk), MODEL_WRITE);

    ck_assert_uint_eq(writes.count, 8); /* FUSE cuts them to 1 MiB */
    for (size_t i = 0; i < writes.count; i++) {
        ck_assert_uint_eq(writes.requests[i].offset, i * MIB);
        ck_assert(writes.requests[i].open_flags & O_DIRECT);
    }
    ck_assert_uint_eq(model_only(model_log(&disk), MODEL_FLUSH).count, 1);
}

TEST(fill_shows_progress_on_a_terminal)
{
    skip_unless_installed("script");
    model_start("m", (struct model){ .service_us = 50000, .channels = 1 });
    shell_ok("truncate -s 0 m/disk");
    const char *shown =
        shell_ok("script -qec 'diskspd " BRIEFLY " -c12M m/disk > r' /dev/null").out;

    assert_contains(shown, "preparing");
    assert_contains(shown, "% of 12 MiB");
}

TEST(free_file_is_extended_but_never_recreated_or_shrunk)
{
    shell_ok("diskspd " BRIEFLY " -c2M t && ln t same && cp t first");
    shell_ok("diskspd " BRIEFLY " -c4M t && cmp -n 2097152 same first && cp same second");
    shell_ok("diskspd " BRIEFLY " -c1M -r -w100 t && cmp -i 1048576 same second");
    shell_ok("test $(stat -c %%s t) = 4194304 && ! cmp -s same second");
    ck_assert_uint_eq(zero_blocks("t"), 0);
}

static const char *const unwritten_files[] = { "truncate -s 4M fs/t", "fallocate -l 4M fs/t",
                                               "touch fs/t" };

TEST_EACH(gaps_of_a_free_file_are_filled_only_with_a_size, unwritten_files)
{
    mount_small("ext4", 32 * MIB, "fs");
    const char *before = shell_ok("%s && cksum fs/t", unwritten_files[_i]).out;

    shell("diskspd " BRIEFLY " fs/t");
    ck_assert_str_eq(shell_ok("cksum fs/t").out, before);
    shell_ok("diskspd " BRIEFLY " -c4M fs/t");
    ck_assert_uint_eq(zero_blocks("fs/t"), 0);
}

TEST(target_without_a_size_must_exist_and_hold_something)
{
    assert_contains(shell_expect(1, "diskspd " BRIEFLY " t").err, "t does not exist");
    assert_contains(shell_expect(1, "touch t && diskspd " BRIEFLY " t").err, "t is empty");
}

TEST_EACH(space_is_checked_first_for_all_files_together, types)
{
    mount_small(types[_i], 320 * MIB, "fs");
    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -c170M fs/a fs/b").err,
                    "fs/b: 340 MiB is needed");
    shell_ok("test ! -e fs/a && diskspd " BRIEFLY " -c1G --set Prepare=sparse fs/a");
}

TEST(misaligned_direct_io_is_refused_before_the_file_is_made)
{
    mount_device(loop_device("image", 32 * MIB, 4096), "ext4", "fs");
    assert_contains(shell_expect(1, "diskspd -Su -b512 -c1M fs/t").err, "aligned to 4096 bytes");
    shell_ok("test ! -e fs/t");
}

TEST_CASES(direct_io_never_falls_back_to_the_cache, 2)
{
    const char *device = mount_small("ext4", 32 * MIB, "fs");

    /* With a data journal ext4 accepts O_DIRECT, and then caches all the same. */
    shell_ok(_i ? "umount fs && mount -t ramfs %s fs" : "umount fs && mount -o data=journal %s fs",
             device);
    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -Su -c1M fs/t").err, "no direct I/O");
    shell_ok("diskspd " BRIEFLY " -c1M fs/t");
}

TEST(local_cache_can_be_disabled_only_on_a_remote_mount)
{
    struct model_disk disk = model_start("m", (struct model){ .cached = true });

    mount_small("tmpfs", 4 * MIB, "fs");
    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -Sr -c1M fs/t").err, "(-Sr)");
    shell_ok("test ! -e fs/t && diskspd " BRIEFLY " -Sr m/disk");
    ck_assert(model_log(&disk).requests[0].open_flags & O_DIRECT);
}

TEST(new_file_is_removed_when_it_outgrows_the_size_limit)
{
    assert_contains(shell_expect(1, "ulimit -f 2048; diskspd " BRIEFLY " -c8M t").err,
                    "File too large");
    shell_ok("test ! -e t");
}

TEST(new_file_is_removed_when_the_disk_fills_and_nothing_is_measured)
{
    skip_unless_installed("strace");
    struct ran ran = shell_expect(
        1, TRACED "-e inject=pwrite64:error=ENOSPC:when=2 diskspd " BRIEFLY " -c40M -Rxml t");

    assert_contains(ran.err, "No space left");
    ck_assert_int_eq(xpath_count(ran.out, "//ReadCount[. > 0]"), 0);
    shell_ok("test ! -e t");
}

TEST(new_file_is_removed_when_its_fill_is_interrupted)
{
    skip_unless_installed("strace");
    struct job job = job_start("exec " TRACED "-D -e inject=pwrite64:delay_enter=200000 "
                               "diskspd " BRIEFLY " -c256M t");

    wait_until(access("t", F_OK) == 0);
    kill(job.pid, SIGINT);
    expect_status(job_wait(job), 128 + SIGINT);
    shell_ok("test ! -e t");
}

TEST_EACH(fill_that_was_killed_is_finished_by_the_same_command, types)
{
    const char *command = "diskspd " BRIEFLY " -c40M -r -Rxml fs/t";

    skip_unless_installed("strace");
    mount_small(types[_i], 320 * MIB, "fs");
    shell_expect(128 + SIGKILL, TRACED "-e inject=pwrite64:signal=KILL:when=2 %s", command);
    shell_ok("cp fs/t killed && truncate -s 40M killed");
    assert_between(zero_blocks("killed"), 1, 40 * 256 - 1);

    const char *xml = shell_ok("%s", command).out;
    ck_assert_uint_eq(zero_blocks("fs/t"), 0);
    ck_assert_str_eq(xpath_text(xml, "//Check[@Id='unwritten']/@Status"), "ok");
    shell_ok("test $(stat -c %%s fs/t) = 41943040");
}

TEST(killed_fill_is_finished_where_there_are_neither_marks_nor_extents)
{
    struct model_disk disk =
        model_start("m", (struct model){ .stores_data = true, .service_us = 10000, .channels = 1 });

    shell_ok("truncate -s 0 m/disk");
    struct job job = job_start("exec diskspd " BRIEFLY " -c32M m/disk");

    wait_until(model_request_count(&disk) > 5);
    kill(job.pid, SIGKILL);
    job_wait(job);
    shell_ok("diskspd " BRIEFLY " -c32M m/disk && dd if=m/disk of=copy bs=1M");
    ck_assert_uint_eq(zero_blocks("copy"), 0);
}

TEST(failed_extension_leaves_the_file_as_it_was)
{
    model_start("m", (struct model){ .size_bytes = MIB,
                                     .stores_data = true,
                                     .faults = { { .kind = MODEL_ERROR,
                                                   .ops = MODEL_WRITE,
                                                   .nth = 5,
                                                   .count = MODEL_FOREVER } } });
    expect_refusal(BRIEFLY " -c16M m/disk", "write at offset 5242880 failed", "m/disk");
}

TEST(fill_on_a_hung_disk_gives_up)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .size_bytes = MIB,
                             .faults = { { .kind = MODEL_HANG, .ops = MODEL_WRITE, .nth = 2 } } });
    struct job job = job_start("exec diskspd " BRIEFLY " -c8M --set IoTimeout=0.2 -Rxml m/disk");

    wait_until(strstr(job_out(job), "</Results>"));
    model_stop(&disk);
    assert_contains(expect_status(job_wait(job), 1).err, "no write has finished");
}

TEST(two_processes_can_prepare_one_file)
{
    shell_ok("diskspd " BRIEFLY " -c24M t & diskspd " BRIEFLY " -c24M t && wait $!");
    ck_assert_uint_eq(zero_blocks("t"), 0);
}

TEST(precreated_file_serves_a_span_without_a_size)
{
    write_profile("p.xml", test_format("%s%s", span_xml(BRIEF_SPAN, "t", ""),
                                       span_xml(BRIEF_SPAN, "t", "<FileSize>3M</FileSize>")));
    shell_expect(1, "diskspd -X p.xml --set PrecreateFiles=CreateOnlyFilesWithConstantSizes");

    const char *xml = shell_ok("diskspd -X p.xml --set PrecreateFiles=UseMaxSize -Rxml").out;
    ck_assert_double_eq(xpath_number(xml, "/Results/TimeSpan[1]/Thread/Target/FileSize"), 3 * MIB);
}

TEST(remove_after_deletes_a_file_of_this_batch_even_when_it_fails)
{
    shell_ok("diskspd " BRIEFLY " -c1M old");
    shell_ok("diskspd " BRIEFLY " -c1M --set RemoveAfter=true old new");
    shell_expect(1, "diskspd " BRIEFLY " -c1M -B2M --set RemoveAfter=true old new");
    ck_assert_str_eq(shell_ok("ls").out, "old\n");
}

TEST(a_mistyped_mount_point_is_pointed_out)
{
    const char *run = "diskspd -c1M -W0 -d0.03 \"$PWD\"/mnt/dta";

    assert_contains(shell_ok("%s/a.dat --dry-run", run).err, "/mnt/dta does not exist");
    assert_contains(shell_ok("%s/a.dat", run).err, "/mnt/dta does not exist");
    assert_lacks(shell_ok("%s/b.dat", run).err, "does not exist");
}

TEST(no_copy_on_write_says_where_it_has_no_effect)
{
    mount_small("tmpfs", 4 * MIB, "fs");
    assert_contains(shell_ok("diskspd " BRIEFLY " -c1M --set NoCopyOnWrite=true fs/t").err,
                    "NoCopyOnWrite has no effect on fs/t");
}

TEST(mapping_and_direct_writes_on_one_file_are_pointed_out)
{
    write_profile(
        "p.xml", "<TimeSpan><Targets><Target><Path>t</Path><MemoryMappedIo>true</MemoryMappedIo>"
                 "<WriteRatio>100</WriteRatio></Target><Target><Path>link</Path><DisableOSCache>"
                 "true</DisableOSCache><WriteRatio>100</WriteRatio></Target></Targets></TimeSpan>");
    shell_ok("truncate -s 1M t && ln t link");
    assert_contains(shell("diskspd --dry-run -X p.xml").err, "t is both mapped");
}

TEST(shared_blocks_are_read_in_sectors)
{
    mount_small("xfs", 320 * MIB, "fs");
    shell_ok("diskspd " BRIEFLY " -c1M fs/t && cp --reflink=always fs/t fs/u");
    shell_ok("diskspd -W0 -d0.05 -Su -b512 fs/u");
}

TEST(path_with_a_backslash_is_used_only_if_it_exists)
{
    assert_contains(shell_expect(3, "diskspd -c1M '#1\\t.dat'").err, "Windows path");
    ck_assert_str_eq(shell_ok("ls").out, "");
    shell_ok("touch 'a\\b' && diskspd " BRIEFLY " -c1M 'a\\b'");
}
