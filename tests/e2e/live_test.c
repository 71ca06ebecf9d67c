/* --live: what its rows say. */
#include <signal.h>

#include "e2e/files_trial.h"
#include "e2e/live_trial.h"

#define LIVE "--every 0.05 --live jsonl:l.jsonl"
#define MEASURED "map(select(.phase == \"measure\"))"

static const char *const loads[] = {
    "-c4M -b4K -r -w30 -o4 -t2 -W0.12 -d0.33 -C0.12 a.dat b.dat",
    "-c4M -b4K -o1 -W0 -d0.3 -L --every 0.01 a.dat",
    "-c4M -b4K -W0 -d0.1 --every 3600 a.dat",
    "-c4M -b4K -W0 -d0.2 -F2 -O4 -w50 a.dat b.dat",
    "-c4M -b4K -W0.05 -d0.2 -o2 --set Rate=500 a.dat",
    "-c4M -b4K -W0 -d0.06 --vary RequestCount=1,2 --repeat 2 a.dat",
    "-c4M -b4K -W0 -d50 --set target1.Passes=1 --set target2.Passes=40 a.dat b.dat",
    "-c4M -b4K --set RunTime=0.13 --set target2.StartDelay=0.11 a.dat b.dat",
    "-c4M -b4K -W0 -d0.2 --set target2.RampTime=0.11 a.dat b.dat",
    "-c4M -b4K -W0 -d0.2 -w100 --set FlushAtEnd=true --set Verify=true a.dat",
    "-c4M -b4K -W0 -d0.2 a.dat a.dat",
};

TEST_EACH(measured_rows_add_up_to_the_result, loads)
{
    assert_adds_up(shell_ok("diskspd -Rxml " LIVE " %s", loads[_i]).out, "l.jsonl");
}

TEST(each_phase_has_rows_of_its_own_and_no_request_is_in_two)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });
    struct trial trial = trial_run(&disk, "-Su -o2 -W0.3 -d0.3 -C0.3 " LIVE);

    assert_adds_up(trial.xml, "l.jsonl");
    assert_rows(
        "l.jsonl",
        "map(.phase) | first == \"warmup\" and unique == [\"cooldown\", \"measure\", \"warmup\"]");
    assert_rows("l.jsonl",
                "map(select(.phase == \"warmup\") | .seconds) | add | . * 1000 | round == 300");
    assert_rows("l.jsonl", "all(.time | test(\"^[0-9-]{10}T[0-9:]{8}[.][0-9]{3}Z$\"))");
    /* Two may have been collected just before the warm-up's last row, and counted after it. */
    assert_between(rows_number("l.jsonl", "map(.ios) | add"), trial.log.count - 2, trial.log.count);
}

TEST(a_failed_run_adds_up_with_its_error)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 2000, .faults = { { MODEL_ERROR, .nth = 60 } } });

    assert_adds_up(trial_expect(1, &disk, "-Su -o1 -d50 " LIVE).xml, "l.jsonl");
    assert_rows("l.jsonl", MEASURED " | [(map(.ios) | add), (map(.errors) | add)] == [59, 1]");
}

TEST(an_error_of_the_read_back_gets_a_row)
{
    struct model_disk disk =
        model_start("m", (struct model){ .size_bytes = 64 * KIB,
                                         .stores_data = true,
                                         .faults = { { MODEL_CORRUPT, MODEL_WRITE, .nth = 3 } } });
    struct trial trial =
        trial_expect(1, &disk, "-Su -o1 -w100 -d50 --set Passes=1 --set Verify=true " LIVE);

    assert_adds_up(trial.xml, "l.jsonl");
    assert_rows("l.jsonl", "last | .errors == 1 and .seconds == 0 and .iops == null");
}

TEST(an_interrupted_run_adds_up)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 1000 });

    assert_adds_up(trial_until(200, &disk, "-Su -o2 " LIVE).xml, "l.jsonl");
}

TEST_EACH(a_stall_shows_while_it_lasts, all_backends)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 1000, .faults = { { MODEL_HANG, .nth = 21 } } });
    struct job job = trial_start(
        &disk, "%s -Su -o1 -d50 " LIVE " --live text:l.txt --live csv:l.csv", all_backends[_i]);

    wait_until(rows_hold("l.jsonl", "map(select(.oldest > 300 and .ios == 0)) | length >= 3"));
    wait_until(rows_hold(
        "l.jsonl", "last | .ios == 0 and .iops == 0 and .outstanding == 1 and .max >= .oldest"));
    ck_assert(job_running(job));
    model_stop(&disk);
    assert_adds_up(trial_end(&disk, job, 1).xml, "l.jsonl");
    assert_rows("l.jsonl", "map(.mean, .p99, .max) | all(. == null or . > 0)");
    shell_ok("awk '$4 == 0 && $9 > 300' l.txt | grep -q target1");
    shell_ok("awk -F, '$6 == 0 && $22 > 300' l.csv | grep -q target1");
}

TEST(the_last_measured_row_does_not_wait_for_a_stuck_request)
{
    struct model_disk disk =
        model_start("m", (struct model){ .faults = { { MODEL_HANG, .nth = 1 } } });
    struct job job = trial_start(&disk, "-Su -o1 -d1 --live jsonl:l.jsonl --every 3600");

    wait_until(rows_hold("l.jsonl", "any(.phase == \"measure\" and .outstanding == 1)"));
    ck_assert(job_running(job));
    model_stop(&disk);
    job_wait(job);
}

TEST(a_stall_still_shows_when_the_targets_own_time_is_up)
{
    struct model_disk disk =
        model_start("m", (struct model){ .faults = { { MODEL_HANG, .nth = 1 } } });

    shell_ok("diskspd -c1M -W0 -d0.01 a.dat");

    struct job job = trial_start(
        &disk, "-Su -o1 -d50 --set target2.RunTime=1 --set target1.RunTime=50 -g40 " LIVE " a.dat");

    wait_until(rows_hold(
        "l.jsonl",
        ".[-2:] | any(.phase == \"measure\") and any(.phase == \"cooldown\" and .oldest > 1000)"));
    model_stop(&disk);
    job_wait(job);
}

TEST(an_idle_interval_has_no_latency)
{
    struct job job = job_start("exec diskspd -c1M -b4K -o1 -W0 -d50 -i1 -j50000 a.dat " LIVE
                               " --live text:l.txt");

    wait_until(rows_hold("l.jsonl", "any(.ios == 0 and .outstanding == 0)"));
    kill(job.pid, SIGINT);
    job_wait(job);
    assert_rows("l.jsonl", "map(select(.ios == 0 and .outstanding == 0)) | length > 0 and "
                           "all(has(\"p99\") and .p99 == null and .max == null and .mean == null)");
    shell_ok("grep -E ' 0 +0.0 +- +- +- +0.0 +0 target1$' l.txt");
}

TEST(one_slow_request_shows_in_its_interval_and_not_for_ever)
{
    struct model_disk disk = model_start(
        "m", (struct model){ .service_us = 1000,
                             .faults = { { MODEL_SLOW, .nth = 20, .slow_us = 700000 } } });
    struct job job = trial_start(&disk, "-Su -o2 -L -d50 " LIVE);

    wait_until(rows_hold("l.jsonl", "(map(.max >= 700) | index(true)) as $slow | "
                                    "$slow and any(.[$slow:][]; .ios > 0 and .max < 350)"));

    struct trial trial = trial_interrupt(&disk, job, 1);
    double max_ms = xpath_metric(trial.xml, "max");

    assert_between(rows_number("l.jsonl", "map(.max) | max"), max_ms, max_ms * 1.008);
    assert_rows("l.jsonl",
                "map(select(.ios > 0)) | all(.min >= 1 and .p50 <= .p99 and .p99 <= .max)");
}

TEST(under_a_rate_latency_counts_from_the_due_time)
{
    struct model_disk disk = model_start("m", (struct model){ .service_us = 10000 });
    struct job job = trial_start(&disk, "-Su -o1 -d50 --set Rate=1000 " LIVE);

    /* Ten fall due for each that is served, so the wait grows without end. */
    wait_until(
        rows_hold("l.jsonl", "any(.ios > 0 and .p50 > 400 and .p50 > 5 * .[\"service.p50\"])"));
    assert_adds_up(trial_interrupt(&disk, job, 1).xml, "l.jsonl");
}

TEST(scenarios_and_their_operations_have_the_usual_names)
{
    struct model_disk fs =
        files_stage((struct model){ .service_us = 1000 }, SET("box", "Count='8' Size='4K'"),
                    SCENARIO("fetch", "<Open Set='box'/><Read/><Close/>")
                        SCENARIO("web_service", "<Stat Set='box'/>"));
    struct job job = files_start(&fs, "-d50 " LIVE " --live csv:l.csv");
    static const char *const names[] = { "fetch.count", "web_service.count", "open.count",
                                         "read.bytes" };

    wait_until(rows_hold(
        "l.jsonl", "length > 2 and any(.[\"fetch.p99\"] >= 3) and any(.[\"stat.max\"] >= 1)"));
    kill(job.pid, SIGINT);

    struct trial trial = files_end(&fs, job, 130);

    assert_adds_up(trial.xml, "l.jsonl");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double expected = xpath_metric(trial.xml, names[i]);

        ck_assert_double_eq(
            rows_number("l.jsonl", test_format(MEASURED " | map(.[\"%s\"]) | add", names[i])),
            expected);
        shell_ok("awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == \"%s\") c = i } "
                 "$3 == \"measure\" { sum += $c } END { exit !(c && sum == %.0f) }' l.csv",
                 names[i], expected);
    }
}

TEST(a_stuck_scenario_raises_the_maximum)
{
    struct model_disk fs = files_stage(
        (struct model){ .service_us = 1000, .faults = { { MODEL_HANG, MODEL_READ, .nth = 5 } } },
        SET("box", "Count='8' Size='4K'"), SCENARIO("fetch", "<Open Set='box'/><Read/><Close/>"));
    struct job job = files_start(&fs, "-d50 " LIVE);

    wait_until(rows_hold("l.jsonl", "any(.count == 0 and .oldest > 300 and .max >= .oldest)"));
    model_stop(&fs);
    job_wait(job);
}

TEST(the_profile_and_the_result_are_as_without_it)
{
    const char *command = "diskspd -c1M -b4K -W0 --set Passes=1 -Rxml a.dat";
    const char *plain = shell_ok("%s", command).out, *live = shell_ok("%s " LIVE, command).out;

    assert_rows("l.jsonl", "any(.p99 > 0 and .max > 0)");
    ck_assert_str_eq(xpath_text(live, "/Results/Profile"), xpath_text(plain, "/Results/Profile"));
    ck_assert_int_eq(xpath_count(live, "//@Bins | //Latency | //Metric[@Name='max']"), 0);
    assert_valid(live, "schema/results.xsd");
}

/* As the shell reads it: a formula, quotes, a comma, an escape and a new line. */
#define ODD_PATH "\"$(printf '=a,\"b\\033[2J\\n.dat')\""

TEST(a_path_stays_text_in_every_format)
{
    shell_ok("diskspd -c1M -W0 -d0.1 " ODD_PATH " " LIVE
             " --live csv:l.csv --live prometheus:l.prom");
    assert_rows("l.jsonl", "all(.path == \"=a,\\\"b\\u001b[2J\\n.dat\")");
    assert_contains(read_text("l.csv"), ",span1,\"'=a,\"\"b\\x1b[2J\\x0a.dat\"\n");
    assert_contains(read_text("l.prom"), "path=\"=a,\\\"b\\\\x1b[2J\\\\x0a.dat\"}");
}

TEST(csv_has_one_header_and_the_same_columns_for_every_run)
{
    shell_ok(
        "diskspd -c1M -b4K -W0 -d0.06 --vary WriteRatio=0,100 a.dat --every 0.05 --live csv:l.csv");
    ck_assert(
        text_starts_with(read_text("l.csv"), "time,run,phase,target,seconds,ios,bytes,errors,"));
    ck_assert_str_eq(shell_ok("cut -d, -f2 l.csv | uniq | xargs").out, "run 1 2\n");
    ck_assert_str_eq(shell_ok("awk -F, '{ print NF }' l.csv | uniq | wc -l").out, "1\n");
}

TEST(on_a_terminal_a_row_takes_the_place_of_the_progress_line)
{
    skip_unless_installed("script");

    const char *screen =
        shell_ok(
            "script -qec 'diskspd -c1M -W0 -d0.5 a.dat --every 0.2 --live text:- >r.txt' /dev/null")
            .out;

    assert_contains(screen, "\r\033[Ktime     run phase");
    write_text("screen", screen);
    shell_ok("grep -a target1 screen >rows && ! grep -avP '\\r\\x1b\\[K[0-9:]{8} +1 [a-z]+ "
             "[^\\r]* target1\\r$' rows");
}

static bool page_has(const char *part)
{
    return shell("grep -qF '%s' x.prom", part).status == 0;
}

static struct job start_prometheus(void)
{
    struct job job = job_start("exec diskspd -c1M -b4K -w30 -o2 -W0 -d50 -g100i -Rxml a.dat a.dat "
                               "--every 0.05 --live prometheus:x.prom");

    wait_until(page_has("statistic=\"p99\""));
    return job;
}

TEST(prometheus_pages_pass_promtool)
{
    skip_unless_installed("promtool");

    struct job job = start_prometheus();

    shell_ok("cp x.prom running && promtool check metrics <running");
    ck_assert_str_eq(shell_ok("grep -v '^#' running | cut -d' ' -f1 | sort | uniq -d").out, "");
    kill(job.pid, SIGINT);
    job_wait(job);
    shell_ok("promtool check metrics <x.prom");
}

TEST(prometheus_shows_no_rate_while_no_target_is_at_work)
{
    struct job job = job_start("exec diskspd -c1M -W0 -d50 --set target1.RunTime=0.1 --set "
                               "target2.StartDelay=45 --set target2.RunTime=1 "
                               "a.dat b.dat --every 0.05 --live prometheus:x.prom");

    wait_until(page_has("a.dat\"} 0.1") && !page_has("per_second{"));
    ck_assert(page_has("diskspd_running{batch=\"x.prom\"} 1"));
    kill(job.pid, SIGINT);
    job_wait(job);
}

static const int endings[] = { SIGINT, SIGKILL };

TEST_EACH(prometheus_shows_no_rate_after_the_end, endings)
{
    struct job job = start_prometheus();

    shell_ok("for i in $(seq 50); do cp x.prom copy; grep -q '^diskspd_running.* 1$' copy && "
             "grep -q 'TYPE diskspd_operation_latency' copy || exit 1; done");
    kill(job.pid, endings[_i]);

    struct ran ran = job_wait(job);

    wait_until(page_has("diskspd_running{batch=\"x.prom\"} 0"));
    assert_lacks(read_text("x.prom"), "per_second");
    assert_lacks(read_text("x.prom"), "latency");
    ck_assert_str_eq(shell_ok("ls -A | xargs").out, "a.dat copy x.prom\n");
    if (endings[_i] == SIGINT)
        assert_contains(
            read_text("x.prom"),
            test_format(
                "diskspd_ios_total{batch=\"x.prom\",target=\"target2\",path=\"a.dat\"} %.0f\n",
                xpath_metric(ran.out, "target2.ios")));
}
