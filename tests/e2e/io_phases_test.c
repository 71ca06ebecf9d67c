/* Warm-up, measurement and cool-down: what is counted, and what events and a stop do to each. */
#include <unistd.h>

#include "e2e/trial.h"

static struct model_disk stalling_disk(uint64_t nth, unsigned stall_ms)
{
    hurry();
    return model_start(
        "m", (struct model){ .service_us = 2000,
                             .faults = { { MODEL_STALL, .nth = nth, .stall_ms = stall_ms } } });
}

static size_t replies_between(struct model_log log, double from_s, double to_s)
{
    size_t count = 0;

    for (size_t i = 0; i < log.count; i++) {
        double at_s = (double)(log.requests[i].reply_ns - log.requests[0].arrival_ns) / NS_PER_S;

        count += at_s >= from_s && at_s < to_s;
    }
    return count;
}

TEST_EACH(load_runs_through_all_phases_and_only_the_middle_counts, all_backends)
{
    struct model_disk disk = stalling_disk(1, 0);
    struct trial trial = trial_run(&disk, "-W0.2 -d0.3 -C0.2 -o1 -Su %s", all_backends[_i]);
    double end_s = 0.2 + trial_seconds(trial);

    assert_between(xpath_metric(trial.xml, "ios"), replies_between(trial.log, 0.23, end_s - 0.03),
                   replies_between(trial.log, 0.17, end_s + 0.03));
    ck_assert_uint_gt(replies_between(trial.log, end_s + 0.1, INFINITY), 0);
    for (size_t i = 0; i < trial.log.count; i++)
        ck_assert_uint_eq(trial.log.requests[i].offset, i * BLOCK);
}

TEST_EACH(an_io_from_the_warm_up_counts_with_its_whole_latency, all_backends)
{
    struct model_disk disk = stalling_disk(3, 300);
    struct trial trial = trial_run(&disk, "-W0.2 -d0.3 -o1 -L -Su %s", all_backends[_i]);

    ck_assert_double_ge(xpath_metric(trial.xml, "max"), 300);
    assert_between((double)trial.log.count - xpath_metric(trial.xml, "ios"), 2, 3);
}

TEST_EACH(an_io_that_ends_after_the_window_is_not_counted_but_keeps_its_latency, all_backends)
{
    struct model_disk disk = stalling_disk(3, 400);
    struct trial trial = trial_run(&disk, "-d0.2 -C0.3 -o1 -L -Su %s", all_backends[_i]);

    assert_near(xpath_metric(trial.xml, "ios"), 2, 0);
    ck_assert_double_lt(xpath_number(trial.xml, "//Latency/Bucket[last()]/TotalMilliseconds"), 200);
    assert_near(xpath_metric(trial.xml, "outstanding"), 1, 0);
    ck_assert_double_ge(xpath_metric(trial.xml, "max"), 400);
    assert_between(trial_seconds(trial), 0.2, 0.35);
}

/* The second span would create a file. */
static void write_two_spans(const char *first_span)
{
    write_text(
        "p.xml",
        test_format("<Profile><TimeSpans><TimeSpan>%s<Targets><Target><Path>*1</Path>"
                    "<BlockSize>4K</BlockSize><RequestCount>1</RequestCount></Target>"
                    "</Targets></TimeSpan><TimeSpan><Targets><Target><Path>later.dat</Path>"
                    "<FileSize>1M</FileSize></Target></Targets></TimeSpan></TimeSpans></Profile>",
                    first_span));
}

static const char *event(const char *name)
{
    return test_format("test-%d-%s", getpid(), name);
}

static const struct stop {
    const char *flags, *phases;
    double least_s, most_s; /* measured */
} stops[] = {
    { "-W50", "<Warmup>50</Warmup>", 0, 0 },
    { "-d50 -C50", "<Warmup>0</Warmup><Duration>50</Duration><Cooldown>50</Cooldown>", 0.15, 30 },
    { "-d0.05 -C50", "<Warmup>0</Warmup><Duration>0.05</Duration><Cooldown>50</Cooldown>", 0.05,
      0.15 },
};

TEST_EACH(a_stop_in_any_phase_keeps_what_was_measured, stops)
{
    const struct stop *stop = &stops[_i];
    struct model_disk disk = stalling_disk(1, 0);

    write_two_spans(stop->phases);
    struct trial trial =
        trial_interrupt(&disk, job_start("exec diskspd -X p.xml -Rxml %s", disk.path), 100);

    assert_valid(trial.xml, "schema/results.xsd");
    if (stop->most_s > 0)
        assert_between(trial_seconds(trial), stop->least_s, stop->most_s);
    ck_assert_int_eq(xpath_count(trial.xml, "/Results/TimeSpan"), 2);
    ck_assert_int_eq(xpath_count(trial.xml, "/Results/TimeSpan/Error"), stop->most_s > 0 ? 1 : 2);
    ck_assert_int_ne(access("later.dat", F_OK), 0);
}

TEST_EACH(the_stop_event_does_the_same_with_status_0, stops)
{
    const struct stop *stop = &stops[_i];
    struct model_disk disk = stalling_disk(1, 0);
    struct job job = trial_start(&disk, "-o1 %s -yp%s", stop->flags, event("stop"));

    trial_await(&disk, job, 100);
    shell_ok("diskspd -ye%s", event("stop"));
    struct trial trial = trial_end(&disk, job, 0);

    if (stop->most_s > 0)
        assert_between(trial_seconds(trial), stop->least_s, stop->most_s);
    ck_assert_int_eq(xpath_count(trial.xml, "/Results/TimeSpan/Error"), stop->most_s == 0);
}

TEST(an_error_in_one_thread_stops_all_and_the_later_spans)
{
    struct model_disk disk =
        model_start("m", (struct model){ .faults = { { MODEL_ERROR, .nth = 50 } } });

    write_two_spans("<Duration>50</Duration>");
    struct trial trial = trial_expect(1, &disk, "-X p.xml --set ThreadsPerFile=3");

    ck_assert_double_lt(trial_seconds(trial), 30);
    ck_assert_int_eq(xpath_count(trial.xml, "/Results/TimeSpan[2]/Error"), 1);
    ck_assert_int_ne(access("later.dat", F_OK), 0);
}

TEST(a_cursor_restarts_with_each_span)
{
    struct model_disk disk = stalling_disk(1, 0);

    write_two_spans("");
    struct trial trial = trial_run(&disk, "-X p.xml -d0.05 --set Path='*1' --set FileSize=0");

    ck_assert_uint_eq(count_within(trial.log, 0, 1), 2);
}

static bool set_event(const char *name)
{
    return shell("diskspd -ye%s", name).status == 0;
}

TEST(no_io_precedes_the_start_event_and_no_budget_builds_up)
{
    struct model_disk disk = stalling_disk(1, 0);
    struct job job = trial_start(&disk, "-d0.2 -g100i -yr%s", event("go"));

    sleep_ms(400);
    ck_assert_uint_eq(model_request_count(&disk), 0);
    wait_until(set_event(event("go")));
    struct trial trial = trial_end(&disk, job, 0);

    assert_between(trial.log.count, 1, 100 * trial_seconds(trial) + 1);
}

TEST(a_stop_ends_the_wait_for_the_start_event)
{
    struct model_disk disk = stalling_disk(1, 0);
    struct job job = trial_start(&disk, "-yr%s -yp%s", event("never"), event("stop"));

    wait_until(set_event(event("stop")));
    struct trial trial = trial_end(&disk, job, 0);

    ck_assert_uint_eq(trial.log.count, 0);
    ck_assert_int_eq(xpath_count(trial.xml, "/Results/TimeSpan/Error"), 1);
}

static bool is_waiting(struct job job)
{
    return strstr(job_err(job), "aiting") != NULL;
}

static const struct {
    char letter;
    double after_s;
} announcements[] = { { 's', 0.2 }, { 'f', 0.5 } };

TEST_EACH(events_announce_the_start_and_end_of_measuring, announcements)
{
    struct model_disk first = stalling_disk(1, 0), second = model_start("n", (struct model){ 0 });
    struct job follower = trial_start(&second, "-v -d0.05 -yr%s", event("edge"));

    wait_until(is_waiting(follower));
    struct trial leader =
        trial_run(&first, "-W0.2 -d0.3 -C0.3 -y%c%s", announcements[_i].letter, event("edge"));
    struct model_log followed = trial_end(&second, follower, 0).log;

    assert_near((double)(followed.requests[0].arrival_ns - leader.log.requests[0].arrival_ns) /
                    NS_PER_S,
                announcements[_i].after_s + 0.05, 0.1);
}

TEST(ctrl_c_stops_every_process_that_shares_the_stop_event)
{
    struct model_disk first = stalling_disk(1, 0), second = model_start("n", (struct model){ 0 });
    struct job other = trial_start(&second, "-d50 -g100i -yp%s", event("stop"));

    trial_await(&second, other, 1);
    trial_until(5, &first, "-yp%s", event("stop"));
    ck_assert_double_lt(trial_seconds(trial_end(&second, other, 0)), 30);
}

TEST(setting_an_event_that_nobody_has_fails)
{
    assert_contains(shell_expect(1, "diskspd -ye%s", event("none")).err, event("none"));
}
