/* Outages on the simulated disk, which takes 1 ms for a request. Every expected value is
 * arithmetic. */
#include "support/operations.h"
#include "support/test.h"
#include "unit/engine/simulation.h"

#define MS NS_PER_MS
#define S NS_PER_S

static struct outcome outcome;

static const struct outages *outages_of(struct simulation *simulation)
{
    static const struct outages none;

    simulation->service_ns = MS;
    simulation->target.slots = simulation->target.slots ? simulation->target.slots : 1;
    outcome = simulate(simulation);
    ck_assert(outcome.targets->times_outages);
    return outcome.targets->outages ? outcome.targets->outages : &none;
}

static void assert_one(const struct outages *list, int64_t start_ms, uint64_t length_ms)
{
    ck_assert_uint_eq(list->count, 1);
    ck_assert_int_eq((int64_t)list->items->start_ns, start_ms * (int64_t)MS);
    ck_assert_uint_eq(list->items->length_ns, length_ms * MS);
}

static struct pace per_second(uint64_t count)
{
    return (struct pace){ .kind = PACE_EVEN, .count = count, .period_ns = S };
}

/* The window is [2000, 5000) ms, and the load stops at 8000. The last success before a stall comes
 * 1 ms before it. */
static const struct {
    uint64_t from_ms, until_ms;
    int64_t start_ms;
    uint64_t length_ms; /* 0: it is no outage */
} stalls[] = {
    { 2501, 3500, 500, 1000 },  { 2501, 3499, 0, 0 },       { 501, 1900, 0, 0 },
    { 501, 2100, -1500, 1600 }, { 4901, 7000, 2900, 2100 }, { 4901, 9000, 2900, 4100 },
    { 5101, 7000, 0, 0 },
};

TEST_CASES(a_stall_of_a_second_that_touches_the_window_counts_in_full, 2 * COUNT_OF(stalls))
{
    struct simulation simulation = { .synchronous = _i % 2,
                                     .warmup_ns = 2 * S,
                                     .duration_ns = 3 * S,
                                     .cooldown_ns = 3 * S,
                                     .stall_from_ns = stalls[_i / 2].from_ms * MS,
                                     .stall_until_ns = stalls[_i / 2].until_ms * MS,
                                     .target.slots = _i % 2 ? 1 : 8 };
    const struct outages *list = outages_of(&simulation);

    if (stalls[_i / 2].length_ms == 0) {
        ck_assert_uint_eq(list->count, 0);
        return;
    }
    assert_one(list, stalls[_i / 2].start_ms, stalls[_i / 2].length_ms);
    ck_assert(!list->items->is_open && !list->items->has_errors);
}

static const struct target_plan idlers[] = {
    { .pace = { .kind = PACE_EVEN, .count = 1, .period_ns = 3 * S } },
    { .pace = { .kind = PACE_USERS, .count = 1, .period_ns = 3 * S } },
    { .pace = { .kind = PACE_LIMIT_IOS, .count = 1, .period_ns = 3 * S } },
    { .delay_ns = 4 * S, .opens_ns = 4 * S, .duration_ns = S },
};

TEST_EACH(idle_time_is_no_outage, idlers)
{
    struct simulation simulation = { .duration_ns = 20 * S, .target = idlers[_i] };

    ck_assert_uint_eq(outages_of(&simulation)->count, 0);
    ck_assert_uint_gt(outcome_requests(outcome.targets), 1);
}

TEST_CASES(errors_are_timed_from_the_last_success_to_the_next, 2)
{
    /* Ten successes, five failures of 11 ms each, and a success. Errors count in the warm-up too.
     */
    struct simulation simulation = { .warmup_ns = _i ? S : 0,
                                     .duration_ns = S,
                                     .fail_request = 11,
                                     .more_failures = 4,
                                     .target.on_error = ON_ERROR_CONTINUE };
    const struct outages *list = outages_of(&simulation);

    assert_one(list, _i ? -990 : 10, 56);
    ck_assert(list->items->has_errors && !list->items->is_open);
    assert_contains(outcome.targets->first_error, "Input/output error");
}

TEST(a_dead_target_is_asked_once_in_10_ms_whatever_the_depth)
{
    struct simulation simulation = { .duration_ns = S,
                                     .fail_request = 33,
                                     .more_failures = UINT32_MAX,
                                     .target = { .slots = 32, .on_error = ON_ERROR_CONTINUE } };
    const struct outages *list = outages_of(&simulation);

    /* The second 32 fail at 2 ms, and single ones at 13, 24 ... 992. */
    ck_assert_uint_eq(simulation.requests[OP_READ], 64 + 90);
    assert_one(list, 1, 991);
    ck_assert(list->items->is_open);
}

TEST(successes_of_another_sort_do_not_cut_the_pause_after_an_error_short)
{
    /* Every flush fails, and every write succeeds: a round takes 2 ms and the pause of 10. */
    struct simulation simulation = { .duration_ns = 1200 * MS,
                                     .failing_ops = 1U << OP_FLUSH,
                                     .target.on_error = ON_ERROR_CONTINUE,
                                     .block = { .flush_every = 1, .pattern.write_percent = 100 } };

    assert_one(outages_of(&simulation), 0, 1190);
    ck_assert_uint_eq(simulation.requests[OP_FLUSH], 100);
}

TEST(a_rare_operation_does_not_stretch_an_outage_of_all)
{
    /* 50 successes, 150 failures of 11 ms each, and a success. */
    struct simulation simulation = { .duration_ns = 5 * S,
                                     .fail_request = 51,
                                     .more_failures = 149,
                                     .target.on_error = ON_ERROR_CONTINUE,
                                     .block.pattern.write_percent = 3 };

    assert_one(outages_of(&simulation), 50, 1651);
    ck_assert_uint_gt(OP_OF(outcome.targets, OP_WRITE)->errors, 0);
}

TEST(under_a_rate_what_failed_is_still_due)
{
    /* The read that is due at 100 ms fails 50 times, 11 ms apart, and succeeds at 651. */
    struct simulation simulation = { .duration_ns = S,
                                     .fail_request = 2,
                                     .more_failures = 49,
                                     .target = { .on_error = ON_ERROR_CONTINUE,
                                                 .pace = per_second(10) } };

    assert_one(outages_of(&simulation), 1, 650);
    ck_assert_uint_eq(RESPONSE_OF(outcome.targets, OP_READ)->tally.count, 10);
    ck_assert_uint_eq(RESPONSE_OF(outcome.targets, OP_READ)->tally.max_ns, 551 * MS);
    ck_assert_uint_eq(outcome.targets->backlog, 0);
}

TEST(under_a_rate_what_never_succeeded_is_backlog)
{
    struct simulation simulation = { .duration_ns = S,
                                     .fail_request = 2,
                                     .more_failures = UINT32_MAX,
                                     .target = { .on_error = ON_ERROR_CONTINUE,
                                                 .pace = per_second(10) } };

    ck_assert(outages_open(outages_of(&simulation)));
    ck_assert(outcome.targets->due == 10 && outcome.targets->backlog == 9);
    ck_assert_uint_eq(OP_OF(outcome.targets, OP_READ)->by[TIMING_LATE_RESPONSE].tally.max_ns,
                      900 * MS);
}
