/* How requests reach the kernel when a target has a queue of its own, or shares one. Most are asked
 * for by fio's jobs, and the expected orders are those that fio 3.33 gives. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "e2e/trial.h"

#define JOB "diskspd-fio --name=j "

/* The calls of the workers' threads, one to a line. The leak checker cannot work under a tracer. */
static const char *traced(const char *calls, const char *options)
{
    skip_unless_installed("strace");
    if (shell("strace true").status != 0)
        test_skip("tracing is not permitted");
    shell_ok("ASAN_OPTIONS=detect_leaks=0 strace -ff -y -s0 -o trace -e trace=prctl,%s " JOB "%s",
             calls, options);
    return shell_ok("grep -l PR_SET_TIMERSLACK trace.* | xargs grep -hv '^prctl\\|^+++\\|^---'")
        .out;
}

/* Of the last trace: what `sed -E` makes of the calls that it matches. */
static const char *digest(const char *calls, const char *substitution)
{
    write_text("calls", calls);
    return shell_ok("sed -nE 's/%s/p' calls | tr -d '\\n'", substitution).out;
}

#define FILE_NUMBERS "^pread64.*j\\.0\\.([0-9]).*/\\1"

static const struct {
    const char *options, *files;
} turns[] = {
    { "", "012012012012" },
    { "--file_service_type=roundrobin:3", "000111222012" },
    { "--file_service_type=sequential --loops=2", "000011112222000011112222" },
    { "--file_service_type=sequential --loops=2 --rw=randread", "000011112222000011112222" },
    { "--file_service_type=sequential --loops=2 --rw=randread --time_based",
      "000011112222000011112222" },
    { "--file_service_type=sequential --rw=randread --norandommap", "000011112222" },
    { "--openfiles=2", "010101012222" },
    { "--openfiles=2 --loops=2", "010101012222010101012222" },
};

TEST_EACH(files_take_turns_as_in_fio, turns)
{
    const char *calls =
        traced("pread64", test_format("--nrfiles=3 --size=48k %s", turns[_i].options));

    ck_assert_str_eq(digest(calls, FILE_NUMBERS), turns[_i].files);
}

static const char *const timed_modes[] = { "", "--rw=randread", "--rw=randread --norandommap" };

TEST_EACH(a_timed_job_goes_round_all_its_files, timed_modes)
{
    /* A partial block at the end of each file must not shift the turns. */
    const char *files = digest(
        traced("pread64", test_format("--nrfiles=3 --filesize=9k --file_service_type=sequential "
                                      "--time_based --runtime=1 --rate_iops=200 %s",
                                      timed_modes[_i])),
        FILE_NUMBERS);

    ck_assert_str_eq(test_format("%.18s", files), "001122001122001122");
}

static const char *const queueing_engines[] = { "libaio", "io_uring" };

static struct model_log reads_of(const struct model_disk *disk)
{
    return model_only(model_log(disk), MODEL_READ);
}

/* When each read arrived and was answered, over several disks. */
static struct model_log joined(const struct model_disk *disks, size_t count)
{
    struct model_request *all = NULL;
    size_t total = 0;

    for (size_t i = 0; i < count; i++) {
        struct model_log log = reads_of(&disks[i]);

        for (size_t k = 0; k < log.count; k++) {
            size_t at = total;

            ARRAY_APPEND(all, total);
            for (; at > 0 && all[at - 1].arrival_ns > log.requests[k].arrival_ns; at--)
                all[at] = all[at - 1];
            all[at] = log.requests[k];
        }
    }
    return (struct model_log){ test_keep(all), total };
}

TEST_EACH(the_files_of_a_job_share_its_depth_beside_other_jobs, queueing_engines)
{
    struct model model = { .size_bytes = 64 * KIB, .service_us = 100000 };
    struct model_disk disks[] = { model_start("a", model), model_start("b", model),
                                  model_start("c", model) };

    write_text("j.fio", test_format("[global]\ndirect=1\n"
                                    "[two]\nfilename=a/disk:b/disk\nioengine=%s\niodepth=6\n"
                                    "[one]\nfilename=c/disk\nioengine=%s\niodepth=3\n",
                                    queueing_engines[_i], queueing_engines[!_i]));

    const char *xml = shell_ok("diskspd -X j.fio -Rxml").out;

    ck_assert_str_eq(xpath_text(xml, "//Summary/@Backend"), "io_uring+libaio");
    ck_assert_int_eq(xpath_count(xml, "/Results/TimeSpan/Thread"), 2);
    ck_assert_str_eq(xpath_text(xml, "//Summary/Check[@Id='depth']/@Status"), "ok");
    ck_assert_uint_eq(model_peak_depth(joined(disks, 2)), 6);
    ck_assert_uint_eq(model_peak_depth(reads_of(&disks[2])), 3);
    for (size_t i = 0; i < COUNT_OF(disks); i++)
        ck_assert_uint_eq(reads_of(&disks[i]).count, 16);
}

TEST(a_shared_queue_that_stays_shallow_is_suspect)
{
    write_text("j.fio", "[j]\nnrfiles=4\nsize=4m\nioengine=libaio\niodepth=16\n");
    assert_contains(xpath_text(shell_ok("diskspd -X j.fio -Rxml").out,
                               "//Summary/Check[@Id='depth'][@Status='suspect']"),
                    "of the 16 I/Os");
}

TEST(files_that_wait_for_their_turn_are_neither_idle_nor_unsteady)
{
    /* Two of the four files take a second each, and the others are never reached. */
    write_text("j.fio", "[j]\nnrfiles=4\nfilesize=400k\nfile_service_type=sequential\nrate_iops="
                        "100\ntime_based\nruntime=1900ms\n");

    const char *xml = shell_ok("diskspd -X j.fio -Rxml").out;

    ck_assert_double_eq(xpath_metric(xml, "j4.ios"), 0);
    ck_assert_str_eq(xpath_text(xml, "//Summary/Check[@Id='idle']/@Status"), "ok");
    ck_assert_int_eq(xpath_count(xml, "//Summary/Check[@Id='drift' or @Id='rate']"), 2);
    assert_lacks(xpath_text(xml, "//Summary/Check[@Id='drift']"), " to 0");
    assert_between(xpath_metric(xml, "j1.sustained"), 1, INFINITY);
}

TEST(a_slow_file_of_a_job_is_a_straggler)
{
    for (unsigned i = 0; i < 3; i++)
        model_start(test_format("m%u", i), (struct model){ .size_bytes = 25 * BLOCK,
                                                           .service_us = i == 1 ? 60000 : 1000 });
    write_text("j.fio", "[j]\nfilename=m0/disk:m1/disk:m2/disk\ndirect=1\n");
    ck_assert_str_eq(xpath_text(shell_ok("diskspd -X j.fio -Rxml").out,
                                "//Summary/Check[@Id='straggler'][@For='j2']/@Status"),
                     "suspect");
}

TEST(the_pace_and_the_times_are_the_whole_jobs)
{
    write_text("j.fio", "[j]\nnrfiles=4\nsize=1m\nrate_iops=100\ntime_based\nruntime=500ms\n"
                        "[longer]\nsize=1m\nrate_iops=10\ntime_based\nruntime=1\n");

    const char *xml = shell_ok("diskspd -X j.fio -Rxml").out;

    assert_between(xpath_number(xml, "sum(//Thread[Id=0]/Target/ReadCount)"), 4, 52);
}

TEST(exitall_waits_for_every_file_of_a_job)
{
    write_text("j.fio", "[global]\nexitall\n[j]\nnrfiles=4\nsize=1m\nfile_service_type=sequential\n"
                        "[endless]\nsize=1m\nrate_iops=10\ntime_based\nruntime=40\n");

    const char *xml = shell_ok("diskspd -X j.fio -Rxml").out;

    ck_assert_double_eq(xpath_number(xml, "sum(//Thread[Id=0]/Target/ReadCount)"), 256);
    assert_between(xpath_number(xml, "//TestTimeSeconds"), 0, 30);
}

/* "s4" submits four requests, and "14" waits for one to four completions. */
#define AIO_CALLS                                                                                  \
    "^io_(s)ubmit\\([^,]*, ([0-9]+).*|^io_getevents\\([^,]*, ([1-9]), ([0-9]+).*/\\1\\2\\3\\4 "

static const struct {
    const char *options, *calls;
} batches[] = {
    { "--size=64k --iodepth=8 --iodepth_batch=4 --iodepth_batch_complete=4",
      "s4 s4 44 s4 44 s4 44 44 " },
    { "--size=40k --iodepth=4 --iodepth_low=1",
      "s1 s1 s1 s1 11 11 11 s1 s1 s1 11 11 11 s1 s1 s1 11 11 11 11 " },
};

TEST_EACH(requests_are_submitted_and_awaited_as_the_job_says, batches)
{
    model_start("m", (struct model){ .service_us = 1000 });

    const char *calls = traced(
        "io_submit,io_getevents",
        test_format("--filename=m/disk --direct=1 --ioengine=libaio %s", batches[_i].options));

    ck_assert_str_eq(digest(calls, AIO_CALLS), batches[_i].calls);
}

static const char *const unusual_queues[] = {
    "--ioengine=io_uring --iodepth_batch=0 --iodepth_batch_complete=64",
    "--ioengine=libaio --iodepth_batch_complete=20 --iodepth_batch_complete_max=24",
    "--ioengine=io_uring --iodepth_batch_complete=0",
    "--ioengine=libaio --iodepth_batch_complete=0",
    "--ioengine=libaio --iodepth_batch=99",
    "--ioengine=io_uring --force_async=4",
    "--ioengine=io_uring --sqthread_poll",
    "--ioengine=io_uring --iodepth_low=3 --fixedbufs --registerfiles",
};

/* 101 blocks, so that the last wait is for fewer than a batch. */
TEST_EACH(every_kind_of_queue_reads_each_block_once, unusual_queues)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 101 * BLOCK, .service_us = 2000 });

    shell_ok(JOB "--filename=m/disk --direct=1 --iodepth=32 %s", unusual_queues[_i]);

    struct model_log log = reads_of(&disk);
    for (uint64_t block = 0; block < 101; block++)
        ck_assert_uint_eq(count_within(log, block * BLOCK, (block + 1) * BLOCK), 1);
    assert_between(model_peak_depth(log), 1, 32);
}

static const struct {
    const char *setting, *thread;
} kernel_threads[] = { { "Queue.AsyncEvery=4", "iou-wrk" },
                       { "Queue.KernelSubmits=true", "iou-sqp" } };

/* Cached reads need neither thread of themselves. */
TEST_EACH(the_kernel_lends_the_thread_that_was_asked_for, kernel_threads)
{
    shell_ok("diskspd -c1M -W0 -d0.01 t && cat t >/dev/null");

    struct job job = job_start("exec diskspd -b4K -W0 -d50 --set %s t", kernel_threads[_i].setting);

    wait_until(
        shell("grep -q %s /proc/%d/task/*/comm", kernel_threads[_i].thread, job.pid).status == 0);
    kill(job.pid, SIGINT);
    assert_between(job_wait(job).seconds, 0, 45);
}

TEST(flushes_and_trims_block_under_libaio)
{
    const char *calls = traced("io_submit,fsync", "--rw=write --size=32k --fsync=3 --direct=1 "
                                                  "--ioengine=libaio --iodepth=4");

    ck_assert_str_eq(digest(calls, "^(io_(s)ubmit|(f)sync).*/\\2\\3"), "sssfsssfss");
    shell_ok("rm trace.*");
    calls = traced("io_submit,fsync", "--rw=write --size=32k --fsync=3 --direct=1 "
                                      "--ioengine=libaio --iodepth=8 --iodepth_batch=8");
    ck_assert_str_eq(digest(calls, "^(io_submit\\([^,]*, ([0-9])|(f)sync).*/\\2\\3"), "3f3f2");

    struct model_disk disk = model_start("m", (struct model){ .size_bytes = 16 * BLOCK });
    shell_ok(JOB "--filename=m/disk --rw=trim --direct=1 --ioengine=libaio --iodepth=4 "
                 "--diskspd-overwrite=m/disk");
    ck_assert_uint_eq(model_only(model_log(&disk), MODEL_TRIM).count, 16);
}

static const char *const plain_engines[] = { "psync",   "sync",  "pvsync",
                                             "pvsync2", "vsync", "posixaio" };

TEST_EACH(engines_without_a_queue_ignore_iodepth, plain_engines)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 8 * BLOCK, .service_us = 5000 });

    shell_ok(JOB "--filename=m/disk --direct=1 --iodepth=8 --ioengine=%s", plain_engines[_i]);
    ck_assert_str_eq(offsets_kib(reads_of(&disk), 8), "0 4 8 12 16 20 24 28");
    ck_assert_uint_eq(model_peak_depth(reads_of(&disk)), 1);
}

TEST(threads_keep_to_their_cpus)
{
    cpu_set_t allowed;

    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    if (!CPU_ISSET(0, &allowed) || !CPU_ISSET(1, &allowed))
        test_skip("this needs CPUs 0 and 1");
    write_text("calls", traced("sched_setaffinity",
                               "--size=4k --cpus_allowed=0-1 --name=split --size=4k --numjobs=3 "
                               "--cpumask=3 --cpus_allowed_policy=split --name=free --size=4k"));
    ck_assert_str_eq(shell_ok("grep -o '\\[.*\\]' calls | LC_ALL=C sort | tr -d '\\n'").out,
                     "[0 1][0][1][1]");
}

TEST(storage_that_cannot_poll_is_not_measured)
{
    struct model_disk disk = model_start("m", (struct model){ 0 });

    assert_contains(
        shell_expect(1, JOB "--filename=m/disk --direct=1 --ioengine=io_uring --hipri").err,
        "m/disk cannot be polled");
    ck_assert_uint_eq(reads_of(&disk).count, 0);
}

TEST(many_files_raise_the_limit_on_descriptors_or_name_it)
{
    shell_ok("ulimit -Sn 64; " JOB "--nrfiles=200 --filesize=4k");
    assert_contains(shell_expect(1, "ulimit -n 64; " JOB "--nrfiles=200 --filesize=4k").err,
                    "ulimit -n");
}

static const struct {
    const char *options, *blamed;
} refusals[] = {
    { "--ioengine=external:./engine.so", "ioengine" },
    { "--ioengine=null", "ioengine" },
    { "--ioengine=libaio --direct=1 --hipri", "hipri" },
    { "--ioengine=io_uring --hipri", "hipri" },
    { "--force_async=2", "force_async" },
    { "--ioengine=mmap --direct=1", "direct" },
    { "--ioengine=vsync --iodepth=4 --iodepth_batch=4", "iodepth_batch" },
    { "--nrfiles=2 --file_service_type=zipf:1.2", "file_service_type" },
    { "--nrfiles=2 --file_service_type=random:0", "file_service_type" },
    { "--nrfiles=4097", "nrfiles" },
    { "--mem=mmap:victim", "mem" },
    { "--mem_align=512", "mem_align" },
    { "--cpus_allowed=3-1", "cpus_allowed" },
    { "--cpus_allowed=0,", "cpus_allowed" },
    { "--cpus_allowed=0-99999999999 --cpus_allowed_policy=split", "cpus_allowed" },
    { "--cpumask=0", "cpumask" },
    { "--prioclass=1", "prioclass" },
    { "--prio=2", "prio" },
    { "--nice=-5", "nice" },
    { "--io_submit_mode=offload", "io_submit_mode" },
};

TEST_EACH(what_cannot_be_honoured_is_refused_by_name, refusals)
{
    struct ran ran = shell(JOB "--size=1g --parse-only %s", refusals[_i].options);

    ck_assert_int_ne(ran.status, 0);
    assert_contains(ran.err, test_format("%s is refused", refusals[_i].blamed));
}

static const struct {
    const char *lines, *path, *value;
} elements[] = {
    { "ioengine=mmap", "MemoryMappedIo", "true" },
    { "iomem=shmhuge", "UseLargePages", "true" },
    { "prioclass=3", "IOPriority", "1" },
    { "prioclass=2\nprio=7", "IOPriority", "2" },
    { "ioengine=posixaio\niodepth=8\nnrfiles=3", "RequestCount", "3" },
    { "ioengine=io_uring\nforce_async=4", "Queue/AsyncEvery", "4" },
    { "ioengine=pvsync2\ndirect=1\nhipri", "Poll", "true" },
    { "nrfiles=2\nfile_service_type=random:4", "SharedQueue[@Order='random']/@Turn", "4" },
};

TEST_EACH(a_converted_job_is_a_valid_profile, elements)
{
    write_text("j.fio", test_format("[j]\nsize=3m\n%s\n", elements[_i].lines));

    const char *xml = shell_ok("diskspd -X j.fio -Rpxml").out;

    assert_valid(xml, "schema/profile.xsd");
    ck_assert_str_eq(xpath_text(xml, "//Target/%s", elements[_i].path), elements[_i].value);
}

static const struct {
    const char *flags, *message;
} mistakes[] = {
    { "--set SharedQueue=q --set target2.RequestCount=9", "RequestCount 9 must be the same" },
    { "--set SharedQueue=q --set target1.RunTime=1", "RunTime must be the same" },
    { "--set SharedQueue=q --set Rate=5", "use Throttle" },
    { "--set SharedQueue=q -F2", "[X30]" },
    { "--set Poll=true", "only direct I/O" },
    { "--set Poll=true -Su --set Queue.Backend=libaio", "needs io_uring" },
    { "--set Queue.CollectAtLeast=3 --set Queue.CollectAtMost=2", "above CollectAtMost" },
    { "--set Cpus=one", "not a list of CPUs" },
    { "--set Cpus=0-2000000000", "may use only CPUs" },
};

TEST_EACH(a_profile_that_contradicts_itself_is_refused, mistakes)
{
    assert_contains(shell_expect(3, "diskspd -c1M %s a b", mistakes[_i].flags).err,
                    mistakes[_i].message);
}

TEST(several_threads_can_share_verified_targets)
{
    const char *xml = shell_ok("diskspd -c1M -b4K -r -w100 -t2 -o4 -Rxml --set Passes=2 --set "
                               "Verify=true --set SharedQueue=q --set SharedQueue.AtOnce=2 "
                               "--set target2.SharedQueue=other a b c d")
                          .out;

    ck_assert_int_eq(xpath_count(xml, "/Results/TimeSpan/Thread"), 4);
    ck_assert_double_eq(xpath_metric(xml, "bytes"), 8 * MIB);
    ck_assert_double_eq(xpath_number(xml, "sum(//Load/@VerifiedBytes)"), 4 * MIB);
}
