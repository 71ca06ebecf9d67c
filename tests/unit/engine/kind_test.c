/* A kind of workload that the product does not have, through the engine and into the metrics. Each
 * piece of work is a scenario, as a file server's user runs it: open, two reads, close. */
#include "analysis/metrics.h"
#include "support/test.h"
#include "unit/engine/simulation.h"
#include "unit/store/sample.h"

#define MS NS_PER_MS
#define S NS_PER_S

enum { OPEN, READ, CLOSE, FETCH };

static const struct workload_op ops[] = {
    [OPEN] = { .desc = { "open", OPS_REQUEST } },
    [READ] = { .desc = { "read", OPS_REQUEST | OPS_READING } },
    [CLOSE] = { .desc = { "close", OPS_REQUEST } },
    [FETCH] = { .desc = { "fetch", OPS_PRIMARY } },
};
static const uint32_t steps[] = { OPEN, READ, READ, CLOSE };

static uint64_t first_work_ns; /* if not 0, the kind asks to be called again then */
static struct metrics metrics;

static void *open_lane(const struct workload *workload, const struct lane_setup *setup)
{
    (void)setup;
    return (void *)workload;
}

static void close_lane(void *lane)
{
    (void)lane;
}

/* To the simulated disk, anything but a read is a flush. */
static void take_step(struct work *work, uint64_t step)
{
    work->own[0] = step;
    work->op = steps[step];
    work->request.op = work->op == READ ? OP_READ : OP_FLUSH;
    work->request.bytes = work->op == READ ? 4096 : 0;
    work->chain_bytes += work->request.bytes;
}

static enum next next_scenario(void *lane, struct work *work, uint64_t *when_ns)
{
    (void)lane;
    if (first_work_ns > 0) {
        *when_ns = first_work_ns;
        first_work_ns = 0;
        return NEXT_LATER;
    }
    work->chain_op = FETCH;
    work->chain_bytes = 0;
    take_step(work, 0);
    return NEXT_READY;
}

static enum step step_done(void *lane, struct work *work, struct completion *completion)
{
    (void)lane;
    if (completion->result < 0) {
        error_note(completion->error, STATUS_FAILED, "%s failed", ops[work->op].desc.name);
        return STEP_FAILED;
    }
    if (work->own[0] + 1 == COUNT_OF(steps))
        return STEP_FINISHED;
    take_step(work, work->own[0] + 1);
    return STEP_FOLLOW_UP;
}

static void skip_scenarios(void *lane, uint64_t count, uint64_t *by_op)
{
    (void)lane;
    by_op[FETCH] += count;
}

static const struct workload_kind kind = { .open = open_lane,
                                           .close = close_lane,
                                           .next = next_scenario,
                                           .done = step_done,
                                           .skip = skip_scenarios };
static const struct workload scenarios = {
    .kind = &kind, .ops = ops, .op_count = COUNT_OF(ops), .request_bytes = 4096
};

static struct outcome outcome;

static void run(struct simulation simulation)
{
    simulation.synchronous = true;
    simulation.target.slots = 1;
    simulation.target.workload = &scenarios;
    outcome = simulate(&simulation);
    outcome.targets->name = "t";
    metrics_from_outcome(&metrics, &outcome);
}

static void assert_metric(const char *name, double expected)
{
    assert_near(sample_metric(&metrics, name), expected, 1e-6);
}

TEST(a_chain_is_timed_as_a_whole_and_each_request_by_itself)
{
    run((struct simulation){ .service_ns = MS, .warmup_ns = S, .duration_ns = S });
    assert_metric("fetch.ios", 250);
    assert_metric("fetch.bytes", 250 * 8192);
    assert_metric("fetch.max", 4);
    assert_metric("t.open.ios", 250);
    assert_metric("t.close.p99", 1);
    assert_metric("iops", 500);
    assert_metric("depth", 1);
    ck_assert_uint_eq(outcome_requests(outcome.targets), 250);
}

TEST(a_rate_paces_whole_chains_from_their_due_time)
{
    /* One is due every 2 ms and takes 4, so the 250th is due at 498 ms and ends at 1000. */
    run((struct simulation){ .service_ns = MS,
                             .duration_ns = S,
                             .target.pace = { .kind = PACE_EVEN, .count = 500, .period_ns = S } });
    assert_metric("fetch.ios", 249);
    assert_metric("backlog", 250);
    assert_metric("fetch.service.max", 4);
    assert_metric("fetch.max", 502);
}

TEST(a_chain_that_the_end_cuts_off_is_finished_and_counts_once)
{
    /* The third is opened from 80 to 90 ms, and its first read is held until 500 ms. */
    run((struct simulation){ .service_ns = 10 * MS,
                             .stall_from_ns = 95 * MS,
                             .stall_until_ns = 500 * MS,
                             .duration_ns = 200 * MS });
    assert_metric("fetch.ios", 2);
    assert_metric("outstanding", 1);
    assert_metric("fetch.max", 520 - 80);
    ck_assert_uint_eq(
        io_stats_tally(&outcome.targets->stats, OPS_PRIMARY, TIMING_LATE_SERVICE).count, 1);
}

TEST(a_kind_can_put_its_work_off)
{
    first_work_ns = SIMULATED_ORIGIN_NS + 600 * MS;
    run((struct simulation){ .service_ns = MS, .duration_ns = S });
    assert_metric("fetch.ios", 99);
}

TEST(a_failed_step_ends_its_chain_uncounted)
{
    run((struct simulation){ .service_ns = MS, .duration_ns = S, .fail_request = 8 });
    assert_metric("fetch.ios", 1);
    assert_metric("errors", 1);
    ck_assert_str_eq(outcome.error.text, "close failed");
}
