/* Which block devices may be changed. The kernel would block some of these writes itself, so each
 * test looks for the product's own refusal. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/swap.h>
#include <unistd.h>

#include "e2e/safety.h"
#include "support/devices.h"
#include "support/xpath.h"

static const char *write_with_consent(const char *path)
{
    return test_format(BRIEFLY " -Su -w100 --overwrite %s %s", path, path);
}

TEST_EACH(blank_device_is_written_and_stays_free, backend_flags)
{
    const char *device = loop_device("image", 8 * MIB, 0);
    const char *before = checksum(device);
    const char *xml =
        shell_ok("diskspd " BRIEFLY " %s -c1M -r -w100 -Zr -Rxml %s", backend_flags[_i], device)
            .out;

    ck_assert_str_ne(checksum(device), before);
    ck_assert_double_eq(xpath_number(xml, "//Thread/Target/FileSize"), 8 * MIB);
    shell_ok("diskspd " BRIEFLY " -w100 %s %s", device, device);
}

/* Each command gets the device as $0. The last three write a format's magic number by hand. */
static const struct {
    const char *command, *named;
} signatures[] = {
    { "mkfs.ext4 -q -L payroll $0", "a file system (ext4) labelled \"payroll\"" },
    { "mkswap $0", "(swap)" },
    { "echo label: gpt | sfdisk -q $0", "a partition table (gpt)" },
    { "echo , | sfdisk -q $0", "a partition table (dos)" },
    { "printf \"LUKS\\272\\276\\0\\1\" > $0", "(crypto_LUKS)" },
    { "printf \"LABELONE\\1\\0\\0\\0\\0\\0\\0\\0crc!\\40\\0\\0\\0LVM2 001%032d\" 1 | "
      "dd of=$0 bs=512 seek=1",
      "(LVM2_member)" },
    { "printf \"\\374N+\\251\" | dd of=$0 bs=64K seek=127", "(linux_raid_member)" },
};

TEST_EACH(device_with_a_signature_needs_consent_and_the_refusal_names_it, signatures)
{
    const char *device = loop_device("image", 8 * MIB, 0);

    shell_ok("sh -c '%s' %s", signatures[_i].command, device);
    expect_refusal(test_format(BRIEFLY " -w100 %s", device), signatures[_i].named, device);
    expect_refusal(test_format(BRIEFLY " --set TrimRatio=50 %s", device), "--overwrite", device);

    const char *before = checksum(device);
    shell_ok("diskspd " BRIEFLY " -Su -c1M %s", device);
    ck_assert_str_eq(checksum(device), before);
    shell_ok("diskspd %s", write_with_consent(device));
    ck_assert_str_ne(checksum(device), before);
}

TEST(device_with_raw_data_needs_its_own_consent)
{
    const char *device = loop_device("image", 8 * MIB, 0);

    write_precious("data");
    shell_ok("dd if=data of=%s bs=1M seek=4", device);
    setenv("DISKSPD_OVERWRITE", "files", 1);
    expect_refusal(test_format(BRIEFLY " -w100 %s", device), "data that diskspd did not write",
                   device);
}

TEST(what_the_batch_wrote_does_not_stop_its_later_runs)
{
    const char *device = loop_device("image", 8 * MIB, 0);

    write_precious("source");
    shell_ok("diskspd " BRIEFLY " -w100 -Z64K,source --repeat 2 %s", device);
    expect_refusal(test_format(BRIEFLY " -w100 %s", device), "did not write", device);
}

static const char *const aliases[] = { "ln -s $0 alias", "cp -a $0 alias" };

TEST_EACH(mounted_device_is_never_changed_under_any_name, aliases)
{
    const char *device = mount_small("ext4", 16 * MIB, "fs");

    /* A node needs a mount that allows devices. */
    mount_small("tmpfs", MIB, "nodes");
    shell_ok("mount -o remount,ro fs && cd nodes && sh -c '%s' %s", aliases[_i], device);
    expect_refusal(write_with_consent(device), "is mounted on", device);
    assert_contains(expect_refusal(write_with_consent("nodes/alias"), "refusing to", device).err,
                    scratch_path("fs"));
    shell_ok("diskspd " BRIEFLY " -Su nodes/alias");
}

TEST(disk_with_a_mounted_partition_is_never_changed_but_its_other_partition_is)
{
    const char *disk = loop_device("image", 32 * MIB, 0);

    shell_ok("printf ',16M\\n,\\n' | sfdisk -q %s", disk);
    const char *first = loop_partition(disk, 1), *second = loop_partition(disk, 2);

    mount_device(first, "ext4", "fs");
    shell_ok("mount -o remount,ro fs");
    expect_refusal(write_with_consent(disk),
                   test_format("has the partition %s, which is mounted on", first), disk);
    shell_ok("diskspd " BRIEFLY " -Su -w100 %s", second);
}

TEST(device_with_a_mounted_loop_device_over_or_beside_it_is_never_changed)
{
    const char *lower = loop_device("image", 16 * MIB, 0), *twin = loop_device("image", 0, 0);
    const char *upper = loop_device(lower, 0, 0);

    mount_device(upper, "ext4", "fs");
    shell_ok("mount -o remount,ro fs && sync image %s", lower);
    expect_refusal(write_with_consent(lower), test_format("backs %s, which is mounted", upper),
                   "image");
    expect_refusal(write_with_consent(twin), test_format("shares its file with %s", lower),
                   "image");
}

static const char *const odd_names[] = { "two\nlines", "ends in a blank " };

TEST_EACH(image_in_use_is_known_whatever_its_name, odd_names)
{
    const char *device = loop_device("image", 8 * MIB, 0);

    ck_assert_int_eq(rename("image", odd_names[_i]), 0);
    ck_assert_int_eq(link(odd_names[_i], "alias"), 0);
    ck_assert_int_ge(open(device, O_RDONLY | O_EXCL | O_CLOEXEC), 0);
    expect_refusal(write_with_consent("alias"), test_format("backs %s", device), "alias");
}

TEST(active_swap_device_is_never_changed)
{
    const char *device = loop_device("image", MIB, 0);

    shell_ok("mkswap %s", device);
    if (swapon(device, 0) != 0)
        test_skip("cannot turn on swap");

    struct ran ran = shell("diskspd %s", write_with_consent(device));
    ck_assert_int_eq(swapoff(device), 0);
    assert_contains(expect_status(ran, 1).err, "is active swap space");
}

TEST(device_that_a_program_holds_is_never_changed)
{
    const char *device = loop_device("image", 8 * MIB, 0);

    ck_assert_int_ge(open(device, O_RDONLY | O_EXCL | O_CLOEXEC), 0);
    expect_refusal(write_with_consent(device), test_format("open in process %d", getpid()), device);
}

TEST(device_mounted_where_we_cannot_see_is_never_changed)
{
    const char *device = loop_device("image", 16 * MIB, 0);

    if (shell("unshare -m true").status != 0)
        test_skip("no mount namespaces");
    shell_ok("mkfs.ext4 -q %s && mkdir fs", device);
    job_start("exec unshare -m sh -c 'mount -o ro %s fs && touch mounted && exec sleep 60'",
              device);
    wait_until(access("mounted", F_OK) == 0);
    expect_refusal(write_with_consent(device), "is held exclusively", device);
}

TEST(device_cannot_be_claimed_while_it_is_written)
{
    const char *device = loop_device("image", 8 * MIB, 0);
    const char *blank = checksum(device);
    struct job job = job_start("exec diskspd -W0 -d50 -w100 -g100i %s", device);

    wait_until(strcmp(checksum(device), blank) != 0);
    ck_assert_int_lt(open(device, O_RDONLY | O_EXCL), 0);
    kill(job.pid, SIGINT);
    expect_status(job_wait(job), 128 + SIGINT);
}

TEST(read_only_device_is_named_as_such)
{
    const char *device = loop_device("image", 8 * MIB, 0);
    struct ran ran = shell("blockdev --setro %s && diskspd " BRIEFLY " -w1 %s", device, device);

    shell_ok("blockdev --setrw %s", device); /* the flag outlives the attachment */
    assert_contains(expect_status(ran, 1).err, "the device is read-only");
}

static const struct {
    const char *flags, *reason;
} misfits[] = {
    { "-Su -b512", "aligned to 4096 bytes, but BlockSize (-b) is 512" },
    { "-Su -b4K -r6K", "Random (-r) is 6144" },
    { "-Su -b4K -s512", "StrideSize (-s) is 512" },
    { "-Su -b4K -B1K", "BaseFileOffset (-B) is 1024" },
    { "-Su -b4K -t2 -T1K", "ThreadStride (-T) is 1024" },
    { "-Su -b4K -r -rdabs50/5000", "range (-rdabs) is 5000" },
    { "-Sm", "needs a file" },
    { "-Sr", "not on a network or FUSE mount" },
};

TEST_EACH(access_that_the_device_cannot_give_is_refused_before_any_io, misfits)
{
    const char *device = loop_device("image", 8 * MIB, 4096);

    expect_refusal(test_format("-W0 -d0.05 -w100 %s %s", misfits[_i].flags, device),
                   misfits[_i].reason, device);
}
