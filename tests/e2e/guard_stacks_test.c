/* Bytes that are in use under another name: in another mount namespace, or above, beside or beneath
 * a device. */
#include <fcntl.h>
#include <unistd.h>

#include "e2e/safety.h"
#include "support/devices.h"

static void expect_in_use(const char *path, const char *reason)
{
    const char *arguments = test_format(BRIEFLY " -w100 --overwrite %s %s", path, path);

    assert_contains(expect_refusal(arguments, reason, path).err, "even with --overwrite");
}

static void mount_read_only(const char *device)
{
    shell_ok("mkfs.ext4 -q %s && mkdir fs && mount -o ro %s fs", device, device);
}

TEST(image_is_known_after_the_name_that_was_mounted_is_gone)
{
    const char *device = loop_device("image", 17 * MIB + 512, 0);

    mount_read_only(device);
    shell_ok("ln image second && rm image && chmod 666 second");
    expect_in_use("second", test_format("backs %s, which is mounted", device));
    assert_contains(
        shell_expect(1, "%s " BRIEFLY " -w100 --overwrite second second", diskspd_as_nobody()).err,
        "even with --overwrite");
}

TEST(image_mounted_in_another_namespace_under_another_name_is_never_changed)
{
    skip_unless_root();
    if (shell("unshare -m true").status != 0)
        test_skip("no mount namespaces");
    shell_ok("mkdir here there fs && truncate -s 16M here/image && mkfs.ext4 -q here/image");
    job_start("exec unshare -m sh -c 'mount --bind here there && mount -o ro,loop there/image fs "
              "&& touch mounted && exec sleep 60'");
    wait_until(access("mounted", F_OK) == 0);
    expect_in_use("here/image", "is held exclusively");
}

/* The name that is mounted, and the one that is written. */
static const char *const overlay_names[][2] = {
    { "merged/image", "upper/image" },
    { "upper/image", "merged/image" },
};

TEST_EACH(image_is_known_on_both_sides_of_an_overlay, overlay_names)
{
    mount_small("ext4", 64 * MIB, "v");
    ck_assert_int_eq(chdir("v"), 0);
    shell_ok("mkdir lower upper work merged && truncate -s 16M lower/image");
    if (shell("mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work merged")
            .status != 0)
        test_skip("no overlayfs");
    /* Once it is copied up, the overlay goes on showing the lower file's inode number. */
    shell_ok("truncate -s 17M merged/image && truncate -s 17M merged/other && mkfs.ext4 -q "
             "merged/other");
    mount_read_only(loop_device(overlay_names[_i][0], 0, 0));
    expect_in_use(overlay_names[_i][1], "which is mounted");
    expect_in_use(loop_device(overlay_names[_i][1], 0, 0), "which is mounted");
    shell_expect(1, "diskspd " BRIEFLY " -c1M t --out text:%s", overlay_names[_i][1]);
    shell_ok("diskspd " BRIEFLY " -w100 --overwrite merged/other merged/other");
    ck_assert_int_eq(chdir(".."), 0);
}

TEST(mounted_image_is_known_without_sysfs)
{
    mount_read_only(loop_device("image", 16 * MIB, 0));
    if (shell("unshare -m true").status != 0)
        test_skip("no mount namespaces");

    const char *before = checksum("image");
    struct ran ran =
        shell_expect(1, "unshare -m sh -c 'mount -t tmpfs none /sys && diskspd " BRIEFLY
                        " -w100 --overwrite image image'");

    assert_contains(ran.err, "which is mounted");
    ck_assert_str_eq(checksum("image"), before);
}

TEST_CASES(loop_device_over_a_device_in_use_is_never_changed, 2)
{
    const char *lower = loop_device("image", 16 * MIB, 0), *middle = loop_device(lower, 0, 0);
    const char *upper = loop_device(middle, 0, 0);

    if (_i)
        mount_read_only(lower);
    else
        ck_assert_int_ge(open(lower, O_RDONLY | O_EXCL | O_CLOEXEC), 0);
    expect_in_use(middle, test_format("lies on %s, which is %s", lower, _i ? "mounted" : "held"));
    expect_in_use(upper, test_format("lies on %s, which lies on %s", middle, lower));
}

TEST(only_the_bytes_of_a_mounted_partition_are_in_use)
{
    skip_unless_installed("sfdisk");
    const char *disk = loop_device("image", 32 * MIB, 0);

    shell_ok("printf ',16M\\n,\\n' | sfdisk -q --no-reread --no-tell-kernel %s", disk);

    const char *first = loop_partition(disk, 1), *second = loop_partition(disk, 2);
    const char *twin = loop_device("image", 0, 0), *over_second = loop_device(second, 0, 0);

    mount_read_only(first);
    expect_in_use(loop_partition(twin, 1), test_format("shares its file with %s", disk));
    expect_in_use(loop_device(disk, 0, 0), test_format("has the partition %s", first));
    shell_ok("diskspd " BRIEFLY " -Su -w100 %s", over_second);
}
