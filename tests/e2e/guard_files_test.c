/* Which files may be changed, and which paths are never targets. */
#include <sys/swap.h>

#include "e2e/safety.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

#define WRITES "<WriteRatio>100</WriteRatio>"

static const char *const changes[] = {
    "-w100",
    "-w1",
    "-w100 -Sm",
    "--set TrimRatio=10",
    "-c2M",
    "-c2M --set Prepare=sparse",
    "-c4K -w50",
    "--vary WriteRatio=0,100",
    "--vary FileSize=1M,2M",
    "-w100 --dry-run",
};

TEST_EACH(file_with_data_is_not_changed_without_consent, changes)
{
    write_precious("data");
    struct ran ran =
        expect_refusal(test_format(BRIEFLY " %s data", changes[_i]), "refusing to", "data");

    assert_contains(ran.err, "--overwrite data");
}

static const char *const reads[] = { "", "-c1M", "-c64K", "-Sm", "-c1M --set Prepare=sparse" };

TEST_EACH(run_that_changes_nothing_opens_read_only, reads)
{
    skip_unless_installed("strace");
    write_precious("data");
    const char *before = checksum("data");

    shell_ok("ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=open,openat diskspd " BRIEFLY
             " %s data",
             reads[_i]);
    const char *opens = shell_ok("grep '\"data\"' calls").out;
    assert_lacks(opens, "O_RDWR");
    assert_lacks(opens, "O_WRONLY");
    ck_assert_str_eq(checksum("data"), before);
}

static const char *const consents[] = { "diskspd --overwrite data", "diskspd --overwrite ./link",
                                        "DISKSPD_OVERWRITE=files diskspd" };

TEST_EACH(consent_lets_a_file_be_written_and_does_not_mark_it, consents)
{
    skip_unless_installed("getfattr");
    write_precious("data");
    const char *before = checksum("data");

    shell_ok("ln -s data link && %s " BRIEFLY " -w100 data", consents[_i]);
    ck_assert_str_ne(checksum("data"), before);
    ck_assert_str_eq(shell_ok("getfattr -d data").out, "");
}

TEST(consent_covers_only_the_path_that_it_names)
{
    write_precious("data");
    write_precious("other");
    expect_refusal(BRIEFLY " -w100 --overwrite other other data", "--overwrite data", "other");
    assert_contains(shell_expect(1, "DISKSPD_OVERWRITE=1 diskspd " BRIEFLY " -w100 data").err,
                    "DISKSPD_OVERWRITE=1 has no effect");
}

TEST(preparation_keeps_the_bytes_of_a_file_with_data_and_its_holes)
{
    write_precious("data");
    shell_ok("truncate -s 2097252 data && cp data before");
    shell_ok("diskspd " BRIEFLY " -c4M --overwrite data data");
    shell_ok("cmp -n 2097252 data before && test $(stat -c %%s data) = 4194304");
    shell_expect(1, "tail -c 4096 data | cmp -s -n 4096 - /dev/zero");
}

TEST_CASES(nothing_is_sampled_where_consent_is_given, 2)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    shell_ok("diskspd " BRIEFLY " -Su -w100 %s m/disk", _i ? "--overwrite m/disk" : "");
    ck_assert((model_only(model_log(&disk), MODEL_READ).count == 0) == _i);
}

TEST(file_that_cannot_be_sampled_is_not_written)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .faults = { { .kind = MODEL_ERROR, .ops = MODEL_READ, .nth = 3 } } });

    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -w100 m/disk").err, "Input/output error");
    ck_assert_uint_eq(model_only(model_log(&disk), MODEL_WRITE).count, 0);
}

static const char *const own_writes[] = {
    "",
    "-Z",
    "-Zr",
    "-Z64K",
    "-Z64K -Su",
    "--set WriteBufferContent.Pattern=unique",
    ("--set WriteBufferContent.Pattern=unique --set WriteBufferContent.CompressPercent=37 "
     "--set WriteBufferContent.DedupePercent=20"),
    "--set Verify=true",
    "-Sm",
};

TEST_EACH(own_data_is_recognised_without_a_mark, own_writes)
{
    /* cat copies the bytes and not the mark. */
    shell_ok("diskspd " BRIEFLY " -c3M -r -w100 %s made && cat made > copy", own_writes[_i]);
    shell_ok("diskspd " BRIEFLY " -w100 copy");
}

TEST(marked_file_is_free_while_it_is_as_diskspd_left_it)
{
    mount_small("ext4", 16 * MIB, "fs");
    write_precious("source");
    shell_ok("diskspd " BRIEFLY " -c1M -w100 -Z64K,source fs/t && cat fs/t > copy");
    shell_ok("diskspd " BRIEFLY " -w100 fs/t");
    expect_refusal(BRIEFLY " -w100 copy", "did not write", "copy");
}

TEST(data_deep_inside_a_file_of_zeros_is_found)
{
    write_precious("data");
    shell_ok("head -c 32M /dev/zero > t && dd if=data of=t bs=1M seek=19 conv=notrunc");
    expect_refusal(BRIEFLY " -w100 t", "did not write", "t");
}

TEST(last_span_of_a_long_batch_is_guarded_before_the_first_runs)
{
    char *spans = NULL;

    write_precious("data");
    for (int i = 0; i < 300; i++)
        text_append(&spans, "%s", span_xml("", "new", "<FileSize>1M</FileSize>"));
    text_append(&spans, "%s", span_xml("", "data", WRITES));
    write_profile("p.xml", test_keep(spans));
    expect_refusal("-X p.xml", "refusing to write to data", "data");
    shell_ok("test ! -e new");
}

static const char *const other_names[] = { "ln p.xml t", "ln -s p.xml t" };

TEST_EACH(profile_is_never_a_target_under_any_name, other_names)
{
    write_profile("p.xml", span_xml(BRIEF_SPAN, "*1", WRITES));
    shell_ok("%s", other_names[_i]);
    expect_refusal("-X p.xml --overwrite t t", "it is the profile p.xml", "p.xml");
    expect_refusal("-X p.xml --set WriteRatio=0 t", "it is the profile p.xml", "p.xml");
    expect_refusal("-X - --overwrite t t < p.xml", "it is the profile", "p.xml");
}

TEST(hard_link_to_a_file_with_data_is_that_file)
{
    write_precious("data");
    shell_ok("ln data t");
    expect_refusal(BRIEFLY " -w100 t", "refusing to write to t", "data");
}

TEST(source_of_write_data_is_never_written)
{
    write_precious("data");
    expect_refusal(BRIEFLY " -w100 -Z64K,data --overwrite data data", "source of write data",
                   "data");
}

TEST(output_never_replaces_a_target_or_an_input)
{
    write_precious("data");
    write_profile("p.xml", span_xml(BRIEF_SPAN, "data", ""));
    shell_ok("ln data link.xml && diskspd -X p.xml -Rxml > r.xml");
    expect_refusal("-X p.xml --out link.xml", "would replace the target data", "data");
    expect_refusal("-X p.xml --out ./p.xml", "would replace the profile", "p.xml");
    expect_refusal("--report r.xml --out html:r.xml", "would replace", "r.xml");
    expect_refusal(BRIEFLY " -c1M -w1 -Z64K,data --out text:data t", "would replace", "data");
    expect_refusal(BRIEFLY " -c1M --out xml:./new new", "would replace the target new", "data");
    shell_ok("test ! -e new && test ! -e t");
}

static const struct {
    const char *set_up, *path, *reason;
} non_targets[] = {
    { "mkfifo t", "t", "a FIFO" },
    { "ln -s nowhere t", "t", "symbolic link" },
    { "true", "missing/t", "cannot create missing/t" },
};

TEST_EACH(special_path_is_refused_even_with_consent, non_targets)
{
    const char *path = non_targets[_i].path;
    const char *before = shell_ok("%s && ls", non_targets[_i].set_up).out;

    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -c1M --overwrite %s %s", path, path).err,
                    non_targets[_i].reason);
    ck_assert_str_eq(shell_ok("ls").out, before);
}

TEST(kernel_interface_is_no_target)
{
    skip_unless_root();
    assert_contains(shell_expect(1, "diskspd --dry-run -c1M /proc/self/comm").err, "not storage");
}

TEST(mistyped_device_does_not_become_a_file)
{
    skip_unless_root();
    if (shell("unshare -m true").status != 0)
        test_skip("no mount namespaces");

    struct ran ran = shell_expect(1, "unshare -m sh -c 'mount -t tmpfs none /dev && "
                                     "diskspd " BRIEFLY " -c1M /dev/typo'");
    assert_contains(ran.err, "there is no device /dev/typo");
}

static const char *const windows_paths[] = { "C:\\data\\t.dat", "D:", "#1" };

TEST_EACH(windows_path_prints_but_does_not_run, windows_paths)
{
    assert_contains(shell_ok("diskspd -Rpxml -c1M '%s'", windows_paths[_i]).out, windows_paths[_i]);
    assert_contains(shell_expect(3, "diskspd -c1M first '%s'", windows_paths[_i]).err,
                    "--set Path=");
    ck_assert_str_eq(shell_ok("ls").out, "");
}

TEST(file_under_a_mounted_loop_device_is_never_changed)
{
    const char *device = mount_small("ext4", 16 * MIB, "fs");

    shell_ok("mount -o remount,ro fs");
    expect_refusal(BRIEFLY " -w100 --overwrite fs.img fs.img",
                   test_format("backs %s, which is mounted on", device), "fs.img");
}

TEST(active_swap_file_is_never_changed)
{
    mount_small("ext4", 16 * MIB, "fs");
    shell_ok("head -c 1M /dev/zero > fs/swap && chmod 600 fs/swap && mkswap fs/swap");
    if (swapon("fs/swap", 0) != 0)
        test_skip("cannot turn on swap");

    struct ran ran = shell("diskspd " BRIEFLY " -w100 --overwrite fs/swap fs/swap");
    ck_assert_int_eq(swapoff("fs/swap"), 0);
    assert_contains(expect_status(ran, 1).err, "is active swap space");
}

TEST(dry_run_tells_what_would_happen_and_does_none_of_it)
{
    write_precious("data");
    write_precious("other");
    const char *before = checksum("data");
    const char *out = shell_ok("diskspd --dry-run -c2M -w10 --overwrite data --out r.xml data "
                               "\"$PWD/a/new\"")
                          .out;

    assert_contains(out, "data: file of 1 MiB; would be extended to 2 MiB, then written");
    assert_contains(out, "/a/new: would be created at 2 MiB and filled");
    assert_contains(shell_ok("diskspd --dry-run other").out, "would be read, and not changed");
    ck_assert_str_eq(shell_ok("ls -A").out, "data\nother\n");
    ck_assert_str_eq(checksum("data"), before);
}
