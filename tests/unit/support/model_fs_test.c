/* The model file system is the yardstick of the tests of file scenarios, so plain system calls and
 * other tools measure it here. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/thread.h"
#include "support/model_fs.h"
#include "support/shell.h"

TEST(each_system_call_is_one_request)
{
    struct model_disk fs = model_fs_start("m", (struct model){ 0 });
    struct stat status;
    char data[8] = "";

    ck_assert_int_eq(mkdir("m/d", 0755), 0);
    int fd = open("m/d/a", O_RDWR | O_CREAT | O_EXCL | O_DSYNC, 0600);
    int copy = open("m/d/b", O_WRONLY | O_CREAT, 0600);

    ck_assert_int_eq(pwrite(fd, "abcdef", 6, 2), 6);
    ck_assert_int_eq(pread(fd, data, 3, 4), 3);
    ck_assert_str_eq(data, "cde");
    ck_assert_int_eq(copy_file_range(fd, NULL, copy, NULL, 8, 0), 8);
    ck_assert(fdatasync(fd) == 0 && ftruncate(fd, 5) == 0 && futimens(fd, NULL) == 0);
    ck_assert(close(fd) == 0 && close(copy) == 0 && rename("m/d/a", "m/d/b") == 0);
    ck_assert(stat("m/d/b", &status) == 0 && status.st_size == 5);
    ck_assert(stat("m/d/a", &status) != 0 && rmdir("m/d") != 0 && unlink("m/d/b") == 0);
    struct model_log log = model_fs_work(model_log(&fs));

    ck_assert_str_eq(model_fs_story(log, 99), "mkdir create create write read copy flush truncate "
                                              "touch close close rename stat rmdir delete");
    ck_assert_str_eq(log.requests[3].path, "/d/a");
    ck_assert(log.requests[3].offset == 2 && log.requests[3].length == 6);
    ck_assert(log.requests[3].open_flags & O_DSYNC && log.requests[6].data_only);
    ck_assert_uint_eq(log.requests[11].other_inode, log.requests[2].inode);
    ck_assert_uint_eq(log.requests[14].inode, log.requests[1].inode);
    ck_assert_int_eq(log.requests[13].error, ENOTEMPTY);
    ck_assert_int_eq(log.requests[0].thread, getpid());
}

TEST_CASES(it_holds_a_copy_of_a_real_tree, 2)
{
    model_fs_start("m", (struct model){ .cached = _i, .caches_names = _i });
    shell_ok("mkdir -p real/many && cp -r $SOURCE_ROOT/xslt real && "
             "(cd real/many && seq -f 'a-rather-long-name-%%g' 500 | xargs touch) && "
             "cp -r real m && diff -r real m/real && rm -r m/real && test -z \"$(ls -A m)\"");
}

TEST(operations_take_their_times_and_share_the_channels)
{
    struct model_disk fs = model_fs_start(
        "m", (struct model){ .channels = 2, .times = { { MODEL_STAT, 20000 }, { ~0U, 0 } } });

    shell_ok("touch m/a; for i in 1 2 3 4 5 6 7 8; do stat m/a & done; wait");
    struct model_log log = model_only(model_fs_under(model_log(&fs), "/a"), MODEL_STAT);

    ck_assert_uint_eq(log.count, 8);
    for (size_t i = 0; i < log.count; i++)
        ck_assert_uint_ge(log.requests[i].reply_ns - log.requests[0].arrival_ns,
                          (i / 2 + 1) * 20 * NS_PER_MS);
}

TEST(names_are_cached_only_if_asked)
{
    struct model_disk plain = model_fs_start("plain", (struct model){ 0 });
    struct model_disk kept = model_fs_start("kept", (struct model){ .caches_names = true });

    shell_ok("for d in plain kept; do mkdir $d/a; stat $d/a $d/a $d/a; done");
    ck_assert_uint_eq(model_only(model_fs_under(model_log(&plain), "/a"), MODEL_STAT).count, 3);
    ck_assert_uint_eq(model_only(model_fs_under(model_log(&kept), "/a"), MODEL_STAT).count, 0);
}

TEST(space_and_inodes_run_out)
{
    struct statvfs space;

    model_fs_start("m", (struct model){ .size_bytes = 64 * KIB, .inodes = 3 });
    shell_ok("head -c 40000 /dev/zero > m/a");
    ck_assert_int_eq(statvfs("m", &space), 0);
    ck_assert(space.f_blocks == 16 && space.f_bavail == 6 && space.f_ffree == 1);
    assert_contains(shell("head -c 40000 /dev/zero > m/b").err, "No space");
    assert_contains(shell("touch m/c").err, "No space");
    shell_ok("rm m/a && touch m/c");
}

static const struct {
    struct model_fault fault;
    const char *read; /* from a file that was "12345678" before "abcd" was written at its start */
} data_faults[] = {
    { { .kind = MODEL_HEALTHY }, "abcd5678" },
    { { .kind = MODEL_LOSE, .ops = MODEL_WRITE, .nth = 2 }, "12345678" },
    { { .kind = MODEL_CORRUPT, .ops = MODEL_WRITE, .nth = 2 }, "abbd5678" },
    { { .kind = MODEL_MISPLACE, .ops = MODEL_WRITE, .nth = 2, .landing_offset = 4 }, "1234abcd" },
    { { .kind = MODEL_SHORT, .ops = MODEL_WRITE, .nth = 2 }, "ab345678" },
    { { .kind = MODEL_ERROR, .ops = MODEL_WRITE, .nth = 2 }, "12345678" },
    { { .kind = MODEL_CORRUPT, .ops = MODEL_READ }, "abcd4678" },
    { { .kind = MODEL_SHRINK, .ops = MODEL_READ }, "abcd" },
    { { .kind = MODEL_MIX_UP, .ops = MODEL_READ }, "stranger" },
};

TEST_EACH(faults_change_the_data_of_the_path_they_name, data_faults)
{
    struct model model = { .faults = { data_faults[_i].fault } };
    char data[9] = "";

    model.faults[0].path_part = "/mine";
    model_fs_start("m", model);
    write_text("m/other", "stranger");
    write_text("m/mine", "12345678");
    int fd = open("m/mine", O_RDWR);

    ck_assert_int_eq(pwrite(fd, "abcd", 4, 0) < 0, model.faults[0].kind == MODEL_ERROR);
    ck_assert_int_gt(pread(fd, data, 8, 0), 0);
    ck_assert_str_eq(data, data_faults[_i].read);
}

TEST(only_workers_meet_times_and_faults_if_asked)
{
    struct model_disk fs = model_fs_start(
        "m", (struct model){ .workers_only = true,
                             .times = { { MODEL_CREATE, 100000000 } },
                             .faults = { { .kind = MODEL_ERROR, .ops = MODEL_DELETE } } });

    shell_ok("touch m/a m/b && rm m/a");
    prctl(PR_SET_NAME, WORKER_THREAD_NAME);
    ck_assert(unlink("m/b") != 0 && errno == EIO);
    ck_assert_str_eq(model_fs_story(model_fs_work(model_log(&fs)), 9), "delete");
}

TEST(it_can_be_used_by_hand)
{
    model_fs_start("probe", (struct model){ 0 });
    struct job server = job_start("exec model-disk --files --time mkdir:1000 "
                                  "--fault error:rmdir:1:1:13 m");

    wait_until(strstr(job_out(server), "ready"));
    assert_contains(shell("mkdir m/d && rmdir m/d").err, "Permission denied");
    kill(server.pid, SIGTERM);
    expect_status(job_wait(server), 0);
    ck_assert_str_eq(
        shell_ok("model-disk --print m.log | awk '$3 ~ /dir/ { print $3, $11, $13 }'").out,
        "mkdir 0 /d\nrmdir 13 /d\n");
}
