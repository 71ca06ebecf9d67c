#include "support/test.h"
#include "workload/pacer.h"

enum { ORIGIN = 500 };

static struct pacer started(struct pace pace)
{
    struct pacer pacer;

    pace.sharers += pace.sharers == 0;
    pacer_init(&pacer, &pace, 9);
    test_keep(pacer.ready_ns);
    pacer_start(&pacer, ORIGIN);
    return pacer;
}

TEST(a_byte_limit_allows_the_first_io_once_it_is_paid_for)
{
    struct pacer pacer = started((struct pace){
        .kind = PACE_LIMIT_BYTES, .count = 2048, .period_ns = NS_PER_MS, .block_bytes = 4096 });

    ck_assert_uint_eq(pacer.due_ns, ORIGIN + 2 * NS_PER_MS);
    pacer_take(&pacer, 900 * NS_PER_MS, 4096);
    ck_assert_uint_eq(pacer.due_ns, ORIGIN + 4 * NS_PER_MS);
}

TEST(a_limit_in_iops_ignores_sizes_and_does_not_drift)
{
    struct pacer pacer =
        started((struct pace){ .kind = PACE_LIMIT_IOS, .count = 7, .period_ns = NS_PER_S });

    for (uint64_t i = 1; i < UINT64_C(7) * 3600; i++)
        pacer_take(&pacer, 0, UINT64_C(512) << i % 9);
    ck_assert_uint_eq(pacer.due_ns, ORIGIN + 3600 * NS_PER_S);
}

TEST(a_pause_starts_when_the_last_io_of_a_burst_is_issued)
{
    struct pacer pacer =
        started((struct pace){ .kind = PACE_BURSTS, .count = 2, .period_ns = 100 });

    pacer_take(&pacer, 600, 1);
    ck_assert_uint_eq(pacer.due_ns, ORIGIN);
    pacer_take(&pacer, 700, 1);
    ck_assert_uint_eq(pacer.due_ns, 800);
}

TEST(threads_take_turns_on_an_even_schedule)
{
    struct pacer pacer = started((struct pace){
        .kind = PACE_EVEN, .count = 1000, .period_ns = NS_PER_S, .sharers = 4, .turn = 3 });

    ck_assert_uint_eq(pacer.due_ns, ORIGIN + 3 * NS_PER_MS);
    pacer_take(&pacer, 0, 1);
    ck_assert_uint_eq(pacer.due_ns, ORIGIN + 7 * NS_PER_MS);
    ck_assert_uint_eq(pacer_pending_before(&pacer, ORIGIN + 15 * NS_PER_MS), 2);
    ck_assert_uint_eq(pacer_pending_before(&pacer, ORIGIN + 15 * NS_PER_MS + 1), 3);
}

TEST(a_periodic_load_is_all_due_when_the_period_starts)
{
    struct pacer pacer =
        started((struct pace){ .kind = PACE_PERIODIC, .count = 3, .period_ns = 1000 });

    ck_assert_uint_eq(pacer_pending_before(&pacer, ORIGIN + 1001), 6);
    for (int i = 0; i < 3; i++) {
        ck_assert_uint_eq(pacer.due_ns, ORIGIN);
        pacer_take(&pacer, 0, 1);
    }
    ck_assert_uint_eq(pacer.due_ns, ORIGIN + 1000);
}

TEST(poisson_gaps_vary_as_much_as_their_mean)
{
    enum { GAPS = 200000 };
    struct pacer pacer = started(
        (struct pace){ .kind = PACE_POISSON, .count = 1000, .period_ns = NS_PER_S, .sharers = 2 });
    double sum = 0, squares = 0;

    for (int i = 0; i < GAPS; i++) {
        uint64_t before_ns = pacer.due_ns;

        pacer_take(&pacer, 0, 1);
        sum += (double)(pacer.due_ns - before_ns);
        squares += pow((double)(pacer.due_ns - before_ns), 2);
    }
    assert_near(sum / GAPS, 2e6, 2e4);
    assert_near(sqrt(squares / GAPS - pow(sum / GAPS, 2)) / (sum / GAPS), 1, 0.015);
}

TEST(users_come_in_the_order_that_they_are_ready)
{
    struct pacer pacer = started(
        (struct pace){ .kind = PACE_USERS, .count = 1001, .period_ns = NS_PER_S, .sharers = 2 });
    int users = 0;

    for (uint64_t last_ns = 0; pacer.due_ns != TIME_NEVER; users++) {
        if (pacer.due_ns < last_ns)
            test_fail("user %d came out of order", users);
        last_ns = pacer.due_ns;
        pacer_take(&pacer, last_ns, 1);
    }
    ck_assert_int_eq(users, 501);
}
