/* Reading the meter of a worker while it runs. */
#include <errno.h>
#include <stdatomic.h>

#include "engine/engine.h"
#include "support/test.h"
#include "unit/engine/simulation.h"

static int32_t perform_at_once(const struct io_request *request)
{
    return (int32_t)request->bytes;
}

static const struct backend_ops instant = { .name = "instant", .perform = perform_at_once };

static uint64_t check_reading(const struct outcome *outcome)
{
    const struct op_stats *reads = io_stats_op(&outcome->targets->stats, &operations[OP_READ]);
    const struct latencies *service = &reads->by[TIMING_SERVICE];
    uint64_t binned = 0;

    for (size_t i = 0; service->histogram && i < HISTOGRAM_BINS; i++)
        binned += service->histogram->counts[i];
    ck_assert_uint_eq(binned, service->tally.count);
    assert_near(service->tally.bytes, 4096 * binned, 2 * 4096);
    return binned;
}

static struct pattern_progress progress;
static struct block_workload block = { .pattern = { .block_bytes = 4096,
                                                    .align_bytes = 4096,
                                                    .length_bytes = GIB,
                                                    .shared = &progress } };
static struct target_plan target = {
    .path = "disk", .workload = &block.base, .slots = 1, .pace.sharers = 1
};
static struct worker_plan worker = { .cpu = -1,
                                     .lanes = &(struct lane_plan){ .weight = 1 },
                                     .lane_count = 1,
                                     .backend = &instant,
                                     .batch = 1 };
/* It rolls all the time, and both series keep being widened. */
static struct engine_plan plan = { .targets = &target,
                                   .target_count = 1,
                                   .workers = &worker,
                                   .worker_count = 1,
                                   .meters = { .histograms = true,
                                               .coarse_width_ns = 1000,
                                               .fine_width_ns = 500,
                                               .fine_buckets = 1 << 14 } };

static struct engine *start_at(uint64_t origin_ns)
{
    block_workload_init(&block);

    struct engine *engine = engine_start(&plan);

    engine_set_window(engine, origin_ns, TIME_NEVER, 0);
    engine_release(engine, origin_ns);
    return engine;
}

static struct outcome blank_outcome(void)
{
    return (struct outcome){ .targets = memory_zeroed(1, sizeof(struct outcome_target)),
                             .target_count = 1 };
}

TEST(readings_are_whole_and_never_go_back)
{
    struct engine *engine = start_at(clock_now_ns());
    uint64_t count = 0;

    for (int changes = 0; changes < 100;) {
        struct outcome outcome = blank_outcome();

        engine_glance(engine, STAGE_MEASURE, changes % 2, &outcome);

        uint64_t now = check_reading(&outcome);

        ck_assert_uint_ge(now, count);
        changes += now > count;
        count = now;
        outcome_free(&outcome);
    }

    struct outcome last = blank_outcome();

    engine_stop(engine);
    finish_engine(engine, &last);
    ck_assert_uint_ge(check_reading(&last), count);
    outcome_free(&last);
}

static uint64_t reads_of(struct engine *engine, enum stage stage)
{
    struct outcome outcome = blank_outcome();

    engine_glance(engine, stage, false, &outcome);

    uint64_t count = io_stats_tally(&outcome.targets->stats, OPS_REQUEST, TIMING_SERVICE).count;

    outcome_free(&outcome);
    return count;
}

TEST(the_warm_up_keeps_its_figures_while_the_window_rolls)
{
    struct outcome last = blank_outcome();

    plan.meters.all_stages = true;
    block_workload_init(&block);

    struct engine *engine = engine_start(&plan);

    engine_release(engine, clock_now_ns());
    wait_until(reads_of(engine, STAGE_WARMUP) > 0);
    engine_set_window(engine, clock_now_ns() + NS_PER_MS, TIME_NEVER, 0);
    wait_until(reads_of(engine, STAGE_MEASURE) > 0);

    uint64_t warm_reads = reads_of(engine, STAGE_WARMUP), count = 0;

    ck_assert_uint_gt(warm_reads, 0);
    for (int changes = 0; changes < 100;) {
        uint64_t now = reads_of(engine, STAGE_MEASURE);

        changes += now > count;
        count = now;
        ck_assert_uint_eq(reads_of(engine, STAGE_WARMUP), warm_reads);
    }
    engine_stop(engine);
    finish_engine(engine, &last);
    outcome_free(&last);
}

static uint64_t stopped_at_ns;
static _Atomic bool is_held;
static _Atomic int32_t answer;

static uint64_t stopped_now_ns(void)
{
    return stopped_at_ns;
}

static void skip_to(uint64_t when_ns)
{
    stopped_at_ns = max_u64(stopped_at_ns, when_ns);
}

static int32_t perform_when_told(const struct io_request *request)
{
    (void)request;
    is_held = true;
    while (answer == 0)
        sleep_ms(1);
    return answer;
}

/* The worker's one request fails, or completes its pass. Its clock stands still, as for a thread
 * that loses its CPU between reading the time and making the end known. */
TEST_CASES(the_time_that_was_shown_stays_in_the_result, 2)
{
    struct outcome shown = blank_outcome(), last = blank_outcome();

    block.pattern.length_bytes = 4096;
    block.pattern.passes = (uint32_t)_i;
    worker.backend = &(struct backend_ops){ .name = "held", .perform = perform_when_told };
    plan.clock = &(struct simulated_clock){ stopped_now_ns, skip_to };
    stopped_at_ns = clock_now_ns();

    struct engine *engine = start_at(stopped_at_ns);

    wait_until(is_held);
    sleep_ms(2);
    engine_glance(engine, STAGE_MEASURE, false, &shown);
    answer = _i ? 4096 : -EIO;
    finish_engine(engine, &last);
    ck_assert_uint_ge(shown.targets->active_ns, 2 * NS_PER_MS);
    ck_assert_uint_eq(last.targets->active_ns, shown.targets->active_ns);
    ck_assert_uint_eq(last.window_ns, shown.targets->active_ns);
    outcome_free(&shown);
    outcome_free(&last);
}
