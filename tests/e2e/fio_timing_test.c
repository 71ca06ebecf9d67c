/* When jobs run and how fast: what they become, and what a model disk sees of them. */
#include "e2e/trial.h"

#define SPAN "/Profile/TimeSpans/TimeSpan"

static struct ran translate(int status, const char *job)
{
    write_text("j.fio", test_format("[global]\nfilename=f\nsize=1m\n%s\n", job));
    return shell_expect(status, "diskspd -X j.fio -Rpxml");
}

static const struct {
    const char *job, *holds;
} translations[] = {
    { "[a]\ntime_based\nruntime=1m\nramp_time=2\nnumjobs=2\nexitall",
      "Duration = 60 and Warmup = 2 and not(EndWith | PartialPasses | .//RunTime | .//Passes)" },
    { "[a]\ntime_based\nruntime=7", "Duration = 7 and Warmup = 0" },
    { "[a]\nruntime=7\nramp_time=1", "Duration = 7 and PartialPasses and .//RampTime = 1" },
    { "[a]\ntime_based", "not(Duration) and .//Passes" },
    { "runtime=5\n[a]\ntime_based\n[b]", "not(Duration) and count(.//RunTime[. = 5]) = 2" },
    { "[a]\nstartdelay=3", ".//StartDelay[not(@Since)] = 3" },
    { "[a]\n[b]\nstonewall\nstartdelay=3", ".//StartDelay[@Since = 'batch'] = 3" },
    { "[a]\n[b]\n[c]\nstonewall\nexitall", "EndWith = 'first' and count(.//Target) = 2" },
    { "[a]\nrw=randrw\nrate=64k\nrate_process=poisson",
      ".//Throttle[@ReadBytes = 65536][@WriteBytes = 65536][@Gaps = 'poisson'][count(@*) = 3]" },
    { "[a]\nrw=rw\nrate_iops=,30", ".//Throttle[@WriteIops = 30][count(@*) = 1]" },
    { "[a]\nrw=rw\nrate_iops=30,", ".//Throttle[@ReadIops = 30][count(@*) = 1]" },
    { "[a]\nbsrange=4k-16k\nrate_iops=100", ".//Throttle/@ReadBytes = 409600" },
    { "[a]\nthinktime=500\nthinktime_blocks=4", ".//Pause[@Every = 4] = 0.0005" },
    { "[a]\nioengine=libaio\niodepth=64\nlatency_target=2ms\nlatency_window=30s\n"
      "latency_percentile=99.90",
      "Duration = 30 and not(.//Passes) and .//Vary/@To = 64 and .//Require/@Metric = 'p99.9'" },
};

TEST_EACH(a_job_becomes_its_elements, translations)
{
    const char *xml = translate(0, translations[_i].job).out;

    ck_assert_int_eq(xpath_count(xml, SPAN "[%s]", translations[_i].holds), 1);
}

#define QUEUED "[a]\nioengine=libaio\niodepth=8\nlatency_target=1ms\n"

static const struct {
    const char *job, *option;
} refusals[] = {
    { "[a]\nrate=1m\nrate_iops=5", "rate_iops=5" },
    { "[a]\nrate_min=1m", "rate_min=1m" },
    { "[a]\nmax_latency=1s", "max_latency=1s" },
    { "[a]\n[b]\nwait_for=a", "wait_for=a" },
    { "exitall\n[a]\n[b]\nnew_group", "exitall" },
    { "exitall\nexit_what=all\n[a]\n[b]\nstonewall", "exit_what=all" },
    { QUEUED, "latency_target=1ms" },
    { QUEUED "latency_window=1s\n[b]", "latency_target=1ms" },
    { QUEUED "latency_window=1s\nlatency_percentile=98", "latency_percentile=98" },
};

TEST_EACH(what_cannot_be_honoured_is_refused_by_name, refusals)
{
    assert_contains(translate(3, refusals[_i].job).err,
                    test_format("%s is refused", refusals[_i].option));
}

static struct ran run(int status, const char *job)
{
    write_text("j.fio", test_format("[global]\ndirect=1\n%s\n", job));
    return shell_expect(status, "DISKSPD_OVERWRITE=files diskspd -X j.fio -Rxml");
}

static struct model_disk start(const char *folder)
{
    hurry();
    return model_start(folder, (struct model){ .service_us = 1000 });
}

TEST(a_rate_overrides_the_mix)
{
    struct model_disk disk = start("a");

    run(0, "[j]\nfilename=a/"
           "disk\nrw=randrw\nrwmixread=90\nrate_iops=20,60\nruntime=1\ntime_based\nsize=1m");
    assert_between(model_only(model_log(&disk), MODEL_WRITE).count, 40, 61);
}

TEST(the_files_of_a_job_share_its_pace)
{
    struct model_disk first = start("a"), second = start("b");

    run(0, "[j]\nfilename=a/disk:b/disk\nrate_iops=40\nruntime=1\ntime_based");
    assert_between(model_only(model_log(&first), MODEL_READ).count, 10, 21);
    assert_between(model_only(model_log(&second), MODEL_READ).count, 10, 21);
}

TEST(a_job_ends_the_others_only_with_its_last_file)
{
    start("a");

    struct model_disk second = start("b");

    start("c");
    run(0, "exitall\n[j]\nfilename=a/disk:b/disk\nsize=400k\nfile_service_type=sequential\n"
           "[other]\nfilename=c/disk\ntime_based\nruntime=50");
    ck_assert_uint_eq(model_only(model_log(&second), MODEL_READ).count, 50);
}

TEST(a_sized_job_that_reaches_its_runtime_is_complete)
{
    start("a");
    ck_assert_str_eq(xpath_text(run(0, "[j]\nfilename=a/disk\nruntime=200ms").out,
                                "//Check[@Id='passes']/@Status"),
                     "ok");
}

TEST(a_job_that_ends_within_its_ramp_fails)
{
    start("a");
    assert_contains(run(1, "[j]\nfilename=a/disk\nsize=40k\nramp_time=30").err, "ramp_time");
}

TEST(latency_target_finds_the_depth_that_the_disk_allows)
{
    hurry();
    /* One request at a time, so latency is 50 ms for each in the queue. */
    model_start("a", (struct model){ .service_us = 50000, .channels = 1 });
    write_text("j.fio", "[j]\nfilename=a/disk\ndirect=1\nrw=randread\nioengine=libaio\niodepth=4\n"
                        "latency_target=140ms\nlatency_percentile=50\nlatency_window=500ms\n");
    assert_contains(shell("diskspd-fio --output-format=json j.fio").out, "\"latency_depth\" : 2,");
}
