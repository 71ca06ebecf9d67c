/* Latencies and pacing of scenarios. A call lasts at least as long as the model held it, and at
 * most from its thread's last reply to its next request, however busy the machine is. */
#include "e2e/files_trial.h"

#define LOOK SCENARIO("s", "<Stat Set='box'/>")

/* The histograms are this exact. */
#define assert_within(value, low, high) assert_between(value, (low)*0.995, (high)*1.005)

static double ms_between(uint64_t from_ns, uint64_t to_ns)
{
    return ((double)to_ns - (double)from_ns) / NS_PER_MS;
}

/* The longest that `count` requests in a row can have taken, for their thread. */
static double room_ms(struct model_log log, size_t first, size_t count)
{
    if (first == 0 || first + count == log.count)
        return INFINITY;
    return ms_between(log.requests[first - 1].reply_ns, log.requests[first + count].arrival_ns);
}

/* Of one thread that repeats `period` requests: those from `first` on, less `pause_ms`. */
static void assert_timed(struct trial trial, const char *name, size_t period, size_t first,
                         size_t count, double pause_ms)
{
    struct samples least = samples_new(trial.log.count / period), most = samples_new(least.count);

    for (size_t i = 0; i < least.count; i++) {
        struct model_log part = { trial.log.requests + i * period + first, count };

        least.values[i] = samples_mean(held_ms(part)) * (double)count;
        most.values[i] = room_ms(trial.log, i * period + first, count) - pause_ms;
    }
    assert_within(files_figure(trial, test_format("%s.p50", name)), samples_quantile(least, 0.5),
                  samples_quantile(most, 0.5));
    assert_within(files_figure(trial, test_format("%s.min", name)), samples_quantile(least, 0),
                  samples_quantile(most, 0));
    assert_within(files_figure(trial, test_format("%s.mean", name)), samples_mean(least), INFINITY);
    assert_within(files_figure(trial, test_format("%s.max", name)), samples_quantile(least, 1),
                  INFINITY);
}

TEST(each_operation_and_the_scenario_take_the_time_that_the_model_gave_them)
{
    static const char *const calls[] = { "create", "write", "flush", "truncate", "read",
                                         "close",  "stat",  "touch", "rename",   "list",
                                         "delete", "mkdir", "rmdir" };
    struct model model = { .service_us = 1000,
                           .jitter_us = 500,
                           .times = { { MODEL_CREATE | MODEL_READ | MODEL_RENAME, 2000 },
                                      { MODEL_FLUSH | MODEL_STAT | MODEL_DELETE, 3000 },
                                      { MODEL_CLOSE | MODEL_LIST | MODEL_RMDIR, 4000 } } };
    struct model_disk fs = files_stage(
        model,
        SET("box", "Count='20' Existing='0' Size='4K'") SET("dirs", "Count='1' Existing='0'"),
        SCENARIO("life", "<Create Set='box'/><Write/><Flush/><Truncate Bytes='1K'/>"
                         "<Read At='start'/><Close/><Stat/><Touch/><Rename/><List/><Delete/>"
                         "<MakeDirectory Set='dirs'/><RemoveDirectory/>"));
    struct trial trial = files_run(&fs, ONE_PASS);

    ck_assert_uint_eq(trial.log.count, 20 * COUNT_OF(calls));
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        ck_assert_str_eq(model_op_name(trial.log.requests[i].op), calls[i]);
        assert_timed(trial, calls[i], COUNT_OF(calls), i, 1, 0);
    }
    assert_timed(trial, "life", COUNT_OF(calls), 0, COUNT_OF(calls), 0);
    ck_assert_double_eq(files_figure(trial, "p50"), files_figure(trial, "life.p50"));
}

TEST(thinking_takes_its_time_and_is_in_no_latency)
{
    struct model_disk fs = files_stage(
        (struct model){ .service_us = 2000 }, SET("box", "Count='15'"),
        SCENARIO("s", "<Open Set='box'/><Think Ms='10' Repeat='2'/><Close/><Think Ms='5'/>"));
    struct trial trial = files_run(&fs, ONE_PASS);

    ck_assert_uint_eq(trial.log.count, 30);
    for (size_t i = 1; i < 30; i++)
        assert_between(
            ms_between(trial.log.requests[i - 1].reply_ns, trial.log.requests[i].arrival_ns),
            i % 2 ? 20 : 5, INFINITY);
    assert_timed(trial, "open", 2, 0, 1, 25);
    assert_timed(trial, "close", 2, 1, 1, 25);
    assert_timed(trial, "s", 2, 0, 2, 30);
}

/* When the model last answered the preparation. The load cannot have begun before. */
static uint64_t prepared_ns(const struct model_disk *fs)
{
    const struct model_request *at = model_log(fs).requests;

    while (at[1].background)
        at++;
    return at->arrival_ns;
}

TEST(seconds_is_the_time_of_the_passes_alone)
{
    struct model model = {
        .service_us = 5000,
        .channels = 2,
        .faults = { { .kind = MODEL_SLOW,
                      .ops = MODEL_CREATE,
                      .in_background = true,
                      .slow_us = 300000 },
                    { .kind = MODEL_SLOW,
                      .ops = MODEL_DELETE,
                      .in_background = true,
                      .slow_us = 300000 } },
    };
    struct model_disk fs = files_stage(model, SET("box", "Count='20'"), LOOK);
    struct trial trial = files_run(&fs, "--set Passes=2 --set ThreadsPerFile=4");
    struct model_log deletions = model_only(model_log(&fs), MODEL_DELETE);
    uint64_t last_ns = trial.log.requests[trial.log.count - 1].reply_ns;

    while (deletions.requests->arrival_ns < last_ns)
        deletions.requests++;
    assert_between(1000 * files_figure(trial, "seconds"),
                   fmax(40 * 5 / 2.0, ms_between(trial.log.requests[0].arrival_ns, last_ns)) - 1,
                   ms_between(prepared_ns(&fs), deletions.requests->arrival_ns) + 1);
}

TEST(a_stall_shows_in_the_response_time_of_every_scenario_that_fell_due)
{
    struct model_disk fs = files_stage(
        (struct model){ .service_us = 1000,
                        .faults = { { .kind = MODEL_STALL, .nth = 20, .stall_ms = 300 } } },
        SET("box", "Count='150'"), LOOK);
    struct trial trial = files_run(&fs, ONE_PASS " --set Rate=200");
    const struct model_request *calls = trial.log.requests;
    struct samples least = samples_new(150), most = samples_new(150);
    uint64_t earliest_ns = prepared_ns(&fs);

    ck_assert_uint_eq(trial.log.count, 150);
    for (size_t i = 0; i < 150; i++) {
        double due_ms = 5.0 * (double)i;

        assert_between(ms_between(earliest_ns, calls[i].arrival_ns), due_ms, INFINITY);
        least.values[i] = ms_between(calls[0].arrival_ns, calls[i].reply_ns) - due_ms;
        most.values[i] =
            i < 149 ? ms_between(earliest_ns, calls[i + 1].arrival_ns) - due_ms : INFINITY;
    }
    assert_between(files_figure(trial, "p90"), 200, INFINITY);
    assert_within(files_figure(trial, "p90"), samples_quantile(least, 0.9),
                  samples_quantile(most, 0.9));
    assert_within(files_figure(trial, "mean"), samples_mean(least), INFINITY);
    assert_timed(trial, "s.service", 1, 0, 1, 0);
    assert_timed(trial, "stat", 1, 0, 1, 0);
}

/* The second scenario falls due while the only thread thinks in the first. */
TEST(a_response_time_leaves_out_its_own_thinking_but_not_the_wait_for_anothers)
{
    struct model_disk fs =
        files_stage((struct model){ .service_us = 2000 }, SET("box", "Count='2'"),
                    SCENARIO("s", "<Stat Set='box'/><Think Ms='300'/><Touch/>"));
    struct trial trial = files_run(&fs, ONE_PASS " --set Rate=1000");

    ck_assert_uint_eq(trial.log.count, 4);
    assert_within(files_figure(trial, "min"), 4,
                  ms_between(prepared_ns(&fs), trial.log.requests[2].arrival_ns) - 300);
    assert_within(files_figure(trial, "max"), 304 - 1 + 4, INFINITY);
}

/* Completed, still out, or not begun. */
static double fell_due(struct trial trial)
{
    return files_figure(trial, "count") + files_figure(trial, "outstanding") +
           files_figure(trial, "backlog");
}

TEST(a_rate_counts_scenarios_and_what_the_storage_cannot_take_is_backlog)
{
    struct model_disk fs =
        files_stage((struct model){ .service_us = 5000, .channels = 1 }, SET("box", "Count='9'"),
                    SCENARIO("s", "<Stat Set='box' Repeat='2'/>"));
    struct trial trial = files_run(&fs, "-d0.5 --set Rate=400 --set ThreadsPerFile=2");

    assert_between(files_figure(trial, "count"), 0, 50);
    assert_between(fell_due(trial), 198, 201);
    assert_between(files_figure(trial, "max"), 300, INFINITY);
    ck_assert_str_ne(files_check(trial, "rate"), "ok");
}

TEST(a_throttle_counts_scenarios)
{
    struct model_disk fs = files_stage((struct model){ 0 }, SET("box", "Count='20'"),
                                       SCENARIO("s", "<Stat Set='box' Repeat='50'/>"));
    struct trial trial =
        files_run(&fs, "--set Passes=10 --set Throughput=20 --set Throughput.unit=IOPS");
    uint64_t earliest_ns = prepared_ns(&fs);

    ck_assert_uint_eq(trial.log.count, 200);
    for (size_t i = 0; i < 4; i++)
        assert_between(ms_between(earliest_ns, trial.log.requests[50 * i].arrival_ns), 50 * (i + 1),
                       INFINITY);
}

TEST(ten_thousand_users_need_only_a_few_threads)
{
    struct model_disk fs =
        files_stage((struct model){ .service_us = 1000 }, SET("box", "Count='100'"), LOOK);
    struct trial trial =
        files_run(&fs, "-d1 --set Users=10000 --set ThinkTime=20000 --set ThreadsPerFile=4");
    struct model_log threads[4];

    assert_share(fell_due(trial), 10000, 1.0 / 20);
    assert_between(files_figure(trial, "count"), (double)trial.log.count - 4, trial.log.count);
    ck_assert_uint_eq(split_by_thread(trial.log, threads, 4), 4);
}

/* One thread serves 20 users, who think for 1 ms and so are nearly always in its queue. */
TEST(users_who_wait_for_a_thread_have_that_in_their_response_time)
{
    struct model_disk fs =
        files_stage((struct model){ .service_us = 5000 }, SET("box", "Count='120'"), LOOK);
    struct trial trial = files_run(&fs, ONE_PASS " --set Users=20 --set ThinkTime=1");

    assert_between(files_figure(trial, "p50"), 18 * 5, INFINITY);
    assert_timed(trial, "s.service", 1, 0, 1, 0);
}

/* Whether this process was kept from running while the job ran: once for long, or much in all. */
static bool was_held_up(struct job job)
{
    double longest_ms = 0, lost_ms = 0, asked_ms = 0;

    for (; job_running(job); asked_ms += 4) {
        uint64_t before_ns = clock_now_ns();

        sleep_ms(4);
        double late_ms = ms_between(before_ns, clock_now_ns()) - 4;

        longest_ms = fmax(longest_ms, late_ms);
        lost_ms += late_ms;
    }
    return longest_ms > 20 || lost_ms > asked_ms / 5;
}

/* Two channels of 4 ms serve 500 scenarios a second. By Little's law, users who think for 20 ms and
 * may wait for 60 ms then number 500 * 0.08 = 40. Chance moves a run's figure by about 1.2. */
TEST(a_search_finds_the_most_users_that_arithmetic_allows)
{
    hurry();
    files_stage((struct model){ .channels = 2, .times = { { MODEL_READ, 4000 }, { ~0U, 0 } } },
                SET("box", "Count='20' Size='1K'"), SCENARIO("s", "<Open Set='box'/><Read/>"));
    struct job job = job_start("exec diskspd -X p.xml -Rxml -W0.15 -d0.3 --set ThreadsPerFile=4 "
                               "--set ThinkTime=20 --vary Users=16..80 --require 'mean<60ms' m");
    bool held_up = was_held_up(job);
    struct ran ran = job_wait(job);
    double users = xpath_number(ran.out, "sum(//Point[@Mark='capacity']/Setting/@Value)");

    /* A busy machine can only lower the answer. */
    assert_between(users, 0, 46);
    if (held_up && users < 28)
        test_skip("the machine was too busy to serve more than %g users", users);
    expect_status(ran, 0);
    assert_between(users, 28, 46);
}
