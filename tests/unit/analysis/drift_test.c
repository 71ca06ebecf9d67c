/* Rates over time that are made up, and what is found in them. */
#include "analysis/drift.h"
#include "base/rng.h"
#include "support/operations.h"
#include "support/test.h"

#define MS NS_PER_MS

struct level {
    uint64_t until_ms;
    double iops;
};

/* One request at a time, evenly or with Poisson's gaps. A rate of 0 holds it back. */
static struct drift drift_of(const struct level *levels, struct rng *rng)
{
    struct outcome_target target = { .depth = 1 };
    struct outcome outcome = { 0 };
    double now_ns = 0, began_ns = 0;

    for (const struct level *level = levels; level->until_ms; level++)
        outcome.window_ns = level->until_ms * MS;
    series_init(&OP_OF(&target, OP_READ)->series, outcome.window_ns / 100, 100);
    for (const struct level *level = levels; level->until_ms; level++) {
        while (level->iops > 0 &&
               (now_ns += rng ? rng_exponential(rng, 1e9 / level->iops) : 1e9 / level->iops) <
                   (double)(level->until_ms * MS)) {
            struct tally one = { 0 };

            tally_add(&one, (uint64_t)(now_ns - began_ns), 4096);
            tally_merge(&SERVICE_OF(&target, OP_READ)->tally, &one);
            series_add(&OP_OF(&target, OP_READ)->series, (uint64_t)now_ns, &one);
            began_ns = now_ns;
        }
        now_ns = (double)(level->until_ms * MS);
    }

    struct drift drift = drift_find(&outcome, &target, OPS_WITH(OPS_PRIMARY));

    drift.end_share *=
        (double)SERVICE_OF(&target, OP_READ)->tally.count * 1e9 / (double)outcome.window_ns;
    io_stats_free(&target.stats);
    return drift;
}

static const struct {
    struct level levels[5];
    enum drift_kind kind;
    double last_iops;
} shapes[] = {
    { { { 2000, 1000 } }, DRIFT_NONE, 1000 },
    { { { 1000, 1000 }, { 2000, 300 } }, DRIFT_STEP, 300 },
    { { { 1000, 100 }, { 2000, 30 } }, DRIFT_STEP, 30 },
    { { { 250, 1000 }, { 500, 300 } }, DRIFT_STEP, 300 },
    { { { 1000, 300 }, { 2000, 1000 } }, DRIFT_STEP, 1000 },
    { { { 600, 2000 }, { 1400, 1000 }, { 2000, 300 } }, DRIFT_STEP, 300 },
    { { { 600, 300 }, { 1600, 1000 }, { 2000, 300 } }, DRIFT_STEP, 300 },
    { { { 600, 1000 }, { 1400, 400 }, { 2000, 1000 } }, DRIFT_STEP, 1000 },
    { { { 600, 1000 }, { 1400, 0 }, { 2000, 1000 } }, DRIFT_FREEZE, 1000 },
    { { { 30000, 1000 }, { 31200, 0 }, { 60000, 1000 } }, DRIFT_FREEZE, 1000 },
    { { { 400, 1000 }, { 1000, 0 }, { 1500, 1000 }, { 2000, 300 } }, DRIFT_FREEZE, 300 },
};

TEST_EACH(the_rate_after_the_last_step_is_found, shapes)
{
    struct drift drift = drift_of(shapes[_i].levels, NULL);

    ck_assert_int_eq(drift.kind, shapes[_i].kind);
    assert_near(drift.end_share, shapes[_i].last_iops, 0.15 * shapes[_i].last_iops);
}

static const double steady_rates[] = { 20, 100, 1000 };

TEST_EACH(random_arrivals_are_rarely_taken_for_a_change, steady_rates)
{
    struct rng rng = rng_seeded(1);
    int alarms = 0;

    for (int i = 0; i < 1000; i++)
        alarms +=
            drift_of((struct level[]){ { 2000, steady_rates[_i] }, { 0 } }, &rng).kind > DRIFT_NONE;
    assert_between(alarms, 0, 10);
}

/* Three bursts of 100 requests, a second apart, of which the storage serves only part of the last.
 */
TEST_CASES(a_fall_shows_even_among_a_few_bursts, 2)
{
    struct outcome_target target = { .depth = 8, .open_loop = true, .burst_period_ns = 1000 * MS };
    struct outcome outcome = { .window_ns = 3000 * MS };

    series_init(&OP_OF(&target, OP_WRITE)->series, 50 * MS, 100);
    for (uint64_t burst = 0; burst < 3; burst++) {
        struct tally tally = { .count = burst == 2 && _i ? 10 : 100, .max_ns = 10 * MS };

        tally_merge(&SERVICE_OF(&target, OP_WRITE)->tally, &tally);
        series_add(&OP_OF(&target, OP_WRITE)->series, burst * 1000 * MS, &tally);
    }
    assert_near(drift_find(&outcome, &target, OP_NAMED("write")).end_share, _i ? 10.0 / 70 : 1,
                1e-9);
    assert_near(drift_find(&outcome, &target, OP_NAMED("read")).end_share, 1, 0);
    io_stats_free(&target.stats);
}

/* The scenarios halve after a second, or keep their rate. Their reads do the opposite. */
TEST_CASES(a_file_target_drifts_with_its_scenarios, 2)
{
    const struct op_desc both[] = { { "fetch", OPS_PRIMARY | OPS_SCENARIO },
                                    { "read", OPS_REQUEST | OPS_READING } };
    struct outcome_target target = { .depth = 1 };
    struct outcome outcome = { .window_ns = 2000 * MS };
    struct tally one = { 0 };

    tally_add(&one, MS / 2, 0);
    for (int i = 0; i < 2; i++) {
        struct op_stats *op = io_stats_op(&target.stats, &both[i]);

        series_init(&op->series, 20 * MS, 100);
        for (uint64_t ms = 0; ms < 2000; ms += i == _i && ms >= 1000 ? 2 : 1) {
            tally_merge(&op->by[TIMING_SERVICE].tally, &one);
            series_add(&op->series, ms * MS, &one);
        }
    }
    ck_assert_int_eq(drift_find(&outcome, &target, OPS_WITH(OPS_PRIMARY)).kind,
                     _i == 0 ? DRIFT_STEP : DRIFT_NONE);
    io_stats_free(&target.stats);
}
