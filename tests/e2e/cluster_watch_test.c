/* The figures of all ranks during a run: on SIGUSR1, in the saved result and as live output. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "e2e/network.h"
#include "e2e/safety.h"
#include "support/model.h"
#include "support/shell.h"
#include "support/xpath.h"

#define READS "exec mpirun -n 3 sh rank diskspd-mpi -Rxml -Su -b4K -o1 -L m{rank}/disk "

static struct model_disk disks[3];

/* Rank r reads at `service_us[r]`, and if `reads[r]` is not 0, hangs after that many. */
static void start_disks(const unsigned service_us[3], const unsigned reads[3])
{
    network_isolate_for_mpi();
    write_text("rank", "echo $$ >rank${OMPI_COMM_WORLD_RANK:-$PMI_RANK}.pid; exec \"$@\"");
    for (int rank = 0; rank < 3; rank++)
        disks[rank] =
            model_start(test_format("m%d", rank),
                        (struct model){ .service_us = service_us[rank],
                                        .faults = { { reads[rank] ? MODEL_HANG : MODEL_HEALTHY,
                                                      MODEL_READ, .nth = reads[rank] + 1 } } });
}

static void signal_rank(int rank, int number)
{
    kill((pid_t)strtol(read_text(test_format("rank%d.pid", rank)), NULL, 10), number);
}

static void end_job(struct job job)
{
    for (int rank = 0; rank < 3; rank++)
        model_stop(&disks[rank]);
    job_wait(job);
}

static int count_of(const char *text, const char *part)
{
    int count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static double saved(const char *metric)
{
    return xpath_number(read_saved("r.xml"),
                        "sum(//Summary[@Provisional]/Metric[@Name='%s']/@Value)", metric);
}

/* 100 requests take 1 ms, 40 take 30 ms and 3 hang. So p90 is 30 ms or more, where the mean of the
 * ranks' own would be about 20 ms. */
TEST(stalled_ranks_are_merged_for_the_signal_and_the_save)
{
    start_disks((unsigned[]){ 30000, 1000, 30000 }, (unsigned[]){ 20, 100, 20 });

    struct job job = job_start(READS "-W0 -d600 --save-every 0.2 --out r.xml");

    wait_until(model_request_count(&disks[1]) == 101 && saved("ios") == 140);
    assert_valid(read_saved("r.xml"), "schema/results.xsd");
    ck_assert_int_eq(xpath_count(read_saved("r.xml"), "/Results/TimeSpan/Thread"), 3);
    assert_contains(read_saved("r.xml"), "m2/disk");
    ck_assert_double_ge(saved("p90"), 29.8);

    kill(job.pid, SIGUSR1);
    wait_until(strstr(job_err(job), "m{rank}/disk read: 140 done"));

    double outstanding_ms = saved("max");

    wait_until(saved("max") > outstanding_ms + 400);
    ck_assert_double_eq(saved("outstanding"), 3);
    ck_assert_int_eq(count_of(job_err(job), "the figures so far"), 1);
    ck_assert(job_running(job));
    end_job(job);
}

/* Rank 0 or rank 1 gets through its one pass, and waits for the others. */
TEST_CASES(a_rank_that_has_ended_still_counts, 2)
{
    start_disks((unsigned[]){ 1000, 1000, 1000 }, (unsigned[]){ _i ? 30 : 0, _i ? 0 : 30, 20 });

    struct job job =
        job_start(READS "-W0 -d600 -f400K --set Passes=1 --save-every 0.5 --out r.xml");

    wait_until(model_request_count(&disks[2]) == 21 && saved("ios") == 150);
    signal_rank(0, SIGUSR1);
    wait_until(strstr(job_err(job), "read: 150 done"));
    end_job(job);
}

static double measured(const char *key)
{
    return strtod(
        shell_ok("python3 -c \"import json; print(sum(row['%s'] for row in map(json.loads, "
                 "open('live')) if row['phase'] == 'measure'))\"",
                 key)
            .out,
        NULL);
}

TEST(the_intervals_add_up_to_the_fleets_result)
{
    start_disks((unsigned[]){ 1000, 2000, 5000 }, (unsigned[]){ 0, 0, 0 });

    const char *xml =
        shell_ok(READS "-W0.3 -d0.5 -C0.05 --repeat 2 --every 0.1 --live jsonl:live").out;

    ck_assert_double_eq(measured("ios"),
                        xpath_number(xml, "sum(//Summary/Metric[@Name='ios']/@Value)"));
    ck_assert_double_eq(measured("bytes"),
                        xpath_number(xml, "sum(//Summary/Metric[@Name='bytes']/@Value)"));
    assert_near(measured("seconds"), 1, 1e-4);
    assert_contains(read_text("live"), "warmup");
    assert_contains(read_text("live"), "cooldown");
}

/* To the others, a process that is stopped is a host that has been cut off. */
TEST(a_silent_rank_is_named_and_holds_up_nothing)
{
    start_disks((unsigned[]){ 1000, 1000, 1000 }, (unsigned[]){ 0, 0, 0 });

    struct job job =
        job_start(READS "-W0 -d600 --every 0.2 --live jsonl:live --save-every 0.2 --out r.xml");

    wait_until(model_request_count(&disks[2]) > 0 && saved("ios") > 0);
    signal_rank(2, SIGSTOP);
    wait_until(strstr(job_err(job), "rank 2 on ") &&
               strstr(read_saved("r.xml"), "1 rank that did not answer"));

    int rows = count_of(read_text("live"), "\n");
    size_t reads = model_request_count(&disks[1]);

    wait_until(count_of(read_text("live"), "\n") > rows && model_request_count(&disks[1]) > reads);
    assert_contains(read_text("live"), "\"silent_ranks\"");
    signal_rank(2, SIGCONT);
    wait_until(!strstr(read_saved("r.xml"), "did not answer"));
    signal_rank(0, SIGINT);

    const char *xml = expect_status(job_wait(job), 128 + SIGINT).out;

    ck_assert_double_eq(measured("ios"), xpath_metric(xml, "ios"));
}
