/* File scenarios through the engine: the calls that steps make, their timing on a simulated clock,
 * and threads that work on the same few files. */
#include <errno.h>
#include <unistd.h>

#include "analysis/metrics.h"
#include "backend/files.h"
#include "support/test.h"
#include "unit/engine/scenario_run.h"
#include "unit/store/sample.h"

#define MS NS_PER_MS
#define S NS_PER_S
#define SCENARIO(steps) "<Scenario Name='work'>" steps "</Scenario>"
#define ONE_FILE "<FileSet Name='a' Count='1' Size='10000'/>"
#define ONE_NAME "<FileSet Name='a' Count='1' Existing='0' Size='10000'/>"
#define FREE_NAMES "<FileSet Name='b' Count='9' Existing='0'/>"

static double metric(const struct scenario_run *run, const char *name)
{
    struct metrics *metrics = test_keep(memory_zeroed(1, sizeof *metrics));

    metrics_from_outcome(metrics, &run->outcome);
    return sample_metric(metrics, name);
}

/* Blocks are 4096 bytes. */
static const struct {
    const char *sets, *steps, *calls;
} sequences[] = {
    { ONE_FILE, "<Open Set='a'/><Read/>",
      "open, read 0+4096, read 4096+4096, read 8192+1808, close, " },
    { ONE_FILE, "<Open Set='a'/><Read Bytes='6000' BlockSize='1M' Repeat='3'/>",
      "open, read 0+6000, read 6000+4000, close, " },
    { ONE_FILE, "<Open Set='a'/><Read At='end' Bytes='100'/><Read At='start' Bytes='7'/>",
      "open, read 9900+100, read 0+7, close, " },
    { ONE_FILE, "<Open Set='a'/><Write At='end' Bytes='5' Repeat='2'/><Flush Kind='data'/>",
      "open, write 10000+5, write 10005+5, fdatasync, close, " },
    { ONE_FILE, "<Open Set='a'/><Read Bytes='9000' BlockSize='1M'/><Write/>",
      "open, read 0+9000, write 9000+1000, close, " },
    { ONE_FILE, "<Open Set='a'/><Truncate Bytes='10'/><Read/>",
      "open, truncate, read 0+10, close, " },
    { ONE_FILE, "<Open Set='a'/><Delete/><Read BlockSize='1M'/>",
      "open, delete, read 0+10000, close, " },
    { ONE_FILE, "<Stat Set='a'/><Stat Missing='true'/><Touch/>", "stat, stat, touch, " },
    { ONE_FILE, "<Open Set='a'/><List Stat='true'/><Close/><Delete/><List Stat='true'/>",
      "open, list, stat, close, delete, list, " },
    { ONE_NAME, "<Create Set='a'/><Write BlockSize='8K'/><Flush/><Close/><FlushDirectory/>",
      "create, write 0+8192, write 8192+1808, fsync, close, dirsync, " },
    { ONE_NAME, "<MakeDirectory Set='a'/><Stat/><RemoveDirectory/>", "mkdir, stat, rmdir, " },
    { ONE_NAME "<FileSet Name='b' Count='1'/>", "<Create Set='a'/><Rename Over='b'/><Stat/>",
      "create, replace, stat, close, " },
    { ONE_FILE FREE_NAMES, "<Copy Set='a' To='b' BlockSize='8K'/><Flush/><Close/><Rename/>",
      "open, create, read 0+8192, write 0+8192, read 8192+1808, write 8192+1808, close, fsync, "
      "close, rename, " },
    { ONE_FILE FREE_NAMES, "<Copy Set='a' To='b' Method='kernel'/>",
      "open, create, copy 0+10000, close, close, " },
    { ONE_FILE FREE_NAMES,
      "<Open Set='a' File='old'/><Create Set='b' Repeat='2'/><Read File='old' Bytes='1'/>",
      "open, create, create, read 0+1, close, close, close, " },
};

TEST_EACH(steps_make_these_calls, sequences)
{
    const struct scenario_run *run = scenario_run(
        (struct scenario_run){ sequences[_i].sets, test_format(SCENARIO("%s"), sequences[_i].steps),
                               .passes = 1, .service_ns = MS });

    ck_assert_str_eq(run->outcome.error.text, "");
    ck_assert_str_eq(run->log, sequences[_i].calls);
    ck_assert_double_eq(metric(run, "work.count"), 1);
    expect_files_as_known(run);
}

TEST_CASES(drop_cache_evicts_a_file_after_its_turn_and_is_not_timed, 2)
{
    const struct scenario_run *run = scenario_run((struct scenario_run){
        test_format("<FileSet Name='a' Count='1' Size='8K' KeepOpen='%s'/>", _i ? "true" : "false"),
        _i ? SCENARIO("<Read Set='a' Bytes='4K'/>") : SCENARIO("<Open Set='a'/><Read Bytes='4K'/>"),
        .passes = 2, .drops_cache = true, .service_ns = MS });

    ck_assert_str_eq(run->log, _i ? "read 0+4096, read 4096+4096, evict, "
                                  : "open, read 0+4096, evict, close, "
                                    "open, read 0+4096, evict, close, ");
    assert_near(metric(run, "work.max"), _i ? 1 : 3, 1e-9);
}

TEST(a_scenario_takes_as_long_as_its_calls_without_the_making_of_their_data)
{
    const struct scenario_run *run = scenario_run(
        (struct scenario_run){ ONE_FILE, SCENARIO("<Open Set='a'/><Write/><Read At='start'/>"),
                               .passes = 10, .verifies = true });
    const struct io_stats *stats = &run->outcome.targets->stats;

    ck_assert_double_eq(io_stats_tally(stats, OPS_SCENARIO, TIMING_SERVICE).sum_ns,
                        io_stats_tally(stats, OPS_REQUEST, TIMING_SERVICE).sum_ns);
}

TEST(thinking_takes_time_but_is_in_no_latency)
{
    /* A scenario takes 10 ms, so the 100th ends with the window. */
    const struct scenario_run *run = scenario_run(
        (struct scenario_run){ ONE_FILE, SCENARIO("<Stat Set='a'/><Think Ms='8'/><Touch/>"),
                               .duration_ns = S, .service_ns = MS });

    ck_assert_double_eq(metric(run, "work.count"), 99);
    assert_near(metric(run, "work.max"), 2, 1e-9);
    assert_near(metric(run, "touch.max"), 1, 1e-9);
}

TEST(a_late_scenario_counts_its_wait_but_its_calls_do_not)
{
    /* One is due every 2 ms and takes 4, so the 250th is due at 498 ms and ends at 1000. */
    const struct scenario_run *run = scenario_run((struct scenario_run){
        ONE_FILE, SCENARIO("<Stat Set='a' Repeat='4'/>"), .duration_ns = S, .service_ns = MS,
        .pace = { .kind = PACE_EVEN, .count = 500, .period_ns = S } });

    ck_assert_double_eq(metric(run, "count"), 249);
    ck_assert_double_eq(metric(run, "backlog"), 250);
    assert_near(metric(run, "work.max"), 502, 1e-9);
    assert_near(metric(run, "stat.max"), 1, 1e-9);
}

TEST(a_scenario_without_a_file_is_starved_and_in_no_rate)
{
    const struct scenario_run *run = scenario_run(
        (struct scenario_run){ "<FileSet Name='a' Count='5'/>", SCENARIO("<Delete Set='a'/>"),
                               .duration_ns = S, .service_ns = MS });

    ck_assert_double_eq(metric(run, "count"), 5);
    ck_assert_uint_gt(run->outcome.targets->starved, 900);
}

TEST(the_end_of_the_window_lets_a_scenario_finish)
{
    const struct scenario_run *run = scenario_run((struct scenario_run){
        ONE_NAME, SCENARIO("<Create Set='a'/><Think Ms='60000'/><Write Bytes='1'/><Delete/>"),
        .duration_ns = S, .service_ns = MS });

    ck_assert_str_eq(run->log, "create, write 0+1, delete, close, ");
    ck_assert_double_eq(metric(run, "count"), 0);
    expect_files_as_known(run);
}

TEST(thinking_does_not_hide_a_scenario_that_the_end_cuts_off)
{
    /* It begins with the window, thinks until that ends, and takes 2 s more. */
    const struct scenario_run *run =
        scenario_run((struct scenario_run){ ONE_FILE, SCENARIO("<Think Ms='5000'/><Stat Set='a'/>"),
                                            .duration_ns = S, .service_ns = 2 * S });

    assert_near(metric(run, "work.max"), 2000, 1e-9);
}

static size_t most_written_bytes;

static int32_t write_short(const struct io_request *request)
{
    struct file_call call = *request->call;

    if (call.action == FILE_WRITE)
        call.bytes = min_u64(call.bytes, most_written_bytes);
    return file_call_perform(&call);
}

TEST(the_rest_of_a_short_write_follows)
{
    most_written_bytes = 6000;

    const struct scenario_run *run = scenario_run(
        (struct scenario_run){ ONE_NAME, SCENARIO("<Create Set='a'/><Write BlockSize='1M'/>"),
                               .passes = 1, .service_ns = MS, .perform = write_short });

    ck_assert_str_eq(run->log, "create, write 0+10000, write 6000+4000, close, ");
    ck_assert_double_eq(metric(run, "write.bytes"), 10000);
}

TEST(a_write_that_never_gets_a_sector_through_fails_and_its_file_is_closed)
{
    most_written_bytes = 100;

    const struct scenario_run *run = scenario_run(
        (struct scenario_run){ ONE_NAME, SCENARIO("<Create Set='a'/><Write/>"), .passes = 1,
                               .verifies = true, .service_ns = MS, .perform = write_short });

    assert_contains(run->outcome.error.text, "less than a sector was written");
    ck_assert_str_eq(run->log, "create, write 0+4096, close, ");
}

static int32_t lose_writes(const struct io_request *request)
{
    struct file_call *call = request->call;

    if (call->action == FILE_TRUNCATE)
        return 0;
    return call->action == FILE_WRITE ? (int32_t)call->bytes : file_call_perform(call);
}

static const struct {
    const char *sets, *steps, *message;
} losses[] = {
    { ONE_FILE, "<Open Set='a'/><Write/>", "a write was lost" },
    { ONE_FILE, "<Open Set='a'/><Write Bytes='4K'/><Read At='start'/>", "a write was lost" },
    { ONE_FILE, "<Open Set='a'/><Write At='end' Bytes='4K'/>", "ends before the data" },
    { ONE_FILE, "<Truncate Set='a' Bytes='0'/>", "it has 12288 bytes, and should have 0" },
    { ONE_NAME, "<Create Set='a'/><Write/>", "ends before the data" },
    { ONE_FILE FREE_NAMES, "<Copy Set='a' To='b'/><Close/><Rename/>", "ends before the data" },
};

TEST_EACH(verify_finds_a_lost_write, losses)
{
    const struct scenario_run *run = scenario_run(
        (struct scenario_run){ losses[_i].sets, test_format(SCENARIO("%s"), losses[_i].steps),
                               .passes = 1, .verifies = true, .perform = lose_writes });

    assert_contains(run->outcome.error.text, losses[_i].message);
}

TEST_CASES(passes_give_each_file_its_turns_among_threads, 4)
{
    const struct scenario_run *run = scenario_run((struct scenario_run){
        test_format("<FileSet Name='a' Count='40' Existing='50' Private='%s' Order='%s'/>",
                    _i & 1 ? "true" : "false", _i & 2 ? "shuffled" : "random"),
        SCENARIO("<Open Set='a'/><Write At='end' Bytes='1'/>"), .threads = 4, .passes = 7 });
    const struct population *population = run->files.populations;

    ck_assert_double_eq(metric(run, "count"), 140);
    for (uint32_t index = 0; index < 40; index++)
        ck_assert_uint_eq(population_entry(population, index)->size_bytes,
                          set_starts_with(population->set, index) ? 7 : 0);
    expect_files_as_known(run);
}

static const char *const openings[] = {
    "<Create Set='a'/>", "<Create Set='b'/>", "<Open Set='a'/>", "<Open Set='b'/>",
    "<Stat Set='a'/>",   "<Stat Set='b'/>",   "<Read Set='k'/>", "<MakeDirectory Set='b'/>",
};

static const char *const middles[] = {
    "<Read/>",
    "<Read At='random' Bytes='1..9K'/>",
    "<Read At='end' Bytes='5K'/>",
    "<Write/>",
    "<Write At='end' Bytes='1..9K'/>",
    "<Write At='random' Bytes='4K' Repeat='2'/>",
    "<Write At='start' Bytes='20K'/>",
    "<Write Set='k' Bytes='4K'/>",
    "<Write Set='k' At='end' Bytes='4K'/>",
    "<Open/>",
    "<Open Set='a' Repeat='2'/>",
    "<Close/>",
    "<Copy To='a'/>",
    "<Copy To='b'/>",
    "<Stat/>",
    "<Stat Missing='true'/>",
    "<Touch/>",
    "<Truncate Bytes='0..30K'/>",
    "<Rename/>",
    "<Rename Over='a'/>",
    "<Rename Over='b'/>",
    "<Delete/>",
    "<Delete Set='b'/>",
    "<List Stat='true'/>",
    "<MakeDirectory/>",
    "<RemoveDirectory/>",
    "<RemoveDirectory Set='b'/>",
    "<Think Ms='0.01'/>",
};

static const char *random_scenarios(struct rng *rng)
{
    /* These two keep the sets from running dry or full. */
    const char *text = "<Scenario Name='fill'><Create Set='a'/><Write/><Create Set='b'/></Scenario>"
                       "<Scenario Name='clear'><Delete Set='a'/><Delete Set='b'/></Scenario>";

    for (int scenario = 0; scenario < 3; scenario++) {
        const char *steps = openings[rng_below(rng, COUNT_OF(openings))];

        for (uint64_t left = 1 + rng_below(rng, 4); left > 0; left--)
            steps = test_format("%s%s", steps, middles[rng_below(rng, COUNT_OF(middles))]);
        text = test_format("%s<Scenario Name='s%d'>%s</Scenario>", text, scenario, steps);
    }
    return text;
}

/* Whatever the profile accepts must run without an error, since an error blames the storage. */
TEST_CASES(threads_on_few_files_never_fail_each_other, 60)
{
    static const char *const orders[] = { "Order='random'", "Order='sequential'",
                                          "Order='shuffled'", "Zipf='1.2'", "Private='true'" };
    struct rng rng = rng_seeded((uint64_t)_i);
    struct scenario_run *run = test_keep(memory_zeroed(1, sizeof *run));

    do
        *run = (struct scenario_run){
            test_format("<FileSet Name='a' Count='12' Existing='50' Size='1K..12K' %s/>"
                        "<FileSet Name='b' Count='12' Existing='30' Size='8K' PerDirectory='5'/>"
                        "<FileSet Name='k' Count='2' Size='16K' KeepOpen='true'/>",
                        orders[_i % 5]),
            random_scenarios(&rng),
            .threads = 4,
            .duration_ns = 50 * MS,
            .verifies = _i % 3 > 0,
        };
    while (!scenario_run_try(run));
    if (run->outcome.error.text[0])
        test_fail("%s in %s", run->outcome.error.text, run->scenarios_xml);
    expect_files_as_known(run);
}
