/* Whose data a file holds once something else has been at it, and files that others have locked. */
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "e2e/safety.h"
#include "support/devices.h"
#include "support/xpath.h"

#define UNIQUE "--set WriteBufferContent.Pattern=unique "

static void make(const char *flags)
{
    shell_ok("diskspd " BRIEFLY " -c3M %s t", flags);
    if (getxattr("t", "user.diskspd", NULL, 0) <= 0)
        test_skip("the scratch folder has no extended attributes");
}

/* The mark of release 1.0.0, which says nothing of size or time. */
static void age_mark(void)
{
    ck_assert_int_eq(setxattr("t", "user.diskspd", "1", 1, 0), 0);
}

static const char *const intrusions[] = {
    "cp data t",
    "truncate -s 3M data && cp --sparse=always data t",
    "head -c 3M /dev/urandom > t",
    "head -c 32 /dev/urandom > t",
    "head -c 512 /dev/urandom | dd of=t bs=512 seek=3001 conv=notrunc",
    "printf 'my notes' | dd of=t bs=1 seek=1500001 conv=notrunc",
    "echo 'the last word' >> t",
    "yes abcdefghijklmnopqrstuvwxyz | head -c 3M > t",
};

TEST_CASES(data_put_into_a_file_of_ours_is_kept, 2 * COUNT_OF(intrusions))
{
    make("");
    if (_i % 2)
        age_mark();
    write_precious("data");
    shell_ok("sleep 0.02 && %s", intrusions[_i / 2]);
    expect_refusal(BRIEFLY " -w100 t", "did not write", "t");
    expect_refusal(BRIEFLY " -c4M t", "did not write", "t");
}

static const char *const readers[] = { "", "--set Prepare=sparse", "--set Prepare=allocated",
                                       "--overwrite t --set Prepare=sparse" };

TEST_EACH(sparse_file_copied_over_ours_is_not_filled_or_rebuilt, readers)
{
    make("");
    write_precious("data");
    shell_ok("truncate -s 3M data && cp --sparse=always data t");
    shell_ok("diskspd " BRIEFLY " -c3M %s t && cmp data t", readers[_i]);
    shell_ok("diskspd " BRIEFLY " -c4M --overwrite t %s t && cmp -n 3145728 data t", readers[_i]);
    expect_refusal(BRIEFLY " -w100 t", "did not write", "t");
}

static const char *const odd_writes[] = {
    "-b2300 " UNIQUE "--set Prepare=allocated",
    "-b2300 -r " UNIQUE,
    "-b2300 -r1 -g4000i " UNIQUE,
    "-b2300",
    "-b100 -r",
    "-b100 " UNIQUE,
    "-b200 " UNIQUE,
    "-b2300 " UNIQUE "--set WriteBufferContent.CompressPercent=50",
    "-b1000 -Z",
    "-b777 -r -Z64K",
    "-b64K " UNIQUE "--set WriteBufferContent.CompressPercent=95",
    "-b64K " UNIQUE "--set WriteBufferContent.CompressPercent=99",
    "-Z64K,source",
    "-b2300 -r -Z2M,source",
    "-Su -r -Z64K,short",
};

TEST_EACH(our_data_is_known_under_an_old_mark, odd_writes)
{
    write_precious("source");
    write_text("short", "a few words\n");

    const char *command = test_format("diskspd -W0 -d0.05 -c3M -w100 %s t", odd_writes[_i]);
    make("");
    shell_ok("%s", command);
    age_mark();
    shell_ok("%s", command);
}

TEST(part_sectors_are_known_without_a_mark)
{
    shell_ok("diskspd -W0 -d0.05 -c3M -w100 -b2300 " UNIQUE "made && cat made > t");
    shell_ok("diskspd " BRIEFLY " -w100 t");
}

TEST(copy_of_the_source_is_the_users)
{
    write_precious("source");
    shell_ok("cp source backup");
    expect_refusal(BRIEFLY " -w100 -Z1M,source backup", "did not write", "backup");
}

TEST(killed_run_leaves_a_free_file_but_no_licence)
{
    write_precious("source");
    make("");

    const char *before = checksum("t");
    struct job job = job_start("exec diskspd -W0 -d50 -g500i -b4K -w100 -Z64K,source t");

    wait_until(strcmp(checksum("t"), before) != 0);
    kill(job.pid, SIGKILL);
    job_wait(job);
    shell_ok("diskspd --dry-run -w100 t && head -c 3M /dev/urandom > t");
    expect_refusal(BRIEFLY " -w100 t", "did not write", "t");
}

TEST(small_file_is_read_whole)
{
    shell_ok("head -c 256M /dev/zero > t && printf x | dd of=t bs=1 seek=135300000 conv=notrunc");
    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -w100 t").err, "offset 135299584");
}

/* ext4 with inodes of 128 bytes keeps times in whole seconds. */
TEST(copy_within_the_second_of_the_mark_is_kept)
{
    shell_ok("mkdir v && seq 900000 | head -c 1M > mine");

    const char *device = loop_device("image", 16 * MIB, 0);

    shell_ok("mkfs.ext4 -q -I 128 %s && mount %s v", device, device);
    shell_ok("diskspd " BRIEFLY " -c1M -w100 v/t && touch -r v/t then");
    shell_ok("cp mine v/t && touch -r then v/t");
    expect_refusal(BRIEFLY " -w100 v/t", "did not write", "v/t");
}

TEST(device_under_an_exclusive_flock_needs_consent)
{
    const char *device = loop_device("image", MIB, 0);

    assert_contains(
        shell_expect(1, "flock --close %s diskspd " BRIEFLY " -w100 %s", device, device).err,
        "is locked");
    shell_ok("flock --close --shared %s diskspd " BRIEFLY " -w100 %s", device, device);
}

enum { BY_FLOCK, BY_SHARED_FLOCK, BY_POSIX, BY_OFD, BY_READ_LEASE, BY_WRITE_LEASE, LOCK_KINDS };

static int lock(int kind)
{
    struct flock all = { .l_type = F_WRLCK };
    struct flock byte = { .l_type = F_RDLCK, .l_start = 201, .l_len = 1 }; /* as QEMU does */
    int fd = open("t", (kind == BY_READ_LEASE ? O_RDONLY : O_RDWR) | O_CLOEXEC);

    if (kind == BY_FLOCK || kind == BY_SHARED_FLOCK)
        ck_assert_int_eq(flock(fd, kind == BY_FLOCK ? LOCK_EX : LOCK_SH), 0);
    else if (kind == BY_POSIX)
        ck_assert_int_eq(fcntl(fd, F_SETLK, &all), 0);
    else if (kind == BY_OFD)
        ck_assert_int_eq(fcntl(fd, F_OFD_SETLK, &byte), 0);
    else if (fcntl(fd, F_SETLEASE, kind == BY_READ_LEASE ? F_RDLCK : F_WRLCK) != 0)
        test_skip("no leases");
    return fd;
}

/* Breaking a lease would end this test with SIGIO. */
TEST_CASES(locked_file_needs_consent, LOCK_KINDS)
{
    shell_ok("truncate -s 1M t");

    int fd = lock(_i);
    assert_contains(shell_expect(1, "diskspd " BRIEFLY " -w100 t").err,
                    "is locked by another process. To allow that, add --overwrite t");
    shell_expect(1, "diskspd " BRIEFLY " -c2M t");
    if (_i < BY_READ_LEASE) {
        shell_ok("diskspd " BRIEFLY " -c1M t && head -c 1M /dev/zero | cmp - t");
        shell_ok("diskspd " BRIEFLY " -c2M -w100 --overwrite t t");
    }
    close(fd);
    shell_ok("diskspd " BRIEFLY " -w100 t");
}
