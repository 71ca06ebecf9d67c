/* Reading the meter of a worker that does nothing but change it. */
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

TEST(readings_are_whole_and_never_go_back)
{
    struct pattern_progress progress = { 0 };
    struct block_workload block = { .pattern = { .block_bytes = 4096,
                                                 .align_bytes = 4096,
                                                 .length_bytes = GIB,
                                                 .shared = &progress } };
    struct target_plan target = {
        .path = "disk", .workload = &block.base, .slots = 1, .pace.sharers = 1
    };
    struct worker_plan worker = { .cpu = -1,
                                  .lanes = &(struct lane_plan){ .weight = 1 },
                                  .lane_count = 1,
                                  .backend = &instant,
                                  .batch = 1 };
    /* It rolls all the time, and both series keep being widened. */
    struct engine_plan plan = { .targets = &target,
                                .target_count = 1,
                                .workers = &worker,
                                .worker_count = 1,
                                .meters = { .histograms = true,
                                            .coarse_width_ns = 1000,
                                            .fine_width_ns = 500,
                                            .fine_buckets = 1 << 14 } };
    uint64_t count = 0;

    block_workload_init(&block);

    struct engine *engine = engine_start(&plan);

    engine_set_window(engine, clock_now_ns(), TIME_NEVER, 0);
    engine_release(engine, clock_now_ns());
    for (int changes = 0; changes < 100;) {
        struct outcome outcome = { .targets = memory_zeroed(1, sizeof(struct outcome_target)),
                                   .target_count = 1 };

        engine_glance(engine, STAGE_MEASURE, changes % 2, &outcome);

        uint64_t now = check_reading(&outcome);

        ck_assert_uint_ge(now, count);
        changes += now > count;
        count = now;
        outcome_free(&outcome);
    }

    struct outcome last = { .targets = memory_zeroed(1, sizeof(struct outcome_target)),
                            .target_count = 1 };

    engine_stop(engine);
    finish_engine(engine, &last);
    ck_assert_uint_ge(check_reading(&last), count);
    outcome_free(&last);
}
