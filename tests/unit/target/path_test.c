#include "target/path.h"

#include <stdlib.h>

#include "support/shell.h"

static struct error err;

TEST(rank_and_host_are_filled_in_wherever_they_stand)
{
    ck_assert_str_eq(test_keep(path_resolve("/d/{host}/{x}{{rank}-{rank}", 12, "n{rank}", &err)),
                     "/d/n{rank}/{x}{12-12");
    ck_assert(path_is_per_rank("a{rank}") && path_is_per_rank("{host}"));
    ck_assert(!path_is_per_rank("{Rank}"));
}

static const char *const windows_paths[] = {
    "C:\\data\\t.dat",       "d:",        "E:/t.dat",    "c:t.dat", "#1", ".\\t.dat", "\\data\\t",
    "\\\\.\\PhysicalDrive1", "#1\\t.dat", "data\\t.dat",
};

TEST_EACH(windows_path_is_refused_with_advice, windows_paths)
{
    ck_assert_ptr_null(path_resolve(windows_paths[_i], 0, "h", &err));
    assert_contains(err.text, windows_paths[_i]);
    assert_contains(err.text, "--set Path=");
}

static const char *const linux_paths[] = { "#", "#1a", "./c:", "ab:c", "./a\\b", "//data/t.dat" };

TEST_EACH(linux_path_that_only_resembles_one_is_kept, linux_paths)
{
    ck_assert_str_eq(test_keep(path_resolve(linux_paths[_i], 0, "h", &err)), linux_paths[_i]);
}

static const char *const spellings[] = { "real/new/t", "link/new/t", "./real//new/./x/../t",
                                         "dangling" };

TEST_EACH(missing_file_has_one_canonical_name, spellings)
{
    shell_ok("mkdir real && ln -s real link && ln -s link/new/t dangling");
    ck_assert_str_eq(test_keep(path_canonical(spellings[_i])),
                     test_format("%s/new/t", (char *)test_keep(realpath("real", NULL))));
}

TEST(loop_of_links_ends)
{
    shell_ok("ln -s a b && ln -s b a");
    ck_assert_ptr_nonnull(test_keep(path_canonical("a")));
}

static const char mount_table[] =
    "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "30 21 0:40 / /mnt/data rw - cifs //files/data rw,vers=3.1.1\n"
    "31 21 0:41 / /mnt/my\\040docs rw - smb3 //Files/Team\\040Docs rw\n"
    "32 21 0:42 / /mnt/deep rw - cifs //files/home/ann/work rw\n"
    "33 21 0:43 /bench /mnt/bound rw - cifs \\134\\134old\\134scratch rw\n"
    "34 21 0:44 / /mnt/nfs rw - nfs4 files:/export rw\n"
    "35 21 0:45 / /mnt/hidden rw - cifs //files/hidden rw\n"
    "36 35 0:46 / /mnt/hidden rw - tmpfs tmpfs rw\n";

static void put_mounts(const char *table)
{
    shell_ok("mkdir -p proc/self");
    write_text("proc/self/mountinfo", table);
}

static const struct {
    const char *unc, *local;
} shares[] = {
    { "\\\\files\\data\\t.dat", "/mnt/data/t.dat" },
    { "\\\\FILES\\Data\\Sub\\T.dat", "/mnt/data/Sub/T.dat" },
    { "\\\\files\\team docs\\t.dat", "/mnt/my docs/t.dat" },
    { "\\\\files\\home\\ann\\work\\t.dat", "/mnt/deep/t.dat" },
    { "\\\\old\\scratch\\bench\\t.dat", "/mnt/bound/t.dat" },
    { "\\\\files\\database\\t.dat", NULL },
    { "\\\\files\\home\\bob\\t.dat", NULL },
    { "\\\\old\\scratch\\t.dat", NULL },
    { "\\\\files\\export\\t.dat", NULL },
    { "\\\\files\\hidden\\t.dat", NULL },
};

TEST_EACH(share_is_found_in_a_recorded_mount_table, shares)
{
    put_mounts(mount_table);

    const char *local = test_keep(path_of_share(shares[_i].unc, ".", &err));
    ck_assert_pstr_eq(local, shares[_i].local);
    if (!local)
        assert_contains(err.text, "mount -t cifs '//");
}

TEST(smbnetfs_serves_what_no_kernel_mount_does)
{
    put_mounts(test_format("%s40 21 0:50 / /net rw - fuse.smbnetfs smbnetfs rw\n", mount_table));
    ck_assert_str_eq(test_keep(path_of_share("\\\\nas\\x\\a\\t", ".", &err)), "/net/nas/x/a/t");
    ck_assert_str_eq(test_keep(path_of_share("\\\\files\\data\\t", ".", &err)), "/mnt/data/t");
}

TEST(gvfs_serves_the_shares_that_it_has_connected)
{
    shell_ok("mkdir -p gvfs/smb-share:server=nas,share=x");
    put_mounts(test_format("40 21 0:50 / %s rw - fuse.gvfsd-fuse g rw\n", scratch_path("gvfs")));
    ck_assert_str_eq(test_keep(path_of_share("\\\\NAS\\X\\T", ".", &err)),
                     scratch_path("gvfs/smb-share:server=nas,share=x/T"));
    ck_assert_ptr_null(path_of_share("\\\\nas\\y\\t", ".", &err));
}

TEST(share_without_a_file_is_bad_input)
{
    put_mounts(mount_table);
    ck_assert_ptr_null(path_of_share("\\\\files\\data\\", ".", &err));
    ck_assert_int_eq(err.status, STATUS_BAD_INPUT);
}
