/* When requests arrive: throttles, bursts, open-loop rates and users. */
#include <sys/resource.h>

#include "e2e/trial.h"

static struct model_disk timed_disk(unsigned service_us)
{
    hurry();
    return model_start("m", (struct model){ .service_us = service_us });
}

/* Noise only delays a request, so the earliest of a stretch shows where the schedule lies. */
static double schedule_origin_ms(struct model_log log, size_t from, size_t to, double gap_ms)
{
    double origin_ms = INFINITY;

    for (size_t i = from; i < to; i++)
        origin_ms =
            fmin(origin_ms, (double)log.requests[i].arrival_ns / NS_PER_MS - (double)i * gap_ms);
    return origin_ms;
}

/* The first and last quarters keep one schedule, to 0.1% or the disk's resolution. */
static void check_schedule(struct model_log log, double iops)
{
    double gap_ms = 1000 / iops;
    size_t quarter = log.count / 4;

    assert_near(schedule_origin_ms(log, log.count - quarter, log.count, gap_ms),
                schedule_origin_ms(log, 0, quarter, gap_ms),
                fmax(0.001 * gap_ms * 3 * (double)quarter, 0.3));
}

static const struct {
    const char *flags;
    double iops;
} even_rates[] = {
    { "-g2048 -o1", 500 },
    { "-g100i", 100 },
    { "-b512 -g333i -o8 -w50", 333 },
    { "-g1000i -o8 --set Backend=libaio", 1000 },
    { "-g400i -i5 -j100", 400 },
    { "--set Rate=100 -o1", 100 },
    { "--set Rate=3000 -o32", 3000 },
    { "--set Rate=1000 -o8 --set Backend=libaio", 1000 },
    { "--set Rate=7000 --set Rate.Per=30", 7000 / 30.0 },
    { "--set Rate=600 -t3 -o2", 600 },
    { "--set Rate=600 -F2 -o2", 600 },
};

TEST_EACH(a_rate_is_held_and_evenly_spaced, even_rates)
{
    double iops = even_rates[_i].iops;
    struct model_disk disk = timed_disk(0);
    struct trial trial = trial_run(&disk, "-d0.7 -r -Su %s", even_rates[_i].flags);

    check_schedule(trial.log, iops);
    assert_near(samples_quantile(gaps_ms(trial.log), 0.5), 1000 / iops, 200 / iops);
    assert_between(xpath_metric(trial.xml, "iops"), 0.9 * iops, iops + 2);
}

static const struct {
    const char *flags;
    size_t threads;
    double iops_each;
} shared_throttles[] = {
    { "-g2048 -t3", 3, 500 },
    { "-b8K -g250i -F2", 2, 250 },
};

TEST_EACH(a_throttle_applies_to_each_thread_on_each_target, shared_throttles)
{
    struct model_disk b = timed_disk(0), a = model_start("a", (struct model){ 0 });
    size_t count = shared_throttles[_i].threads;
    struct model_log threads[3];

    trial_run(&b, "-d0.6 -r -Su --set Backend=libaio %s %s", shared_throttles[_i].flags, a.path);
    for (int side = 0; side < 2; side++) {
        ck_assert_uint_eq(split_by_thread(model_log(side ? &a : &b), threads, count), count);
        for (size_t i = 0; i < count; i++)
            check_schedule(threads[i], shared_throttles[_i].iops_each);
    }
}

static double children_cpu_s(void)
{
    struct rusage usage;

    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

TEST(one_io_a_second_is_not_unlimited_and_spins_no_core)
{
    struct model_disk disk = timed_disk(0);
    uint64_t began_ns = clock_now_ns();
    struct trial trial = trial_run(&disk, "-b512 -g1i -d2.5");

    ck_assert_uint_eq(trial.log.count, 2);
    ck_assert_uint_ge(trial.log.requests[0].arrival_ns, began_ns + NS_PER_S);
    ck_assert_double_lt(children_cpu_s(), 1);
    assert_near(xpath_metric(trial.xml, "mibps") * MIB,
                2 * 512 / xpath_number(trial.xml, "//Summary/@Seconds"), 0.1);
}

TEST_EACH(a_throttled_thread_catches_up_after_a_stall, all_backends)
{
    hurry();
    struct model_disk disk = model_start(
        "m", (struct model){ .faults = { { MODEL_STALL, .nth = 120, .stall_ms = 150 } } });

    check_schedule(trial_until(400, &disk, "-g500i -o1 -Su %s", all_backends[_i]).log, 500);
}

TEST(a_held_back_target_does_not_hold_up_the_other)
{
    struct model_disk fast = timed_disk(0), held = model_start("held", (struct model){ 0 });
    struct trial trial =
        trial_until(2000, &fast, "-F1 -Su --set target1.Throughput=8 %s", held.path);

    assert_between(model_request_count(&held), 0, trial_seconds(trial) * 8000 / BLOCK + 1);
    ck_assert_double_lt(trial_seconds(trial), 10);
}

static const char *const waiting_loads[] = {
    "-g50i -o1",
    "-g50i -o32",
    "-g50i -o32 --set Backend=libaio",
    "-i1 -j20 -o8",
    "--set Rate=50 -o1",
    "--set Rate=50 -o32 --set SubmitBatch=32",
    "--set Users=1 --set ThinkTime=20 -o8",
};

TEST_EACH(waiting_is_not_service_time, waiting_loads)
{
    struct model_disk disk = timed_disk(2000);
    struct trial trial = trial_until(16, &disk, "-L -Su %s", waiting_loads[_i]);

    assert_between(xpath_number(trial.xml, "//Latency/Bucket[Percentile='25']/TotalMilliseconds"),
                   1.99, samples_quantile(held_ms(trial.log), 0.5) + 4);
}

static const struct {
    const char *flags;
    size_t threads, burst;
} bursts[] = {
    { "-i20 -o1", 1, 20 },
    { "-i20 -o1 -t3", 3, 6 },
    { "-i2 -o1 -t4", 4, 1 },
    { "-i20 -o4 -x", 1, 20 },
    { "-i20 -o4 -F2 --set Backend=libaio", 2, 10 },
};

TEST_EACH(bursts_are_parted_by_the_think_time, bursts)
{
    struct model_disk disk = timed_disk(0);
    size_t count = bursts[_i].threads, burst = bursts[_i].burst;
    struct trial trial =
        trial_until(count * burst * 4 + 1, &disk, "-j100 -r -Su %s", bursts[_i].flags);
    struct model_log threads[4];

    ck_assert_uint_eq(split_by_thread(trial.log, threads, count), count);
    for (size_t i = 0; i < count; i++) {
        struct samples gaps = gaps_ms(threads[i]);
        double shortest_pause_ms = INFINITY;
        size_t long_gaps = 0;

        for (size_t k = 0; k < gaps.count; k++) {
            if ((k + 1) % burst == 0)
                shortest_pause_ms = fmin(shortest_pause_ms, gaps.values[k]);
            else
                long_gaps += gaps.values[k] > 90;
        }
        assert_between(shortest_pause_ms, 70, 105);
        ck_assert_uint_le(long_gaps, 1);
    }
}

TEST_EACH(a_pause_starts_at_the_issue_and_is_within_2_percent, all_backends)
{
    struct model_disk disk = timed_disk(10000);
    struct trial trial = trial_until(20, &disk, "-i1 -j25 -o1 -Su %s", all_backends[_i]);

    assert_near(samples_quantile(gaps_ms(trial.log), 0.35), 25, 0.5);
}

/* Latency from the due time, by the log: request i was due i gaps after the origin. */
static struct samples response_ms(struct model_log log, size_t count, double gap_ms)
{
    double origin_ms = schedule_origin_ms(log, 0, log.count, gap_ms);
    struct samples response = samples_new(count);

    for (size_t i = 0; i < count; i++)
        response.values[i] =
            (double)log.requests[i].reply_ns / NS_PER_MS - origin_ms - (double)i * gap_ms;
    return response;
}

static double table_ms(struct trial trial, const char *percentile)
{
    return xpath_number(trial.xml, "//Latency/Bucket[Percentile='%s']/TotalMilliseconds",
                        percentile);
}

/* A third of the requests wait out part of the stall; the slowest 30 wait from 970 ms up. */
TEST(a_stall_shows_in_the_latency_of_all_that_fell_due)
{
    hurry();
    struct model_disk disk = model_start(
        "m", (struct model){ .faults = { { MODEL_STALL, .nth = 1000, .stall_ms = 1000 } } });
    struct trial trial = trial_run(&disk, "-d3 -o1 -L -Su --set Rate=1000");
    struct samples truth = response_ms(trial.log, (size_t)xpath_metric(trial.xml, "ios"), 1);

    assert_near(xpath_metric(trial.xml, "p99"), samples_quantile(truth, 0.99), 10);
    assert_near(xpath_metric(trial.xml, "mean"), samples_mean(truth), 5);
    ck_assert_double_ge(xpath_metric(trial.xml, "p99"), 965);
    ck_assert_double_le(xpath_metric(trial.xml, "p99"), xpath_metric(trial.xml, "max"));
    ck_assert_double_lt(xpath_metric(trial.xml, "service.p99"), 100);
    /* A request that the window cuts off is in the metric alone, and can move it up one rank. */
    assert_between(xpath_metric(trial.xml, "service.p99"), table_ms(trial, "99") - 0.00051,
                   table_ms(trial, xpath_metric(trial.xml, "outstanding") > 0 ? "99.9" : "99") +
                       0.00051);
    check_schedule(trial.log, 1000);
}

TEST_EACH(what_the_disk_cannot_take_is_backlog, queued_backends)
{
    struct model_disk disk = timed_disk(10000);
    struct trial trial =
        trial_run(&disk, "-d0.5 -o4 -L -Su --set Rate=2000 %s", queued_backends[_i]);
    double due = 2000 * trial_seconds(trial);

    ck_assert_uint_eq(model_peak_depth(trial.log), 4);
    assert_near(xpath_metric(trial.xml, "backlog"), due - (double)trial.log.count, 6);
    ck_assert_double_gt(xpath_metric(trial.xml, "p50"), 100);
    ck_assert_double_lt(xpath_metric(trial.xml, "service.p50"), 50);
}

TEST(poisson_gaps_vary_as_much_as_they_are_long)
{
    struct model_disk disk = timed_disk(0);
    struct trial trial =
        trial_until(700, &disk, "-o16 -Su --set Rate=500 --set Rate.Arrival=poisson");
    struct samples gaps = gaps_ms(trial.log);
    double mean_ms = samples_mean(gaps), squares = 0;

    /* One gap in a thousand is seven times the mean. A longer one is a stall of the machine. */
    for (size_t i = 0; i < gaps.count; i++)
        squares += pow(fmin(gaps.values[i], 7 * mean_ms) - mean_ms, 2);
    assert_near(mean_ms, 2, 0.35);
    assert_near(samples_quantile(gaps, 0.9), mean_ms * M_LN10, 1);
    assert_between(sqrt(squares / (double)gaps.count) / mean_ms, 0.8, 1.4);
    assert_near(samples_quantile(gaps, 0.5), mean_ms * M_LN2, 0.4);
}

TEST(a_burst_arrival_is_due_all_at_once_each_period)
{
    struct model_disk disk = timed_disk(1000);
    struct trial trial = trial_run(
        &disk,
        "-d0.75 -o4 -t2 -r -L -Su --set Rate=41 --set Rate.Per=0.3 --set Rate.Arrival=burst");

    ck_assert_uint_eq(trial.log.count, 3 * (size_t)41);
    for (size_t i = 0; i < trial.log.count; i++) {
        size_t period = i / 41;

        assert_between(
            (double)(trial.log.requests[i].arrival_ns - trial.log.requests[0].arrival_ns) /
                NS_PER_MS,
            300 * (double)period - 50, 300 * (double)period + 150);
    }
    /* The last of a thread's 20 waits for four rounds before its own. */
    ck_assert_double_ge(xpath_metric(trial.xml, "max"), 5);
}

static const struct {
    unsigned users, think_ms;
    const char *flags;
} crowds[] = {
    { 20, 20, "-o32" },
    { 21, 20, "-o32 -t2 --set Backend=libaio" },
    { 10000, 5000, "-o64" },
};

/* The response time law: users = throughput * (response + think time). */
TEST_EACH(users_think_between_their_requests, crowds)
{
    struct model_disk disk = timed_disk(5000);
    struct trial trial = trial_until(1000, &disk, "-r -L -Su --set Users=%u --set ThinkTime=%u %s",
                                     crowds[_i].users, crowds[_i].think_ms, crowds[_i].flags);
    double cycle_ms = xpath_metric(trial.xml, "mean") + crowds[_i].think_ms;

    assert_near(cycle_ms / samples_mean(gaps_ms(trial.log)), crowds[_i].users,
                0.15 * crowds[_i].users);
    ck_assert_uint_le(model_peak_depth(trial.log), crowds[_i].users);
}

TEST(a_user_who_waits_for_a_slot_counts_the_wait)
{
    struct model_disk disk = timed_disk(5000);
    struct trial trial = trial_until(100, &disk, "-o1 -L -Su --set Users=10 --set ThinkTime=1");
    double turn_ms = samples_quantile(gaps_ms(trial.log), 0.5);

    assert_between(xpath_metric(trial.xml, "p50"), 9 * turn_ms, 15 * turn_ms);
    assert_near(xpath_metric(trial.xml, "service.p50"), turn_ms, 1);
}
