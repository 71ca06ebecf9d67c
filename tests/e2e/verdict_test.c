/* A pass needs evidence for everything that happened in the window. The expected values follow from
 * the model disk's settings; tests/property draws such cases at random. */
#include <signal.h>

#include "e2e/trial.h"

#define CHECK_STATUS(xml, id) xpath_text((xml), "//Summary/Check[@Id='%s']/@Status", (id))

static struct model_disk faulty_disk(struct model_fault fault)
{
    hurry();
    return model_start("m",
                       (struct model){ .service_us = 4000, .channels = 4, .faults = { fault } });
}

static struct model_disk stalling_disk(unsigned from_ms, unsigned until_ms)
{
    return faulty_disk((struct model_fault){
        .kind = MODEL_STALL, .from_ms = from_ms, .stall_ms = until_ms - from_ms });
}

static struct model_disk plain_disk(const char *folder, unsigned service_us, uint64_t size_bytes)
{
    hurry();
    return model_start(folder,
                       (struct model){ .service_us = service_us, .size_bytes = size_bytes });
}

TEST_EACH(requests_that_outlast_the_window_count_against_a_limit, queued_backends)
{
    struct model_disk disk = stalling_disk(2900, 5900);
    struct trial trial =
        trial_expect(4, &disk, "-r -o4 -Su -d3 --require 'max<500ms' %s", queued_backends[_i]);

    assert_between(xpath_metric(trial.xml, "max"), 3000, 3500);
    ck_assert_double_eq(xpath_metric(trial.xml, "outstanding"), 4);
    ck_assert_double_eq(xpath_metric(trial.xml, "ios"), (double)trial.log.count - 4);
    ck_assert_double_eq(xpath_number(trial.xml, "sum(//Thread/Target/IOCount)"),
                        (double)trial.log.count - 4);
}

/* The 100 requests of the second second wait 2 s down to 1 s, and then 4 ms for each four ahead of
 * them. That makes the mean of all 200 about 780 ms. */
TEST(a_stall_under_a_rate_delays_all_that_fall_due)
{
    struct model_disk disk = stalling_disk(1000, 3000);
    struct trial trial =
        trial_expect(4, &disk, "-o512 -Su -d2 --set Rate=100 --require 'p99<200ms'");

    assert_between(xpath_metric(trial.xml, "p99"), 1950, 2300);
    assert_between(xpath_metric(trial.xml, "mean"), 700, 950);
    assert_near(xpath_metric(trial.xml, "ios"), 100, 10);
    assert_near(xpath_metric(trial.xml, "outstanding"), 100, 10);
}

/* With one slot the same 100 are never issued. When the window closes, the first 20 of them have
 * waited 0.8 s or more. */
TEST(requests_that_were_never_issued_have_waited_too)
{
    struct model_disk disk = stalling_disk(1000, 3000);
    struct trial trial = trial_expect(4, &disk, "-o1 -Su -d2 --set Rate=100 --require 'p90<500ms'");

    assert_between(xpath_metric(trial.xml, "p90"), 700, 2300);
    ck_assert_double_eq(xpath_metric(trial.xml, "outstanding"), 1);
}

/* About 100 requests complete before the stall. Then all 100 users come to wait for the one slot,
 * half of them within 0.7 s, and so for 0.8 s or more. */
TEST(users_who_wait_for_a_slot_have_waited_too)
{
    struct model_disk disk = stalling_disk(1000, 2600);
    struct trial trial = trial_expect(
        4, &disk, "-o1 -Su -d2.5 --set Users=100 --set ThinkTime=1000 --require 'p90<500ms'");

    assert_between(xpath_metric(trial.xml, "p90"), 800, 2000);
}

/* Four channels of 10 ms serve 400 a second, so at 600 another 200 pile up in each second. */
static const char *const queue_lengths[] = { "-o8",
                                             "-o1024",
                                             "-o1024 -W1",
                                             "-o8 --set Rate.Arrival=burst",
                                             "-o1024 --set Rate.Arrival=burst",
                                             "-o1024 -t2 --set Rate.Arrival=poisson" };

TEST_EACH(a_rate_that_is_not_reached_is_found_wherever_its_requests_wait, queue_lengths)
{
    hurry();
    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000, .channels = 4 });
    struct trial trial = trial_expect(5, &disk, "-r -Su -d2 --set Rate=600 --require 'p99<20s' %s",
                                      queue_lengths[_i]);

    assert_between(xpath_metric(trial.xml, "shortfall"), 200, 800);
    ck_assert_str_eq(CHECK_STATUS(trial.xml, "rate"), "suspect");
}

/* None of these disks has a limit on its channels. The last window closes just after a burst. */
static const struct {
    unsigned service_us, jitter_us;
    const char *flags;
} keeping_up[] = {
    { 500000, 0, "-d2" },
    { 2000, 400000, "-d2" },
    { 300000, 0, "-d2.1 --set Rate.Arrival=burst" },
};

TEST_EACH(slow_storage_that_keeps_up_has_no_shortfall, keeping_up)
{
    hurry();
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = keeping_up[_i].service_us,
                                         .jitter_us = keeping_up[_i].jitter_us });
    struct trial trial = trial_run(&disk, "-r -Su -o512 --set Rate=200 --require 'p99<20s' %s",
                                   keeping_up[_i].flags);

    ck_assert_double_ge(xpath_metric(trial.xml, "outstanding"), 20);
    assert_between(xpath_metric(trial.xml, "shortfall"), 0, 20);
}

/* 1,000 users share 200 I/Os a second, so each waits 4.9 s. No wait of a 1 s run is that long. */
TEST(a_short_run_does_not_vouch_for_a_long_queue_of_users)
{
    hurry();
    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000, .channels = 2 });

    trial_expect(5, &disk,
                 "-r -Su -o16 -d1 --set ThinkTime=100 --set Users=1000 --require 'p99<2s'");
    trial_run(&disk, "-r -Su -o16 -d1 --set ThinkTime=100 --set Users=100 --require 'p99<2s'");
}

/* 1,000 requests of 64 KiB a second are 62.5 MiB/s, and of half that size 31. */
TEST(transfers_that_go_short_lower_the_rate_at_the_end)
{
    struct model_disk disk = faulty_disk(
        (struct model_fault){ .kind = MODEL_SHORT, .from_ms = 1500, .count = MODEL_FOREVER });
    struct trial trial = trial_expect(4, &disk, "-r -Su -b64K -o16 -d2 --require 'mibps>35'");

    ck_assert_double_gt(xpath_metric(trial.xml, "mibps"), 35);
}

/* 200 writes and a flush take 1.4 s, and 100 more another 0.4 s. Then 25 complete in a second. */
TEST(a_fall_shows_in_a_window_of_one_flush_cycle)
{
    struct model_fault slow = { MODEL_SLOW, MODEL_WRITE, .from_ms = 1800, .count = MODEL_FOREVER,
                                .slow_us = 40000 };

    hurry();
    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 4000, .durable_us = 600000, .faults = { slow } });
    struct trial trial =
        trial_expect(4, &disk, "-r -w100 -o1 -Su -d3 --set FlushEvery=200 --require 'iops>70'");

    ck_assert_double_gt(xpath_metric(trial.xml, "iops"), 70);
}

static const struct {
    enum model_op op;
    uint64_t nth;
    double writes, flushes;
} failures[] = { { MODEL_WRITE, 1, 1, 0 },
                 { MODEL_WRITE, 3, 1, 0 },
                 { MODEL_FLUSH, 3, 0, 1 },
                 { MODEL_FLUSH, 1, 0, 1 } };

TEST_EACH(a_commit_fails_with_its_write_or_its_flush, failures)
{
    struct model_disk disk =
        faulty_disk((struct model_fault){ MODEL_ERROR, failures[_i].op, .nth = failures[_i].nth });
    const char *xml = trial_expect(1, &disk, "-w100 -o1 -Su -d5 --set FlushEvery=1").xml;

    ck_assert_double_eq(xpath_metric(xml, "read.errors"), 0);
    ck_assert_double_eq(xpath_metric(xml, "write.errors"), failures[_i].writes);
    /* Flushes have no metrics until one has been issued. */
    ck_assert_double_eq(xpath_number(xml, "sum(//Summary/Metric[@Name='flush.errors']/@Value)"),
                        failures[_i].flushes);
    ck_assert_double_eq(xpath_metric(xml, "commit.errors"), 1);
    ck_assert_double_eq(xpath_metric(xml, "errors"), 1);
}

/* Beside a healthy log, the second disk holds its first flush for the whole window, or gets none.
 */
TEST_CASES(a_target_without_a_commit_keeps_a_limit_on_commits_from_passing, 2)
{
    plain_disk("log", 5000, 64 * BLOCK);
    faulty_disk((struct model_fault){ MODEL_STALL, MODEL_FLUSH, .nth = 1, .stall_ms = 3000 });

    struct ran ran =
        shell_expect(5,
                     "DISKSPD_OVERWRITE=files diskspd -Rxml -b4K -w100 -o1 -Su -W0 -d2 --set "
                     "target1.FlushEvery=1 "
                     "--set target2.FlushEvery=%d --require 'commit.p50<1s' log/disk m/disk",
                     _i ? 100000 : 1);

    ck_assert(xpath_metric(ran.out, "target1.commit.ios") > 2);
    ck_assert_str_eq(xpath_text(ran.out, "//Summary/Check[@Id='%s'][@For='target2']/@Status",
                                _i ? "durability" : "idle"),
                     "suspect");
}

/* The 15th write outlasts the window, and the next flush would have followed the 20th. */
TEST(a_stalled_write_that_no_flush_follows_counts_against_commits)
{
    struct model_disk disk =
        faulty_disk((struct model_fault){ MODEL_STALL, MODEL_WRITE, .nth = 15, .stall_ms = 1500 });
    struct trial trial =
        trial_expect(4, &disk, "-w100 -o1 -Su -d1 --set FlushEvery=10 --require 'commit.max<1s'");

    ck_assert_uint_eq(model_only(trial.log, MODEL_FLUSH).count, 1);
    ck_assert_double_eq(xpath_metric(trial.xml, "commit.ios"), 1);
    assert_between(xpath_metric(trial.xml, "commit.max"), 1500, 2000);
}

/* One slot serves 25 commits a second, and the fewest users would ask for 1,900. */
TEST(a_limit_on_flushes_does_not_excuse_users_who_wait)
{
    struct model_disk disk = plain_disk("m", 20000, 0);
    struct trial trial = trial_expect(4, &disk,
                                      "-w100 -o1 -Su -d0.2 --set FlushEvery=1 --set ThinkTime=100 "
                                      "--vary Users=190..200 --require 'flush.max<5s'");

    assert_contains(xpath_text(trial.xml, "//Answer"), "left waiting");
}

TEST(write_through_does_not_make_a_mapping_durable)
{
    const char *xml = shell_ok("diskspd -Rxml -c1M -W0 -d0.05 -w100 -Sm -Sw t.dat").out;

    ck_assert_str_eq(CHECK_STATUS(xml, "durability"), "suspect");
    shell_expect(3, "diskspd -c1M -w100 -Sm -Sw --require 'commit.p99<1s' t.dat");
}

/* 40 writes of 10 ms and a flush of 400 ms make 50 a second. The first window closes in a flush. */
static const char *const flush_cycles[] = { "-d2.25 --set FlushEvery=40",
                                            "-f320K --set Passes=1 --set FlushEvery=80" };

TEST_EACH(a_routine_flush_is_no_fall_of_the_rate, flush_cycles)
{
    hurry();
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 10000, .durable_us = 390000 });

    trial_run(&disk, "-w100 -o1 -Su --require 'iops>20' %s", flush_cycles[_i]);
}

/* The same load, but from 3.4 s on no flush takes under 3 s, or no write under 100 ms. */
static const struct model_fault falls_among_flushes[] = {
    { MODEL_SLOW, MODEL_FLUSH, .from_ms = 3400, .count = MODEL_FOREVER, .slow_us = 3000000 },
    { MODEL_SLOW, MODEL_WRITE, .from_ms = 3400, .count = MODEL_FOREVER, .slow_us = 100000 },
};

TEST_EACH(routine_flushes_hide_no_fall, falls_among_flushes)
{
    hurry();
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 10000,
                                         .durable_us = 390000,
                                         .faults = { falls_among_flushes[_i] } });
    struct trial trial =
        trial_expect(4, &disk, "-w100 -o1 -Su -d6 --set FlushEvery=40 --require 'iops>20'");

    ck_assert_double_gt(xpath_metric(trial.xml, "iops"), 20);
}

/* Four channels of 4 ms give 1,000 a second, and of 13.3 ms 300. The mean is 650. */
TEST(a_limit_on_the_rate_must_hold_at_the_end)
{
    struct model_disk disk = faulty_disk((struct model_fault){
        .kind = MODEL_SLOW, .from_ms = 1500, .count = MODEL_FOREVER, .slow_us = 13333 });
    struct trial trial = trial_expect(4, &disk, "-r -o16 -Su -d3 --require 'iops>600'");

    assert_between(xpath_metric(trial.xml, "iops"), 450, 700);
    assert_between(xpath_metric(trial.xml, "sustained"), 200, 350);
}

TEST(a_stored_run_is_held_to_its_last_rate_too)
{
    struct model_disk disk = faulty_disk((struct model_fault){
        .kind = MODEL_SLOW, .from_ms = 1000, .count = MODEL_FOREVER, .slow_us = 13333 });

    write_text("result.xml", trial_run(&disk, "-r -o16 -Su -d2").xml);
    shell_expect(4, "diskspd --report result.xml --require 'iops>500'");
    shell_ok("diskspd --report result.xml --require 'iops>100'");
}

/* Over the whole window each rate is well above its limit. In the last second, no write completes
 * in the first row, and in the second eight slots of 80 ms give 100 IOPS. */
static const struct {
    const char *flags;
    unsigned ops, slow_us;
} hidden_falls[] = {
    { "-w10 -o512 --set Rate=500 --require 'write.iops>20'", MODEL_WRITE, 1200000 },
    { "-o8 --set Rate=50 --set Rate.Per=0.1 --set Rate.Arrival=burst --require 'iops>300'", 0,
      80000 },
};

TEST_EACH(other_operations_and_bursts_hide_no_fall, hidden_falls)
{
    struct model_fault slow = { .kind = MODEL_SLOW,
                                .ops = hidden_falls[_i].ops,
                                .from_ms = 2000,
                                .count = MODEL_FOREVER,
                                .slow_us = hidden_falls[_i].slow_us };
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 4000, .faults = { slow } });

    hurry();
    trial_expect(4, &disk, "-r -Su -d3 %s", hidden_falls[_i].flags);
}

/* The first three bursts of 40 are served, which makes 240 a second. Of the last two, four are. */
TEST(a_fall_shows_in_a_window_of_five_bursts)
{
    struct model_disk disk = faulty_disk((struct model_fault){
        .kind = MODEL_SLOW, .from_ms = 280, .count = MODEL_FOREVER, .slow_us = 160000 });

    trial_expect(4, &disk,
                 "-r -Su -o4 -d0.5 --set Rate=40 --set Rate.Per=0.1 --set Rate.Arrival=burst "
                 "--require 'iops>150'");
}

TEST(a_commit_holds_the_slowest_write_that_its_flush_covers)
{
    struct model_disk disk = faulty_disk((struct model_fault){
        .kind = MODEL_SLOW, .ops = MODEL_WRITE, .from_ms = 300, .slow_us = 900000 });
    struct trial trial = trial_expect(
        4, &disk, "-r -Su -o4 -w100 -d2 --set FlushEvery=16 --require 'commit.max<300ms'");

    assert_between(xpath_metric(trial.xml, "commit.max"), 900, 2000);
}

TEST(a_freeze_in_the_middle_is_drift)
{
    struct model_disk disk = stalling_disk(600, 1400);
    struct trial trial = trial_run(&disk, "-r -o16 -Su -d2");

    assert_between(xpath_metric(trial.xml, "iops"), 300, 610);
    ck_assert_str_eq(CHECK_STATUS(trial.xml, "drift"), "suspect");
}

/* The 180 requests that the warm-up missed come on top of the window's own 200. */
TEST(a_throttle_that_catches_up_in_the_window_is_flagged)
{
    struct model_disk disk = stalling_disk(100, 1000);
    struct trial trial = trial_run(&disk, "-r -Su -g200i -W1 -d1");

    assert_between(xpath_metric(trial.xml, "iops"), 250, 385);
    ck_assert_str_eq(CHECK_STATUS(trial.xml, "rate"), "suspect");
}

/* Whether or not the pause breaks the limit, the figures are not the storage's. */
static const char *const limits_around_a_pause[] = { "max<200ms", "max<20s" };

TEST_EACH(a_process_that_was_stopped_gives_no_verdict, limits_around_a_pause)
{
    struct model_disk disk = plain_disk("m", 4000, 0);
    struct job job = trial_start(&disk, "-r -Su -d2 --require '%s'", limits_around_a_pause[_i]);

    trial_await(&disk, job, 20);
    kill(job.pid, SIGSTOP);
    sleep_ms(600);
    kill(job.pid, SIGCONT);
    ck_assert_str_eq(xpath_text(trial_end(&disk, job, 5).xml, "//Summary/@Trust"), "invalid");
}

/* No request takes under 4 ms. The lightest probes hold fewer than the 100 that a p99 needs. */
static const char *const hopeless_searches[] = {
    "-o4 -d0.15 --vary Rate=500..20000 --require 'p99<1us'",
    "-o1 -d0.15 --vary BlockSize=4K..128M --require 'p99<0.2ms'",
};

TEST_EACH(probes_without_the_metric_confirm_no_capacity, hopeless_searches)
{
    struct model_disk disk = plain_disk("m", 4000, 256 * MIB);
    struct ran ran = job_wait(trial_start(&disk, "-Su %s", hopeless_searches[_i]));

    assert_between(ran.status, 4, 5);
    ck_assert_int_gt(xpath_count(ran.out, "//Probe"), 0);
    ck_assert_int_eq(xpath_count(ran.out, "//Point[@Mark='capacity']"), 0);
}

TEST(nothing_is_not_as_good_as_a_baseline_of_nothing)
{
    struct model_disk disk = plain_disk("m", 300000, 0);

    write_text("base.xml", trial_run(&disk, "-Su -d0.1 --repeat 3").xml);
    struct trial trial =
        trial_expect(5, &disk, "-Su -d0.1 --repeat 3 --baseline base.xml --require 'iops~5%%'");

    ck_assert_double_eq(xpath_metric(trial.xml, "ios"), 0);
    ck_assert_str_eq(xpath_text(trial.xml, "/Results/Experiment/@Verdict"), "inconclusive");
}

/* Either way a write takes 21 ms to become durable; a flush adds a request of 1 ms. */
TEST(a_flushed_write_costs_as_much_as_one_written_through)
{
    hurry();
    struct model_disk disk =
        model_start("m", (struct model){ .service_us = 1000, .durable_us = 20000 });
    struct trial trial = trial_run(&disk, "-b8K -w100 -o1 -Su -d0.5 --repeat 2 "
                                          "--vary WriteThrough:FlushEvery=false:1,true:0");
    const char *leading = xpath_text(trial.xml, "/Results/Experiment/@LatencyMetric");

    assert_contains(leading, "commit.");
    for (int point = 1; point <= 2; point++)
        assert_between(xpath_number(trial.xml,
                                    "//Summary[@Point=%d]/Metric[@Name='commit.p50']/@Value",
                                    point),
                       20.9, 30);
    assert_near(xpath_number(trial.xml, "//Point[2]/Change[@Name='%s']/@Percent", leading), 0, 50);
}

/* The kernel gives a FUSE file one trim at a time, so 20 ms allow 50 a second at any depth. */
static const struct {
    const char *loads;
    const char *knee;
} trim_sweeps[] = {
    { "RequestCount=1,4,16", "1" },
    { "Rate=10,25,100,200", "100" },
};

TEST_EACH(a_sweep_of_trims_has_the_knee_of_the_trims, trim_sweeps)
{
    struct model_disk disk = plain_disk("m", 20000, 0);
    struct trial trial =
        trial_run(&disk, "-Su -r -d2 --set TrimRatio=100 --vary %s", trim_sweeps[_i].loads);

    ck_assert_str_eq(xpath_text(trial.xml, "//Point[@Mark='knee']/Setting/@Value"),
                     trim_sweeps[_i].knee);
    assert_between(
        xpath_number(trial.xml, "//Point[@Mark='knee']/Metric[@Name='trim.iops']/@Value"), 40, 50);
    assert_lacks(xpath_text(trial.xml, "//Answer"), " 0 IOPS");
}

/* Each disk serves 50 a second, for 0.4 s, 1 s and 2 s. */
TEST(targets_with_passes_each_have_their_own_rate)
{
    static const unsigned blocks[] = { 20, 50, 100 };

    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        plain_disk(test_format("m%zu", i), 20000, blocks[i] * BLOCK);
    const char *xml = shell_ok("diskspd -Rxml -Su -b4K -o1 --set Passes=1 m0/disk m1/disk m2/disk "
                               "--require 'target1.iops>30'")
                          .out;

    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        ck_assert_double_eq(xpath_metric(xml, test_format("target%zu.ios", i + 1)), blocks[i]);
        assert_between(xpath_metric(xml, test_format("target%zu.iops", i + 1)), 35, 50);
    }
    ck_assert_int_eq(xpath_count(xml, "//Check[@Id='depth' or @Id='drift'][@Status='suspect']"), 0);
}
