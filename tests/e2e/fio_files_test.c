/* A job's files: names, ranges, layout, caches, flushes and the guards. What is expected is what
 * strace showed fio 3.33 doing with the same job. */
#include <signal.h>
#include <sys/stat.h>

#include "base/thread.h"
#include "e2e/safety.h"
#include "support/devices.h"
#include "support/model.h"
#include "support/xpath.h"

#define JOB "diskspd-fio --name=j "

static uint64_t size_of(const char *path)
{
    struct stat facts;

    ck_assert_int_eq(stat(path, &facts), 0);
    return (uint64_t)facts.st_size;
}

/* The files below the folder w, each with its size. */
static const char *listing(void)
{
    return shell_ok("cd w && find . -type f -printf '%%P=%%s\\n' | LC_ALL=C sort | tr '\\n' ' '")
        .out;
}

static const struct {
    const char *options, *files;
} names[] = {
    { "--size=8k --numjobs=2", "j.0.0=8192 j.1.0=8192 " },
    { "--size=44k --nrfiles=3 --offset=4k", "j.0.0=19114 j.0.1=19114 j.0.2=19114 " },
    { "--size=4k --numjobs=3 --directory=d:e", "d/j.0.0=4096 d/j.2.0=4096 e/j.1.0=4096 " },
    { "--size=8k --numjobs=2 --directory=d:e --filename='a\\:b:c'", "d/a:b=4096 d/c=4096 " },
    { "--size=4k --filename=a --directory=d", "a=4096 " },
    { "--size=4k --directory=d --filename=/x/y", "d/x/y=4096 " },
    { "--size=8k --filename=a --filename=b", "a=4096 b=4096 " },
    { "--size=12k --filename=a:b:c --nrfiles=2", "a=6144 b=6144 " },
    { "--size=12k --nrfiles=2 --filename=a:b:c", "a=4096 b=4096 c=4096 " },
    { "--size=4k --filename_format='q/$jobname-$JOBNUM-$filenum$x'", "q/j-0-0$x=4096 " },
    { "--size=8k --numjobs=2 --offset_increment=8k --filename=a/b/c", "a/b/c=16384 " },
    { "--size=16k --filesize=64k --offset=8k", "j.0.0=65536 " },
    { "--size=16k --filename='*1:#1:C\\::a\\b'", "#1=4096 *1=4096 C:=4096 a\\b=4096 " },
    { "--size=16k --fallocate=none --offset=8k", "j.0.0=24576 " },
    { "--size=16k --fallocate=none --create_only=1", "j.0.0=0 " },
    { "--size=16k --unlink=1", "" },
};

TEST_EACH(files_have_the_names_and_sizes_that_fio_gives_them, names)
{
    struct ran ran =
        shell_ok("mkdir -p w/d w/e && cd w && " JOB "--rw=write %s", names[_i].options);

    ck_assert_str_eq(ran.err, "");
    ck_assert_str_eq(listing(), names[_i].files);
}

TEST(directory_applies_to_a_filename_of_its_own_section_only)
{
    write_text("a.fio",
               "[global]\nrw=write\nsize=8k\nfilename=g\n[a]\nfilename=own\ndirectory=d\n");
    assert_contains(shell_ok("mkdir -p w/d && cd w && diskspd-fio ../a.fio").out,
                    "does not apply to g");
    ck_assert_str_eq(listing(), "d/own=4096 g=4096 ");
}

static const struct {
    const char *options;
    int status;
    const char *message;
} refusals[] = {
    { "--size=8k --filename='a{rank}'", 3, "filename is refused" },
    { "--size=8k --filename='a{n0}' --numjobs=2", 3, "filename is refused" },
    { "--size=8k --filename=-", 3, "filename is refused" },
    { "--size=8k --filename=d", 1, "d is a directory" },
    { "--size=8k --directory=typo", 1, "typo: No such file" },
    { "--size=8k --directory=$PWD/typo --filename=x/y", 1, "typo: No such file" },
    { "--size=8k --allow_file_create=0", 1, "may not be created" },
    { "--size=8k --readonly", 1, "may not be created" },
    { "--size=8k --readonly --rw=rw", 3, "--readonly allows only" },
    { "--size=8k --readonly --unlink=1", 3, "unlink is refused" },
    { "--size=50%", 1, "does not exist" },
    { "--filesize=8k --offset=8k", 3, "offset is refused" },
    { "--filesize=25%", 3, "filesize is refused" },
    { "--size=8k --rw=write --fallocate=keep", 3, "fallocate is refused" },
    { "--size=8k --rw=write --fsync=2 --fdatasync=3", 3, "fdatasync is refused" },
    { "--size=8k --filename=f --numjobs=2 --lockfile=exclusive", 3, "lockfile is refused" },
    { "--size=8k --file_append=1", 3, "file_append is refused" },
    { "--size=8k --create_only=1 --name=k --size=8k", 3, "create_only is refused" },
};

TEST_EACH(what_cannot_be_honoured_is_refused_and_leaves_nothing, refusals)
{
    struct ran ran = shell_expect(refusals[_i].status, "mkdir -p w/d && cd w && " JOB "%s",
                                  refusals[_i].options);

    assert_contains(ran.err, refusals[_i].message);
    ck_assert_str_eq(shell_ok("find w").out, "w\nw/d\n");
}

/* The calls that the workers make on the file f, such as "W0 W4096 fsync". */
static const char *calls_of(const char *options)
{
    skip_unless_installed("strace");
    if (shell("strace true").status != 0)
        test_skip("tracing is not permitted");
    /* The leak checker cannot work under a tracer. */
    shell_ok("ASAN_OPTIONS=detect_leaks=0 strace -ff -o trace -y -s0 " JOB "--filename=f "
             "--diskspd-overwrite=f %s",
             options);
    return shell_ok(
               "cat $(grep -lE '^p(read|write)64\\(.*/f>.*, 4096, ' trace.*) | sed -nE '"
               "/\\/f>/!d; s/^pread64.*, ([0-9]+)\\).*/R\\1/p; s/^pwrite64.*, ([0-9]+)\\).*/W\\1/p;"
               "s/^(f(data)?sync)\\(.*/\\1/p; s/.*DONTNEED.*/drop/p' | head -12 | paste -sd' '")
        .out;
}

/* Each on a file of 64 KiB. */
static const struct {
    const char *options, *calls;
} traces[] = {
    { "--size=30% --offset=30%", "R20480 R24576 R28672 R32768" },
    { "--size=50% --offset=75%", "R49152 R53248 R57344 R61440" },
    { "--size=100% --offset=56k", "R57344 R61440" },
    { "--size=8k --offset=30% --offset_align=8k", "R24576 R28672" },
    { "--filesize=8k --size=50%", "R0" },
    { "--offset=52k", "R53248 R57344 R61440" },
    { "--size=8k --loops=2", "R0 R4096 drop R0 R4096" },
    { "--size=8k --loops=2 --invalidate=0", "R0 R4096 R0 R4096" },
    { "--size=8k --time_based --runtime=200ms",
      "R0 R4096 drop R0 R4096 drop R0 R4096 drop R0 R4096 drop" },
    { "--size=8k --fsync=1 --end_fsync=1", "R0 R4096" },
    { "--rw=write --size=8k --file_append=1", "W65536 W69632" },
    { "--rw=write --size=16k --fsync=2", "W0 W4096 fsync W8192 W12288" },
    { "--rw=write --size=12k --fdatasync=1 --end_fsync=1",
      "W0 fdatasync W4096 fdatasync W8192 fsync" },
    { "--rw=write --size=8k --loops=2 --end_fsync=1 --invalidate=0",
      "W0 W4096 fsync W0 W4096 fsync" },
    { "--rw=write --size=8k --fsync_on_close=1", "W0 W4096 fsync" },
};

TEST_EACH(job_makes_the_calls_that_fio_makes, traces)
{
    shell_ok("head -c 65536 /dev/urandom > f");
    ck_assert_str_eq(calls_of(traces[_i].options), test_format("%s\n", traces[_i].calls));
}

TEST(sync_opens_the_file_with_the_flag_that_it_names)
{
    calls_of("--rw=write --size=4k --sync=1");
    shell_ok("grep -q '\"f\", O_WRONLY.*|O_SYNC' trace.* && rm trace.*");
    calls_of("--rw=write --size=4k --sync=dsync --direct=1");
    shell_ok("grep -q '\"f\", O_WRONLY.*|O_DSYNC|O_DIRECT' trace.*");
}

TEST(mixed_job_flushes_again_after_each_read)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    shell_ok(JOB "--filename=m/disk --diskspd-overwrite=m/disk --direct=1 --invalidate=0 --rw=rw "
                 "--size=400k --fsync=2");

    struct model_log log = model_only(model_log(&disk), MODEL_READ | MODEL_WRITE | MODEL_FLUSH);
    size_t writes = 0, requests = 0;

    for (size_t i = 0; i < log.count; i++) {
        if (log.requests[i].op == MODEL_FLUSH)
            continue;
        requests++;
        writes += log.requests[i].op == MODEL_WRITE;
        ck_assert_int_eq(i + 1 < log.count && log.requests[i + 1].op == MODEL_FLUSH,
                         writes > 0 && writes % 2 == 0 && requests < 100);
    }
    ck_assert_uint_eq(requests, 100);
}

TEST(files_of_a_job_count_their_writes_together)
{
    calls_of("--rw=write --filename=g:h:i:k --size=20k --fsync=2");
    ck_assert_str_eq(shell_ok("cat trace.* | sed -nE 's,^fsync.*/(.)>.*,\\1,p' | paste -s").out,
                     "g\ti\n");
}

static const char *const endings[] = {
    "--size=16k",
    "--time_based --runtime=100ms",
    "--time_based --runtime=100ms --ioengine=libaio --iodepth=4",
    /* It ends before a job beside it. */
    "--time_based --runtime=100ms --name=k --filename=other --size=1m --time_based "
    "--runtime=1500ms "
    "--rate_iops=10",
};

TEST_EACH(flush_at_the_end_is_inside_the_measured_time, endings)
{
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 1000, .durable_us = 500000 });

    shell_ok(JOB "--filename=m/disk --diskspd-overwrite=m/disk --diskspd-out=r.xml --direct=1 "
                 "--invalidate=0 --rw=write --end_fsync=1 %s",
             endings[_i]);

    struct model_log log = model_only(model_log(&disk), MODEL_WRITE | MODEL_FLUSH);
    const struct model_request *flush = &log.requests[log.count - 1];
    const char *xml = read_text("r.xml");
    double seconds =
        xpath_number(xml, "(//Load)[1]/@Seconds | //Summary[not((//Load)[1]/@Seconds)]/@Seconds");

    ck_assert_uint_eq(model_only(log, MODEL_FLUSH).count, 1);
    ck_assert_int_eq(flush->op, MODEL_FLUSH);
    for (const struct model_request *write = log.requests; write < flush; write++)
        ck_assert_uint_le(write->reply_ns, flush->arrival_ns);
    assert_between(seconds, (double)(flush->reply_ns - log.requests->arrival_ns) / 1e9 - 0.001,
                   1.45);
    ck_assert_int_eq(xpath_count(xml, "//Check[@Id='depth' and @Status='suspect']"), 0);
    assert_valid(xml, "schema/results.xsd");
}

TEST_CASES(flush_at_the_end_that_fails_or_hangs_fails_the_run, 4)
{
    model_start("m", (struct model){
                         .faults = { { _i / 2 ? MODEL_HANG : MODEL_ERROR, .ops = MODEL_FLUSH } } });

    struct job job = job_start(JOB "--filename=m/disk --diskspd-overwrite=m/disk --direct=1 "
                                   "--invalidate=0 --rw=write --end_fsync=1 "
                                   "--diskspd-set=IoTimeout=0.5 %s",
                               endings[_i % 2]);

    if (_i / 2)
        wait_until(strstr(job_err(job), "hung"));
    else
        assert_contains(expect_status(job_wait(job), 1).err, "FlushAtEnd failed");
}

static const char *check_of(const char *id, const char *options)
{
    shell_ok(JOB "--filename=f --diskspd-out=r.xml %s", options);
    return xpath_text(read_text("r.xml"), "(//Check[@Id='%s'])[last()]/@Status", id);
}

TEST(reader_never_meets_unwritten_space_without_a_check_saying_so)
{
    shell_ok(JOB "--filename=f --rw=write --size=4m --create_only=1");
    ck_assert_str_eq(check_of("unwritten", "--size=4m --readonly"), "invalid");
    ck_assert_str_eq(check_of("unwritten", ""), "invalid");
    ck_assert_str_eq(check_of("unwritten", "--size=4m"), "ok");
    shell_ok("rm f");
    ck_assert_str_eq(check_of("unwritten", "--rw=randwrite --size=4m --io_size=8k --fallocate=none "
                                           "--name=k --stonewall --filename=f --size=4m"),
                     "ok");
}

static const char *const layouts[] = { "native", "none", "truncate" };

TEST_EACH(later_writer_keeps_what_an_earlier_one_wrote, layouts)
{
    shell_ok(JOB "--filename=f --rw=write --size=64k --fallocate=%s && cp f before", layouts[_i]);
    shell_ok(JOB
             "--filename=f --rw=write --offset=64k --size=64k --fallocate=%s --diskspd-repeat=2",
             layouts[_i]);
    shell_ok("cmp -n 65536 f before && ! cmp -s -n 65536 f /dev/zero");
    ck_assert_uint_eq(size_of("f"), 128 * KIB);
}

TEST(empty_file_of_a_profile_starts_each_run_empty_and_can_be_verified)
{
    shell_ok("diskspd -c1M -W0 -d0.01 f");
    shell_ok("diskspd -c64K -b4K -r -w100 --set Prepare=empty --set Passes=1 --set Verify=true "
             "--repeat 2 f");
    ck_assert_uint_eq(size_of("f"), 64 * KIB);
    assert_contains(shell_expect(3, "diskspd -c64K -w50 --set Prepare=empty f").err,
                    "WriteRatio 100");
}

TEST(create_only_fills_a_readers_file_and_reads_nothing)
{
    shell_ok(JOB
             "--filename=f --size=1m --create_only=1 --time_based --runtime=100 --ramp_time=100 "
             "--zero_buffers --diskspd-out=r.xml");
    ck_assert_uint_eq(size_of("f"), MIB);
    shell_ok("cmp -n 1048576 f /dev/zero");
    ck_assert_int_eq(xpath_count(read_text("r.xml"), "//ReadCount[. > 0]"), 0);
    ck_assert_str_eq(check_of("unwritten", "--readonly"), "ok");
}

TEST(pre_read_fills_the_cache_with_the_range_and_invalidate_empties_it)
{
    const char *device = mount_small("ext4", 32 * MIB, "m");
    const char *job = JOB "--filename=m/f --size=4m --number_ios=1 --fadvise_hint=random";

    shell_ok("%s", job);

    double before = device_bytes(device, DEVICE_READ);
    shell_ok("%s --pre_read=1", job);
    ck_assert_double_ge(device_bytes(device, DEVICE_READ) - before, 4 * MIB - 4 * KIB);
    before = device_bytes(device, DEVICE_READ);
    shell_ok(JOB "--filename=m/f --invalidate=0");
    ck_assert_double_lt(device_bytes(device, DEVICE_READ) - before, MIB);
    shell_ok(JOB "--filename=m/f --loops=3");
    ck_assert_double_ge(device_bytes(device, DEVICE_READ) - before, 11 * MIB);
}

static const char *const changes[] = {
    "--size=2m",
    "--size=2m --create_only=1",
    "--rw=write --size=4k --overwrite=1",
    "--rw=write --size=2m --fallocate=none",
    "--rw=write --size=4k --file_append=1",
    "--rw=randrw --size=50% --unlink=1",
    "--rw=write --allow_file_create=0",
};

TEST_EACH(users_file_is_changed_only_with_the_consent_that_the_message_spells, changes)
{
    write_precious("data");

    const char *before = checksum("data");

    assert_contains(shell_expect(1, JOB "--filename=data %s", changes[_i]).err,
                    "add --diskspd-overwrite=data");
    ck_assert_str_eq(checksum("data"), before);
    shell_ok(JOB "--filename=data %s --diskspd-overwrite=data", changes[_i]);
    ck_assert_str_ne(checksum("data"), before);
}

TEST(readonly_extends_nothing_even_with_consent)
{
    shell_ok(JOB "--filename=f --size=8k");
    assert_contains(
        shell_expect(1, JOB "--filename=f --size=16k --readonly --diskspd-overwrite=f").err,
        "may not be extended");
    ck_assert_uint_eq(size_of("f"), 8 * KIB);
}

TEST(unlink_deletes_only_what_diskspd_made_and_still_owns)
{
    shell_ok("mkdir w && cd w && " JOB
             "--filename=own:taken:linked:locked --size=32k --create_only=1");
    shell_ok("cd w && seq 9999 | head -c 8192 > taken && head -c 8192 /dev/zero > zeros && "
             "ln -s linked link");

    const char *job =
        JOB "--filename=own:taken:zeros:link:locked --unlink=1 --diskspd-overwrite=taken";

    shell_ok("cd w && %s --diskspd-dry-run && test -f own", job);
    shell_expect(1, "cd w && %s --name=k --filename=missing", job);
    shell_ok("cd w && test -f own && flock locked %s && test -L link", job);
    ck_assert_str_eq(listing(), "linked=8192 locked=8192 taken=8192 zeros=8192 ");
}

static const char *const written_data[] = {
    "",
    "--fallocate=none --rw=randwrite",
    "--bs=2300",
    "--refill_buffers",
    "--buffer_pattern=0xdeadbeef",
    "--buffer_pattern='\"seven!!\"' --bs=2300",
    "--buffer_compress_percentage=66 --buffer_pattern=0xdeadbeef --buffer_compress_chunk=4096",
    "--buffer_compress_percentage=50 --dedupe_percentage=30",
};

TEST_EACH(file_of_a_killed_job_is_free_for_the_next, written_data)
{
    struct job job = job_start("exec " JOB "--filename=f --rw=write --size=4m --time_based "
                               "--runtime=60 --rate_iops=2000 %s",
                               written_data[_i]);

    wait_until(shell("test $(tr -d '\\0' < f | wc -c) -gt 200000").status == 0);
    kill(job.pid, SIGKILL);
    job_wait(job);
    shell_ok(JOB "--filename=f --rw=write --size=4k");
    write_precious("f");
    shell_expect(1, JOB "--filename=f --rw=write --size=4k %s", written_data[_i]);
}

TEST(device_is_used_within_its_size_and_stays_free)
{
    const char *device = loop_device("image", 8 * MIB, 0);
    const char *job = "--direct=1 --rw=write --bs=64k --buffer_pattern=0xdeadbeef";
    double before = device_bytes(device, DEVICE_WRITTEN);

    shell_ok(JOB "--filename=%s %s --offset=1m --size=2m", device, job);
    ck_assert_double_eq(device_bytes(device, DEVICE_WRITTEN) - before, 2 * MIB);
    shell_ok("cmp -n 1048576 image /dev/zero && cmp -i 3145728 -n 5242880 image /dev/zero");
    shell_ok("diskspd-fio --name=%s %s --size=25%% --offset_increment=25%% --numjobs=4", device,
             job);
    ck_assert_double_eq(device_bytes(device, DEVICE_WRITTEN) - before, 10 * MIB);
    ck_assert_str_eq(shell_ok("tr -d '\\0' < image | wc -c").out, "8388608\n");
}

TEST(file_system_needs_consent_and_a_mounted_one_is_never_written)
{
    const char *device = mount_small("ext4", 16 * MIB, "m");
    const char *job = test_format(JOB "--filename=%s --rw=write --size=64k --unlink=1", device);

    assert_contains(
        shell_expect(1, "%s --allow_mounted_write=1 --diskspd-overwrite=%s", job, device).err,
        "mounted");
    shell_ok(JOB "--filename=%s --size=64k && umount m", device);

    const char *before = checksum(device);

    assert_contains(shell_expect(1, "%s", job).err,
                    test_format("add --diskspd-overwrite=%s", device));
    ck_assert_str_eq(checksum(device), before);
    shell_ok("%s --diskspd-overwrite=%s && test -b %s", job, device, device);
    ck_assert_str_ne(checksum(device), before);
}

/* ---- A file that the user fills while its job is idle ---- */

#define PACED_NEIGHBOUR " --name=b --filename=f --size=64k --time_based --runtime=60 --rate_iops=10"

static void copy_over(const char *path)
{
    shell_ok("yes mine | head -c 1M >mine; cp mine %s", path);
}

TEST(data_that_arrives_during_the_delay_is_not_written_over)
{
    struct job job = job_start("exec diskspd-fio --name=a --filename=k --size=1m --rw=write "
                               "--numjobs=2 --startdelay=3 --unlink=1");

    wait_until(shell("grep -qx " WORKER_THREAD_NAME " /proc/%d/task/*/comm", job.pid).status == 0);
    copy_over("k");
    assert_contains(expect_status(job_wait(job), 1).err, "--diskspd-overwrite");
    shell_ok("cmp k mine");
    ck_assert_int_ne(shell("diskspd-fio --name=a --filename=k --size=1m --rw=write").status, 0);
    shell_ok("cmp k mine");
}

static const char *const lengths[] = { "", "--time_based --runtime=500ms" };

TEST_EACH(data_that_arrives_after_the_job_has_finished_is_kept, lengths)
{
    struct job job = job_start("exec diskspd-fio --name=a --filename=k --size=1m --rw=write "
                               "--fallocate=none --unlink=1 %s" PACED_NEIGHBOUR,
                               lengths[_i]);

    wait_until(shell("test $(stat -c %%s k) = 1048576").status == 0);
    sleep_ms(1500);
    copy_over("k");
    kill(job.pid, SIGINT);
    job_wait(job);
    shell_ok("cmp k mine");
    ck_assert_int_ne(shell("diskspd-fio --name=a --filename=k --size=1m --rw=write").status, 0);
    shell_ok("cmp k mine");
}

TEST(writers_that_take_turns_at_a_file_do_not_suspect_each_other)
{
    shell_ok(
        "diskspd-fio --filename=k --size=1m --rw=write --unlink=1 --name=a --name=b "
        "--startdelay=300ms --numjobs=3 --name=c --startdelay=600ms --number_ios=1; test ! -e k");
}

TEST(a_job_that_only_reads_sends_no_flush)
{
    struct model_disk disk = model_start("m", (struct model){ .size_bytes = MIB });

    shell_ok("diskspd-fio --name=a --filename=%s", disk.path);
    ck_assert_uint_eq(model_only(model_log(&disk), MODEL_READ).count, 256);
    ck_assert_uint_eq(model_only(model_log(&disk), MODEL_FLUSH).count, 0);
}

TEST(a_limit_on_flushes_sees_the_one_at_the_end)
{
    /* 16 writes are followed by three flushes, and then by that of end_fsync. */
    struct model_disk disk = model_start(
        "m",
        (struct model){ .size_bytes = MIB,
                        .faults = { { MODEL_STALL, MODEL_FLUSH, .nth = 4, .stall_ms = 1500 } } });

    shell_expect(4,
                 "diskspd-fio --name=a --filename=%s --direct=1 --rw=write --bs=64k --fsync=4 "
                 "--end_fsync=1 --diskspd-require='flush.max<1400ms'",
                 disk.path);
}
